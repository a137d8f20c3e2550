#version 460
// The light that one lamp scatters in the dust, marched along each ray of a coarse grid: few threads, long loops.
#include "frame.glsl"
#include "random.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = SCATTERED) writeonly buffer Scattered { vec4 cells[]; };

const int STEPS = 48;
const vec3 TINTS[4] = {vec3(1.0, 0.5, 0.25), vec3(0.12, 0.25, 1.0), vec3(0.55, 0.12, 0.8), vec3(0.05, 0.5, 0.7)};

void main() {
    BEGIN_PASS;
    uint lamp = frame.arguments[0], lamps = frame.arguments[1];
    uvec2 grid = gl_NumWorkGroups.xy * gl_WorkGroupSize.xy, cell = gl_GlobalInvocationID.xy;
    // The first lamp is the core, and the others circle it.
    float angle = 2.4 * float(lamp) + float(frame.step % 4096u) * (TAU / 4096.0);
    vec3 source = lamp == 0u ? vec3(0.0) : 1.05 * vec3(cos(angle), 0.0, sin(angle));
    vec3 eye = eye_position();
    vec3 ray = normalize(unprojection() * vec3((vec2(cell) + 0.5) / vec2(grid) * 2.0 - 1.0, 1.0));
    float nearest = dot(source - eye, ray), scattered = 0.0;
    for (int taken = 0; taken < STEPS; taken++) {
        vec3 point = eye + ray * (nearest + (float(taken) + 0.5) / float(STEPS) * 3.0 - 1.5);
        vec3 offset = (point - source) * vec3(1.0, 1.8, 1.0);
        float falloff = 1.0 / (1.0 + 5.0 * dot(offset, offset));
        scattered += (0.4 + noise(point.xz * 2.0 + point.y)) * falloff * falloff;
    }
    vec3 light = TINTS[lamp & 3u] * (scattered / float(STEPS) * 1.3 / float(max(lamps, 4u)));
    cells[cell.y * grid.x + cell.x] = tagged(light);
    END_PASS;
}
