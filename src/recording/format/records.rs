//! The calls that are made outside command buffers.
//!
//! Their order in a process's chunks is one in which they could have happened. So a creation or a wait is written
//! once it has succeeded, and a destruction, a submit or a signal before the driver gets it.

use super::{
    BufferInfo, DescriptorCopy, DescriptorWrite, ImageInfo, ImageRange, LayoutBinding, PipelineInfo, RawHandle,
    RecordedDevice, RenderPassInfo, ShaderCode, StackId, TransferCall,
};
use serde::{Deserialize, Serialize};

/// One call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecordEntry<'a> {
    /// Counts the process's devices from 1. 0 for what belongs to none.
    pub device: u32,
    #[serde(borrow)]
    pub record: Record<'a>,
}

/// What a call did. `kind` is always a `VkObjectType`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Record<'a> {
    /// `synclab`'s first entry. Frames before `skip` are followed but not reported, and `frames` more are judged.
    Session {
        command: Vec<String>,
        skip: u64,
        frames: Option<u64>,
    },
    /// `synclab`'s note of how the program ended.
    Ended(Ending),
    /// `synclab`'s note of where an address is in the source: the innermost function first, then those it is inlined in.
    Symbol {
        module: &'a str,
        address: u64,
        places: Vec<SourcePlace>,
    },

    /// A process has made its first instance.
    Process {
        id: u32,
        executable: String,
    },
    /// An executable or a library that stacks refer to. They count from 0.
    Module {
        path: String,
    },
    /// Return addresses, innermost first and without the layer's own. Each is a module and an address in its file.
    Stack {
        id: StackId,
        returns: Vec<(u32, u64)>,
    },
    /// The process has asked about a surface, so it means to present.
    Surface,
    /// The program has fetched a function that may touch memory, and whose calls the layer cannot notice.
    Unwatched {
        function: String,
    },

    Device(RecordedDevice),
    Queue {
        handle: RawHandle,
        family: u32,
        index: u32,
    },
    /// Also for what is freed, and for the device itself.
    Destroy {
        kind: i32,
        handle: RawHandle,
    },
    Name {
        kind: i32,
        handle: RawHandle,
        name: String,
    },
    /// Memory, a semaphore or a fence has been imported or exported, so others may use it.
    Shared {
        kind: i32,
        handle: RawHandle,
    },

    Buffer(BufferInfo),
    Image(ImageInfo),
    /// `size` is what the driver requires. An image with disjoint planes has one for each.
    BindMemory {
        kind: i32,
        handle: RawHandle,
        memory: RawHandle,
        offset: u64,
        size: u64,
    },
    BufferAddress {
        buffer: RawHandle,
        address: u64,
    },
    BufferView {
        handle: RawHandle,
        buffer: RawHandle,
        offset: u64,
        size: u64,
    },
    ImageView {
        handle: RawHandle,
        image: RawHandle,
        view_type: i32,
        range: ImageRange,
    },
    AccelerationStructure {
        handle: RawHandle,
        buffer: RawHandle,
        offset: u64,
        size: u64,
    },

    ShaderModule {
        handle: RawHandle,
        code: &'a [u8],
    },
    SetLayout {
        handle: RawHandle,
        flags: u32,
        bindings: Vec<LayoutBinding>,
    },
    PipelineLayout {
        handle: RawHandle,
        set_layouts: Vec<RawHandle>,
    },
    Pipeline(PipelineInfo<'a>),
    ShaderObject {
        handle: RawHandle,
        shader: ShaderCode<'a>,
        set_layouts: Vec<RawHandle>,
    },
    DescriptorSet {
        handle: RawHandle,
        pool: RawHandle,
        layout: RawHandle,
        variable_count: Option<u32>,
    },
    ResetDescriptorPool {
        pool: RawHandle,
    },
    /// An update by template is written as the writes that it stands for.
    UpdateDescriptors {
        writes: Vec<(RawHandle, DescriptorWrite)>,
        copies: Vec<DescriptorCopy>,
    },
    RenderPass(RenderPassInfo),
    /// An imageless one has no views.
    Framebuffer {
        handle: RawHandle,
        views: Vec<RawHandle>,
        layers: u32,
    },
    /// A timeline has an initial value.
    Semaphore {
        handle: RawHandle,
        initial_value: Option<u64>,
    },

    CommandBuffers {
        pool: RawHandle,
        handles: Vec<RawHandle>,
    },
    /// A command buffer has ended. These are its [`super::CommandCall`] values, one after another.
    Calls {
        handle: RawHandle,
        calls: &'a [u8],
    },
    /// Also `vkQueueBindSparse`, whose batches each have one null command buffer. `thread` counts the process's threads.
    Submit {
        queue: RawHandle,
        batches: Vec<SubmitBatch>,
        fence: RawHandle,
        ends_frame: bool,
        thread: u32,
        stack: StackId,
    },
    /// A queue's label begins, or the last one ends.
    QueueLabel {
        queue: RawHandle,
        label: Option<String>,
    },

    /// `image` describes its images, and has the swapchain's handle.
    Swapchain {
        image: ImageInfo,
    },
    SwapchainImages {
        swapchain: RawHandle,
        images: Vec<RawHandle>,
    },
    Acquire {
        swapchain: RawHandle,
        index: u32,
        semaphore: RawHandle,
        fence: RawHandle,
        stack: StackId,
    },
    /// Each image is a swapchain and an index. `fences` are those of VK_EXT_swapchain_maintenance1.
    Present {
        queue: RawHandle,
        waits: Vec<RawHandle>,
        images: Vec<(RawHandle, u32)>,
        fences: Vec<RawHandle>,
        stack: StackId,
    },

    /// The host has learnt that something is over. A poll is a call that might as well have said "not yet": a query of
    /// status, a wait for any of several, or a wait with a timeout of less than a second.
    Waited {
        awaited: Awaited,
        is_poll: bool,
        thread: u32,
    },
    ResetFence {
        fence: RawHandle,
    },
    SignalSemaphore {
        semaphore: RawHandle,
        value: u64,
        stack: StackId,
    },
    /// `vkSetEvent` or `vkResetEvent`.
    HostEvent {
        event: RawHandle,
        is_set: bool,
    },
    HostTransition {
        image: RawHandle,
        range: ImageRange,
        old_layout: i32,
        new_layout: i32,
        stack: StackId,
    },
    /// A copy of VK_EXT_host_image_copy. The side that is host memory has a null handle.
    HostCopy {
        transfer: TransferCall,
        stack: StackId,
    },

    /// The device's passes are timed. `valid_bits` are by queue family.
    TimestampClocks {
        period_ns: f32,
        valid_bits: Vec<u32>,
    },
    /// All that a batch has written at its boundaries, in order. A queue's batches count from 0, and a submit without
    /// any counts as one.
    Timestamps {
        queue: RawHandle,
        batch: u64,
        ticks: Vec<u64>,
    },
}

/// How a recorded program ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    /// `synclab` ended it, since it had made the frames that were asked for.
    EnoughFrames,
    Interrupted,
}

/// A place in a program's source, as far as its debug information tells.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SourcePlace {
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
}

/// A `VkSubmitInfo2`. The signals of `vkQueueSubmit` have ALL_COMMANDS, as do a sparse binding's waits and signals.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SubmitBatch {
    pub waits: Vec<SemaphoreOperation>,
    pub command_buffers: Vec<RawHandle>,
    pub signals: Vec<SemaphoreOperation>,
}

/// A `VkSemaphoreSubmitInfo`. A binary semaphore's value means nothing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SemaphoreOperation {
    pub semaphore: RawHandle,
    pub value: u64,
    pub stages: u64,
}

/// What the host has seen to be over.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Awaited {
    Fence(RawHandle),
    Timeline { semaphore: RawHandle, value: u64 },
    Event(RawHandle),
    QueueIdle(RawHandle),
    DeviceIdle,
}
