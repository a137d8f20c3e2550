//! A Vulkan synchronization lab.

pub mod error;
pub mod files;
pub mod spelling;
pub mod sync;
