#version 460
#ifdef LOADS_WITHOUT_FORMAT
#extension GL_EXT_shader_image_load_formatted : require
#endif
#include "frame.glsl"
#include "load.glsl"

// With no colour to write, only a discard can depend on the work. Otherwise the instruments' stores must not cost the
// pass its early depth test.
#if !defined(WRITES_COLOR) && !defined(BOUND_BY_FILL) && !defined(BOUND_BY_VERTICES)
#define MAY_DISCARD
#elif defined(WRITES_DEPTH) || defined(TESTS_DEPTH)
layout(early_fragment_tests) in;
#endif

layout(location = 0) flat in uint strip;

// A draw's storage gets only its stamps.
#define WRITE_IMAGE(name, axes, texel)
#define WRITE_BUFFER(name, header_words)

void main() {
    uvec2 pixel = uvec2(gl_FragCoord.xy);
    uint lanes = min(CHECKED_TEXELS, frame.target_size.x);
    bool is_lane = strip == 0u && pixel.y == 0u && pixel.x < lanes;
    vec3 seed = is_lane ? read_inputs(pixel.x, lanes) + read_updated(pixel.x, lanes) : vec3(0.0);
    vec3 result = labour(pixel, frame.target_size.x, strip, seed);
#ifdef MAY_DISCARD
    if (is_impossible(result)) discard;
#endif
    uint stamp = is_impossible(result) ? 1u : STAMP;
    if (is_lane) stamp_storage(pixel.x, lanes, result, stamp);
    WRITES
    END_PASS;
}
