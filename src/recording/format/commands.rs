//! The calls that are recorded into command buffers.

use super::{AttachmentRole, DescriptorWrite, ImageRange, Masks, PassBoundary, RawHandle, StackId};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// A bind point's bit in `bind_points`.
pub const GRAPHICS_BIND_POINT: u8 = 1;
pub const COMPUTE_BIND_POINT: u8 = 2;
pub const RAY_TRACING_BIND_POINT: u8 = 4;

/// A `vkCmd*`. Those that cannot matter to synchronization are not written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum CommandCall<'a> {
    BindPipeline {
        bind_points: u8,
        pipeline: RawHandle,
    },
    /// `stage` is a `VkShaderStageFlagBits`, and a null shader unbinds it.
    BindShader {
        stage: u32,
        shader: RawHandle,
    },
    BindSets {
        bind_points: u8,
        first: u32,
        sets: Cow<'a, [RawHandle]>,
        dynamic_offsets: Cow<'a, [u32]>,
    },
    /// A push by template is written as the writes that it stands for.
    PushDescriptors {
        bind_points: u8,
        layout: RawHandle,
        set: u32,
        writes: Vec<DescriptorWrite>,
    },
    /// These sets now come from descriptor buffers, which the layer cannot read.
    SetDescriptorBuffers {
        bind_points: u8,
        first: u32,
        count: u32,
    },
    /// The values are not kept, only their CRC-32.
    PushConstants {
        offset: u32,
        size: u32,
        checksum: u32,
    },
    /// `size` may be VK_WHOLE_SIZE.
    BindVertexBuffer {
        binding: u32,
        buffer: RawHandle,
        offset: u64,
        size: u64,
        stride: Option<u64>,
    },
    BindIndexBuffer {
        buffer: RawHandle,
        offset: u64,
        size: u64,
        index_type: i32,
    },
    SetState(DrawState),

    Draw {
        draw: DrawCall,
        stack: StackId,
    },
    Dispatch {
        base: [u32; 3],
        groups: [u32; 3],
        stack: StackId,
    },
    DispatchIndirect {
        buffer: RawHandle,
        offset: u64,
        stack: StackId,
    },
    /// Each table is an address and a size. `indirect` is the address of the arguments, or 0.
    TraceRays {
        tables: Vec<(u64, u64)>,
        indirect: u64,
        stack: StackId,
    },
    BuildStructures {
        builds: Vec<StructureBuild>,
        stack: StackId,
    },
    /// A null side is memory at `address`. Asking for a structure's properties has neither `dst` nor `address`.
    CopyStructure {
        src: RawHandle,
        dst: RawHandle,
        address: u64,
        stack: StackId,
    },
    Transfer {
        transfer: TransferCall,
        stack: StackId,
    },

    /// A Vulkan 1.0 call's entries all have its stage masks. If it has no entry, it is given a global one.
    Barrier {
        dependency: DependencyCall,
        stack: StackId,
    },
    /// `vkCmdSetEvent` has one global entry, with source stages alone.
    SetEvent {
        event: RawHandle,
        dependency: DependencyCall,
        stack: StackId,
    },
    /// `vkCmdWaitEvents2` is written once for each of its events.
    WaitEvents {
        events: Vec<RawHandle>,
        dependency: DependencyCall,
        stack: StackId,
    },
    ResetEvent {
        event: RawHandle,
        stages: u64,
        stack: StackId,
    },

    /// `views` are those of an imageless framebuffer.
    BeginRenderPass {
        render_pass: RawHandle,
        framebuffer: RawHandle,
        views: Vec<RawHandle>,
        area: Area,
        stack: StackId,
    },
    NextSubpass,
    BeginRendering {
        rendering: RenderingCall,
        stack: StackId,
    },
    /// Ends either kind.
    EndRendering,
    /// Each is an attachment's `VkImageAspectFlags` and, for colour, its place.
    ClearAttachments {
        attachments: Vec<(u32, u32)>,
        stack: StackId,
    },
    Execute {
        command_buffers: Vec<RawHandle>,
    },
    /// A label or a debug marker begins, or the last one ends.
    Label(Option<Cow<'a, str>>),

    /// The predicate of conditional rendering from here on. A null buffer ends it.
    Condition {
        buffer: RawHandle,
        offset: u64,
        stack: StackId,
    },
    BindFeedbackBuffer {
        binding: u32,
        buffer: RawHandle,
        offset: u64,
        size: u64,
    },
    /// Transform feedback begins or ends. Each counter is a buffer and an offset.
    Feedback {
        is_active: bool,
        counters: Vec<(RawHandle, u64)>,
        stack: StackId,
    },
    /// Any other command that may touch memory.
    Opaque {
        function: Cow<'a, str>,
        stack: StackId,
    },
    /// No call of the program's: the layer puts it in when it times passes.
    Boundary(PassBoundary),
}

/// State that a pipeline or a command sets, and that decides what a draw touches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum DrawState {
    /// The bindings that some attribute reads.
    VertexInput(Vec<VertexBinding>),
    RasterizerDiscard(bool),
    DepthTest(bool),
    DepthWrite(bool),
    DepthBoundsTest(bool),
    StencilTest(bool),
    /// For these `VkStencilFaceFlags`, whether any operation is other than KEEP.
    StencilChanges {
        faces: u32,
        changes: bool,
    },
    StencilWriteMask {
        faces: u32,
        mask: u32,
    },
    /// Of the colour attachments whose bits `attachments` has, those whose write mask is not empty.
    ColorWriteMasks {
        attachments: u32,
        written: u32,
    },
    /// A bit for each colour attachment that VK_EXT_color_write_enable has turned off.
    ColorWritesDisabled(u32),
}

/// A `VkVertexInputBindingDescription`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VertexBinding {
    pub binding: u32,
    /// Absent if it is dynamic.
    pub stride: Option<u32>,
    /// Absent if it steps by vertex.
    pub instance_divisor: Option<u32>,
    /// Each attribute's offset and format.
    pub attributes: Vec<(u32, i32)>,
}

/// One draw. A multi-draw is written as its draws.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum DrawCall {
    Direct {
        first: u32,
        count: u32,
        first_instance: u32,
        instances: u32,
    },
    Indexed {
        first: u32,
        count: u32,
        first_instance: u32,
        instances: u32,
    },
    Mesh {
        groups: [u32; 3],
    },
    /// With a `count`, which is a buffer and an offset, `draws` is the most that there may be.
    Indirect {
        kind: IndirectKind,
        buffer: RawHandle,
        offset: u64,
        draws: u32,
        stride: u32,
        count: Option<(RawHandle, u64)>,
    },
    /// `vkCmdDrawIndirectByteCountEXT`.
    ByteCount {
        counter: RawHandle,
        offset: u64,
    },
}

/// What an indirect draw's arguments are for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum IndirectKind {
    Direct,
    Indexed,
    Mesh,
    /// NVIDIA's has a word less.
    MeshNv,
}

/// A `VkAccelerationStructureBuildGeometryInfoKHR`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StructureBuild {
    pub is_top_level: bool,
    /// Null unless it is an update.
    pub src: RawHandle,
    pub dst: RawHandle,
    pub scratch: u64,
    /// Where its vertices, indices, transforms, boxes and instances begin, with the offsets of their ranges.
    pub inputs: Vec<u64>,
    /// The address of an indirect build's arguments, or 0.
    pub indirect: u64,
}

/// A copy, a clear, a blit or a resolve. An image comes with its layout.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TransferCall {
    /// Each region is a source offset, a destination offset and a size.
    CopyBuffer {
        src: RawHandle,
        dst: RawHandle,
        regions: Vec<[u64; 3]>,
    },
    CopyBufferToImage {
        buffer: RawHandle,
        image: (RawHandle, i32),
        regions: Vec<BufferImageRegion>,
    },
    CopyImageToBuffer {
        buffer: RawHandle,
        image: (RawHandle, i32),
        regions: Vec<BufferImageRegion>,
    },
    /// Each region is a source and a destination. Both have the extent that the call states, in the source's texels.
    CopyImage {
        src: (RawHandle, i32),
        dst: (RawHandle, i32),
        regions: Vec<[ImageBox; 2]>,
    },
    /// A box that is mirrored is written from its lower corner.
    BlitImage {
        src: (RawHandle, i32),
        dst: (RawHandle, i32),
        regions: Vec<[ImageBox; 2]>,
    },
    ResolveImage {
        src: (RawHandle, i32),
        dst: (RawHandle, i32),
        regions: Vec<[ImageBox; 2]>,
    },
    FillBuffer {
        buffer: RawHandle,
        offset: u64,
        size: u64,
    },
    UpdateBuffer {
        buffer: RawHandle,
        offset: u64,
        size: u64,
    },
    ClearImage {
        image: (RawHandle, i32),
        ranges: Vec<ImageRange>,
    },
    /// `flags` are the `VkQueryResultFlags`.
    CopyQueryResults {
        buffer: RawHandle,
        offset: u64,
        stride: u64,
        queries: u32,
        flags: u32,
    },
}

/// Texels of one mip of some layers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ImageBox {
    pub range: ImageRange,
    pub offset: [u32; 3],
    pub extent: [u32; 3],
}

/// A `VkBufferImageCopy`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BufferImageRegion {
    pub offset: u64,
    pub row_length: u32,
    pub image_height: u32,
    pub texels: ImageBox,
}

/// A `VkDependencyInfo`: its global entries, then those of buffers, then those of images.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DependencyCall {
    /// The call is Vulkan 1.0's.
    pub is_legacy: bool,
    pub flags: u32,
    pub entries: Vec<BarrierEntry>,
}

/// A global, a buffer or an image memory barrier.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BarrierEntry {
    pub masks: Masks,
    pub target: BarrierTarget,
}

/// What an entry covers. `families` and `layouts` are the source and then the destination.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum BarrierTarget {
    Global,
    Buffer { buffer: RawHandle, offset: u64, size: u64, families: [u32; 2] },
    Image { image: RawHandle, range: ImageRange, layouts: [i32; 2], families: [u32; 2] },
}

/// A render area.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Area {
    pub offset: [u32; 2],
    pub extent: [u32; 2],
}

/// A `VkRenderingInfo`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RenderingCall {
    pub flags: u32,
    pub area: Area,
    pub layers: u32,
    pub view_mask: u32,
    /// Those that have a view. A resolve target is one of its own, with DONT_CARE and STORE.
    pub attachments: Vec<RenderingAttachment>,
}

/// A `VkRenderingAttachmentInfo`. Shading rate and fragment density have the operations NONE.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RenderingAttachment {
    pub role: AttachmentRole,
    pub view: RawHandle,
    pub layout: i32,
    pub load: i32,
    pub store: i32,
}
