//! A Vulkan layer that breaks a program on purpose, to see which checkers below it notice.
//!
//! It drops each entry of `vkCmdPipelineBarrier` and `vkCmdPipelineBarrier2` that changes no layout and no owner, and
//! the whole call if none is left. The other entries keep their transitions, and lose their masks. Events,
//! semaphores and subpass dependencies stay.
//!
//! # Safety
//!
//! Every `unsafe fn` here is a Vulkan entry point or reads the arguments of one. They share one contract, the valid
//! usage of that command: handles are live, and pointers lead to as many valid elements as their counts say.
#![allow(unsafe_op_in_unsafe_fn, reason = "the contract above covers every operation in an entry point")]

mod chain;
#[macro_use]
#[allow(dead_code, reason = "the other layers use the rest")]
#[path = "../../../../layer/raw.rs"]
mod raw;

use std::ffi::{CStr, c_char};

use ash::vk;

hooks! {
    PFN_vkGetInstanceProcAddr => get_instance_proc_addr,
    PFN_vkGetDeviceProcAddr => get_device_proc_addr,
    PFN_vkCreateInstance => chain::create_instance,
    PFN_vkCreateDevice => chain::create_device,
    PFN_vkCmdPipelineBarrier => pipeline_barrier,
    PFN_vkCmdPipelineBarrier2 => pipeline_barrier2,
}

unsafe fn own_function(name: *const c_char) -> vk::PFN_vkVoidFunction {
    hook(CStr::from_ptr(name).to_string_lossy().trim_end_matches("KHR"))
}

/// Never handed out itself: in a program that links the loader, this name's address would be the loader's function.
#[unsafe(no_mangle)]
unsafe extern "system" fn vkGetInstanceProcAddr(instance: vk::Instance, name: *const c_char) -> vk::PFN_vkVoidFunction {
    get_instance_proc_addr(instance, name)
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vkGetDeviceProcAddr(device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
    get_device_proc_addr(device, name)
}

unsafe extern "system" fn get_instance_proc_addr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    own_function(name).or_else(|| chain::next_instance_function(instance, name))
}

unsafe extern "system" fn get_device_proc_addr(device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
    let next = (chain::below(device).get_proc_addr)(device, name);
    next.and(own_function(name)).or(next)
}

/// The buffer entries and the image entries that stay. The two barrier APIs give their fields the same names.
macro_rules! kept {
    ($buffers:expr, $images:expr) => {{
        let (mut buffers, mut images) = ($buffers.to_vec(), $images.to_vec());
        buffers.retain(|entry| entry.src_queue_family_index != entry.dst_queue_family_index);
        images.retain(|entry| {
            entry.src_queue_family_index != entry.dst_queue_family_index || entry.old_layout != entry.new_layout
        });
        buffers.iter_mut().for_each(|entry| (entry.src_access_mask, entry.dst_access_mask) = Default::default());
        images.iter_mut().for_each(|entry| (entry.src_access_mask, entry.dst_access_mask) = Default::default());
        (!buffers.is_empty() || !images.is_empty()).then_some((buffers, images))
    }};
}

unsafe extern "system" fn pipeline_barrier(
    commands: vk::CommandBuffer,
    _: vk::PipelineStageFlags,
    _: vk::PipelineStageFlags,
    flags: vk::DependencyFlags,
    _: u32,
    global: *const vk::MemoryBarrier,
    buffer_count: u32,
    buffers: *const vk::BufferMemoryBarrier,
    image_count: u32,
    images: *const vk::ImageMemoryBarrier,
) {
    if let Some((buffers, images)) = kept!(raw::slice(buffers, buffer_count), raw::slice(images, image_count)) {
        let (buffer_count, image_count) = (buffers.len() as u32, images.len() as u32);
        let (buffers, images) = (buffers.as_ptr(), images.as_ptr());
        let (source, destination) = (vk::PipelineStageFlags::TOP_OF_PIPE, vk::PipelineStageFlags::BOTTOM_OF_PIPE);
        let next = chain::below(commands).pipeline_barrier;
        next(commands, source, destination, flags, 0, global, buffer_count, buffers, image_count, images);
    }
}

unsafe extern "system" fn pipeline_barrier2(commands: vk::CommandBuffer, info: *const vk::DependencyInfo) {
    let buffers = raw::slice((*info).p_buffer_memory_barriers, (*info).buffer_memory_barrier_count);
    let images = raw::slice((*info).p_image_memory_barriers, (*info).image_memory_barrier_count);
    if let Some((mut buffers, mut images)) = kept!(buffers, images) {
        buffers.iter_mut().for_each(|entry| (entry.src_stage_mask, entry.dst_stage_mask) = Default::default());
        images.iter_mut().for_each(|entry| (entry.src_stage_mask, entry.dst_stage_mask) = Default::default());
        let info = (*info).memory_barriers(&[]).buffer_memory_barriers(&buffers).image_memory_barriers(&images);
        chain::below(commands).pipeline_barrier2.expect("the program called it")(commands, &info);
    }
}
