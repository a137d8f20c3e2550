//! How the parts of a plan refer to each other.

use index_vec::define_index_type;
use std::sync::Arc;

/// A label for people. Nothing is looked up by it once a file has been read.
pub type Name = Arc<str>;

define_index_type! {
    /// One of a plan's queues.
    pub struct QueueId = u32;
}

define_index_type! {
    /// One of a plan's buffers, images or swapchains.
    pub struct ResourceId = u32;
}

define_index_type! {
    /// A `VkDeviceMemory` that resources share.
    pub struct AllocationId = u32;
}

define_index_type! {
    /// One of a plan's semaphores.
    pub struct SemaphoreId = u32;
}

define_index_type! {
    /// One of a plan's events.
    pub struct EventId = u32;
}

define_index_type! {
    /// One of a plan's fences.
    pub struct FenceId = u32;
}
