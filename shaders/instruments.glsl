// Each pass reports in a slot of its own, so that measuring adds no dependency between passes.
// An instrument that is off is compiled out: a store, even behind a branch, can cost a draw its early depth test.
const uint REPORTERS = 64u;
#if defined(WITH_TAGS) || defined(WITH_CLOCK)
// In the host's memory, which it reads at no cost, and which takes only plain stores.
layout(binding = 0) writeonly buffer Report {
    uvec2 clock_start;
    uvec2 clock_end;
    uint example;
    uint padding;
    uint checked[REPORTERS];
} report;
#endif
#if defined(WITH_TAGS) || defined(WITH_HASH)
// In the device's, for atomics. The host looks only when there is something to see.
layout(binding = 1) buffer Counters {
    uint older, newer, never_written, any_wrong;
    uint hash_low, hash_high;
} counters;
#endif

// A timestamp between two dispatches can keep them from overlapping. Reading the clock in them does not.
#ifdef WITH_CLOCK
void start_clock(bool first) {
    if (first) report.clock_start = clockRealtime2x32EXT();
}

// Many invocations store, and in practice the last to do so stands.
void stop_clock(bool sampled) {
    if (sampled) report.clock_end = clockRealtime2x32EXT();
}
#else
#define start_clock(first)
#define stop_clock(sampled)
#endif

#if defined(COMPUTE_STAGE)
#define BEGIN_PASS start_clock(gl_GlobalInvocationID == uvec3(0u))
// GPUs start workgroups in order, though Vulkan does not promise it, so the pass ends with one of the last.
#define END_PASS stop_clock(gl_LocalInvocationIndex == 0u \
    && (gl_NumWorkGroups.y - gl_WorkGroupID.y) * gl_NumWorkGroups.x - gl_WorkGroupID.x <= 64u)
#elif defined(VERTEX_STAGE)
#define BEGIN_PASS start_clock(gl_VertexIndex == 0 && gl_InstanceIndex == 0)
#else
#define END_PASS stop_clock(((uint(gl_FragCoord.x) | uint(gl_FragCoord.y)) & 63u) == 0u)
#endif
