#version 450
layout(local_size_x = 8) in;

layout(binding = 0) buffer State { vec4 state[]; };
layout(binding = 1) writeonly buffer Vertices { vec4 vertices[]; };

void main() {
    uint particle = gl_GlobalInvocationID.x;
    vec4 moved = fract(state[particle] + state[particle].wxyz * 0.01);
    state[particle] = moved;
    vertices[particle] = moved;
}
