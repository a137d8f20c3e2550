//! The game's pipelines, and the descriptor sets that feed them.

use std::io::Cursor;

use ash::vk::{self, DescriptorType as Type};
use synclab_recording_bench::Result;

use crate::{
    gpu::Gpu,
    resources::{COLOR_FORMAT, DEPTH_FORMAT},
};

/// Each way of drawing has this many pipelines, and each material uses one of them.
pub const PERMUTATIONS: usize = 8;
/// The size of a `vec4`, which is what every buffer holds.
pub const ELEMENT_BYTES: u64 = 16;

const SAMPLED: Type = Type::COMBINED_IMAGE_SAMPLER;
const BUFFER: Type = Type::STORAGE_BUFFER;

macro_rules! spirv {
    ($name:literal) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".spv")).as_slice()
    };
}

/// The ways of drawing a mesh.
#[derive(Clone, Copy, PartialEq)]
pub enum Technique {
    Depth,
    GBuffer,
    Forward,
}

/// The compute shaders.
#[derive(Clone, Copy)]
pub enum Kernel {
    Filter,
    Lighting,
    Skin,
    Particles,
    CullLights,
}

/// What one binding of a set holds.
#[derive(Clone, Copy)]
pub enum Descriptor {
    Sampled(vk::ImageView),
    StorageImage(vk::ImageView),
    StorageBuffer(vk::Buffer),
    /// One element at this offset.
    Uniform(vk::Buffer, u64),
    DynamicUniform(vk::Buffer),
}

/// A compute shader's pipeline and layouts.
pub struct ComputePipeline {
    pub handle: vk::Pipeline,
    pub layout: vk::PipelineLayout,
    pub set_layout: vk::DescriptorSetLayout,
}

/// Every pipeline. Those that draw share a layout, whose sets are for the draw, the material and the lights.
pub struct Pipelines {
    pub draw_set: vk::DescriptorSetLayout,
    pub material_set: vk::DescriptorSetLayout,
    pub lights_set: vk::DescriptorSetLayout,
    pub mesh_layout: vk::PipelineLayout,
    /// By technique, and then by permutation.
    pub mesh: Vec<Vec<vk::Pipeline>>,
    /// By kernel.
    pub compute: Vec<ComputePipeline>,
    sampler: vk::Sampler,
}

impl Pipelines {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        use vk::ShaderStageFlags as Stage;
        let draw_set = set_layout(gpu, Stage::VERTEX, &[Type::UNIFORM_BUFFER_DYNAMIC, BUFFER])?;
        let material_set = set_layout(gpu, Stage::FRAGMENT, &[SAMPLED, SAMPLED, Type::UNIFORM_BUFFER])?;
        let lights_set = set_layout(gpu, Stage::FRAGMENT, &[SAMPLED, BUFFER])?;
        let object_index = vk::PushConstantRange::default().stage_flags(Stage::VERTEX).size(4);
        let mesh_layout = pipeline_layout(gpu, &[draw_set, material_set, lights_set], &[object_index])?;
        let vertex = module(gpu, spirv!("mesh.vert"))?;
        let technique = |(code, colors)| -> Result<Vec<_>> {
            let modules = [vertex, module(gpu, code)?];
            (0..PERMUTATIONS).map(|permutation| mesh_pipeline(gpu, mesh_layout, modules, colors, permutation)).collect()
        };
        let techniques = [(spirv!("cutout.frag"), 0), (spirv!("gbuffer.frag"), 3), (spirv!("forward.frag"), 1)];
        let kernels: [(_, &[_]); 5] = [
            (spirv!("filter.comp"), &[SAMPLED, SAMPLED, Type::STORAGE_IMAGE]),
            (spirv!("lighting.comp"), &[SAMPLED, SAMPLED, SAMPLED, SAMPLED, SAMPLED, BUFFER, Type::STORAGE_IMAGE]),
            (spirv!("skin.comp"), &[BUFFER, BUFFER, BUFFER]),
            (spirv!("particles.comp"), &[BUFFER, BUFFER]),
            (spirv!("cull_lights.comp"), &[SAMPLED, BUFFER, BUFFER]),
        ];
        // SAFETY: the defaults make a valid sampler.
        let sampler = unsafe { gpu.device.create_sampler(&vk::SamplerCreateInfo::default().max_lod(8.0), None) }?;
        Ok(Self {
            draw_set,
            material_set,
            lights_set,
            mesh_layout,
            mesh: techniques.into_iter().map(technique).collect::<Result<_>>()?,
            compute: kernels.iter().map(|(code, types)| compute_pipeline(gpu, code, types)).collect::<Result<_>>()?,
            sampler: gpu.keep(sampler, ash::Device::destroy_sampler),
        })
    }

    /// Allocates a set from a pool that only the calling thread uses, and writes its bindings in order.
    pub fn descriptor_set(
        &self,
        gpu: &Gpu,
        pool: vk::DescriptorPool,
        layout: vk::DescriptorSetLayout,
        descriptors: &[Descriptor],
    ) -> Result<vk::DescriptorSet> {
        let layouts = [layout];
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        // SAFETY: no other thread uses the pool.
        let set = unsafe { gpu.device.allocate_descriptor_sets(&info) }?[0];
        let image = |kind, image_view, image_layout| {
            (kind, [vk::DescriptorImageInfo { sampler: self.sampler, image_view, image_layout }], Default::default())
        };
        let buffer = |kind, buffer, offset, range| {
            (kind, Default::default(), [vk::DescriptorBufferInfo { buffer, offset, range }])
        };
        let describe = |descriptor: &Descriptor| match *descriptor {
            Descriptor::Sampled(view) => image(SAMPLED, view, vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL),
            Descriptor::StorageImage(view) => image(Type::STORAGE_IMAGE, view, vk::ImageLayout::GENERAL),
            Descriptor::StorageBuffer(handle) => buffer(BUFFER, handle, 0, vk::WHOLE_SIZE),
            Descriptor::Uniform(handle, offset) => buffer(Type::UNIFORM_BUFFER, handle, offset, ELEMENT_BYTES),
            Descriptor::DynamicUniform(handle) => buffer(Type::UNIFORM_BUFFER_DYNAMIC, handle, 0, ELEMENT_BYTES),
        };
        let infos: Vec<_> = descriptors.iter().map(describe).collect();
        let writes = infos.iter().zip(0..).map(|((kind, image, buffer), binding)| {
            let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding).descriptor_type(*kind);
            if matches!(*kind, SAMPLED | Type::STORAGE_IMAGE) {
                write.image_info(image)
            } else {
                write.buffer_info(buffer)
            }
        });
        // SAFETY: the set is new, and callers give live resources in the order of its layout.
        unsafe { gpu.device.update_descriptor_sets(&writes.collect::<Vec<_>>(), &[]) };
        Ok(set)
    }
}

/// A pool with room for this many sets of any layout.
pub fn descriptor_pool(gpu: &Gpu, sets: u32, flags: vk::DescriptorPoolCreateFlags) -> Result<vk::DescriptorPool> {
    let sizes = [SAMPLED, BUFFER, Type::STORAGE_IMAGE, Type::UNIFORM_BUFFER, Type::UNIFORM_BUFFER_DYNAMIC]
        .map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: 5 * sets });
    let info = vk::DescriptorPoolCreateInfo::default().flags(flags).max_sets(sets).pool_sizes(&sizes);
    // SAFETY: the structure is complete.
    Ok(gpu.keep(unsafe { gpu.device.create_descriptor_pool(&info, None) }?, ash::Device::destroy_descriptor_pool))
}

fn set_layout(gpu: &Gpu, stage: vk::ShaderStageFlags, types: &[Type]) -> Result<vk::DescriptorSetLayout> {
    let binding = vk::DescriptorSetLayoutBinding::default().descriptor_count(1).stage_flags(stage);
    let bindings: Vec<_> = types.iter().zip(0..).map(|(&ty, at)| binding.binding(at).descriptor_type(ty)).collect();
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
    // SAFETY: the structure is complete.
    let layout = unsafe { gpu.device.create_descriptor_set_layout(&info, None) }?;
    Ok(gpu.keep(layout, ash::Device::destroy_descriptor_set_layout))
}

fn pipeline_layout(
    gpu: &Gpu,
    sets: &[vk::DescriptorSetLayout],
    constants: &[vk::PushConstantRange],
) -> Result<vk::PipelineLayout> {
    let info = vk::PipelineLayoutCreateInfo::default().set_layouts(sets).push_constant_ranges(constants);
    // SAFETY: the set layouts live as long as the device.
    Ok(gpu.keep(unsafe { gpu.device.create_pipeline_layout(&info, None) }?, ash::Device::destroy_pipeline_layout))
}

fn module(gpu: &Gpu, code: &[u8]) -> Result<vk::ShaderModule> {
    let words = ash::util::read_spv(&mut Cursor::new(code))?;
    // SAFETY: the code is what the build script compiled.
    let module = unsafe { gpu.device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None) }?;
    Ok(gpu.keep(module, ash::Device::destroy_shader_module))
}

fn stage<'a>(stage: vk::ShaderStageFlags, module: vk::ShaderModule) -> vk::PipelineShaderStageCreateInfo<'a> {
    vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main")
}

fn compute_pipeline(gpu: &Gpu, code: &[u8], types: &[Type]) -> Result<ComputePipeline> {
    let set_layout = set_layout(gpu, vk::ShaderStageFlags::COMPUTE, types)?;
    let layout = pipeline_layout(gpu, &[set_layout], &[])?;
    let stage = stage(vk::ShaderStageFlags::COMPUTE, module(gpu, code)?);
    let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
    // SAFETY: the layout has the shader's bindings.
    let created = unsafe { gpu.device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
    let handle = gpu.keep(created.map_err(|(_, cause)| cause)?[0], ash::Device::destroy_pipeline);
    Ok(ComputePipeline { handle, layout, set_layout })
}

fn mesh_pipeline(
    gpu: &Gpu,
    layout: vk::PipelineLayout,
    [vertex, fragment]: [vk::ShaderModule; 2],
    colors: usize,
    permutation: usize,
) -> Result<vk::Pipeline> {
    let (entries, data) = ([vk::SpecializationMapEntry::default().size(4)], (permutation as u32).to_ne_bytes());
    let specialization = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
    let stages = [
        stage(vk::ShaderStageFlags::VERTEX, vertex),
        stage(vk::ShaderStageFlags::FRAGMENT, fragment).specialization_info(&specialization),
    ];
    // Only one permutation is alpha-tested, so the others draw depth with no fragment shader.
    let stages = if colors == 0 && permutation != 0 { &stages[..1] } else { &stages };
    let bindings = [vk::VertexInputBindingDescription::default().stride(ELEMENT_BYTES as u32)];
    let attributes = [vk::VertexInputAttributeDescription::default().format(vk::Format::R32G32B32A32_SFLOAT)];
    let input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&bindings)
        .vertex_attribute_descriptions(&attributes);
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
    let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
    let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let depth = vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(true)
        .depth_write_enable(true)
        .depth_compare_op(vk::CompareOp::LESS_OR_EQUAL);
    let attachment = vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA);
    let (attachments, formats) = (vec![attachment; colors], vec![COLOR_FORMAT; colors]);
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&attachments);
    let dynamic = vk::PipelineDynamicStateCreateInfo::default()
        .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
    let mut rendering = vk::PipelineRenderingCreateInfo::default()
        .color_attachment_formats(&formats)
        .depth_attachment_format(DEPTH_FORMAT);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(stages)
        .vertex_input_state(&input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&rasterization)
        .multisample_state(&samples)
        .depth_stencil_state(&depth)
        .color_blend_state(&blend)
        .dynamic_state(&dynamic)
        .layout(layout)
        .push_next(&mut rendering);
    // SAFETY: the layout has the shaders' bindings, and every state that the pipeline needs is given.
    let created = unsafe { gpu.device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
    Ok(gpu.keep(created.map_err(|(_, cause)| cause)?[0], ash::Device::destroy_pipeline))
}
