//! Buffers, images, their views and their memory.

use crate::convert::{Allocator, images};
use crate::device::Device;
use crate::format::{BufferInfo, ImageInfo, Record};
use crate::hook::Hook;
use crate::raw::{find, slice};
use ash::vk::{self, Handle};

pub static HOOKS: &[&Hook] = &[
    succeeded!(PFN_vkCreateBuffer, |device,
                                    info: *const vk::BufferCreateInfo,
                                    _allocator: Allocator,
                                    out: *mut vk::Buffer| {
        let info = &*info;
        let usage2 = find::<vk::BufferUsageFlags2CreateInfoKHR>(info.p_next);
        device.write(Record::Buffer(BufferInfo {
            handle: (*out).as_raw(),
            size: info.size,
            usage: usage2.map_or(info.usage.as_raw().into(), |it| it.usage.as_raw()),
            flags: info.flags.as_raw(),
            is_concurrent: info.sharing_mode == vk::SharingMode::CONCURRENT,
            stack: device.stack(),
        }));
    }),
    succeeded!(PFN_vkCreateImage, |device,
                                   info: *const vk::ImageCreateInfo,
                                   _allocator: Allocator,
                                   out: *mut vk::Image| {
        let info = &*info;
        let stencil = find::<vk::ImageStencilUsageCreateInfo>(info.p_next);
        device.write(Record::Image(ImageInfo {
            handle: (*out).as_raw(),
            format: info.format.as_raw(),
            extent: [info.extent.width, info.extent.height, info.extent.depth],
            mips: info.mip_levels,
            layers: info.array_layers,
            usage: info.usage.as_raw() | stencil.map_or(0, |it| it.stencil_usage.as_raw()),
            flags: info.flags.as_raw(),
            is_concurrent: info.sharing_mode == vk::SharingMode::CONCURRENT,
            is_linear: info.tiling == vk::ImageTiling::LINEAR,
            initial_layout: info.initial_layout.as_raw(),
            stack: device.stack(),
        }));
    }),
    succeeded!(PFN_vkCreateBufferView, |device,
                                        info: *const vk::BufferViewCreateInfo,
                                        _allocator: Allocator,
                                        out: *mut vk::BufferView| {
        let vk::BufferViewCreateInfo { buffer, offset, range, .. } = *info;
        device.write(Record::BufferView { handle: (*out).as_raw(), buffer: buffer.as_raw(), offset, size: range });
    }),
    succeeded!(PFN_vkCreateImageView, |device,
                                       info: *const vk::ImageViewCreateInfo,
                                       _allocator: Allocator,
                                       out: *mut vk::ImageView| {
        device.write(Record::ImageView {
            handle: (*out).as_raw(),
            image: (*info).image.as_raw(),
            view_type: (*info).view_type.as_raw(),
            range: images::range(&(*info).subresource_range),
        });
    }),
    succeeded!(
        PFN_vkCreateAccelerationStructureKHR,
        |device,
         info: *const vk::AccelerationStructureCreateInfoKHR,
         _allocator: Allocator,
         out: *mut vk::AccelerationStructureKHR| {
            let vk::AccelerationStructureCreateInfoKHR { buffer, offset, size, .. } = *info;
            device.write(Record::AccelerationStructure {
                handle: (*out).as_raw(),
                buffer: buffer.as_raw(),
                offset,
                size,
            });
        }
    ),
    succeeded!(PFN_vkBindBufferMemory, |device, buffer: vk::Buffer, memory: vk::DeviceMemory, offset: u64| {
        bind_buffer(device, buffer, memory, offset);
    }),
    succeeded!(
        PFN_vkBindBufferMemory2 | vkBindBufferMemory2KHR,
        |device, count: u32, infos: *const vk::BindBufferMemoryInfo| {
            slice(infos, count)
                .iter()
                .for_each(|info| bind_buffer(device, info.buffer, info.memory, info.memory_offset));
        }
    ),
    succeeded!(PFN_vkBindImageMemory, |device, image: vk::Image, memory: vk::DeviceMemory, offset: u64| {
        bind_image(device, &vk::BindImageMemoryInfo::default().image(image).memory(memory).memory_offset(offset));
    }),
    succeeded!(
        PFN_vkBindImageMemory2 | vkBindImageMemory2KHR,
        |device, count: u32, infos: *const vk::BindImageMemoryInfo| {
            slice(infos, count).iter().for_each(|info| bind_image(device, info));
        }
    ),
    around!(
        PFN_vkGetBufferDeviceAddress | vkGetBufferDeviceAddressKHR | vkGetBufferDeviceAddressEXT,
        |device, next, _raw: vk::Device, info: *const vk::BufferDeviceAddressInfo| -> u64 {
            let address = next();
            device.process.note(|| device.write(Record::BufferAddress { buffer: (*info).buffer.as_raw(), address }));
            address
        }
    ),
    destroy!(PFN_vkDestroyBuffer, vk::Buffer),
    destroy!(PFN_vkDestroyImage, vk::Image),
    destroy!(PFN_vkDestroyBufferView, vk::BufferView),
    destroy!(PFN_vkDestroyImageView, vk::ImageView),
    destroy!(PFN_vkDestroyAccelerationStructureKHR, vk::AccelerationStructureKHR),
    destroy!(PFN_vkFreeMemory, vk::DeviceMemory),
];

fn bind<H: Handle>(device: &Device, handle: H, memory: u64, offset: u64, size: u64) {
    device.write(Record::BindMemory { kind: H::TYPE.as_raw(), handle: handle.as_raw(), memory, offset, size });
}

unsafe fn bind_buffer(device: &Device, buffer: vk::Buffer, memory: vk::DeviceMemory, offset: u64) {
    let mut required = vk::MemoryRequirements::default();
    if let Some(ask) = device.function::<vk::PFN_vkGetBufferMemoryRequirements>(&[c"vkGetBufferMemoryRequirements"]) {
        ask(device.raw, buffer, &mut required);
    }
    bind(device, buffer, memory.as_raw(), offset, required.size);
}

unsafe fn bind_image(device: &Device, info: &vk::BindImageMemoryInfo) {
    let swapchain = find::<vk::BindImageMemorySwapchainInfoKHR>(info.p_next).filter(|it| !it.swapchain.is_null());
    if let Some(it) = swapchain {
        // The memory is the presentation engine's, which uses it too. Each of its images stands for one byte of it.
        device.write(Record::Shared { kind: vk::ObjectType::DEVICE_MEMORY.as_raw(), handle: it.swapchain.as_raw() });
        return bind(device, info.image, it.swapchain.as_raw(), it.image_index.into(), 1);
    }
    let mut required = vk::MemoryRequirements2::default();
    if let Some(plane) = find::<vk::BindImagePlaneMemoryInfo>(info.p_next) {
        let mut plane = vk::ImagePlaneMemoryRequirementsInfo::default().plane_aspect(plane.plane_aspect);
        let question = vk::ImageMemoryRequirementsInfo2::default().image(info.image).push_next(&mut plane);
        let spellings = [c"vkGetImageMemoryRequirements2KHR", c"vkGetImageMemoryRequirements2"];
        if let Some(ask) = device.function::<vk::PFN_vkGetImageMemoryRequirements2>(&spellings) {
            ask(device.raw, &question, &mut required);
        }
    } else if let Some(ask) =
        device.function::<vk::PFN_vkGetImageMemoryRequirements>(&[c"vkGetImageMemoryRequirements"])
    {
        ask(device.raw, info.image, &mut required.memory_requirements);
    }
    bind(device, info.image, info.memory.as_raw(), info.memory_offset, required.memory_requirements.size);
}
