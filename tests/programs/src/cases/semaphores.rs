//! Semaphores between two queues, through both submit calls.

use ash::khr;

use crate::{
    expectation::*,
    program::{Machine, Program},
    toolkit::*,
};

pub fn programs() -> Vec<Program> {
    let stale = || certain(READ_AFTER_WRITE, "particles").between("simulate", "shade");
    vec![
        program!(binary_semaphore).wrong(stale()).both(total("submits", 2)),
        program!(legacy_binary_semaphore).wrong(stale()),
        program!(signal_stage).wrong(stale()),
        program!(timeline_semaphore).wrong(stale()),
        program!(legacy_timeline_semaphore).wrong(stale()),
        program!(wait_before_signal).on(Machine::LateCompute).wrong(stale()),
        program!(host_signal).on(Machine::LateCompute).wrong(stale()),
        program!(query_behind_host_signal).on(Machine::LateCompute),
        program!(batches_of_one_submit).wrong(stale()),
        program!(barrier_across_queues).wrong(stale()),
        // What an imported payload waits for cannot be seen, so the right form may have no certain hazard. Validation
        // takes it to wait for nothing.
        program!(external_semaphore)
            .misjudged_by_validation()
            .both(unseen("external_semaphores"))
            .right(possible(READ_AFTER_WRITE, "particles").optional())
            .wrong(hazard(READ_AFTER_WRITE, "particles").optional()),
    ]
}

/// A write on the graphics queue and a read on the compute queue, with nothing between them yet.
pub unsafe fn simulate_and_shade(gpu: &Gpu) -> (Batch<'_>, Batch<'_>) {
    let particles = gpu.concurrent_buffer("particles");
    (
        gpu.record(GRAPHICS, |cmd| cmd.write("simulate", particles)),
        gpu.record(COMPUTE, |cmd| cmd.read("shade", particles)),
    )
}

unsafe fn binary_semaphore(gpu: &Gpu, right: bool) {
    let ((simulate, shade), simulated) = (simulate_and_shade(gpu), gpu.binary("simulated"));
    simulate.signal(simulated).submit();
    if right { shade.wait(simulated, Stage::COMPUTE_SHADER) } else { shade }.submit();
}

/// The wrong form waits at a stage that the reader does not have.
unsafe fn legacy_binary_semaphore(gpu: &Gpu, right: bool) {
    let ((simulate, shade), simulated) = (simulate_and_shade(gpu), gpu.binary("simulated"));
    simulate.signal(simulated).legacy_submit();
    shade.wait(simulated, if right { Stage::COMPUTE_SHADER } else { Stage::TRANSFER }).legacy_submit();
}

unsafe fn signal_stage(gpu: &Gpu, right: bool) {
    let ((simulate, shade), simulated) = (simulate_and_shade(gpu), gpu.binary("simulated"));
    simulate.signal_after(simulated, if right { Stage::COMPUTE_SHADER } else { Stage::COPY }).submit();
    shade.wait(simulated, Stage::COMPUTE_SHADER).submit();
}

/// The wrong form waits for the value before.
unsafe fn wait_for_value<'a>(gpu: &'a Gpu, right: bool, submit: unsafe fn(&Batch<'a>)) {
    let ((simulate, shade), progress) = (simulate_and_shade(gpu), gpu.timeline("progress"));
    submit(&gpu.record(GRAPHICS, |_| ()).signal((progress, 10)));
    submit(&simulate.signal((progress, 20)));
    submit(&shade.wait((progress, if right { 11 } else { 10 }), Stage::COMPUTE_SHADER));
}

unsafe fn timeline_semaphore(gpu: &Gpu, right: bool) {
    wait_for_value(gpu, right, Batch::submit);
}

unsafe fn legacy_timeline_semaphore(gpu: &Gpu, right: bool) {
    wait_for_value(gpu, right, Batch::legacy_submit);
}

/// The reader is submitted first. In the wrong form the signal does not cover the writer's stage.
unsafe fn wait_before_signal(gpu: &Gpu, right: bool) {
    let ((simulate, shade), progress) = (simulate_and_shade(gpu), gpu.timeline("progress"));
    shade.wait((progress, 1), Stage::COMPUTE_SHADER).submit();
    simulate.signal_after((progress, 1), if right { Stage::COMPUTE_SHADER } else { Stage::COPY }).submit();
}

/// The host passes on what it has waited for, to a reader that was submitted before it waited.
unsafe fn host_signal(gpu: &Gpu, right: bool) {
    let ((simulate, shade), go, done) = (simulate_and_shade(gpu), gpu.timeline("go"), gpu.fence("done"));
    simulate.fence(done).submit();
    shade.wait((go, 1), Stage::COMPUTE_SHADER).submit();
    if right {
        gpu.wait_for_fence(done);
    }
    gpu.signal((go, 1));
}

/// The host waits for a query, while another thread has yet to let its batch run.
unsafe fn query_behind_host_signal(gpu: &Gpu, _: bool) {
    let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(1);
    let pool = gpu.keep("timestamp", gpu.device.create_query_pool(&info, None), ash::Device::destroy_query_pool);
    let (go, reset) = (gpu.timeline("go"), gpu.fence("reset"));
    gpu.record(GRAPHICS, |cmd| gpu.device.cmd_reset_query_pool(cmd.raw, pool, 0, 1)).fence(reset).submit();
    gpu.wait_for_fence(reset);
    let stamp = gpu.record(COMPUTE, |cmd| gpu.device.cmd_write_timestamp2(cmd.raw, Stage::ALL_COMMANDS, pool, 0));
    stamp.wait((go, 1), Stage::ALL_COMMANDS).submit();
    let device = gpu.device.clone();
    let signaller = std::thread::spawn(move || {
        std::thread::sleep(std::time::Duration::from_millis(50));
        device.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(go).value(1)).unwrap();
    });
    let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
    gpu.device.get_query_pool_results(pool, 0, &mut [0u64], flags).unwrap();
    signaller.join().unwrap();
}

/// Being in separate batches orders nothing.
unsafe fn batches_of_one_submit(gpu: &Gpu, right: bool) {
    let (particles, simulated) = (gpu.buffer("particles"), gpu.binary("simulated"));
    let simulate = gpu.record(GRAPHICS, |cmd| cmd.write("simulate", particles)).signal(simulated);
    let shade = gpu.record(GRAPHICS, |cmd| cmd.read("shade", particles));
    submit_together(&[&simulate, &if right { shade.wait(simulated, Stage::COMPUTE_SHADER) } else { shade }]);
}

/// A barrier does not reach another queue.
unsafe fn barrier_across_queues(gpu: &Gpu, right: bool) {
    let particles = gpu.concurrent_buffer("particles");
    gpu.run(|cmd| {
        cmd.write("simulate", particles);
        cmd.barrier(particles.barrier(COMPUTE_WRITE, COMPUTE_READ));
    });
    gpu.record(if right { GRAPHICS } else { COMPUTE }, |cmd| cmd.read("shade", particles)).submit();
}

/// The signal reaches the wait through a file descriptor.
unsafe fn external_semaphore(gpu: &Gpu, right: bool) {
    let (functions, kind) =
        (gpu.load(khr::external_semaphore_fd::Device::new), vk::ExternalSemaphoreHandleTypeFlags::SYNC_FD);
    let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(kind);
    let exported = gpu.device.create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut export), None);
    let exported = gpu.keep("exported", exported, ash::Device::destroy_semaphore);
    let ((simulate, shade), imported) = (simulate_and_shade(gpu), gpu.binary("imported"));
    simulate.signal_after((exported, 0), if right { Stage::COMPUTE_SHADER } else { Stage::COPY }).submit();
    let fd = functions.get_semaphore_fd(&vk::SemaphoreGetFdInfoKHR::default().semaphore(exported).handle_type(kind));
    let import = vk::ImportSemaphoreFdInfoKHR::default().semaphore(imported.0).handle_type(kind).fd(fd.unwrap());
    functions.import_semaphore_fd(&import.flags(vk::SemaphoreImportFlags::TEMPORARY)).unwrap();
    shade.wait(imported, Stage::COMPUTE_SHADER).submit();
}
