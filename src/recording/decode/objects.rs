//! All the objects of one device: hands each record that makes, names or destroys one to its table.

use super::barriers::EventTable;
use super::command_buffers::ObjectTables;
use super::descriptors::DescriptorResolver;
use super::model::Model;
use super::queues::QueueTable;
use super::resources::ResourceTable;
use super::signals::SignalTable;
use super::swapchains::SwapchainTable;
use crate::recording::format::{RawHandle, Record, RecordedDevice};
use ash::vk::{ObjectType, QueueFlags};

/// What is alive on one device.
#[derive(Default)]
pub struct DeviceObjects {
    pub info: RecordedDevice,
    pub resources: ResourceTable,
    pub tables: ObjectTables,
    pub events: EventTable,
    pub signals: SignalTable,
    pub swapchains: SwapchainTable,
    pub queues: QueueTable,
}

impl DeviceObjects {
    /// `now` is the number of the entry.
    pub fn note(&mut self, model: &mut Model, record: &Record, now: u64) {
        let Self { info, resources, tables, signals, swapchains, queues, .. } = self;
        tables.views.note(resources, record);
        tables.descriptors.note(&mut DescriptorResolver { model, resources, views: &tables.views }, record, now);
        tables.pipelines.note(record);
        tables.render_passes.note(record);
        tables.command_buffers.note(record, now);
        match *record {
            Record::Buffer(ref info) => resources.add_buffer(info),
            Record::Image(ref info) => drop(resources.add_image(info, None)),
            Record::BindMemory { kind, handle, memory, offset, size } => {
                if let Some(key) = resources.key(ObjectType::from_raw(kind) == ObjectType::IMAGE, handle) {
                    resources.bind(key, memory, offset..offset.saturating_add(size.max(1)));
                }
            }
            Record::Semaphore { handle, initial_value } => signals.add(model, handle, initial_value),
            Record::Swapchain { image } => swapchains.add(image),
            Record::SwapchainImages { swapchain, ref images } => swapchains.list_images(resources, swapchain, images),
            Record::Shared { kind, handle } if ObjectType::from_raw(kind) == ObjectType::DEVICE_MEMORY => {
                resources.share_memory(handle);
                swapchains.share(resources, handle);
            }
            Record::Shared { kind, handle } => signals.share(model, ObjectType::from_raw(kind), handle),
            Record::ResetFence { fence } => drop(signals.fences.remove(&fence)),
            Record::Queue { handle, family, index } => {
                let flags = QueueFlags::from_raw(info.families.get(family as usize).copied().unwrap_or(u32::MAX));
                queues.add(&mut model.plan, handle, [family, index], flags);
            }
            Record::QueueLabel { queue, ref label } => {
                if let Some(queue) = queues.id(queue) {
                    queues.queues[queue].own_labels.note(label.as_deref());
                }
            }
            Record::Name { kind, handle, ref name } if !name.is_empty() => {
                self.rename(model, ObjectType::from_raw(kind), handle, name)
            }
            Record::Destroy { kind, handle } => self.destroy(model, ObjectType::from_raw(kind), handle),
            _ => {}
        }
    }

    fn rename(&mut self, model: &mut Model, kind: ObjectType, handle: RawHandle, name: &str) {
        let plan = &mut model.plan;
        let own = match kind {
            ObjectType::BUFFER | ObjectType::IMAGE => {
                let key = self.resources.key(kind == ObjectType::IMAGE, handle);
                return key.into_iter().for_each(|key| self.resources.rename(model, key, name));
            }
            ObjectType::QUEUE => self.queues.id(handle).map(|id| &mut plan.queues[id].name),
            ObjectType::SEMAPHORE => self.signals.id(handle).map(|id| &mut plan.semaphores[id].name),
            ObjectType::EVENT => Some(self.events.get(plan, handle).0).map(|id| &mut plan.events[id].name),
            _ => None,
        };
        if let Some(own) = own {
            *own = name.into();
        }
    }

    fn destroy(&mut self, model: &mut Model, kind: ObjectType, handle: RawHandle) {
        let Self { resources, signals, .. } = self;
        match kind {
            ObjectType::BUFFER | ObjectType::IMAGE => {
                if let Some(key) = resources.key(kind == ObjectType::IMAGE, handle) {
                    resources.destroy(model, key, handle);
                }
            }
            ObjectType::DEVICE_MEMORY => resources.free_memory(handle),
            ObjectType::SEMAPHORE | ObjectType::FENCE => signals.destroy(kind, handle),
            ObjectType::EVENT => {
                if let Some(event) = self.events.remove(handle) {
                    model.stream.clear_event(&model.plan, event);
                }
            }
            ObjectType::SWAPCHAIN_KHR => {
                let images = self.swapchains.destroy(model, resources, handle);
                signals.presenting.retain(|_, key| !images.contains(key));
            }
            _ => {}
        }
    }
}
