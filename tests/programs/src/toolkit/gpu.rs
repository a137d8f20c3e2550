//! An instance and a device, with every feature that a program uses.

use std::{ffi::CString, sync::Mutex};

use ash::{ext, khr, prelude::VkResult, vk};

/// Queue families, each with one queue.
pub const GRAPHICS: u32 = 0;
pub const COMPUTE: u32 = 1;

type Destructor = Box<dyn FnOnce(&Gpu) + Send>;

pub struct Gpu {
    pub entry: ash::Entry,
    pub instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub device: ash::Device,
    pub debug: ext::debug_utils::Device,
    pub queues: Vec<vk::Queue>,
    destructors: Mutex<Vec<Destructor>>,
}

/// `VkPhysicalDeviceCopyMemoryIndirectFeaturesKHR`, which is newer than ash.
#[repr(C)]
struct CopyMemoryIndirectFeatures(vk::BaseOutStructure<'static>, [vk::Bool32; 2]);

// SAFETY: it starts with a type and a `pNext`, and the specification lets it extend this structure.
unsafe impl vk::ExtendsPhysicalDeviceFeatures2 for CopyMemoryIndirectFeatures {}

/// `VkPhysicalDeviceMaintenance9FeaturesKHR`, likewise.
#[repr(C)]
struct Maintenance9Features(vk::BaseOutStructure<'static>, vk::Bool32);

// SAFETY: as above.
unsafe impl vk::ExtendsDeviceCreateInfo for Maintenance9Features {}

impl Gpu {
    pub unsafe fn new() -> Self {
        Self::with_maintenance9(false)
    }

    pub unsafe fn with_maintenance9(maintenance9: bool) -> Self {
        let entry = ash::Entry::load().unwrap();
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let extensions = [ext::debug_utils::NAME, khr::surface::NAME, khr::xlib_surface::NAME].map(|it| it.as_ptr());
        let info =
            vk::InstanceCreateInfo::default().application_info(&application).enabled_extension_names(&extensions);
        let instance = entry.create_instance(&info, None).unwrap();
        let physical = instance.enumerate_physical_devices().unwrap()[0];
        let families = 0..instance.get_physical_device_queue_family_properties(physical).len() as u32;
        let device = create_device(&instance, physical, families.clone(), maintenance9);
        let queues = families.map(|family| device.get_device_queue(family, 0)).collect();
        let debug = ext::debug_utils::Device::new(&instance, &device);
        let gpu = Self { entry, instance, physical, device, debug, queues, destructors: Mutex::default() };
        gpu.queues.iter().zip(["graphics", "compute"]).for_each(|(&queue, name)| gpu.name(queue, name));
        gpu
    }

    /// An extension's commands: `gpu.load(ext::mesh_shader::Device::new)`.
    pub fn load<T>(&self, new: fn(&ash::Instance, &ash::Device) -> T) -> T {
        new(&self.instance, &self.device)
    }

    pub unsafe fn name(&self, handle: impl vk::Handle, name: &str) {
        let name = CString::new(name).unwrap();
        let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(handle).object_name(&name);
        self.debug.set_debug_utils_object_name(&info).unwrap();
    }

    /// Names a new object, and destroys it with the device.
    pub unsafe fn keep<H: vk::Handle + Copy + Send + 'static>(
        &self,
        name: &str,
        created: VkResult<H>,
        destroy: unsafe fn(&ash::Device, H, Option<&vk::AllocationCallbacks>),
    ) -> H {
        let handle = created.unwrap();
        self.name(handle, name);
        self.on_drop(move |gpu| destroy(&gpu.device, handle, None));
        handle
    }

    pub fn on_drop(&self, destructor: impl FnOnce(&Gpu) + Send + 'static) {
        self.destructors.lock().unwrap().push(Box::new(destructor));
    }
}

unsafe fn create_device(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    families: impl Iterator<Item = u32>,
    maintenance9: bool,
) -> ash::Device {
    let extensions = [
        ext::conditional_rendering::NAME,
        ext::descriptor_buffer::NAME,
        ext::graphics_pipeline_library::NAME,
        ext::host_image_copy::NAME,
        ext::mesh_shader::NAME,
        ext::shader_object::NAME,
        ext::transform_feedback::NAME,
        khr::acceleration_structure::NAME,
        khr::deferred_host_operations::NAME,
        khr::external_memory_fd::NAME,
        khr::external_semaphore_fd::NAME,
        khr::pipeline_library::NAME,
        khr::push_descriptor::NAME,
        khr::ray_query::NAME,
        khr::ray_tracing_pipeline::NAME,
        khr::swapchain::NAME,
        c"VK_KHR_copy_memory_indirect",
    ];
    let extensions = extensions.into_iter().chain(maintenance9.then_some(c"VK_KHR_maintenance9"));
    let extensions = Vec::from_iter(extensions.map(|name| name.as_ptr()));
    let mut vulkan11 = vk::PhysicalDeviceVulkan11Features::default();
    let mut conditional = vk::PhysicalDeviceConditionalRenderingFeaturesEXT::default();
    let mut feedback = vk::PhysicalDeviceTransformFeedbackFeaturesEXT::default();
    let mut vulkan12 = vk::PhysicalDeviceVulkan12Features::default();
    let mut vulkan13 = vk::PhysicalDeviceVulkan13Features::default();
    let mut descriptor_buffer = vk::PhysicalDeviceDescriptorBufferFeaturesEXT::default();
    let mut libraries = vk::PhysicalDeviceGraphicsPipelineLibraryFeaturesEXT::default();
    let mut host_copy = vk::PhysicalDeviceHostImageCopyFeaturesEXT::default();
    let mut shader_object = vk::PhysicalDeviceShaderObjectFeaturesEXT::default();
    let mut structures = vk::PhysicalDeviceAccelerationStructureFeaturesKHR::default();
    let mut ray_query = vk::PhysicalDeviceRayQueryFeaturesKHR::default();
    let mut ray_tracing = vk::PhysicalDeviceRayTracingPipelineFeaturesKHR::default();
    let s_type = vk::StructureType::from_raw(1_000_549_000);
    let mut indirect_copy = CopyMemoryIndirectFeatures(vk::BaseOutStructure { s_type, ..Default::default() }, [0; 2]);
    let mut features = vk::PhysicalDeviceFeatures2::default()
        .push_next(&mut vulkan11)
        .push_next(&mut conditional)
        .push_next(&mut feedback)
        .push_next(&mut vulkan12)
        .push_next(&mut vulkan13)
        .push_next(&mut descriptor_buffer)
        .push_next(&mut libraries)
        .push_next(&mut host_copy)
        .push_next(&mut shader_object)
        .push_next(&mut structures)
        .push_next(&mut ray_query)
        .push_next(&mut ray_tracing)
        .push_next(&mut indirect_copy);
    instance.get_physical_device_features2(physical, &mut features);
    let mut mesh = vk::PhysicalDeviceMeshShaderFeaturesEXT::default().mesh_shader(true).task_shader(true);
    let queue = |family| vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0]);
    let queues: Vec<_> = families.map(queue).collect();
    let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
    let s_type = vk::StructureType::from_raw(1_000_584_000);
    let mut enabled = Maintenance9Features(vk::BaseOutStructure { s_type, ..Default::default() }, vk::TRUE);
    let info = if maintenance9 { info.push_next(&mut enabled) } else { info };
    let device = instance.create_device(physical, &info.push_next(&mut features).push_next(&mut mesh), None);
    device.expect("the programs need the lavapipe that scripts/test installs")
}

impl Drop for Gpu {
    fn drop(&mut self) {
        let destructors = std::mem::take(self.destructors.get_mut().unwrap());
        // SAFETY: the device is idle, and its objects go before it, the latest first.
        unsafe {
            self.device.device_wait_idle().unwrap();
            destructors.into_iter().rev().for_each(|destroy| destroy(self));
            self.device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}
