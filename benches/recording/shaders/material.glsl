layout(constant_id = 0) const uint PERMUTATION = 0;

layout(set = 1, binding = 0) uniform sampler2D albedo_map;
layout(set = 1, binding = 1) uniform sampler2D normal_map;
layout(set = 1, binding = 2) uniform Material { vec4 tint; };

layout(location = 0) in vec2 uv;

vec4 albedo() { return texture(albedo_map, uv * float(PERMUTATION + 1)) * tint; }
