//! The little that the layer must remember of a device's objects to read later calls.

use crate::format::{Awaited, RawHandle};
use ash::vk;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

/// Each entry goes with its object.
#[derive(Default)]
pub struct Tracked {
    pub templates: FxHashMap<RawHandle, Arc<Template>>,
    pub render_passes: FxHashMap<RawHandle, Vec<Targets>>,
    /// Of the pipeline libraries that have the shaders before rasterization.
    pub libraries: FxHashMap<RawHandle, Rasterization>,
    /// The highest value that a poll of a timeline has been written with.
    polled_timelines: FxHashMap<RawHandle, u64>,
    /// The fences that a poll has found signalled since they were last reset.
    polled_fences: FxHashSet<RawHandle>,
    /// The events that a poll has found set since the last submit.
    pub polled_events: FxHashSet<RawHandle>,
}

/// A `VkDescriptorUpdateTemplate`.
pub struct Template {
    pub entries: Vec<vk::DescriptorUpdateTemplateEntry>,
    pub bind_point: vk::PipelineBindPoint,
}

/// The attachments that a pipeline draws to.
#[derive(Clone, Copy, Default)]
pub struct Targets {
    pub color: bool,
    pub depth: bool,
    pub stencil: bool,
}

/// What decides which other parts a graphics pipeline has.
#[derive(Clone, Copy, Default)]
pub struct Rasterization {
    pub always_discards: bool,
    pub has_mesh_shader: bool,
}

impl Tracked {
    /// Whether a poll has seen more than those before it.
    pub fn is_news(&mut self, polled: Awaited) -> bool {
        match polled {
            Awaited::Fence(fence) => self.polled_fences.insert(fence),
            Awaited::Event(event) => self.polled_events.insert(event),
            Awaited::Timeline { semaphore, value } => {
                let highest = self.polled_timelines.entry(semaphore).or_default();
                value > std::mem::replace(highest, value.max(*highest))
            }
            Awaited::QueueIdle(_) | Awaited::DeviceIdle => true,
        }
    }

    pub fn forget(&mut self, kind: vk::ObjectType, handle: RawHandle) {
        match kind {
            vk::ObjectType::DESCRIPTOR_UPDATE_TEMPLATE => _ = self.templates.remove(&handle),
            vk::ObjectType::RENDER_PASS => _ = self.render_passes.remove(&handle),
            vk::ObjectType::PIPELINE => _ = self.libraries.remove(&handle),
            vk::ObjectType::SEMAPHORE => _ = self.polled_timelines.remove(&handle),
            vk::ObjectType::FENCE => _ = self.polled_fences.remove(&handle),
            vk::ObjectType::EVENT => _ = self.polled_events.remove(&handle),
            _ => {}
        }
    }
}
