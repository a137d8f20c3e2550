//! The hooks of the calls that are made outside command buffers.

mod descriptors;
mod host_images;
mod names;
mod pipelines;
mod queues;
mod render_passes;
mod resources;
mod sharing;
mod swapchains;
mod waits;

use crate::hook::Hook;

pub static HOOKS: &[&[&Hook]] = &[
    descriptors::HOOKS,
    host_images::HOOKS,
    names::HOOKS,
    pipelines::HOOKS,
    queues::HOOKS,
    render_passes::HOOKS,
    resources::HOOKS,
    sharing::HOOKS,
    swapchains::HOOKS,
    waits::HOOKS,
];
