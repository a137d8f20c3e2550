#version 460
// Spreads the splatted sums on a CPU, which pays far more for a load or a barrier than for arithmetic. So each invocation
// walks down a strip of the picture, and keeps the rows that it has begun in variables.
#extension GL_EXT_control_flow_attributes : require
#include "frame.glsl"
#include "spread.glsl"

layout(local_size_x = 8) in;

void main() {
    BEGIN_PASS;
    ivec2 strip = ivec2(gl_GlobalInvocationID.xy), corner = strip * ivec2(STRIP_WIDTH, STRIP_HEIGHT);
    ivec2 end = min(corner + ivec2(STRIP_WIDTH, STRIP_HEIGHT), ivec2(frame.scene_size));
    if (corner.x >= end.x) return;
    vec3 tint = checked_sums();
    count_row(strip, 1u);

    // The first is the row that the next sums complete.
    vec3 rows[SPRITE_PX + 1][STRIP_WIDTH];
    [[unroll]] for (int row = 0; row <= SPRITE_PX; row++) {
        [[unroll]] for (int x = 0; x < STRIP_WIDTH; x++) rows[row][x] = vec3(0.0);
    }
    [[dont_unroll]] for (int y = corner.y - (SPRITE_PX - 1); y < end.y; y++) {
        vec3 centres[STRIP_WIDTH + SPRITE_PX - 1];
        [[unroll]] for (int x = 0; x < centres.length(); x++) {
            centres[x] = centred_in(ivec2(corner.x + x, y + SPRITE_PX - 1) - REACH);
        }
        [[unroll]] for (int x = 0; x < STRIP_WIDTH; x++) {
            vec3 across = vec3(0.0);
            [[unroll]] for (int index = 0; index < SPRITE_PX; index++) across += centres[x + index] * tap(index);
            [[unroll]] for (int row = 0; row < SPRITE_PX; row++) {
                rows[row][x] = rows[row + 1][x] + across * tap(SPRITE_PX - 1 - row);
            }
            if (y >= corner.y && corner.x + x < end.x) store(ivec2(corner.x + x, y), rows[0][x], tint);
        }
    }
    END_PASS;
}
