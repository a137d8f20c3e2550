//! Shader modules, pipelines and shader objects.
//!
//! A call that makes several may fail for some. Whatever it returns, the handles that are not null are valid.

use crate::convert::graphics_state::GraphicsParts;
use crate::convert::{Allocator, handles, shaders, text};
use crate::device::Device;
use crate::format::{PipelineInfo, Record, ShaderCode};
use crate::hook::Hook;
use crate::newer::{PIPELINE_BINARY_INFO, is_in_use};
use crate::raw::lock;
use crate::raw::{find, slice};
use ash::vk::{self, DeferredOperationKHR as Operation, Handle, RayTracingPipelineCreateInfoKHR as RayTracingInfo};
use std::ffi::c_void;

/// A call that makes several pipelines at once.
macro_rules! pipelines {
    ($pfn:ident, $info:ty, $write:expr) => {
        around!($pfn, |device,
                       next,
                       _raw: vk::Device,
                       _cache: vk::PipelineCache,
                       count: u32,
                       infos: *const $info,
                       _allocator: Allocator,
                       out: *mut vk::Pipeline|
         -> vk::Result {
            let result = next();
            device.process.note(|| each_made(device, infos, out, count, $write));
            result
        })
    };
}

pub static HOOKS: &[&Hook] = &[
    succeeded!(PFN_vkCreateShaderModule, |device,
                                          info: *const vk::ShaderModuleCreateInfo,
                                          _allocator: Allocator,
                                          out: *mut vk::ShaderModule| {
        let code = shaders::bytes((*info).p_code, (*info).code_size);
        device.write(Record::ShaderModule { handle: (*out).as_raw(), code });
    }),
    pipelines!(PFN_vkCreateGraphicsPipelines, vk::GraphicsPipelineCreateInfo, graphics),
    pipelines!(PFN_vkCreateComputePipelines, vk::ComputePipelineCreateInfo, compute),
    around!(PFN_vkCreateRayTracingPipelinesKHR, |device,
                                                 next,
                                                 _raw: vk::Device,
                                                 operation: Operation,
                                                 _cache: vk::PipelineCache,
                                                 count: u32,
                                                 infos: *const RayTracingInfo,
                                                 _allocator: Allocator,
                                                 out: *mut vk::Pipeline|
     -> vk::Result {
        let result = next();
        device.process.note(|| match result {
            vk::Result::OPERATION_DEFERRED_KHR => defer(device, operation, infos, out, count),
            _ => each_made(device, infos, out, count, ray_tracing),
        });
        result
    }),
    succeeded!(PFN_vkDeferredOperationJoinKHR, |device, operation: Operation| complete(device, operation)),
    around!(PFN_vkGetDeferredOperationResultKHR, |device,
                                                  next,
                                                  _raw: vk::Device,
                                                  operation: Operation|
     -> vk::Result {
        let result = next();
        if result != vk::Result::NOT_READY {
            device.process.note(|| complete(device, operation));
        }
        result
    }),
    before!(
        (),
        PFN_vkDestroyDeferredOperationKHR,
        |device, _raw: vk::Device, operation: Operation, _allocator: Allocator| {
            lock(&device.deferred).remove(&operation.as_raw());
        }
    ),
    around!(PFN_vkCreateShadersEXT, |device,
                                     next,
                                     _raw: vk::Device,
                                     count: u32,
                                     infos: *const vk::ShaderCreateInfoEXT,
                                     _allocator: Allocator,
                                     out: *mut vk::ShaderEXT|
     -> vk::Result {
        let result = next();
        device.process.note(|| each_made(device, infos, out, count, shader_object));
        result
    }),
    destroy!(PFN_vkDestroyShaderModule, vk::ShaderModule),
    destroy!(PFN_vkDestroyPipeline, vk::Pipeline),
    destroy!(PFN_vkDestroyShaderEXT, vk::ShaderEXT),
];

unsafe fn each_made<Info, H: Handle + Copy>(
    device: &Device,
    infos: *const Info,
    made: *const H,
    count: u32,
    write: unsafe fn(&Device, &Info, u64),
) {
    for (info, handle) in slice(infos, count).iter().zip(handles(made, count)).filter(|&(_, handle)| handle != 0) {
        write(device, info, handle);
    }
}

/// The program must keep the arguments valid until it has seen the operation complete.
unsafe fn defer(
    device: &Device,
    operation: Operation,
    infos: *const RayTracingInfo,
    out: *mut vk::Pipeline,
    count: u32,
) {
    let (infos, out) = (infos as usize, out as usize);
    let write = move |device: &Device| {
        each_made(device, infos as *const RayTracingInfo, out as *const vk::Pipeline, count, ray_tracing);
    };
    lock(&device.deferred).insert(operation.as_raw(), Box::new(write));
}

/// The lock is held throughout, so that no other thread learns of the completion, and frees the arguments, too soon.
fn complete(device: &Device, operation: Operation) {
    let mut deferred = lock(&device.deferred);
    if let Some(write) = deferred.remove(&operation.as_raw()) {
        write(device);
    }
}

unsafe fn flags(chain: *const c_void, stated: vk::PipelineCreateFlags) -> u64 {
    find::<vk::PipelineCreateFlags2CreateInfoKHR>(chain).map_or(stated.as_raw().into(), |it| it.flags.as_raw())
}

unsafe fn libraries(info: Option<&vk::PipelineLibraryCreateInfoKHR>) -> Vec<u64> {
    info.map_or(Vec::new(), |info| handles(info.p_libraries, info.library_count))
}

unsafe fn stages<'a>(chain: *const c_void, stages: &[vk::PipelineShaderStageCreateInfo]) -> Vec<ShaderCode<'a>> {
    let is_from_binaries = is_in_use(chain, PIPELINE_BINARY_INFO);
    stages.iter().map(|stage| shaders::stage(stage, is_from_binaries)).collect()
}

unsafe fn graphics(device: &Device, info: &vk::GraphicsPipelineCreateInfo, handle: u64) {
    let (flags, libraries) = (flags(info.p_next, info.flags), libraries(find(info.p_next)));
    let is_library = flags & vk::PipelineCreateFlags2KHR::LIBRARY.as_raw() != 0;
    let parts = GraphicsParts::of(info, is_library, &libraries, &device.tracked());
    if let Some(rasterization) = parts.rasterization.filter(|_| is_library) {
        device.tracked().libraries.insert(handle, rasterization);
    }
    let shaders = stages(info.p_next, parts.stages);
    device.write(Record::Pipeline(PipelineInfo { handle, flags, shaders, libraries, state: parts.state() }));
}

unsafe fn compute(device: &Device, info: &vk::ComputePipelineCreateInfo, handle: u64) {
    let (flags, shaders) = (flags(info.p_next, info.flags), stages(info.p_next, &[info.stage]));
    device.write(Record::Pipeline(PipelineInfo { handle, flags, shaders, ..PipelineInfo::default() }));
}

unsafe fn ray_tracing(device: &Device, info: &RayTracingInfo, handle: u64) {
    device.write(Record::Pipeline(PipelineInfo {
        handle,
        flags: flags(info.p_next, info.flags),
        shaders: stages(info.p_next, slice(info.p_stages, info.stage_count)),
        libraries: libraries(info.p_library_info.as_ref()),
        state: Vec::new(),
    }));
}

unsafe fn shader_object(device: &Device, info: &vk::ShaderCreateInfoEXT, handle: u64) {
    let mut shader = ShaderCode { stage: info.stage.as_raw(), ..ShaderCode::default() };
    if info.code_type == vk::ShaderCodeTypeEXT::SPIRV {
        shader.code = shaders::bytes(info.p_code, info.code_size);
        shader.entry_point = text(info.p_name).into_owned();
        shader.constants = shaders::constants(info.p_specialization_info);
    }
    let set_layouts = handles(info.p_set_layouts, info.set_layout_count);
    device.write(Record::ShaderObject { handle, shader, set_layouts });
}
