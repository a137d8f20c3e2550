#version 450
#extension GL_GOOGLE_include_directive : require
#include "material.glsl"

layout(set = 2, binding = 0) uniform sampler2DArray shadow_maps;
layout(set = 2, binding = 1) readonly buffer VisibleLights { vec4 visible_lights[]; };
#include "lights.glsl"

layout(location = 0) out vec4 color;

void main() {
    color = albedo() * vec4(light_at(uv, gl_FragCoord.z) * texture(normal_map, uv).z, 1.0);
}
