// What every shader is given. A pass's bindings arrive as macros that hold their numbers.
#ifdef WITH_CLOCK
#extension GL_EXT_shader_realtime_clock : require
#endif

layout(push_constant) uniform Constants {
    vec4 view[3];    // the x, y and w rows of the projection
    vec4 attractor;  // position and mass
    uvec2 scene_size;
    uvec2 target_size;
    uint tag;
    uint step;
    uint flags;
    uint seed;
    uint arguments[8];
} frame;

const uint LAST_FRAME_TAGGED = 1u;
const uint REFRAMED = 2u;  // the scene has jumped to another part of the window
const uint PAUSED = 4u;
const uint FRESH = 8u;  // there is nothing yet to carry over from earlier frames
const float TAU = 6.2831853;

bool flag(uint bit) {
    return (frame.flags & bit) != 0u;
}

vec3 project(vec3 position) {
    vec4 point = vec4(position, 1.0);
    return vec3(dot(frame.view[0], point), dot(frame.view[1], point), dot(frame.view[2], point));
}

// Takes x, y and w back to a direction from the eye.
mat3 unprojection() {
    return inverse(transpose(mat3(frame.view[0].xyz, frame.view[1].xyz, frame.view[2].xyz)));
}

vec3 eye_position() {
    return unprojection() * -project(vec3(0.0));
}

#include "instruments.glsl"
#include "tags.glsl"
