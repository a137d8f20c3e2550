#version 460
#include "frame.glsl"
#include "load.glsl"
#include "random.glsl"

layout(location = 0) flat out uint strip;

const vec2 QUAD[6] = {vec2(0, 0), vec2(1, 0), vec2(0, 1), vec2(0, 1), vec2(1, 0), vec2(1, 1)};

void main() {
    BEGIN_PASS;
    uint index = uint(gl_VertexIndex);
    vec2 size = vec2(frame.target_size), point;
    strip = uint(gl_InstanceIndex);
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
    gl_Position = vec4(point / size * 2.0 - 1.0, 0.0, 1.0);
}
