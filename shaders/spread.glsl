// What both forms of the pass that spreads the splatted sums begin and end with.
#include "particle.glsl"

// How far before a pixel the first sprite lies that reaches it.
const int REACH = (SPRITE_PX - 1) / 2;

layout(binding = SUMS) readonly buffer Sums { uvec4 sums[]; };
layout(binding = TARGET, TARGET_FORMAT) writeonly uniform image2D target;

float tap(int index) {
    return kernel(float(2 * index + 1) / float(SPRITE_PX) - 1.0);
}

// The light of the sprites that are centred in a pixel, which may lie outside the picture.
vec3 centred_in(ivec2 pixel) {
    ivec2 size = ivec2(frame.scene_size);
    bool inside = all(greaterThanEqual(pixel, ivec2(0))) && all(lessThan(pixel, size));
    uvec4 weights = inside ? sums[pixel.y * size.x + pixel.x] : uvec4(0u);
    vec3 red = PALETTE[RED];
#ifdef WITH_TAGS
    if (weights[RED] >= HAS_WRONG_PARTICLE) red = wrong_light(pixel);
    weights[RED] &= ~HAS_WRONG_PARTICLE;
#endif
    return mat4x3(PALETTE[GOLD], PALETTE[BLUE], PALETTE[ICE], red) * vec4(weights);
}

// Checks the sums' tag, and returns the light that shows a wrong one.
vec3 checked_sums() {
#ifdef WITH_TAGS
    if (wrong_tag(sums[frame.scene_size.x * frame.scene_size.y].x & 255u, SUMS_TAG)) return 0.1 * WRONG_TINT;
#endif
    return vec3(0.0);
}

void store(ivec2 pixel, vec3 light, vec3 tint) {
    imageStore(target, pixel, tagged(min(light * uintBitsToFloat(frame.arguments[0]), 60000.0) + tint));
}
