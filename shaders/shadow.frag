#version 460
#include "frame.glsl"

layout(depth_greater) out float gl_FragDepth;

void main() {
    gl_FragDepth = tagged_depth(gl_FragCoord.z);
    END_PASS;
}
