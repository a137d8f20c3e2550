//! Compute and graphics pipelines.

use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Parts, ShaderStageFlags as ShaderStage};

use super::{
    descriptors::Bindings,
    gpu::Gpu,
    resources::{COLOR_FORMAT, DEPTH_FORMAT, SIDE, WHOLE_AREA},
    shaders,
};

pub const PUSH_CONSTANTS: vk::PushConstantRange =
    vk::PushConstantRange { stage_flags: ShaderStage::ALL, offset: 0, size: 16 };
pub const VIEWPORT: vk::Viewport =
    vk::Viewport { x: 0.0, y: 0.0, width: SIDE as f32, height: SIDE as f32, min_depth: 0.0, max_depth: 1.0 };

#[derive(Clone, Copy)]
pub struct Pipeline {
    pub raw: vk::Pipeline,
    pub layout: vk::PipelineLayout,
    pub bind_point: vk::PipelineBindPoint,
}

/// A graphics pipeline. By default it covers one color attachment with one triangle.
#[derive(Clone, Copy)]
pub struct Graphics<'a> {
    /// A vertex or a mesh shader.
    pub geometry: (ShaderStage, &'a str),
    pub fragment: &'a str,
    /// Present if each vertex has an attribute of 16 bytes in a vertex buffer.
    pub vertex_stride: Option<u32>,
    pub samples: vk::SampleCountFlags,
    /// With a depth attachment, whether it is written.
    pub depth_write: Option<bool>,
    /// Null for dynamic rendering.
    pub subpass: (vk::RenderPass, u32),
    pub area: vk::Rect2D,
    /// Links it from four libraries.
    pub from_libraries: bool,
}

pub const TRIANGLE: Graphics = Graphics {
    geometry: (ShaderStage::VERTEX, shaders::FULL_SCREEN),
    fragment: shaders::ORANGE,
    vertex_stride: None,
    samples: vk::SampleCountFlags::TYPE_1,
    depth_write: None,
    subpass: (vk::RenderPass::null(), 0),
    area: WHOLE_AREA,
    from_libraries: false,
};

/// The triangle, with a vertex shader that reads a storage buffer.
pub const PULLED_TRIANGLE: Graphics = Graphics { geometry: (ShaderStage::VERTEX, shaders::PULL_VERTICES), ..TRIANGLE };

impl Gpu {
    pub unsafe fn pipeline_layout(&self, sets: &[&Bindings]) -> vk::PipelineLayout {
        let sets: Vec<_> = sets.iter().map(|bindings| self.set_layout(bindings)).collect();
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&[PUSH_CONSTANTS]);
        self.keep("layout", self.device.create_pipeline_layout(&info, None), ash::Device::destroy_pipeline_layout)
    }

    pub unsafe fn stage(&self, stage: ShaderStage, source: &str) -> vk::PipelineShaderStageCreateInfo<'static> {
        let code = shaders::compile(stage, source);
        let module = self.device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None);
        let module = self.keep("shader", module, ash::Device::destroy_shader_module);
        vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main")
    }

    pub unsafe fn keep_pipeline(
        &self,
        made: Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>,
    ) -> vk::Pipeline {
        self.keep("pipeline", Ok(made.unwrap()[0]), ash::Device::destroy_pipeline)
    }

    pub unsafe fn compute_pipeline_from(&self, info: vk::ComputePipelineCreateInfo) -> Pipeline {
        let raw = self.keep_pipeline(self.device.create_compute_pipelines(Default::default(), &[info], None));
        Pipeline { raw, layout: info.layout, bind_point: vk::PipelineBindPoint::COMPUTE }
    }

    pub unsafe fn compute_pipeline(&self, source: &str, sets: &[&Bindings]) -> Pipeline {
        let info = vk::ComputePipelineCreateInfo::default().stage(self.stage(ShaderStage::COMPUTE, source));
        self.compute_pipeline_from(info.layout(self.pipeline_layout(sets)))
    }

    pub unsafe fn graphics_pipeline(&self, graphics: Graphics, bindings: &Bindings) -> Pipeline {
        let layout = self.pipeline_layout(&[bindings]);
        let geometry = self.stage(graphics.geometry.0, graphics.geometry.1);
        let fragment = self.stage(ShaderStage::FRAGMENT, graphics.fragment);
        let raw = if graphics.from_libraries {
            let libraries = [
                self.graphics_parts(graphics, layout, &[], Parts::VERTEX_INPUT_INTERFACE),
                self.graphics_parts(graphics, layout, &[geometry], Parts::PRE_RASTERIZATION_SHADERS),
                self.graphics_parts(graphics, layout, &[fragment], Parts::FRAGMENT_SHADER),
                self.graphics_parts(graphics, layout, &[], Parts::FRAGMENT_OUTPUT_INTERFACE),
            ];
            let mut libraries = vk::PipelineLibraryCreateInfoKHR::default().libraries(&libraries);
            let info = vk::GraphicsPipelineCreateInfo::default().layout(layout).push_next(&mut libraries);
            self.keep_pipeline(self.device.create_graphics_pipelines(Default::default(), &[info], None))
        } else {
            self.graphics_parts(graphics, layout, &[geometry, fragment], Parts::empty())
        };
        Pipeline { raw, layout, bind_point: vk::PipelineBindPoint::GRAPHICS }
    }

    /// A library of some parts, or with none a whole pipeline.
    unsafe fn graphics_parts(
        &self,
        graphics: Graphics,
        layout: vk::PipelineLayout,
        stages: &[vk::PipelineShaderStageCreateInfo],
        parts: Parts,
    ) -> vk::Pipeline {
        let buffers = [vk::VertexInputBindingDescription::default().stride(graphics.vertex_stride.unwrap_or(0))];
        let attributes = [vk::VertexInputAttributeDescription::default().format(vk::Format::R32G32B32A32_SFLOAT)];
        let mut input = vk::PipelineVertexInputStateCreateInfo::default();
        if graphics.vertex_stride.is_some() {
            input = input.vertex_binding_descriptions(&buffers).vertex_attribute_descriptions(&attributes);
        }
        let assembly =
            vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let scissors = [graphics.area];
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&[VIEWPORT]).scissors(&scissors);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(graphics.samples);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(graphics.depth_write.is_some())
            .depth_write_enable(graphics.depth_write == Some(true))
            .depth_compare_op(vk::CompareOp::GREATER_OR_EQUAL);
        let colors = [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&colors);
        let mut rendering = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(&[COLOR_FORMAT])
            .depth_attachment_format(graphics.depth_write.map_or(vk::Format::UNDEFINED, |_| DEPTH_FORMAT));
        let mut library = vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(parts);
        let mut info = vk::GraphicsPipelineCreateInfo::default()
            .stages(stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .layout(layout)
            .render_pass(graphics.subpass.0)
            .subpass(graphics.subpass.1)
            .push_next(&mut rendering);
        if !parts.is_empty() {
            info = info.flags(vk::PipelineCreateFlags::LIBRARY_KHR).push_next(&mut library);
        }
        self.keep_pipeline(self.device.create_graphics_pipelines(Default::default(), &[info], None))
    }
}
