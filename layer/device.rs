//! A device's state, and what its hooks write with.

use crate::command_buffers::{CommandBuffers, EncodedCalls};
use crate::format::{CommandCall, RawHandle, Record, StackId};
use crate::hook::{Function, Hook};
use crate::process::{Process, lock};
use crate::registry::Registry;
use crate::stacks;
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
}

/// A command buffer that is being recorded.
#[derive(Clone, Copy)]
pub struct Calls<'a> {
    pub device: &'a Device,
    pub encoded: &'a EncodedCalls,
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
            self.write(Record::Destroy { kind: H::TYPE.as_raw(), handle });
        }
    }

    #[inline(always)]
    pub unsafe fn calls(&self, command_buffer: vk::CommandBuffer) -> Calls<'_> {
        Calls { device: self, encoded: self.command_buffers.calls(command_buffer.as_raw()) }
    }
}

impl Calls<'_> {
    #[inline(always)]
    pub unsafe fn push(self, call: CommandCall) {
        self.encoded.push(&call);
    }

    #[inline(always)]
    pub fn stack(self) -> StackId {
        self.device.stack()
    }
}
