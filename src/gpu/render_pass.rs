//! Render pass objects of one subpass, whose external dependencies come from the Plan.

use super::device::Device;
use super::memory::Format;
use super::owned::Owned;
use crate::error::Result;
use crate::sync::masks::{Layout, Scope};
use crate::sync::usage::Load;
use ash::vk;
use std::sync::Arc;

/// All that a render pass object of one subpass is made from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct RenderPassKey {
    pub attachments: Vec<AttachmentKey>,
    pub incoming: Vec<(Scope, Scope)>,
    pub outgoing: Vec<(Scope, Scope)>,
    pub legacy: bool,
}

/// One of a render pass object's attachments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct AttachmentKey {
    pub format: Format,
    pub load: Load,
    /// Before, during and after the pass.
    pub layouts: [Layout; 3],
}

pub(super) fn load_op(load: Load) -> vk::AttachmentLoadOp {
    match load {
        Load::Overwrite => vk::AttachmentLoadOp::DONT_CARE,
        Load::Clear => vk::AttachmentLoadOp::CLEAR,
        Load::Keep => vk::AttachmentLoadOp::LOAD,
    }
}

/// A store would count as a write, even in a read-only layout.
pub(super) fn store_op(layout: Layout) -> vk::AttachmentStoreOp {
    match layout {
        Layout::DEPTH_STENCIL_READ_ONLY_OPTIMAL => vk::AttachmentStoreOp::NONE,
        _ => vk::AttachmentStoreOp::STORE,
    }
}

pub(super) fn create(device: &Arc<Device>, name: &str, key: &RenderPassKey) -> Result<Owned<vk::RenderPass>> {
    let describe = |attachment: &AttachmentKey| {
        vk::AttachmentDescription2::default()
            .format(attachment.format)
            .samples(vk::SampleCountFlags::TYPE_1)
            .load_op(load_op(attachment.load))
            .store_op(store_op(attachment.layouts[1]))
            .stencil_load_op(load_op(attachment.load))
            .stencil_store_op(store_op(attachment.layouts[1]))
            .initial_layout(attachment.layouts[0])
            .final_layout(attachment.layouts[2])
    };
    let attachments: Vec<_> = key.attachments.iter().map(describe).collect();
    let (colors, depth): (Vec<_>, Vec<_>) = ((0..).zip(&key.attachments))
        .map(|(index, attachment)| vk::AttachmentReference2::default().attachment(index).layout(attachment.layouts[1]))
        .partition(|reference| reference.layout == Layout::COLOR_ATTACHMENT_OPTIMAL);
    let mut subpass = vk::SubpassDescription2::default().color_attachments(&colors);
    if let Some(depth) = depth.first() {
        subpass = subpass.depth_stencil_attachment(depth);
    }

    let incoming = key.incoming.iter().map(|scopes| (vk::SUBPASS_EXTERNAL, 0, *scopes));
    let edges: Vec<_> = incoming.chain(key.outgoing.iter().map(|scopes| (0, vk::SUBPASS_EXTERNAL, *scopes))).collect();
    let mut wide_masks: Vec<_> = edges.iter().map(|&(_, _, (src, dst))| memory_barrier(src, dst)).collect();
    let dependencies: Vec<_> = (edges.iter().zip(&mut wide_masks))
        .map(|(&(from, to, (src, dst)), wide)| {
            let dependency = vk::SubpassDependency2::default().src_subpass(from).dst_subpass(to);
            // The structure's own masks have 32 bits, so synchronization2's must be chained.
            if !key.legacy {
                return dependency.push_next(wide);
            }
            let ((src_stage_mask, src_access_mask), (dst_stage_mask, dst_access_mask)) = (narrow(src), narrow(dst));
            vk::SubpassDependency2 { src_stage_mask, src_access_mask, dst_stage_mask, dst_access_mask, ..dependency }
        })
        .collect();
    let subpasses = [subpass];
    let info = vk::RenderPassCreateInfo2::default()
        .attachments(&attachments)
        .subpasses(&subpasses)
        .dependencies(&dependencies);
    // SAFETY: all that `info` points to outlives the call, and its references are to its own attachments.
    unsafe { device.own(&format!("{name} render pass"), device.raw.create_render_pass2(&info, None)) }
}

pub(super) fn memory_barrier(src: Scope, dst: Scope) -> vk::MemoryBarrier2<'static> {
    vk::MemoryBarrier2::default()
        .src_stage_mask(src.stages)
        .src_access_mask(src.accesses)
        .dst_stage_mask(dst.stages)
        .dst_access_mask(dst.accesses)
}

/// A legacy plan uses only the low bits, which mean the same in both APIs.
pub(super) fn narrow(scope: Scope) -> (vk::PipelineStageFlags, vk::AccessFlags) {
    (
        vk::PipelineStageFlags::from_raw(scope.stages.as_raw() as u32),
        vk::AccessFlags::from_raw(scope.accesses.as_raw() as u32),
    )
}
