//! Races that a recording cannot be sure of. To call one certain would fail a right program.

use ash::{ext, vk::ConditionalRenderingFlagsEXT as Condition};

use super::descriptors::{bind_written, upload_then_shade};
use crate::{expectation::*, program::Program, toolkit::*};

pub fn programs() -> Vec<Program> {
    vec![
        program!(opposite_predicates)
            .right(possible(WRITE_AFTER_WRITE, "particles"))
            .wrong(certain(WRITE_AFTER_WRITE, "particles")),
        program!(partially_bound_descriptor).wrong(possible(READ_AFTER_WRITE, "particles")),
        program!(layers_of_aliased_images)
            .right(possible(WRITE_AFTER_WRITE, "first|second").optional())
            .wrong(hazard(WRITE_AFTER_WRITE, "first|second")),
        // Validation takes a shader to touch all of its binding.
        program!(read_between_uploads)
            .misjudged_by_validation()
            .both(possible(READ_AFTER_WRITE, "pool"))
            .wrong(certain(WRITE_AFTER_WRITE, "pool")),
        program!(write_between_upload_and_copy)
            .misjudged_by_validation()
            .right(possible(READ_AFTER_WRITE, "pool"))
            .wrong(certain(READ_AFTER_WRITE, "pool")),
        program!(upload_beside_a_read)
            .misjudged_by_validation()
            .both(possible(WRITE_AFTER_READ, "pool"))
            .wrong(certain(WRITE_AFTER_WRITE, "pool")),
        program!(barrier_on_a_slice)
            .misjudged_by_validation()
            .right(possible(READ_AFTER_WRITE, "pool"))
            .wrong(certain(READ_AFTER_WRITE, "pool")),
        program!(waste_before_a_possible_race)
            .misjudged_by_validation()
            .both(possible(WRITE_AFTER_WRITE, "pool"))
            .wrong(needless("table")),
        program!(write_beside_an_upload)
            .misjudged_by_validation()
            .both(possible(WRITE_AFTER_WRITE, "pool"))
            .wrong(certain(READ_AFTER_WRITE, "pool")),
    ]
}

const READ_SECOND_HALF: &str = "layout(binding = 0) readonly buffer B { uint from[]; };
    void main() { sink = from[32 + ID % 32]; }";
const WRITE_SECOND_HALF: &str = "layout(binding = 0) writeonly buffer B { uint to[]; };
    void main() { if (ID >= 32) to[ID] = ID; }";

/// Nothing orders the read after the first upload, so it is no link between the two.
unsafe fn read_between_uploads(gpu: &Gpu, right: bool) {
    let (pool, both) = (gpu.buffer("pool"), Scope(Stage::CLEAR | Stage::COMPUTE_SHADER, Access::TRANSFER_WRITE));
    gpu.run(|cmd| {
        cmd.fill("upload", pool.half(0));
        cmd.compute("shade", READ_SECOND_HALF, &[pool.storage()]);
        cmd.barrier(global(if right { both } else { COMPUTE_READ.stages() }, CLEAR_WRITE));
        cmd.fill("upload again", pool.half(0));
    });
}

/// The copy needs the barrier too, though a write that may cover the upload comes between.
unsafe fn write_between_upload_and_copy(gpu: &Gpu, right: bool) {
    let (pool, saved) = (gpu.buffer("pool"), gpu.buffer("saved"));
    let both = Scope(Stage::COMPUTE_SHADER | Stage::COPY, Access::SHADER_STORAGE_WRITE | Access::TRANSFER_READ);
    gpu.run(|cmd| {
        cmd.fill("upload", pool);
        cmd.barrier(global(CLEAR_WRITE, both));
        cmd.compute("simulate", WRITE_SECOND_HALF, &[pool.storage()]);
        cmd.copy("save", if right { pool.half(0) } else { pool }, saved);
    });
}

/// The second upload may overtake the read, which is then no link between the two.
unsafe fn upload_beside_a_read(gpu: &Gpu, right: bool) {
    let pool = gpu.buffer("pool");
    let both = Scope(Stage::CLEAR | Stage::COMPUTE_SHADER, Access::TRANSFER_WRITE | Access::SHADER_STORAGE_READ);
    gpu.run(|cmd| {
        cmd.fill("upload", pool.half(0));
        cmd.barrier(global(CLEAR_WRITE, if right { both } else { COMPUTE_READ }));
        cmd.compute("shade", READ_SECOND_HALF, &[pool.storage()]);
        cmd.fill("upload again", pool.half(0));
    });
}

/// Both shaders bind all of the pool, and the barrier names only the slice that they use.
unsafe fn barrier_on_a_slice(gpu: &Gpu, right: bool) {
    let pool = gpu.buffer("pool");
    gpu.run(|cmd| {
        cmd.compute("simulate", WRITE_SECOND_HALF, &[pool.storage()]);
        if right {
            cmd.barrier(pool.half(1).barrier(COMPUTE_WRITE, COMPUTE_READ));
        }
        cmd.compute("shade", READ_SECOND_HALF, &[pool.storage()]);
    });
}

/// A barrier that comes before the pool's first use cannot order anything in it.
unsafe fn waste_before_a_possible_race(gpu: &Gpu, right: bool) {
    let (pool, table) = (gpu.buffer("pool"), gpu.buffer("table"));
    gpu.run(|cmd| {
        cmd.read("look up", table);
        if !right {
            cmd.barrier(table.barrier(COMPUTE_READ, COMPUTE_READ)); // needless
        }
        cmd.read("look up again", table);
        for third in 0..3 {
            let source = format!("layout(binding = 0) writeonly buffer B {{ uint to[]; }}; void main() {{ if (ID < 16) to[{third} * 16 + ID] = ID; }}");
            cmd.compute("simulate", &source, &[pool.storage()]);
        }
    });
}

/// The shader follows the upload, but only the last barrier makes the upload available.
unsafe fn write_beside_an_upload(gpu: &Gpu, right: bool) {
    let (pool, saved) = (gpu.buffer("pool"), gpu.buffer("saved"));
    let both = Scope(Stage::CLEAR | Stage::COMPUTE_SHADER, Access::TRANSFER_WRITE | Access::SHADER_STORAGE_WRITE);
    gpu.run(|cmd| {
        cmd.fill("upload", pool.half(0));
        cmd.barrier(global(CLEAR_WRITE.stages(), COMPUTE_WRITE.stages()));
        cmd.compute("simulate", WRITE_SECOND_HALF, &[pool.storage()]);
        cmd.barrier(global(if right { both } else { COMPUTE_WRITE }, COPY_READ));
        cmd.copy("save", pool, saved);
    });
}

/// Only one of the two dispatches runs. The wrong form has no predicate.
unsafe fn opposite_predicates(gpu: &Gpu, right: bool) {
    let predicate = gpu.buffer_from("predicate", buffer_info().usage(vk::BufferUsageFlags::CONDITIONAL_RENDERING_EXT));
    let (particles, functions) = (gpu.buffer("particles"), gpu.load(ext::conditional_rendering::Device::new));
    gpu.run(|cmd| {
        for flags in [Condition::empty(), Condition::INVERTED] {
            if right {
                let info = vk::ConditionalRenderingBeginInfoEXT::default().buffer(predicate.raw).flags(flags);
                (functions.fp().cmd_begin_conditional_rendering_ext)(cmd.raw, &info);
            }
            cmd.write("simulate", particles);
            if right {
                (functions.fp().cmd_end_conditional_rendering_ext)(cmd.raw);
            }
        }
    });
}

/// The flag says that the shader may leave the descriptor alone, even though it is written and in no array.
unsafe fn partially_bound_descriptor(gpu: &Gpu, right: bool) {
    let bindings = Bindings { binding_flags: vk::DescriptorBindingFlags::PARTIALLY_BOUND, ..Bindings::storage(&[1]) };
    upload_then_shade(gpu, right.then_some(COMPUTE_READ), |cmd, particles, _| {
        bind_written(cmd, shaders::READ, &bindings, |set| gpu.update(set, 0, &[particles]));
    });
}

/// Two such images lay their memory out alike, so different layers do not meet.
unsafe fn layers_of_aliased_images(gpu: &Gpu, right: bool) {
    let memory = gpu.memory(vk::MemoryAllocateInfo::default().allocation_size(1 << 20));
    let info = image_info(COLOR_FORMAT).flags(vk::ImageCreateFlags::ALIAS).array_layers(2);
    let images = [("first", 0), ("second", right.into())].map(|(name, layer)| {
        let image = Image { layer, ..gpu.image_in(memory, name, info) };
        gpu.run(|cmd| cmd.barrier(image.barrier(NOTHING, NOTHING).to_layout(Layout::GENERAL)));
        gpu.device.device_wait_idle().unwrap();
        image.in_layout(Layout::GENERAL)
    });
    gpu.run(|cmd| images.into_iter().for_each(|image| cmd.clear("clear", image)));
}
