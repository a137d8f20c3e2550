//! What is known about a device, as plain data.

use super::formats::LAST_FORMAT;
use crate::sync::plan::{QueueId, QueueKind, Queues};
use crate::sync::strategy::{COMPUTE, GRAPHICS, QueueLayout};
use ash::vk::{DescriptorType, Format, FormatFeatureFlags2};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::Arc;

/// What output says about a device.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DeviceInfo {
    pub index: usize,
    pub name: String,
    pub kind: DeviceKind,
    pub driver: String,
    pub vulkan: String,
    pub memory_bytes: u64,
    pub queue_families: Vec<Family>,
    pub graphics_queue: Option<QueueChoice>,
    pub compute_queue: Option<QueueChoice>,
    /// The queue that the lab takes from a transfer-only family.
    #[serde(default)]
    pub transfer_queue: Option<QueueChoice>,
    /// The compute queue's family is emulated, and its work runs on the graphics queue.
    #[serde(default)]
    pub emulated_compute_queue: bool,
    /// Why the lab cannot run on it.
    pub unusable: Option<String>,
}

/// The kinds of device, in order of preference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DeviceKind {
    #[default]
    Discrete,
    Integrated,
    Other,
    Software,
}

impl DeviceKind {
    /// lavapipe takes its timestamps when it next rasterizes, so only the time between frames means anything there.
    pub fn times_submits(self) -> bool {
        self != Self::Software
    }
}

/// A queue family.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Family {
    pub flags: String,
    pub queues: u32,
    pub timestamp_bits: u32,
}

/// A queue that the lab opens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct QueueChoice {
    pub family: u32,
    pub index: u32,
}

/// What a frame's declaration and plan depend on. A device can be imagined, so that planning needs no GPU.
#[derive(Clone, Debug, PartialEq)]
pub struct Capabilities {
    pub kind: DeviceKind,
    pub queues: Queues,
    /// The second family is emulated: its calls are real, but nothing overlaps, and sharing costs nothing.
    pub emulated_compute_queue: bool,
    pub events: bool,
    pub maintenance8: bool,
    pub maintenance9: bool,
    /// Under maintenance9, images that are never attachments cross between the lab's families without transfers.
    pub implicit_image_transfers: bool,
    /// Implicit ownership transfers also work to and from the transfer queue's family.
    pub implicit_with_transfer_queue: bool,
    pub first_instance: bool,
    pub max_point_size: u32,
    /// Vertex and fragment shaders can write counters.
    pub raster_stores: bool,
    /// Images of 32-bit floats can be blended into and filtered.
    pub full_float_targets: bool,
    pub shader_clock: bool,
    /// The fewer of the graphics and the compute queue's; 0 if either has no timestamps.
    pub timestamp_bits: u32,
    /// There is a transfer queue, and its timestamps have as many bits.
    pub transfer_timestamps: bool,
    pub timestamp_period_ns: f64,
    pub calibrated_timestamps: bool,
    pub frame_boundaries: bool,
    pub max_storage_bytes: u64,
    /// The offset of a storage buffer's descriptor is a multiple of this.
    pub storage_alignment: u64,
    pub max_groups: [u32; 3],
    pub max_image_side: u32,
    pub max_buffer_bytes: u64,
    pub max_color_attachments: u32,
    /// How many descriptors of each kind a shader can have.
    pub max_descriptors: [(DescriptorType, u32); 4],
    /// What images of optimal tiling can do, by the number of their format.
    pub format_features: Arc<[FormatFeatureFlags2]>,
    /// The transfer queue copies parts of images in multiples of this; with zeros, only whole mips.
    pub transfer_granularity: [u32; 2],
}

impl Capabilities {
    /// A discrete GPU with every optional feature.
    pub fn imagined(layout: QueueLayout) -> Self {
        Self {
            kind: DeviceKind::Discrete,
            queues: layout.queues(),
            emulated_compute_queue: false,
            events: true,
            maintenance8: true,
            maintenance9: true,
            implicit_image_transfers: true,
            implicit_with_transfer_queue: true,
            first_instance: true,
            max_point_size: 64,
            raster_stores: true,
            full_float_targets: true,
            shader_clock: true,
            timestamp_bits: 64,
            transfer_timestamps: true,
            timestamp_period_ns: 1.0,
            calibrated_timestamps: true,
            frame_boundaries: true,
            max_storage_bytes: u32::MAX.into(),
            storage_alignment: 256,
            max_groups: [i32::MAX as u32, 65535, 65535],
            max_image_side: 16384,
            max_buffer_bytes: 1 << 40,
            max_color_attachments: 8,
            max_descriptors: descriptor_limits([1 << 20, 1 << 20, 1 << 20, 15]),
            format_features: (0..=LAST_FORMAT).map(|_| FormatFeatureFlags2::from_raw(!0)).collect(),
            transfer_granularity: [1, 1],
        }
    }

    /// Whether images of `format` have all these `features`.
    pub fn supports(&self, format: Format, features: FormatFeatureFlags2) -> bool {
        self.format_features.get(format.as_raw() as usize).is_some_and(|it| it.contains(features))
    }

    /// Whether shaders of every stage can read the clock and report what they read.
    pub fn can_clock_passes(&self) -> bool {
        self.shader_clock && self.raster_stores
    }

    /// Whether there is a second queue that can dispatch.
    pub fn has_async_queue(&self) -> bool {
        self.queues.get(COMPUTE).is_some_and(|queue| queue.kind >= QueueKind::Compute)
    }

    pub fn transfer_queue(&self) -> Option<QueueId> {
        self.queues.position(|queue| queue.kind == QueueKind::Transfer)
    }

    /// The graphics, the async compute and the transfer queue, as far as the device has them.
    pub fn queues_by_role(&self) -> [Option<QueueId>; 3] {
        [Some(GRAPHICS), self.has_async_queue().then_some(COMPUTE), self.transfer_queue()]
    }

    /// Whether async work runs in another family than graphics.
    pub fn has_two_families(&self) -> bool {
        self.has_async_queue() && self.queues[COMPUTE].family != self.queues[GRAPHICS].family
    }
}

/// Labels the limits on sampled images, storage images, storage buffers and uniform buffers.
pub(super) fn descriptor_limits([sampled, images, buffers, uniforms]: [u32; 4]) -> [(DescriptorType, u32); 4] {
    [
        (DescriptorType::COMBINED_IMAGE_SAMPLER, sampled),
        (DescriptorType::STORAGE_IMAGE, images),
        (DescriptorType::STORAGE_BUFFER, buffers),
        (DescriptorType::UNIFORM_BUFFER, uniforms),
    ]
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, kind, driver, vulkan, memory_bytes, .. } = self;
        writeln!(out, "{name}\n   {kind}, {} MiB, Vulkan {vulkan}, {driver}", memory_bytes >> 20)?;
        for (index, Family { flags, queues, timestamp_bits }) in (0..).zip(&self.queue_families) {
            writeln!(out, "   family {index}: {queues} x {flags}, {timestamp_bits} timestamp bits")?;
        }
        let place = |queue: QueueChoice| format!("queue {} of family {}", queue.index, queue.family);
        let emulated = if self.emulated_compute_queue { ", which is emulated" } else { "" };
        match (&self.unusable, self.graphics_queue.map(place), self.compute_queue.map(place)) {
            (None, Some(graphics), Some(compute)) => {
                write!(out, "   graphics on {graphics}, async compute on {compute}{emulated}")
            }
            (None, Some(graphics), None) => write!(out, "   everything on {graphics}: there is no second queue"),
            (why, ..) => write!(out, "   unusable: {}", why.as_deref().unwrap_or_default()),
        }?;
        self.transfer_queue.map_or(Ok(()), |queue| write!(out, "\n   uploads=transfer on {}", place(queue)))
    }
}
