//! The commands that begin and end rendering.

use ash::vk;

use super::attachments;

hooks! {
    PFN_vkCmdBeginRendering => logged!(fp_v1_3.cmd_begin_rendering(info: *const vk::RenderingInfo)
        as "begin_rendering" {"attachments": attachments::dynamic(&*info)}),
    PFN_vkCmdEndRendering => logged!(fp_v1_3.cmd_end_rendering() as "end_rendering" {}),
    PFN_vkCmdBeginRenderPass => logged!(
        fp_v1_0.cmd_begin_render_pass(info: *const vk::RenderPassBeginInfo, contents: vk::SubpassContents)
        as "begin_render_pass" (attachments::begun(&*info))),
    PFN_vkCmdBeginRenderPass2 => logged!(
        fp_v1_2.cmd_begin_render_pass2(info: *const vk::RenderPassBeginInfo, subpass: *const vk::SubpassBeginInfo)
        as "begin_render_pass" (attachments::begun(&*info))),
    PFN_vkCmdEndRenderPass => logged!(fp_v1_0.cmd_end_render_pass() as "end_render_pass" {}),
    PFN_vkCmdEndRenderPass2 => logged!(fp_v1_2.cmd_end_render_pass2(info: *const vk::SubpassEndInfo)
        as "end_render_pass" {}),
}
