//! Every way to give a shader its resources. In each, the barrier guards only what that way leads to, so a slip in
//! following it shows as advice on the right form.

use ash::{khr, vk::DescriptorType as Type};

use crate::{expectation::*, program::Program, toolkit::*};

pub fn programs() -> Vec<Program> {
    let stale = || certain(READ_AFTER_WRITE, "particles");
    let programs = [
        program!(rolled_over_write),
        program!(rolled_over_array),
        program!(rewritten_set),
        program!(copied_descriptors),
        program!(update_template),
        program!(update_after_bind),
        program!(push_descriptors),
        program!(push_template),
        program!(earlier_push),
        program!(stale_push),
        program!(dynamic_offsets),
        program!(second_set),
        program!(bind_points),
        program!(uniform_buffer),
        program!(texel_buffer),
    ];
    let images = [
        program!(combined_image_sampler).wrong(certain(READ_AFTER_WRITE, "texture")),
        program!(storage_image).wrong(certain(READ_AFTER_WRITE, "texture")),
    ];
    programs.into_iter().map(|program| program.wrong(stale())).chain(images).collect()
}

const READ_SECOND: &str = "layout(binding = 1) readonly buffer B { uint from[]; }; void main() { sink = from[ID]; }";

/// Fills `particles`, and dispatches whatever `bind` sets up. That gets the buffer, and one that nothing writes.
pub unsafe fn upload_then_shade(gpu: &Gpu, reader: Option<Scope>, bind: impl FnOnce(Commands, Buffer, Buffer)) {
    let (particles, other) = (gpu.buffer("particles"), gpu.buffer("other"));
    gpu.run(|cmd| {
        cmd.fill("upload", particles);
        if let Some(reader) = reader {
            cmd.barrier(global(CLEAR_WRITE, reader));
        }
        bind(cmd, particles, other);
        cmd.dispatch("shade");
    });
}

/// Binds a pipeline and a set that `write` has filled.
pub unsafe fn bind_written(
    cmd: Commands,
    source: &str,
    bindings: &Bindings,
    write: impl FnOnce(vk::DescriptorSet),
) -> Pipeline {
    let (pipeline, set) = (cmd.gpu.compute_pipeline(source, &[bindings]), cmd.gpu.empty_set(bindings));
    write(set);
    cmd.bind_pipeline(pipeline);
    cmd.bind_set(pipeline, 0, set, &[]);
    pipeline
}

/// One write of two descriptors spills into the next binding.
unsafe fn rolled_over_write(gpu: &Gpu, right: bool) {
    upload_then_shade(gpu, right.then_some(COMPUTE_READ), |cmd, particles, other| {
        bind_written(cmd, READ_SECOND, &Bindings::storage(&[1, 1]), |set| gpu.update(set, 0, &[other, particles]));
    });
}

/// It starts inside an array, skips an empty binding, and replaces an earlier descriptor.
unsafe fn rolled_over_array(gpu: &Gpu, right: bool) {
    let source = READ_SECOND.replace("binding = 1", "binding = 2");
    upload_then_shade(gpu, right.then_some(COMPUTE_READ), |cmd, particles, other| {
        bind_written(cmd, &source, &Bindings::storage(&[3, 0, 1]), |set| {
            gpu.update(set, 2, &[other]);
            let buffers = [other, other, particles].map(Buffer::info);
            gpu.device.update_descriptor_sets(&[storage_write(0, &buffers).dst_set(set).dst_array_element(1)], &[]);
        });
    });
}

/// Once its work is over the set is written again, which changes nothing about that work.
unsafe fn rewritten_set(gpu: &Gpu, right: bool) {
    let mut used = None;
    upload_then_shade(gpu, right.then_some(COMPUTE_READ), |cmd, particles, other| {
        bind_written(cmd, shaders::READ, &Bindings::storage(&[1]), |set| {
            gpu.update(set, 0, &[other]);
            gpu.update(*used.insert(set), 0, &[particles]);
        });
    });
    gpu.device.device_wait_idle().unwrap();
    gpu.update(used.unwrap(), 0, &[gpu.buffer("next")]);
}

/// The copy rolls over too, and keeps what its source held at the time.
unsafe fn copied_descriptors(gpu: &Gpu, right: bool) {
    upload_then_shade(gpu, right.then_some(COMPUTE_READ), |cmd, particles, other| {
        let master = gpu.set(&[other.storage(), other.storage(), particles.storage()]);
        bind_written(cmd, READ_SECOND, &Bindings::storage(&[1, 1]), |set| {
            let copy = vk::CopyDescriptorSet::default().src_set(master).src_binding(1).dst_set(set);
            gpu.device.update_descriptor_sets(&[], &[copy.descriptor_count(2)]);
            gpu.update(master, 2, &[other]);
        });
    });
}

/// A template for bindings 0 and 1, and its data. They come from the second and fourth of four entries.
unsafe fn template(
    gpu: &Gpu,
    info: vk::DescriptorUpdateTemplateCreateInfo,
    (particles, other): (Buffer, Buffer),
) -> (vk::DescriptorUpdateTemplate, [vk::DescriptorBufferInfo; 4]) {
    let size = size_of::<vk::DescriptorBufferInfo>();
    let entry = vk::DescriptorUpdateTemplateEntry::default().descriptor_type(Type::STORAGE_BUFFER).descriptor_count(2);
    let entries = [entry.offset(size).stride(2 * size)];
    let template = gpu.device.create_descriptor_update_template(&info.descriptor_update_entries(&entries), None);
    let template = gpu.keep("template", template, ash::Device::destroy_descriptor_update_template);
    (template, [other, other, other, particles].map(Buffer::info))
}

unsafe fn update_template(gpu: &Gpu, right: bool) {
    let bindings = Bindings::storage(&[1, 1]);
    let info = vk::DescriptorUpdateTemplateCreateInfo::default().descriptor_set_layout(gpu.set_layout(&bindings));
    upload_then_shade(gpu, right.then_some(COMPUTE_READ), |cmd, particles, other| {
        let (template, data) = template(gpu, info, (particles, other));
        bind_written(cmd, READ_SECOND, &bindings, |set| {
            gpu.device.update_descriptor_set_with_template(set, template, data.as_ptr().cast());
        });
    });
}

/// What the set holds at the submit counts.
unsafe fn update_after_bind(gpu: &Gpu, right: bool) {
    let bindings = Bindings {
        flags: vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL,
        binding_flags: vk::DescriptorBindingFlags::UPDATE_AFTER_BIND,
        ..Bindings::storage(&[1])
    };
    let (particles, mut bound) = (gpu.buffer("particles"), None);
    let frame = gpu.record(GRAPHICS, |cmd| {
        cmd.fill("upload", particles);
        if right {
            cmd.barrier(global(CLEAR_WRITE, COMPUTE_READ));
        }
        bind_written(cmd, shaders::READ, &bindings, |set| gpu.update(*bound.insert(set), 0, &[gpu.buffer("other")]));
        cmd.dispatch("shade");
    });
    gpu.update(bound.unwrap(), 0, &[particles]);
    frame.submit();
}

/// Binds a pipeline whose two bindings are pushed.
unsafe fn bind_for_pushing(cmd: Commands, source: &str) -> Pipeline {
    let flags = vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR;
    cmd.bind(cmd.gpu.compute_pipeline(source, &[&Bindings { flags, ..Bindings::storage(&[1, 1]) }]), &[])
}

unsafe fn push(cmd: Commands, pipeline: Pipeline, binding: u32, buffers: &[Buffer]) {
    let buffers = Vec::from_iter(buffers.iter().map(|buffer| buffer.info()));
    let (functions, writes) = (cmd.gpu.load(khr::push_descriptor::Device::new), [storage_write(binding, &buffers)]);
    functions.cmd_push_descriptor_set(cmd.raw, pipeline.bind_point, pipeline.layout, 0, &writes);
}

unsafe fn push_descriptors(gpu: &Gpu, right: bool) {
    upload_then_shade(gpu, right.then_some(COMPUTE_READ), |cmd, particles, other| {
        push(cmd, bind_for_pushing(cmd, READ_SECOND), 0, &[other, particles]);
    });
}

unsafe fn push_template(gpu: &Gpu, right: bool) {
    upload_then_shade(gpu, right.then_some(COMPUTE_READ), |cmd, particles, other| {
        let Pipeline { layout, bind_point, .. } = bind_for_pushing(cmd, READ_SECOND);
        let info =
            vk::DescriptorUpdateTemplateCreateInfo::default().pipeline_layout(layout).pipeline_bind_point(bind_point);
        let info = info.template_type(vk::DescriptorUpdateTemplateType::PUSH_DESCRIPTORS_KHR);
        let (template, data) = template(gpu, info, (particles, other));
        let functions = gpu.load(khr::push_descriptor::Device::new);
        functions.cmd_push_descriptor_set_with_template(cmd.raw, template, layout, 0, data.as_ptr().cast());
    });
}

/// A push leaves the other bindings as they were.
unsafe fn earlier_push(gpu: &Gpu, right: bool) {
    upload_then_shade(gpu, right.then_some(COMPUTE_READ), |cmd, particles, other| {
        let pipeline = bind_for_pushing(cmd, READ_SECOND);
        push(cmd, pipeline, 1, &[particles]);
        push(cmd, pipeline, 0, &[other]);
    });
}

/// `particles` is still pushed, but only the wrong form's shader uses that binding.
unsafe fn stale_push(gpu: &Gpu, right: bool) {
    upload_then_shade(gpu, None, |cmd, particles, other| {
        push(cmd, bind_for_pushing(cmd, READ_SECOND), 0, &[other, particles]);
        push(cmd, bind_for_pushing(cmd, if right { shaders::READ } else { READ_SECOND }), 0, &[other]);
    });
}

/// Offsets go to the dynamic bindings in order, used or not, and add to the descriptors' own.
unsafe fn dynamic_offsets(gpu: &Gpu, right: bool) {
    let (particles, other) = (gpu.buffer("particles"), gpu.buffer("other"));
    let dynamic = |buffer: Buffer| Descriptor::Buffer(Type::STORAGE_BUFFER_DYNAMIC, buffer.part(64, 64).info());
    let descriptors = [dynamic(other), other.storage(), dynamic(particles)];
    let source = shaders::READ.replace("binding = 0", "binding = 2");
    gpu.run(|cmd| {
        cmd.fill("upload", particles.part(128, 64));
        let pipeline = cmd.bind(gpu.compute_pipeline(&source, &[&Bindings::of(&descriptors)]), &[]);
        cmd.bind_set(pipeline, 0, gpu.set(&descriptors), if right { &[64, 128] } else { &[128, 64] });
        cmd.dispatch("shade");
    });
}

/// A set stays bound when a lower one is bound with a compatible layout, and when the pipeline changes.
unsafe fn second_set(gpu: &Gpu, right: bool) {
    let (source, one) = (shaders::READ.replace("binding = 0", "set = 1, binding = 0"), Bindings::storage(&[1]));
    upload_then_shade(gpu, right.then_some(COMPUTE_READ), |cmd, particles, other| {
        let earlier = cmd.bind(gpu.compute_pipeline(shaders::READ, &[&one, &one]), &[other.storage()]);
        cmd.bind_set(earlier, 1, gpu.set(&[particles.storage()]), &[]);
        cmd.bind(gpu.compute_pipeline(&source, &[&one, &one]), &[other.storage()]);
    });
}

/// Binding for graphics leaves compute's sets alone.
unsafe fn bind_points(gpu: &Gpu, right: bool) {
    upload_then_shade(gpu, right.then_some(COMPUTE_READ), |cmd, particles, other| {
        cmd.bind_compute(shaders::READ, &[particles.storage()]);
        cmd.bind_graphics(PULLED_TRIANGLE, &[other.storage()]);
    });
}

/// A storage read is not a uniform read.
unsafe fn uniform_buffer(gpu: &Gpu, right: bool) {
    let source = "layout(binding = 0) uniform B { uint scale; }; void main() { sink = scale; }";
    let reader = if right { Scope(Stage::COMPUTE_SHADER, Access::UNIFORM_READ) } else { COMPUTE_READ };
    upload_then_shade(gpu, Some(reader), |cmd, particles, _| {
        cmd.bind_compute(source, &[Descriptor::Buffer(Type::UNIFORM_BUFFER, particles.info())]);
    });
}

/// A uniform texel buffer is sampled.
unsafe fn texel_buffer(gpu: &Gpu, right: bool) {
    let source = "layout(binding = 0) uniform utextureBuffer from; void main() { sink = texelFetch(from, int(ID)).x; }";
    upload_then_shade(gpu, right.then_some(COMPUTE_SAMPLE), |cmd, particles, _| {
        let info = vk::BufferViewCreateInfo::default().buffer(particles.raw).format(vk::Format::R32_UINT);
        let view = gpu.device.create_buffer_view(&info.range(vk::WHOLE_SIZE), None);
        let view = gpu.keep("texels", view, ash::Device::destroy_buffer_view);
        cmd.bind_compute(source, &[Descriptor::Texels(Type::UNIFORM_TEXEL_BUFFER, view)]);
    });
}

unsafe fn combined_image_sampler(gpu: &Gpu, right: bool) {
    let fragment = "layout(binding = 0) uniform sampler2D from; layout(location = 0) out vec4 color;
        void main() { color = texture(from, gl_FragCoord.xy); }";
    let (texture, scene) = (gpu.image("texture"), gpu.image("scene"));
    let sampler =
        gpu.keep("sampler", gpu.device.create_sampler(&Default::default(), None), ash::Device::destroy_sampler);
    let info = vk::DescriptorImageInfo { sampler, image_view: texture.view, image_layout: texture.layout };
    gpu.run(|cmd| {
        cmd.clear("clear", texture);
        let stage = if right { Stage::FRAGMENT_SHADER } else { Stage::VERTEX_SHADER };
        cmd.barrier(texture.barrier(CLEAR_WRITE, Scope(stage, Access::SHADER_SAMPLED_READ)));
        let draw =
            || cmd.draw(Graphics { fragment, ..TRIANGLE }, &[Descriptor::Image(Type::COMBINED_IMAGE_SAMPLER, info)]);
        cmd.render("draw", rendering(&scene.cleared()), draw);
    });
}

unsafe fn storage_image(gpu: &Gpu, right: bool) {
    let texture = gpu.image("texture");
    gpu.run(|cmd| {
        cmd.compute("generate", shaders::WRITE_IMAGE, &[texture.descriptor(Type::STORAGE_IMAGE)]);
        if right {
            cmd.barrier(texture.barrier(COMPUTE_WRITE, COMPUTE_SAMPLE));
        }
        cmd.sample("shade", texture);
    });
}
