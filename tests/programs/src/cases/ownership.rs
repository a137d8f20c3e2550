//! Exclusive resources that move between queue families.

use crate::{expectation::*, program::Program, toolkit::*};

pub fn programs() -> Vec<Program> {
    let foreign = |resource| certain(OWNERSHIP, resource);
    vec![
        program!(buffer_transfer).wrong(foreign("particles")),
        program!(acquire_without_release).wrong(foreign("particles")).breaks("03879"),
        program!(release_without_acquire).wrong(foreign("particles")),
        program!(image_transfer).wrong(foreign("texture")),
        program!(concurrent_sharing).wrong(foreign("particles")),
        program!(overwritten_without_transfer).wrong(possible(OWNERSHIP, "particles")),
    ]
}

/// Runs one job on the graphics queue, and then another on the compute queue.
unsafe fn hand_over(gpu: &Gpu, first: impl FnOnce(Commands), second: impl FnOnce(Commands)) {
    let handed_over = gpu.binary("handed over");
    gpu.record(GRAPHICS, first).signal(handed_over).submit();
    gpu.record(COMPUTE, second).wait(handed_over, Stage::ALL_COMMANDS).submit();
}

unsafe fn move_particles(gpu: &Gpu, particles: Buffer, release: bool, acquire: bool) {
    let first = |cmd: Commands| {
        cmd.fill("upload", particles);
        if release {
            cmd.barrier(particles.barrier(CLEAR_WRITE, NOTHING).families(GRAPHICS, COMPUTE));
        }
    };
    hand_over(gpu, first, |cmd| {
        if acquire {
            cmd.barrier(particles.barrier(NOTHING, COMPUTE_READ).families(GRAPHICS, COMPUTE));
        }
        cmd.read("shade", particles);
    });
}

unsafe fn buffer_transfer(gpu: &Gpu, right: bool) {
    move_particles(gpu, gpu.buffer("particles"), right, right);
}

unsafe fn acquire_without_release(gpu: &Gpu, right: bool) {
    move_particles(gpu, gpu.buffer("particles"), right, true);
}

unsafe fn release_without_acquire(gpu: &Gpu, right: bool) {
    move_particles(gpu, gpu.buffer("particles"), true, right);
}

unsafe fn concurrent_sharing(gpu: &Gpu, right: bool) {
    move_particles(gpu, if right { gpu.concurrent_buffer("particles") } else { gpu.buffer("particles") }, false, false);
}

/// Both halves name the transition, which happens once. The wrong form makes the transition alone.
unsafe fn image_transfer(gpu: &Gpu, right: bool) {
    let (texture, layout) = (gpu.image("texture"), Layout::SHADER_READ_ONLY_OPTIMAL);
    let (top, bottom) = (Scope(Stage::TOP_OF_PIPE, Access::NONE), Scope(Stage::BOTTOM_OF_PIPE, Access::NONE));
    let first = |cmd: Commands| {
        cmd.clear("clear", texture);
        let transition = texture.barrier(CLEAR_WRITE, bottom).to_layout(layout);
        cmd.legacy_barrier(if right { transition.families(GRAPHICS, COMPUTE) } else { transition });
    };
    hand_over(gpu, first, |cmd| {
        if right {
            cmd.legacy_barrier(texture.barrier(top, COMPUTE_SAMPLE).to_layout(layout).families(GRAPHICS, COMPUTE));
        }
        cmd.sample("shade", texture.in_layout(layout));
    });
}

/// What is wholly overwritten needs no transfer. A fill is sure to do that, and a shader is not.
unsafe fn overwritten_without_transfer(gpu: &Gpu, right: bool) {
    let particles = gpu.buffer("particles");
    let overwrite = |cmd: Commands| if right { cmd.fill("reset", particles) } else { cmd.write("reset", particles) };
    hand_over(gpu, |cmd| cmd.fill("upload", particles), overwrite);
}
