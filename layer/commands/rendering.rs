//! Render passes, and the other things that begin and end: labels, conditional rendering and transform feedback.

use crate::convert::render_passes::{area, rendering};
use crate::convert::{handles, map, text};
use crate::device::Calls;
use crate::format::CommandCall;
use crate::hook::Hook;
use crate::raw::{find, slice};
use ash::vk::{self, Handle};
use std::ffi::c_void;

pub static HOOKS: &[&Hook] = &[
    command!(PFN_vkCmdBeginRenderPass, |calls,
                                        info: *const vk::RenderPassBeginInfo,
                                        _contents: vk::SubpassContents| {
        begin_render_pass(calls, &*info);
    }),
    command!(
        PFN_vkCmdBeginRenderPass2 | vkCmdBeginRenderPass2KHR,
        |calls, info: *const vk::RenderPassBeginInfo, _begin: *const vk::SubpassBeginInfo| {
            begin_render_pass(calls, &*info);
        }
    ),
    command!(PFN_vkCmdNextSubpass, |calls, _contents: vk::SubpassContents| calls.push(CommandCall::NextSubpass)),
    command!(
        PFN_vkCmdNextSubpass2 | vkCmdNextSubpass2KHR,
        |calls, _begin: *const vk::SubpassBeginInfo, _end: *const vk::SubpassEndInfo| {
            calls.push(CommandCall::NextSubpass);
        }
    ),
    command!(PFN_vkCmdEndRenderPass, |calls| calls.push(CommandCall::EndRendering)),
    command!(PFN_vkCmdEndRenderPass2 | vkCmdEndRenderPass2KHR, |calls, _end: *const vk::SubpassEndInfo| {
        calls.push(CommandCall::EndRendering);
    }),
    command!(PFN_vkCmdBeginRendering | vkCmdBeginRenderingKHR, |calls, info: *const vk::RenderingInfo| {
        calls.push(CommandCall::BeginRendering { rendering: rendering(&*info), stack: calls.stack() });
    }),
    command!(PFN_vkCmdEndRendering | vkCmdEndRenderingKHR, |calls| calls.push(CommandCall::EndRendering)),
    command!(PFN_vkCmdEndRendering2KHR | vkCmdEndRendering2EXT, |calls, _info: *const c_void| {
        calls.push(CommandCall::EndRendering);
    }),
    command!(PFN_vkCmdClearAttachments, |calls,
                                         count: u32,
                                         cleared: *const vk::ClearAttachment,
                                         _rectangle_count: u32,
                                         _rectangles: *const vk::ClearRect| {
        let attachments = map(cleared, count, |it| {
            let is_color = it.aspect_mask.contains(vk::ImageAspectFlags::COLOR);
            (it.aspect_mask.as_raw(), if is_color { it.color_attachment } else { 0 })
        });
        calls.push(CommandCall::ClearAttachments { attachments, stack: calls.stack() });
    }),
    command!(PFN_vkCmdBeginDebugUtilsLabelEXT, |calls, label: *const vk::DebugUtilsLabelEXT| {
        calls.push(CommandCall::Label(Some(text((*label).p_label_name))));
    }),
    command!(PFN_vkCmdDebugMarkerBeginEXT, |calls, marker: *const vk::DebugMarkerMarkerInfoEXT| {
        calls.push(CommandCall::Label(Some(text((*marker).p_marker_name))));
    }),
    command!(PFN_vkCmdEndDebugUtilsLabelEXT | vkCmdDebugMarkerEndEXT, |calls| calls.push(CommandCall::Label(None))),
    command!(PFN_vkCmdBeginConditionalRenderingEXT, |calls, info: *const vk::ConditionalRenderingBeginInfoEXT| {
        calls.push(CommandCall::Condition {
            buffer: (*info).buffer.as_raw(),
            offset: (*info).offset,
            stack: calls.stack(),
        });
    }),
    command!(PFN_vkCmdEndConditionalRenderingEXT, |calls| {
        calls.push(CommandCall::Condition { buffer: 0, offset: 0, stack: calls.stack() });
    }),
    command!(
        PFN_vkCmdBeginTransformFeedbackEXT,
        |calls, _first: u32, count: u32, counters: *const vk::Buffer, offsets: *const u64| {
            feedback(calls, true, slice(counters, count), slice(offsets, count));
        }
    ),
    command!(PFN_vkCmdEndTransformFeedbackEXT, |calls,
                                                _first: u32,
                                                count: u32,
                                                counters: *const vk::Buffer,
                                                offsets: *const u64| {
        feedback(calls, false, slice(counters, count), slice(offsets, count));
    }),
];

unsafe fn begin_render_pass(calls: Calls, info: &vk::RenderPassBeginInfo) {
    let views = find::<vk::RenderPassAttachmentBeginInfo>(info.p_next);
    calls.push(CommandCall::BeginRenderPass {
        render_pass: info.render_pass.as_raw(),
        framebuffer: info.framebuffer.as_raw(),
        views: views.map_or(Vec::new(), |it| handles(it.p_attachments, it.attachment_count)),
        area: area(info.p_next, info.render_area),
        stack: calls.stack(),
    });
}

unsafe fn feedback(calls: Calls, is_active: bool, buffers: &[vk::Buffer], offsets: &[u64]) {
    let counters =
        buffers.iter().map(|buffer| buffer.as_raw()).zip(offsets.iter().copied().chain(std::iter::repeat(0)));
    let counters = counters.filter(|&(buffer, _)| buffer != 0).collect();
    calls.push(CommandCall::Feedback { is_active, counters, stack: calls.stack() });
}
