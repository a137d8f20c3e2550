#version 460
#ifdef LOADS_WITHOUT_FORMAT
#extension GL_EXT_shader_image_load_formatted : require
#endif
#include "frame.glsl"
#include "load.glsl"
#include "random.glsl"

VERTEX_DECLARATIONS
layout(location = 0) flat out uint strip;

const vec2 QUAD[6] = {vec2(0, 0), vec2(1, 0), vec2(0, 1), vec2(0, 1), vec2(1, 0), vec2(1, 1)};
// An indirect draw's first instance holds the tag from this bit up.
const uint INSTANCE_TAG_SHIFT = 22u;

vec3 read_vertex_inputs() {
    const uint lane = 0u, lanes = 1u;
    vec3 sum = vec3(0.0);
    VERTEX_READS
#ifdef INDEXED
    sum += checked(vec3(0.0), uint(gl_VertexIndex) / INDEX_WORDS, lane, lanes, INDEXED);
#endif
#if defined(INDIRECT) && defined(HAS_FIRST_INSTANCE)
    sum += checked(vec3(0.0), uint(gl_InstanceIndex) >> INSTANCE_TAG_SHIFT, lane, lanes, INDIRECT);
#endif
    return sum;
}

void main() {
    uint index = uint(gl_VertexIndex);
    strip = uint(gl_InstanceIndex) & (1u << INSTANCE_TAG_SHIFT) - 1u;
#ifdef INDEXED
    index %= INDEX_WORDS;
#ifdef BOUND_BY_VERTICES
    // The indices make one unit of work, which each further instance repeats without the quad.
    index += strip * 198u;
#endif
#endif
    bool is_first = index == 0u && strip == 0u;
    start_clock(is_first);
    vec2 size = vec2(frame.target_size), point;
    if (index >= 6u) {
        // Too small to cover a pixel's centre, so the cost is all in the vertices.
        uint triangle = hash(index / 3u);
        point = floor(unpackUnorm2x16(triangle) * (size - 1.0)) + 0.1 + 0.2 * QUAD[index % 3u];
        stop_clock(index % 4096u == 0u);
    } else {
#if defined(BOUND_BY_OCCUPANCY) || defined(BOUND_BY_VERTICES)
        point = QUAD[index] * vec2(CHECKED_TEXELS, 2.0);
#else
        point = vec2(QUAD[index].x * size.x, ceil((float(strip % STRIPS) + QUAD[index].y) * size.y / float(STRIPS)));
#endif
    }
    if (is_first && is_impossible(read_vertex_inputs())) point = size;
#ifdef WRITES_DEPTH
    float depth = depth_of_tag(STAMP);
#else
    float depth = 0.0;
#endif
    gl_Position = vec4(point / size * 2.0 - 1.0, depth, 1.0);
}
