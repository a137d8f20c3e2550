//! The programs, by topic.

mod barriers;
mod call_sites;
mod command_buffers;
mod descriptors;
mod draws;
mod events;
mod host;
mod image_parts;
mod memory;
mod needed_barriers;
mod ownership;
mod pipelines;
mod possible_hazards;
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
mod weak_waits;

use crate::program::Program;

pub fn all() -> Vec<Program> {
    let topics = [
        barriers::programs,
        call_sites::programs,
        command_buffers::programs,
        descriptors::programs,
        draws::programs,
        events::programs,
        host::programs,
        image_parts::programs,
        memory::programs,
        needed_barriers::programs,
        ownership::programs,
        pipelines::programs,
        possible_hazards::programs,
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
        weak_waits::programs,
    ];
    topics.into_iter().flat_map(|programs| programs()).collect()
}
