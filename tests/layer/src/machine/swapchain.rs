//! Swapchains that go out of date, time out or cannot be made.

use std::{thread, time::Duration};

use ash::vk;
use serde_json::{Value, json};

use super::emulation;
use crate::{
    config::CONFIG,
    creation, driver, names,
    queues::{families, loss::unless_lost},
    raw::slice,
    record::{self, strikes},
};

hooks! {
    PFN_vkCreateSwapchainKHR => create_swapchain,
    PFN_vkAcquireNextImageKHR => acquire,
    PFN_vkQueuePresentKHR => present,
}

/// A staged timeout passes no more time than this, to keep tests quick.
const LONGEST_TIMEOUT: Duration = Duration::from_millis(20);

unsafe extern "system" fn create_swapchain(
    device: vk::Device,
    info: *const vk::SwapchainCreateInfoKHR,
    allocator: *const vk::AllocationCallbacks,
    swapchain: *mut vk::SwapchainKHR,
) -> vk::Result {
    if strikes(&CONFIG.swapchain_fails) {
        return vk::Result::ERROR_INITIALIZATION_FAILED;
    }
    let info = &*info;
    record::line(json!({
        "call": "create_swapchain", "width": info.image_extent.width, "height": info.image_extent.height,
        "format": info.image_format.as_raw(), "present_mode": info.present_mode.as_raw(),
    }));
    let create: vk::PFN_vkCreateSwapchainKHR = driver::extension(c"vkCreateSwapchainKHR");
    creation::note(create(device, info, allocator, swapchain), swapchain, 1, Value::Null)
}

fn time_out(timeout: u64) -> vk::Result {
    assert_ne!(timeout, u64::MAX, "an acquire without a timeout never returns while the window is hidden");
    thread::sleep(Duration::from_nanos(timeout).min(LONGEST_TIMEOUT));
    if timeout == 0 { vk::Result::NOT_READY } else { vk::Result::TIMEOUT }
}

/// Only SUCCESS and SUBOPTIMAL acquire an image and signal the semaphore.
unsafe extern "system" fn acquire(
    device: vk::Device,
    swapchain: vk::SwapchainKHR,
    timeout: u64,
    semaphore: vk::Semaphore,
    fence: vk::Fence,
    index: *mut u32,
) -> vk::Result {
    let real: vk::PFN_vkAcquireNextImageKHR = driver::extension(c"vkAcquireNextImageKHR");
    let [hidden, out_of_date, suboptimal] =
        [&CONFIG.acquire_timeout, &CONFIG.acquire_out_of_date, &CONFIG.acquire_suboptimal].map(strikes);
    let result = unless_lost(|| match () {
        () if hidden => time_out(timeout),
        () if out_of_date => vk::Result::ERROR_OUT_OF_DATE_KHR,
        () => match real(device, swapchain, timeout, semaphore, fence, index) {
            vk::Result::SUCCESS if suboptimal => vk::Result::SUBOPTIMAL_KHR,
            result => result,
        },
    });
    record::line(json!({
        "call": "acquire", "semaphore": names::name(semaphore), "timeout": timeout, "result": result.as_raw(),
    }));
    result
}

/// The waits execute whatever the result, so the image is always really presented.
unsafe extern "system" fn present(queue: vk::Queue, info: *const vk::PresentInfoKHR) -> vk::Result {
    let real: vk::PFN_vkQueuePresentKHR = driver::extension(c"vkQueuePresentKHR");
    let info = &*info;
    let waits = slice(info.p_wait_semaphores, info.wait_semaphore_count);
    let presented = unless_lost(|| real(queue, info));
    let [out_of_date, suboptimal] = [&CONFIG.present_out_of_date, &CONFIG.present_suboptimal].map(strikes);
    let result = match presented {
        vk::Result::SUCCESS | vk::Result::SUBOPTIMAL_KHR if out_of_date => vk::Result::ERROR_OUT_OF_DATE_KHR,
        vk::Result::SUCCESS if suboptimal => vk::Result::SUBOPTIMAL_KHR,
        result => result,
    };
    if !info.p_results.is_null() {
        std::slice::from_raw_parts_mut(info.p_results, info.swapchain_count as usize).fill(result);
    }
    let fields = json!({
        "waits": waits.iter().map(|&semaphore| names::name(semaphore)).collect::<Value>(),
        "image": *info.p_image_indices, "result": result.as_raw(),
        "frame_boundary": emulation::frame_boundary(info.p_next),
    });
    families::record_call("present", queue, fields);
    result
}
