//! Draws and dispatches.

use crate::device::Calls;
use crate::format::{CommandCall, DrawCall, IndirectKind};
use crate::hook::Hook;
use ash::vk::{self, Handle};

/// An indirect draw.
macro_rules! indirect {
    ($($spelling:ident)|+, $kind:expr) => {
        command!($($spelling)|+, |calls, buffer: vk::Buffer, offset: u64, draws: u32, stride: u32| {
            let buffer = buffer.as_raw();
            draw(calls, DrawCall::Indirect { kind: $kind, buffer, offset, draws, stride, count: None });
        })
    };
}

/// An indirect draw whose count is in a buffer too.
macro_rules! counted {
    ($($spelling:ident)|+, $kind:expr) => {
        command!($($spelling)|+, |calls,
                                  buffer: vk::Buffer,
                                  offset: u64,
                                  counter: vk::Buffer,
                                  at: u64,
                                  draws: u32,
                                  stride: u32| {
            let count = Some((counter.as_raw(), at));
            draw(calls, DrawCall::Indirect { kind: $kind, buffer: buffer.as_raw(), offset, draws, stride, count });
        })
    };
}

pub static HOOKS: &[&Hook] = &[
    command!(PFN_vkCmdDraw, |calls, count: u32, instances: u32, first: u32, first_instance: u32| {
        draw(calls, DrawCall::Direct { first, count, first_instance, instances });
    }),
    command!(PFN_vkCmdDrawIndexed, |calls,
                                    count: u32,
                                    instances: u32,
                                    first: u32,
                                    _vertex_offset: i32,
                                    first_instance: u32| {
        draw(calls, DrawCall::Indexed { first, count, first_instance, instances });
    }),
    command!(PFN_vkCmdDrawMultiEXT, |calls,
                                     count: u32,
                                     draws: *const vk::MultiDrawInfoEXT,
                                     instances: u32,
                                     first_instance: u32,
                                     stride: u32| {
        draw_each(calls, draws, count, stride, |it| DrawCall::Direct {
            first: it.first_vertex,
            count: it.vertex_count,
            first_instance,
            instances,
        });
    }),
    command!(PFN_vkCmdDrawMultiIndexedEXT, |calls,
                                            count: u32,
                                            draws: *const vk::MultiDrawIndexedInfoEXT,
                                            instances: u32,
                                            first_instance: u32,
                                            stride: u32,
                                            _vertex_offset: *const i32| {
        draw_each(calls, draws, count, stride, |it| DrawCall::Indexed {
            first: it.first_index,
            count: it.index_count,
            first_instance,
            instances,
        });
    }),
    command!(PFN_vkCmdDrawMeshTasksEXT, |calls, x: u32, y: u32, z: u32| {
        draw(calls, DrawCall::Mesh { groups: [x, y, z] });
    }),
    command!(PFN_vkCmdDrawMeshTasksNV, |calls, count: u32, _first: u32| {
        draw(calls, DrawCall::Mesh { groups: [count, 1, 1] });
    }),
    indirect!(PFN_vkCmdDrawIndirect, IndirectKind::Direct),
    indirect!(PFN_vkCmdDrawIndexedIndirect, IndirectKind::Indexed),
    indirect!(PFN_vkCmdDrawMeshTasksIndirectEXT, IndirectKind::Mesh),
    indirect!(PFN_vkCmdDrawMeshTasksIndirectNV, IndirectKind::MeshNv),
    counted!(PFN_vkCmdDrawIndirectCount | vkCmdDrawIndirectCountKHR | vkCmdDrawIndirectCountAMD, IndirectKind::Direct),
    counted!(
        PFN_vkCmdDrawIndexedIndirectCount | vkCmdDrawIndexedIndirectCountKHR | vkCmdDrawIndexedIndirectCountAMD,
        IndirectKind::Indexed
    ),
    counted!(PFN_vkCmdDrawMeshTasksIndirectCountEXT, IndirectKind::Mesh),
    counted!(PFN_vkCmdDrawMeshTasksIndirectCountNV, IndirectKind::MeshNv),
    command!(PFN_vkCmdDrawIndirectByteCountEXT, |calls,
                                                 _instances: u32,
                                                 _first_instance: u32,
                                                 counter: vk::Buffer,
                                                 offset: u64,
                                                 _counter_offset: u32,
                                                 _stride: u32| {
        draw(calls, DrawCall::ByteCount { counter: counter.as_raw(), offset });
    }),
    command!(PFN_vkCmdDispatch, |calls, x: u32, y: u32, z: u32| {
        calls.push(CommandCall::Dispatch { base: [0; 3], groups: [x, y, z], stack: calls.stack() });
    }),
    command!(
        PFN_vkCmdDispatchBase | vkCmdDispatchBaseKHR,
        |calls, base_x: u32, base_y: u32, base_z: u32, x: u32, y: u32, z: u32| {
            calls.push(CommandCall::Dispatch {
                base: [base_x, base_y, base_z],
                groups: [x, y, z],
                stack: calls.stack(),
            });
        }
    ),
    command!(PFN_vkCmdDispatchIndirect, |calls, buffer: vk::Buffer, offset: u64| {
        calls.push(CommandCall::DispatchIndirect { buffer: buffer.as_raw(), offset, stack: calls.stack() });
    }),
];

#[inline(always)]
unsafe fn draw(calls: Calls, draw: DrawCall) {
    calls.push(CommandCall::Draw { draw, stack: calls.stack() });
}

unsafe fn draw_each<T>(calls: Calls, first: *const T, count: u32, stride: u32, convert: impl Fn(T) -> DrawCall) {
    let stack = calls.stack();
    for index in 0..count as usize {
        calls
            .push(CommandCall::Draw { draw: convert(first.byte_add(index * stride as usize).read_unaligned()), stack });
    }
}
