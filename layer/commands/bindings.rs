//! The commands that bind pipelines, descriptors and buffers.

use crate::convert::{bind_point, bind_points_of, descriptors, shaders};
use crate::device::Calls;
use crate::format::CommandCall;
use crate::hook::Hook;
use crate::raw::slice;
use ash::vk::{self, Handle, PipelineBindPoint as Point, PipelineLayout as Layout};
use std::ffi::c_void;
use std::ptr;

pub static HOOKS: &[&Hook] = &[
    command!(PFN_vkCmdBindPipeline, |calls, point: Point, pipeline: vk::Pipeline| {
        calls.push(CommandCall::BindPipeline { bind_points: bind_point(point), pipeline: pipeline.as_raw() });
    }),
    command!(PFN_vkCmdBindShadersEXT, |calls,
                                       count: u32,
                                       stages: *const vk::ShaderStageFlags,
                                       shaders: *const vk::ShaderEXT| {
        for (index, stage) in slice(stages, count).iter().enumerate() {
            let shader = slice(shaders, count).get(index).map_or(0, |shader| shader.as_raw());
            calls.push(CommandCall::BindShader { stage: stage.as_raw(), shader });
        }
    }),
    command!(PFN_vkCmdBindDescriptorSets, |calls,
                                           point: Point,
                                           _layout: Layout,
                                           first: u32,
                                           count: u32,
                                           sets: *const vk::DescriptorSet,
                                           offset_count: u32,
                                           offsets: *const u32| {
        bind_sets(calls, bind_point(point), first, slice(sets, count), slice(offsets, offset_count));
    }),
    command!(
        PFN_vkCmdBindDescriptorSets2KHR | vkCmdBindDescriptorSets2,
        |calls, info: *const vk::BindDescriptorSetsInfoKHR| {
            let info = &*info;
            let sets = slice(info.p_descriptor_sets, info.descriptor_set_count);
            let offsets = slice(info.p_dynamic_offsets, info.dynamic_offset_count);
            bind_sets(calls, bind_points_of(info.stage_flags), info.first_set, sets, offsets);
        }
    ),
    command!(
        PFN_vkCmdPushDescriptorSetKHR | vkCmdPushDescriptorSet,
        |calls, point: Point, layout: Layout, set: u32, count: u32, writes: *const vk::WriteDescriptorSet| {
            push_writes(calls, bind_point(point), layout, set, slice(writes, count));
        }
    ),
    command!(
        PFN_vkCmdPushDescriptorSet2KHR | vkCmdPushDescriptorSet2,
        |calls, info: *const vk::PushDescriptorSetInfoKHR| {
            let info = &*info;
            let writes = slice(info.p_descriptor_writes, info.descriptor_write_count);
            push_writes(calls, bind_points_of(info.stage_flags), info.layout, info.set, writes);
        }
    ),
    command!(
        PFN_vkCmdPushDescriptorSetWithTemplateKHR | vkCmdPushDescriptorSetWithTemplate,
        |calls, template: vk::DescriptorUpdateTemplate, layout: Layout, set: u32, data: *const c_void| {
            push_template(calls, template, layout, set, data);
        }
    ),
    command!(
        PFN_vkCmdPushDescriptorSetWithTemplate2KHR | vkCmdPushDescriptorSetWithTemplate2,
        |calls, info: *const vk::PushDescriptorSetWithTemplateInfoKHR| {
            let info = &*info;
            push_template(calls, info.descriptor_update_template, info.layout, info.set, info.p_data);
        }
    ),
    command!(
        PFN_vkCmdSetDescriptorBufferOffsetsEXT,
        |calls, point: Point, _layout: Layout, first: u32, count: u32, _buffers: *const u32, _offsets: *const u64| {
            calls.push(CommandCall::SetDescriptorBuffers { bind_points: bind_point(point), first, count });
        }
    ),
    command!(PFN_vkCmdSetDescriptorBufferOffsets2EXT, |calls, info: *const vk::SetDescriptorBufferOffsetsInfoEXT| {
        let bind_points = bind_points_of((*info).stage_flags);
        calls.push(CommandCall::SetDescriptorBuffers {
            bind_points,
            first: (*info).first_set,
            count: (*info).set_count,
        });
    }),
    command!(PFN_vkCmdBindDescriptorBufferEmbeddedSamplersEXT, |calls, point: Point, _layout: Layout, set: u32| {
        calls.push(CommandCall::SetDescriptorBuffers { bind_points: bind_point(point), first: set, count: 1 });
    }),
    command!(
        PFN_vkCmdBindDescriptorBufferEmbeddedSamplers2EXT,
        |calls, info: *const vk::BindDescriptorBufferEmbeddedSamplersInfoEXT| {
            let bind_points = bind_points_of((*info).stage_flags);
            calls.push(CommandCall::SetDescriptorBuffers { bind_points, first: (*info).set, count: 1 });
        }
    ),
    command!(PFN_vkCmdPushConstants, |calls,
                                      _layout: Layout,
                                      _stages: vk::ShaderStageFlags,
                                      offset: u32,
                                      size: u32,
                                      values: *const c_void| {
        push_constants(calls, offset, size, values);
    }),
    command!(PFN_vkCmdPushConstants2KHR | vkCmdPushConstants2, |calls, info: *const vk::PushConstantsInfoKHR| {
        push_constants(calls, (*info).offset, (*info).size, (*info).p_values);
    }),
    command!(PFN_vkCmdBindVertexBuffers, |calls,
                                          first: u32,
                                          count: u32,
                                          buffers: *const vk::Buffer,
                                          offsets: *const u64| {
        bind_vertices(calls, first, slice(buffers, count), [offsets, ptr::null(), ptr::null()]);
    }),
    command!(
        PFN_vkCmdBindVertexBuffers2 | vkCmdBindVertexBuffers2EXT,
        |calls,
         first: u32,
         count: u32,
         buffers: *const vk::Buffer,
         offsets: *const u64,
         sizes: *const u64,
         strides: *const u64| {
            bind_vertices(calls, first, slice(buffers, count), [offsets, sizes, strides]);
        }
    ),
    command!(PFN_vkCmdBindIndexBuffer, |calls, buffer: vk::Buffer, offset: u64, index_type: vk::IndexType| {
        bind_indices(calls, buffer, offset, vk::WHOLE_SIZE, index_type);
    }),
    command!(
        PFN_vkCmdBindIndexBuffer2KHR | vkCmdBindIndexBuffer2,
        |calls, buffer: vk::Buffer, offset: u64, size: u64, index_type: vk::IndexType| {
            bind_indices(calls, buffer, offset, size, index_type);
        }
    ),
    command!(
        PFN_vkCmdBindTransformFeedbackBuffersEXT,
        |calls, first: u32, count: u32, buffers: *const vk::Buffer, offsets: *const u64, sizes: *const u64| {
            for (index, buffer) in slice(buffers, count).iter().enumerate() {
                let (offset, size) = (*offsets.add(index), optional(sizes, index).unwrap_or(vk::WHOLE_SIZE));
                calls.push(CommandCall::BindFeedbackBuffer {
                    binding: first + index as u32,
                    buffer: buffer.as_raw(),
                    offset,
                    size,
                });
            }
        }
    ),
];

unsafe fn optional(array: *const u64, index: usize) -> Option<u64> {
    (!array.is_null()).then(|| *array.add(index))
}

unsafe fn bind_sets(calls: Calls, bind_points: u8, first: u32, sets: &[vk::DescriptorSet], offsets: &[u32]) {
    // A handle that is not dispatchable is a transparent u64.
    let sets = slice(sets.as_ptr().cast::<u64>(), sets.len() as u32).into();
    calls.push(CommandCall::BindSets { bind_points, first, sets, dynamic_offsets: offsets.into() });
}

unsafe fn push_writes(calls: Calls, bind_points: u8, layout: Layout, set: u32, writes: &[vk::WriteDescriptorSet]) {
    let writes = writes.iter().filter_map(|write| descriptors::write(write)).collect();
    calls.push(CommandCall::PushDescriptors { bind_points, layout: layout.as_raw(), set, writes });
}

unsafe fn push_template(
    calls: Calls,
    template: vk::DescriptorUpdateTemplate,
    layout: Layout,
    set: u32,
    data: *const c_void,
) {
    let Some(template) = calls.device.tracked().templates.get(&template.as_raw()).cloned() else { return };
    let (bind_points, writes) =
        (bind_point(template.bind_point), descriptors::template_writes(&template, data).collect());
    calls.push(CommandCall::PushDescriptors { bind_points, layout: layout.as_raw(), set, writes });
}

unsafe fn push_constants(calls: Calls, offset: u32, size: u32, values: *const c_void) {
    calls.push(CommandCall::PushConstants {
        offset,
        size,
        checksum: crc32fast::hash(shaders::bytes(values, size as usize)),
    });
}

unsafe fn bind_vertices(calls: Calls, first: u32, buffers: &[vk::Buffer], [offsets, sizes, strides]: [*const u64; 3]) {
    for (index, buffer) in buffers.iter().enumerate() {
        calls.push(CommandCall::BindVertexBuffer {
            binding: first + index as u32,
            buffer: buffer.as_raw(),
            offset: *offsets.add(index),
            size: optional(sizes, index).unwrap_or(vk::WHOLE_SIZE),
            stride: optional(strides, index),
        });
    }
}

unsafe fn bind_indices(calls: Calls, buffer: vk::Buffer, offset: u64, size: u64, index_type: vk::IndexType) {
    calls.push(CommandCall::BindIndexBuffer { buffer: buffer.as_raw(), offset, size, index_type: index_type.as_raw() });
}
