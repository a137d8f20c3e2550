#version 460
#include "frame.glsl"
#include "random.glsl"

layout(location = 0) in vec3 position;
layout(location = 1) flat in vec3 normal;
layout(location = 2) flat in uint identity;
layout(location = 0) out vec4 albedo;
// A normal longer than 1 marks a lit window.
layout(location = 1) out vec4 surface;
#ifdef WITH_TAGS
layout(depth_greater) out float gl_FragDepth;
#endif

void main() {
    vec2 wall = vec2(position.x + position.z, position.y) * 45.0;
    uvec2 room = uvec2(ivec2(floor(wall)));
    bool window = normal.y == 0.0 && all(greaterThan(fract(wall), vec2(0.45)));
    bool lit = window && hash(identity + room.x * 131u + room.y) % 7u == 0u;
    vec3 stone = mix(vec3(0.62, 0.56, 0.50), vec3(0.34, 0.42, 0.52), unit(identity));
    albedo = tagged(window ? 0.35 * stone : stone);
    surface = tagged(normal * (lit ? 2.0 : 1.0));
#ifdef WITH_TAGS
    gl_FragDepth = tagged_depth(gl_FragCoord.z);
#endif
    END_PASS;
}
