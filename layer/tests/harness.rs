//! Stands in for the loader above the layer, and for a driver below it.

use crate::chain::{ChainLink, LoaderInfo};
use crate::convert::text;
use crate::device::Device;
use crate::format::{ChunkHeader, CommandCall, FILE_VARIABLE, Record, RecordEntry};
use crate::hook::Function;
use crate::loader;
use crate::process::Process;
use crate::raw::lock;
use ash::vk::{self, Handle};
use std::ffi::{CString, c_char};
use std::fs::File;
use std::io::{Read, Seek};
use std::mem::{transmute, transmute_copy};
use std::ptr::null;
use std::sync::{LazyLock, Mutex};
use std::{env, iter};

pub type FutureCommand =
    unsafe extern "system" fn(vk::CommandBuffer, f32, u32, f32, u32, u32, u32, u32, u32, *mut [f32; 8]);

/// Calls a function by its `PFN` type.
macro_rules! call {
    ($fixture:expr, $pfn:ident($($argument:expr),*)) => {
        $fixture.function::<vk::$pfn>(&stringify!($pfn)["PFN_".len()..])($($argument),*)
    };
}

pub(super) use call;

/// One file serves all the tests of a process. It loses its name once the layer has opened it.
static RECORDING: LazyLock<Mutex<File>> = LazyLock::new(|| {
    let file = tempfile::NamedTempFile::new().unwrap();
    // SAFETY: only Rust reads the environment here, and it takes a lock to do so.
    unsafe { env::set_var(FILE_VARIABLE, file.path()) };
    Process::current();
    Mutex::new(file.into_file())
});

/// A device that was made through the layer.
pub struct Fixture {
    pub device: vk::Device,
}

/// Serves for any function: the caller removes the arguments, and 0 is `VK_SUCCESS`.
extern "system" fn succeed() -> u64 {
    0
}

extern "system" fn defer() -> vk::Result {
    vk::Result::OPERATION_DEFERRED_KHR
}

unsafe extern "system" fn driver<H>(_: H, name: *const c_char) -> vk::PFN_vkVoidFunction {
    #[allow(clippy::too_many_arguments, reason = "some must be passed on the stack")]
    unsafe extern "system" fn future(
        _: vk::CommandBuffer,
        a: f32,
        b: u32,
        c: f32,
        d: u32,
        e: u32,
        f: u32,
        g: u32,
        h: u32,
        out: *mut [f32; 8],
    ) {
        *out = [a, b as f32, c, d as f32, e as f32, f as f32, g as f32, h as f32];
    }
    transmute(match &*text(name) {
        "vkCmdOfTheFuture" => future as *const (),
        "vkCreateRayTracingPipelinesKHR" => defer as *const (),
        _ => succeed as *const (),
    })
}

/// A dispatchable object whose dispatch table is itself.
fn dispatchable<H: Handle>() -> H {
    let object = Box::leak(Box::new(0_usize));
    *object = std::ptr::from_mut(object).expose_provenance();
    H::from_raw(*object as u64)
}

unsafe fn exported<F>(name: &str) -> F {
    transmute_copy::<Function, F>(&loader::hook(name).unwrap())
}

fn values<T: serde::Deserialize<'static>>(mut bytes: &'static [u8]) -> impl Iterator<Item = T> {
    iter::from_fn(move || {
        let value;
        (value, bytes) = postcard::take_from_bytes(Some(bytes).filter(|bytes| !bytes.is_empty())?).unwrap();
        Some(value)
    })
}

impl Fixture {
    pub unsafe fn new() -> Self {
        LazyLock::force(&RECORDING);
        let link = ChainLink { next: null(), get_instance_proc_addr: driver, get_device_proc_addr: Some(driver) };
        let chain = |s_type| Box::into_raw(Box::new(LoaderInfo { s_type, p_next: null(), function: 0, link: &link }));
        let (mut instance, mut device): (vk::Instance, vk::Device) = (dispatchable(), dispatchable());

        let p_next = chain(vk::StructureType::LOADER_INSTANCE_CREATE_INFO).cast();
        let info = vk::InstanceCreateInfo { p_next, ..Default::default() };
        exported::<vk::PFN_vkCreateInstance>("vkCreateInstance")(&info, null(), &mut instance).result().unwrap();

        let p_next = chain(vk::StructureType::LOADER_DEVICE_CREATE_INFO).cast();
        let (info, physical) =
            (vk::DeviceCreateInfo { p_next, ..Default::default() }, Handle::from_raw(instance.as_raw()));
        exported::<vk::PFN_vkCreateDevice>("vkCreateDevice")(physical, &info, null(), &mut device).result().unwrap();
        Self { device }
    }

    pub unsafe fn function<F>(&self, name: &str) -> F {
        let name = CString::new(name).unwrap();
        let function = exported::<vk::PFN_vkGetDeviceProcAddr>("vkGetDeviceProcAddr")(self.device, name.as_ptr());
        transmute_copy(&function.unwrap())
    }

    /// What has been written of this device since it was made.
    pub unsafe fn records(&self) -> Vec<Record<'static>> {
        let device = Device::of(self.device);
        device.process.flush();
        let (mut file, mut bytes) = (lock(&RECORDING), Vec::new());
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
        let (mut bytes, mut entries) = (&*bytes.leak(), Vec::<RecordEntry>::new());
        // Another test may be in the middle of a chunk.
        while let Some((&header, rest)) = bytes.split_first_chunk()
            && let Some((chunk, rest)) = rest.split_at_checked(ChunkHeader::from_bytes(header).unwrap().length as usize)
        {
            entries.extend(values::<RecordEntry>(chunk));
            bytes = rest;
        }
        entries.into_iter().filter(|entry| entry.device == device.number).map(|entry| entry.record).skip(1).collect()
    }

    /// The calls that are written of a command buffer.
    pub unsafe fn record(&self, fill: impl FnOnce(vk::CommandBuffer)) -> Vec<CommandCall<'static>> {
        let commands = vk::CommandBuffer::from_raw(self.device.as_raw());
        call!(self, PFN_vkBeginCommandBuffer(commands, &Default::default())).result().unwrap();
        fill(commands);
        call!(self, PFN_vkEndCommandBuffer(commands)).result().unwrap();
        let Some(Record::Calls { calls, .. }) = self.records().pop() else { panic!("no calls were written") };
        values(calls).collect()
    }
}
