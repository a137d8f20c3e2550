//! The Vulkan instance, with the validation layer if it is wanted and loads.

use super::failure::During;
use super::validation::ValidationLog;
use super::{layer_settings, split_layer};
use crate::error::{Error, Result};
use crate::recording::format::SPLIT_LAYER_NAME;
use crate::recording::launch::UnpackedLayer;
use ash::{ext, khr, prelude::VkResult, vk};
use std::ffi::{CStr, CString, c_char};
use std::sync::Arc;
use winit::raw_window_handle::RawDisplayHandle;

pub(super) const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";
/// Older layers treat timeline semaphores as binary, so their checks across submits stay off.
const TIMELINES_UNDERSTOOD: u32 = vk::make_api_version(0, 1, 3, 296);
pub(super) const DRIVER_ADVICE: &str = cfg_select! {
    windows => "Install the latest driver from the maker of your GPU, which brings Vulkan 1.3.",
    target_os = "macos" => "Install a Vulkan SDK whose MoltenVK has Vulkan 1.3, and source its setup-env.sh.",
    _ => "Install your GPU's Vulkan 1.3 driver, or lavapipe to run without a GPU \
        (Debian and Ubuntu: the packages libvulkan1 and mesa-vulkan-drivers).",
};
const LAYER_ADVICE: &str = cfg_select! {
    target_os = "linux" => "Install the Vulkan SDK (Debian and Ubuntu: the package vulkan-validationlayers)",
    _ => "Install the Vulkan SDK from vulkan.lunarg.com",
};
pub const SPLIT_REFUSED: &str = "cannot emulate a compute queue: the Vulkan loader did not take synclab's layer. It \
    takes none with raised privileges, under Vulkan Configurator's override, or if it is too old to know \
    VK_ADD_LAYER_PATH; VK_LOADER_DEBUG=error,warn,layer shows why";

/// A `VkInstance`, with what validation has said under it.
pub struct Instance {
    pub(super) entry: ash::Entry,
    pub(super) raw: ash::Instance,
    pub(super) has_debug_utils: bool,
    pub(super) presents: bool,
    wants_validation: bool,
    messenger: Option<vk::DebugUtilsMessengerEXT>,
    pub validation: ValidationLog,
    layer_files: Option<UnpackedLayer>,
}

impl Instance {
    /// With a `display`, the instance can make surfaces for that display's windows.
    /// If `validate` cannot be honoured, the instance's log says why, and no frame will run on it.
    pub fn new(validate: bool, display: Option<RawDisplayHandle>) -> Result<Arc<Self>> {
        Self::with_layers(validate, display, &[]).map(Arc::new)
    }

    /// An instance like this one, in which a device with no compute-only family has an emulated one.
    ///
    /// # Panics
    /// If anything else holds this instance.
    pub fn with_split_queues(self: Arc<Self>, display: Option<RawDisplayHandle>) -> Result<Arc<Self>> {
        let validate = Arc::into_inner(self).expect("no device or surface holds the instance").wants_validation;
        let name = CString::new(SPLIT_LAYER_NAME).expect("the name has no zero");
        // SAFETY: the lab makes one instance at a time, and the last has just gone, with the threads of its drivers and
        // those that compile its shaders. The lab's other threads wait for signals or for the window system.
        // Drivers read the environment within the calls that make the instance, which are over before it is put back.
        let (mut instance, files) =
            unsafe { split_layer::while_offered(|| Self::with_layers(validate, display, &[name.as_ptr()])) }?;
        instance.layer_files = files;
        Ok(Arc::new(instance))
    }

    fn with_layers(validate: bool, display: Option<RawDisplayHandle>, layers: &[*const c_char]) -> Result<Self> {
        if validate {
            refuse_hidden_messages()?;
        }
        // SAFETY: this runs the system's Vulkan loader, which `Self` keeps loaded for as long as anything uses it.
        let entry = unsafe { ash::Entry::load() }
            .map_err(|cause| Error::Machine(format!("cannot load Vulkan ({cause}). {DRIVER_ADVICE}")))?;
        let offered = offered_extensions(&entry, None).during("listing instance extensions")?;
        let mut extensions: Vec<_> = [ext::debug_utils::NAME, khr::portability_enumeration::NAME]
            .into_iter()
            .filter(|name| lists(&offered, name))
            .map(CStr::as_ptr)
            .collect();
        if let Some(display) = display {
            extensions.extend(ash_window::enumerate_required_extensions(display).during("opening the display")?);
        }

        let validation = ValidationLog::default();
        let with_layer = if validate {
            create_validated(&entry, &extensions, layers, &validation)
        } else {
            Err("not asked for; run with --validate".into())
        };
        let validated = with_layer.is_ok();
        let raw = with_layer.or_else(|why| {
            validation.update(|verdict| verdict.note = Some(why));
            create(&entry, &extensions, vk::InstanceCreateInfo::default().enabled_layer_names(layers)).map_err(|code| {
                Error::Machine(match code {
                    vk::Result::ERROR_LAYER_NOT_PRESENT if !layers.is_empty() => SPLIT_REFUSED.into(),
                    _ => format!("no usable Vulkan driver ({code:?}). {DRIVER_ADVICE}"),
                })
            })
        })?;
        let has_debug_utils = validated || lists(&offered, ext::debug_utils::NAME);
        let mut instance = Self {
            entry,
            raw,
            has_debug_utils,
            presents: display.is_some(),
            wants_validation: validate,
            messenger: None,
            validation,
            layer_files: None,
        };
        if validated {
            let info = instance.validation.messenger();
            // SAFETY: the extension is enabled, and `instance` keeps the log that the messenger points to.
            let messenger = unsafe { instance.debug_utils().create_debug_utils_messenger(&info, None) };
            instance.messenger = Some(messenger.during("listening to the validation layer")?);
        }
        Ok(instance)
    }

    /// Whether the lab has loaded the validation layer itself, and receives its messages.
    pub(super) fn hears_validation(&self) -> bool {
        self.messenger.is_some()
    }

    /// Fails if validation was asked for and is unavailable: a run that it did not watch must not pass for a clean one.
    pub(super) fn ensure_validation(&self) -> Result<()> {
        if self.wants_validation && !self.hears_validation() {
            let why = self.validation.verdict().note.unwrap_or_default();
            let advice = "VK_LOADER_DEBUG=error,warn shows why a layer does not load.";
            return Err(Error::Machine(format!("cannot validate: {why}. {LAYER_ADVICE}; {advice}")));
        }
        Ok(())
    }

    fn debug_utils(&self) -> ext::debug_utils::Instance {
        ext::debug_utils::Instance::new(&self.entry, &self.raw)
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: devices and surfaces hold the instance, so none is left.
        unsafe {
            if let Some(messenger) = self.messenger {
                self.debug_utils().destroy_debug_utils_messenger(messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}

pub(super) fn lists(extensions: &[vk::ExtensionProperties], name: &CStr) -> bool {
    extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
}

pub(super) fn version_text(version: u32) -> String {
    format!("{}.{}.{}", vk::api_version_major(version), vk::api_version_minor(version), vk::api_version_patch(version))
}

fn offered_extensions(entry: &ash::Entry, layer: Option<&CStr>) -> VkResult<Vec<vk::ExtensionProperties>> {
    // SAFETY: a query with no preconditions.
    unsafe { entry.enumerate_instance_extension_properties(layer) }
}

fn create(entry: &ash::Entry, extensions: &[*const c_char], info: vk::InstanceCreateInfo) -> VkResult<ash::Instance> {
    let application = vk::ApplicationInfo::default().application_name(c"synclab").api_version(vk::API_VERSION_1_3);
    let mut info = info.application_info(&application).enabled_extension_names(extensions);
    // SAFETY: the names are pointers to static strings.
    if extensions.iter().any(|&name| unsafe { CStr::from_ptr(name) } == khr::portability_enumeration::NAME) {
        info.flags = vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
    }
    // SAFETY: everything that `info` points to outlives the call.
    unsafe { entry.create_instance(&info, None) }
}

/// A run in which the layer was told to keep quiet must not pass for a clean one.
fn refuse_hidden_messages() -> Result<()> {
    let settings = layer_settings::that_hide_messages().join("; ");
    if settings.is_empty() {
        return Ok(());
    }
    let advice = "Remove them, or close vkconfig if it made them.";
    Err(Error::Machine(format!(
        "cannot validate: these settings would hide the layer's messages: {settings}. {advice}"
    )))
}

/// Fails with the reason why validation is unavailable.
fn create_validated(
    entry: &ash::Entry,
    base: &[*const c_char],
    others: &[*const c_char],
    log: &ValidationLog,
) -> Result<ash::Instance, String> {
    // SAFETY: a query with no preconditions.
    let layers = unsafe { entry.enumerate_instance_layer_properties() }.unwrap_or_default();
    let layer = layers.iter().find(|layer| layer.layer_name_as_c_str() == Ok(VALIDATION_LAYER));
    let version = layer.ok_or("the Khronos validation layer is not installed")?.spec_version;

    let setting = |name: &'static CStr, value: &'static vk::Bool32| vk::LayerSettingEXT {
        value_count: 1,
        p_values: std::ptr::from_ref(value).cast(),
        ..vk::LayerSettingEXT::default()
            .layer_name(VALIDATION_LAYER)
            .setting_name(name)
            .ty(vk::LayerSettingTypeEXT::BOOL32)
    };
    let settings = [
        setting(c"validate_sync", &vk::TRUE),
        setting(c"syncval_shader_accesses_heuristic", &vk::TRUE),
        setting(c"enable_message_limit", &vk::FALSE),
    ];
    let mut settings = vk::LayerSettingsCreateInfoEXT::default().settings(&settings);
    let mut features = vk::ValidationFeaturesEXT::default()
        .enabled_validation_features(&[vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION]);
    let names = [&[VALIDATION_LAYER.as_ptr()], others].concat();
    let info = vk::InstanceCreateInfo::default().enabled_layer_names(&names);
    let offered = offered_extensions(entry, Some(VALIDATION_LAYER)).unwrap_or_default();
    let created = if lists(&offered, ext::layer_settings::NAME) {
        // The extension is left unnamed: the layer reads the structure anyway, and older loaders refuse the name.
        create(entry, base, info.push_next(&mut settings))
    } else {
        create(entry, &[base, &[ext::validation_features::NAME.as_ptr()]].concat(), info.push_next(&mut features))
    };
    let instance = created.map_err(|code| format!("the Khronos validation layer failed to load ({code:?})"))?;

    log.update(|verdict| {
        (verdict.available, verdict.errors, verdict.warnings) = (true, Some(0), Some(0));
        verdict.version = Some(version_text(version));
        verdict.note = (version < TIMELINES_UNDERSTOOD).then(|| {
            let needed = version_text(TIMELINES_UNDERSTOOD);
            format!("layers before {needed} misread timeline semaphores, so hazards across submits are not reliable")
        });
    });
    Ok(instance)
}
