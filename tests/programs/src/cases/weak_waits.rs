//! Waits of the host that seem to make a barrier needless, and do not.

use std::thread;

use crate::{
    expectation::*,
    program::{Machine, Program},
    toolkit::*,
};

pub fn programs() -> Vec<Program> {
    let stale = || certain(READ_AFTER_WRITE, "particles").between("upload", "shade");
    vec![
        program!(poll_that_succeeded).wrong(needless("particles")),
        program!(wait_of_no_time).wrong(needless("particles")),
        program!(wait_on_another_thread).wrong(needless("particles")),
        program!(ten_polls_later).wrong(needless("particles")),
        program!(wait_for_an_old_value).wrong(stale()),
        program!(wait_for_sparse_binding).on(Machine::Driver).both(unseen("sparse_memory").optional()).wrong(stale()),
    ]
}

/// The barrier is needless if `wait` is sure to block until the fence signals, in every run.
unsafe fn barrier_after_host(gpu: &Gpu, wait: impl FnOnce(vk::Fence)) {
    let (particles, done) = (gpu.buffer("particles"), gpu.fence("done"));
    gpu.record(GRAPHICS, |cmd| cmd.write("simulate", particles)).fence(done).submit();
    wait(done);
    gpu.run(|cmd| {
        cmd.barrier(particles.barrier(COMPUTE_WRITE, COMPUTE_READ)); // needless
        cmd.read("shade", particles);
    });
}

unsafe fn poll_that_succeeded(gpu: &Gpu, right: bool) {
    barrier_after_host(gpu, |done| match right {
        true => while !gpu.device.get_fence_status(done).unwrap() {},
        false => gpu.wait_for_fence(done),
    });
}

/// A wait with a timeout of zero is a poll.
unsafe fn wait_of_no_time(gpu: &Gpu, right: bool) {
    barrier_after_host(gpu, |done| {
        while gpu.device.wait_for_fences(&[done], true, if right { 0 } else { u64::MAX }).is_err() {}
    });
}

/// A recording cannot show whether the submitting thread waited for the waiting one.
unsafe fn wait_on_another_thread(gpu: &Gpu, right: bool) {
    barrier_after_host(gpu, |done| match right {
        true => thread::scope(|scope| drop(scope.spawn(|| gpu.wait_for_fence(done)))),
        false => gpu.wait_for_fence(done),
    });
}

/// Uploads the particles, with a barrier or without, and shades them after `between`.
unsafe fn upload_and_shade(gpu: &Gpu, has_barrier: bool, between: impl FnOnce()) {
    let particles = gpu.buffer("particles");
    gpu.run(|cmd| {
        cmd.fill("upload", particles);
        if has_barrier {
            cmd.barrier(particles.barrier(CLEAR_WRITE, COMPUTE_READ)); // needless
        }
    });
    between();
    gpu.run(|cmd| cmd.read("shade", particles));
}

/// Every one of them could fail in another run. So could a wait with a short timeout.
unsafe fn ten_polls_later(gpu: &Gpu, right: bool) {
    upload_and_shade(gpu, true, || {
        for _ in 0..10 {
            let done = gpu.fence("done");
            gpu.record(GRAPHICS, |cmd| cmd.fill("log", gpu.buffer("log"))).fence(done).submit();
            while gpu.device.wait_for_fences(&[done], true, if right { 500_000_000 } else { u64::MAX }).is_err() {}
        }
    });
}

/// The value was signalled before the upload, however many have followed it.
unsafe fn wait_for_an_old_value(gpu: &Gpu, right: bool) {
    let (progress, idle) = (gpu.timeline("progress"), gpu.record(GRAPHICS, |_| ()));
    let signal = |value| idle.clone().signal((progress, value)).submit();
    (1..10).for_each(signal);
    upload_and_shade(gpu, right, || {
        gpu.run(|cmd| cmd.fill("log", gpu.buffer("log")));
        (10..=300).for_each(signal);
        gpu.wait((progress, 1));
    });
}

/// Unlike a submit's signal, that of a sparse binding does not wait for the queue's earlier command buffers.
unsafe fn wait_for_sparse_binding(gpu: &Gpu, right: bool) {
    upload_and_shade(gpu, right, || {
        let bound = [gpu.timeline("bound")];
        let mut values = vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&[1]);
        let info = vk::BindSparseInfo::default().signal_semaphores(&bound).push_next(&mut values);
        gpu.device.queue_bind_sparse(gpu.queues[0], &[info], vk::Fence::null()).unwrap();
        gpu.wait((bound[0], 1));
    });
}
