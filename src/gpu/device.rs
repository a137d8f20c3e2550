//! The logical device, its queues and its allocator.

use super::adapter::{Adapter, OptionalFeatures};
use super::failure::During;
use super::info::{Capabilities, DeviceInfo, QueueChoice};
use super::instance::Instance;
use crate::error::{Error, Result};
use crate::sync::plan::QueueId;
use ash::{ext, khr, vk};
use gpu_allocator::AllocationSizes;
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};
use index_vec::IndexVec;
use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

const MIB: u64 = 1 << 20;
/// MoltenVK measures the timestamps' period from one query to the next, so queries must not be too close.
const PERIOD_HOLDS: Duration = Duration::from_millis(50);

/// Sole use of a device's queues.
pub(super) type LockedQueues<'a> = MutexGuard<'a, IndexVec<QueueId, vk::Queue>>;

/// A `VkDevice`, which lives for as long as any of its objects.
pub struct Device {
    // The fields drop in this order: memory is freed, then the device is destroyed, then the instance.
    allocator: Mutex<Allocator>,
    pub(super) raw: RawDevice,
    pub instance: Arc<Instance>,
    pub(super) adapter: Adapter,
    pub(super) swapchains: khr::swapchain::Device,
    pub(super) debug: Option<ext::debug_utils::Device>,
    /// In the order of the plan's queues. Vulkan wants access to each one synchronized.
    queues: Mutex<IndexVec<QueueId, vk::Queue>>,
    /// The last reading of a period that changes, and when it was taken.
    timestamp_period: Mutex<Option<(f32, Instant)>>,
}

/// Destroys the device when it is dropped.
pub(super) struct RawDevice(ash::Device);

impl Device {
    /// # Panics
    /// If the adapter is unusable, or another instance's.
    pub fn new(instance: &Arc<Instance>, adapter: &Adapter) -> Result<Arc<Self>> {
        assert!(adapter.is_usable_with(instance), "the adapter is none of this instance's candidates");
        let raw = RawDevice(create(instance, adapter)?);
        if adapter.is_validated {
            instance.validation.note_presence();
        }
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.raw.clone(),
            device: raw.clone(),
            physical_device: adapter.raw,
            debug_settings: Default::default(),
            buffer_device_address: false,
            allocation_sizes: AllocationSizes::new(128 * MIB, 8 * MIB),
        });
        // SAFETY: these queues were asked for when the device was made.
        let queue = |choice: QueueChoice| unsafe { raw.get_device_queue(choice.family, choice.index) };
        let device = Self {
            allocator: Mutex::new(allocator.map_err(|cause| Error::Machine(cause.to_string()))?),
            queues: Mutex::new(adapter.queue_choices().map(queue).collect()),
            swapchains: khr::swapchain::Device::new(&instance.raw, &raw),
            debug: instance.has_debug_utils.then(|| ext::debug_utils::Device::new(&instance.raw, &raw)),
            raw,
            instance: instance.clone(),
            adapter: adapter.clone(),
            timestamp_period: Mutex::new(None),
        };
        // SAFETY: the handles are this device's, which nobody else has yet.
        unsafe {
            device.name(device.raw.handle(), "synclab");
            for (&raw, queue) in device.queues().iter().zip(&adapter.capabilities.queues) {
                device.name(raw, &format!("{} queue", queue.name));
            }
        }
        Ok(Arc::new(device))
    }

    pub fn info(&self) -> &DeviceInfo {
        &self.adapter.info
    }

    pub fn capabilities(&self) -> &Capabilities {
        &self.adapter.capabilities
    }

    /// The device memory that the allocator holds, in use or not.
    pub fn reserved_bytes(&self) -> u64 {
        self.allocator().capacity()
    }

    /// The nanoseconds of a timestamp's tick. Under MoltenVK they follow the clock of a GPU that is not Apple's.
    pub(super) fn timestamp_period_ns(&self) -> f64 {
        if !self.adapter.is_moltenvk {
            return self.capabilities().timestamp_period_ns;
        }
        let mut last = self.timestamp_period.lock().expect("nothing panics while it holds the period");
        last.take_if(|(_, at)| at.elapsed() > PERIOD_HOLDS);
        // SAFETY: a query about a device of this instance.
        let read = || unsafe { self.instance.raw.get_physical_device_properties(self.adapter.raw) };
        last.get_or_insert_with(|| (read().limits.timestamp_period, Instant::now())).0.into()
    }

    /// The device's timestamp counter, if it can be read from the host.
    pub fn timestamp_now(&self) -> Option<u64> {
        let domain = [vk::CalibratedTimestampInfoKHR::default().time_domain(vk::TimeDomainKHR::DEVICE)];
        let (instance, enabled) = (&self.instance.raw, |name| self.adapter.extensions.contains(&name));
        // SAFETY: each branch's extension is enabled, which it is only if it offers the device's domain.
        let read = unsafe {
            if enabled(khr::calibrated_timestamps::NAME) {
                khr::calibrated_timestamps::Device::new(instance, &self.raw).get_calibrated_timestamps(&domain)
            } else if enabled(ext::calibrated_timestamps::NAME) {
                ext::calibrated_timestamps::Device::new(instance, &self.raw).get_calibrated_timestamps(&domain)
            } else {
                return None;
            }
        };
        read.ok().map(|(stamps, _)| stamps[0])
    }

    /// # Safety
    /// As for [`Self::name_with`].
    pub(super) unsafe fn name(&self, handle: impl vk::Handle, name: &str) {
        // SAFETY: the caller's promise.
        unsafe { self.name_with(handle, &label_text(name)) };
    }

    /// # Safety
    /// The handle must be a live one of this device.
    pub(super) unsafe fn name_with(&self, handle: impl vk::Handle, name: &CStr) {
        if let Some(debug) = &self.debug {
            let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(handle).object_name(name);
            // SAFETY: the caller's promise. A name is a nicety, so failure is too.
            let _ = unsafe { debug.set_debug_utils_object_name(&info) };
        }
    }

    pub(super) fn allocator(&self) -> MutexGuard<'_, Allocator> {
        self.allocator.lock().expect("nothing panics while it holds the allocator")
    }

    pub(super) fn queues(&self) -> LockedQueues<'_> {
        self.queues.lock().expect("nothing panics while it holds the queues")
    }

    pub(super) fn wait_idle(&self) -> Result<()> {
        let _queues = self.queues();
        // SAFETY: the queues are locked.
        unsafe { self.raw.device_wait_idle() }.during("waiting for the GPU")
    }

    /// Nsight Systems reads back a submit's timestamps only some 130 submits later, or when enough vkQueueWaitIdle calls
    /// have come, and loses those that are unread at the end. On idle queues these calls take a few milliseconds in all.
    pub fn let_profilers_catch_up(&self) -> Result<()> {
        const WAITS: usize = 40;
        let queues = self.queues();
        // SAFETY: the queues are locked.
        let wait = |&queue| unsafe { self.raw.queue_wait_idle(queue) };
        (0..WAITS).flat_map(|_| queues.iter()).try_for_each(wait).during("waiting for a queue")
    }
}

pub(super) fn label_text(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).expect("the zeros were replaced")
}

fn create(instance: &Instance, adapter: &Adapter) -> Result<ash::Device> {
    // Two queues may share a family, which must be listed once.
    let mut priorities: BTreeMap<u32, Vec<f32>> = BTreeMap::new();
    for choice in adapter.queue_choices() {
        priorities.entry(choice.family).or_default().push(1.0);
    }
    let queues: Vec<_> = (priorities.iter())
        .map(|(&family, each)| vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(each))
        .collect();
    let swapchain = instance.presents.then_some(khr::swapchain::NAME);
    let extensions: Vec<_> = adapter.extensions.iter().chain(&swapchain).map(|name| name.as_ptr()).collect();

    let mut optional = OptionalFeatures::default();
    let mut features = optional.chain(&adapter.extensions);
    // SAFETY: a query about a device of this instance, with structures of extensions that it offers.
    unsafe { instance.raw.get_physical_device_features2(adapter.raw, &mut features) };
    let offered = features.features;
    features.features = vk::PhysicalDeviceFeatures {
        draw_indirect_first_instance: offered.draw_indirect_first_instance,
        large_points: offered.large_points,
        vertex_pipeline_stores_and_atomics: offered.vertex_pipeline_stores_and_atomics,
        fragment_stores_and_atomics: offered.fragment_stores_and_atomics,
        shader_storage_image_read_without_format: offered.shader_storage_image_read_without_format,
        shader_storage_image_write_without_format: offered.shader_storage_image_write_without_format,
        texture_compression_bc: offered.texture_compression_bc,
        texture_compression_etc2: offered.texture_compression_etc2,
        texture_compression_astc_ldr: offered.texture_compression_astc_ldr,
        ..Default::default()
    };
    let mut vulkan12 = vk::PhysicalDeviceVulkan12Features::default().timeline_semaphore(true).host_query_reset(true);
    let mut vulkan13 =
        vk::PhysicalDeviceVulkan13Features::default().synchronization2(true).dynamic_rendering(true).maintenance4(true);
    let info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_extension_names(&extensions)
        .push_next(&mut features)
        .push_next(&mut vulkan12)
        .push_next(&mut vulkan13);
    // SAFETY: every feature is either mandatory in Vulkan 1.3 or was just found, and `info` outlives the call.
    unsafe { instance.raw.create_device(adapter.raw, &info, None) }
        .during(format_args!("opening {}", adapter.info.name))
}

impl std::ops::Deref for RawDevice {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.0
    }
}

impl Drop for RawDevice {
    fn drop(&mut self) {
        // SAFETY: every object of the device holds the device, so none is left, and the executor has waited for its work.
        unsafe { self.0.destroy_device(None) }
    }
}
