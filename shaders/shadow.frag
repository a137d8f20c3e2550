#version 460
#include "frame.glsl"

#ifdef WITH_TAGS
layout(depth_greater) out float gl_FragDepth;
#endif

void main() {
#ifdef WITH_TAGS
    gl_FragDepth = tagged_depth(gl_FragCoord.z);
#endif
    END_PASS;
}
