//! One image goes through an event, both kinds of rendering and a maintenance8 release to family 1.

use ash::{ext::debug_utils, prelude::VkResult, vk};

use crate::gpu::Gpu;

const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;
const LAYOUT: vk::ImageLayout = vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL;
const OUTPUT: vk::PipelineStageFlags2 = vk::PipelineStageFlags2::COLOR_ATTACHMENT_OUTPUT;
const WRITE: vk::AccessFlags2 = vk::AccessFlags2::COLOR_ATTACHMENT_WRITE;
const SIZE: vk::Extent2D = vk::Extent2D { width: 1, height: 1 };
const USE_ALL_STAGES: vk::DependencyFlags = vk::DependencyFlags::from_raw(0x20);

fn whole() -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default().aspect_mask(vk::ImageAspectFlags::COLOR).level_count(1).layer_count(1)
}

unsafe fn target(gpu: &Gpu) -> VkResult<(vk::Image, vk::ImageView)> {
    let device = &gpu.device;
    let info = vk::ImageCreateInfo::default().image_type(vk::ImageType::TYPE_2D).format(FORMAT).extent(SIZE.into());
    let info = info.mip_levels(1).array_layers(1).samples(vk::SampleCountFlags::TYPE_1);
    let image = device.create_image(&info.usage(vk::ImageUsageFlags::COLOR_ATTACHMENT), None)?;
    let memory = vk::MemoryAllocateInfo::default().allocation_size(device.get_image_memory_requirements(image).size);
    device.bind_image_memory(image, device.allocate_memory(&memory, None)?, 0)?;
    let view = vk::ImageViewCreateInfo::default().image(image).view_type(vk::ImageViewType::TYPE_2D).format(FORMAT);
    let view = device.create_image_view(&view.subresource_range(whole()), None)?;
    Ok((gpu.name(image, c"target")?, view))
}

unsafe fn render_pass(device: &ash::Device, view: vk::ImageView) -> VkResult<vk::RenderPassBeginInfo<'static>> {
    let attachment = vk::AttachmentDescription2::default().format(FORMAT).samples(vk::SampleCountFlags::TYPE_1);
    let attachments = [attachment.load_op(vk::AttachmentLoadOp::CLEAR).initial_layout(LAYOUT).final_layout(LAYOUT)];
    let colours = [vk::AttachmentReference2::default().layout(LAYOUT)];
    let subpasses = [vk::SubpassDescription2::default().color_attachments(&colours)];
    let masks = vk::MemoryBarrier2::default().src_stage_mask(OUTPUT).src_access_mask(WRITE);
    let mut masks = masks.dst_stage_mask(OUTPUT).dst_access_mask(WRITE);
    let dependencies = [vk::SubpassDependency2::default().src_subpass(vk::SUBPASS_EXTERNAL).push_next(&mut masks)];
    let info = vk::RenderPassCreateInfo2::default().attachments(&attachments).subpasses(&subpasses);
    let pass = device.create_render_pass2(&info.dependencies(&dependencies), None)?;
    let views = [view];
    let info = vk::FramebufferCreateInfo::default().render_pass(pass).attachments(&views).width(1).height(1).layers(1);
    let begin = vk::RenderPassBeginInfo::default().render_pass(pass).render_area(SIZE.into());
    Ok(begin.framebuffer(device.create_framebuffer(&info, None)?))
}

pub unsafe fn record(gpu: &Gpu) -> VkResult<vk::CommandBuffer> {
    let (device, labels) = (&gpu.device, debug_utils::Device::new(&gpu.instance, &gpu.device));
    let (image, view) = target(gpu)?;
    let pass = render_pass(device, view)?;
    let event = gpu.name(device.create_event(&vk::EventCreateInfo::default(), None)?, c"ready")?;
    let barrier = vk::ImageMemoryBarrier2::default().image(image).subresource_range(whole()).new_layout(LAYOUT);
    let barrier = barrier.src_stage_mask(OUTPUT).dst_stage_mask(OUTPUT);
    gpu.commands(0, |commands| {
        let label = vk::DebugUtilsLabelEXT::default().label_name(c"techniques").color([0.5; 4]);
        labels.cmd_begin_debug_utils_label(commands, &label);

        let first_use = [barrier.dst_access_mask(WRITE)];
        let first_use = vk::DependencyInfo::default().image_memory_barriers(&first_use);
        device.cmd_set_event2(commands, event, &first_use);
        device.cmd_wait_events2(commands, &[event], &[first_use]);

        let colour = vk::RenderingAttachmentInfo::default().image_view(view).image_layout(LAYOUT);
        let colours = [colour.load_op(vk::AttachmentLoadOp::CLEAR)];
        let rendering = vk::RenderingInfo::default().render_area(SIZE.into()).layer_count(1);
        device.cmd_begin_rendering(commands, &rendering.color_attachments(&colours));
        device.cmd_end_rendering(commands);

        let black = [vk::ClearValue::default()];
        device.cmd_begin_render_pass(commands, &pass.clear_values(&black), vk::SubpassContents::INLINE);
        device.cmd_end_render_pass(commands);

        let release = [barrier.src_access_mask(WRITE).old_layout(LAYOUT).dst_queue_family_index(1)];
        let release = vk::DependencyInfo::default().image_memory_barriers(&release);
        device.cmd_pipeline_barrier2(commands, &release.dependency_flags(USE_ALL_STAGES));
        labels.cmd_end_debug_utils_label(commands);
    })
}
