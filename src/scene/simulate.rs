//! The particle simulation. It updates the state in place, and writes a tagged render copy and the indirect arguments.

use super::frame::{Frame, numbered};
use super::handles::Buffer;
use crate::gpu::work::Work;
use crate::settings::{AsyncWork, Buffering, Renderer};
use crate::sync::usage::{ShaderStage::Compute, Usage};

/// Buffers are padded to whole workgroups, so the particles' shaders are told this size.
pub const WORKGROUP: u32 = 256;
/// Of a position with its look, in the state and in the render copy alike.
pub const RECORD_WORDS: u32 = 2;
const VELOCITY_WORDS: u32 = 1;
const ARGUMENT_BYTES: u64 = 16;
/// Keeps each buffer within the gibibyte that every device can allocate at once.
const LARGEST_CHUNK: u64 = 1 << 27;
/// An invocation steps one particle for each so many of its chunk, up to a point. Fewer workgroups cost less to start.
const PARTICLES_A_BATCH: u32 = 1 << 22;
const LARGEST_BATCH: u32 = 16;
/// A cohort has one particle for each so many of all. There are then cohorts enough to fill the galaxy evenly.
const PARTICLES_A_COHORT: u32 = 1 << 24;
const LARGEST_COHORT: u32 = 32;

/// As many particles as one buffer and one dispatch can hold.
pub struct Chunk {
    pub count: u32,
    /// The render copy, or with single buffering the positions themselves.
    pub records: Buffer,
    pub arguments: Buffer,
}

pub fn declare(frame: &mut Frame, hash_state: bool) -> Vec<Chunk> {
    let by_range = frame.device.max_storage_bytes / u64::from(4 * RECORD_WORDS);
    let by_groups = u64::from(frame.device.max_groups[0]) * u64::from(WORKGROUP);
    let most = by_range.min(by_groups).min(LARGEST_CHUNK) as u32 / WORKGROUP * WORKGROUP;
    let total = frame.settings.particles;
    let firsts = (0..total).step_by(most as usize).enumerate();
    firsts.map(|(index, first)| chunk(frame, index, first, most.min(total - first), hash_state)).collect()
}

fn chunk(frame: &mut Frame, index: usize, first: u32, count: u32, hash_state: bool) -> Chunk {
    let groups = count.div_ceil(WORKGROUP);
    let copies = match frame.settings.buffering {
        Buffering::Single => 1,
        Buffering::Double => 2,
        Buffering::Triple => 3,
    };
    let dispatches = frame.settings.renderer == Renderer::Splat;
    let mut buffer = |name, bytes, copies| {
        let buffer = frame.buffer(numbered(name, index), bytes);
        frame.declared(buffer).description.copies = copies;
        buffer
    };
    let bytes = |words: u32| u64::from(groups * WORKGROUP) * u64::from(4 * words);
    let positions = buffer("positions", bytes(RECORD_WORDS), 1);
    let velocities = buffer("velocities", bytes(VELOCITY_WORDS), 1);
    let render_copy = (copies > 1).then(|| buffer("render copy", bytes(RECORD_WORDS), copies));
    let arguments = buffer(if dispatches { "dispatch arguments" } else { "draw arguments" }, ARGUMENT_BYTES, copies);

    let (octaves, chosen) = (frame.settings.sim_work.unwrap_or(1), frame.settings.async_work != AsyncWork::Bloom);
    let batch = 1 << (count / PARTICLES_A_BATCH).clamp(1, LARGEST_BATCH).ilog2();
    let cohort_bits = (frame.settings.particles / PARTICLES_A_COHORT).clamp(1, LARGEST_COHORT).ilog2();
    let simulate = Work::Dispatch { shader: "simulate.comp", groups: Some([groups.div_ceil(batch), 1, 1]) };
    let mut pass = (frame.pass(numbered("simulate", index), simulate))
        .binds("POSITIONS", positions.storage_read_write(Compute))
        .binds("DRIFTS", velocities.storage_read_write(Compute))
        .binds("ARGUMENTS", arguments.storage_write(Compute))
        .binds_if("RENDER_COPY", render_copy.map(|it| it.storage_write(Compute)))
        .define("WORKGROUP", WORKGROUP)
        .define("BATCH", batch)
        .arguments(&[first, count, octaves, dispatches.into(), cohort_bits])
        .movable(chosen);
    let queue = pass.job().task.queue;
    if hash_state {
        let hash = Work::Dispatch { shader: "hash.comp", groups: Some([groups.min(1024), 1, 1]) };
        (frame.pass(numbered("hash state", index), hash))
            .binds("POSITIONS", positions.storage_read(Compute))
            .binds("DRIFTS", velocities.storage_read(Compute))
            .define("WORKGROUP", WORKGROUP)
            .arguments(&[first, count])
            .writes_for_host(Usage::StorageWrite(Compute).scope())
            .on(queue)
            .once()
            .job()
            .instrumentation
            .hash = true;
    }
    Chunk { count, records: render_copy.unwrap_or(positions), arguments }
}
