//! The dynamic state that decides what a draw touches.

use crate::convert::bits;
use crate::convert::graphics_state::{color_writes_disabled, stencil_changes, vertex_bindings};
use crate::format::{CommandCall, DrawState};
use crate::hook::Hook;
use crate::raw::slice;
use ash::vk::{self, StencilOp};

/// A command that sets one `VkBool32`.
macro_rules! switch {
    ($($spelling:ident)|+, $state:path) => {
        command!($($spelling)|+, |calls, enable: vk::Bool32| calls.push(CommandCall::SetState($state(enable != vk::FALSE))))
    };
}

pub static HOOKS: &[&Hook] = &[
    switch!(PFN_vkCmdSetRasterizerDiscardEnable | vkCmdSetRasterizerDiscardEnableEXT, DrawState::RasterizerDiscard),
    switch!(PFN_vkCmdSetDepthTestEnable | vkCmdSetDepthTestEnableEXT, DrawState::DepthTest),
    switch!(PFN_vkCmdSetDepthWriteEnable | vkCmdSetDepthWriteEnableEXT, DrawState::DepthWrite),
    switch!(PFN_vkCmdSetDepthBoundsTestEnable | vkCmdSetDepthBoundsTestEnableEXT, DrawState::DepthBoundsTest),
    switch!(PFN_vkCmdSetStencilTestEnable | vkCmdSetStencilTestEnableEXT, DrawState::StencilTest),
    command!(
        PFN_vkCmdSetStencilOp | vkCmdSetStencilOpEXT,
        |calls,
         faces: vk::StencilFaceFlags,
         fail: StencilOp,
         pass: StencilOp,
         depth_fail: StencilOp,
         _compare: vk::CompareOp| {
            calls.push(CommandCall::SetState(stencil_changes(faces, [fail, pass, depth_fail])));
        }
    ),
    command!(PFN_vkCmdSetStencilWriteMask, |calls, faces: vk::StencilFaceFlags, mask: u32| {
        calls.push(CommandCall::SetState(DrawState::StencilWriteMask { faces: faces.as_raw(), mask }));
    }),
    command!(PFN_vkCmdSetColorWriteMaskEXT, |calls, first: u32, count: u32, masks: *const vk::ColorComponentFlags| {
        let attachments = bits(slice(masks, count), |_| true).unbounded_shl(first);
        let written = bits(slice(masks, count), |mask| !mask.is_empty()).unbounded_shl(first);
        calls.push(CommandCall::SetState(DrawState::ColorWriteMasks { attachments, written }));
    }),
    command!(PFN_vkCmdSetColorWriteEnableEXT, |calls, count: u32, enables: *const vk::Bool32| {
        calls.push(CommandCall::SetState(color_writes_disabled(slice(enables, count))));
    }),
    command!(
        PFN_vkCmdSetVertexInputEXT,
        |calls,
         binding_count: u32,
         bindings: *const vk::VertexInputBindingDescription2EXT,
         attribute_count: u32,
         attributes: *const vk::VertexInputAttributeDescription2EXT| {
            let bindings = slice(bindings, binding_count).iter();
            let bindings = bindings.map(|it| (it.binding, Some(it.stride), it.input_rate, it.divisor));
            let attributes = slice(attributes, attribute_count).iter().map(|it| (it.binding, it.offset, it.format));
            calls.push(CommandCall::SetState(DrawState::VertexInput(vertex_bindings(bindings, attributes))));
        }
    ),
];
