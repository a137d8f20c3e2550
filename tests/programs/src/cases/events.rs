//! Events, in both APIs and from the host.

use crate::{expectation::*, program::Program, toolkit::*};

pub fn programs() -> Vec<Program> {
    let stale = || certain(READ_AFTER_WRITE, "particles").between("simulate", "shade");
    vec![
        program!(event2).wrong(stale()),
        program!(legacy_event).wrong(stale()),
        // Validation does not follow an event from one submit to the next.
        program!(event_across_submits).misjudged_by_validation().wrong(stale()),
        program!(event_set_by_host).wrong(stale()),
        program!(work_between_set_and_wait).wrong(certain(READ_AFTER_WRITE, "particles")),
    ]
}

/// An event covers only what came before it was set.
unsafe fn event2(gpu: &Gpu, right: bool) {
    let (particles, simulated) = (gpu.buffer("particles"), gpu.event("simulated"));
    let entries = Entries::new(&[particles.barrier(COMPUTE_WRITE, COMPUTE_READ)]);
    gpu.run(|cmd| {
        if right {
            cmd.write("simulate", particles);
        }
        gpu.device.cmd_set_event2(cmd.raw, simulated, &entries.info());
        if !right {
            cmd.write("simulate", particles);
        }
        gpu.device.cmd_wait_events2(cmd.raw, &[simulated], &[entries.info()]);
        cmd.read("shade", particles);
        gpu.device.cmd_reset_event2(cmd.raw, simulated, Stage::ALL_COMMANDS);
    });
}

unsafe fn legacy_wait(cmd: Commands, event: vk::Event, barrier: Barrier) {
    let Entries { memory, buffers, images } = Entries::legacy(&[barrier]);
    let (src, dst) = (barrier.src.legacy_stages(), barrier.dst.legacy_stages());
    cmd.gpu.device.cmd_wait_events(cmd.raw, &[event], src, dst, &memory, &buffers, &images);
}

/// The wrong form sets the event after a stage that the writer does not have.
unsafe fn legacy_event(gpu: &Gpu, right: bool) {
    let (particles, simulated) = (gpu.buffer("particles"), gpu.event("simulated"));
    let src = if right { COMPUTE_WRITE } else { COPY_WRITE };
    gpu.run(|cmd| {
        cmd.write("simulate", particles);
        gpu.device.cmd_set_event(cmd.raw, simulated, src.legacy_stages());
        legacy_wait(cmd, simulated, particles.barrier(src, COMPUTE_READ));
        cmd.read("shade", particles);
        gpu.device.cmd_reset_event(cmd.raw, simulated, vk::PipelineStageFlags::ALL_COMMANDS);
    });
}

/// The host resets the event between frames. The wrong form's dependency has no accesses.
unsafe fn event_across_submits(gpu: &Gpu, right: bool) {
    let (particles, simulated) = (gpu.buffer("particles"), gpu.event("simulated"));
    let entries = Entries::new(&[global(if right { COMPUTE_WRITE } else { COMPUTE_WRITE.stages() }, COMPUTE_READ)]);
    for _ in 0..3 {
        gpu.run(|cmd| {
            cmd.write("simulate", particles);
            gpu.device.cmd_set_event2(cmd.raw, simulated, &entries.info());
        });
        gpu.run(|cmd| {
            gpu.device.cmd_wait_events2(cmd.raw, &[simulated], &[entries.info()]);
            cmd.read("shade", particles);
        });
        gpu.device.device_wait_idle().unwrap();
        gpu.device.reset_event(simulated).unwrap();
    }
}

/// Such an event orders only what the host has seen finish.
unsafe fn event_set_by_host(gpu: &Gpu, right: bool) {
    let (particles, ready, done) = (gpu.buffer("particles"), gpu.event("ready"), gpu.fence("done"));
    gpu.record(GRAPHICS, |cmd| cmd.write("simulate", particles)).fence(done).submit();
    if right {
        gpu.wait_for_fence(done);
    }
    gpu.device.set_event(ready).unwrap();
    gpu.run(|cmd| {
        legacy_wait(cmd, ready, global(Scope(Stage::HOST, Access::HOST_WRITE), COMPUTE_READ));
        cmd.read("shade", particles);
    });
}

/// Only what follows the wait is held back.
unsafe fn work_between_set_and_wait(gpu: &Gpu, right: bool) {
    let (particles, table, simulated) = (gpu.buffer("particles"), gpu.buffer("table"), gpu.event("simulated"));
    let entries = Entries::new(&[global(COMPUTE_WRITE, COMPUTE_READ)]);
    gpu.run(|cmd| {
        cmd.write("simulate", particles);
        gpu.device.cmd_set_event2(cmd.raw, simulated, &entries.info());
        cmd.read("meanwhile", if right { table } else { particles });
        gpu.device.cmd_wait_events2(cmd.raw, &[simulated], &[entries.info()]);
        cmd.read("shade", particles);
    });
}
