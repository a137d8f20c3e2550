//! A device's state, and what its hooks write with.

use crate::command_buffers::{CommandBuffers, EncodedCalls};
use crate::format::{Awaited, CommandCall, RawHandle, Record, StackId, SubmitBatch};
use crate::hook::{Function, Hook};
use crate::process::Process;
use crate::raw::lock;
use crate::registry::Registry;
use crate::stacks;
use crate::timing::{DeviceTimer, PassMarker, PendingBatches};
use crate::tracked::Tracked;
use ash::vk::{self, Handle as _};
use rustc_hash::FxHashMap;
use std::ffi::CStr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, OnceLock};

pub static DEVICES: Registry<Device> = Registry::new();

/// How many different commands a process can have noted as opaque.
pub const OPAQUE_COMMANDS: usize = 256;

/// What is left to write once a deferred operation is over.
pub type Deferred = Box<dyn FnOnce(&Device) + Send>;

/// A `VkDevice`.
pub struct Device {
    pub raw: vk::Device,
    pub process: &'static Process,
    pub number: u32,
    pub get_proc_addr: vk::PFN_vkGetDeviceProcAddr,
    /// The next layer's function for each spelling of each hook.
    pub hooked: Vec<Option<Function>>,
    /// The next layer's function for each opaque command.
    pub opaque: [OnceLock<Function>; OPAQUE_COMMANDS],
    pub command_buffers: CommandBuffers,
    pub tracked: Mutex<Tracked>,
    pub deferred: Mutex<FxHashMap<RawHandle, Deferred>>,
    /// Absent unless passes are timed.
    pub timer: Option<DeviceTimer>,
    pub pending: Mutex<PendingBatches>,
}

/// A command buffer that is being recorded.
#[derive(Clone, Copy)]
pub struct Calls<'a> {
    pub device: &'a Device,
    pub encoded: &'a EncodedCalls,
    raw: vk::CommandBuffer,
}

impl Device {
    /// From the device, or one of its queues or command buffers.
    #[inline(always)]
    pub unsafe fn of<'a>(handle: impl vk::Handle) -> &'a Self {
        DEVICES.get(handle).expect("a hook is only called for a device that was made through the layer")
    }

    #[inline(always)]
    pub fn next(&self, hook: &Hook, spelling: usize) -> Option<Function> {
        self.hooked[hook.first_slot.load(Relaxed) + spelling]
    }

    /// The next layer's function, for a question of the layer's own. `F` must be the `PFN` type of these spellings.
    pub unsafe fn function<F>(&self, spellings: &[&CStr]) -> Option<F> {
        let function = spellings.iter().find_map(|name| (self.get_proc_addr)(self.raw, name.as_ptr()))?;
        Some(std::mem::transmute_copy(&function))
    }

    pub fn write(&self, record: Record) {
        self.process.write(self.number, record);
    }

    /// For what must be in the file even if the program then hangs or dies.
    pub fn write_now(&self, record: Record) {
        self.write(record);
        self.process.flush();
    }

    #[inline(always)]
    pub fn stack(&self) -> StackId {
        stacks::current(self.process)
    }

    pub fn tracked(&self) -> MutexGuard<'_, Tracked> {
        lock(&self.tracked)
    }

    pub fn destroy<H: vk::Handle>(&self, handle: H) {
        let handle = handle.as_raw();
        if handle != 0 {
            self.tracked().forget(H::TYPE, handle);
            if H::TYPE == vk::ObjectType::SEMAPHORE {
                lock(&self.pending).forget_semaphore(handle);
            }
            self.write(Record::Destroy { kind: H::TYPE.as_raw(), handle });
        }
    }

    #[inline(always)]
    pub unsafe fn calls(&self, command_buffer: vk::CommandBuffer) -> Calls<'_> {
        Calls { device: self, encoded: self.command_buffers.calls(command_buffer.as_raw()), raw: command_buffer }
    }

    /// Of command buffers that have ended.
    unsafe fn markers(&self, handles: &[RawHandle]) -> Vec<&PassMarker> {
        let real = handles.iter().filter(|&&handle| handle != 0);
        real.map(|&handle| &*self.command_buffers.calls(handle).marker()).collect()
    }

    pub unsafe fn time_submit(&self, queue: RawHandle, batches: &[SubmitBatch], fence: RawHandle) {
        let Some(timer) = &self.timer else { return };
        let (mut pending, empty) = (lock(&self.pending), [SubmitBatch::default()]);
        let batches = if batches.is_empty() { &empty } else { batches };
        for (batch, left) in batches.iter().zip((0..batches.len()).rev()) {
            let (fence, markers) = (if left == 0 { fence } else { 0 }, self.markers(&batch.command_buffers));
            pending.submit(timer, (queue, fence), batch, &markers, |record| self.write(record));
        }
    }

    /// Writes down the timestamps of what the program has waited for.
    pub unsafe fn collect_timestamps(&self, awaited: Awaited) {
        if let Some(timer) = &self.timer {
            let mut pending = lock(&self.pending);
            pending.waited(awaited);
            pending.collect(timer, |record| self.write(record));
        }
    }
}

impl Calls<'_> {
    #[inline(always)]
    pub unsafe fn push(self, call: CommandCall) {
        if let Some(timer) = &self.device.timer {
            self.time(timer, &call);
        }
        self.encoded.push(&call);
    }

    #[inline(never)]
    unsafe fn time(self, timer: &DeviceTimer, call: &CommandCall) {
        let executed = if let CommandCall::Execute { command_buffers } = call { &command_buffers[..] } else { &[] };
        if let Some(boundary) = (*self.encoded.marker()).before(timer, self.raw, call, &self.device.markers(executed)) {
            self.encoded.push(&CommandCall::Boundary(boundary));
        }
    }

    /// Comes before the driver ends the command buffer.
    pub unsafe fn end(self) {
        if let Some(boundary) = self.device.timer.as_ref().and_then(|it| (*self.encoded.marker()).end(it, self.raw)) {
            self.encoded.push(&CommandCall::Boundary(boundary));
        }
    }

    #[inline(always)]
    pub fn stack(self) -> StackId {
        self.device.stack()
    }
}
