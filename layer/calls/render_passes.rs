//! Render pass objects and framebuffers.

use crate::convert::render_passes::{render_pass, render_pass2};
use crate::convert::{Allocator, handles};
use crate::device::Device;
use crate::format::{AttachmentRole, Record, RenderPassInfo};
use crate::hook::Hook;
use crate::tracked::Targets;
use ash::vk::{self, Handle};

pub static HOOKS: &[&Hook] = &[
    succeeded!(PFN_vkCreateRenderPass, |device,
                                        info: *const vk::RenderPassCreateInfo,
                                        _allocator: Allocator,
                                        out: *mut vk::RenderPass| {
        created(device, render_pass((*out).as_raw(), &*info));
    }),
    succeeded!(
        PFN_vkCreateRenderPass2 | vkCreateRenderPass2KHR,
        |device, info: *const vk::RenderPassCreateInfo2, _allocator: Allocator, out: *mut vk::RenderPass| {
            created(device, render_pass2((*out).as_raw(), &*info));
        }
    ),
    succeeded!(PFN_vkCreateFramebuffer, |device,
                                         info: *const vk::FramebufferCreateInfo,
                                         _allocator: Allocator,
                                         out: *mut vk::Framebuffer| {
        let info = &*info;
        let count = if info.flags.contains(vk::FramebufferCreateFlags::IMAGELESS) { 0 } else { info.attachment_count };
        let views = handles(info.p_attachments, count);
        device.write(Record::Framebuffer { handle: (*out).as_raw(), views, layers: info.layers });
    }),
    destroy!(PFN_vkDestroyRenderPass, vk::RenderPass),
    destroy!(PFN_vkDestroyFramebuffer, vk::Framebuffer),
];

fn created(device: &Device, pass: RenderPassInfo) {
    let targets = pass.subpasses.iter().map(|subpass| {
        let is_tested = subpass.references.iter().any(|it| matches!(it.role, AttachmentRole::DepthStencil(_)));
        let color = subpass.references.iter().any(|it| matches!(it.role, AttachmentRole::Color(_)));
        Targets { color, depth: is_tested, stencil: is_tested }
    });
    device.tracked().render_passes.insert(pass.handle, targets.collect());
    device.write(Record::RenderPass(pass));
}
