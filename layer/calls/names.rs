//! The names that a program gives its objects, and the labels of its queues.

use crate::convert::text;
use crate::format::Record;
use crate::hook::Hook;
use ash::vk::{self, DebugReportObjectTypeEXT as MarkerType, Handle};

pub static HOOKS: &[&Hook] = &[
    succeeded!(PFN_vkSetDebugUtilsObjectNameEXT, |device, info: *const vk::DebugUtilsObjectNameInfoEXT| {
        let name = text((*info).p_object_name).into_owned();
        device.write(Record::Name { kind: (*info).object_type.as_raw(), handle: (*info).object_handle, name });
    }),
    succeeded!(PFN_vkDebugMarkerSetObjectNameEXT, |device, info: *const vk::DebugMarkerObjectNameInfoEXT| {
        let name = text((*info).p_object_name).into_owned();
        device.write(Record::Name { kind: object_type((*info).object_type).as_raw(), handle: (*info).object, name });
    }),
    before!(
        (),
        PFN_vkQueueBeginDebugUtilsLabelEXT,
        |device, queue: vk::Queue, label: *const vk::DebugUtilsLabelEXT| {
            let label = Some(text((*label).p_label_name).into_owned());
            device.write(Record::QueueLabel { queue: queue.as_raw(), label });
        }
    ),
    before!((), PFN_vkQueueEndDebugUtilsLabelEXT, |device, queue: vk::Queue| {
        device.write(Record::QueueLabel { queue: queue.as_raw(), label: None });
    }),
];

/// The two enums agree, but for a few extensions, of which only swapchains are in a recording.
fn object_type(marker_type: MarkerType) -> vk::ObjectType {
    match marker_type {
        MarkerType::SWAPCHAIN_KHR => vk::ObjectType::SWAPCHAIN_KHR,
        other => vk::ObjectType::from_raw(other.as_raw()),
    }
}
