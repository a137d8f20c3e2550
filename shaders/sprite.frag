#version 460
#include "frame.glsl"
#include "particle.glsl"

layout(location = 0) flat in vec3 light;
layout(location = 0) out vec4 color;

void main() {
    vec2 offset = gl_PointCoord * 2.0 - 1.0;
    color = tagged(light * (kernel(offset.x) * kernel(offset.y)));
}
