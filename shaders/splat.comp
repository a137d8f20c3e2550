#version 460
// Adds each particle's weight to one 32-bit counter: that of its colour, in its pixel.
#extension GL_EXT_control_flow_attributes : require
#include "frame.glsl"
#include "particle.glsl"

layout(local_size_x = WORKGROUP) in;
layout(binding = ARGUMENTS) readonly buffer Arguments { uvec4 dispatch; };
layout(binding = RECORDS) restrict readonly buffer Records { uvec2 records[]; };
layout(binding = SUMS) restrict buffer Sums { uint sums[]; };

void splat(uint index, uint total, uvec2 record, uint arguments_tag) {
    Sprite sprite = unpack(record);
    bool wrong = wrong_tag(sprite.tag, RECORDS_TAG);
    wrong = wrong_tag(arguments_tag, ARGUMENTS_TAG) || wrong;
    if (wrong) mark_wrong(sprite);
    count_run(index, total, 2u);

    ivec2 pixel;
    if (place(sprite, frame.arguments[1], pixel)) {
        uint counter = 4u * (uint(pixel.y) * frame.scene_size.x + uint(pixel.x)) + sprite.color;
        atomicAdd(sums[counter], sprite.weight);
        if (wrong) atomicOr(sums[counter], HAS_WRONG_PARTICLE);
    }
#ifdef WITH_TAGS
    if (index + 1u == total) sums[4u * frame.scene_size.x * frame.scene_size.y] = frame.tag;
#endif
}

void main() {
    BEGIN_PASS;
    uint total = living(frame.arguments[0]), stride = gl_NumWorkGroups.x * WORKGROUP, arguments_tag = 0u;
#ifdef WITH_TAGS
    arguments_tag = dispatch.w;
#endif
    for (uint first = gl_GlobalInvocationID.x; first < total; first += LOADS * stride) {
        uvec2 loaded[LOADS];
        [[unroll]] for (int load = 0; load < LOADS; load++) loaded[load] = records[min(first + load * stride, total - 1u)];
        [[unroll]] for (int load = 0; load < LOADS; load++) {
            if (first + load * stride < total) splat(first + load * stride, total, loaded[load], arguments_tag);
        }
    }
    // The workgroups may all run at once, so any of them can be the last to end.
    stop_clock(gl_LocalInvocationIndex == 0u);
}
