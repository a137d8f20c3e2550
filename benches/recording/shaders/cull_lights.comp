#version 450
layout(local_size_x = 8) in;

layout(binding = 0) uniform sampler2D coarse_depth;
layout(binding = 1) readonly buffer Lights { vec4 lights[]; };
layout(binding = 2) writeonly buffer VisibleLights { vec4 visible_lights[]; };

void main() {
    vec4 light = lights[gl_GlobalInvocationID.x];
    visible_lights[gl_GlobalInvocationID.x] = light * step(light.z * 0.5, textureLod(coarse_depth, light.xy, 0.0).r);
}
