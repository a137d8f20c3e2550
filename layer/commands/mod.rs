//! The hooks of command buffers, and of what is recorded into them.

mod barriers;
mod bindings;
mod lifetime;
mod ray_tracing;
mod rendering;
mod state;
mod transfers;
mod work;

use crate::hook::Hook;

pub static HOOKS: &[&[&Hook]] = &[
    barriers::HOOKS,
    bindings::HOOKS,
    lifetime::HOOKS,
    ray_tracing::HOOKS,
    rendering::HOOKS,
    state::HOOKS,
    transfers::HOOKS,
    work::HOOKS,
];
