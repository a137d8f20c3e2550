//! The device, its three queues and their timelines.

use std::{
    ffi::{CStr, CString},
    mem::ManuallyDrop,
    sync::Mutex,
};

use ash::{ext::debug_utils, vk};
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};
use synclab_recording_bench::Result;

/// What a queue is used for. On a device with fewer queues, several roles share one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Graphics,
    Compute,
    Transfer,
}

pub const ROLES: [Role; 3] = [Role::Graphics, Role::Compute, Role::Transfer];

/// A role's queue, and the timeline semaphore that each of its batches signals.
pub struct Queue {
    pub handle: vk::Queue,
    pub family: u32,
    pub timeline: vk::Semaphore,
}

type Destroy = Box<dyn FnOnce(&ash::Device) + Send>;

/// The device, and everything that lives as long as it does.
pub struct Gpu {
    _entry: ash::Entry,
    instance: ash::Instance,
    pub device: ash::Device,
    pub debug: debug_utils::Device,
    pub allocator: ManuallyDrop<Mutex<Allocator>>,
    pub queues: Vec<Queue>,
    pub name: String,
    pub tools: Vec<String>,
    kept: Mutex<Vec<Destroy>>,
}

impl Gpu {
    /// Takes a discrete GPU if there is one, and otherwise the first device.
    pub fn new() -> Result<Self> {
        // SAFETY: each call gets complete structures, and handles that were made just above it.
        unsafe {
            let entry = ash::Entry::load()?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let extensions = [debug_utils::NAME.as_ptr()];
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = entry.create_instance(&info.enabled_extension_names(&extensions), None)?;
            let devices = instance.enumerate_physical_devices()?.into_iter();
            let (physical_device, properties) = devices
                .map(|device| (device, instance.get_physical_device_properties(device)))
                .filter(|(_, properties)| properties.api_version >= vk::API_VERSION_1_3)
                .min_by_key(|(_, properties)| properties.device_type != vk::PhysicalDeviceType::DISCRETE_GPU)
                .ok_or("there is no device with Vulkan 1.3")?;
            let mut tools =
                vec![Default::default(); instance.get_physical_device_tool_properties_len(physical_device)?];
            instance.get_physical_device_tool_properties(physical_device, &mut tools)?;

            let families = choose_families(&instance.get_physical_device_queue_family_properties(physical_device))?;
            let device = create_device(&instance, physical_device, families)?;
            let queue = |family| -> Result<Queue> {
                let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
                let timeline =
                    device.create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut kind), None)?;
                Ok(Queue { handle: device.get_device_queue(family, 0), family, timeline })
            };
            let allocator = Allocator::new(&AllocatorCreateDesc {
                instance: instance.clone(),
                device: device.clone(),
                physical_device,
                debug_settings: Default::default(),
                buffer_device_address: false,
                allocation_sizes: Default::default(),
            })?;
            let text = |name: &CStr| name.to_string_lossy().into_owned();
            Ok(Self {
                queues: families.into_iter().map(queue).collect::<Result<_>>()?,
                debug: debug_utils::Device::new(&instance, &device),
                allocator: ManuallyDrop::new(Mutex::new(allocator)),
                name: text(properties.device_name_as_c_str()?),
                tools: tools.iter().filter_map(|tool| tool.name_as_c_str().ok()).map(text).collect(),
                kept: Mutex::default(),
                _entry: entry,
                instance,
                device,
            })
        }
    }

    pub fn queue(&self, role: Role) -> &Queue {
        &self.queues[role as usize]
    }

    pub fn set_name(&self, object: impl vk::Handle, name: &str) -> Result<()> {
        let name = CString::new(name)?;
        let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(object).object_name(&name);
        // SAFETY: callers name an object that they have just made.
        Ok(unsafe { self.debug.set_debug_utils_object_name(&info) }?)
    }

    /// Has `destroy` called for the object just before the device goes.
    pub fn keep<T: Copy + Send + 'static>(
        &self,
        object: T,
        destroy: unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>),
    ) -> T {
        // SAFETY: it runs once, when nothing is left that could use the object.
        self.kept.lock().unwrap().push(Box::new(move |device| unsafe { destroy(device, object, None) }));
        object
    }

    /// Blocks until each role's timeline has reached its value.
    pub fn wait(&self, values: [u64; 3]) -> Result<()> {
        let timelines = ROLES.map(|role| self.queue(role).timeline);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&timelines).values(&values);
        // SAFETY: the semaphores are this device's timelines.
        Ok(unsafe { self.device.wait_semaphores(&info, u64::MAX) }?)
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // SAFETY: every buffer and image holds this `Gpu`, so they are gone, and the game has waited for its frames.
        unsafe {
            self.kept.get_mut().unwrap().drain(..).rev().for_each(|destroy| destroy(&self.device));
            self.queues.iter().for_each(|queue| self.device.destroy_semaphore(queue.timeline, None));
            ManuallyDrop::drop(&mut self.allocator);
            self.device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}

/// For each role, the family that can do the least besides.
fn choose_families(families: &[vk::QueueFamilyProperties]) -> Result<[u32; 3]> {
    use vk::QueueFlags as Flags;
    let find = |with, without| {
        let suits = |flags: Flags| flags.contains(with) && !flags.intersects(without);
        families.iter().position(|family| suits(family.queue_flags)).map(|index| index as u32)
    };
    let graphics = find(Flags::GRAPHICS | Flags::COMPUTE, Flags::empty()).ok_or("the device cannot draw")?;
    let compute = find(Flags::COMPUTE, Flags::GRAPHICS).unwrap_or(graphics);
    let others = Flags::GRAPHICS | Flags::COMPUTE | Flags::VIDEO_DECODE_KHR | Flags::VIDEO_ENCODE_KHR;
    Ok([graphics, compute, find(Flags::TRANSFER, others).unwrap_or(compute)])
}

fn create_device(instance: &ash::Instance, physical: vk::PhysicalDevice, families: [u32; 3]) -> Result<ash::Device> {
    let mut families = families.to_vec();
    families.dedup();
    let queue = |family| vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0]);
    let queues: Vec<_> = families.into_iter().map(queue).collect();
    let mut features12 = vk::PhysicalDeviceVulkan12Features::default().timeline_semaphore(true);
    let mut features13 = vk::PhysicalDeviceVulkan13Features::default().synchronization2(true).dynamic_rendering(true);
    let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
    // SAFETY: the families are distinct ones of this device, and Vulkan 1.3 requires these features.
    Ok(unsafe { instance.create_device(physical, &info.push_next(&mut features12).push_next(&mut features13), None) }?)
}
