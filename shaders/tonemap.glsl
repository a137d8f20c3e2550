// The picture at one pixel, for the fragment and the compute form of the pass.
#include "srgb.glsl"

layout(binding = SCENE) uniform sampler2D scene;
#ifdef BLOOM
layout(binding = BLOOM) uniform sampler2D bloom;
#endif
#ifdef BACKDROP
layout(binding = BACKDROP) uniform sampler2D backdrop;
#endif
#ifdef HAZE
layout(binding = HAZE) uniform sampler2D haze;
#endif

vec3 picture(ivec2 pixel, vec2 uv) {
#ifdef COMPUTE_STAGE
    vec3 light = checked_texel(scene, pixel, SCENE_TAG);
#else
    // While a window is being resized, the scene is stretched over it.
    vec3 light = checked_sample(scene, uv, SCENE_TAG);
#endif
    uint reads = 1u;
#ifdef BLOOM
    light = 0.85 * light + 0.35 * checked_sample(bloom, uv, BLOOM_TAG);
    reads++;
#endif
#ifdef BACKDROP
    light += checked_sample(backdrop, uv, BACKDROP_TAG);
    reads++;
#endif
#ifdef HAZE
    light += checked_sample(haze, uv, HAZE_TAG);
    reads++;
#endif
    count_row(pixel, reads);

    // Bright light bleeds into the other channels, as on film, and then rolls off toward white.
    light = max(light, 0.0);
    light += 0.03 * min(dot(light, light), 30.0);
    vec3 mapped = 1.0 - exp2(-1.7 * light);
    float dither = fract(dot(vec2(pixel), vec2(0.7548777, 0.5698403))) - 0.5;
    return encode_srgb(mapped) + dither / 255.0;
}
