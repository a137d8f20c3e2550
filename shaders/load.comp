#version 460
#ifdef LOADS_WITHOUT_FORMAT
#extension GL_EXT_shader_image_load_formatted : require
#endif
#include "frame.glsl"
#include "load.glsl"

layout(local_size_x = 64) in;

// The rest of an image's first layer and of a buffer, as far as the dispatch reaches.
#define WRITE_IMAGE(name, axes, texel) \
    if (!stamps && all(lessThan(ivec2(pixel), imageSize(name).xy))) imageStore(name, ivec3(pixel, 0).axes, texel);
#define WRITE_BUFFER(name, header_words) \
    if (header_words + index < name.length()) name[header_words + index] = floatBitsToUint(result.r);

// An indirect dispatch has as many rows too many as the two lowest bits of its arguments' tag say.
vec3 check_idle_rows(uint rows, uint tagged, Expected expected) {
    const int NEAREST[4] = {-2, 1, -1, 0};
    uint seen = 1u;
    for (int place = 0; place < 4; place++) {
        uint tag = (expected_tag(expected) - 2u + TAG_CYCLE + NEAREST[place]) % TAG_CYCLE + 2u;
        if ((tag & 3u) == rows) seen = tag;
    }
    return checked(vec3(0.0), seen, gl_LocalInvocationIndex, 1u, min(tagged, 1u), expected);
}

void main() {
    BEGIN_PASS;
    uint lane = gl_LocalInvocationIndex, width = frame.arguments[1], rows = frame.arguments[2];
    uvec2 group = gl_NumWorkGroups.xy - 1u - gl_WorkGroupID.xy, pixel = uvec2(group.x * 64u + lane, group.y);
    bool reads = gl_WorkGroupID.x == 0u && group.y == rows - 1u, stamps = group == uvec2(0u);
    vec3 seed = reads ? read_inputs(lane, CHECKED_TEXELS) : vec3(0.0);
#ifdef INDIRECT
    if (group.y >= rows) return;
    if (reads) seed += check_idle_rows(gl_NumWorkGroups.y - rows, INDIRECT);
#endif
    if (stamps) seed += read_updated(lane, CHECKED_TEXELS);
    vec3 result = labour(pixel, width, group.y % STRIPS, seed);
    if (is_impossible(result)) return;
    uint stamp = STAMP, index = pixel.y * gl_NumWorkGroups.x * 64u + pixel.x;
    if (stamps) stamp_storage(lane, CHECKED_TEXELS, result, stamp);
    WRITES
    END_PASS;
}
