#version 460
// One box an instance: a tower on each plot, and last the ground.
#include "frame.glsl"
#include "random.glsl"
#include "town.glsl"

layout(location = 0) out vec3 position;
layout(location = 1) flat out vec3 normal;
layout(location = 2) flat out uint identity;

const vec2 FACE[6] = {vec2(-1, -1), vec2(1, -1), vec2(-1, 1), vec2(-1, 1), vec2(1, -1), vec2(1, 1)};

void main() {
    BEGIN_PASS;
    uint plot = uint(gl_InstanceIndex), axis = uint(gl_VertexIndex) / 12u;
    float side = gl_VertexIndex % 12 < 6 ? 1.0 : -1.0;
    vec3 corner = vec3(side, FACE[gl_VertexIndex % 6]);
    normal = vec3(side, 0.0, 0.0);
    for (uint turn = 0u; turn < axis; turn++) {
        corner = corner.zxy;
        normal = normal.zxy;
    }
    identity = hash(plot + frame.seed * 0x9e3779b9u);
    vec4 traits = unpackUnorm4x8(identity);
    vec2 centre = (vec2(plot % PLOTS, plot / PLOTS) - 0.5 * float(PLOTS - 1u)) * PLOT_SIZE;
    float height = 0.03 + traits.x * traits.x * traits.x * (0.12 + 1.0 / (1.0 + 1.5 * dot(centre, centre)));
    vec2 footprint = (0.24 + 0.16 * traits.yz) * PLOT_SIZE;
    if (plot == PLOTS * PLOTS) {
        centre = vec2(0.0);
        footprint = vec2(0.52 * float(PLOTS) * PLOT_SIZE);
        height = 0.004;
    }
    position = vec3(centre.x, 0.5 * height - 0.3, centre.y) + corner * vec3(footprint.x, 0.5 * height, footprint.y);
#ifdef SHADOW
    gl_Position = vec4(in_cascade(position, frame.arguments[0]), 1.0);
#else
    vec3 clip = project(position);
    gl_Position = vec4(clip.xy, clip.z - NEAR, clip.z);
#endif
}
