//! The client's device and the few kinds of object that it makes.

use std::{
    ffi::{CStr, c_void},
    sync::Mutex,
};

use ash::{ext::debug_utils, prelude::VkResult, vk};
use serde_json::{Value, json};

static MESSAGES: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub fn flag(name: &str) -> bool {
    std::env::args().any(|argument| argument == name)
}

/// The ids of validation's errors so far.
pub fn messages() -> Vec<String> {
    MESSAGES.lock().unwrap().clone()
}

unsafe extern "system" fn on_message(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    _: *mut c_void,
) -> vk::Bool32 {
    MESSAGES.lock().unwrap().extend((*data).message_id_name_as_c_str().map(|id| id.to_string_lossy().into_owned()));
    vk::FALSE
}

pub struct Gpu {
    _entry: ash::Entry,
    pub instance: ash::Instance,
    physical: vk::PhysicalDevice,
    pub device: ash::Device,
    /// Family and index of the graphics queue, then of the compute queue.
    queues: [(u32, u32); 2],
}

unsafe fn create_instance(entry: &ash::Entry) -> VkResult<ash::Instance> {
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
    let (extensions, layers) = ([debug_utils::NAME.as_ptr()], [c"VK_LAYER_KHRONOS_validation".as_ptr()]);
    let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
    let mut checks = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
    let mut info =
        vk::InstanceCreateInfo::default().application_info(&application).enabled_extension_names(&extensions);
    if flag("--validate") {
        info = info.enabled_layer_names(&layers).push_next(&mut checks);
    }
    let instance = entry.create_instance(&info, None)?;
    let messenger = vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR)
        .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
        .pfn_user_callback(Some(on_message));
    debug_utils::Instance::new(entry, &instance).create_debug_utils_messenger(&messenger, None)?;
    Ok(instance)
}

impl Gpu {
    /// Enables every extension that is named among the arguments.
    pub unsafe fn new() -> VkResult<Self> {
        let entry = ash::Entry::load().expect("the Vulkan loader is installed");
        let instance = create_instance(&entry)?;
        let physical = instance.enumerate_physical_devices()?[0];
        let families = instance.get_physical_device_queue_family_properties(physical);
        let queues = [(0, 0), (families.len() as u32 - 1, families[0].queue_count - 1)];
        let all_of = |(index, family): (u32, &vk::QueueFamilyProperties)| {
            let priorities = &[1.0, 1.0][..family.queue_count as usize];
            vk::DeviceQueueCreateInfo::default().queue_family_index(index).queue_priorities(priorities)
        };
        let queue_infos: Vec<_> = (0..).zip(&families).map(all_of).collect();
        let offered = instance.enumerate_device_extension_properties(physical)?;
        let offered = offered.iter().map(|extension| extension.extension_name_as_c_str().unwrap());
        let extensions: Vec<_> = offered.filter(|name| flag(&name.to_string_lossy())).map(CStr::as_ptr).collect();
        let mut timelines = vk::PhysicalDeviceVulkan12Features::default().timeline_semaphore(true);
        let mut sync2 = vk::PhysicalDeviceVulkan13Features::default().synchronization2(true).dynamic_rendering(true);
        let info =
            vk::DeviceCreateInfo::default().queue_create_infos(&queue_infos).enabled_extension_names(&extensions);
        let mut info = info.push_next(&mut timelines).push_next(&mut sync2);
        // ash predates maintenance8, whose features have the shape of maintenance4's.
        let s_type = vk::StructureType::from_raw(1_000_574_000);
        let mut maintenance8 =
            vk::PhysicalDeviceMaintenance4Features { s_type, ..Default::default() }.maintenance4(true);
        if flag("VK_KHR_maintenance8") {
            info = info.push_next(&mut maintenance8);
        }
        let device = instance.create_device(physical, &info, None)?;
        let gpu = Gpu { _entry: entry, instance, physical, device, queues };
        gpu.name(gpu.queue(1), c"second queue")?;
        Ok(gpu)
    }

    pub unsafe fn describe(&self) -> VkResult<Value> {
        let mut boundary = vk::PhysicalDeviceFrameBoundaryFeaturesEXT::default();
        let mut subset = vk::PhysicalDevicePortabilitySubsetFeaturesKHR::default();
        let mut features = vk::PhysicalDeviceFeatures2::default().push_next(&mut boundary).push_next(&mut subset);
        self.instance.get_physical_device_features2(self.physical, &mut features);
        let large_points = features.features.large_points;
        let properties = self.instance.get_physical_device_properties(self.physical);
        let families = self.instance.get_physical_device_queue_family_properties(self.physical);
        Ok(json!({
            "queues": self.queues, "large_points": large_points, "frame_boundary": boundary.frame_boundary,
            "max_storage_buffer_range": properties.limits.max_storage_buffer_range,
            "minor_version": vk::api_version_minor(properties.api_version),
            "timestamp_bits": families[0].timestamp_valid_bits,
            "events": subset.events, "triangle_fans": subset.triangle_fans,
        }))
    }

    pub unsafe fn queue(&self, queue: usize) -> vk::Queue {
        let (family, index) = self.queues[queue];
        self.device.get_device_queue(family, index)
    }

    pub unsafe fn name<H: vk::Handle + Copy>(&self, handle: H, name: &CStr) -> VkResult<H> {
        let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(handle).object_name(name);
        debug_utils::Device::new(&self.instance, &self.device).set_debug_utils_object_name(&info).map(|()| handle)
    }

    /// A mapped word that holds zero, shared by both queues.
    pub unsafe fn buffer(&self, name: &CStr) -> VkResult<(vk::Buffer, *mut u32)> {
        let usage = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
        let mut info = vk::BufferCreateInfo::default().size(4).usage(usage);
        if self.queues[1].0 == 1 {
            info = info.sharing_mode(vk::SharingMode::CONCURRENT).queue_family_indices(&[0, 1]);
        }
        let buffer = self.name(self.device.create_buffer(&info, None)?, name)?;
        // lavapipe has one memory type, and the host can see it.
        let memory = self.device.allocate_memory(&vk::MemoryAllocateInfo::default().allocation_size(256), None)?;
        self.device.bind_buffer_memory(buffer, self.name(memory, name)?, 0)?;
        let word = self.device.map_memory(memory, 0, 4, vk::MemoryMapFlags::empty())?.cast::<u32>();
        *word = 0;
        Ok((buffer, word))
    }

    pub unsafe fn timeline(&self, name: &CStr) -> VkResult<vk::Semaphore> {
        let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        self.name(self.device.create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut kind), None)?, name)
    }

    pub unsafe fn commands(&self, queue: usize, record: impl FnOnce(vk::CommandBuffer)) -> VkResult<vk::CommandBuffer> {
        let pool = vk::CommandPoolCreateInfo::default().queue_family_index(self.queues[queue].0);
        let pool = self.device.create_command_pool(&pool, None)?;
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        let commands = self.name(self.device.allocate_command_buffers(&info)?[0], c"commands")?;
        self.device.begin_command_buffer(commands, &vk::CommandBufferBeginInfo::default())?;
        record(commands);
        self.device.end_command_buffer(commands).map(|()| commands)
    }

    /// Only for the layer's last line: the process is about to end, and takes the device's objects with it.
    pub unsafe fn destroy(&self) {
        self.device.destroy_device(None);
    }
}
