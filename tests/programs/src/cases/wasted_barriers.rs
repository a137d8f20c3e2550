//! Barriers that really are needless or too wide.

use crate::{expectation::*, program::Program, toolkit::*};

pub fn programs() -> Vec<Program> {
    vec![
        program!(needless_barrier2).wrong(needless(GLOBAL).with("count", 1)),
        program!(needless_legacy_barrier).wrong(needless("particles").with("count", 1)),
        program!(wide_barrier2)
            .wrong(wider("particles").narrowed_to("COPY / TRANSFER_WRITE", "COMPUTE_SHADER / SHADER_STORAGE_READ")),
        program!(wide_legacy_barrier)
            .wrong(wider(GLOBAL).narrowed_to("TRANSFER / TRANSFER_WRITE", "COMPUTE_SHADER / SHADER_READ")),
        program!(wide_transition).wrong(
            wider("scene").narrowed_to(
                "COLOR_ATTACHMENT_OUTPUT / COLOR_ATTACHMENT_WRITE",
                "COMPUTE_SHADER / SHADER_SAMPLED_READ",
            ),
        ),
        program!(coarse_stages)
            .wrong(wider("indices").narrowed_to("COPY / TRANSFER_WRITE", "INDEX_INPUT / INDEX_READ")),
        program!(needless_entry).wrong(needless("table")),
        // Either may go, but not both.
        program!(doubled_barrier).wrong(advice("needless", "particles")),
        program!(barrier_after_semaphore).wrong(needless("particles")),
        program!(two_callers).wrong(needless("particles").with("count", 1)),
        program!(waste_beside_hazard).both(needless("table")).wrong(certain(READ_AFTER_WRITE, "particles")),
    ]
}

unsafe fn needless_barrier2(gpu: &Gpu, right: bool) {
    gpu.run(|cmd| {
        cmd.write("simulate smoke", gpu.buffer("smoke"));
        if !right {
            cmd.barrier(global(COMPUTE_WRITE, COMPUTE_READ)); // needless
        }
        cmd.write("simulate sparks", gpu.buffer("sparks"));
    });
}

unsafe fn needless_legacy_barrier(gpu: &Gpu, right: bool) {
    let particles = gpu.buffer("particles");
    gpu.run(|cmd| {
        cmd.read("shade", particles);
        if !right {
            cmd.legacy_barrier(particles.barrier(COMPUTE_READ, COMPUTE_READ)); // needless
        }
        cmd.read("shade again", particles);
    });
}

unsafe fn wide_barrier2(gpu: &Gpu, right: bool) {
    let particles = gpu.buffer("particles");
    let (src, dst) = if right { (COPY_WRITE, COMPUTE_READ) } else { (EVERYTHING, EVERYTHING) };
    gpu.run(|cmd| {
        cmd.copy("upload", gpu.buffer("staging"), particles);
        cmd.barrier(particles.barrier(src, dst)); // too wide
        cmd.read("shade", particles);
    });
}

/// TRANSFER and SHADER_READ are as narrow as Vulkan 1.0 can be.
unsafe fn wide_legacy_barrier(gpu: &Gpu, right: bool) {
    let particles = gpu.buffer("particles");
    gpu.run(|cmd| {
        cmd.fill("upload", particles);
        cmd.legacy_barrier(global(CLEAR_WRITE, if right { COMPUTE_READ } else { EVERYTHING })); // too wide
        cmd.read("shade", particles);
    });
}

unsafe fn wide_transition(gpu: &Gpu, right: bool) {
    let (scene, layout) = (gpu.image("scene"), Layout::SHADER_READ_ONLY_OPTIMAL);
    let src = if right { COLOR_WRITE } else { EVERYTHING };
    gpu.run(|cmd| {
        cmd.paint("draw", scene);
        cmd.barrier(scene.barrier(src, COMPUTE_SAMPLE).to_layout(layout)); // too wide
        cmd.sample("bloom", scene.in_layout(layout));
    });
}

/// To split TRANSFER or VERTEX_INPUT into synchronization2's parts is not worth a piece of advice.
unsafe fn coarse_stages(gpu: &Gpu, right: bool) {
    let (scene, indices) = (gpu.image("scene"), gpu.buffer("indices"));
    let src = if right { Scope(Stage::TRANSFER, Access::TRANSFER_WRITE) } else { EVERYTHING };
    gpu.run(|cmd| {
        cmd.copy("upload", gpu.buffer("staging"), indices);
        cmd.barrier(indices.barrier(src, Scope(Stage::VERTEX_INPUT, Access::INDEX_READ))); // too wide
        cmd.render("draw", rendering(&scene.cleared()), || {
            cmd.bind_graphics(TRIANGLE, &[]);
            gpu.device.cmd_bind_index_buffer(cmd.raw, indices.raw, 0, vk::IndexType::UINT32);
            gpu.device.cmd_draw_indexed(cmd.raw, 3, 1, 0, 0, 0);
        });
    });
}

/// One call has an entry that is needed, and one that is not.
unsafe fn needless_entry(gpu: &Gpu, right: bool) {
    let (particles, table) = (gpu.buffer("particles"), gpu.buffer("table"));
    let entries = [particles, table].map(|buffer| buffer.barrier(COMPUTE_WRITE, COMPUTE_READ));
    gpu.run(|cmd| {
        cmd.write("simulate", particles);
        cmd.barriers(if right { &entries[..1] } else { &entries }); // needless
        cmd.read("shade", particles);
        cmd.read("look up", table);
    });
}

unsafe fn doubled_barrier(gpu: &Gpu, right: bool) {
    let particles = gpu.buffer("particles");
    gpu.run(|cmd| {
        cmd.write("simulate", particles);
        cmd.barrier(particles.barrier(COMPUTE_WRITE, COMPUTE_READ));
        if !right {
            cmd.barrier(particles.barrier(COMPUTE_WRITE, COMPUTE_READ));
        }
        cmd.read("shade", particles);
    });
}

/// A semaphore has already made the write visible.
unsafe fn barrier_after_semaphore(gpu: &Gpu, right: bool) {
    let (particles, simulated) = (gpu.concurrent_buffer("particles"), gpu.binary("simulated"));
    gpu.record(COMPUTE, |cmd| cmd.write("simulate", particles)).signal(simulated).submit();
    let shade = gpu.record(GRAPHICS, |cmd| {
        cmd.read("look up", gpu.buffer("table"));
        if !right {
            cmd.barrier(particles.barrier(COMPUTE_WRITE, COMPUTE_READ)); // needless
        }
        cmd.read("shade", particles);
    });
    shade.wait(simulated, Stage::COMPUTE_SHADER).submit();
}

/// Both barriers come from one line of the toolkit, through one wrapper. The advice must name the second caller.
unsafe fn two_callers(gpu: &Gpu, right: bool) {
    unsafe fn make_readable(cmd: Commands, buffer: Buffer) {
        cmd.barrier(buffer.barrier(COMPUTE_WRITE, COMPUTE_READ));
    }
    let particles = gpu.buffer("particles");
    gpu.run(|cmd| {
        cmd.write("simulate", particles);
        make_readable(cmd, particles);
        cmd.read("shade", particles);
        if !right {
            make_readable(cmd, particles); // needless
        }
        cmd.read("shade again", particles);
    });
}

/// A hazard silences advice only for its own resources.
unsafe fn waste_beside_hazard(gpu: &Gpu, right: bool) {
    let [particles, table, first, second] = ["particles", "table", "first", "second"].map(|name| gpu.buffer(name));
    gpu.run(|cmd| {
        cmd.write("simulate", particles);
        if right {
            cmd.barrier(particles.barrier(COMPUTE_WRITE, COMPUTE_READ));
        }
        cmd.read("shade", particles);
        cmd.copy("copy", table, first);
        cmd.barrier(table.barrier(COPY_READ, COPY_READ)); // needless
        cmd.copy("copy again", table, second);
    });
}
