//! Command buffers: their allocation, their beginning and end, and their execution by others.

use crate::convert::{Allocator, handles};
use crate::format::{CommandCall, Record};
use crate::hook::Hook;
use crate::raw::slice;
use crate::timing::PassMarker;
use ash::vk::{self, Handle};

pub static HOOKS: &[&Hook] = &[
    succeeded!(PFN_vkCreateCommandPool, |device,
                                         info: *const vk::CommandPoolCreateInfo,
                                         _allocator: Allocator,
                                         out: *mut vk::CommandPool| {
        device.timer.iter().for_each(|timer| timer.add_command_pool(*out, &*info));
    }),
    succeeded!(
        PFN_vkAllocateCommandBuffers,
        |device, info: *const vk::CommandBufferAllocateInfo, out: *mut vk::CommandBuffer| {
            let (pool, handles) = ((*info).command_pool.as_raw(), handles(out, (*info).command_buffer_count));
            device.command_buffers.allocate(pool, &handles);
            if let Some(ability) = device.timer.as_ref().map(|timer| timer.ability(pool)) {
                for &handle in &handles {
                    *device.command_buffers.calls(handle).marker() = PassMarker::new(ability, (*info).level);
                }
            }
            device.write(Record::CommandBuffers { pool, handles });
        }
    ),
    before!((), PFN_vkFreeCommandBuffers, |device,
                                           _raw: vk::Device,
                                           pool: vk::CommandPool,
                                           count: u32,
                                           freed: *const vk::CommandBuffer| {
        for &handle in slice(freed, count) {
            device.command_buffers.free(pool.as_raw(), handle.as_raw());
            device.destroy(handle);
        }
    }),
    before!((), PFN_vkDestroyCommandPool, |device, _raw: vk::Device, pool: vk::CommandPool, _allocator: Allocator| {
        device.command_buffers.destroy_pool(pool.as_raw());
        device.timer.iter().for_each(|timer| timer.remove_command_pool(pool.as_raw()));
        device.destroy(pool);
    }),
    before!(
        vk::Result,
        PFN_vkBeginCommandBuffer,
        |device, handle: vk::CommandBuffer, info: *const vk::CommandBufferBeginInfo| {
            device.calls(handle).encoded.clear();
            if device.timer.is_some() {
                (*device.calls(handle).encoded.marker()).begin((*info).flags, device.process.frame());
            }
        }
    ),
    around!(PFN_vkEndCommandBuffer, |device, next, handle: vk::CommandBuffer| -> vk::Result {
        device.process.note(|| device.calls(handle).end());
        let result = next();
        if result == vk::Result::SUCCESS {
            device.process.note(|| {
                device.write(Record::Calls { handle: handle.as_raw(), calls: device.calls(handle).encoded.bytes() });
            });
        }
        result
    }),
    command!(PFN_vkCmdExecuteCommands, |calls, count: u32, secondaries: *const vk::CommandBuffer| {
        calls.push(CommandCall::Execute { command_buffers: handles(secondaries, count) });
    }),
];
