//! Turns a pass into Vulkan commands.

use ash::vk;
use synclab_recording_bench::Result;

use crate::{
    barriers::Barriers,
    gpu::Gpu,
    graph::{Draw, Pass, Rendering, Work},
    pipelines::{Pipelines, Technique},
};

/// A command buffer that the calling thread is recording, and that thread's descriptor pool.
pub struct Encoder<'a> {
    pub gpu: &'a Gpu,
    pub pipelines: &'a Pipelines,
    pub descriptor_pool: vk::DescriptorPool,
    pub commands: vk::CommandBuffer,
}

impl Encoder<'_> {
    pub fn barriers(&self, barriers: &Barriers) {
        if barriers.count() > 0 {
            let info = vk::DependencyInfo::default().buffer_memory_barriers(&barriers.buffers);
            let info = info.image_memory_barriers(&barriers.images);
            // SAFETY: the command buffer is recording, and the resources outlive the frame.
            unsafe { self.gpu.device.cmd_pipeline_barrier2(self.commands, &info) };
        }
    }

    pub fn pass(&self, pass: &Pass) -> Result<()> {
        use vk::ImageLayout as Layout;
        let Self { gpu, commands, .. } = *self;
        let device = &gpu.device;
        // SAFETY: the command buffer is recording, the resources outlive the frame, and the pass's barriers put them
        // into the layouts that are named here.
        unsafe {
            gpu.debug.cmd_begin_debug_utils_label(commands, &vk::DebugUtilsLabelEXT::default().label_name(&pass.name));
            self.barriers(&pass.barriers);
            match pass.work {
                Work::Nothing => {}
                Work::CopyBuffer(from, to, region) => device.cmd_copy_buffer(commands, from, to, &[region]),
                Work::CopyToImage(from, to, ref regions) => {
                    device.cmd_copy_buffer_to_image(commands, from, to, Layout::TRANSFER_DST_OPTIMAL, regions);
                }
                Work::CopyFromImage(from, to, region) => {
                    device.cmd_copy_image_to_buffer(commands, from, Layout::TRANSFER_SRC_OPTIMAL, to, &[region]);
                }
                Work::Dispatch(kernel, ref descriptors, [x, y]) => {
                    let (pipeline, point) = (&self.pipelines.compute[kernel as usize], vk::PipelineBindPoint::COMPUTE);
                    let set =
                        self.pipelines.descriptor_set(gpu, self.descriptor_pool, pipeline.set_layout, descriptors)?;
                    device.cmd_bind_pipeline(commands, point, pipeline.handle);
                    device.cmd_bind_descriptor_sets(commands, point, pipeline.layout, 0, &[set], &[]);
                    device.cmd_dispatch(commands, x, y, 1);
                }
                Work::Render(ref rendering) => self.render(rendering),
            }
            gpu.debug.cmd_end_debug_utils_label(commands);
        }
        Ok(())
    }

    fn render(&self, rendering: &Rendering) {
        let (device, commands) = (&self.gpu.device, self.commands);
        let attachment = |view, layout, clear| {
            let load = if clear { vk::AttachmentLoadOp::CLEAR } else { vk::AttachmentLoadOp::LOAD };
            vk::RenderingAttachmentInfo::default().image_view(view).image_layout(layout).load_op(load)
        };
        let color = |&view| attachment(view, vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL, rendering.clear_colors);
        let colors: Vec<_> = rendering.colors.iter().map(color).collect();
        let far = vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 } };
        let depth =
            attachment(rendering.depth, vk::ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL, rendering.clear_depth)
                .clear_value(far);
        let area = vk::Rect2D::from(vk::Extent2D { width: rendering.size, height: rendering.size });
        let viewport =
            vk::Viewport::default().width(rendering.size as f32).height(rendering.size as f32).max_depth(1.0);
        let info = vk::RenderingInfo::default().render_area(area).layer_count(1);
        let (layout, point) = (self.pipelines.mesh_layout, vk::PipelineBindPoint::GRAPHICS);
        let pipelines = &self.pipelines.mesh[rendering.technique as usize];
        // SAFETY: as in `pass`. Each draw has its pipeline, sets, buffers and constants bound before it.
        unsafe {
            device.cmd_begin_rendering(commands, &info.color_attachments(&colors).depth_attachment(&depth));
            device.cmd_set_viewport(commands, 0, &[viewport]);
            device.cmd_set_scissor(commands, 0, &[area]);
            if rendering.technique == Technique::Forward {
                device.cmd_bind_descriptor_sets(commands, point, layout, 2, &[rendering.lights_set], &[]);
            }
            let mut previous: Option<&Draw> = None;
            for draw in &rendering.draws {
                if previous.is_none_or(|previous| previous.permutation != draw.permutation) {
                    device.cmd_bind_pipeline(commands, point, pipelines[draw.permutation]);
                }
                let textured = rendering.technique != Technique::Depth || draw.permutation == 0;
                if textured && previous.is_none_or(|previous| previous.material != draw.material) {
                    device.cmd_bind_descriptor_sets(commands, point, layout, 1, &[draw.material], &[]);
                }
                if previous
                    .is_none_or(|previous| (previous.vertices, previous.indices) != (draw.vertices, draw.indices))
                {
                    device.cmd_bind_vertex_buffers(commands, 0, &[draw.vertices], &[0]);
                    device.cmd_bind_index_buffer(commands, draw.indices, 0, vk::IndexType::UINT16);
                }
                device.cmd_bind_descriptor_sets(
                    commands,
                    point,
                    layout,
                    0,
                    &[rendering.draw_set],
                    &[draw.uniform_offset],
                );
                device.cmd_push_constants(
                    commands,
                    layout,
                    vk::ShaderStageFlags::VERTEX,
                    0,
                    &draw.object.to_ne_bytes(),
                );
                device.cmd_draw_indexed(commands, draw.index_count, 1, 0, 0, 0);
                previous = Some(draw);
            }
            device.cmd_end_rendering(commands);
        }
    }
}
