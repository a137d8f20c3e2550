//! The fixed-function state of a graphics pipeline.

use super::device::Device;
use super::formats::{TagPlace, aspects, tag_place};
use super::memory::Format;
use super::work::Raster;
use crate::sync::masks::Aspects;
use ash::vk;

const WORD_BYTES: u32 = 4;

/// # Safety
/// `info` must name live shader modules and a live layout of `device`, and a live render pass or none.
pub(super) unsafe fn create_pipeline(
    device: &Device,
    info: vk::GraphicsPipelineCreateInfo,
    raster: &Raster,
    formats: &[Format],
    writes_depth: bool,
) -> Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)> {
    let (depth, colors): (Vec<_>, Vec<_>) = formats.iter().partition(|&&format| aspects(format) != Aspects::COLOR);
    let (count, stride, format) = match raster.attribute_words {
        0 => (raster.constant_attributes, 0, Format::R32_UINT),
        words => (1, words * WORD_BYTES, Format::R32G32_UINT),
    };
    let input_rate = vk::VertexInputRate::VERTEX;
    let buffers: Vec<_> =
        (0..count).map(|binding| vk::VertexInputBindingDescription { binding, stride, input_rate }).collect();
    let attribute = |binding| vk::VertexInputAttributeDescription { location: binding, binding, format, offset: 0 };
    let attributes: Vec<_> = (0..count).map(attribute).collect();
    let input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&buffers)
        .vertex_attribute_descriptions(&attributes);
    let topology = if raster.points { vk::PrimitiveTopology::POINT_LIST } else { vk::PrimitiveTopology::TRIANGLE_LIST };
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(topology);
    let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
    let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let depth_test = vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(!depth.is_empty())
        .depth_write_enable(writes_depth)
        .depth_compare_op(raster.depth_compare);
    let has_tags_in_color = colors.iter().any(|&format| matches!(tag_place(format), TagPlace::Red | TagPlace::Nibbles));
    let blend = vk::PipelineColorBlendAttachmentState::default()
        .blend_enable(raster.additive)
        .src_color_blend_factor(vk::BlendFactor::ONE)
        .dst_color_blend_factor(if has_tags_in_color {
            vk::BlendFactor::ONE_MINUS_SRC_ALPHA
        } else {
            vk::BlendFactor::ONE
        })
        .src_alpha_blend_factor(vk::BlendFactor::ONE)
        .dst_alpha_blend_factor(vk::BlendFactor::ZERO)
        .color_write_mask(vk::ColorComponentFlags::RGBA);
    let blends = vec![blend; colors.len()];
    let blending = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
    let dynamic = [vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR];
    let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&dynamic);
    let stencil = depth.iter().find(|&&format| aspects(format).contains(Aspects::STENCIL));
    let mut rendering = vk::PipelineRenderingCreateInfo::default()
        .color_attachment_formats(&colors)
        .stencil_attachment_format(stencil.copied().unwrap_or_default())
        .depth_attachment_format(depth.first().copied().unwrap_or_default());
    let mut info = info
        .vertex_input_state(&input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&rasterization)
        .multisample_state(&samples)
        .depth_stencil_state(&depth_test)
        .color_blend_state(&blending)
        .dynamic_state(&dynamic);
    if info.render_pass == vk::RenderPass::null() {
        info = info.push_next(&mut rendering);
    }
    // SAFETY: every state outlives the call, and the caller keeps the modules, layout and render pass alive.
    unsafe { device.raw.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) }
}
