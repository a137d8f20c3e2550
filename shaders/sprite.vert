#version 460
#include "frame.glsl"
#include "particle.glsl"

#ifdef RECORDS
layout(binding = RECORDS) readonly buffer Records { uvec2 records[]; };
#define record records[gl_VertexIndex]
#else
layout(location = 0) in uvec2 record;
#endif
layout(location = 0) flat out vec3 light;

void main() {
    uint index = uint(gl_VertexIndex), total = living(frame.arguments[0]), width = frame.arguments[1];
    start_clock(index == 0u);
    Sprite sprite = unpack(record);
    bool wrong = wrong_tag(sprite.tag, RECORDS_TAG);
#ifdef HAS_FIRST_INSTANCE
    // The simulation put its tag in firstInstance, so this is what the indirect read really saw.
    wrong = wrong_tag(uint(gl_InstanceIndex), ARGUMENTS_TAG) || wrong;
    count_run(index, total, 2u);
#else
    count_run(index, total, 1u);
#endif
    if (wrong) mark_wrong(sprite);

    ivec2 pixel;
    bool visible = place(sprite, width, pixel);
    vec2 centre = vec2(pixel) + ((width & 1u) == 0u ? 0.0 : 0.5);
    gl_Position = visible ? vec4(centre / vec2(frame.scene_size) * 2.0 - 1.0, 0.5, 1.0) : vec4(4.0, 4.0, -1.0, 1.0);
    gl_PointSize = float(width);
    light = (wrong ? wrong_light(pixel) : PALETTE[sprite.color]) * (float(sprite.weight) * uintBitsToFloat(frame.arguments[2]));
    // Sprites are too many and too small for their fragments to look at the clock.
    stop_clock(index + 1u == total);
}
