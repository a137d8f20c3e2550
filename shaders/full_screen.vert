#version 460
#include "frame.glsl"

layout(location = 0) out vec2 uv;
layout(location = 1) out vec3 ray;

void main() {
    BEGIN_PASS;
    uv = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 2.0;
    gl_Position = vec4(uv * 2.0 - 1.0, 0.0, 1.0);
    ray = unprojection() * gl_Position.xyw;
}
