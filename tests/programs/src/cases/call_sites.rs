//! One line of source that makes different barriers. Advice must hold for all of them.

use crate::{expectation::*, program::Program, toolkit::*};

pub fn programs() -> Vec<Program> {
    let stale = || certain(READ_AFTER_WRITE, "sparks");
    vec![
        program!(legacy_entries_vary).wrong(stale()),
        program!(entry_changes_place).wrong(stale()),
        program!(legacy_entry_changes_place).wrong(stale()),
        program!(one_line_on_two_families).wrong(wider(GLOBAL).with("count", 2).narrowed_to(
            "COLOR_ATTACHMENT_OUTPUT|COMPUTE_SHADER / COLOR_ATTACHMENT_WRITE|SHADER_STORAGE_WRITE",
            "COMPUTE_SHADER / SHADER_SAMPLED_READ|SHADER_STORAGE_READ",
        )),
    ]
}

/// Vulkan 1.0's entries share their stages, so those that one entry does not need may be another's.
unsafe fn legacy_entries_vary(gpu: &Gpu, right: bool) {
    let sparks = gpu.buffer("sparks");
    gpu.run(|cmd| {
        for has_sparks in [false, true] {
            let (smoke, mut entries) = (gpu.buffer("smoke"), Vec::new());
            if has_sparks {
                cmd.write("simulate", sparks);
                entries.extend(right.then_some(sparks.barrier(COMPUTE_WRITE, COPY_READ)));
            }
            cmd.fill("upload", smoke);
            entries.push(smoke.barrier(CLEAR_WRITE, COMPUTE_READ));
            cmd.legacy_barriers(&entries);
            if has_sparks {
                cmd.copy("save", sparks, gpu.buffer("saved"));
            }
            cmd.read("shade", smoke);
        }
    });
}

/// The entry for the sparks is needless while it is the second, and needed once it is the first.
unsafe fn shrinking_list(gpu: &Gpu, right: bool, barriers: impl Fn(Commands, &[Barrier])) {
    let buffers = ["smoke", "sparks"].map(|name| gpu.buffer(name));
    let entries = buffers.map(|buffer| buffer.barrier(CLEAR_WRITE, COPY_READ));
    let later = if right { &entries[1..] } else { &entries[..1] };
    gpu.run(|cmd| {
        for (buffer, entries) in buffers.into_iter().zip([&entries[..], later]) {
            cmd.fill("upload", buffer);
            barriers(cmd, entries);
            cmd.copy("save", buffer, gpu.buffer("saved"));
        }
    });
}

unsafe fn entry_changes_place(gpu: &Gpu, right: bool) {
    shrinking_list(gpu, right, |cmd, entries| cmd.barriers(entries));
}

unsafe fn legacy_entry_changes_place(gpu: &Gpu, right: bool) {
    shrinking_list(gpu, right, |cmd, entries| cmd.legacy_barriers(entries));
}

/// The narrower masks would name a stage that the compute family lacks. The wrong form keeps to the graphics family.
unsafe fn one_line_on_two_families(gpu: &Gpu, right: bool) {
    let (scene, particles) = (gpu.image("scene"), gpu.buffer("particles"));
    for (family, draws) in [(GRAPHICS, true), (if right { COMPUTE } else { GRAPHICS }, false)] {
        let batch = gpu.record(family, |cmd| {
            if draws {
                cmd.paint("draw", scene)
            } else {
                cmd.write("simulate", particles)
            }
            cmd.barrier(global(EVERYTHING, EVERYTHING)); // too wide
            if draws { cmd.sample("bloom", scene) } else { cmd.read("shade", particles) }
        });
        batch.submit();
        gpu.device.device_wait_idle().unwrap();
    }
}
