//! Makes lavapipe look like other people's machines.

pub mod capabilities;
pub mod emulation;
pub mod surface;
pub mod swapchain;
pub mod timestamps;
