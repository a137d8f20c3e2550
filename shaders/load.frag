#version 460
#include "frame.glsl"
#include "load.glsl"

layout(location = 0) flat in uint strip;
#define DECLARE_OUTPUT(name, slot, number, expected) layout(location = slot) out vec4 name;
OUTPUTS(DECLARE_OUTPUT)

void main() {
    uvec2 pixel = uvec2(gl_FragCoord.xy);
    vec3 seed = strip == 0u && pixel.y == 0u && pixel.x < CHECKED_TEXELS ? read_inputs(pixel.x) : vec3(0.0);
    vec4 result = tagged(labour(pixel, strip, seed));
#define WRITE(name, slot, number, expected) name = result;
    OUTPUTS(WRITE)
    END_PASS;
}
