//! Which image layouts mean the same, and what each allows.

use crate::sync::masks::{Accesses, Aspects, Layout};
use crate::sync::plan::Attachment;

/// One name for all the layouts that mean the same to an aspect.
pub fn meaning(layout: Layout, aspect: Aspects) -> Layout {
    let is_depth = aspect == Aspects::DEPTH;
    let writable = match layout {
        Layout::COLOR_ATTACHMENT_OPTIMAL if aspect == Aspects::COLOR => true,
        Layout::SHADER_READ_ONLY_OPTIMAL if aspect == Aspects::COLOR => false,
        _ if aspect == Aspects::COLOR => return layout,
        Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL => true,
        Layout::DEPTH_STENCIL_READ_ONLY_OPTIMAL => false,
        Layout::DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL => is_depth,
        Layout::DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL => !is_depth,
        Layout::DEPTH_ATTACHMENT_OPTIMAL if is_depth => true,
        Layout::DEPTH_READ_ONLY_OPTIMAL if is_depth => false,
        Layout::STENCIL_ATTACHMENT_OPTIMAL if !is_depth => true,
        Layout::STENCIL_READ_ONLY_OPTIMAL if !is_depth => false,
        _ => return layout,
    };
    if writable { Layout::ATTACHMENT_OPTIMAL } else { Layout::READ_ONLY_OPTIMAL }
}

/// Whether the layout lets none of the aspects be written.
pub fn is_read_only(layout: Layout, aspects: Aspects) -> bool {
    let read_only = [Layout::READ_ONLY_OPTIMAL, Layout::SHADER_READ_ONLY_OPTIMAL, Layout::TRANSFER_SRC_OPTIMAL];
    !aspects.is_empty() && each_aspect(aspects).all(|aspect| read_only.contains(&meaning(layout, aspect)))
}

/// Whether every subpass that uses the attachment has it in a read-only layout.
pub fn stays_read_only(attachment: &Attachment) -> bool {
    attachment.subpasses().all(|(_, layout)| is_read_only(layout, attachment.region.range.aspects()))
}

/// Whether an image in this layout can take an access of this kind at all.
pub fn permits(layout: Layout, aspect: Aspects, access: Accesses) -> bool {
    let depth = Accesses::DEPTH_STENCIL_ATTACHMENT_READ | Accesses::DEPTH_STENCIL_ATTACHMENT_WRITE;
    let color = Accesses::COLOR_ATTACHMENT_READ
        | Accesses::COLOR_ATTACHMENT_WRITE
        | Accesses::COLOR_ATTACHMENT_READ_NONCOHERENT_EXT;
    let sampled = Accesses::SHADER_READ | Accesses::SHADER_SAMPLED_READ | Accesses::INPUT_ATTACHMENT_READ;
    if aspect == Aspects::COLOR && depth.contains(access) {
        return false;
    }
    let permitted = match meaning(layout, aspect) {
        Layout::UNDEFINED | Layout::PRESENT_SRC_KHR => return false,
        Layout::TRANSFER_SRC_OPTIMAL => Accesses::TRANSFER_READ,
        Layout::TRANSFER_DST_OPTIMAL => Accesses::TRANSFER_WRITE,
        // A depth resolve counts as a colour attachment access.
        Layout::ATTACHMENT_OPTIMAL if aspect != Aspects::COLOR => color | depth,
        Layout::ATTACHMENT_OPTIMAL => color,
        Layout::READ_ONLY_OPTIMAL => sampled | depth,
        Layout::SHADER_READ_ONLY_OPTIMAL => sampled,
        _ => return true,
    };
    (permitted | Accesses::MEMORY_READ | Accesses::MEMORY_WRITE).contains(access)
}

/// Whether the layout is one that this aspect can be in at all.
pub fn suits(layout: Layout, aspect: Aspects) -> bool {
    match layout {
        Layout::COLOR_ATTACHMENT_OPTIMAL => aspect == Aspects::COLOR,
        Layout::DEPTH_ATTACHMENT_OPTIMAL | Layout::DEPTH_READ_ONLY_OPTIMAL => aspect == Aspects::DEPTH,
        Layout::STENCIL_ATTACHMENT_OPTIMAL | Layout::STENCIL_READ_ONLY_OPTIMAL => aspect == Aspects::STENCIL,
        Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL
        | Layout::DEPTH_STENCIL_READ_ONLY_OPTIMAL
        | Layout::DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL
        | Layout::DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL => aspect != Aspects::COLOR,
        _ => true,
    }
}

/// Each aspect of a mask.
pub fn each_aspect(aspects: Aspects) -> impl Iterator<Item = Aspects> + Clone {
    [Aspects::COLOR, Aspects::DEPTH, Aspects::STENCIL].into_iter().filter(move |&one| aspects.contains(one))
}
