#version 460
#include "frame.glsl"

layout(binding = PARTICLES) uniform sampler2D particles;
layout(binding = HISTORY) uniform sampler2D history;
layout(location = 0) out vec4 color;

const float PERSISTENCE = 0.8;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec3 light = checked_texel(particles, pixel, PARTICLES_TAG);
    // After a jump the history would be a ghost. It is still read, so that its dependency stays under test.
    float persistence = flag(REFRAMED) ? 0.0 : PERSISTENCE;
    if (exists(HISTORY_TAG)) light = mix(light, checked_texel(history, pixel, HISTORY_TAG), persistence);
    count_row(pixel, is_checked(HISTORY_TAG) ? 2u : 1u);
    // A fault can leave anything in the history, and a NaN would never fade.
    color = tagged(any(isnan(light)) ? vec3(0.0) : clamp(light, 0.0, 1000.0));
    END_PASS;
}
