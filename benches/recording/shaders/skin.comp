#version 450
layout(local_size_x = 8) in;

layout(binding = 0) readonly buffer Rest { vec4 rest[]; };
layout(binding = 1) readonly buffer Bones { vec4 bones[]; };
layout(binding = 2) writeonly buffer Posed { vec4 posed[]; };

void main() {
    uint vertex = gl_GlobalInvocationID.x;
    posed[vertex] = mix(rest[vertex], bones[uint(rest[vertex].w * 63.0)], 0.3);
}
