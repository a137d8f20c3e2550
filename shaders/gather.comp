#version 460
// Adds up what the lamps scattered.
#include "frame.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = SCATTERED) readonly buffer Scattered { vec4 cells[]; };
layout(binding = HAZE, HAZE_FORMAT) writeonly uniform image2D haze;

void main() {
    BEGIN_PASS;
    uvec2 grid = frame.target_size, cell = gl_GlobalInvocationID.xy;
    vec3 light = vec3(0.0);
    for (uint lamp = 0u; lamp < frame.arguments[0]; lamp++) {
        vec4 scattered = cells[(lamp * grid.y + cell.y) * grid.x + cell.x];
        light += wrong_tag(tag_in(scattered), SCATTERED_TAG) ? 0.1 * WRONG_TINT : scattered.rgb;
    }
    count_row(ivec2(cell), frame.arguments[0]);
    imageStore(haze, ivec2(cell), tagged(light));
    END_PASS;
}
