#version 450
#extension GL_GOOGLE_include_directive : require
layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 0) uniform sampler2D albedo;
layout(binding = 1) uniform sampler2D normal;
layout(binding = 2) uniform sampler2D depth;
layout(binding = 3) uniform sampler2D ambient;
layout(binding = 4) uniform sampler2DArray shadow_maps;
layout(binding = 5) readonly buffer VisibleLights { vec4 visible_lights[]; };
layout(binding = 6, rgba16f) writeonly uniform image2D lit;
#include "lights.glsl"

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    vec2 place = (vec2(texel) + 0.5) / vec2(imageSize(lit));
    vec3 light = light_at(place, texelFetch(depth, texel, 0).r) * texelFetch(normal, texel, 0).z;
    imageStore(lit, texel, texelFetch(albedo, texel, 0) * (vec4(light, 1.0) + textureLod(ambient, place, 0.0)));
}
