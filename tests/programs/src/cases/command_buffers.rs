//! Command buffers that are nested, submitted again, recorded again, or recorded on other threads.

use std::thread;

use crate::{expectation::*, program::Program, toolkit::*};

pub fn programs() -> Vec<Program> {
    let stale = || certain(READ_AFTER_WRITE, "particles");
    vec![
        program!(secondaries).wrong(stale().between("frame / simulate", "frame / shade")),
        program!(secondary_in_rendering).wrong(stale()),
        program!(resubmitted).wrong(certain(WRITE_AFTER_WRITE, "counters").with("count", 3)),
        program!(recorded_again).wrong(stale()),
        program!(recorded_on_threads).wrong(stale().between("simulate", "shade")),
    ]
}

unsafe fn secondary<'a>(gpu: &'a Gpu, commands: impl FnOnce(Commands<'a>)) -> vk::CommandBuffer {
    let inheritance = vk::CommandBufferInheritanceInfo::default();
    let info = vk::CommandBufferBeginInfo::default().inheritance_info(&inheritance);
    gpu.command_buffer(GRAPHICS, vk::CommandBufferLevel::SECONDARY).record(info, commands).raw
}

unsafe fn secondaries(gpu: &Gpu, right: bool) {
    let particles = gpu.buffer("particles");
    let shade = secondary(gpu, |cmd| cmd.read("shade", particles));
    let barrier = secondary(gpu, |cmd| cmd.barrier(particles.barrier(COMPUTE_WRITE, COMPUTE_READ)));
    let simulate = secondary(gpu, |cmd| cmd.write("simulate", particles));
    gpu.run(|cmd| {
        let _label = cmd.label("frame");
        let order = if right { [simulate, barrier, shade] } else { [barrier, simulate, shade] };
        gpu.device.cmd_execute_commands(cmd.raw, &order);
    });
}

unsafe fn secondary_in_rendering(gpu: &Gpu, right: bool) {
    let (scene, particles) = (gpu.image("scene"), gpu.buffer("particles"));
    let formats = vk::CommandBufferInheritanceRenderingInfo::default().color_attachment_formats(&[COLOR_FORMAT]);
    let mut formats = formats.rasterization_samples(scene.samples);
    let inheritance = vk::CommandBufferInheritanceInfo::default().push_next(&mut formats);
    let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE);
    let draws = gpu.command_buffer(GRAPHICS, vk::CommandBufferLevel::SECONDARY);
    draws.record(info.inheritance_info(&inheritance), |cmd| cmd.draw(PULLED_TRIANGLE, &[particles.storage()]));
    gpu.run(|cmd| {
        cmd.write("simulate", particles);
        if right {
            cmd.barrier(particles.barrier(COMPUTE_WRITE, VERTEX_READ));
        }
        let flags = vk::RenderingFlags::CONTENTS_SECONDARY_COMMAND_BUFFERS;
        let execute = || gpu.device.cmd_execute_commands(cmd.raw, &[draws.raw, draws.raw]);
        cmd.render("draw", rendering(&scene.cleared()).flags(flags), execute);
    });
}

/// It races only with itself.
unsafe fn resubmitted(gpu: &Gpu, right: bool) {
    let counters = gpu.buffer("counters");
    let frame = gpu.record(GRAPHICS, |cmd| {
        if right {
            cmd.barrier(counters.barrier(CLEAR_WRITE, CLEAR_WRITE));
        }
        cmd.fill("reset", counters);
    });
    (0..4).for_each(|_| frame.submit());
}

/// Only the last recording counts.
unsafe fn recorded_again(gpu: &Gpu, right: bool) {
    let (particles, other) = (gpu.buffer("particles"), gpu.buffer("other"));
    let cmd = gpu.command_buffer(GRAPHICS, vk::CommandBufferLevel::PRIMARY);
    for written in if right { [particles, other] } else { [other, particles] } {
        cmd.record(Default::default(), |cmd| cmd.write("simulate", written));
    }
    Batch::new(cmd).then(gpu.record(GRAPHICS, |cmd| cmd.read("shade", particles))).submit();
}

/// The order of submission counts, and not that of recording. The threads are gone by then.
unsafe fn recorded_on_threads(gpu: &Gpu, right: bool) {
    let (particles, colors) = (gpu.buffer("particles"), gpu.buffer("colors"));
    let jobs: [&(dyn Fn(Commands) + Sync); 3] = [
        &|cmd| cmd.compute("shade", shaders::TRANSFORM, &[particles.storage(), colors.storage()]),
        &|cmd| cmd.barrier(particles.barrier(COMPUTE_WRITE, COMPUTE_READ)),
        &|cmd| cmd.write("simulate", particles),
    ];
    let [shade, barrier, simulate] = thread::scope(|scope| {
        let threads = jobs.map(|job| scope.spawn(move || gpu.record(GRAPHICS, job).commands[0]));
        threads.map(|thread| Batch::new(thread.join().unwrap()))
    });
    if right { simulate.then(barrier) } else { barrier.then(simulate) }.then(shade).submit();
    gpu.print_checksum(colors);
}
