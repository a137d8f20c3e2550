//! A render pass instance: its attachments, and the dependencies between its subpasses.

use super::ids::Name;
use super::resource::{Rect, Region};
use crate::sync::masks::{Layout, Scope};

/// What begins a render pass instance. Its draws are the passes that follow, up to the command that ends it.
#[derive(Clone, Debug, PartialEq)]
pub struct Rendering {
    pub name: Name,
    pub attachments: Vec<Attachment>,
    /// The stated dependencies of a render pass object. Absent in dynamic rendering.
    pub dependencies: Option<Vec<SubpassDependency>>,
}

/// An image that is drawn to. A depth and a stencil aspect with different operations are two attachments.
#[derive(Clone, Debug, PartialEq)]
pub struct Attachment {
    pub region: Region,
    /// The render area, if it is less than the image.
    pub rect: Option<Rect>,
    pub load: LoadOp,
    pub store: StoreOp,
    pub initial_layout: Layout,
    /// One for each subpass, absent where the subpass does not use the attachment.
    pub layouts: Vec<Option<Layout>>,
    pub final_layout: Layout,
    /// It is the target of a depth or stencil resolve, which writes it as if it were a colour attachment.
    pub is_depth_resolve: bool,
}

/// `VkAttachmentLoadOp`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum LoadOp {
    #[default]
    Load,
    Clear,
    DontCare,
    None,
}

/// `VkAttachmentStoreOp`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum StoreOp {
    #[default]
    Store,
    DontCare,
    None,
}

/// `VkSubpassDependency`. An absent subpass is `VK_SUBPASS_EXTERNAL`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SubpassDependency {
    pub src_subpass: Option<usize>,
    pub dst_subpass: Option<usize>,
    pub src: Scope,
    pub dst: Scope,
}

impl Attachment {
    /// The subpasses that use it, in order, each with its layout there.
    pub fn subpasses(&self) -> impl DoubleEndedIterator<Item = (usize, Layout)> {
        self.layouts.iter().enumerate().filter_map(|(subpass, layout)| Some((subpass, (*layout)?)))
    }
}
