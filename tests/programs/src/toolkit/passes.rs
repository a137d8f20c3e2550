//! Dispatches, draws and dynamic rendering. A pass makes its own pipeline and descriptor set.

use ash::vk::{self, AttachmentLoadOp as Load, AttachmentStoreOp as Store};

use super::{
    commands::Commands,
    descriptors::{Bindings, Descriptor},
    pipeline::{Graphics, Pipeline, TRIANGLE},
    resources::{Buffer, Image, WHOLE_AREA},
    shaders,
};

impl Image {
    pub fn attachment(self, load: Load, store: Store) -> vk::RenderingAttachmentInfo<'static> {
        let info = vk::RenderingAttachmentInfo::default().image_view(self.view).image_layout(self.layout);
        info.load_op(load).store_op(store)
    }

    pub fn cleared(self) -> vk::RenderingAttachmentInfo<'static> {
        self.attachment(Load::CLEAR, Store::STORE)
    }
}

pub fn rendering<'a>(color: &'a vk::RenderingAttachmentInfo<'a>) -> vk::RenderingInfo<'a> {
    vk::RenderingInfo::default().render_area(WHOLE_AREA).layer_count(1).color_attachments(std::slice::from_ref(color))
}

pub fn depth_rendering<'a>(depth: &'a vk::RenderingAttachmentInfo<'a>) -> vk::RenderingInfo<'a> {
    vk::RenderingInfo::default().render_area(WHOLE_AREA).layer_count(1).depth_attachment(depth)
}

impl Commands<'_> {
    pub unsafe fn bind_pipeline(self, pipeline: Pipeline) {
        self.gpu.device.cmd_bind_pipeline(self.raw, pipeline.bind_point, pipeline.raw);
    }

    pub unsafe fn bind_set(self, pipeline: Pipeline, index: u32, set: vk::DescriptorSet, offsets: &[u32]) {
        self.gpu.device.cmd_bind_descriptor_sets(
            self.raw,
            pipeline.bind_point,
            pipeline.layout,
            index,
            &[set],
            offsets,
        );
    }

    pub unsafe fn push_constants(self, pipeline: Pipeline, value: u64) {
        let stages = vk::ShaderStageFlags::ALL;
        self.gpu.device.cmd_push_constants(self.raw, pipeline.layout, stages, 0, &value.to_le_bytes());
    }

    /// Binds a pipeline, and a new set of these descriptors.
    pub unsafe fn bind(self, pipeline: Pipeline, descriptors: &[Descriptor]) -> Pipeline {
        self.bind_pipeline(pipeline);
        if !descriptors.is_empty() {
            self.bind_set(pipeline, 0, self.gpu.set(descriptors), &[]);
        }
        pipeline
    }

    pub unsafe fn bind_compute(self, source: &str, descriptors: &[Descriptor]) -> Pipeline {
        self.bind(self.gpu.compute_pipeline(source, &[&Bindings::of(descriptors)]), descriptors)
    }

    pub unsafe fn bind_graphics(self, graphics: Graphics, descriptors: &[Descriptor]) -> Pipeline {
        self.bind(self.gpu.graphics_pipeline(graphics, &Bindings::of(descriptors)), descriptors)
    }

    /// One workgroup of what is bound.
    pub unsafe fn dispatch(self, label: &str) {
        let _label = self.label(label);
        self.gpu.device.cmd_dispatch(self.raw, 1, 1, 1);
    }

    pub unsafe fn compute(self, label: &str, source: &str, descriptors: &[Descriptor]) {
        self.bind_compute(source, descriptors);
        self.dispatch(label);
    }

    /// A compute shader that only writes the buffer.
    pub unsafe fn write(self, label: &str, buffer: Buffer) {
        self.compute(label, shaders::WRITE, &[buffer.storage()]);
    }

    /// A compute shader that only reads the buffer.
    pub unsafe fn read(self, label: &str, buffer: Buffer) {
        self.compute(label, shaders::READ, &[buffer.storage()]);
    }

    /// A compute shader that only samples the image.
    pub unsafe fn sample(self, label: &str, image: Image) {
        self.compute(label, shaders::SAMPLE, &[image.descriptor(vk::DescriptorType::SAMPLED_IMAGE)]);
    }

    pub unsafe fn draw(self, graphics: Graphics, descriptors: &[Descriptor]) {
        self.bind_graphics(graphics, descriptors);
        self.gpu.device.cmd_draw(self.raw, 3, 1, 0, 0);
    }

    pub unsafe fn render(self, label: &str, info: vk::RenderingInfo, draws: impl FnOnce()) {
        let _label = self.label(label);
        self.gpu.device.cmd_begin_rendering(self.raw, &info);
        draws();
        self.gpu.device.cmd_end_rendering(self.raw);
    }

    /// Clears the image and draws the triangle.
    pub unsafe fn paint(self, label: &str, image: Image) {
        self.render(label, rendering(&image.cleared()), || self.draw(TRIANGLE, &[]));
    }
}
