#version 450
#extension GL_GOOGLE_include_directive : require
#include "material.glsl"

layout(location = 0) out vec4 color;
layout(location = 1) out vec4 normal;
layout(location = 2) out vec4 motion;

void main() {
    color = albedo();
    normal = texture(normal_map, uv);
    motion = vec4(dFdx(uv), dFdy(uv));
}
