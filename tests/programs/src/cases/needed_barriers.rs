//! Barriers that look needless or too wide, and are not. Advice on any right form here would break the program.

use crate::{expectation::*, program::Program, toolkit::*};

pub fn programs() -> Vec<Program> {
    let stale = || certain(READ_AFTER_WRITE, "particles");
    let overwritten = || certain(WRITE_AFTER_READ, "particles");
    let stages_alone = |resource, src, dst| advice("wider", resource).narrowed_to(src, dst).optional();
    let (compute, copy) = ("COMPUTE_SHADER / NONE", "COPY / NONE");
    vec![
        program!(guards_next_frame).wrong(overwritten()),
        // Its accesses could go, but not its stages.
        program!(guards_other_buffer).right(stages_alone("table", compute, compute)).wrong(overwritten()),
        program!(chain_of_barriers).wrong(stale()),
        // A semaphore covers all accesses, so here too only the stages are sure to be needed.
        program!(chain_through_semaphore).right(stages_alone(GLOBAL, copy, compute)).wrong(stale()),
        program!(chain_into_signal).right(stages_alone(GLOBAL, compute, copy)).wrong(stale()),
        program!(chain_into_host_wait).right(stages_alone(GLOBAL, compute, copy)).wrong(stale()),
        program!(chain_into_host_barrier).wrong(needless(GLOBAL)),
        program!(chain_into_event).wrong(overwritten()),
        program!(chain_into_render_pass).wrong(certain(WRITE_AFTER_READ, "scene")),
        program!(twice_from_one_line).wrong(stale()),
        program!(guards_second_reader).wrong(stale()),
        program!(guards_distant_reader).wrong(stale()),
        program!(needless_at_times).wrong(needless("particles").with("count", 4)),
        program!(wide_at_times).wrong(stale()),
        program!(edges).wrong(needless("particles")),
        program!(barrier_to_host).wrong(needless("particles")),
        program!(transition_alone).wrong(needless("texture")),
    ]
}

/// Nothing after the last barrier in its frame needs it.
unsafe fn guards_next_frame(gpu: &Gpu, right: bool) {
    let (particles, overlays) = (gpu.buffer("particles"), gpu.buffer("overlays"));
    for frame in 0..3 {
        gpu.run(|cmd| {
            cmd.fill("upload", particles);
            cmd.barrier(particles.barrier(CLEAR_WRITE, COMPUTE_READ));
            cmd.read("shade", particles);
            if right {
                cmd.barrier(global(COMPUTE_READ.stages(), CLEAR_WRITE.stages()));
            }
            cmd.fill("overlay", overlays.part(16 * frame, 16));
        });
    }
}

/// The barrier names a buffer that needs none, but its execution dependency holds for all.
unsafe fn guards_other_buffer(gpu: &Gpu, right: bool) {
    let (particles, table) = (gpu.buffer("particles"), gpu.buffer("table"));
    gpu.run(|cmd| {
        cmd.read("look up", table);
        cmd.read("shade", particles);
        if right {
            cmd.barrier(table.barrier(COMPUTE_READ, COMPUTE_READ));
        }
        cmd.write("simulate", particles);
        cmd.read("look up again", table);
    });
}

/// One makes the write available and the other makes it visible, through a stage that no work uses.
unsafe fn chain_of_barriers(gpu: &Gpu, right: bool) {
    let (particles, link) = (gpu.buffer("particles"), Scope(Stage::BLIT, Access::NONE));
    gpu.run(|cmd| {
        cmd.fill("upload", particles);
        cmd.barrier(particles.barrier(CLEAR_WRITE, link));
        cmd.barrier(particles.barrier(if right { link } else { NOTHING }, COMPUTE_READ));
        cmd.read("shade", particles);
    });
}

/// The barrier carries a semaphore's wait on to the stage that needs it.
unsafe fn chain_through_semaphore(gpu: &Gpu, right: bool) {
    let (particles, simulated) = (gpu.concurrent_buffer("particles"), gpu.binary("simulated"));
    gpu.record(COMPUTE, |cmd| cmd.write("simulate", particles)).signal(simulated).submit();
    let shade = gpu.record(GRAPHICS, |cmd| {
        cmd.copy("unrelated", gpu.buffer("staging"), gpu.buffer("other"));
        if right {
            cmd.barrier(global(COPY_READ.stages(), COMPUTE_READ));
        }
        cmd.read("shade", particles);
    });
    shade.wait(simulated, Stage::COPY).submit();
}

/// The barrier brings the writer into the stages of a semaphore's signal.
unsafe fn simulate_then_signal(gpu: &Gpu, right: bool, particles: Buffer, simulated: Point) {
    let simulate = gpu.record(GRAPHICS, |cmd| {
        cmd.write("simulate", particles);
        if right {
            cmd.barrier(global(COMPUTE_WRITE, COPY_READ.stages()));
        }
        cmd.copy("unrelated", gpu.buffer("staging"), gpu.buffer("other"));
    });
    simulate.signal_after(simulated, Stage::COPY).submit();
}

unsafe fn chain_into_signal(gpu: &Gpu, right: bool) {
    let (particles, simulated) = (gpu.concurrent_buffer("particles"), gpu.binary("simulated"));
    simulate_then_signal(gpu, right, particles, simulated);
    gpu.record(COMPUTE, |cmd| cmd.read("shade", particles)).wait(simulated, Stage::COMPUTE_SHADER).submit();
}

/// The host's wait covers the writer only through the barrier.
unsafe fn chain_into_host_wait(gpu: &Gpu, right: bool) {
    let (particles, simulated) = (gpu.buffer("particles"), (gpu.timeline("simulated"), 1));
    simulate_then_signal(gpu, right, particles, simulated);
    gpu.wait(simulated);
    gpu.run(|cmd| cmd.read("shade", particles));
}

/// Without the first barrier, the second would not show the particles to the host.
unsafe fn chain_into_host_barrier(gpu: &Gpu, right: bool) {
    let (particles, counters) = (gpu.buffer("particles"), gpu.buffer("counters"));
    gpu.run(|cmd| {
        cmd.write("simulate", particles);
        cmd.barrier(global(COMPUTE_WRITE, CLEAR_WRITE.stages())); // needless
        cmd.fill("reset", counters);
        cmd.barrier(global(CLEAR_WRITE, if right { Scope(Stage::HOST, Access::HOST_READ) } else { COPY_READ }));
        if !right {
            cmd.copy("save", counters, gpu.buffer("saved"));
        }
    });
}

unsafe fn chain_into_event(gpu: &Gpu, right: bool) {
    let (particles, shaded) = (gpu.buffer("particles"), gpu.event("shaded"));
    let entries = Entries::new(&[global(COPY_READ.stages(), CLEAR_WRITE.stages())]);
    gpu.run(|cmd| {
        cmd.read("shade", particles);
        if right {
            cmd.barrier(global(COMPUTE_READ.stages(), COPY_READ.stages()));
        }
        gpu.device.cmd_set_event2(cmd.raw, shaded, &entries.info());
        gpu.device.cmd_wait_events2(cmd.raw, &[shaded], &[entries.info()]);
        cmd.fill("reset", particles);
    });
}

/// The render pass's transition waits for the reader only through the barrier.
unsafe fn chain_into_render_pass(gpu: &Gpu, right: bool) {
    let scene = gpu.image("scene");
    let attachments = &[Attachment { layout: Layout::COLOR_ATTACHMENT_OPTIMAL, ..scene.into() }];
    let dependencies = &[(EXTERNAL, VERTEX_READ.stages(), 0, COLOR_WRITE)];
    gpu.run(|cmd| {
        cmd.sample("bloom", scene);
        if right {
            cmd.barrier(global(COMPUTE_SAMPLE.stages(), VERTEX_READ.stages()));
        }
        cmd.render_pass(
            "clear",
            RenderPass { attachments, subpasses: ONE_SUBPASS, dependencies, ..Default::default() },
            |_| (),
        );
    });
}

/// Each occurrence would be needless given the other, but taking the line out removes both.
unsafe fn twice_from_one_line(gpu: &Gpu, right: bool) {
    let particles = gpu.buffer("particles");
    gpu.run(|cmd| {
        cmd.write("simulate", particles);
        for _ in 0..if right { 2 } else { 0 } {
            cmd.barrier(particles.barrier(COMPUTE_WRITE, COMPUTE_READ));
        }
        cmd.read("shade", particles);
    });
}

/// Half of the destination is for a reader in a later submit.
unsafe fn guards_second_reader(gpu: &Gpu, right: bool) {
    let particles = gpu.buffer("particles");
    gpu.run(|cmd| {
        cmd.write("simulate", particles);
        cmd.barrier(particles.barrier(COMPUTE_WRITE, if right { COMPUTE_READ | COPY_READ } else { COMPUTE_READ }));
        cmd.read("shade", particles);
    });
    gpu.run(|cmd| cmd.copy("save", particles, gpu.buffer("saved")));
}

unsafe fn guards_distant_reader(gpu: &Gpu, right: bool) {
    let (particles, log) = (gpu.buffer("particles"), gpu.buffer("log"));
    gpu.run(|cmd| {
        cmd.write("simulate", particles);
        if right {
            cmd.barrier(particles.barrier(COMPUTE_WRITE, COMPUTE_READ));
        }
    });
    (0..64).for_each(|index| gpu.run(|cmd| cmd.fill("log", log.part(4 * index, 4))));
    gpu.run(|cmd| cmd.read("shade", particles));
}

/// The right form uploads in one frame of four, and the wrong form never.
unsafe fn needless_at_times(gpu: &Gpu, right: bool) {
    let particles = gpu.buffer("particles");
    for frame in 0..4 {
        gpu.run(|cmd| {
            cmd.fill("upload", if right && frame == 2 { particles } else { gpu.buffer("other") });
            cmd.barrier(particles.barrier(CLEAR_WRITE, COMPUTE_READ)); // needless
            cmd.read("shade", particles);
        });
        gpu.device.device_wait_idle().unwrap();
    }
}

/// Each frame needs half of the barrier, but not the same half.
unsafe fn wide_at_times(gpu: &Gpu, right: bool) {
    let particles = gpu.buffer("particles");
    for frame in 0..4 {
        gpu.run(|cmd| {
            if frame == 1 {
                cmd.fill("reset", particles)
            } else {
                cmd.write("simulate", particles)
            }
            let src = if right { CLEAR_WRITE | COMPUTE_WRITE } else { COMPUTE_WRITE };
            cmd.barrier(particles.barrier(src, COMPUTE_READ));
            cmd.read("shade", particles);
        });
        gpu.device.device_wait_idle().unwrap();
    }
}

/// The first and the last may guard what the recording does not hold.
unsafe fn edges(gpu: &Gpu, right: bool) {
    let particles = gpu.buffer("particles");
    gpu.run(|cmd| {
        cmd.barrier(global(EVERYTHING, EVERYTHING));
        cmd.read("shade", particles);
        if !right {
            cmd.barrier(particles.barrier(COMPUTE_WRITE, COMPUTE_READ)); // needless
        }
        cmd.read("shade again", particles);
        cmd.legacy_barrier(global(EVERYTHING, EVERYTHING));
    });
}

/// What the host reads through a mapping cannot be seen.
unsafe fn barrier_to_host(gpu: &Gpu, right: bool) {
    let particles = gpu.buffer("particles");
    let reader = if right { Scope(Stage::HOST, Access::HOST_READ) } else { COPY_READ };
    gpu.run(|cmd| {
        cmd.write("simulate", particles);
        cmd.barrier(particles.barrier(COMPUTE_WRITE, reader)); // needless
        cmd.read("shade", gpu.buffer("other"));
    });
}

/// Between two reads, a barrier is needed only if it changes the layout.
unsafe fn transition_alone(gpu: &Gpu, right: bool) {
    let texture = gpu.image("texture");
    let layout = if right { Layout::TRANSFER_SRC_OPTIMAL } else { texture.layout };
    gpu.run(|cmd| {
        cmd.sample("shade", texture);
        cmd.barrier(texture.barrier(COMPUTE_SAMPLE.stages(), COPY_READ).to_layout(layout)); // needless
        cmd.download("save", texture.in_layout(layout));
    });
}
