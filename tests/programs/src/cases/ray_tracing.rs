//! Acceleration structures: builds, copies, traces and queries.

use ash::{
    khr,
    vk::{AccelerationStructureTypeKHR as Level, BufferUsageFlags as Usage},
};

use crate::{expectation::*, program::Program, toolkit::*};

pub fn programs() -> Vec<Program> {
    let programs = [
        program!(build_input).wrong(hazard(READ_AFTER_WRITE, "vertices")),
        program!(build_scratch)
            .wrong(hazard("write-after-write|read-after-write", "scratch"))
            .wrong(hazard("read-after-write|write-after-read|write-after-write", "scratch").optional()),
        // Only the contents of the instance buffer say which structures the top level holds.
        program!(build_both_levels).wrong(possible(READ_AFTER_WRITE, "mesh").optional()),
        program!(copy_structure).wrong(certain(READ_AFTER_WRITE, "mesh")),
        program!(ray_query).wrong(certain(READ_AFTER_WRITE, "world")),
        program!(trace_rays).wrong(certain(READ_AFTER_WRITE, "world")),
        program!(traced_image).wrong(certain(READ_AFTER_WRITE, "radiance")),
        program!(shader_binding_table).wrong(hazard(READ_AFTER_WRITE, "table")),
    ];
    // All of these name their inputs by address.
    programs.into_iter().map(|program| program.both(unseen("device_addresses").optional())).collect()
}

const BUILD: Stage = Stage::ACCELERATION_STRUCTURE_BUILD_KHR;
const BUILD_READ: Scope = Scope(BUILD, Access::ACCELERATION_STRUCTURE_READ_KHR);
const BUILD_WRITE: Scope = Scope(BUILD, Access::ACCELERATION_STRUCTURE_WRITE_KHR);
const TRACE: Stage = Stage::RAY_TRACING_SHADER_KHR;
/// Enough for a structure of one primitive, or to build one.
const ROOM: u64 = 1 << 16;

unsafe fn input(gpu: &Gpu, name: &str) -> Buffer {
    gpu.addressable_buffer(name, BYTES, Usage::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR)
}

unsafe fn scratch(gpu: &Gpu) -> Buffer {
    gpu.addressable_buffer("scratch", ROOM, Usage::empty())
}

/// It has the same name as its buffer.
unsafe fn structure(gpu: &Gpu, name: &str, level: Level) -> vk::AccelerationStructureKHR {
    let functions = gpu.load(khr::acceleration_structure::Device::new);
    let buffer = gpu.addressable_buffer(name, ROOM, Usage::ACCELERATION_STRUCTURE_STORAGE_KHR);
    let info = vk::AccelerationStructureCreateInfoKHR::default().buffer(buffer.raw).size(ROOM).ty(level);
    let structure = functions.create_acceleration_structure(&info, None).unwrap();
    gpu.name(structure, name);
    gpu.on_drop(move |_| functions.destroy_acceleration_structure(structure, None));
    structure
}

/// Builds a mesh of one triangle from vertices, or a world of one instance.
unsafe fn build(
    cmd: Commands,
    name: &str,
    level: Level,
    input: Buffer,
    scratch: Buffer,
) -> vk::AccelerationStructureKHR {
    let (gpu, _label) = (cmd.gpu, cmd.label("build"));
    let data = vk::DeviceOrHostAddressConstKHR { device_address: gpu.address(input) };
    let (kind, geometry) = if level == Level::TOP_LEVEL {
        let instances = vk::AccelerationStructureGeometryInstancesDataKHR::default().data(data);
        (vk::GeometryTypeKHR::INSTANCES, vk::AccelerationStructureGeometryDataKHR { instances })
    } else {
        let triangles = vk::AccelerationStructureGeometryTrianglesDataKHR::default().vertex_data(data);
        let triangles = triangles.vertex_format(vk::Format::R32G32B32_SFLOAT).vertex_stride(12).max_vertex(2);
        let triangles = triangles.index_type(vk::IndexType::NONE_KHR);
        (vk::GeometryTypeKHR::TRIANGLES, vk::AccelerationStructureGeometryDataKHR { triangles })
    };
    let geometries = [vk::AccelerationStructureGeometryKHR::default().geometry_type(kind).geometry(geometry)];
    let built = structure(gpu, name, level);
    let info = vk::AccelerationStructureBuildGeometryInfoKHR::default().ty(level).geometries(&geometries);
    let info = info
        .dst_acceleration_structure(built)
        .scratch_data(vk::DeviceOrHostAddressKHR { device_address: gpu.address(scratch) });
    let (functions, mut sizes) = (gpu.load(khr::acceleration_structure::Device::new), Default::default());
    functions.get_acceleration_structure_build_sizes(
        vk::AccelerationStructureBuildTypeKHR::DEVICE,
        &info,
        &[1],
        &mut sizes,
    );
    assert!(sizes.acceleration_structure_size.max(sizes.build_scratch_size) <= ROOM);
    let range = vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(1);
    functions.cmd_build_acceleration_structures(cmd.raw, &[info], &[&[range]]);
    built
}

unsafe fn build_mesh(cmd: Commands) -> vk::AccelerationStructureKHR {
    build(cmd, "mesh", Level::BOTTOM_LEVEL, input(cmd.gpu, "vertices"), scratch(cmd.gpu))
}

/// Its one instance is all zeros, and so inactive.
unsafe fn build_empty_world(cmd: Commands) -> Descriptor {
    Descriptor::Structure(build(cmd, "world", Level::TOP_LEVEL, input(cmd.gpu, "instances"), scratch(cmd.gpu)))
}

/// A build reads its geometry as SHADER_READ, and not as an acceleration structure.
unsafe fn build_input(gpu: &Gpu, right: bool) {
    let vertices = input(gpu, "vertices");
    gpu.run(|cmd| {
        cmd.fill("upload", vertices);
        cmd.barrier(global(CLEAR_WRITE, if right { Scope(BUILD, Access::SHADER_READ) } else { BUILD_READ }));
        build(cmd, "mesh", Level::BOTTOM_LEVEL, vertices, scratch(gpu));
    });
}

unsafe fn build_scratch(gpu: &Gpu, right: bool) {
    let (vertices, scratch) = (input(gpu, "vertices"), scratch(gpu));
    gpu.run(|cmd| {
        build(cmd, "mesh", Level::BOTTOM_LEVEL, vertices, scratch);
        if right {
            cmd.barrier(scratch.barrier(BUILD_WRITE, BUILD_READ | BUILD_WRITE));
        }
        build(cmd, "other mesh", Level::BOTTOM_LEVEL, vertices, scratch);
    });
}

unsafe fn build_both_levels(gpu: &Gpu, right: bool) {
    let instances = input(gpu, "instances");
    gpu.run(|cmd| {
        let info = vk::AccelerationStructureDeviceAddressInfoKHR::default().acceleration_structure(build_mesh(cmd));
        let mesh = gpu.load(khr::acceleration_structure::Device::new).get_acceleration_structure_device_address(&info);
        gpu.store(instances.part(0, 48), [[1f32, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]]);
        gpu.store(instances.part(56, 8), mesh);
        if right {
            cmd.barrier(global(BUILD_WRITE, BUILD_READ));
        }
        build(cmd, "world", Level::TOP_LEVEL, instances, scratch(gpu));
    });
}

/// Without ray_tracing_maintenance1, a copy belongs to the build stage.
unsafe fn copy_structure(gpu: &Gpu, right: bool) {
    gpu.run(|cmd| {
        let info = vk::CopyAccelerationStructureInfoKHR::default().src(build_mesh(cmd));
        if right {
            cmd.barrier(global(BUILD_WRITE, BUILD_READ));
        }
        let info = info.dst(structure(gpu, "clone", Level::BOTTOM_LEVEL));
        gpu.load(khr::acceleration_structure::Device::new).cmd_copy_acceleration_structure(cmd.raw, &info);
    });
}

unsafe fn ray_query(gpu: &Gpu, right: bool) {
    let source = "#extension GL_EXT_ray_query : require
        layout(binding = 0) uniform accelerationStructureEXT world;
        void main() {
            rayQueryEXT query;
            rayQueryInitializeEXT(query, world, 0, 255, vec3(0), 0, vec3(1), 1);
            sink = uint(rayQueryProceedEXT(query));
        }";
    gpu.run(|cmd| {
        let world = build_empty_world(cmd);
        if right {
            cmd.barrier(global(BUILD_WRITE, Scope(Stage::COMPUTE_SHADER, BUILD_READ.1)));
        }
        cmd.compute("shadows", source, &[world]);
    });
}

/// Binds a pipeline of one ray generation shader, and returns its shader binding table.
unsafe fn bind_ray_generation(cmd: Commands, source: &str, descriptors: &[Descriptor]) -> Buffer {
    let (gpu, functions) = (cmd.gpu, cmd.gpu.load(khr::ray_tracing_pipeline::Device::new));
    let (stages, unused) = ([gpu.stage(vk::ShaderStageFlags::RAYGEN_KHR, source)], vk::SHADER_UNUSED_KHR);
    let group = vk::RayTracingShaderGroupCreateInfoKHR::default().closest_hit_shader(unused).any_hit_shader(unused);
    let groups = [group.intersection_shader(unused)];
    let layout = gpu.pipeline_layout(&[&Bindings::of(descriptors)]);
    let info = vk::RayTracingPipelineCreateInfoKHR::default().stages(&stages).groups(&groups).layout(layout);
    let infos = [info.max_pipeline_ray_recursion_depth(1)];
    let raw = functions.create_ray_tracing_pipelines(Default::default(), Default::default(), &infos, None);
    let raw = gpu.keep_pipeline(raw);
    cmd.bind(Pipeline { raw, layout, bind_point: vk::PipelineBindPoint::RAY_TRACING_KHR }, descriptors);
    let table = gpu.addressable_buffer("table", 32, Usage::SHADER_BINDING_TABLE_KHR);
    let handle = functions.get_ray_tracing_shader_group_handles(raw, 0, 1, 32).unwrap();
    gpu.mapped(table, |bytes| bytes.copy_from_slice(&handle));
    table
}

unsafe fn trace(cmd: Commands, table: Buffer) {
    let (_label, none) = (cmd.label("trace"), &vk::StridedDeviceAddressRegionKHR::default());
    let table = none.device_address(cmd.gpu.address(table)).stride(table.size).size(table.size);
    cmd.gpu
        .load(khr::ray_tracing_pipeline::Device::new)
        .cmd_trace_rays(cmd.raw, &table, none, none, none, SIDE, SIDE, 1);
}

unsafe fn trace_rays(gpu: &Gpu, right: bool) {
    let source = "layout(binding = 0) uniform accelerationStructureEXT world;
        layout(location = 0) rayPayloadEXT uint payload;
        void main() { if (gl_LaunchIDEXT.z > 0) traceRayEXT(world, 0, 255, 0, 0, 0, vec3(0), 0, vec3(1), 1, 0); }";
    gpu.run(|cmd| {
        let world = build_empty_world(cmd);
        if right {
            cmd.barrier(global(BUILD_WRITE, Scope(TRACE, BUILD_READ.1)));
        }
        trace(cmd, bind_ray_generation(cmd, source, &[world]));
    });
}

unsafe fn traced_image(gpu: &Gpu, right: bool) {
    let source = "layout(binding = 0, rgba8) writeonly uniform image2D to;
        void main() { imageStore(to, ivec2(gl_LaunchIDEXT.xy), vec4(1)); }";
    let radiance = gpu.image("radiance");
    gpu.run(|cmd| {
        trace(cmd, bind_ray_generation(cmd, source, &[radiance.descriptor(vk::DescriptorType::STORAGE_IMAGE)]));
        if right {
            cmd.barrier(radiance.barrier(Scope(TRACE, Access::SHADER_STORAGE_WRITE), COPY_READ));
        }
        cmd.download("save", radiance);
    });
}

/// The upload writes what the table already holds, so the race is harmless here.
unsafe fn shader_binding_table(gpu: &Gpu, right: bool) {
    gpu.run(|cmd| {
        let table = bind_ray_generation(cmd, "void main() {}", &[]);
        gpu.mapped(table, |bytes| gpu.device.cmd_update_buffer(cmd.raw, table.raw, 0, bytes));
        if right {
            cmd.barrier(table.barrier(CLEAR_WRITE, Scope(TRACE, Access::SHADER_READ)));
        }
        trace(cmd, table);
    });
}
