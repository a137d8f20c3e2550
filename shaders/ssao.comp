#version 460
// Ambient occlusion, from how much of a spiral of neighbours lies above each pixel's surface.
#include "frame.glsl"
#include "town.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = DEPTH) uniform sampler2D depths;
layout(binding = NORMALS) uniform sampler2D normals;
layout(binding = TARGET, TARGET_FORMAT) writeonly uniform image2D target;

const int SAMPLES = 32;
const float RADIUS = 0.14;

void main() {
    BEGIN_PASS;
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy), size = ivec2(frame.target_size);
    if (any(greaterThanEqual(pixel, size))) return;
    float depth = texelFetch(depths, pixel, 0).r, hidden = 0.0;
    vec3 normal = checked_texel(normals, pixel, NORMALS_TAG);
    bool wrong = wrong_depth(depth, DEPTH_TAG);
    count_row(pixel, 2u);
    if (!is_sky(depth)) {
        vec3 position = position_at(pixel, depth);
        float reach = RADIUS * float(size.y) / project(position).z;
        float angle = TAU * fract(dot(vec2(pixel), vec2(0.7548777, 0.5698403)));
        for (int taken = 0; taken < SAMPLES; taken++, angle += 2.4) {
            vec2 offset = vec2(cos(angle), sin(angle)) * (1.0 + reach * float(taken) / float(SAMPLES));
            ivec2 other = clamp(pixel + ivec2(offset), ivec2(0), size - 1);
            vec3 toward = position_at(other, texelFetch(depths, other, 0).r) - position;
            float span = length(toward) + 1e-4;
            hidden += max(dot(normalize(normal), toward) / span - 0.2, 0.0) * step(span, 2.0 * RADIUS);
        }
    }
    imageStore(target, pixel, tagged(wrong ? WRONG_TINT : vec3(max(1.0 - 2.6 * hidden / float(SAMPLES), 0.0))));
    END_PASS;
}
