//! Records the work of one pass. There is no barrier here: those are all in the Plan.

use super::recorder::Recorder;
use crate::error::Result;
use crate::gpu::memory::subresources;
use crate::gpu::pipelines::{ALL_SHADERS, Pipeline};
use crate::gpu::render_pass::load_op;
use crate::gpu::work::{Constants, Fill, Job, Work};
use crate::sync::masks::Layout;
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
                Work::Draw { vertices, .. } => {
                    let render_pass = pipeline.and_then(|pipeline| pipeline.render_pass.as_deref().copied());
                    self.begin_rendering(job, render_pass)?;
                    if let Some(region) = job.region_used_as(Usage::VertexBuffer) {
                        let (buffer, offset) = self.start_of(region);
                        device.cmd_bind_vertex_buffers(commands, 0, &[buffer], &[offset]);
                    }
                    match vertices {
                        Some([vertices, instances]) => device.cmd_draw(commands, vertices, instances, 0, 0),
                        None => device.cmd_draw_indirect(commands, arguments, offset, 1, 0),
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
                Work::Copy => self.copy(job.task.uses[0].0, job.task.uses[1].0),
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

    /// The size of the first image that the pass writes.
    fn target_extent(&self, job: &Job) -> vk::Extent2D {
        let mut written = job.task.uses.iter().filter(|(_, usage)| usage.writes());
        written.find_map(|(region, _)| self.extent(*region)).unwrap_or_default()
    }

    fn extent(&self, region: Region) -> Option<vk::Extent2D> {
        let [width, height] = self.image_shape(region)?.mip_size(subresources(region.range).base_mip_level);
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
            attachments.push(attachment.store_op(vk::AttachmentStoreOp::STORE));
        }
        let (device, commands) = (&self.device.raw, self.commands);
        let (width, height) = (area.extent.width, area.extent.height);
        let viewport = vk::Viewport::default().width(width as f32).height(height as f32).max_depth(1.0);
        // SAFETY: see the recorder's note; a render pass was made for exactly these attachments, which have one size.
        unsafe {
            if let Some(render_pass) = render_pass {
                let (views, clears): (Vec<_>, Vec<_>) =
                    attachments.iter().map(|it| (it.image_view, it.clear_value)).unzip();
                let info = vk::FramebufferCreateInfo::default().render_pass(render_pass).attachments(&views);
                let created = device.create_framebuffer(&info.width(width).height(height).layers(1), None);
                let framebuffer = self.device.own(&job.task.label.name, created)?;
                let info = vk::RenderPassBeginInfo::default().render_pass(render_pass).framebuffer(*framebuffer);
                let info = info.render_area(area).clear_values(&clears);
                device.cmd_begin_render_pass(commands, &info, vk::SubpassContents::INLINE);
                self.slot.framebuffers.push(framebuffer);
            } else {
                let (colors, depth): (Vec<_>, Vec<_>) =
                    attachments.into_iter().partition(|it| it.image_layout == Layout::COLOR_ATTACHMENT_OPTIMAL);
                let info = vk::RenderingInfo::default().render_area(area).layer_count(1).color_attachments(&colors);
                device.cmd_begin_rendering(commands, &depth.first().map_or(info, |depth| info.depth_attachment(depth)));
            }
            device.cmd_set_viewport(commands, 0, &[viewport]);
            device.cmd_set_scissor(commands, 0, &[area]);
        }
        Ok(())
    }

    /// Where an image keeps its tag is set out in shaders/tags.glsl.
    fn clear_value(&self, region: Region, fill: Fill) -> vk::ClearValue {
        let tag = u32::from(fill == Fill::Poison);
        if self.is_depth(region) {
            let depth = f32::from_bits(1f32.to_bits() - 255 * tag);
            return vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth, stencil: 0 } };
        }
        vk::ClearValue { color: vk::ClearColorValue { float32: [0.0, 0.0, 0.0, tag as f32 / 255.0] } }
    }

    fn clear(&self, region: Region, fill: Fill) {
        let (device, commands) = (&self.device.raw, self.commands);
        // As indirect arguments, ones draw one vertex whose instance says "never written"; without the feature the
        // first instance must be zero.
        let word = u32::from(fill == Fill::Poison && self.device.capabilities().first_instance);
        // SAFETY: see the recorder's note; each branch reads the member of the union that `clear_value` wrote.
        unsafe {
            if let Range::Bytes { offset, size } = region.range {
                return device.cmd_fill_buffer(commands, self.buffer(region), offset, size, word);
            }
            let (image, layout, ranges) = (self.image(region), Usage::Clear.layout(), [subresources(region.range)]);
            let value = self.clear_value(region, fill);
            if self.is_depth(region) {
                device.cmd_clear_depth_stencil_image(commands, image, layout, &value.depth_stencil, &ranges);
            } else {
                device.cmd_clear_color_image(commands, image, layout, &value.color, &ranges);
            }
        }
    }

    /// An image side is one mip, and a buffer beside it holds exactly that mip.
    fn copy(&self, from: Region, to: Region) {
        let (device, commands) = (&self.device.raw, self.commands);
        let (from_layout, to_layout) = (Usage::CopySource.layout(), Usage::CopyDestination.layout());
        let texels = |region: Region| {
            let vk::ImageSubresourceRange { aspect_mask, base_mip_level, base_array_layer, layer_count, .. } =
                subresources(region.range);
            let layers =
                vk::ImageSubresourceLayers { aspect_mask, mip_level: base_mip_level, base_array_layer, layer_count };
            let extent = self.extent(region).unwrap_or_default().into();
            vk::BufferImageCopy::default().image_subresource(layers).image_extent(extent)
        };
        // SAFETY: see the recorder's note; both sides of a copy are declared with one size.
        unsafe {
            match (from.range, to.range) {
                (Range::Bytes { offset, size }, Range::Bytes { offset: dst_offset, .. }) => {
                    let bytes = vk::BufferCopy { src_offset: offset, dst_offset, size };
                    device.cmd_copy_buffer(commands, self.buffer(from), self.buffer(to), &[bytes]);
                }
                (Range::Bytes { .. }, Range::Image { .. }) => {
                    device.cmd_copy_buffer_to_image(
                        commands,
                        self.buffer(from),
                        self.image(to),
                        to_layout,
                        &[texels(to)],
                    );
                }
                (Range::Image { .. }, Range::Bytes { .. }) => {
                    let (image, buffer) = (self.image(from), self.buffer(to));
                    device.cmd_copy_image_to_buffer(commands, image, from_layout, buffer, &[texels(from)]);
                }
                (Range::Image { .. }, Range::Image { .. }) => {
                    let vk::BufferImageCopy { image_subresource: layers, image_extent, .. } = texels(from);
                    let copy =
                        vk::ImageCopy::default().src_subresource(layers).dst_subresource(layers).extent(image_extent);
                    device.cmd_copy_image(commands, self.image(from), from_layout, self.image(to), to_layout, &[copy]);
                }
            }
        }
    }
}
