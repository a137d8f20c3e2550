#version 460
// Distant stars, and a nebula of as many layers as the pass is asked for.
#include "frame.glsl"
#include "random.glsl"

layout(location = 0) in vec2 uv;
layout(location = 1) in vec3 ray;
layout(location = 0) out vec4 color;

vec3 stars(vec2 sky) {
    vec2 point = sky * 170.0;
    uvec2 cell = uvec2(ivec2(floor(point)));
    vec4 star = unpackUnorm4x8(hash(cell.x * 7919u + cell.y));
    // In pixels, so that a star stays a point at any size.
    vec2 offset = (fract(point) - 0.2 - 0.6 * star.xy) * float(frame.scene_size.y) / 110.0;
    float brightness = 0.0016 / (1.004 - star.z) * step(0.8, star.z);
    return mix(vec3(1.0, 0.7, 0.5), vec3(0.55, 0.7, 1.0), star.w) * brightness * exp2(-1.6 * dot(offset, offset));
}

void main() {
    // A stereographic map of the sky, whose one seam lies straight up.
    vec3 direction = normalize(ray);
    vec2 sky = direction.xz / (1.02 - direction.y);
    vec2 point = sky * 5.0;
    float cloud = 0.0, total = 0.0;
    for (uint layer = 0u; layer < frame.arguments[0]; layer++) {
        // Six octaves repeat, each time turned and moved.
        float frequency = float(1u << layer % 6u), weight = inversesqrt(frequency);
        cloud += (noise(point * frequency + cloud * 0.6) - 0.5) * weight;
        total += weight * weight;
        point = mat2(0.8, 0.6, -0.6, 0.8) * point + vec2(3.1, 1.7);
    }
    float density = clamp(0.45 + 1.1 * cloud * inversesqrt(total), 0.0, 1.0);
    vec3 tint = mix(vec3(0.002, 0.007, 0.020), vec3(0.016, 0.004, 0.020), 0.5 + 0.5 * sin(sky.x * 5.0 + density * 3.0));
    color = tagged(vec3(0.0006, 0.0008, 0.002) + tint * density * density + stars(sky));
    END_PASS;
}
