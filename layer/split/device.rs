//! A device: the driver is asked only for queues that it has, and the others get handles here.

use super::instance::{Families, Instance};
use super::parents::Parents;
use super::schedule::Schedule;
use crate::raw::{dispatch_key, load_promoted, lock, slice};
use ash::prelude::VkResult;
use ash::vk::{self, Handle};
use std::collections::BTreeMap;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

static DEVICES: Parents<Device> = Parents::new();

/// A `VkDevice`.
pub struct Device {
    pub instance: Arc<Instance>,
    pub get_proc_addr: vk::PFN_vkGetDeviceProcAddr,
    pub below: ash::Device,
    pub families: Families,
    /// Otherwise nothing is added or late, and its calls go straight to the driver.
    pub is_emulated: bool,
    /// By family and index. A handle is the address of a word that holds the loader's dispatch table.
    added_queues: BTreeMap<(u32, u32), Box<AtomicUsize>>,
    /// The real queue that runs them. It is null if the program asked for none of them.
    host_queue: vk::Queue,
    /// Its lock also gives sole use of the real queues.
    schedule: Mutex<Schedule>,
    batch_left: Condvar,
    pub pools: Mutex<CommandPools>,
    /// By slot and added queue.
    pub private_data: Mutex<BTreeMap<(vk::PrivateDataSlot, u64), u64>>,
}

/// Tells which family a command buffer is recorded for.
#[derive(Default)]
pub struct CommandPools {
    pub families: BTreeMap<vk::CommandPool, u32>,
    pub of_buffers: BTreeMap<vk::CommandBuffer, vk::CommandPool>,
}

hooks! {
    PFN_vkDestroyDevice => destroy_device,
    PFN_vkGetDeviceQueue => get_queue,
    PFN_vkGetDeviceQueue2 => get_queue2,
}

/// `vkCreateDevice`, given the `vkGetDeviceProcAddr` below.
pub unsafe fn create_device(
    physical: vk::PhysicalDevice,
    info: &vk::DeviceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    out: *mut vk::Device,
    get_proc_addr: vk::PFN_vkGetDeviceProcAddr,
) -> vk::Result {
    let (instance, families) = (Instance::of(physical), Families::of(physical));
    let asked = slice(info.p_queue_create_infos, info.queue_create_info_count);
    let queues = || asked.iter().flat_map(|it| (0..it.queue_count).map(|index| (it.queue_family_index, index)));
    let added = queues().filter(|&(family, index)| index >= families.real_queues(family));
    let added_queues: BTreeMap<_, _> = added.map(|place| (place, Box::default())).collect();

    let mut real = asked.to_vec();
    real.iter_mut().for_each(|it| it.queue_count = it.queue_count.min(families.real_queues(it.queue_family_index)));
    real.retain(|it| it.queue_count > 0);
    if !added_queues.is_empty() && !real.iter().any(|it| it.queue_family_index == families.host && it.flags.is_empty())
    {
        real.push(vk::DeviceQueueCreateInfo::default().queue_family_index(families.host).queue_priorities(&[1.0]));
    }
    let result = (instance.v1_0.create_device)(physical, &info.queue_create_infos(&real), allocator, out);
    if result != vk::Result::SUCCESS {
        return result;
    }

    let raw = *out;
    let below = ash::Device::load_with(|name| load_promoted(name, |name| get_proc_addr(raw, name)), raw);
    let mut host_queue = vk::Queue::null();
    if !added_queues.is_empty() {
        host_queue = below.get_device_queue(families.host, 0);
        // The loader does this only for the queues that the program fetches.
        *(host_queue.as_raw() as *mut usize) = dispatch_key(raw);
    }
    let has_late_queue = queues().any(|(family, index)| (instance.emulation.is_late)(&families, family, index));
    let device = Device {
        is_emulated: has_late_queue || !added_queues.is_empty() || families.shown.len() > families.real.len(),
        instance,
        get_proc_addr,
        below,
        families,
        added_queues,
        host_queue,
        schedule: Mutex::default(),
        batch_left: Condvar::new(),
        pools: Mutex::default(),
        private_data: Mutex::default(),
    };
    DEVICES.insert(raw, device);
    result
}

impl Device {
    /// From the device, or one of its queues or command buffers.
    pub unsafe fn of(handle: impl Handle) -> Arc<Self> {
        DEVICES.get(handle).expect("a hook is only called for a device that was made here")
    }

    /// An extension's function from below. `F` must be the `PFN` type of `name`, which the device must have.
    pub unsafe fn function<F>(&self, name: &std::ffi::CStr) -> F {
        let function = (self.get_proc_addr)(self.below.handle(), name.as_ptr());
        std::mem::transmute_copy(&function.expect("only entry points that the driver has are intercepted"))
    }

    pub fn is_added(&self, queue: vk::Queue) -> bool {
        self.added_queues.values().any(|word| word.as_ptr() as u64 == queue.as_raw())
    }

    /// The real queue that runs `queue`.
    pub fn behind(&self, queue: vk::Queue) -> vk::Queue {
        if self.is_added(queue) { self.host_queue } else { queue }
    }

    pub fn schedule(&self) -> MutexGuard<'_, Schedule> {
        lock(&self.schedule)
    }

    /// Gives the driver every batch whose turn has come.
    pub unsafe fn run_due(&self, schedule: &mut Schedule) -> VkResult<()> {
        while let Some((queue, batch)) = schedule.take_next() {
            self.batch_left.notify_all();
            batch.submit(&self.below, self.behind(queue))?;
        }
        Ok(())
    }

    /// Blocks until the driver has all batches of the `chosen` queues, which may need a signal from another thread.
    pub unsafe fn drain(&self, chosen: impl Fn(vk::Queue) -> bool) -> VkResult<MutexGuard<'_, Schedule>> {
        let mut schedule = self.schedule();
        schedule.need_queues(&chosen);
        self.run_due(&mut schedule)?;
        let drained = self.batch_left.wait_while(schedule, |schedule| schedule.holds_any(&chosen));
        Ok(drained.unwrap_or_else(PoisonError::into_inner))
    }

    unsafe fn fetch_queue(&self, family: u32, index: u32, out: *mut vk::Queue, from_driver: impl FnOnce()) {
        match self.added_queues.get(&(family, index)) {
            Some(word) => {
                word.store(dispatch_key(self.below.handle()), std::sync::atomic::Ordering::Relaxed);
                *out = vk::Queue::from_raw(word.as_ptr() as u64);
            }
            None => from_driver(),
        }
        if (self.instance.emulation.is_late)(&self.families, family, index) {
            self.schedule().late_queues.insert(*out);
        }
    }
}

unsafe extern "system" fn destroy_device(raw: vk::Device, allocator: *const vk::AllocationCallbacks) {
    if let Some(device) = DEVICES.remove(raw) {
        (device.below.fp_v1_0().destroy_device)(raw, allocator);
    }
}

unsafe extern "system" fn get_queue(raw: vk::Device, family: u32, index: u32, out: *mut vk::Queue) {
    let device = Device::of(raw);
    device.fetch_queue(family, index, out, || (device.below.fp_v1_0().get_device_queue)(raw, family, index, out));
}

unsafe extern "system" fn get_queue2(raw: vk::Device, info: *const vk::DeviceQueueInfo2, out: *mut vk::Queue) {
    let (device, family, index) = (Device::of(raw), (*info).queue_family_index, (*info).queue_index);
    device.fetch_queue(family, index, out, || (device.below.fp_v1_1().get_device_queue2)(raw, info, out));
}
