//! What a shader must touch, what it may touch, and so which races are certain.

use super::descriptors::{bind_written, upload_then_shade};
use crate::{expectation::*, program::Program, toolkit::*};

pub fn programs() -> Vec<Program> {
    let either = "read-after-write|write-after-write";
    vec![
        program!(unqualified_bindings).wrong(certain(READ_AFTER_WRITE, "particles")),
        program!(declared_but_unused).wrong(certain(READ_AFTER_WRITE, "particles")),
        // Validation takes a shader to read all of its binding.
        program!(block_smaller_than_binding).misjudged_by_validation().wrong(certain(READ_AFTER_WRITE, "particles")),
        program!(part_of_a_binding).wrong(possible(READ_AFTER_WRITE, "particles")),
        program!(disjoint_writes).wrong(possible(WRITE_AFTER_WRITE, "pool")),
        program!(atomics).wrong(certain(READ_AFTER_WRITE, "counter")),
        program!(barrier_between_atomics),
        program!(reset_of_a_counter).wrong(certain(either, "list")),
        program!(reset_beside_a_counter).wrong(possible(either, "list")),
        program!(small_array).wrong(possible(READ_AFTER_WRITE, "particles")),
        program!(separable_blur).wrong(possible(READ_AFTER_WRITE, "between")),
        program!(specialized_block).wrong(hazard(READ_AFTER_WRITE, "particles")),
        program!(constant_element).wrong(certain(READ_AFTER_WRITE, "particles")),
        program!(bindless_element).both(unseen("large_descriptor_arrays")),
        program!(partially_bound_array).both(unseen("large_descriptor_arrays")),
        program!(partial_dispatch).wrong(possible(LOST_CONTENTS, "texture")),
    ]
}

/// Only the code says that the first binding is read and the second written.
unsafe fn unqualified_bindings(gpu: &Gpu, right: bool) {
    let (seeds, particles) = (gpu.buffer("seeds"), gpu.buffer("particles"));
    gpu.run(|cmd| {
        cmd.compute("simulate", shaders::TRANSFORM, &[seeds.storage(), particles.storage()]);
        cmd.read("shade", if right { seeds } else { particles });
    });
}

unsafe fn declared_but_unused(gpu: &Gpu, right: bool) {
    let source = format!("layout(binding = 1) buffer Unused {{ uint unused[]; }}; {}", shaders::READ);
    upload_then_shade(gpu, None, |cmd, particles, other| {
        cmd.bind_compute(&source, &if right { [other, particles] } else { [particles, other] }.map(Buffer::storage));
    });
}

unsafe fn block_smaller_than_binding(gpu: &Gpu, right: bool) {
    let source = "layout(binding = 0) readonly buffer B { uint from[16]; }; void main() { sink = from[ID % 16]; }";
    let particles = gpu.buffer("particles");
    gpu.run(|cmd| {
        cmd.fill("upload", particles.part(if right { 64 } else { 0 }, 64));
        cmd.compute("shade", source, &[particles.storage()]);
    });
}

/// The shader might never read the half that is written.
unsafe fn part_of_a_binding(gpu: &Gpu, right: bool) {
    let particles = gpu.buffer("particles");
    gpu.run(|cmd| {
        cmd.fill("upload", particles.half(1));
        cmd.read("shade", if right { particles.half(0) } else { particles });
    });
}

/// The wrong form's dispatches write apart too, but only their push constants say so.
unsafe fn disjoint_writes(gpu: &Gpu, right: bool) {
    let source =
        "layout(binding = 0) writeonly buffer B { uint to[]; }; layout(push_constant) uniform P { uint first; };
        void main() { if (ID < 32) to[first + ID] = ID; }";
    let pool = gpu.buffer("pool");
    gpu.run(|cmd| {
        for half in 0..2 {
            let (binding, first) = if right { (pool.half(half), 0) } else { (pool, 32 * half) };
            cmd.push_constants(cmd.bind_compute(source, &[binding.storage()]), first);
            cmd.dispatch("emit");
        }
    });
}

const COUNT: &str = "layout(binding = 0) buffer B { uint count; }; void main() { sink = atomicAdd(count, 1); }";

/// Atomics do not race with each other, but do with a copy.
unsafe fn atomics(gpu: &Gpu, right: bool) {
    let (counter, total) = (gpu.buffer("counter"), gpu.buffer("total"));
    gpu.run(|cmd| {
        cmd.compute("count", COUNT, &[counter.storage()]);
        cmd.dispatch("count more");
        if right {
            cmd.barrier(counter.barrier(COMPUTE_WRITE, COPY_READ));
        }
        cmd.copy("save", counter, total);
    });
    gpu.print_checksum(total);
}

/// Resets 16 bytes of a list. The shader is sure to touch the counter at byte 4, and chooses its items as it runs.
unsafe fn reset_then_append(gpu: &Gpu, right: bool, offset: u64) {
    let source = "layout(binding = 0) buffer B { uint counts[4]; uint items[]; };
        void main() { items[atomicAdd(counts[1], 1) % 16] = ID; }";
    let list = gpu.buffer("list");
    gpu.run(|cmd| {
        cmd.fill("reset", list.part(offset, 16));
        if right {
            cmd.barrier(list.barrier(CLEAR_WRITE, COMPUTE_READ | COMPUTE_WRITE));
        }
        cmd.compute("append", source, &[list.storage()]);
    });
}

unsafe fn reset_of_a_counter(gpu: &Gpu, right: bool) {
    reset_then_append(gpu, right, 0);
}

unsafe fn reset_beside_a_counter(gpu: &Gpu, right: bool) {
    reset_then_append(gpu, right, 128);
}

/// Without the barrier there is no hazard. But it decides which tickets each dispatch draws, so it is not needless.
unsafe fn barrier_between_atomics(gpu: &Gpu, right: bool) {
    let counter = gpu.buffer("counter");
    gpu.run(|cmd| {
        cmd.compute("count", COUNT, &[counter.storage()]);
        if right {
            cmd.barrier(counter.barrier(COMPUTE_WRITE, COMPUTE_READ | COMPUTE_WRITE));
        }
        cmd.dispatch("count more");
    });
}

/// `particles` is the last of the elements that are written, and the one that the shader reads.
unsafe fn read_last_element(gpu: &Gpu, right: bool, elements: u32, written: usize) {
    let mut bindings = Bindings::storage(&[elements]);
    if written < elements as usize {
        bindings.binding_flags = vk::DescriptorBindingFlags::PARTIALLY_BOUND;
    }
    let source = shaders::READ_ELEMENT.replace("ELEMENTS", &elements.to_string());
    upload_then_shade(gpu, right.then_some(COMPUTE_READ), |cmd, particles, other| {
        let buffers = [vec![other; written - 1], vec![particles]].concat();
        let pipeline = bind_written(cmd, &source, &bindings, |set| gpu.update(set, 0, &buffers));
        cmd.push_constants(pipeline, written as u64 - 1);
    });
}

unsafe fn small_array(gpu: &Gpu, right: bool) {
    read_last_element(gpu, right, 32, 32);
}

unsafe fn bindless_element(gpu: &Gpu, right: bool) {
    read_last_element(gpu, right, 33, 33);
}

unsafe fn partially_bound_array(gpu: &Gpu, right: bool) {
    read_last_element(gpu, right, 8, 3);
}

/// Two passes over arrays of planes, as video filters have.
unsafe fn separable_blur(gpu: &Gpu, right: bool) {
    let source = "layout(binding = 0) buffer A { uint from[]; } inputs[2];
        layout(binding = 1) buffer B { uint to[]; } outputs[2];
        void main() { outputs[gl_WorkGroupID.z].to[ID] = inputs[gl_WorkGroupID.z].from[ID / 2]; }";
    let [picture, between, blurred] = ["picture", "between", "blurred"].map(|name| gpu.buffer(name));
    let blur = |cmd: Commands, label, from, to| {
        bind_written(cmd, source, &Bindings::storage(&[2, 2]), |set| gpu.update(set, 0, &[from, from, to, to]));
        cmd.dispatch(label);
    };
    gpu.run(|cmd| {
        blur(cmd, "horizontal", picture, between);
        if right {
            cmd.barrier(global(COMPUTE_WRITE, COMPUTE_READ));
        }
        blur(cmd, "vertical", between, blurred);
    });
}

/// A specialization constant makes the block reach further than the SPIR-V alone says.
unsafe fn specialized_block(gpu: &Gpu, right: bool) {
    let source =
        "layout(constant_id = 0) const uint COUNT = 1; layout(binding = 0) readonly buffer B { uint from[COUNT]; };
        void main() { sink = from[ID % COUNT]; }";
    let (entries, count) = ([vk::SpecializationMapEntry::default().size(4)], 64u32.to_ne_bytes());
    let constants = vk::SpecializationInfo::default().map_entries(&entries).data(&count);
    let stage = gpu.stage(vk::ShaderStageFlags::COMPUTE, source).specialization_info(&constants);
    let layout = gpu.pipeline_layout(&[&Bindings::storage(&[1])]);
    let pipeline = gpu.compute_pipeline_from(vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout));
    let particles = gpu.buffer("particles");
    gpu.run(|cmd| {
        cmd.fill("upload", particles.half(1));
        if right {
            cmd.barrier(particles.barrier(CLEAR_WRITE, COMPUTE_READ));
        }
        cmd.bind(pipeline, &[particles.storage()]);
        cmd.dispatch("shade");
    });
}

/// A constant index names one element, and rules out the others.
unsafe fn constant_element(gpu: &Gpu, right: bool) {
    let source =
        "layout(binding = 0) readonly buffer B { uint from[]; } all[2]; void main() { sink = all[1].from[ID]; }";
    upload_then_shade(gpu, None, |cmd, particles, other| {
        let buffers = if right { [particles, other] } else { [other, particles] };
        bind_written(cmd, source, &Bindings::storage(&[2]), |set| gpu.update(set, 0, &buffers));
    });
}

/// With fewer invocations than texels, the dispatch may not replace all that the transition threw away.
unsafe fn partial_dispatch(gpu: &Gpu, right: bool) {
    let texture =
        gpu.image_from("texture", image_info(COLOR_FORMAT).extent(vk::Extent3D { width: 8, height: 16, depth: 1 }));
    gpu.run(|cmd| {
        cmd.clear("clear", texture);
        cmd.barrier(texture.in_layout(Layout::UNDEFINED).barrier(CLEAR_WRITE, COMPUTE_WRITE).to_layout(texture.layout));
        cmd.bind_compute(shaders::WRITE_IMAGE, &[texture.descriptor(vk::DescriptorType::STORAGE_IMAGE)]);
        gpu.device.cmd_dispatch(cmd.raw, if right { 2 } else { 1 }, 1, 1);
        cmd.barrier(texture.barrier(COMPUTE_WRITE, COMPUTE_SAMPLE));
        cmd.sample("shade", texture);
    });
}
