//! What cannot be timed, above a driver that does nothing.

use super::{DeviceTimer, PassMarker};
use crate::format::{BoundaryTimestamp, CommandCall, UntimedCause};
use ash::vk::{self, CommandBufferUsageFlags as Usage, CommandPoolCreateFlags as PoolFlags, QueueFlags};
use std::ffi::c_char;

unsafe extern "system" fn driver(_: vk::Device, _: *const c_char) -> vk::PFN_vkVoidFunction {
    extern "system" fn succeed() -> u64 {
        0
    }
    std::mem::transmute(succeed as *const ())
}

/// What a command buffer of one dispatch gets at its start.
fn first_timestamp(flags: QueueFlags, queues: usize, pool_flags: PoolFlags, usage: Usage) -> BoundaryTimestamp {
    let priorities = vec![1.0; queues];
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&priorities)];
    let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
    let family = vk::QueueFamilyProperties::default().queue_flags(flags).timestamp_valid_bits(64);
    let dispatch = CommandCall::Dispatch { base: [0; 3], groups: [1; 3], stack: 0 };
    // SAFETY: the driver looks at no argument.
    unsafe {
        let timer = DeviceTimer::new(vk::Device::null(), driver, &info, &Default::default(), &[family]).0;
        timer.add_command_pool(vk::CommandPool::null(), &vk::CommandPoolCreateInfo::default().flags(pool_flags));
        let mut marker = PassMarker::new(timer.ability(0), vk::CommandBufferLevel::PRIMARY);
        marker.begin(usage, 0);
        let timestamp = marker.before(&timer, vk::CommandBuffer::null(), &dispatch, &[]).unwrap().timestamp;
        assert_eq!(marker.written.is_empty(), timestamp != BoundaryTimestamp::Written);
        timestamp
    }
}

#[test]
fn no_timestamp_goes_where_it_would_be_invalid() {
    use BoundaryTimestamp::{Missing, Written};
    let (compute, plain, simultaneous) = (QueueFlags::COMPUTE, PoolFlags::empty(), Usage::SIMULTANEOUS_USE);
    let cases = [
        (compute, 2, plain, Usage::empty(), Written),
        (compute, 1, plain, simultaneous, Written),
        (compute, 2, plain, simultaneous, Missing(UntimedCause::SimultaneousUse)),
        (compute, 1, PoolFlags::PROTECTED, Usage::empty(), Missing(UntimedCause::Protected)),
        (QueueFlags::TRANSFER, 1, plain, Usage::empty(), Missing(UntimedCause::TransferQueue)),
        (compute | QueueFlags::VIDEO_DECODE_KHR, 1, plain, Usage::empty(), Missing(UntimedCause::VideoQueue)),
    ];
    for (flags, queues, pool_flags, usage, expected) in cases {
        assert_eq!(first_timestamp(flags, queues, pool_flags, usage), expected);
    }
}
