// The work of a config file's pass. Its one argument is the amount, in units that depend on what bounds it:
//   arithmetic  16 multiply-adds for each pixel of one strip, a 64th of the image
//   bandwidth   16 bytes read for each pixel of one strip
//   fill        one blended strip
//   vertices    64 tiny triangles
//   occupancy   16 dependent multiply-adds on a handful of threads
// Tags are checked in an image's first texels, which every such pass writes, and a dispatch writes last.

const uint STRIPS = 64u;
const uint CHECKED_TEXELS = 64u;

#define DECLARE_INPUT(name, number, expected) layout(binding = number) uniform sampler2D name;
#ifndef VERTEX_STAGE
INPUTS(DECLARE_INPUT)
#ifdef FILLER
layout(binding = FILLER) readonly buffer Filler { vec4 filler[]; };
#endif

vec3 read_inputs(uint texel) {
    vec3 sum = vec3(0.0);
#define READ_INPUT(name, number, expected) \
    if (exists(expected)) { \
        sum += checked_texel(name, ivec2(texel, 0), expected); \
        if (texel == 0u && is_checked(expected)) report_checked(expected.use, min(CHECKED_TEXELS, frame.target_size.x)); \
    }
    INPUTS(READ_INPUT)
    return sum;
}

vec3 labour(uvec2 pixel, uint strip, vec3 seed) {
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
    uint index = pixel.y * frame.target_size.x + pixel.x, last = (1u << findMSB(filler.length())) - 1u;
    uint first = (index >> 6) * (rounds << 6) + (index & 63u);
    for (uint done = 0u; done < rounds; done++) value += filler[(first + (done << 6)) & last];
#endif
    return clamp(value.rgb * value.a, 0.0, 1.0) * 0.001;
}
#endif
