//! Lists the physical devices, with what each can do and the queues that the lab would use on it.

use super::failure::During;
use super::formats::LAST_FORMAT;
use super::info::{Capabilities, DeviceInfo, DeviceKind, Family, QueueChoice, descriptor_limits};
use super::instance::{DRIVER_ADVICE, Instance, VALIDATION_LAYER, lists, version_text};
use super::maintenance::{self, Maintenance8Features, Maintenance9Features, OwnershipTransferProperties};
use crate::error::{Error, Result};
use crate::recording::format::EMULATED_SUFFIX;
use crate::spelling;
use crate::sync::masks::mask_names;
use crate::sync::plan::QueueKind;
use crate::sync::strategy::{QueueLayout, lab_queues};
use ash::{ext, khr, vk};
use std::ffi::CStr;

/// A physical device.
#[derive(Clone)]
pub struct Adapter {
    instance: vk::Instance,
    pub(super) raw: vk::PhysicalDevice,
    pub(super) limits: vk::PhysicalDeviceLimits,
    /// The optional extensions that it offers and the lab uses.
    pub(super) extensions: Vec<&'static CStr>,
    /// Khronos validation watches its calls, whether the lab or the environment turned that on.
    pub(super) is_validated: bool,
    pub(super) is_moltenvk: bool,
    pub(super) info: DeviceInfo,
    pub(super) capabilities: Capabilities,
}

impl Instance {
    pub fn adapters(&self) -> Result<Vec<Adapter>> {
        // SAFETY: a query on a live instance.
        let devices = unsafe { self.raw.enumerate_physical_devices() }.unwrap_or_default();
        if devices.is_empty() {
            return Err(Error::Machine(format!("Vulkan found no device. {DRIVER_ADVICE}")));
        }
        devices.into_iter().enumerate().map(|(index, raw)| self.describe(index, raw)).collect()
    }

    /// The usable devices, best first: all of them, or those that `wanted` picks by index or by part of the name.
    pub fn candidates(&self, wanted: Option<&str>) -> Result<Vec<Adapter>> {
        let all = self.adapters()?;
        let is_wanted = |info: &DeviceInfo| match wanted.map(|wanted| (wanted.parse::<usize>(), wanted)) {
            None => true,
            Some((Ok(index), _)) if index < all.len() => index == info.index,
            Some((Ok(..10), _)) => false,
            Some((_, name)) => info.name.to_lowercase().contains(&name.to_lowercase()),
        };
        let (mut usable, unusable): (Vec<_>, Vec<_>) = (all.iter().filter(|adapter| is_wanted(&adapter.info)).cloned())
            .partition(|adapter| adapter.info.unusable.is_none());
        usable.sort_by_key(|adapter| adapter.info.kind);
        match (usable.is_empty(), unusable.first()) {
            (false, _) => Ok(usable),
            (true, Some(Adapter { info, .. })) => {
                let why = info.unusable.as_deref().unwrap_or_default();
                Err(Error::Machine(format!("cannot use {}: {why}. {DRIVER_ADVICE}", info.name)))
            }
            (true, None) => {
                let names = all.iter().map(|adapter| &adapter.info.name);
                let unknown = spelling::unknown("device", wanted.unwrap_or_default(), names);
                Err(Error::Input(format!("--device: {unknown} `synclab devices` lists them")))
            }
        }
    }

    fn describe(&self, index: usize, raw: vk::PhysicalDevice) -> Result<Adapter> {
        // SAFETY: queries about a device of this instance.
        let (properties, families, offered, memory) = unsafe {
            (
                self.raw.get_physical_device_properties(raw),
                self.raw.get_physical_device_queue_family_properties(raw),
                self.raw.enumerate_device_extension_properties(raw).during("listing device extensions")?,
                self.raw.get_physical_device_memory_properties(raw),
            )
        };
        let (graphics_queue, compute_queue) = pick_queues(&families).unzip();
        let local_heaps = (memory.memory_heaps_as_slice().iter())
            .filter(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
        let family = |family: &vk::QueueFamilyProperties| Family {
            flags: mask_names(family.queue_flags),
            queues: family.queue_count,
            timestamp_bits: family.timestamp_valid_bits,
        };
        let vulkan = version_text(properties.api_version);
        let name = properties.device_name_as_c_str().unwrap_or_default().to_string_lossy();
        let (driver_id, driver) = self.driver(raw, properties.api_version);
        let info = DeviceInfo {
            index,
            emulated_compute_queue: name.ends_with(EMULATED_SUFFIX),
            name: name.into(),
            kind: match properties.device_type {
                vk::PhysicalDeviceType::DISCRETE_GPU => DeviceKind::Discrete,
                vk::PhysicalDeviceType::INTEGRATED_GPU => DeviceKind::Integrated,
                vk::PhysicalDeviceType::CPU => DeviceKind::Software,
                _ => DeviceKind::Other,
            },
            driver,
            memory_bytes: local_heaps.map(|heap| heap.size).max().unwrap_or(0),
            queue_families: families.iter().map(family).collect(),
            graphics_queue,
            compute_queue: compute_queue.flatten(),
            transfer_queue: pick_transfer_queue(&families),
            unusable: if properties.api_version < vk::API_VERSION_1_3 {
                Some(format!("it has Vulkan {vulkan}, and synclab needs 1.3"))
            } else if properties.limits.max_compute_work_group_invocations < 256
                || properties.limits.max_compute_shared_memory_size < 18 << 10
            {
                Some("the lab's shaders need workgroups of 256 invocations and 18 KiB".into())
            } else {
                graphics_queue.is_none().then(|| "it has no queue for both graphics and compute".into())
            },
            vulkan,
        };
        let calibrated = [khr::calibrated_timestamps::NAME, ext::calibrated_timestamps::NAME];
        let extensions = [
            maintenance::MAINTENANCE_8,
            maintenance::MAINTENANCE_9,
            khr::shader_clock::NAME,
            khr::portability_subset::NAME,
            ext::frame_boundary::NAME,
        ];
        let is_offered = |name: &&CStr| lists(&offered, name);
        let calibrated = calibrated.into_iter().find(is_offered).filter(|name| {
            // SAFETY: the device is one of this instance's, and offers the extension.
            unsafe { self.calibrateable_domains(raw, name) }.contains(&vk::TimeDomainKHR::DEVICE)
        });
        let extensions = extensions.into_iter().filter(is_offered).chain(calibrated);
        let capabilities = Capabilities::imagined(QueueLayout::One);
        let mut adapter = Adapter {
            instance: self.raw.handle(),
            raw,
            limits: properties.limits,
            extensions: extensions.collect(),
            is_validated: false,
            is_moltenvk: driver_id == vk::DriverId::MOLTENVK,
            info,
            capabilities,
        };
        if adapter.info.unusable.is_none() {
            adapter.capabilities = self.capabilities(&adapter, &families);
            adapter.is_validated = self.hears_validation() || self.lists_validation(&adapter);
        }
        Ok(adapter)
    }

    /// # Safety
    /// `raw` must be a device of this instance that offers `extension`, the KHR or the EXT for calibrated timestamps.
    unsafe fn calibrateable_domains(&self, raw: vk::PhysicalDevice, extension: &CStr) -> Vec<vk::TimeDomainKHR> {
        // SAFETY: the caller's promise.
        let domains = unsafe {
            if extension == khr::calibrated_timestamps::NAME {
                let calls = khr::calibrated_timestamps::Instance::new(&self.entry, &self.raw);
                calls.get_physical_device_calibrateable_time_domains(raw)
            } else {
                let calls = ext::calibrated_timestamps::Instance::new(&self.entry, &self.raw);
                calls.get_physical_device_calibrateable_time_domains(raw)
            }
        };
        domains.unwrap_or_default()
    }

    /// It asks under the extension's name, which the loader always has: Nsight Systems 2026.1 crashes at the core one.
    fn lists_validation(&self, adapter: &Adapter) -> bool {
        let calls = ext::tooling_info::Instance::new(&self.entry, &self.raw);
        // SAFETY: a query about a device of this instance. The loader answers for a driver that lacks it.
        let tools = unsafe { calls.get_physical_device_tool_properties(adapter.raw) };
        tools.unwrap_or_default().iter().any(|tool| tool.layer_as_c_str() == Ok(VALIDATION_LAYER))
    }

    fn driver(&self, raw: vk::PhysicalDevice, api_version: u32) -> (vk::DriverId, String) {
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        if api_version >= vk::API_VERSION_1_2 {
            let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
            // SAFETY: a query about a device of this instance, whose version has the chained structure.
            unsafe { self.raw.get_physical_device_properties2(raw, &mut properties) };
        }
        let parts = [driver.driver_name_as_c_str(), driver.driver_info_as_c_str()];
        (driver.driver_id, parts.map(|part| part.unwrap_or_default().to_string_lossy()).join(" "))
    }

    fn capabilities(&self, adapter: &Adapter, families: &[vk::QueueFamilyProperties]) -> Capabilities {
        let mut optional = OptionalFeatures::default();
        let mut features = optional.chain(&adapter.extensions);
        // SAFETY: a query about a device of this instance, with structures of extensions that it offers.
        unsafe { self.raw.get_physical_device_features2(adapter.raw, &mut features) };
        let core = features.features;
        let all: Vec<_> = adapter.queue_choices().map(|choice| choice.family).collect();
        // What a transfer queue lacks must not limit a frame that does not use it.
        let transfer = adapter.info.transfer_queue.map(|choice| choice.family);
        let chosen: Vec<_> = all.iter().copied().filter(|&family| Some(family) != transfer).collect();
        let bits_of = |family: u32| families[family as usize].timestamp_valid_bits;
        let timestamp_bits = chosen.iter().copied().map(bits_of).min().unwrap_or(0);
        let kind = |family: u32| match families[family as usize].queue_flags.contains(vk::QueueFlags::GRAPHICS) {
            true => QueueKind::Graphics,
            false => QueueKind::Compute,
        };
        let has = |name| adapter.extensions.contains(&name);
        let maintenance9 = optional.maintenance9.value == vk::TRUE;
        let features_of = |format| self.format_features(adapter, format);
        let blend_and_filter =
            vk::FormatFeatureFlags2::COLOR_ATTACHMENT_BLEND | vk::FormatFeatureFlags2::SAMPLED_IMAGE_FILTER_LINEAR;
        let granularity = transfer.map(|family| families[family as usize].min_image_transfer_granularity);
        let limits = &adapter.limits;
        Capabilities {
            kind: adapter.info.kind,
            queues: lab_queues(chosen[0], chosen.get(1).map(|&family| (kind(family), family)), transfer),
            emulated_compute_queue: adapter.info.emulated_compute_queue,
            // MoltenVK drops a wait's barriers, and decides whether to wait by the event's state while it encodes.
            events: !adapter.is_moltenvk
                && (!has(khr::portability_subset::NAME) || optional.portability.events == vk::TRUE),
            maintenance8: optional.maintenance8.value == vk::TRUE,
            maintenance9,
            implicit_image_transfers: maintenance9 && self.images_cross_freely(adapter, &chosen),
            implicit_with_transfer_queue: maintenance9 && self.images_cross_freely(adapter, &all),
            first_instance: core.draw_indirect_first_instance == vk::TRUE,
            max_point_size: if core.large_points == vk::TRUE { limits.point_size_range[1] as u32 } else { 1 },
            raster_stores: core.vertex_pipeline_stores_and_atomics & core.fragment_stores_and_atomics == vk::TRUE,
            full_float_targets: features_of(vk::Format::R32G32B32A32_SFLOAT).contains(blend_and_filter),
            shader_clock: optional.clock.shader_device_clock == vk::TRUE,
            timestamp_bits,
            transfer_timestamps: transfer.is_some_and(|family| bits_of(family) >= timestamp_bits),
            timestamp_period_ns: limits.timestamp_period.into(),
            calibrated_timestamps: has(khr::calibrated_timestamps::NAME) || has(ext::calibrated_timestamps::NAME),
            frame_boundaries: optional.boundary.frame_boundary == vk::TRUE,
            max_storage_bytes: limits.max_storage_buffer_range.into(),
            storage_alignment: limits.min_storage_buffer_offset_alignment,
            max_groups: limits.max_compute_work_group_count,
            max_image_side: limits.max_image_dimension2_d,
            max_buffer_bytes: self.max_buffer_bytes(adapter),
            max_color_attachments: limits.max_color_attachments,
            max_descriptors: descriptor_limits([
                limits.max_per_stage_descriptor_samplers.min(limits.max_per_stage_descriptor_sampled_images),
                limits.max_per_stage_descriptor_storage_images,
                limits.max_per_stage_descriptor_storage_buffers,
                limits.max_per_stage_descriptor_uniform_buffers,
            ]),
            format_features: (0..=LAST_FORMAT).map(vk::Format::from_raw).map(features_of).collect(),
            transfer_granularity: granularity.map_or([0; 2], |it| [it.width, it.height]),
        }
    }

    fn format_features(&self, adapter: &Adapter, format: vk::Format) -> vk::FormatFeatureFlags2 {
        let mut wide = vk::FormatProperties3::default();
        let mut properties = vk::FormatProperties2::default().push_next(&mut wide);
        // SAFETY: a query about a usable device of this instance, which therefore has Vulkan 1.3.
        unsafe { self.raw.get_physical_device_format_properties2(adapter.raw, format, &mut properties) };
        wide.optimal_tiling_features
    }

    fn max_buffer_bytes(&self, adapter: &Adapter) -> u64 {
        let (mut old, mut new) =
            (vk::PhysicalDeviceVulkan11Properties::default(), vk::PhysicalDeviceVulkan13Properties::default());
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut old).push_next(&mut new);
        // SAFETY: a query about a usable device of this instance, which therefore has Vulkan 1.3.
        unsafe { self.raw.get_physical_device_properties2(adapter.raw, &mut properties) };
        old.max_memory_allocation_size.min(new.max_buffer_size)
    }

    fn images_cross_freely(&self, adapter: &Adapter, chosen: &[u32]) -> bool {
        let mut masks: Vec<_> =
            adapter.info.queue_families.iter().map(|_| OwnershipTransferProperties::new(0)).collect();
        let mut families: Vec<_> =
            masks.iter_mut().map(|mask| vk::QueueFamilyProperties2::default().push_next(mask)).collect();
        // SAFETY: a query about a device of this instance that has maintenance9, with one structure a family.
        unsafe { self.raw.get_physical_device_queue_family_properties2(adapter.raw, &mut families) };
        let crosses = |from: u32, to: u32| from == to || masks[from as usize].value >> to & 1 == 1;
        chosen.iter().all(|&from| chosen.iter().all(|&to| crosses(from, to)))
    }
}

impl Adapter {
    pub fn info(&self) -> &DeviceInfo {
        &self.info
    }

    pub fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    pub(super) fn is_usable_with(&self, instance: &Instance) -> bool {
        self.instance == instance.raw.handle() && self.info.unusable.is_none()
    }

    pub(super) fn queue_choices(&self) -> impl Iterator<Item = QueueChoice> {
        self.info.graphics_queue.into_iter().chain(self.info.compute_queue).chain(self.info.transfer_queue)
    }
}

/// The features of the optional extensions: queried, and then enabled as they were found.
pub(super) struct OptionalFeatures {
    maintenance8: Maintenance8Features,
    maintenance9: Maintenance9Features,
    clock: vk::PhysicalDeviceShaderClockFeaturesKHR<'static>,
    portability: vk::PhysicalDevicePortabilitySubsetFeaturesKHR<'static>,
    boundary: vk::PhysicalDeviceFrameBoundaryFeaturesEXT<'static>,
}

impl Default for OptionalFeatures {
    fn default() -> Self {
        Self {
            maintenance8: Maintenance8Features::new(vk::FALSE),
            maintenance9: Maintenance9Features::new(vk::FALSE),
            clock: Default::default(),
            portability: Default::default(),
            boundary: Default::default(),
        }
    }
}

impl OptionalFeatures {
    pub fn chain(&mut self, extensions: &[&CStr]) -> vk::PhysicalDeviceFeatures2<'_> {
        let structures: [(_, &mut dyn vk::ExtendsPhysicalDeviceFeatures2); 5] = [
            (maintenance::MAINTENANCE_8, &mut self.maintenance8),
            (maintenance::MAINTENANCE_9, &mut self.maintenance9),
            (khr::shader_clock::NAME, &mut self.clock),
            (khr::portability_subset::NAME, &mut self.portability),
            (ext::frame_boundary::NAME, &mut self.boundary),
        ];
        let offered = structures.into_iter().filter(|(name, _)| extensions.contains(name));
        offered.fold(vk::PhysicalDeviceFeatures2::default(), |chain, (_, structure)| chain.push_next(structure))
    }
}

/// The graphics queue, and the best second one: in a compute-only family, in any other family, or in the same one.
fn pick_queues(families: &[vk::QueueFamilyProperties]) -> Option<(QueueChoice, Option<QueueChoice>)> {
    use vk::QueueFlags as Flags;
    let able =
        || (0u32..).zip(families).filter(|(_, it)| it.queue_count > 0 && it.queue_flags.contains(Flags::COMPUTE));
    let (graphics, properties) = able().find(|(_, family)| family.queue_flags.contains(Flags::GRAPHICS))?;
    let other = (able().filter(|(index, _)| *index != graphics))
        .min_by_key(|(_, family)| family.queue_flags.contains(Flags::GRAPHICS))
        .map(|(family, _)| QueueChoice { family, index: 0 });
    let sibling = (properties.queue_count > 1).then_some(QueueChoice { family: graphics, index: 1 });
    Some((QueueChoice { family: graphics, index: 0 }, other.or(sibling)))
}

/// A queue of a family that only copies. Video and optical flow families copy too, but are made for other work.
fn pick_transfer_queue(families: &[vk::QueueFamilyProperties]) -> Option<QueueChoice> {
    use vk::QueueFlags as Flags;
    let only_copies = |family: &vk::QueueFamilyProperties| {
        family.queue_count > 0 && family.queue_flags & !(Flags::SPARSE_BINDING | Flags::PROTECTED) == Flags::TRANSFER
    };
    families.iter().position(only_copies).map(|family| QueueChoice { family: family as u32, index: 0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn second_queue(layout: &[(&str, u32)]) -> Option<(u32, u32)> {
        let family = |&(letters, queue_count): &(&str, u32)| {
            let flag = |letter, flag| if letters.contains(letter) { flag } else { vk::QueueFlags::TRANSFER };
            let queue_flags = flag('G', vk::QueueFlags::GRAPHICS) | flag('C', vk::QueueFlags::COMPUTE);
            vk::QueueFamilyProperties { queue_flags, queue_count, ..Default::default() }
        };
        let (_, second) = pick_queues(&layout.iter().map(family).collect::<Vec<_>>()).unwrap();
        second.map(|choice| (choice.family, choice.index))
    }

    #[test]
    fn queues_are_picked_as_each_vendor_needs() {
        assert_eq!(second_queue(&[("GC", 16), ("T", 2), ("C", 8)]), Some((2, 0)), "NVIDIA");
        assert_eq!(second_queue(&[("GC", 1), ("GC", 1), ("C", 1)]), Some((2, 0)), "compute-only comes first");
        assert_eq!(second_queue(&[("GC", 2), ("GC", 1)]), Some((1, 0)), "another family before a second queue");
        assert_eq!(second_queue(&[("GC", 2), ("T", 1)]), Some((0, 1)), "Mali");
        assert_eq!(second_queue(&[("GC", 1)]), None, "lavapipe");
    }
}
