//! What the programs share, so that each is a few lines. Objects live as long as their `Gpu`, and any failure panics.

mod barrier;
mod commands;
mod descriptors;
mod gpu;
mod passes;
mod pipeline;
mod render_pass;
mod resources;
mod scope;
pub mod shaders;
mod submit;
mod window;

pub use ash::vk::{self, AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stage};
pub use barrier::*;
pub use commands::*;
pub use descriptors::*;
pub use gpu::*;
pub use passes::*;
pub use pipeline::*;
pub use render_pass::*;
pub use resources::*;
pub use scope::*;
pub use submit::*;
pub use window::*;
