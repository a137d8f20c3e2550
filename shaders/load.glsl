// The work of a config file's pass. Its first argument is the amount, in units that depend on what bounds it:
//   arithmetic  16 multiply-adds for each pixel of one strip, a 64th of the image
//   bandwidth   16 bytes read for each pixel of one strip
//   fill        one blended strip
//   vertices    64 tiny triangles
//   occupancy   16 dependent multiply-adds on a handful of threads
// Tags are checked in an image's first texels and a buffer's first words, which every such pass writes, and a dispatch
// writes last. A few invocations, the `lanes`, share that job. src/scene/custom/shaded.rs lists a pass's uses as calls
// of the macros below.
#include "texels.glsl"

const uint STRIPS = 64u;
const uint CHECKED_TEXELS = 64u;
// A buffer begins with this many indices, each with the tag above it: see src/scene/custom/commands.rs.
const uint INDEX_WORDS = 256u;

// Never true, which no compiler can know. What depends on it keeps alive work whose result is not stored.
bool is_impossible(vec3 value) {
    return value.r + value.g + value.b == uintBitsToFloat(frame.arguments[3]);
}

// Only the first `tagged` texels or words hold a tag.
vec3 checked(vec3 value, uint tag, uint lane, uint lanes, uint tagged, Expected expected) {
    if (lane >= tagged) return value;
    if (lane == 0u && is_checked(expected)) report_checked(expected.use, min(lanes, tagged));
    return wrong_tag(tag, expected) ? WRONG_TINT : value;
}

#define READ_WORD(word, tagged, expected) \
    { uint tag = word / INDEX_WORDS & 255u; sum += checked(vec3(tag) * 1e-6, tag, lane, lanes, tagged, expected); }
// The lanes spread over the mips and the layers. Each fetch is of one mip, since lavapipe takes one for a whole quad.
#define READ_TEXEL(fetch, width, tag_of, mips, layers, tagged, expected) \
    for (int mip = 0; mip < mips && exists(expected); mip++) { \
        ivec3 at = ivec3(min(int(lane), width - 1), 0, lane / mips % layers); \
        vec4 texel = vec4(fetch); \
        if (lane % mips == mip) sum += checked(texel.rgb, tag_of(texel), lane, lanes, tagged, expected); \
    }
#define READ_TEXTURE(name, axes, tag_of, mips, layers, tagged, expected) \
    READ_TEXEL(texelFetch(name, at.axes, mip), textureSize(name, mip).x, tag_of, mips, layers, tagged, expected)
#define READ_IMAGE(name, axes, tag_of, mips, layers, tagged, expected) \
    READ_TEXEL(imageLoad(name, at.axes), imageSize(name).x, tag_of, mips, layers, tagged, expected)

#define STAMP_IMAGE(name, axes, layers, texel) \
    for (uint x = lane; x < min(CHECKED_TEXELS, imageSize(name).x); x += lanes) { \
        for (int layer = 0; layer < layers; layer++) imageStore(name, ivec3(x, 0, layer).axes, texel); \
    }
#define STAMP_INDICES(name) \
    for (uint word = lane; word < INDEX_WORDS; word += lanes) name[word] = word + stamp * INDEX_WORDS;
#define STAMP_COMMANDS(name) \
    for (uint word = lane; word < COMMANDS.length(); word += lanes) { \
        name[INDEX_WORDS + word] = COMMANDS[word].x + COMMANDS[word].y * (stamp & COMMANDS[word].z); \
    }

#ifndef VERTEX_STAGE
DECLARATIONS
#ifdef FILLER
layout(binding = FILLER) readonly buffer Filler { vec4 filler[]; };
#endif
#ifdef COMMAND_WORDS
const uvec3 COMMANDS[] = {COMMAND_WORDS};
#endif

vec3 read_inputs(uint lane, uint lanes) {
    vec3 sum = vec3(0.0);
    READS
    return sum;
}

// A lane reads only what it goes on to write.
vec3 read_updated(uint lane, uint lanes) {
    vec3 sum = vec3(0.0);
    UPDATES
    return sum;
}

void stamp_storage(uint lane, uint lanes, vec3 result, uint stamp) {
    STAMPS
}

vec3 labour(uvec2 pixel, uint width, uint strip, vec3 seed) {
    uint amount = frame.arguments[0];
    uint rounds = (amount + STRIPS - 1u - strip) / STRIPS;
    vec4 value = vec4(clamp(seed, 0.0, 1.0), 0.5) + vec4(pixel.xyxy) * 1e-4;
#if defined(BOUND_BY_ARITHMETIC)
    for (uint done = 0u; done < rounds; done++) {
        for (int repeat = 0; repeat < 4; repeat++) value = value * value.yzwx - 0.6;
    }
#elif defined(BOUND_BY_OCCUPANCY)
    for (uint done = 0u; done < amount; done++) {
        for (int repeat = 0; repeat < 16; repeat++) value.x = value.x * value.x - 1.4;
    }
#elif defined(BOUND_BY_BANDWIDTH)
    // Each thread's run of rounds is its own, and neighbouring threads read neighbouring elements.
    uint index = pixel.y * width + pixel.x, last = (1u << findMSB(filler.length())) - 1u;
    uint first = (index >> 6) * (rounds << 6) + (index & 63u);
    for (uint done = 0u; done < rounds; done++) value += filler[(first + (done << 6)) & last];
#endif
    return clamp(value.rgb * value.a, 0.0, 1.0) * 0.001;
}
#endif
