// A particle's record: 8 bytes, with the position in 48 bits and a 16-bit look. The simulation keeps one as its own
// state, and hands a copy to either renderer.

const float WORLD_RADIUS = 4.0;
const float POSITION_UNIT = WORLD_RADIUS / 32768.0;
const vec3 PALETTE[4] = {vec3(1.0, 0.56, 0.22), vec3(0.10, 0.30, 1.0), vec3(0.42, 0.80, 1.0), vec3(1.0, 0.09, 0.26)};
const uint GOLD = 0u, BLUE = 1u, ICE = 2u, RED = 3u;
// The splat renderer has no fifth counter. A wrong particle adds to the red one and sets this bit, which the red stars,
// under a quarter of all, never reach.
const uint HAS_WRONG_PARTICLE = 1u << 31;

struct Sprite {
    vec3 position;
    uint tag;
    uint color;
    uint weight;
};

uint pack_look(uint color, uint weight) {
    return weight << 10 | color << 8 | STAMP;
}

// `units` is the position in POSITION_UNIT.
uvec2 pack_record(ivec3 units, uint look) {
    uvec3 bits = uvec3(units) & 0xffffu;
    return uvec2(bits.x | bits.y << 16, bits.z | look << 16);
}

Sprite unpack(uvec2 record) {
    ivec3 units = ivec3(record.x << 16, record.x, record.y << 16) >> 16;
    return Sprite(vec3(units) * POSITION_UNIT, record.y >> 16 & 255u, record.y >> 24 & 3u, record.y >> 26);
}

// Particles die and are born at the end of the buffer: up to one in 64, in a slow wave. Never zero.
uint living(uint count) {
    uint wave = uint(abs(int(frame.step & 255u) - 128));
    return count - (count >> 6) * (128u - wave) / 128u;
}

// Stripes across the screen set wrong particles apart from the pink stars, also for those who cannot tell the hues.
vec3 wrong_light(ivec2 pixel) {
    return WRONG_TINT * (((pixel.x + pixel.y) & 16) == 0 ? 1.5 : 0.1);
}

// A particle with a wrong tag, which then has `wrong_light`.
void mark_wrong(inout Sprite sprite) {
    sprite.color = RED;
    sprite.weight = 7u;
}

// The pixel that a sprite belongs to. A sprite of even width is centred on that pixel's top left corner.
bool place(Sprite sprite, uint width, out ivec2 pixel) {
    vec3 clip = project(sprite.position);
    vec2 size = vec2(frame.scene_size);
    vec2 point = (clip.xy / clip.z * 0.5 + 0.5) * size + ((width & 1u) == 0u ? 0.5 : 0.0);
    pixel = ivec2(point);
    return sprite.weight > 0u && clip.z > 0.05 && all(greaterThanEqual(point, vec2(1.0))) && all(lessThan(point, size));
}

// Across a sprite, from -1 to 1. The two axes multiply, which lets the splat renderer take them one at a time.
float kernel(float offset) {
    float falloff = 1.0 - offset * offset;
    return falloff * falloff;
}
