#version 460
#include "frame.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = SOURCE) uniform sampler2D source;
layout(binding = TARGET, TARGET_FORMAT) writeonly uniform image2D target;

// A brighter core would flood the picture.
const float BRIGHTEST = 3.0;

void main() {
    BEGIN_PASS;
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(uvec2(pixel), frame.target_size))) return;
    vec2 texel = 1.0 / vec2(frame.target_size), uv = (vec2(pixel) + 0.5) * texel;
    vec3 light = vec3(0.0);
    if (exists(SOURCE_TAG)) {
        light = 0.2 * checked_sample(source, uv, SOURCE_TAG);
        for (int corner = 0; corner < 4; corner++) {
            light += 0.2 * textureLod(source, uv + (vec2(corner & 1, corner >> 1) - 0.5) * texel, 0.0).rgb;
        }
        count_row(pixel, uint(is_checked(SOURCE_TAG)));
    }
    imageStore(target, pixel, tagged(min(light, BRIGHTEST)));
    END_PASS;
}
