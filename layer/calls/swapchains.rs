//! Swapchains, acquires and presents.

use crate::convert::{Allocator, handles};
use crate::device::Device;
use crate::format::{ImageInfo, Record};
use crate::hook::Hook;
use crate::raw::{find, slice};
use ash::vk::{self, Handle, SwapchainKHR as Swapchain};

pub static HOOKS: &[&Hook] = &[
    succeeded!(PFN_vkCreateSwapchainKHR, |device,
                                          info: *const vk::SwapchainCreateInfoKHR,
                                          _allocator: Allocator,
                                          out: *mut Swapchain| {
        created(device, &*info, *out);
    }),
    succeeded!(PFN_vkCreateSharedSwapchainsKHR, |device,
                                                 count: u32,
                                                 infos: *const vk::SwapchainCreateInfoKHR,
                                                 _allocator: Allocator,
                                                 out: *mut Swapchain| {
        slice(infos, count).iter().zip(slice(out, count)).for_each(|(info, &handle)| created(device, info, handle));
    }),
    around!(PFN_vkGetSwapchainImagesKHR, |device,
                                          next,
                                          _raw: vk::Device,
                                          swapchain: Swapchain,
                                          count: *mut u32,
                                          out: *mut vk::Image|
     -> vk::Result {
        let result = next();
        if matches!(result, vk::Result::SUCCESS | vk::Result::INCOMPLETE) && !out.is_null() {
            device.process.note(|| {
                device.write(Record::SwapchainImages { swapchain: swapchain.as_raw(), images: handles(out, *count) });
            });
        }
        result
    }),
    around!(PFN_vkAcquireNextImageKHR, |device,
                                        next,
                                        _raw: vk::Device,
                                        swapchain: Swapchain,
                                        _timeout: u64,
                                        semaphore: vk::Semaphore,
                                        fence: vk::Fence,
                                        index: *mut u32|
     -> vk::Result {
        let info = vk::AcquireNextImageInfoKHR::default().swapchain(swapchain).semaphore(semaphore).fence(fence);
        acquired(device, next(), &info, index)
    }),
    around!(PFN_vkAcquireNextImage2KHR, |device,
                                         next,
                                         _raw: vk::Device,
                                         info: *const vk::AcquireNextImageInfoKHR,
                                         index: *mut u32|
     -> vk::Result { acquired(device, next(), &*info, index) }),
    before!(vk::Result, PFN_vkQueuePresentKHR, |device, queue: vk::Queue, info: *const vk::PresentInfoKHR| {
        let (info, count) = (&*info, (*info).swapchain_count);
        let indices = slice(info.p_image_indices, count).iter().copied();
        let fences = find::<vk::SwapchainPresentFenceInfoEXT>(info.p_next);
        device.write_now(Record::Present {
            queue: queue.as_raw(),
            waits: handles(info.p_wait_semaphores, info.wait_semaphore_count),
            images: handles(info.p_swapchains, count).into_iter().zip(indices).collect(),
            fences: fences.map_or(Vec::new(), |it| handles(it.p_fences, it.swapchain_count)),
            stack: device.stack(),
        });
    }),
    destroy!(PFN_vkDestroySwapchainKHR, Swapchain),
];

fn created(device: &Device, info: &vk::SwapchainCreateInfoKHR, swapchain: Swapchain) {
    let image = ImageInfo {
        handle: swapchain.as_raw(),
        format: info.image_format.as_raw(),
        extent: [info.image_extent.width, info.image_extent.height, 1],
        mips: 1,
        layers: info.image_array_layers,
        usage: info.image_usage.as_raw(),
        is_concurrent: info.image_sharing_mode == vk::SharingMode::CONCURRENT,
        stack: device.stack(),
        ..ImageInfo::default()
    };
    device.write(Record::Swapchain { image });
}

unsafe fn acquired(
    device: &Device,
    result: vk::Result,
    info: &vk::AcquireNextImageInfoKHR,
    index: *const u32,
) -> vk::Result {
    if matches!(result, vk::Result::SUCCESS | vk::Result::SUBOPTIMAL_KHR) {
        let (swapchain, semaphore, fence) = (info.swapchain.as_raw(), info.semaphore.as_raw(), info.fence.as_raw());
        device.process.note(|| {
            device.write(Record::Acquire { swapchain, index: *index, semaphore, fence, stack: device.stack() });
        });
    }
    result
}
