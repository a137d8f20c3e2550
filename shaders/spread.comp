#version 460
// Spreads the splatted sums by the sprite's kernel, across and then down, in shared memory.
#include "frame.glsl"
#include "spread.glsl"

const int TILE = 16;
const int SPAN = TILE + SPRITE_PX - 1;

layout(local_size_x = TILE, local_size_y = TILE) in;
shared float centres[3][SPAN][SPAN];
shared float rows[3][SPAN][TILE];

void main() {
    BEGIN_PASS;
    ivec2 size = ivec2(frame.scene_size), corner = ivec2(gl_WorkGroupID.xy) * TILE - REACH;
    ivec2 own = ivec2(gl_LocalInvocationID.xy);
    for (int cell = int(gl_LocalInvocationIndex); cell < SPAN * SPAN; cell += TILE * TILE) {
        ivec2 at = ivec2(cell % SPAN, cell / SPAN);
        vec3 light = centred_in(corner + at);
        for (int channel = 0; channel < 3; channel++) centres[channel][at.y][at.x] = light[channel];
    }
    barrier();
    for (int row = own.y; row < SPAN; row += TILE) {
        for (int channel = 0; channel < 3; channel++) {
            float sum = 0.0;
            for (int index = 0; index < SPRITE_PX; index++) sum += centres[channel][row][own.x + index] * tap(index);
            rows[channel][row][own.x] = sum;
        }
    }
    barrier();
    vec3 light = vec3(0.0);
    for (int channel = 0; channel < 3; channel++) {
        for (int index = 0; index < SPRITE_PX; index++) light[channel] += rows[channel][own.y + index][own.x] * tap(index);
    }

    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, size))) return;
    count_row(pixel, 1u);
    store(pixel, light, checked_sums());
    END_PASS;
}
