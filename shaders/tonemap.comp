#version 460
#include "frame.glsl"
#include "tonemap.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = TARGET, TARGET_FORMAT) writeonly uniform image2D target;

void main() {
    BEGIN_PASS;
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(uvec2(pixel), frame.target_size))) return;
    imageStore(target, pixel, tagged(picture(pixel, (vec2(pixel) + 0.5) / vec2(frame.target_size))));
    END_PASS;
}
