//! Several devices, several processes, and a program that does not clean up.

use std::{env, process};

use crate::{
    expectation::*,
    program::{Machine, Program},
    toolkit::*,
};

pub fn programs() -> Vec<Program> {
    let stale = || certain(READ_AFTER_WRITE, "particles");
    vec![
        program!(two_devices).on(Machine::Driver).both(total("devices", 2).with("processes", 1)).wrong(stale()),
        program!(child_process).both(total("devices", 2).with("processes", 2)).wrong(stale()),
        program!(exit_without_destroying).wrong(stale()),
    ]
}

/// One device's barrier, or its wait, does nothing for the other.
unsafe fn two_devices(gpu: &Gpu, right: bool) {
    let second = Gpu::new();
    let (particles, cells) = (second.buffer("particles"), gpu.buffer("cells"));
    second.run(|cmd| cmd.write("simulate", particles));
    gpu.run(|cmd| {
        cmd.write("simulate", cells);
        cmd.barrier(global(COMPUTE_WRITE, COMPUTE_READ));
        cmd.read("shade", cells);
    });
    if right { &second } else { gpu }.device.device_wait_idle().unwrap();
    second.run(|cmd| cmd.read("shade", particles));
}

/// The mistake is the child's.
unsafe fn child_process(gpu: &Gpu, right: bool) {
    gpu.run(|cmd| cmd.write("simulate", gpu.buffer("cells")));
    let mut child = process::Command::new(env::current_exe().unwrap());
    // Validation would have both write to one log.
    child.env_remove("VK_LAYER_LOG_FILENAME").args(["legacy_barrier", if right { "right" } else { "wrong" }]);
    assert!(child.status().unwrap().success());
}

unsafe fn exit_without_destroying(gpu: &Gpu, right: bool) {
    let particles = gpu.buffer("particles");
    gpu.run(|cmd| cmd.fill("upload", particles));
    if right {
        gpu.device.device_wait_idle().unwrap();
    }
    gpu.run(|cmd| cmd.read("shade", particles));
    gpu.device.device_wait_idle().unwrap();
    process::exit(0);
}
