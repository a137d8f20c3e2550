//! Traces, and builds and copies of acceleration structures.

use crate::device::Calls;
use crate::format::{CommandCall, StructureBuild};
use crate::hook::Hook;
use crate::raw::slice;
use ash::vk::{
    self, AccelerationStructureBuildGeometryInfoKHR as BuildInfo, AccelerationStructureBuildRangeInfoKHR as BuildRange,
    Handle,
};

type Table = *const vk::StridedDeviceAddressRegionKHR;

pub static HOOKS: &[&Hook] = &[
    command!(PFN_vkCmdTraceRaysKHR, |calls,
                                     generation: Table,
                                     miss: Table,
                                     hit: Table,
                                     callable: Table,
                                     _width: u32,
                                     _height: u32,
                                     _depth: u32| {
        trace(calls, &[generation, miss, hit, callable], 0);
    }),
    command!(PFN_vkCmdTraceRaysIndirectKHR, |calls,
                                             generation: Table,
                                             miss: Table,
                                             hit: Table,
                                             callable: Table,
                                             indirect: u64| {
        trace(calls, &[generation, miss, hit, callable], indirect);
    }),
    command!(PFN_vkCmdTraceRaysIndirect2KHR, |calls, indirect: u64| trace(calls, &[], indirect)),
    command!(
        PFN_vkCmdBuildAccelerationStructuresKHR,
        |calls, count: u32, infos: *const BuildInfo, ranges: *const *const BuildRange| {
            let builds = slice(infos, count).iter().zip(slice(ranges, count));
            let builds = builds.map(|(info, &ranges)| build(info, slice(ranges, info.geometry_count), 0)).collect();
            calls.push(CommandCall::BuildStructures { builds, stack: calls.stack() });
        }
    ),
    command!(
        PFN_vkCmdBuildAccelerationStructuresIndirectKHR,
        |calls,
         count: u32,
         infos: *const BuildInfo,
         addresses: *const u64,
         _strides: *const u32,
         _most_primitives: *const *const u32| {
            let builds = slice(infos, count).iter().zip(slice(addresses, count));
            let builds = builds.map(|(info, &indirect)| build(info, &[], indirect)).collect();
            calls.push(CommandCall::BuildStructures { builds, stack: calls.stack() });
        }
    ),
    command!(PFN_vkCmdCopyAccelerationStructureKHR, |calls, info: *const vk::CopyAccelerationStructureInfoKHR| {
        copy(calls, (*info).src.as_raw(), (*info).dst.as_raw(), 0);
    }),
    command!(
        PFN_vkCmdCopyAccelerationStructureToMemoryKHR,
        |calls, info: *const vk::CopyAccelerationStructureToMemoryInfoKHR| {
            copy(calls, (*info).src.as_raw(), 0, (*info).dst.device_address);
        }
    ),
    command!(
        PFN_vkCmdCopyMemoryToAccelerationStructureKHR,
        |calls, info: *const vk::CopyMemoryToAccelerationStructureInfoKHR| {
            copy(calls, 0, (*info).dst.as_raw(), (*info).src.device_address);
        }
    ),
    command!(
        PFN_vkCmdWriteAccelerationStructuresPropertiesKHR,
        |calls,
         count: u32,
         structures: *const vk::AccelerationStructureKHR,
         _query_type: vk::QueryType,
         _pool: vk::QueryPool,
         _first: u32| {
            slice(structures, count).iter().for_each(|structure| copy(calls, structure.as_raw(), 0, 0));
        }
    ),
];

unsafe fn trace(calls: Calls, tables: &[Table], indirect: u64) {
    let tables = tables.iter().filter_map(|table| table.as_ref()).map(|table| (table.device_address, table.size));
    let tables = tables.filter(|&(address, size)| address != 0 && size != 0).collect();
    calls.push(CommandCall::TraceRays { tables, indirect, stack: calls.stack() });
}

unsafe fn copy(calls: Calls, src: u64, dst: u64, address: u64) {
    calls.push(CommandCall::CopyStructure { src, dst, address, stack: calls.stack() });
}

/// An indirect build has no ranges that the host could read.
unsafe fn build(info: &BuildInfo, ranges: &[BuildRange], indirect: u64) -> StructureBuild {
    let inputs = (0..info.geometry_count as usize).flat_map(|index| {
        let geometry =
            if info.p_geometries.is_null() { *info.pp_geometries.add(index) } else { info.p_geometries.add(index) };
        inputs(&*geometry, ranges.get(index).copied().unwrap_or(BuildRange::default().primitive_count(1)))
    });
    let is_update = info.mode == vk::BuildAccelerationStructureModeKHR::UPDATE;
    StructureBuild {
        is_top_level: info.ty == vk::AccelerationStructureTypeKHR::TOP_LEVEL,
        src: if is_update { info.src_acceleration_structure.as_raw() } else { 0 },
        dst: info.dst_acceleration_structure.as_raw(),
        scratch: info.scratch_data.device_address,
        inputs: inputs.flatten().collect(),
        indirect,
    }
}

unsafe fn inputs(geometry: &vk::AccelerationStructureGeometryKHR, range: BuildRange) -> [Option<u64>; 3] {
    let at = |data: vk::DeviceOrHostAddressConstKHR, offset: u64| {
        (data.device_address != 0 && range.primitive_count != 0).then(|| data.device_address.wrapping_add(offset))
    };
    let primitives = u64::from(range.primitive_offset);
    match geometry.geometry_type {
        vk::GeometryTypeKHR::TRIANGLES => {
            let triangles = &geometry.geometry.triangles;
            let vertices = triangles.vertex_stride.wrapping_mul(range.first_vertex.into());
            let transform = at(triangles.transform_data, range.transform_offset.into());
            if triangles.index_type == vk::IndexType::NONE_KHR {
                [at(triangles.vertex_data, vertices.wrapping_add(primitives)), None, transform]
            } else {
                [at(triangles.vertex_data, vertices), at(triangles.index_data, primitives), transform]
            }
        }
        vk::GeometryTypeKHR::AABBS => [at(geometry.geometry.aabbs.data, primitives), None, None],
        vk::GeometryTypeKHR::INSTANCES => [at(geometry.geometry.instances.data, primitives), None, None],
        _ => [None; 3],
    }
}
