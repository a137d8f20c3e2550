#version 460
// A spiral galaxy. Stars are born in clusters along two turning arms, orbit through turbulence, and are born anew.
// All of it follows from the index, the step and the seed, so the state never depends on how the work was scheduled.
#include "frame.glsl"
#include "particle.glsl"
#include "random.glsl"

layout(local_size_x = WORKGROUP) in;
layout(binding = POSITIONS) restrict buffer Positions { uvec2 positions[]; };
layout(binding = DRIFTS) restrict buffer Drifts { uint drifts[]; };
layout(binding = ARGUMENTS) writeonly buffer Arguments { uvec4 arguments; };
#ifdef RENDER_COPY
layout(binding = RENDER_COPY) restrict writeonly buffer RenderCopy { uvec2 records[]; };
#endif

#define FIRST frame.arguments[0]
#define COUNT frame.arguments[1]
#define OCTAVES frame.arguments[2]
#define IS_SPLATTED (frame.arguments[3] != 0u)
#define COHORT_BITS frame.arguments[4]
#define LAST_STEP Expected(POSITIONS_TAG.use, 1u, false)

const float TIME_STEP = 1.0 / 60.0;
const uint LIFETIME = 512u;
const uint STEPS_A_TURN = 4096u;
const float ORBIT_SPEED = 0.11;
const float CORE_RADIUS = 0.16;
const float TURBULENCE = 0.0065;
const uint CLUSTERS = 4096u;
// These fill a desktop GPU, and keep the largest ones' atomic units busy while they leave room for this shader.
const uint MOST_SPLAT_GROUPS = 384u;
const int LEAST_DRIFT_EXPONENT = -20;
// The fractions of the golden ratio and of the root of 2, in 32 bits.
const uint POSITION_STRIDE = 0x9e3779b9u, DRIFT_STRIDE = 0x6a09e667u;

struct Particle {
    vec3 position;
    vec3 velocity;
};

// The velocity of a circular orbit.
vec3 circling(vec3 position) {
    float turn_rate = ORBIT_SPEED * inversesqrt(dot(position, position) + CORE_RADIUS * CORE_RADIUS);
    return turn_rate * vec3(-position.z, 0.0, position.x);
}

// A step can change less than the state's last bit, and rounding to the nearest would lose that. So the state is rounded
// down after adding this, from 0 up to 1. An irrational stride covers that range evenly, and the errors of a few steps cancel.
float dither(uint identity, uint stride) {
    return unit((identity + frame.step) * stride);
}

// Unlike ldexp, this spends nothing on exponents that are out of range.
float power_of_two(int exponent) {
    return intBitsToFloat(exponent + 127 << 23);
}

// A velocity is kept as its drift from `circling`, which is small: three signed 9-bit numbers and their 5-bit exponent.
uint pack_drift(vec3 drift, float dither) {
    vec3 sizes = abs(drift);
    // The margin leaves room to round up.
    float largest = max(max(sizes.x, sizes.y), max(sizes.z, exp2(float(LEAST_DRIFT_EXPONENT)))) * 1.01;
    int exponent = (floatBitsToInt(largest) >> 23) - 126;
    uvec3 bits = uvec3(ivec3(floor(drift * power_of_two(8 - exponent) + dither))) & 511u;
    return bits.x | bits.y << 9 | bits.z << 18 | uint(exponent - LEAST_DRIFT_EXPONENT) << 27;
}

vec3 unpack_drift(uint word) {
    return vec3(ivec3(word << 23, word << 14, word << 5) >> 23) * power_of_two(int(word >> 27) + LEAST_DRIFT_EXPONENT - 8);
}

float pattern_angle(uint step) {
    return float(step % STEPS_A_TURN) * (TAU / float(STEPS_A_TURN));
}

// The top 23 bits are a particle's lot: 9 of age, 2 that tell whether it is old, and 12 of cluster. Neighbours in memory
// form a cohort, which shares them, and so is born together, the young in one place. Cohorts take the lots in a
// shuffled order, one each before any is taken again. The other bits tell apart the particles of one lot.
uint identity_of(uint index) {
    const uint LOT = ~511u;
    uint cohort = index >> COHORT_BITS, lot = cohort + frame.seed * 0x9e3779b9u << 9;
    lot = ((lot ^ lot >> 12) & LOT) * 0x7feb352du;
    lot = ((lot ^ lot >> 11) & LOT) * 0x846ca68bu;
    return lot | cohort >> 23 << COHORT_BITS | index & (1u << COHORT_BITS) - 1u;
}

// One star in four is old, and belongs to the bulge or the smooth disc.
bool is_old(uint identity) {
    return (identity >> 21 & 3u) == 0u;
}

Particle born(uint identity, uint step) {
    uint own = identity ^ step * 0x85ebca6bu;
    vec3 scatter = next_normals(own);
    vec3 kick = next_normals(own);
    float radius, angle;
    if (is_old(identity)) {
        float reach = next_unit(own);
        radius = 0.03 + reach * (0.3 + reach * reach * (0.5 + 0.9 * next_unit(own)));
        angle = TAU * next_unit(own);
        scatter *= vec3(0.035, 0.03, 0.035);
        kick *= 0.012;
    } else {
        uint cluster = (identity >> 9) % CLUSTERS;
        uint common_to_all = hash(cluster ^ frame.seed * 0x9e3779b1u);
        radius = 0.17 + 1.3 * next_unit(common_to_all);
        vec3 offset = next_normals(common_to_all);
        // Two logarithmic arms, with a weaker pair between them.
        float arm = float(cluster & 1u) * 0.5 + ((cluster & 6u) == 0u ? 0.25 : 0.0);
        angle = TAU * arm - 2.5 * log(radius) + 0.2 * offset.x + pattern_angle(step);
        // Most clusters are tight, and draw filaments. The loose ones fill the arms between them.
        float looseness = next_unit(common_to_all);
        looseness = 0.0012 + 0.085 * looseness * looseness * looseness;
        scatter = scatter * looseness * vec3(1.0, 0.3, 1.0) + vec3(0.0, 0.012 * offset.y, 0.0);
        kick *= 0.0006 + 0.06 * looseness;
    }
    vec3 position = radius * vec3(cos(angle), 0.0, sin(angle)) + scatter;
    return Particle(position, circling(position) + kick);
}

// Each octave is a swirl with a frequency and a direction of its own. Together they are as strong as one.
vec3 turbulence(vec3 position, uint step, uint octaves) {
    vec3 sum = vec3(0.0);
    vec3 point = position * 7.0;
    float phase = 4.0 * pattern_angle(step);
    for (uint octave = 0u; octave < octaves; octave++) {
        // Phases that grow as a square never line up. Others would, on the axis of this turn, and blow a jet there.
        float own_phase = phase + TAU * unit(octave * octave * 0x9e3779b9u);
        sum += sin(point.zxy * (1.0 + 0.6 * float(octave & 3u)) + point.yzx + own_phase);
        point = vec3(0.8 * point.z - 0.6 * point.x, point.y, -0.8 * point.x - 0.6 * point.z) + vec3(0.7, 0.01, 0.3);
    }
    return sum * vec3(1.0, 0.5, 1.0) * (TURBULENCE * inversesqrt(float(octaves)));
}

void advance(inout Particle particle, uint step, uint octaves, float seconds) {
    vec3 position = particle.position;
    vec3 force = position * (-ORBIT_SPEED * ORBIT_SPEED / (dot(position, position) + CORE_RADIUS * CORE_RADIUS));
    force.y -= 0.08 * position.y;
    vec3 toward = frame.attractor.xyz - position;
    float nearness = inversesqrt(dot(toward, toward) + 0.01);
    force += toward * (frame.attractor.w * nearness * nearness * nearness);
    particle.velocity += (force + turbulence(position, step, octaves)) * seconds;
    particle.position += particle.velocity * seconds;
}

// A first frame shows the galaxy as it always is: each star has lived its age, in a few long steps.
Particle aged(uint identity, uint age) {
    const uint LONG_STEPS = 16u;
    uint birth = frame.step - age;
    Particle particle = born(identity, birth);
    for (uint taken = 0u; taken < LONG_STEPS; taken++) {
        advance(particle, birth + age * taken / LONG_STEPS, 1u, float(age) * TIME_STEP / float(LONG_STEPS));
    }
    return particle;
}

// At most 7, or 63 for one index in 64, and under 4 on average: 2^30 particles in one pixel still fit 32 bits.
uint weight(uint index, uint identity, uint age) {
    float life = float(age) / float(LIFETIME);
    float fade = min(life * 24.0, 1.0) * (is_old(identity) ? min(4.0 - 4.0 * life, 1.0) * 0.6 : 1.0 - life);
    float brightest = (index & 63u) == 0u ? 63.0 : 7.0;
    return uint(fade * brightest + unit(identity * 0x2c1b3c6du) * 0.99);
}

// Young stars glow red in their clouds, then turn blue; the inner disc is golden.
uint color(uint identity, uint age, vec3 position) {
    float pick = unit(identity * 0x297a2d39u);
    if (is_old(identity) || dot(position, position) < 0.42 * pick * pick) return GOLD;
    bool in_cloud = (identity >> 12 & 3u) == 0u;
    if (in_cloud && float(age) < 60.0 + 260.0 * pick) return RED;
    return pick < 0.55 - float(age) / 600.0 ? ICE : BLUE;
}

// The tag rides in a draw's firstInstance, or behind a dispatch's three counts.
uvec4 indirect_arguments(uint count, bool dispatches) {
    if (dispatches) return uvec4(min((count + WORKGROUP - 1u) / WORKGROUP, MOST_SPLAT_GROUPS), 1u, 1u, STAMP);
#ifdef HAS_FIRST_INSTANCE
    return uvec4(count, 1u, 0u, STAMP);
#else
    return uvec4(count, 1u, 0u, 0u);
#endif
}

void step_particle(uint slot, uvec2 last_record, uint last_drift) {
    uint index = FIRST + slot, identity = identity_of(index);
    uint age = (frame.step + (identity >> 23)) % LIFETIME;
    bool rests = flag(PAUSED) && !flag(FRESH);
    Particle particle;
    if (flag(FRESH)) {
        particle = aged(identity, age);
    } else {
        Sprite last = unpack(last_record);
        particle = Particle(last.position, circling(last.position) + unpack_drift(last_drift));
        wrong_tag(last.tag, LAST_STEP);
        if (!rests) {
            if (age == 0u) particle = born(identity, frame.step);
            advance(particle, frame.step, OCTAVES, TIME_STEP);
        }
    }

    float rounding = rests ? 0.5 : dither(identity, POSITION_STRIDE);
    vec3 units = clamp(floor(particle.position / POSITION_UNIT + rounding), -32768.0, 32767.0);
    vec3 position = units * POSITION_UNIT;
    bool inside = dot(position, position) < 0.99 * WORLD_RADIUS * WORLD_RADIUS;
    uint look = pack_look(color(identity, age, position), inside ? weight(index, identity, age) : 0u);
    uvec2 record = pack_record(ivec3(units), look);
    positions[slot] = record;
    if (!rests) drifts[slot] = pack_drift(particle.velocity - circling(position), dither(identity, DRIFT_STRIDE));
#ifdef RENDER_COPY
    records[slot] = record;
#endif
}

void main() {
    BEGIN_PASS;
    // A workgroup steps BATCH particles with each invocation.
    uint span = WORKGROUP * BATCH, base = gl_WorkGroupID.x * span;
    uint first = base + gl_LocalInvocationIndex, end = min(base + span, COUNT);
    if (first >= end) return;
    if (first == 0u) arguments = indirect_arguments(living(COUNT), IS_SPLATTED);
    if (!flag(FRESH)) count_run(first, COUNT, uint(is_checked(LAST_STEP)), span);

    uvec2 next_record = positions[first];
    uint next_drift = drifts[first];
#if BATCH == 1
    // A CPU takes twice as long over a loop, even one of a single round.
    step_particle(first, next_record, next_drift);
#else
    for (uint slot = first; slot < end; slot += WORKGROUP) {
        uvec2 record = next_record;
        uint drift = next_drift;
        // The next particle is on its way from memory while this one is stepped.
        if (slot + WORKGROUP < end) {
            next_record = positions[slot + WORKGROUP];
            next_drift = drifts[slot + WORKGROUP];
        }
        step_particle(slot, record, drift);
    }
#endif
    END_PASS;
}
