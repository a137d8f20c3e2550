//! The programs, by topic.

mod barriers;
mod command_buffers;
mod descriptors;
mod draws;
mod events;
mod host;
mod memory;
mod needed_barriers;
mod ownership;
mod pipelines;
mod processes;
mod ray_tracing;
mod render_passes;
mod rendering;
mod semaphores;
mod shader_accesses;
mod swapchains;
mod transfers;
mod unseen;
mod wasted_barriers;

use crate::program::Program;

pub fn all() -> Vec<Program> {
    let topics = [
        barriers::programs,
        command_buffers::programs,
        descriptors::programs,
        draws::programs,
        events::programs,
        host::programs,
        memory::programs,
        needed_barriers::programs,
        ownership::programs,
        pipelines::programs,
        processes::programs,
        ray_tracing::programs,
        render_passes::programs,
        rendering::programs,
        semaphores::programs,
        shader_accesses::programs,
        swapchains::programs,
        transfers::programs,
        unseen::programs,
        wasted_barriers::programs,
    ];
    topics.into_iter().flat_map(|programs| programs()).collect()
}
