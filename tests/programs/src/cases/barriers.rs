//! Pipeline barriers in both APIs, and the ways to get one wrong.

use crate::{expectation::*, program::Program, toolkit::*};

pub fn programs() -> Vec<Program> {
    let stale = || certain(READ_AFTER_WRITE, "particles").between("simulate", "shade");
    vec![
        program!(barrier2).wrong(stale().at("\"shade\"").after("\"simulate\"").with("count", 1)),
        program!(legacy_barrier).wrong(stale()).both(total("submits", 1)),
        program!(barrier_without_accesses).wrong(stale()),
        program!(barrier_to_another_stage).wrong(stale()),
        program!(barrier_on_half).wrong(certain(READ_AFTER_WRITE, "particles")),
        program!(write_after_read).wrong(certain(WRITE_AFTER_READ, "particles").between("shade", "simulate")),
        program!(write_after_write).wrong(certain(WRITE_AFTER_WRITE, "particles")),
        program!(repeated_hazard).wrong(stale().with("count", 5)),
        program!(layout_transition).wrong(certain(LAYOUT, "texture")).breaks("09600"),
        program!(transition_too_early).wrong(certain(WRITE_AFTER_READ, "texture")),
        program!(discarding_transition).wrong(certain(LOST_CONTENTS, "texture")),
    ]
}

unsafe fn barrier2(gpu: &Gpu, right: bool) {
    let (particles, colors) = (gpu.buffer("particles"), gpu.buffer("colors"));
    gpu.run(|cmd| {
        cmd.write("simulate", particles);
        if right {
            cmd.barrier(particles.barrier(COMPUTE_WRITE, COMPUTE_READ));
        }
        cmd.compute("shade", shaders::TRANSFORM, &[particles.storage(), colors.storage()]);
    });
    gpu.print_checksum(colors);
}

unsafe fn legacy_barrier(gpu: &Gpu, right: bool) {
    let particles = gpu.buffer("particles");
    let frame = gpu.record(GRAPHICS, |cmd| {
        cmd.write("simulate", particles);
        if right {
            cmd.legacy_barrier(particles.barrier(COMPUTE_WRITE, COMPUTE_READ));
        }
        cmd.read("shade", particles);
    });
    frame.legacy_submit();
}

unsafe fn simulate_and_shade(gpu: &Gpu, particles: Buffer, barrier: Barrier) {
    gpu.run(|cmd| {
        cmd.write("simulate", particles);
        cmd.barrier(barrier);
        cmd.read("shade", particles);
    });
}

unsafe fn barrier_without_accesses(gpu: &Gpu, right: bool) {
    let barrier =
        if right { global(COMPUTE_WRITE, COMPUTE_READ) } else { global(EVERYTHING.stages(), EVERYTHING.stages()) };
    simulate_and_shade(gpu, gpu.buffer("particles"), barrier);
}

unsafe fn barrier_to_another_stage(gpu: &Gpu, right: bool) {
    let particles = gpu.buffer("particles");
    simulate_and_shade(
        gpu,
        particles,
        particles.barrier(COMPUTE_WRITE, if right { COMPUTE_READ } else { VERTEX_READ }),
    );
}

unsafe fn barrier_on_half(gpu: &Gpu, right: bool) {
    let (particles, saved) = (gpu.buffer("particles"), gpu.buffer("saved"));
    gpu.run(|cmd| {
        cmd.fill("reset", particles);
        cmd.barrier(if right { particles } else { particles.half(0) }.barrier(CLEAR_WRITE, COPY_READ));
        cmd.copy("save", particles, saved);
    });
}

/// Order alone is enough.
unsafe fn write_after_read(gpu: &Gpu, right: bool) {
    let particles = gpu.buffer("particles");
    gpu.run(|cmd| {
        cmd.read("shade", particles);
        if right {
            cmd.barrier(global(COMPUTE_READ.stages(), COMPUTE_WRITE.stages()));
        }
        cmd.write("simulate", particles);
    });
}

/// Both shaders index by their invocation in the same way, so they certainly meet.
unsafe fn write_after_write(gpu: &Gpu, right: bool) {
    let particles = gpu.buffer("particles");
    let source = "layout(binding = 0) buffer B { uint to[]; }; void main() { to[ID] = ID; }";
    gpu.run(|cmd| {
        cmd.compute("emit", source, &[particles.storage()]);
        if right {
            cmd.barrier(particles.barrier(COMPUTE_WRITE, COMPUTE_WRITE));
        }
        cmd.dispatch("emit again");
    });
}

/// One mistake, made in five frames, is one finding.
unsafe fn repeated_hazard(gpu: &Gpu, right: bool) {
    let particles = gpu.buffer("particles");
    for _ in 0..5 {
        gpu.run(|cmd| {
            cmd.write("simulate", particles);
            if right {
                cmd.barrier(particles.barrier(COMPUTE_WRITE, COMPUTE_READ));
            }
            cmd.read("shade", particles);
        });
        gpu.device.device_wait_idle().unwrap();
    }
}

unsafe fn layout_transition(gpu: &Gpu, right: bool) {
    let texture = gpu.image("texture");
    gpu.run(|cmd| cmd.clear("clear", texture));
    gpu.run(|cmd| {
        let barrier = texture.barrier(CLEAR_WRITE, COMPUTE_SAMPLE);
        cmd.barrier(if right { barrier.to_layout(Layout::SHADER_READ_ONLY_OPTIMAL) } else { barrier });
    });
    gpu.run(|cmd| cmd.sample("shade", texture.in_layout(Layout::SHADER_READ_ONLY_OPTIMAL)));
}

/// A transition writes the image, so it must wait for readers.
unsafe fn transition_too_early(gpu: &Gpu, right: bool) {
    let texture = gpu.image("texture");
    gpu.run(|cmd| {
        cmd.sample("shade", texture);
        let src = if right { COMPUTE_SAMPLE.stages() } else { NOTHING };
        cmd.barrier(texture.barrier(src, CLEAR_WRITE).to_layout(Layout::TRANSFER_DST_OPTIMAL));
        cmd.clear("clear", texture.in_layout(Layout::TRANSFER_DST_OPTIMAL));
    });
}

unsafe fn discarding_transition(gpu: &Gpu, right: bool) {
    let texture = gpu.image("texture");
    gpu.run(|cmd| {
        cmd.clear("clear", texture);
        let old = if right { texture } else { texture.in_layout(Layout::UNDEFINED) };
        cmd.legacy_barrier(old.barrier(CLEAR_WRITE, COMPUTE_SAMPLE).to_layout(Layout::SHADER_READ_ONLY_OPTIMAL));
        cmd.sample("shade", texture.in_layout(Layout::SHADER_READ_ONLY_OPTIMAL));
    });
}
