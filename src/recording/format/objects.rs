//! What is written down of the objects that a program makes.

use super::{DrawState, RawHandle, StackId};
use serde::{Deserialize, Serialize};

/// A `VkDevice`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RecordedDevice {
    pub name: String,
    /// Each queue family's `VkQueueFlags`.
    pub families: Vec<u32>,
    pub extensions: Vec<String>,
    /// The feature is enabled.
    pub maintenance9: bool,
    /// The members of its device group.
    pub physical_devices: u32,
}

/// A `VkBuffer`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BufferInfo {
    pub handle: RawHandle,
    pub size: u64,
    /// `VkBufferUsageFlags2`.
    pub usage: u64,
    pub flags: u32,
    pub is_concurrent: bool,
    pub stack: StackId,
}

/// A `VkImage`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ImageInfo {
    pub handle: RawHandle,
    pub format: i32,
    pub extent: [u32; 3],
    pub mips: u32,
    pub layers: u32,
    /// With any separate usage of its stencil aspect.
    pub usage: u32,
    pub flags: u32,
    pub is_concurrent: bool,
    pub is_linear: bool,
    pub initial_layout: i32,
    pub stack: StackId,
}

/// A `VkImageSubresourceRange`, in which a count may be "all that remains".
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ImageRange {
    pub aspects: u32,
    pub base_mip: u32,
    pub mip_count: u32,
    pub base_layer: u32,
    pub layer_count: u32,
}

/// A `VkDescriptorSetLayoutBinding`, with its `VkDescriptorBindingFlags`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LayoutBinding {
    pub binding: u32,
    pub descriptor_type: i32,
    pub count: u32,
    pub flags: u32,
}

/// A `VkWriteDescriptorSet`. Writes of samplers and of inline uniform blocks have `DescriptorInfo::None` or are left out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DescriptorWrite {
    pub binding: u32,
    pub element: u32,
    pub descriptors: Vec<DescriptorInfo>,
}

/// What one descriptor is given. A null descriptor has a null handle.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum DescriptorInfo {
    None,
    Buffer {
        buffer: RawHandle,
        offset: u64,
        size: u64,
    },
    Image {
        view: RawHandle,
        layout: i32,
    },
    TexelBuffer(RawHandle),
    AccelerationStructure(RawHandle),
    /// Of a type that the layer does not know.
    Unknown,
}

/// A `VkCopyDescriptorSet`. Each side is a set, a binding and an element.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct DescriptorCopy {
    pub src: (RawHandle, u32, u32),
    pub dst: (RawHandle, u32, u32),
    pub count: u32,
}

/// A pipeline of any kind, or a library.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PipelineInfo<'a> {
    pub handle: RawHandle,
    /// `VkPipelineCreateFlags2`.
    pub flags: u64,
    #[serde(borrow)]
    pub shaders: Vec<ShaderCode<'a>>,
    pub libraries: Vec<RawHandle>,
    /// What it sets when it is bound: the state that it has, and that is not dynamic.
    pub state: Vec<DrawState>,
}

/// One stage. If it has neither a module nor code, as one made from a binary has not, what it does is not known.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ShaderCode<'a> {
    /// A `VkShaderStageFlagBits`.
    pub stage: u32,
    pub module: RawHandle,
    pub code: &'a [u8],
    pub entry_point: String,
    /// Each specialization constant's id, and its first eight bytes.
    pub constants: Vec<(u32, u64)>,
}

/// A `VkRenderPassCreateInfo2`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RenderPassInfo {
    pub handle: RawHandle,
    pub attachments: Vec<AttachmentInfo>,
    pub subpasses: Vec<SubpassInfo>,
    pub dependencies: Vec<DependencyInfo>,
}

/// A `VkAttachmentDescription2`. Each pair is for colour or depth, and then for stencil.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AttachmentInfo {
    pub load: [i32; 2],
    pub store: [i32; 2],
    pub initial_layout: [i32; 2],
    pub final_layout: [i32; 2],
}

/// A `VkSubpassDescription2`, without the references that are unused.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SubpassInfo {
    pub view_mask: u32,
    pub references: Vec<AttachmentReference>,
}

/// A `VkAttachmentReference2`. `layout` is for colour or depth, and then for stencil.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct AttachmentReference {
    pub attachment: u32,
    pub role: AttachmentRole,
    pub layout: [i32; 2],
}

/// What a subpass or a rendering has an attachment for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum AttachmentRole {
    /// With its place among the colour attachments.
    Color(u32),
    /// With the `VkImageAspectFlags` that are meant: in a render pass object, both.
    DepthStencil(u32),
    Input,
    Resolve,
    /// With the `VkImageAspectFlags` whose resolve mode is not NONE.
    DepthStencilResolve(u32),
    ShadingRate,
    FragmentDensity,
}

/// A `VkSubpassDependency2`, with the masks of any `VkMemoryBarrier2` that it has.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct DependencyInfo {
    pub src_subpass: u32,
    pub dst_subpass: u32,
    pub masks: Masks,
}

/// The four masks of a dependency.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Masks {
    pub src_stages: u64,
    pub src_accesses: u64,
    pub dst_stages: u64,
    pub dst_accesses: u64,
}
