#version 450

layout(set = 0, binding = 0) uniform Draw { vec4 offset_and_scale; };
layout(set = 0, binding = 1) readonly buffer Objects { vec4 positions[]; };
layout(push_constant) uniform Push { uint object; };

layout(location = 0) in vec4 vertex;
layout(location = 0) out vec2 uv;

void main() {
    uv = vertex.xy;
    vec3 position = positions[object].xyz + (offset_and_scale.xyz + vertex.xyz * offset_and_scale.w) * 0.06;
    gl_Position = vec4(position.xy * 2.0 - 1.0, position.z * 0.8, 1.0);
}
