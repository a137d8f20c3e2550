//! Notes the creation of objects that need nothing else from the layer, so that unnamed ones can be counted.

use ash::vk;
use serde_json::Value;

use crate::{commands::attachments, driver, names, raw::slice};

/// A `vkCreate*` that remembers what `$describe` says about the create info.
macro_rules! create {
    ($table:ident.$function:ident($info:ident) -> $handle:ident) => {
        create!($table.$function($info) -> $handle, |_| Value::Null)
    };
    ($table:ident.$function:ident($info:ident) -> $handle:ident, $describe:expr) => {{
        unsafe extern "system" fn create(
            device: vk::Device,
            info: *const vk::$info,
            allocator: *const vk::AllocationCallbacks,
            handle: *mut vk::$handle,
        ) -> vk::Result {
            let describe: unsafe fn(&vk::$info) -> Value = $describe;
            let result = (driver::device().$table().$function)(device, info, allocator, handle);
            note(result, handle, 1, describe(&*info))
        }
        create
    }};
}

macro_rules! create_pipelines {
    ($function:ident($info:ident)) => {{
        unsafe extern "system" fn create(
            device: vk::Device,
            cache: vk::PipelineCache,
            count: u32,
            infos: *const vk::$info,
            allocator: *const vk::AllocationCallbacks,
            pipelines: *mut vk::Pipeline,
        ) -> vk::Result {
            let result = (driver::device().fp_v1_0().$function)(device, cache, count, infos, allocator, pipelines);
            note(result, pipelines, count, Value::Null)
        }
        create
    }};
}

macro_rules! allocate {
    ($function:ident($info:ident.$count:ident) -> $handle:ident) => {{
        unsafe extern "system" fn allocate(
            device: vk::Device,
            info: *const vk::$info,
            handles: *mut vk::$handle,
        ) -> vk::Result {
            note((driver::device().fp_v1_0().$function)(device, info, handles), handles, (*info).$count, Value::Null)
        }
        allocate
    }};
}

hooks! {
    PFN_vkCreateFence => create!(fp_v1_0.create_fence(FenceCreateInfo) -> Fence),
    PFN_vkCreateSemaphore => create!(fp_v1_0.create_semaphore(SemaphoreCreateInfo) -> Semaphore),
    PFN_vkCreateCommandPool => create!(fp_v1_0.create_command_pool(CommandPoolCreateInfo) -> CommandPool),
    PFN_vkCreateEvent => create!(fp_v1_0.create_event(EventCreateInfo) -> Event),
    PFN_vkCreateSampler => create!(fp_v1_0.create_sampler(SamplerCreateInfo) -> Sampler),
    PFN_vkCreateBufferView => create!(fp_v1_0.create_buffer_view(BufferViewCreateInfo) -> BufferView),
    PFN_vkCreateShaderModule => create!(fp_v1_0.create_shader_module(ShaderModuleCreateInfo) -> ShaderModule),
    PFN_vkCreatePipelineCache => create!(fp_v1_0.create_pipeline_cache(PipelineCacheCreateInfo) -> PipelineCache),
    PFN_vkCreatePipelineLayout => create!(fp_v1_0.create_pipeline_layout(PipelineLayoutCreateInfo) -> PipelineLayout),
    PFN_vkCreateDescriptorPool => create!(fp_v1_0.create_descriptor_pool(DescriptorPoolCreateInfo) -> DescriptorPool),
    PFN_vkCreateDescriptorSetLayout =>
        create!(fp_v1_0.create_descriptor_set_layout(DescriptorSetLayoutCreateInfo) -> DescriptorSetLayout),
    PFN_vkCreateQueryPool =>
        create!(fp_v1_0.create_query_pool(QueryPoolCreateInfo) -> QueryPool, |info| info.query_type.as_raw().into()),
    PFN_vkCreateImageView => create!(fp_v1_0.create_image_view(ImageViewCreateInfo) -> ImageView, attachments::view),
    PFN_vkCreateFramebuffer =>
        create!(fp_v1_0.create_framebuffer(FramebufferCreateInfo) -> Framebuffer, attachments::framebuffer),
    PFN_vkCreateRenderPass =>
        create!(fp_v1_0.create_render_pass(RenderPassCreateInfo) -> RenderPass, attachments::render_pass),
    PFN_vkCreateRenderPass2 =>
        create!(fp_v1_2.create_render_pass2(RenderPassCreateInfo2) -> RenderPass, attachments::render_pass2),
    PFN_vkCreateGraphicsPipelines => create_pipelines!(create_graphics_pipelines(GraphicsPipelineCreateInfo)),
    PFN_vkCreateComputePipelines => create_pipelines!(create_compute_pipelines(ComputePipelineCreateInfo)),
    PFN_vkAllocateCommandBuffers =>
        allocate!(allocate_command_buffers(CommandBufferAllocateInfo.command_buffer_count) -> CommandBuffer),
    PFN_vkAllocateDescriptorSets =>
        allocate!(allocate_descriptor_sets(DescriptorSetAllocateInfo.descriptor_set_count) -> DescriptorSet),
}

pub unsafe fn note<H: vk::Handle + Copy>(
    result: vk::Result,
    handles: *const H,
    count: u32,
    details: Value,
) -> vk::Result {
    if result == vk::Result::SUCCESS {
        slice(handles, count).iter().for_each(|&handle| names::created(handle, details.clone()));
    }
    result
}
