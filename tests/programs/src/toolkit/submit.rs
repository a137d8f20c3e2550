//! Submits, and the semaphores, fences and events around them.

use std::hash::{DefaultHasher, Hasher};

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};

use super::{
    barrier::global,
    commands::Commands,
    gpu::{GRAPHICS, Gpu},
    resources::{Buffer, COLOR_FORMAT, Image, image_info},
    scope::{EVERYTHING, NOTHING, Scope},
};

/// A semaphore and a value, which a binary one ignores.
pub type Point = (vk::Semaphore, u64);

/// Recorded command buffers, and what their submit waits for and signals.
#[derive(Clone)]
#[must_use]
pub struct Batch<'a> {
    pub commands: Vec<Commands<'a>>,
    waits: Vec<vk::SemaphoreSubmitInfo<'static>>,
    signals: Vec<vk::SemaphoreSubmitInfo<'static>>,
    fence: vk::Fence,
}

impl<'a> Batch<'a> {
    pub fn new(commands: Commands<'a>) -> Self {
        Self { commands: vec![commands], waits: Vec::new(), signals: Vec::new(), fence: vk::Fence::null() }
    }

    /// Appends another's command buffers.
    pub fn then(mut self, other: Self) -> Self {
        self.commands.extend(other.commands);
        self
    }

    pub fn wait(mut self, (semaphore, value): Point, stage: Stage) -> Self {
        self.waits.push(vk::SemaphoreSubmitInfo::default().semaphore(semaphore).value(value).stage_mask(stage));
        self
    }

    pub fn signal_after(mut self, (semaphore, value): Point, stage: Stage) -> Self {
        self.signals.push(vk::SemaphoreSubmitInfo::default().semaphore(semaphore).value(value).stage_mask(stage));
        self
    }

    pub fn signal(self, point: Point) -> Self {
        self.signal_after(point, Stage::ALL_COMMANDS)
    }

    pub fn fence(self, fence: vk::Fence) -> Self {
        Self { fence, ..self }
    }

    pub unsafe fn submit(&self) {
        submit_together(&[self]);
    }

    pub unsafe fn legacy_submit(&self) {
        let split = |uses: &[vk::SemaphoreSubmitInfo]| -> (Vec<_>, Vec<_>) {
            uses.iter().map(|it| (it.semaphore, it.value)).unzip()
        };
        let ((waits, wait_values), (signals, signal_values)) = (split(&self.waits), split(&self.signals));
        let stages: Vec<_> = self.waits.iter().map(|it| Scope(it.stage_mask, Access::NONE).legacy_stages()).collect();
        let commands: Vec<_> = self.commands.iter().map(|it| it.raw).collect();
        let values = vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&wait_values);
        let mut values = values.signal_semaphore_values(&signal_values);
        let info = vk::SubmitInfo::default().wait_semaphores(&waits).wait_dst_stage_mask(&stages);
        let info = info.command_buffers(&commands).signal_semaphores(&signals).push_next(&mut values);
        let Commands { gpu, family, .. } = self.commands[0];
        gpu.device.queue_submit(gpu.queues[family as usize], &[info], self.fence).unwrap();
    }
}

/// One call of vkQueueSubmit2.
pub unsafe fn submit_together(batches: &[&Batch]) {
    let info = |it: &Commands| vk::CommandBufferSubmitInfo::default().command_buffer(it.raw);
    let commands: Vec<Vec<_>> = batches.iter().map(|batch| batch.commands.iter().map(info).collect()).collect();
    let infos = batches.iter().zip(&commands).map(|(batch, commands)| {
        let info = vk::SubmitInfo2::default().command_buffer_infos(commands);
        info.wait_semaphore_infos(&batch.waits).signal_semaphore_infos(&batch.signals)
    });
    let Commands { gpu, family, .. } = batches[0].commands[0];
    gpu.device.queue_submit2(gpu.queues[family as usize], &Vec::from_iter(infos), batches[0].fence).unwrap();
}

impl Gpu {
    pub unsafe fn record<'a>(&'a self, family: u32, commands: impl FnOnce(Commands<'a>)) -> Batch<'a> {
        Batch::new(self.command_buffer(family, vk::CommandBufferLevel::PRIMARY).record(Default::default(), commands))
    }

    /// Records and submits to the graphics queue, and does not wait.
    pub unsafe fn run<'a>(&'a self, commands: impl FnOnce(Commands<'a>)) {
        self.record(GRAPHICS, commands).submit();
    }

    pub unsafe fn binary(&self, name: &str) -> Point {
        (self.keep(name, self.device.create_semaphore(&Default::default(), None), ash::Device::destroy_semaphore), 0)
    }

    pub unsafe fn timeline(&self, name: &str) -> vk::Semaphore {
        let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        self.keep(name, self.device.create_semaphore(&info, None), ash::Device::destroy_semaphore)
    }

    pub unsafe fn fence(&self, name: &str) -> vk::Fence {
        self.keep(name, self.device.create_fence(&Default::default(), None), ash::Device::destroy_fence)
    }

    pub unsafe fn event(&self, name: &str) -> vk::Event {
        self.keep(name, self.device.create_event(&Default::default(), None), ash::Device::destroy_event)
    }

    pub unsafe fn signal(&self, (semaphore, value): Point) {
        self.device.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(semaphore).value(value)).unwrap();
    }

    pub unsafe fn wait(&self, (semaphore, value): Point) {
        let (semaphores, values) = ([semaphore], [value]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        self.device.wait_semaphores(&info, u64::MAX).unwrap();
    }

    pub unsafe fn wait_for_fence(&self, fence: vk::Fence) {
        self.device.wait_for_fences(&[fence], true, u64::MAX).unwrap();
    }

    /// An image in the GENERAL layout. Make it before any work, where its broad barrier orders nothing else.
    pub unsafe fn image_from(&self, name: &str, info: vk::ImageCreateInfo) -> Image {
        let image = self.undefined_image(name, info);
        let parts = (0..info.mip_levels).flat_map(|mip| (0..info.array_layers).map(move |layer| (mip, layer)));
        let to_general = |(mip, layer)| {
            Image { mip, layer, ..image }.barrier(NOTHING, EVERYTHING).to_layout(vk::ImageLayout::GENERAL)
        };
        self.run(|cmd| cmd.barriers(&Vec::from_iter(parts.map(to_general))));
        image.in_layout(vk::ImageLayout::GENERAL)
    }

    pub unsafe fn image(&self, name: &str) -> Image {
        self.image_from(name, image_info(COLOR_FORMAT))
    }

    pub unsafe fn multisampled_image(&self, name: &str) -> Image {
        let info = image_info(COLOR_FORMAT).samples(vk::SampleCountFlags::TYPE_4);
        self.image_from(name, info.usage(info.usage & !vk::ImageUsageFlags::STORAGE))
    }

    /// Waits for the graphics queue's results, and prints a line that recording must not change.
    pub unsafe fn print_checksum(&self, buffer: Buffer) {
        self.run(|cmd| cmd.barrier(global(EVERYTHING, Scope(Stage::HOST, Access::HOST_READ))));
        self.device.device_wait_idle().unwrap();
        let mut hasher = DefaultHasher::new();
        self.mapped(buffer, |bytes| {
            assert!(bytes.iter().any(|&byte| byte != 0), "the results never arrived");
            hasher.write(bytes);
        });
        println!("checksum {:016x}", hasher.finish());
    }
}
