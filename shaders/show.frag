#version 460
// Puts a finished picture on the swapchain. A frame with no scene draws nothing with it, and only clears.
#include "frame.glsl"
#include "srgb.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

#ifdef PICTURE
layout(binding = PICTURE) uniform sampler2D picture;

void main() {
    color = for_target(checked_sample(picture, uv, PICTURE_TAG));
    count_row(ivec2(gl_FragCoord.xy), 1u);
    END_PASS;
}
#else
void main() {
    color = vec4(0.0);
}
#endif
