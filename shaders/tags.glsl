// Frame tags. A writer stamps its output with the frame's tag, 2 to 255, in the very memory that a dependency guards.
// Colour images keep the tag in alpha, and depth in its lowest byte. Smaller values mean memory that was never
// written, except that a cleared image holds 0 where nothing was drawn: any other clear colour would be a slow one.
// Without WITH_TAGS nothing is stamped, checked or counted.

// Which of the pass's uses is read, and how many frames old it should be.
struct Expected {
    uint use;
    uint frames_ago;
    bool cleared;
};

#ifdef WITH_TAGS
#define STAMP frame.tag
#else
#define STAMP 0u
#endif

const uint TAG_CYCLE = 254u;
// The panel's legend has it too: see src/ui/theme.rs.
const vec3 WRONG_TINT = vec3(1.0, 0.012, 0.0);

uint expected_tag(Expected expected) {
    uint tag = frame.tag - expected.frames_ago;
    return tag < 2u ? tag + TAG_CYCLE : tag;
}

// The last frame's copy may not exist yet.
bool exists(Expected expected) {
    return expected.frames_ago == 0u || !flag(FRESH);
}

// Nor does it hold tags, if they have only just been turned on.
bool is_checked(Expected expected) {
    return expected.frames_ago == 0u || (!flag(FRESH) && flag(LAST_FRAME_TAGGED));
}

// Counts a wrong tag. Returns whether there was one, for the caller to tint.
bool wrong_tag(uint seen, Expected expected) {
#ifdef WITH_TAGS
    uint wanted = expected_tag(expected);
    if (seen != wanted && !(expected.cleared && seen == 0u) && is_checked(expected)) {
        bool older = (wanted + TAG_CYCLE - seen) % TAG_CYCLE < TAG_CYCLE / 2u;
        if (seen < 2u) atomicAdd(counters.never_written, 1u);
        else if (older) atomicAdd(counters.older, 1u);
        else atomicAdd(counters.newer, 1u);
        // Only the first to find one sends an example across the bus.
        if (counters.any_wrong == 0u && atomicExchange(counters.any_wrong, 1u) == 0u) report.example = expected.use << 16 | wanted << 8 | seen;
        return true;
    }
#endif
    return false;
}

void report_checked(uint reporter, uint reads) {
#ifdef WITH_TAGS
    report.checked[reporter] = reads;
#endif
}

// Every invocation checks, but the first of each run reports for the run: counting each would cost more than the checks.
// A run is a power of two, as is `least_run`.
void count_run(uint index, uint total, uint reads_each, uint least_run) {
    int shift = max(findMSB(max(total, 2u) - 1u) + 1 - findMSB(REPORTERS), findMSB(least_run));
    uint run = 1u << shift;
    if ((index & run - 1u) == 0u && index < total) report_checked(index >> shift, min(total - index, run) * reads_each);
}

void count_run(uint index, uint total, uint reads_each) {
    count_run(index, total, reads_each, 1u);
}

void count_row(ivec2 pixel, uint reads_each) {
    if (pixel.x == 0) count_run(uint(pixel.y), frame.target_size.y, frame.target_size.x * reads_each);
}

vec4 tagged(vec3 color) {
    return vec4(color, float(STAMP) / 255.0);
}

uint tag_in(vec4 texel) {
    return uint(clamp(texel.a, 0.0, 1.0) * 255.0 + 0.5);
}

// Never nearer than `depth`, so that early depth tests stay valid.
float tagged_depth(float depth) {
    return uintBitsToFloat((floatBitsToUint(depth) | 255u) + 1u + frame.tag);
}

// The middle of the depths that `tagged_depth` turns into this one, so that the picture does not depend on the tag.
float untagged_depth(float depth) {
#ifdef WITH_TAGS
    return uintBitsToFloat(max(floatBitsToUint(depth) & ~255u, 128u) - 128u);
#else
    return depth;
#endif
}

bool wrong_depth(float depth, Expected expected) {
    return wrong_tag(floatBitsToUint(depth) & 255u, expected);
}

vec3 checked_texel(sampler2D image, ivec2 pixel, Expected expected) {
    vec4 texel = texelFetch(image, pixel, 0);
    return wrong_tag(tag_in(texel), expected) ? WRONG_TINT : texel.rgb;
}

// Texels of one tag filter to that tag. Any other result is looked up again, unfiltered.
vec3 checked_sample(sampler2D image, vec2 uv, Expected expected) {
    vec4 filtered = textureLod(image, uv, 0.0);
#ifdef WITH_TAGS
    bool blank = expected.cleared && filtered.a == 0.0;
    if (!(abs(filtered.a * 255.0 - float(expected_tag(expected))) < 0.5) && !blank && is_checked(expected)) {
        ivec2 size = textureSize(image, 0);
        return checked_texel(image, clamp(ivec2(uv * vec2(size)), ivec2(0), size - 1), expected);
    }
#endif
    return filtered.rgb;
}
