//! A Vulkan synchronization lab.

pub mod error;
pub mod files;
pub mod gpu;
pub mod scene;
pub mod settings;
pub mod spelling;
pub mod sync;
