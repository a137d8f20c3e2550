#version 460
#include "frame.glsl"
#include "load.glsl"

layout(local_size_x = 64) in;
#define DECLARE_OUTPUT(name, slot, number, expected) layout(binding = number, rgba16f) writeonly uniform image2D name;
#define DECLARE_UPDATED(name, slot, number, expected) layout(binding = number, rgba16f) uniform image2D name;
OUTPUTS(DECLARE_OUTPUT)
UPDATED(DECLARE_UPDATED)

void main() {
    BEGIN_PASS;
    uvec2 group = gl_NumWorkGroups.xy - 1u - gl_WorkGroupID.xy;
    ivec2 pixel = ivec2(group.x * 64u + gl_LocalInvocationIndex, group.y);
    bool reads = gl_WorkGroupID == uvec3(0u) && gl_LocalInvocationIndex < frame.target_size.x;
    vec3 seed = reads ? read_inputs(gl_LocalInvocationIndex) : vec3(0.0);
#define READ_UPDATED(name, slot, number, expected) \
    if (group == uvec2(0u) && pixel.x < frame.target_size.x) { \
        vec4 texel = imageLoad(name, pixel); \
        seed += wrong_tag(tag_in(texel), expected) ? WRONG_TINT : texel.rgb; \
        if (pixel.x == 0) report_checked(expected.use, min(CHECKED_TEXELS, frame.target_size.x)); \
    }
    UPDATED(READ_UPDATED)
    vec4 result = tagged(labour(uvec2(pixel), group.y % STRIPS, seed));
    if (pixel.x < frame.target_size.x) {
#define WRITE(name, slot, number, expected) imageStore(name, pixel, result);
        OUTPUTS(WRITE)
        UPDATED(WRITE)
    }
    END_PASS;
}
