//! Records a frame's command buffers on several threads, and submits them.

use std::{
    ops::Range,
    sync::{Arc, mpsc},
    thread::Scope,
};

use ash::vk;
use synclab_recording_bench::Result;

use crate::{
    commands::Encoder,
    gpu::{Gpu, ROLES, Role},
    graph::Batch,
    pipelines::{self, Pipelines},
};

pub const FRAMES_IN_FLIGHT: usize = 2;
const THREADS: usize = 4;
/// A command buffer ends once it has this many draws. A pass counts as `PASS_WEIGHT` more.
const COMMAND_BUFFER_WEIGHT: usize = 600;
const PASS_WEIGHT: usize = 20;

/// The passes that go into one command buffer.
struct Job {
    batch: usize,
    passes: Range<usize>,
}

/// A frame to record. Thread `n` takes job `n`, and every `THREADS`th after it.
struct Assignment {
    slot: usize,
    batches: Vec<Batch>,
    jobs: Vec<Job>,
}

type Recorded = Result<Vec<vk::CommandBuffer>>;

/// The recording threads, which last as long as this does.
pub struct Workers<'a> {
    gpu: &'a Gpu,
    threads: Vec<(mpsc::Sender<Arc<Assignment>>, mpsc::Receiver<Recorded>)>,
}

impl<'a> Workers<'a> {
    pub fn start(scope: &'a Scope<'a, '_>, gpu: &'a Gpu, pipelines: &'a Pipelines) -> Result<Self> {
        let start = |thread| -> Result<_> {
            let mut pools = (0..FRAMES_IN_FLIGHT).map(|_| Pools::new(gpu)).collect::<Result<Vec<_>>>()?;
            let ((assign, assignments), (answer, answers)) = (mpsc::channel::<Arc<Assignment>>(), mpsc::channel());
            scope.spawn(move || {
                assignments
                    .iter()
                    .try_for_each(|frame| answer.send(pools[frame.slot].record(gpu, pipelines, &frame, thread)))
            });
            Ok((assign, answers))
        };
        Ok(Self { gpu, threads: (0..THREADS).map(start).collect::<Result<_>>()? })
    }

    /// The last frame that had this slot must have finished.
    pub fn run(&self, slot: usize, batches: Vec<Batch>) -> Result<()> {
        let frame = Arc::new(Assignment { slot, jobs: divide(&batches), batches });
        for (assign, _) in &self.threads {
            assign.send(frame.clone()).map_err(|_| "a recording thread has ended")?;
        }
        let recorded = self.threads.iter().map(|(_, answers)| answers.recv()?).collect::<Result<Vec<_>>>()?;
        for (index, batch) in frame.batches.iter().enumerate() {
            let jobs = (0..frame.jobs.len()).filter(|&job| frame.jobs[job].batch == index);
            self.submit(batch, jobs.map(|job| recorded[job % THREADS][job / THREADS]))?;
        }
        Ok(())
    }

    fn submit(&self, batch: &Batch, commands: impl Iterator<Item = vk::CommandBuffer>) -> Result<()> {
        let semaphore = |role: Role, (value, stages)| {
            vk::SemaphoreSubmitInfo::default().semaphore(self.gpu.queue(role).timeline).value(value).stage_mask(stages)
        };
        let waits = ROLES.into_iter().map(|role| semaphore(role, batch.waits[role as usize]));
        let waits: Vec<_> = waits.filter(|wait| wait.value > 0).collect();
        let signals = [semaphore(batch.id.role, (batch.id.value, vk::PipelineStageFlags2::ALL_COMMANDS))];
        let commands: Vec<_> = commands.map(|one| vk::CommandBufferSubmitInfo::default().command_buffer(one)).collect();
        let info = vk::SubmitInfo2::default()
            .wait_semaphore_infos(&waits)
            .command_buffer_infos(&commands)
            .signal_semaphore_infos(&signals);
        // SAFETY: only this thread submits, and each wait is for a batch that it has already submitted.
        Ok(unsafe { self.gpu.device.queue_submit2(self.gpu.queue(batch.id.role).handle, &[info], vk::Fence::null()) }?)
    }
}

fn divide(batches: &[Batch]) -> Vec<Job> {
    let mut jobs = Vec::new();
    for (batch, Batch { passes, .. }) in batches.iter().enumerate() {
        let (mut start, mut weight) = (0, 0);
        for (pass, end) in passes.iter().zip(1..) {
            weight += pass.draws() + PASS_WEIGHT;
            if weight >= COMMAND_BUFFER_WEIGHT || end == passes.len() {
                jobs.push(Job { batch, passes: start..end });
                (start, weight) = (end, 0);
            }
        }
    }
    jobs
}

/// One thread's pools for one frame in flight.
struct Pools {
    descriptors: vk::DescriptorPool,
    /// For each role, a pool and the command buffers that it has given out.
    commands: Vec<(vk::CommandPool, Vec<vk::CommandBuffer>)>,
}

impl Pools {
    fn new(gpu: &Gpu) -> Result<Self> {
        let pool = |role| -> Result<_> {
            let info = vk::CommandPoolCreateInfo::default().flags(vk::CommandPoolCreateFlags::TRANSIENT);
            // SAFETY: the device has a queue of this family.
            let pool =
                unsafe { gpu.device.create_command_pool(&info.queue_family_index(gpu.queue(role).family), None) }?;
            Ok((gpu.keep(pool, ash::Device::destroy_command_pool), Vec::new()))
        };
        Ok(Self {
            descriptors: pipelines::descriptor_pool(gpu, 256, vk::DescriptorPoolCreateFlags::empty())?,
            commands: ROLES.into_iter().map(pool).collect::<Result<_>>()?,
        })
    }

    fn record(&mut self, gpu: &Gpu, pipelines: &Pipelines, frame: &Assignment, thread: usize) -> Recorded {
        let device = &gpu.device;
        let (mut recorded, mut used) = (Vec::new(), [0; ROLES.len()]);
        // SAFETY: the pools are this thread's, and the frame that last used them has finished.
        unsafe {
            device.reset_descriptor_pool(self.descriptors, vk::DescriptorPoolResetFlags::empty())?;
            for (pool, _) in &self.commands {
                device.reset_command_pool(*pool, vk::CommandPoolResetFlags::empty())?;
            }
            for job in frame.jobs.iter().skip(thread).step_by(THREADS) {
                let batch = &frame.batches[job.batch];
                let role = batch.id.role as usize;
                let (pool, buffers) = &mut self.commands[role];
                if used[role] == buffers.len() {
                    let info = vk::CommandBufferAllocateInfo::default().command_pool(*pool).command_buffer_count(1);
                    buffers.extend(device.allocate_command_buffers(&info)?);
                }
                let commands = buffers[used[role]];
                used[role] += 1;
                let once = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
                device.begin_command_buffer(commands, &once)?;
                let encoder = Encoder { gpu, pipelines, descriptor_pool: self.descriptors, commands };
                batch.passes[job.passes.clone()].iter().try_for_each(|pass| encoder.pass(pass))?;
                if job.passes.end == batch.passes.len() {
                    encoder.barriers(&batch.releases);
                }
                device.end_command_buffer(commands)?;
                recorded.push(commands);
            }
        }
        Ok(recorded)
    }
}
