#version 460
// Hashes the particles' state. The particles' own hashes are added up, so the order of the work does not matter.
#include "frame.glsl"
#include "random.glsl"

layout(local_size_x = WORKGROUP) in;
layout(binding = POSITIONS) readonly buffer Positions { uvec2 positions[]; };
layout(binding = DRIFTS) readonly buffer Drifts { uint drifts[]; };
shared uint sums[2];

void main() {
    BEGIN_PASS;
    if (gl_LocalInvocationIndex < 2u) sums[gl_LocalInvocationIndex] = 0u;
    barrier();
    uvec2 sum = uvec2(0u);
    for (uint slot = gl_GlobalInvocationID.x; slot < frame.arguments[1]; slot += gl_NumWorkGroups.x * WORKGROUP) {
        // The look is left out: its tag depends on how many frames ran before the last reset.
        uint words[3] = {positions[slot].x, positions[slot].y & 0xffffu, drifts[slot]};
        uvec2 own = uvec2(frame.arguments[0] + slot, ~slot - frame.arguments[0]);
        for (int word = 0; word < 3; word++) own = uvec2(hash(own.x + words[word]), hash(own.y ^ words[word]));
        sum += own;
    }
    atomicAdd(sums[0], sum.x);
    atomicAdd(sums[1], sum.y);
    barrier();
    if (gl_LocalInvocationIndex == 0u) {
        atomicAdd(counters.hash_low, sums[0]);
        atomicAdd(counters.hash_high, sums[1]);
    }
    END_PASS;
}
