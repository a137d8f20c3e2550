//! What the host learns by waiting and polling, and its own accesses.

use std::thread;

use ash::ext;

use super::semaphores::simulate_and_shade;
use crate::{expectation::*, program::Program, toolkit::*};

pub fn programs() -> Vec<Program> {
    let stale = || certain(READ_AFTER_WRITE, "particles").between("simulate", "shade");
    // The writer is submitted first but released last, and nothing orders the two, so either may be called the earlier.
    let race = || certain("read-after-write|write-after-read", "particles");
    vec![
        program!(fence_wait).wrong(stale()),
        program!(fence_poll).wrong(race()),
        program!(fence_wait_for_any).wrong(race()),
        program!(fence_wait_that_times_out).wrong(race()),
        program!(fence_reused).wrong(stale()),
        program!(timeline_wait).wrong(stale()),
        program!(timeline_poll).wrong(stale()),
        program!(queue_idle).wrong(stale()),
        program!(device_idle).wrong(stale()),
        program!(host_copy_to_image).wrong(certain(WRITE_AFTER_READ, "texture")),
        program!(host_copy_from_image).wrong(certain(READ_AFTER_WRITE, "texture")),
        program!(host_transition).wrong(certain(WRITE_AFTER_WRITE, "texture")).breaks("09600"),
    ]
}

/// The wrong form waits for the submit before.
unsafe fn fence_wait(gpu: &Gpu, right: bool) {
    let ((simulate, shade), begun, done) = (simulate_and_shade(gpu), gpu.fence("begun"), gpu.fence("done"));
    gpu.record(GRAPHICS, |_| ()).fence(begun).submit();
    simulate.fence(done).legacy_submit();
    gpu.wait_for_fence(if right { done } else { begun });
    shade.submit();
}

/// The wrong form holds the writer back, so that a look at its fence is sure to fail. `wait` gets an earlier submit's
/// fence, and then the writer's.
unsafe fn held_back(gpu: &Gpu, right: bool, wait: impl FnOnce([vk::Fence; 2])) {
    let ((simulate, shade), gate) = (simulate_and_shade(gpu), gpu.timeline("gate"));
    let [begun, done] = [gpu.fence("begun"), gpu.fence("done")];
    gpu.record(GRAPHICS, |_| ()).fence(begun).submit();
    if right {
        gpu.signal((gate, 1));
    }
    simulate.wait((gate, 1), Stage::ALL_COMMANDS).fence(done).submit();
    wait([begun, done]);
    shade.submit();
    if !right {
        gpu.signal((gate, 1));
    }
}

unsafe fn fence_poll(gpu: &Gpu, right: bool) {
    held_back(gpu, right, |[_, done]| {
        while !gpu.device.get_fence_status(done).unwrap() && right {
            thread::yield_now();
        }
    });
}

unsafe fn fence_wait_for_any(gpu: &Gpu, right: bool) {
    held_back(gpu, right, |fences| gpu.device.wait_for_fences(&fences, right, u64::MAX).unwrap());
}

unsafe fn fence_wait_that_times_out(gpu: &Gpu, right: bool) {
    held_back(gpu, right, |[_, done]| {
        let result = gpu.device.wait_for_fences(&[done], true, if right { 60_000_000_000 } else { 1000 });
        assert_eq!(result.is_ok(), right);
    });
}

/// A wait for the fence's first use says nothing of its second.
unsafe fn fence_reused(gpu: &Gpu, right: bool) {
    let ((simulate, shade), done) = (simulate_and_shade(gpu), gpu.fence("done"));
    gpu.record(GRAPHICS, |_| ()).fence(done).submit();
    gpu.wait_for_fence(done);
    gpu.device.reset_fences(&[done]).unwrap();
    simulate.fence(done).submit();
    if right {
        gpu.wait_for_fence(done);
    }
    shade.submit();
}

unsafe fn timeline_wait(gpu: &Gpu, right: bool) {
    let ((simulate, shade), progress) = (simulate_and_shade(gpu), gpu.timeline("progress"));
    gpu.record(GRAPHICS, |_| ()).signal((progress, 1)).submit();
    simulate.signal((progress, 2)).submit();
    gpu.wait((progress, if right { 2 } else { 1 }));
    shade.submit();
}

/// The wrong form polls before the writer is submitted.
unsafe fn timeline_poll(gpu: &Gpu, right: bool) {
    let ((simulate, shade), progress) = (simulate_and_shade(gpu), gpu.timeline("progress"));
    let poll_for = |value| {
        while gpu.device.get_semaphore_counter_value(progress).unwrap() < value {
            thread::yield_now();
        }
    };
    gpu.record(GRAPHICS, |_| ()).signal((progress, 1)).submit();
    poll_for(1);
    simulate.signal((progress, 2)).submit();
    if right {
        poll_for(2);
    }
    shade.submit();
}

unsafe fn queue_idle(gpu: &Gpu, right: bool) {
    let (simulate, shade) = simulate_and_shade(gpu);
    simulate.submit();
    gpu.device.queue_wait_idle(gpu.queues[if right { GRAPHICS } else { COMPUTE } as usize]).unwrap();
    shade.submit();
}

unsafe fn device_idle(gpu: &Gpu, right: bool) {
    let (simulate, shade) = simulate_and_shade(gpu);
    simulate.submit();
    if right {
        gpu.device.device_wait_idle().unwrap();
    }
    shade.submit();
}

/// The host gives it the GENERAL layout.
unsafe fn host_image(gpu: &Gpu) -> (ext::host_image_copy::Device, Image) {
    let (host, info) = (gpu.load(ext::host_image_copy::Device::new), image_info(COLOR_FORMAT));
    let texture = gpu.undefined_image("texture", info.usage(info.usage | vk::ImageUsageFlags::HOST_TRANSFER_EXT));
    let transition = vk::HostImageLayoutTransitionInfoEXT::default().image(texture.raw).new_layout(Layout::GENERAL);
    host.transition_image_layout(&[transition.subresource_range(texture.range())]).unwrap();
    (host, texture.in_layout(Layout::GENERAL))
}

/// The first upload needs no barrier, since a submit makes the host's writes visible.
unsafe fn host_copy_to_image(gpu: &Gpu, right: bool) {
    let ((host, texture), texels) = (host_image(gpu), [7u8; BYTES as usize]);
    let region = vk::MemoryToImageCopyEXT::default().host_pointer(texels.as_ptr().cast());
    let regions = [region.image_subresource(texture.layers()).image_extent(texture.extent())];
    let upload = vk::CopyMemoryToImageInfoEXT::default().dst_image(texture.raw).dst_image_layout(texture.layout);
    host.copy_memory_to_image(&upload.regions(&regions)).unwrap();
    gpu.run(|cmd| cmd.sample("shade", texture));
    if right {
        gpu.device.device_wait_idle().unwrap();
    }
    host.copy_memory_to_image(&upload.regions(&regions)).unwrap();
}

unsafe fn host_copy_from_image(gpu: &Gpu, right: bool) {
    let ((host, texture), mut texels) = (host_image(gpu), [0u8; BYTES as usize]);
    gpu.run(|cmd| {
        cmd.clear("clear", texture);
        cmd.barrier(texture.barrier(CLEAR_WRITE, Scope(Stage::HOST, Access::HOST_READ)));
    });
    if right {
        gpu.device.device_wait_idle().unwrap();
    }
    let region = vk::ImageToMemoryCopyEXT::default().host_pointer(texels.as_mut_ptr().cast());
    let regions = [region.image_subresource(texture.layers()).image_extent(texture.extent())];
    let download = vk::CopyImageToMemoryInfoEXT::default().src_image(texture.raw).src_image_layout(texture.layout);
    host.copy_image_to_memory(&download.regions(&regions)).unwrap();
}

/// A transition writes the image, whoever makes it.
unsafe fn host_transition(gpu: &Gpu, right: bool) {
    let (host, texture) = host_image(gpu);
    gpu.run(|cmd| {
        cmd.clear("clear", texture);
        cmd.barrier(texture.barrier(CLEAR_WRITE, Scope(Stage::HOST, Access::HOST_READ | Access::HOST_WRITE)));
    });
    if right {
        gpu.device.device_wait_idle().unwrap();
    }
    let transition = vk::HostImageLayoutTransitionInfoEXT::default().image(texture.raw).old_layout(texture.layout);
    let transition = transition.new_layout(Layout::TRANSFER_SRC_OPTIMAL).subresource_range(texture.range());
    host.transition_image_layout(&[transition]).unwrap();
}
