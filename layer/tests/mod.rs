//! Calls the layer's entry points above a driver that does nothing, which reaches what lavapipe lacks.

mod harness;

use crate::format::{
    Awaited, COMPUTE_BIND_POINT, CommandCall, DescriptorInfo, DrawState, PipelineInfo, Record, StructureBuild,
};
use crate::newer as vk;
use harness::{Fixture, call};
use std::ptr::{self, null};
use vk::Handle;

/// Reading it crashes.
fn dangling<T>() -> *const T {
    ptr::dangling()
}

unsafe fn pipeline(fixture: &Fixture, info: vk::GraphicsPipelineCreateInfo, handle: u64) -> PipelineInfo<'static> {
    let (cache, mut out) = (vk::PipelineCache::null(), vk::Pipeline::from_raw(handle));
    call!(fixture, PFN_vkCreateGraphicsPipelines(fixture.device, cache, 1, &info, null(), &mut out)).result().unwrap();
    match fixture.records().pop() {
        Some(Record::Pipeline(pipeline)) => pipeline,
        other => panic!("{other:?}"),
    }
}

fn ignored_pointers() -> vk::GraphicsPipelineCreateInfo<'static> {
    vk::GraphicsPipelineCreateInfo {
        p_stages: dangling(),
        p_vertex_input_state: dangling(),
        p_rasterization_state: dangling(),
        p_depth_stencil_state: dangling(),
        p_color_blend_state: dangling(),
        ..Default::default()
    }
}

#[test]
fn a_pipeline_reads_only_the_parts_that_it_has() {
    use vk::GraphicsPipelineLibraryFlagsEXT as Part;
    let discards = vk::PipelineRasterizationStateCreateInfo::default().rasterizer_discard_enable(true);
    let mesh = [vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::MESH_EXT)];
    let part = |flags| vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(flags);
    let (mut first, mut rest) = (part(Part::PRE_RASTERIZATION_SHADERS), part(!Part::PRE_RASTERIZATION_SHADERS));
    let library = ignored_pointers().flags(vk::PipelineCreateFlags::LIBRARY_KHR).push_next(&mut first);
    let libraries = [vk::Pipeline::from_raw(1)];
    let mut link = vk::PipelineLibraryCreateInfoKHR::default().libraries(&libraries);
    let mut formats = vk::PipelineRenderingCreateInfo::default().depth_attachment_format(vk::Format::D16_UNORM);
    let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&[vk::DynamicState::DEPTH_WRITE_ENABLE]);
    let linked = ignored_pointers().dynamic_state(&dynamic).push_next(&mut rest).push_next(&mut link);
    // SAFETY: the arguments are valid, but for pointers that Vulkan ignores.
    let (library, linked) = unsafe {
        let fixture = Fixture::new();
        let library = pipeline(&fixture, library.stages(&mesh).rasterization_state(&discards), 1);
        (library, pipeline(&fixture, linked.push_next(&mut formats), 2))
    };
    assert_eq!(library.state, [DrawState::RasterizerDiscard(true)]);
    assert_eq!(linked.libraries, [1]);
    assert_eq!(linked.state[..2], [DrawState::DepthTest(false), DrawState::DepthBoundsTest(false)]);
    assert!(linked.state.contains(&DrawState::ColorWriteMasks { attachments: u32::MAX, written: 0 }));
}

#[test]
fn a_deferred_pipeline_is_written_once_it_is_complete() {
    let (info, operation) = (vk::RayTracingPipelineCreateInfoKHR::default(), vk::DeferredOperationKHR::from_raw(3));
    let (cache, out) = (vk::PipelineCache::null(), &mut vk::Pipeline::null() as *mut _);
    // SAFETY: the arguments outlive the operation.
    let records = unsafe {
        let fixture = Fixture::new();
        let device = fixture.device;
        let result =
            call!(fixture, PFN_vkCreateRayTracingPipelinesKHR(device, operation, cache, 1, &info, null(), out));
        assert_eq!(result, vk::Result::OPERATION_DEFERRED_KHR);
        *out = vk::Pipeline::from_raw(7);
        call!(fixture, PFN_vkDeferredOperationJoinKHR(device, operation)).result().unwrap();
        call!(fixture, PFN_vkGetDeferredOperationResultKHR(device, operation)).result().unwrap();
        fixture.records()
    };
    assert_eq!(records, [Record::Pipeline(PipelineInfo { handle: 7, ..Default::default() })]);
}

#[test]
fn a_push_reads_only_the_array_of_its_type() {
    let buffers = [vk::DescriptorBufferInfo { buffer: vk::Buffer::from_raw(4), offset: 8, range: 16 }];
    let write =
        vk::WriteDescriptorSet { p_image_info: dangling(), p_texel_buffer_view: dangling(), ..Default::default() };
    let writes = [write.descriptor_type(vk::DescriptorType::STORAGE_BUFFER).buffer_info(&buffers)];
    let info = vk::PushDescriptorSetInfoKHR::default().stage_flags(vk::ShaderStageFlags::COMPUTE);
    // SAFETY: the arguments are valid, but for pointers that Vulkan ignores.
    let calls = unsafe {
        let fixture = Fixture::new();
        let push: vk::PFN_vkCmdPushDescriptorSet2KHR = fixture.function("vkCmdPushDescriptorSet2");
        fixture.record(|commands| push(commands, &info.descriptor_writes(&writes)))
    };
    let [CommandCall::PushDescriptors { bind_points: COMPUTE_BIND_POINT, writes, .. }] = &calls[..] else {
        panic!("{calls:?}")
    };
    assert_eq!(writes[0].descriptors, [DescriptorInfo::Buffer { buffer: 4, offset: 8, size: 16 }]);
}

#[test]
fn a_build_has_its_inputs_at_the_offsets_of_their_ranges() {
    let at = |device_address| vk::DeviceOrHostAddressConstKHR { device_address };
    let triangles =
        vk::AccelerationStructureGeometryTrianglesDataKHR::default().vertex_data(at(1000)).vertex_stride(12);
    let triangles = triangles.index_type(vk::IndexType::UINT16).index_data(at(2000));
    let geometry = vk::AccelerationStructureGeometryDataKHR { triangles };
    let geometries = [&vk::AccelerationStructureGeometryKHR::default().geometry(geometry)];
    let info = vk::AccelerationStructureBuildGeometryInfoKHR::default().geometries_ptrs(&geometries);
    let info = info.mode(vk::BuildAccelerationStructureModeKHR::BUILD).src_acceleration_structure(Handle::from_raw(9));
    let range = vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(1).primitive_offset(6);
    // SAFETY: the arguments are valid.
    let calls = unsafe {
        let (fixture, range) = (Fixture::new(), range.first_vertex(2));
        fixture
            .record(|it| call!(fixture, PFN_vkCmdBuildAccelerationStructuresKHR(it, 1, &info, &ptr::from_ref(&range))))
    };
    let [CommandCall::BuildStructures { builds, .. }] = &calls[..] else { panic!("{calls:?}") };
    let inputs = vec![1024, 2006];
    assert_eq!(builds[..], [StructureBuild { is_top_level: true, src: 0, dst: 0, scratch: 0, inputs, indirect: 0 }]);
}

#[test]
fn a_poll_is_written_again_only_after_a_reset() {
    let fence = vk::Fence::from_raw(5);
    // SAFETY: the arguments are valid.
    let records = unsafe {
        let fixture = Fixture::new();
        let poll = || call!(fixture, PFN_vkGetFenceStatus(fixture.device, fence)).result().unwrap();
        (0..3).for_each(|_| poll());
        call!(fixture, PFN_vkResetFences(fixture.device, 1, &fence)).result().unwrap();
        (0..3).for_each(|_| poll());
        fixture.records()
    };
    let is_poll = |record: &Record| matches!(record, Record::Waited { awaited: Awaited::Fence(5), is_poll: true, .. });
    assert_eq!(records.iter().map(is_poll).collect::<Vec<_>>(), [true, false, true]);
}

#[test]
#[cfg(all(target_arch = "x86_64", any(target_os = "linux", windows)))]
fn an_unknown_command_is_noted_and_gets_all_its_arguments() {
    let mut got = [0.0; 8];
    // SAFETY: the driver has this signature for this name.
    let calls = unsafe {
        let fixture = Fixture::new();
        let future: harness::FutureCommand = fixture.function("vkCmdOfTheFuture");
        fixture.record(|commands| {
            future(commands, 1.5, 2, 3.5, 4, 5, 6, 7, 8, &mut got);
            call!(fixture, PFN_vkCmdSetLineWidth(commands, 1.0));
        })
    };
    assert_eq!(got, [1.5, 2.0, 3.5, 4.0, 5.0, 6.0, 7.0, 8.0]);
    assert!(
        matches!(&calls[..], [CommandCall::Opaque { function, .. }] if function == "vkCmdOfTheFuture"),
        "{calls:?}"
    );
}
