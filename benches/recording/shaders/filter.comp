#version 450
layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 0) uniform sampler2D source;
layout(binding = 1) uniform sampler2D guide;
layout(binding = 2, rgba16f) writeonly uniform image2D result;

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy), size = imageSize(result);
    if (any(greaterThanEqual(texel, size))) return;
    vec2 place = (vec2(texel) + 0.5) / vec2(size);
    imageStore(result, texel, mix(textureLod(source, place, 0.0), textureLod(guide, place, 0.0), 0.25));
}
