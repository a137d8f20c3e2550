#version 460
#include "frame.glsl"
#include "tonemap.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    color = for_target(picture(ivec2(gl_FragCoord.xy), uv));
    END_PASS;
}
