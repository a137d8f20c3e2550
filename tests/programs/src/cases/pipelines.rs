//! The other ways for SPIR-V to reach a draw or a dispatch.

use ash::{
    ext,
    vk::{ShaderCodeTypeEXT as CodeType, ShaderStageFlags as ShaderStage},
};

use super::descriptors::upload_then_shade;
use crate::{expectation::*, program::Program, toolkit::*};

pub fn programs() -> Vec<Program> {
    let programs = [
        program!(pipeline_libraries),
        program!(inline_shader),
        program!(destroyed_module),
        program!(compute_shader_object),
        program!(graphics_shader_objects),
    ];
    let seen = programs.map(|program| program.wrong(certain(READ_AFTER_WRITE, "particles")));
    seen.into_iter().chain([program!(shader_binary).both(unseen("unknown_shaders"))]).collect()
}

unsafe fn simulate_then_draw(gpu: &Gpu, right: bool, draw: impl FnOnce(Commands, Descriptor)) {
    let (scene, particles) = (gpu.image("scene"), gpu.buffer("particles"));
    gpu.run(|cmd| {
        cmd.write("simulate", particles);
        if right {
            cmd.barrier(particles.barrier(COMPUTE_WRITE, VERTEX_READ));
        }
        cmd.render("draw", rendering(&scene.cleared()), || draw(cmd, particles.storage()));
    });
}

unsafe fn pipeline_libraries(gpu: &Gpu, right: bool) {
    simulate_then_draw(gpu, right, |cmd, particles| {
        cmd.draw(Graphics { from_libraries: true, ..PULLED_TRIANGLE }, &[particles]);
    });
}

unsafe fn shade_with(gpu: &Gpu, right: bool, pipeline: Pipeline) {
    upload_then_shade(gpu, right.then_some(COMPUTE_READ), |cmd, particles, _| {
        _ = cmd.bind(pipeline, &[particles.storage()])
    });
}

unsafe fn reading_pipeline(gpu: &Gpu, stage: vk::PipelineShaderStageCreateInfo) -> Pipeline {
    let info = vk::ComputePipelineCreateInfo::default().stage(stage.stage(ShaderStage::COMPUTE).name(c"main"));
    gpu.compute_pipeline_from(info.layout(gpu.pipeline_layout(&[&Bindings::storage(&[1])])))
}

/// The code is chained to the stage, with no module.
unsafe fn inline_shader(gpu: &Gpu, right: bool) {
    let code = shaders::compile(ShaderStage::COMPUTE, shaders::READ);
    let mut module = vk::ShaderModuleCreateInfo::default().code(&code);
    shade_with(gpu, right, reading_pipeline(gpu, vk::PipelineShaderStageCreateInfo::default().push_next(&mut module)));
}

/// The pipeline outlives its module, whose handle another shader may then get.
unsafe fn destroyed_module(gpu: &Gpu, right: bool) {
    let [reader, _writer] = [shaders::READ, shaders::WRITE].map(|source| {
        let code = shaders::compile(ShaderStage::COMPUTE, source);
        let module = gpu.device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None).unwrap();
        let pipeline = reading_pipeline(gpu, vk::PipelineShaderStageCreateInfo::default().module(module));
        gpu.device.destroy_shader_module(module, None);
        pipeline
    });
    shade_with(gpu, right, reader);
}

/// Binds shader objects, and a set with their one storage buffer.
unsafe fn bind_shaders(cmd: Commands, stages: &[(ShaderStage, &str)], buffer: Descriptor, kind: CodeType) {
    let (gpu, bindings) = (cmd.gpu, Bindings::storage(&[1]));
    let sets = [gpu.set_layout(&bindings)];
    for &(stage, source) in stages {
        let (functions, code) = (gpu.load(ext::shader_object::Device::new), shaders::compile(stage, source));
        let next = if stage == ShaderStage::VERTEX { ShaderStage::FRAGMENT } else { ShaderStage::empty() };
        let info = vk::ShaderCreateInfoEXT::default().stage(stage).next_stage(next).name(c"main");
        let info = info.set_layouts(&sets).push_constant_ranges(&[PUSH_CONSTANTS]);
        let create = |kind, code: &[u8]| functions.create_shaders(&[info.code_type(kind).code(code)], None).unwrap()[0];
        let mut shader = create(CodeType::SPIRV, code.align_to().1);
        if kind == CodeType::BINARY {
            let binary = functions.get_shader_binary_data(shader).unwrap();
            functions.destroy_shader(shader, None);
            let mut aligned = vec![0u128; binary.len().div_ceil(16)];
            let aligned = &mut aligned.align_to_mut().1[..binary.len()];
            aligned.copy_from_slice(&binary);
            shader = create(kind, aligned);
        }
        functions.cmd_bind_shaders(cmd.raw, &[stage], &[shader]);
        gpu.on_drop(move |_| functions.destroy_shader(shader, None));
    }
    let bind_point = if stages[0].0 == ShaderStage::COMPUTE {
        vk::PipelineBindPoint::COMPUTE
    } else {
        vk::PipelineBindPoint::GRAPHICS
    };
    let layout = gpu.pipeline_layout(&[&bindings]);
    cmd.bind_set(Pipeline { raw: vk::Pipeline::null(), layout, bind_point }, 0, gpu.set(&[buffer]), &[]);
}

/// It takes the place of a pipeline that would write.
unsafe fn compute_shader_object(gpu: &Gpu, right: bool) {
    upload_then_shade(gpu, right.then_some(COMPUTE_READ), |cmd, particles, other| {
        cmd.bind_compute(shaders::WRITE, &[other.storage()]);
        bind_shaders(cmd, &[(ShaderStage::COMPUTE, shaders::READ)], particles.storage(), CodeType::SPIRV);
    });
}

/// It has no SPIR-V, though its handle may be that of a shader that had. Its barrier gets no advice.
unsafe fn shader_binary(gpu: &Gpu, right: bool) {
    upload_then_shade(gpu, right.then_some(COMPUTE_READ), |cmd, particles, _| {
        bind_shaders(cmd, &[(ShaderStage::COMPUTE, shaders::READ)], particles.storage(), CodeType::BINARY);
    });
}

unsafe fn graphics_shader_objects(gpu: &Gpu, right: bool) {
    let state = gpu.load(ext::shader_object::Device::new);
    let unused = [
        ShaderStage::TESSELLATION_CONTROL,
        ShaderStage::TESSELLATION_EVALUATION,
        ShaderStage::GEOMETRY,
        ShaderStage::TASK_EXT,
        ShaderStage::MESH_EXT,
    ];
    simulate_then_draw(gpu, right, |cmd, particles| {
        state.cmd_bind_shaders(cmd.raw, &unused, &[vk::ShaderEXT::null(); 5]);
        bind_shaders(
            cmd,
            &[(ShaderStage::VERTEX, shaders::PULL_VERTICES), (ShaderStage::FRAGMENT, shaders::ORANGE)],
            particles,
            CodeType::SPIRV,
        );
        state.cmd_set_vertex_input(cmd.raw, &[], &[]);
        state.cmd_set_primitive_topology(cmd.raw, vk::PrimitiveTopology::TRIANGLE_LIST);
        state.cmd_set_primitive_restart_enable(cmd.raw, false);
        state.cmd_set_viewport_with_count(cmd.raw, &[VIEWPORT]);
        state.cmd_set_scissor_with_count(cmd.raw, &[WHOLE_AREA]);
        state.cmd_set_rasterizer_discard_enable(cmd.raw, false);
        state.cmd_set_polygon_mode(cmd.raw, vk::PolygonMode::FILL);
        state.cmd_set_cull_mode(cmd.raw, vk::CullModeFlags::NONE);
        state.cmd_set_front_face(cmd.raw, vk::FrontFace::CLOCKWISE);
        state.cmd_set_rasterization_samples(cmd.raw, vk::SampleCountFlags::TYPE_1);
        state.cmd_set_sample_mask(cmd.raw, vk::SampleCountFlags::TYPE_1, &[!0]);
        state.cmd_set_alpha_to_coverage_enable(cmd.raw, false);
        state.cmd_set_alpha_to_one_enable(cmd.raw, false);
        state.cmd_set_depth_clamp_enable(cmd.raw, false);
        state.cmd_set_depth_bias_enable(cmd.raw, false);
        state.cmd_set_depth_test_enable(cmd.raw, false);
        state.cmd_set_depth_write_enable(cmd.raw, false);
        state.cmd_set_depth_bounds_test_enable(cmd.raw, false);
        state.cmd_set_stencil_test_enable(cmd.raw, false);
        state.cmd_set_logic_op_enable(cmd.raw, false);
        state.cmd_set_color_blend_enable(cmd.raw, 0, &[vk::FALSE]);
        state.cmd_set_color_write_mask(cmd.raw, 0, &[vk::ColorComponentFlags::RGBA]);
        gpu.device.cmd_draw(cmd.raw, 3, 1, 0, 0);
    });
}
