#version 460
#include "frame.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = WIDER) uniform sampler2D wider;
layout(binding = SHARPER) uniform sampler2D sharper;
layout(binding = TARGET, TARGET_FORMAT) writeonly uniform image2D target;

const float SPREAD = 0.68;

void main() {
    BEGIN_PASS;
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(uvec2(pixel), frame.target_size))) return;
    vec2 texel = 1.0 / vec2(frame.target_size), uv = (vec2(pixel) + 0.5) * texel;
    vec3 glow = 0.2 * checked_sample(wider, uv, WIDER_TAG);
    for (int corner = 0; corner < 4; corner++) {
        glow += 0.2 * textureLod(wider, uv + (vec2(corner & 1, corner >> 1) - 0.5) * 3.0 * texel, 0.0).rgb;
    }
    count_row(pixel, 2u);
    imageStore(target, pixel, tagged(mix(checked_texel(sharper, pixel, SHARPER_TAG), glow, SPREAD)));
    END_PASS;
}
