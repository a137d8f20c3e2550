//! The state of a graphics pipeline. Vulkan ignores the pointers to whatever parts a pipeline lacks, so this first
//! works out which it has.

use super::bits;
use crate::format::{DrawState, RawHandle, VertexBinding};
use crate::raw::{find, slice};
use crate::tracked::{Rasterization, Targets, Tracked};
use ash::vk::{self, DynamicState as Dynamic, GraphicsPipelineLibraryFlagsEXT as Part, Handle as _};

/// What a `VkGraphicsPipelineCreateInfo` itself defines.
pub struct GraphicsParts<'a> {
    info: &'a vk::GraphicsPipelineCreateInfo<'a>,
    parts: Part,
    dynamic: &'a [Dynamic],
    targets: Targets,
    pub stages: &'a [vk::PipelineShaderStageCreateInfo<'a>],
    /// Its own, or that of a library that it links.
    pub rasterization: Option<Rasterization>,
}

impl<'a> GraphicsParts<'a> {
    pub unsafe fn of(
        info: &'a vk::GraphicsPipelineCreateInfo<'a>,
        is_library: bool,
        libraries: &[RawHandle],
        tracked: &Tracked,
    ) -> Self {
        let shader_parts = Part::PRE_RASTERIZATION_SHADERS | Part::FRAGMENT_SHADER;
        let mut parts = match find::<vk::GraphicsPipelineLibraryCreateInfoEXT>(info.p_next) {
            Some(library) => library.flags,
            None if is_library || !libraries.is_empty() => Part::empty(),
            None => shader_parts | Part::VERTEX_INPUT_INTERFACE | Part::FRAGMENT_OUTPUT_INTERFACE,
        };
        let dynamic =
            info.p_dynamic_state.as_ref().map_or(&[][..], |it| slice(it.p_dynamic_states, it.dynamic_state_count));
        let stages = if parts.intersects(shader_parts) { slice(info.p_stages, info.stage_count) } else { &[] };
        let rasterization = if parts.contains(Part::PRE_RASTERIZATION_SHADERS) {
            Some(Rasterization {
                always_discards: !dynamic.contains(&Dynamic::RASTERIZER_DISCARD_ENABLE)
                    && info.p_rasterization_state.as_ref().is_some_and(|state| state.rasterizer_discard_enable != 0),
                has_mesh_shader: stages.iter().any(|stage| stage.stage == vk::ShaderStageFlags::MESH_EXT),
            })
        } else {
            libraries.iter().find_map(|library| tracked.libraries.get(library).copied())
        };
        if rasterization.is_some_and(|it| it.has_mesh_shader) {
            parts &= !Part::VERTEX_INPUT_INTERFACE;
        }
        let is_drawn = !rasterization.is_some_and(|it| it.always_discards);
        let has_fragments = is_drawn && parts.intersects(Part::FRAGMENT_SHADER | Part::FRAGMENT_OUTPUT_INTERFACE);
        let targets = if has_fragments { targets(info, parts, tracked) } else { Targets::default() };
        Self { info, parts, dynamic, targets, stages, rasterization }
    }

    pub unsafe fn state(&self) -> Vec<DrawState> {
        let mut state = Vec::new();
        if self.parts.contains(Part::VERTEX_INPUT_INTERFACE) && self.fixes(Dynamic::VERTEX_INPUT_EXT) {
            let has_strides = self.fixes(Dynamic::VERTEX_INPUT_BINDING_STRIDE);
            let input = self.info.p_vertex_input_state.as_ref();
            state.push(DrawState::VertexInput(input.map_or(Vec::new(), |input| vertex_input(input, has_strides))));
        }
        if self.parts.contains(Part::PRE_RASTERIZATION_SHADERS) && self.fixes(Dynamic::RASTERIZER_DISCARD_ENABLE) {
            state.push(DrawState::RasterizerDiscard(self.rasterization.is_some_and(|it| it.always_discards)));
        }
        if self.parts.contains(Part::FRAGMENT_SHADER) {
            state.extend(self.tests());
        }
        if self.parts.contains(Part::FRAGMENT_OUTPUT_INTERFACE) {
            state.extend(self.color_writes());
        }
        state
    }

    fn fixes(&self, state: Dynamic) -> bool {
        !self.dynamic.contains(&state)
    }

    unsafe fn tests(&self) -> impl Iterator<Item = DrawState> {
        let Targets { depth, stencil, .. } = self.targets;
        let given = if depth || stencil { self.info.p_depth_stencil_state.as_ref() } else { None };
        let tests = given.copied().unwrap_or_default();
        let switches = [
            (Dynamic::DEPTH_TEST_ENABLE, DrawState::DepthTest(depth && tests.depth_test_enable != 0)),
            (Dynamic::DEPTH_WRITE_ENABLE, DrawState::DepthWrite(depth && tests.depth_write_enable != 0)),
            (
                Dynamic::DEPTH_BOUNDS_TEST_ENABLE,
                DrawState::DepthBoundsTest(depth && tests.depth_bounds_test_enable != 0),
            ),
            (Dynamic::STENCIL_TEST_ENABLE, DrawState::StencilTest(stencil && tests.stencil_test_enable != 0)),
        ];
        let faces = [(vk::StencilFaceFlags::FRONT, tests.front), (vk::StencilFaceFlags::BACK, tests.back)];
        let faces = faces.into_iter().flat_map(|(faces, it)| {
            [
                (Dynamic::STENCIL_OP, stencil_changes(faces, [it.fail_op, it.pass_op, it.depth_fail_op])),
                (
                    Dynamic::STENCIL_WRITE_MASK,
                    DrawState::StencilWriteMask { faces: faces.as_raw(), mask: it.write_mask },
                ),
            ]
        });
        switches.into_iter().chain(faces).filter(|(name, _)| self.fixes(*name)).map(|(_, state)| state)
    }

    unsafe fn color_writes(&self) -> impl Iterator<Item = DrawState> {
        let blend = if self.targets.color { self.info.p_color_blend_state.as_ref() } else { None };
        let masks = self.fixes(Dynamic::COLOR_WRITE_MASK_EXT).then(|| {
            let attachments = blend.map_or(&[][..], |blend| slice(blend.p_attachments, blend.attachment_count));
            let written = bits(attachments, |attachment| !attachment.color_write_mask.is_empty());
            DrawState::ColorWriteMasks { attachments: u32::MAX, written }
        });
        let disabled = self.fixes(Dynamic::COLOR_WRITE_ENABLE_EXT).then(|| {
            let enables = blend.and_then(|blend| find::<vk::PipelineColorWriteCreateInfoEXT>(blend.p_next));
            color_writes_disabled(enables.map_or(&[], |it| slice(it.p_color_write_enables, it.attachment_count)))
        });
        masks.into_iter().chain(disabled)
    }
}

unsafe fn targets(info: &vk::GraphicsPipelineCreateInfo, parts: Part, tracked: &Tracked) -> Targets {
    if !info.render_pass.is_null() {
        let subpasses = tracked.render_passes.get(&info.render_pass.as_raw());
        return subpasses.and_then(|subpasses| subpasses.get(info.subpass as usize)).copied().unwrap_or_default();
    }
    if !parts.contains(Part::FRAGMENT_OUTPUT_INTERFACE) {
        // The formats are another library's, so this one must be ready for any.
        return Targets { color: false, depth: true, stencil: true };
    }
    let is_used = |format: &vk::Format| *format != vk::Format::UNDEFINED;
    find::<vk::PipelineRenderingCreateInfo>(info.p_next).map_or(Targets::default(), |formats| Targets {
        color: slice(formats.p_color_attachment_formats, formats.color_attachment_count).iter().any(is_used),
        depth: is_used(&formats.depth_attachment_format),
        stencil: is_used(&formats.stencil_attachment_format),
    })
}

unsafe fn vertex_input(input: &vk::PipelineVertexInputStateCreateInfo, has_strides: bool) -> Vec<VertexBinding> {
    let divisors = find::<vk::PipelineVertexInputDivisorStateCreateInfoKHR>(input.p_next);
    let divisors = divisors.map_or(&[][..], |it| slice(it.p_vertex_binding_divisors, it.vertex_binding_divisor_count));
    let bindings =
        slice(input.p_vertex_binding_descriptions, input.vertex_binding_description_count).iter().map(|it| {
            let divisor = divisors.iter().find(|divisor| divisor.binding == it.binding).map_or(1, |it| it.divisor);
            (it.binding, has_strides.then_some(it.stride), it.input_rate, divisor)
        });
    let attributes = slice(input.p_vertex_attribute_descriptions, input.vertex_attribute_description_count);
    vertex_bindings(bindings, attributes.iter().map(|it| (it.binding, it.offset, it.format)))
}

/// A binding is a number, a stride, a rate and a divisor. An attribute is a binding, an offset and a format.
pub fn vertex_bindings(
    bindings: impl Iterator<Item = (u32, Option<u32>, vk::VertexInputRate, u32)>,
    attributes: impl Iterator<Item = (u32, u32, vk::Format)> + Clone,
) -> Vec<VertexBinding> {
    let described = bindings.map(|(binding, stride, rate, divisor)| VertexBinding {
        binding,
        stride,
        instance_divisor: (rate == vk::VertexInputRate::INSTANCE).then_some(divisor),
        attributes: attributes.clone().filter(|it| it.0 == binding).map(|it| (it.1, it.2.as_raw())).collect(),
    });
    described.filter(|binding| !binding.attributes.is_empty()).collect()
}

pub fn stencil_changes(faces: vk::StencilFaceFlags, operations: [vk::StencilOp; 3]) -> DrawState {
    DrawState::StencilChanges { faces: faces.as_raw(), changes: operations != [vk::StencilOp::KEEP; 3] }
}

pub fn color_writes_disabled(enables: &[vk::Bool32]) -> DrawState {
    DrawState::ColorWritesDisabled(bits(enables, |&enable| enable == vk::FALSE))
}
