#version 460
// Adds each particle's weight to one 32-bit counter: that of its colour, in its pixel.
#include "frame.glsl"
#include "particle.glsl"

layout(local_size_x = WORKGROUP) in;
layout(binding = ARGUMENTS) readonly buffer Arguments { uvec4 dispatch; };
layout(binding = RECORDS) restrict readonly buffer Records { uvec2 records[]; };
layout(binding = SUMS) restrict buffer Sums { uint sums[]; };

void main() {
    BEGIN_PASS;
    uint index = gl_GlobalInvocationID.x, total = living(frame.arguments[0]);
    if (index >= total) return;
    Sprite sprite = unpack(records[index]);
    bool wrong = false;
#ifdef WITH_TAGS
    wrong = wrong_tag(sprite.tag, RECORDS_TAG);
    wrong = wrong_tag(dispatch.w, ARGUMENTS_TAG) || wrong;
    if (wrong) mark_wrong(sprite);
    count_run(index, total, 2u);
#endif

    ivec2 pixel;
    if (place(sprite, frame.arguments[1], pixel)) {
        uint counter = 4u * (uint(pixel.y) * frame.scene_size.x + uint(pixel.x)) + sprite.color;
        atomicAdd(sums[counter], sprite.weight);
        if (wrong) atomicOr(sums[counter], HAS_WRONG_PARTICLE);
    }
#ifdef WITH_TAGS
    if (index + 1u == total) sums[4u * frame.scene_size.x * frame.scene_size.y] = frame.tag;
#endif
    END_PASS;
}
