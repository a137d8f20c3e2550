#version 460
// Spreads the splatted sums by the sprite's kernel, across and then down, in shared memory.
#include "frame.glsl"
#include "particle.glsl"

const int TILE = 16;
const int SPAN = TILE + SPRITE_PX - 1;
// How far before a pixel the first sprite lies that reaches it.
const int REACH = (SPRITE_PX - 1) / 2;

layout(local_size_x = TILE, local_size_y = TILE) in;
layout(binding = SUMS) readonly buffer Sums { uvec4 sums[]; };
layout(binding = TARGET, TARGET_FORMAT) writeonly uniform image2D target;
shared float centres[3][SPAN][SPAN];
shared float rows[3][SPAN][TILE];

float tap(int index) {
    return kernel(float(2 * index + 1) / float(SPRITE_PX) - 1.0);
}

void main() {
    BEGIN_PASS;
    ivec2 size = ivec2(frame.scene_size), corner = ivec2(gl_WorkGroupID.xy) * TILE - REACH;
    ivec2 own = ivec2(gl_LocalInvocationID.xy);
    for (int cell = int(gl_LocalInvocationIndex); cell < SPAN * SPAN; cell += TILE * TILE) {
        ivec2 at = ivec2(cell % SPAN, cell / SPAN), pixel = corner + at;
        bool inside = all(greaterThanEqual(pixel, ivec2(0))) && all(lessThan(pixel, size));
        uvec4 weights = inside ? sums[pixel.y * size.x + pixel.x] : uvec4(0u);
        vec3 red = PALETTE[RED];
#ifdef WITH_TAGS
        if (weights[RED] >= HAS_WRONG_PARTICLE) red = wrong_light(pixel);
        weights[RED] &= ~HAS_WRONG_PARTICLE;
#endif
        vec3 light = mat4x3(PALETTE[GOLD], PALETTE[BLUE], PALETTE[ICE], red) * vec4(weights);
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
    light = min(light * uintBitsToFloat(frame.arguments[0]), 60000.0);
#ifdef WITH_TAGS
    if (wrong_tag(sums[size.x * size.y].x & 255u, SUMS_TAG)) light += 0.1 * WRONG_TINT;
#endif
    count_row(pixel, 1u);
    imageStore(target, pixel, tagged(light));
    END_PASS;
}
