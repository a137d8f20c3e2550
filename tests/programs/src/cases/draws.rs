//! What each kind of draw and dispatch reads, beside its descriptors.

use std::ptr::null;

use ash::ext;

use crate::{expectation::*, program::Program, toolkit::*};

pub fn programs() -> Vec<Program> {
    let stale = |resource| certain(READ_AFTER_WRITE, resource);
    let counted = |program: Program| program.wrong(stale("arguments")).wrong(stale("count"));
    vec![
        program!(vertex_buffer).wrong(stale("vertices")),
        program!(vertex_range).wrong(stale("vertices")),
        // Validation takes a draw to read the gaps between its attributes too.
        program!(vertex_gaps)
            .misjudged_by_validation()
            .right(possible(READ_AFTER_WRITE, "vertices"))
            .wrong(stale("vertices")),
        program!(vertex_gaps_in_a_later_alias)
            .misjudged_by_validation()
            .right(possible(READ_AFTER_WRITE, "vertices"))
            .wrong(stale("vertices")),
        program!(index_buffer).wrong(stale("indices")),
        program!(index_range).wrong(stale("indices")),
        program!(indexed_vertices).wrong(possible(READ_AFTER_WRITE, "vertices")),
        program!(draw_indirect).wrong(stale("arguments")),
        program!(draw_indexed_indirect).wrong(stale("arguments")),
        program!(indirect_range).wrong(stale("arguments")),
        counted(program!(draw_indirect_count)),
        counted(program!(draw_indexed_indirect_count)),
        program!(draw_mesh_tasks).wrong(stale("meshlets")),
        program!(draw_mesh_tasks_indirect).wrong(stale("arguments")),
        counted(program!(draw_mesh_tasks_indirect_count)),
        program!(conditional_rendering).wrong(stale("predicate")),
        program!(transform_feedback).wrong(stale("captured")),
        program!(dispatch_indirect).wrong(stale("arguments")),
        program!(dispatch_base).wrong(stale("particles")),
    ]
}

const ATTRIBUTE_READ: Scope = Scope(Stage::VERTEX_ATTRIBUTE_INPUT, Access::VERTEX_ATTRIBUTE_READ);
const FED_TRIANGLE: Graphics = Graphics {
    geometry: (vk::ShaderStageFlags::VERTEX, "layout(location = 0) in vec4 at; void main() { gl_Position = at; }"),
    vertex_stride: Some(16),
    ..TRIANGLE
};
const MESH: &str = "layout(local_size_x = 1) in; layout(triangles, max_vertices = 3, max_primitives = 1) out;
    layout(binding = 0) readonly buffer B { uint from[]; };
    void main() {
        SetMeshOutputsEXT(3, 1);
        for (int i = 0; i < 3; i++) gl_MeshVerticesEXT[i].gl_Position = vec4(from[i], i & 1, i >> 1, 1);
        gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
    }";

/// Zeroes some buffers, makes that visible to `reader` if there is one, and then draws.
unsafe fn upload_then_draw(gpu: &Gpu, buffers: &[Buffer], reader: Option<Scope>, draw: impl FnOnce(Commands)) {
    let scene = gpu.image("scene");
    gpu.run(|cmd| {
        buffers.iter().for_each(|it| gpu.device.cmd_fill_buffer(cmd.raw, it.raw, it.offset, it.size, 0));
        if let Some(reader) = reader {
            cmd.barrier(global(CLEAR_WRITE, reader));
        }
        cmd.render("draw", rendering(&scene.cleared()), || draw(cmd));
    });
}

unsafe fn bind_vertices(cmd: Commands, vertices: Buffer) {
    cmd.bind_graphics(FED_TRIANGLE, &[]);
    cmd.gpu.device.cmd_bind_vertex_buffers(cmd.raw, 0, &[vertices.raw], &[vertices.offset]);
}

unsafe fn bind_indices(cmd: Commands, indices: Buffer) {
    cmd.gpu.device.cmd_bind_index_buffer(cmd.raw, indices.raw, indices.offset, vk::IndexType::UINT16);
}

unsafe fn bind_meshlets(cmd: Commands, meshlets: Buffer) -> ext::mesh_shader::Device {
    cmd.bind_graphics(Graphics { geometry: (vk::ShaderStageFlags::MESH_EXT, MESH), ..TRIANGLE }, &[meshlets.storage()]);
    cmd.gpu.load(ext::mesh_shader::Device::new)
}

unsafe fn vertex_buffer(gpu: &Gpu, right: bool) {
    let vertices = gpu.buffer("vertices");
    upload_then_draw(gpu, &[vertices], right.then_some(ATTRIBUTE_READ), |cmd| {
        cmd.bind_graphics(FED_TRIANGLE, &[]);
        gpu.device.cmd_bind_vertex_buffers2(cmd.raw, 0, &[vertices.raw], &[0], Some(&[BYTES]), None);
        gpu.device.cmd_draw(cmd.raw, 3, 1, 0, 0);
    });
}

/// From byte 32 on, vertices 3 to 5 end where the upload begins.
unsafe fn vertex_range(gpu: &Gpu, right: bool) {
    let vertices = gpu.buffer("vertices");
    upload_then_draw(gpu, &[vertices.part(0, 80), vertices.half(1)], None, |cmd| {
        bind_vertices(cmd, vertices.part(32, 224));
        gpu.device.cmd_draw(cmd.raw, 3, 1, if right { 3 } else { 4 }, 0);
    });
}

/// In the wrong form the upload is longer than a gap.
unsafe fn vertex_gaps(gpu: &Gpu, right: bool) {
    let vertices = gpu.buffer("vertices");
    upload_then_draw(gpu, &[vertices.part(16, if right { 16 } else { 20 })], None, |cmd| draw_with_gaps(cmd, vertices));
}

/// The buffer lies at an offset in its memory, and gets an alias only after the upload.
unsafe fn vertex_gaps_in_a_later_alias(gpu: &Gpu, right: bool) {
    let memory = gpu.memory(vk::MemoryAllocateInfo::default().allocation_size(1 << 16));
    let [vertices, alias] =
        ["vertices", "alias"].map(|name| gpu.bind(gpu.unbound_buffer(name, buffer_info()), memory, BYTES));
    let (scene, saved) = (gpu.image("scene"), gpu.buffer("saved"));
    gpu.run(|cmd| gpu.device.cmd_fill_buffer(cmd.raw, vertices.raw, 16, if right { 16 } else { 20 }, 0));
    gpu.run(|cmd| {
        cmd.copy("save", alias.half(1), saved);
        cmd.render("draw", rendering(&scene.cleared()), || draw_with_gaps(cmd, vertices));
    });
}

unsafe fn draw_with_gaps(cmd: Commands, vertices: Buffer) {
    cmd.bind_graphics(Graphics { vertex_stride: Some(32), ..FED_TRIANGLE }, &[]);
    cmd.gpu.device.cmd_bind_vertex_buffers(cmd.raw, 0, &[vertices.raw], &[0]);
    cmd.gpu.device.cmd_draw(cmd.raw, 3, 1, 0, 0);
}

unsafe fn index_buffer(gpu: &Gpu, right: bool) {
    let indices = gpu.buffer("indices");
    upload_then_draw(gpu, &[indices], right.then_some(Scope(Stage::INDEX_INPUT, Access::INDEX_READ)), |cmd| {
        cmd.bind_graphics(TRIANGLE, &[]);
        bind_indices(cmd, indices);
        gpu.device.cmd_draw_indexed(cmd.raw, 3, 1, 0, 0, 0);
    });
}

/// From byte 16 on, indices 50 to 55 end where the upload begins.
unsafe fn index_range(gpu: &Gpu, right: bool) {
    let indices = gpu.buffer("indices");
    upload_then_draw(gpu, &[indices.part(0, 116), indices.half(1)], None, |cmd| {
        cmd.bind_graphics(TRIANGLE, &[]);
        bind_indices(cmd, indices.part(16, 240));
        gpu.device.cmd_draw_indexed(cmd.raw, 6, 1, if right { 50 } else { 51 }, 0, 0);
    });
}

/// Only the indices could tell which vertices are read.
unsafe fn indexed_vertices(gpu: &Gpu, right: bool) {
    let (vertices, indices) = (gpu.buffer("vertices"), gpu.buffer("indices"));
    upload_then_draw(gpu, &[vertices.half(1)], right.then_some(ATTRIBUTE_READ), |cmd| {
        bind_vertices(cmd, vertices);
        bind_indices(cmd, indices);
        gpu.device.cmd_draw_indexed(cmd.raw, 3, 1, 0, 0, 0);
    });
}

/// `draw` gets buffers of arguments and of a count, both just written, and a triangle's pipeline and indices.
unsafe fn indirectly(gpu: &Gpu, right: bool, draw: impl FnOnce(Commands, vk::Buffer, vk::Buffer)) {
    let (arguments, count) = (gpu.buffer("arguments"), gpu.buffer("count"));
    upload_then_draw(gpu, &[arguments, count], right.then_some(INDIRECT_READ), |cmd| {
        cmd.bind_graphics(TRIANGLE, &[]);
        bind_indices(cmd, gpu.buffer("indices"));
        draw(cmd, arguments.raw, count.raw);
    });
}

unsafe fn draw_indirect(gpu: &Gpu, right: bool) {
    indirectly(gpu, right, |cmd, arguments, _| gpu.device.cmd_draw_indirect(cmd.raw, arguments, 0, 2, 16));
}

unsafe fn draw_indexed_indirect(gpu: &Gpu, right: bool) {
    indirectly(gpu, right, |cmd, arguments, _| gpu.device.cmd_draw_indexed_indirect(cmd.raw, arguments, 0, 2, 20));
}

unsafe fn indirect_range(gpu: &Gpu, right: bool) {
    let arguments = gpu.buffer("arguments");
    upload_then_draw(gpu, &[arguments.half(1)], None, |cmd| {
        cmd.bind_graphics(TRIANGLE, &[]);
        gpu.device.cmd_draw_indirect(cmd.raw, arguments.raw, 96, if right { 2 } else { 3 }, 16);
    });
}

unsafe fn draw_indirect_count(gpu: &Gpu, right: bool) {
    indirectly(gpu, right, |cmd, arguments, count| {
        gpu.device.cmd_draw_indirect_count(cmd.raw, arguments, 0, count, 0, 2, 16)
    });
}

unsafe fn draw_indexed_indirect_count(gpu: &Gpu, right: bool) {
    indirectly(gpu, right, |cmd, arguments, count| {
        gpu.device.cmd_draw_indexed_indirect_count(cmd.raw, arguments, 0, count, 0, 2, 20);
    });
}

unsafe fn draw_mesh_tasks(gpu: &Gpu, right: bool) {
    let meshlets = gpu.buffer("meshlets");
    let reader = right.then_some(Scope(Stage::MESH_SHADER_EXT, Access::SHADER_STORAGE_READ));
    upload_then_draw(gpu, &[meshlets], reader, |cmd| {
        bind_meshlets(cmd, meshlets).cmd_draw_mesh_tasks(cmd.raw, 1, 1, 1)
    });
}

unsafe fn draw_mesh_tasks_indirect(gpu: &Gpu, right: bool) {
    indirectly(gpu, right, |cmd, arguments, _| {
        bind_meshlets(cmd, gpu.buffer("meshlets")).cmd_draw_mesh_tasks_indirect(cmd.raw, arguments, 0, 1, 12);
    });
}

unsafe fn draw_mesh_tasks_indirect_count(gpu: &Gpu, right: bool) {
    indirectly(gpu, right, |cmd, arguments, count| {
        let mesh = bind_meshlets(cmd, gpu.buffer("meshlets"));
        mesh.cmd_draw_mesh_tasks_indirect_count(cmd.raw, arguments, 0, count, 0, 2, 12);
    });
}

unsafe fn conditional_rendering(gpu: &Gpu, right: bool) {
    let usage = vk::BufferUsageFlags::CONDITIONAL_RENDERING_EXT | buffer_info().usage;
    let (predicate, functions) =
        (gpu.buffer_from("predicate", buffer_info().usage(usage)), gpu.load(ext::conditional_rendering::Device::new));
    let reader = Scope(Stage::CONDITIONAL_RENDERING_EXT, Access::CONDITIONAL_RENDERING_READ_EXT);
    upload_then_draw(gpu, &[predicate], right.then_some(reader), |cmd| {
        (functions.fp().cmd_begin_conditional_rendering_ext)(
            cmd.raw,
            &vk::ConditionalRenderingBeginInfoEXT::default().buffer(predicate.raw),
        );
        cmd.draw(TRIANGLE, &[]);
        (functions.fp().cmd_end_conditional_rendering_ext)(cmd.raw);
    });
}

unsafe fn transform_feedback(gpu: &Gpu, right: bool) {
    let source =
        "layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out vec4 at; void main() { gl_Position = at = CORNER; }";
    let usage = vk::BufferUsageFlags::TRANSFORM_FEEDBACK_BUFFER_EXT | buffer_info().usage;
    let (scene, captured) = (gpu.image("scene"), gpu.buffer_from("captured", buffer_info().usage(usage)));
    let functions = gpu.load(ext::transform_feedback::Device::new).fp().clone();
    gpu.run(|cmd| {
        cmd.render("capture", rendering(&scene.cleared()), || {
            cmd.bind_graphics(Graphics { geometry: (vk::ShaderStageFlags::VERTEX, source), ..TRIANGLE }, &[]);
            (functions.cmd_bind_transform_feedback_buffers_ext)(cmd.raw, 0, 1, &captured.raw, &0, &BYTES);
            (functions.cmd_begin_transform_feedback_ext)(cmd.raw, 0, 0, null(), null());
            gpu.device.cmd_draw(cmd.raw, 3, 1, 0, 0);
            (functions.cmd_end_transform_feedback_ext)(cmd.raw, 0, 0, null(), null());
        });
        if right {
            cmd.barrier(
                captured.barrier(Scope(Stage::TRANSFORM_FEEDBACK_EXT, Access::TRANSFORM_FEEDBACK_WRITE_EXT), COPY_READ),
            );
        }
        cmd.copy("save", captured, gpu.buffer("saved"));
    });
}

/// The shader can reach just the twelve bytes that the dispatch reads. The wrong form names the wrong stage.
unsafe fn dispatch_indirect(gpu: &Gpu, right: bool) {
    let source = "layout(binding = 0) buffer B { uint x, y, z; }; void main() { x = y = z = 1; }";
    let arguments = gpu.buffer("arguments");
    gpu.run(|cmd| {
        cmd.compute("count", source, &[arguments.storage()]);
        cmd.barrier(arguments.barrier(COMPUTE_WRITE, if right { INDIRECT_READ } else { COMPUTE_READ }));
        cmd.bind_compute(shaders::WRITE, &[gpu.buffer("particles").storage()]);
        gpu.device.cmd_dispatch_indirect(cmd.raw, arguments.raw, 0);
    });
}

unsafe fn dispatch_base(gpu: &Gpu, right: bool) {
    let particles = gpu.buffer("particles");
    gpu.run(|cmd| {
        cmd.write("simulate", particles);
        if right {
            cmd.barrier(particles.barrier(COMPUTE_WRITE, COMPUTE_READ));
        }
        cmd.bind_compute(shaders::READ, &[particles.storage()]);
        gpu.device.cmd_dispatch_base(cmd.raw, 0, 0, 0, 1, 1, 1);
    });
}
