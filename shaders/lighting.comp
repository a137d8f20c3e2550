#version 460
// Lights the G-buffer with a low sun, its shadows, and the evening sky.
#include "frame.glsl"
#include "town.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = ALBEDO) uniform sampler2D albedos;
layout(binding = NORMALS) uniform sampler2D normals;
layout(binding = DEPTH) uniform sampler2D depths;
layout(binding = OCCLUSION) uniform sampler2D occlusion;
layout(binding = SHADOWS) uniform sampler2DArray shadows;
layout(binding = TARGET, TARGET_FORMAT) writeonly uniform image2D target;

const vec3 SUNLIGHT = vec3(3.4, 1.5, 0.55);
const vec3 SKYLIGHT = vec3(0.04, 0.08, 0.20);
const vec3 MIST = vec3(0.012, 0.014, 0.035);

vec3 sunlight(vec3 position, vec3 normal) {
    uint cascade = 0u;
    while (cascade + 1u < CASCADES && length(in_cascade(position, cascade).xy) > 0.95) cascade++;
    int side = textureSize(shadows, 0).x;
    vec3 seen = in_cascade(position + normal * 6.0 * cascade_radius(cascade) / float(side), cascade);
    float lit = 0.0;
    for (int tap = 0; tap < 9; tap++) {
        ivec2 texel = clamp(ivec2((seen.xy * 0.5 + 0.5) * float(side)) + ivec2(tap % 3, tap / 3) - 1, 0, side - 1);
        lit += step(seen.z - 0.0006, texelFetch(shadows, ivec3(texel, cascade), 0).r) / 9.0;
    }
    return SUNLIGHT * lit * max(dot(normal, sun_direction()), 0.0);
}

void main() {
    BEGIN_PASS;
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy), size = ivec2(frame.target_size);
    if (any(greaterThanEqual(pixel, size))) return;
    vec3 albedo = checked_texel(albedos, pixel, ALBEDO_TAG), surface = checked_texel(normals, pixel, NORMALS_TAG);
    vec3 openness = checked_texel(occlusion, pixel, OCCLUSION_TAG);
    float depth = texelFetch(depths, pixel, 0).r;
    bool wrong = wrong_depth(depth, DEPTH_TAG);
#ifdef WITH_TAGS
    // The pixels share out the layers, so that each is checked whichever cascades are on screen.
    ivec3 probe = ivec3(pixel * textureSize(shadows, 0).xy / size, (pixel.y >> 3) % CASCADES);
    wrong = wrong_depth(texelFetch(shadows, probe, 0).r, SHADOWS_TAG) || wrong;
#endif
    count_row(pixel, 5u);

    vec3 light = MIST;
    if (!is_sky(depth)) {
        vec3 position = position_at(pixel, depth), normal = normalize(surface);
        light = albedo * (sunlight(position, normal) + SKYLIGHT * openness * (1.0 + 0.4 * normal.y));
        light += vec3(2.2, 1.2, 0.4) * step(1.5, length(surface));
        light = mix(light, MIST, smoothstep(0.8, 3.9, length(position.xz)));
    }
    imageStore(target, pixel, tagged(wrong ? WRONG_TINT : light));
    END_PASS;
}
