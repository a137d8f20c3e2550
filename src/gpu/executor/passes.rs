//! Records the work of one pass. There is no barrier here: those are all in the Plan.

use super::recorder::Recorder;
use crate::error::Result;
use crate::gpu::copies::{CopyCommand, Portion};
use crate::gpu::memory::{Shape, subresources};
use crate::gpu::pipelines::{ALL_SHADERS, Pipeline};
use crate::gpu::render_pass::{load_op, store_op};
use crate::gpu::work::{Constants, Fill, Job, Work};
use crate::sync::masks::{Aspects, Layout};
use crate::sync::plan::{Range, Region};
use crate::sync::usage::{Load, Usage};
use ash::vk;

impl Recorder<'_, '_> {
    pub fn pass(&mut self, index: usize) -> Result<()> {
        let pass = &self.program.passes[index];
        let (job, pipeline) = (&*pass.job, pass.pipeline.as_deref());
        let (device, commands) = (&self.device.raw, self.commands);
        let arguments = job.region_used_as(Usage::IndirectArguments);
        let (arguments, offset) = arguments.map(|region| self.start_of(region)).unwrap_or_default();
        let offset = offset + job.indirect_offset;
        if let Some(pipeline) = pipeline {
            self.bind(job, pipeline, self.slot.sets.by_pass[index]);
        }
        // SAFETY: see the recorder's note. Whatever a race lets an indirect command read, old, new or poison, is a
        // count within its buffers. The overlay was made for the target's format, and is drawn once a frame, by an
        // executor that holds fewer than `MAX_FRAMES_IN_FLIGHT` earlier ones.
        unsafe {
            match job.work {
                Work::Dispatch { groups: Some([x, y, z]), .. } => device.cmd_dispatch(commands, x, y, z),
                Work::Dispatch { .. } => device.cmd_dispatch_indirect(commands, arguments, offset),
                Work::PerPixel { size: [width, height], .. } => {
                    let [x, y, _] = pipeline.and_then(|it| it.workgroup_size).expect("a compute shader has a size");
                    device.cmd_dispatch(commands, width.div_ceil(x), height.div_ceil(y), 1);
                }
                Work::Draw { raster, vertices } => {
                    let render_pass = pipeline.and_then(|pipeline| pipeline.render_pass.as_deref().copied());
                    self.begin_rendering(job, render_pass)?;
                    let vertex_buffers = job.task.uses.iter().filter(|(_, usage)| *usage == Usage::VertexBuffer);
                    for (binding, &(region, _)) in (0..raster.constant_attributes.max(1)).zip(vertex_buffers) {
                        let (buffer, offset) = self.start_of(region);
                        device.cmd_bind_vertex_buffers(commands, binding, &[buffer], &[offset]);
                    }
                    let indices = job.region_used_as(Usage::IndexBuffer).map(|region| self.start_of(region));
                    if let Some((buffer, offset)) = indices {
                        device.cmd_bind_index_buffer(commands, buffer, offset, vk::IndexType::UINT32);
                    }
                    match (vertices, indices) {
                        (Some([count, instances]), None) => device.cmd_draw(commands, count, instances, 0, 0),
                        (Some([count, instances]), _) => device.cmd_draw_indexed(commands, count, instances, 0, 0, 0),
                        (None, None) => device.cmd_draw_indirect(commands, arguments, offset, 1, 0),
                        (None, _) => device.cmd_draw_indexed_indirect(commands, arguments, offset, 1, 0),
                    }
                    match render_pass {
                        Some(_) => device.cmd_end_render_pass(commands),
                        None => device.cmd_end_rendering(commands),
                    }
                }
                Work::Overlay => {
                    self.begin_rendering(job, None)?;
                    let extent = self.target_extent(job);
                    let overlay = self.input.overlay.as_deref_mut().expect("a plan with the panel is run with it");
                    self.bound = None;
                    overlay.draw(commands, extent, self.slot.sets.by_pass[index])?;
                    device.cmd_end_rendering(commands);
                }
                Work::Clear(fill) => self.clear(job.task.uses[0].0, fill),
                Work::Copy => self.copy(job.task.uses[0].0, job.task.uses[1].0, Portion::WHOLE),
                Work::Transfer => {
                    for &CopyCommand { ends: [from, to], portion } in &job.copies {
                        self.copy(job.task.uses[from].0, job.task.uses[to].0, portion);
                    }
                }
            }
        }
        Ok(())
    }

    /// The buffer that holds a region, and the region's offset in it.
    fn start_of(&self, region: Region) -> (vk::Buffer, u64) {
        let Range::Bytes { offset, .. } = region.range else { unreachable!("a runnable pass reads it from a buffer") };
        (self.buffer(region), offset)
    }

    fn bind(&mut self, job: &Job, pipeline: &Pipeline, set: vk::DescriptorSet) {
        let mut constants = Constants { arguments: job.arguments, ..self.input.constants };
        let vk::Extent2D { width, height } = self.target_extent(job);
        constants.target_size = [width, height];
        if self.input.fresh.contains(&job.task.label.key) {
            constants.flags |= Constants::FRESH;
        }
        let point = match job.work {
            Work::Dispatch { .. } | Work::PerPixel { .. } => vk::PipelineBindPoint::COMPUTE,
            _ => vk::PipelineBindPoint::GRAPHICS,
        };
        let (device, commands) = (&self.device.raw, self.commands);
        // SAFETY: see the recorder's note; the set and the constants were laid out for this pipeline.
        unsafe {
            if self.bound.replace(*pipeline.raw) != Some(*pipeline.raw) {
                device.cmd_bind_pipeline(commands, point, *pipeline.raw);
            }
            device.cmd_bind_descriptor_sets(commands, point, *pipeline.layout, 0, &[set], &[]);
            device.cmd_push_constants(commands, *pipeline.layout, ALL_SHADERS, 0, bytemuck::bytes_of(&constants));
        }
    }

    /// The size that the attachments have in common, or else that of the first image that the pass writes.
    fn target_extent(&self, job: &Job) -> vk::Extent2D {
        let attached = job.attachments().filter_map(|(region, _)| self.extent(region));
        let common =
            attached.reduce(|one, other| one.width(one.width.min(other.width)).height(one.height.min(other.height)));
        let mut written = job.task.uses.iter().filter(|(_, usage)| usage.writes());
        common.or_else(|| written.find_map(|(region, _)| self.extent(*region))).unwrap_or_default()
    }

    fn extent(&self, region: Region) -> Option<vk::Extent2D> {
        let Shape::Image(shape) = self.shape(region) else { return None };
        let [width, height] = shape.mip_size(subresources(region.range).base_mip_level);
        Some(vk::Extent2D { width, height })
    }

    fn begin_rendering(&mut self, job: &Job, render_pass: Option<vk::RenderPass>) -> Result<()> {
        let area = vk::Rect2D::from(self.target_extent(job));
        let mut attachments = Vec::new();
        for (region, usage) in job.attachments() {
            let attachment = vk::RenderingAttachmentInfo::default()
                .image_view(self.view(region)?)
                .image_layout(usage.layout())
                .load_op(load_op(usage.load().unwrap_or(Load::Keep)))
                .clear_value(self.clear_value(region, Fill::Blank));
            attachments.push(attachment.store_op(store_op(usage.layout())));
        }
        let ranges = || job.attachments().map(|(region, _)| subresources(region.range));
        let layers = ranges().map(|range| range.layer_count).min().unwrap_or(1);
        let (device, commands) = (&self.device.raw, self.commands);
        let (width, height) = (area.extent.width, area.extent.height);
        let viewport = vk::Viewport::default().width(width as f32).height(height as f32).max_depth(1.0);
        // SAFETY: see the recorder's note; a render pass was made for exactly these attachments, which all cover the area.
        unsafe {
            if let Some(render_pass) = render_pass {
                let (views, clears): (Vec<_>, Vec<_>) =
                    attachments.iter().map(|it| (it.image_view, it.clear_value)).unzip();
                let info = vk::FramebufferCreateInfo::default().render_pass(render_pass).attachments(&views);
                let created = device.create_framebuffer(&info.width(width).height(height).layers(layers), None);
                let framebuffer = self.device.own(&job.task.label.name, created)?;
                let info = vk::RenderPassBeginInfo::default().render_pass(render_pass).framebuffer(*framebuffer);
                let info = info.render_area(area).clear_values(&clears);
                device.cmd_begin_render_pass(commands, &info, vk::SubpassContents::INLINE);
                self.slot.framebuffers.push(framebuffer);
            } else {
                let (colors, depth): (Vec<_>, Vec<_>) =
                    attachments.into_iter().partition(|it| it.image_layout == Layout::COLOR_ATTACHMENT_OPTIMAL);
                let mut info =
                    vk::RenderingInfo::default().render_area(area).layer_count(layers).color_attachments(&colors);
                if let Some(depth) = depth.first() {
                    let has_stencil = ranges().any(|range| range.aspect_mask.contains(Aspects::STENCIL));
                    info = if has_stencil { info.stencil_attachment(depth) } else { info }.depth_attachment(depth);
                }
                device.cmd_begin_rendering(commands, &info);
            }
            device.cmd_set_viewport(commands, 0, &[viewport]);
            device.cmd_set_scissor(commands, 0, &[area]);
        }
        Ok(())
    }
}
