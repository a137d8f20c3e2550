//! Resources that share memory, or whose memory others can reach.

use ash::khr;

use crate::{
    expectation::*,
    program::{Machine, Program},
    toolkit::*,
};

pub fn programs() -> Vec<Program> {
    let stale = || certain(READ_AFTER_WRITE, "particles");
    vec![
        program!(aliased_buffers).wrong(certain(WRITE_AFTER_READ, "first|second")),
        program!(suballocated_buffers).wrong(certain(WRITE_AFTER_WRITE, "first|second")),
        // Validation takes a shader to read all of its binding.
        program!(binding_beyond_an_alias)
            .misjudged_by_validation()
            .right(possible(READ_AFTER_WRITE, "first|second"))
            .wrong(certain(READ_AFTER_WRITE, "first|second")),
        program!(aliased_image).wrong(certain(WRITE_AFTER_READ, "texture|staging")),
        program!(waste_between_aliases).both(total("advice_withheld", 0)).wrong(needless("table")),
        program!(reused_handle).wrong(stale()),
        program!(external_memory).both(unseen("external_memory")).wrong(stale()),
        program!(sparse_memory)
            .on(Machine::Driver)
            .both(unseen("sparse_memory"))
            .wrong(hazard(READ_AFTER_WRITE, "particles")),
    ]
}

unsafe fn block(gpu: &Gpu) -> vk::DeviceMemory {
    gpu.memory(vk::MemoryAllocateInfo::default().allocation_size(1 << 16))
}

/// Two buffers of 512 bytes, the second at this offset.
unsafe fn neighbours(gpu: &Gpu, offset: u64) -> [Buffer; 2] {
    let (memory, info) = (block(gpu), buffer_info().size(2 * BYTES));
    [("first", 0), ("second", offset)].map(|(name, offset)| gpu.bind(gpu.unbound_buffer(name, info), memory, offset))
}

/// Taken buffer by buffer, the barrier would seem to guard nothing.
unsafe fn aliased_buffers(gpu: &Gpu, right: bool) {
    let [first, second] = neighbours(gpu, 0);
    gpu.run(|cmd| {
        cmd.read("shade", first);
        if right {
            cmd.barrier(global(COMPUTE_READ.stages(), CLEAR_WRITE.stages()));
        }
        cmd.fill("reuse", second);
    });
}

unsafe fn suballocated_buffers(gpu: &Gpu, right: bool) {
    let buffers = neighbours(gpu, if right { 2 * BYTES } else { BYTES });
    gpu.run(|cmd| buffers.into_iter().for_each(|buffer| cmd.fill("upload", buffer)));
}

/// In the right form the shader reads only the half of its binding that the other buffer does not reach.
unsafe fn binding_beyond_an_alias(gpu: &Gpu, right: bool) {
    let source = "layout(binding = 0) readonly buffer B { uint from[]; }; void main() { sink = from[64 + ID]; }";
    let [first, second] = neighbours(gpu, if right { BYTES } else { 0 });
    gpu.run(|cmd| {
        cmd.fill("upload", first);
        cmd.compute("shade", source, &[second.storage()]);
    });
}

/// The image's first transition writes the memory that the buffer is read from.
unsafe fn aliased_image(gpu: &Gpu, right: bool) {
    let (memory, info, saved) = (block(gpu), image_info(COLOR_FORMAT), gpu.buffer("saved"));
    let staging = gpu.bind(gpu.unbound_buffer("staging", buffer_info()), memory, 0);
    let texture = gpu.image_in(memory, "texture", info);
    gpu.run(|cmd| {
        cmd.copy("save", staging, saved);
        let src = if right { COPY_READ.stages() } else { NOTHING };
        cmd.barrier(texture.barrier(src, CLEAR_WRITE).to_layout(Layout::GENERAL));
        cmd.clear("clear", texture.in_layout(Layout::GENERAL));
    });
}

/// Each image's transition takes the memory over from the other, so the barriers between them can still be judged.
unsafe fn waste_between_aliases(gpu: &Gpu, right: bool) {
    let (memory, table) = (block(gpu), gpu.buffer("table"));
    let [bloom, fog] = ["bloom", "fog"].map(|name| gpu.image_in(memory, name, image_info(COLOR_FORMAT)));
    gpu.run(|cmd| {
        for image in [bloom, fog, bloom] {
            cmd.barrier(image.barrier(CLEAR_WRITE, CLEAR_WRITE).to_layout(Layout::GENERAL));
            cmd.clear("clear", image.in_layout(Layout::GENERAL));
            if !right {
                cmd.barrier(table.barrier(CLEAR_WRITE, COPY_READ)); // needless
            }
            cmd.copy("look up", table, gpu.buffer("found"));
        }
    });
}

/// A new buffer has nothing to do with the destroyed one whose handle it may get: not its name, nor its owner.
unsafe fn reused_handle(gpu: &Gpu, right: bool) {
    let old = gpu.device.create_buffer(&buffer_info(), None).unwrap();
    gpu.name(old, "old");
    let old = gpu.bind(Buffer { raw: old, memory: vk::DeviceMemory::null(), offset: 0, size: BYTES }, block(gpu), 0);
    gpu.record(COMPUTE, |cmd| cmd.fill("upload", old)).submit();
    gpu.device.device_wait_idle().unwrap();
    gpu.device.destroy_buffer(old.raw, None);
    let particles = gpu.buffer("particles");
    gpu.run(|cmd| cmd.read("shade", particles));
    gpu.device.device_wait_idle().unwrap();
    upload_then_read_twice(gpu, particles, right, false);
}

/// The second barrier guards nothing that can be seen.
unsafe fn upload_then_read_twice(gpu: &Gpu, particles: Buffer, first_barrier: bool, second_barrier: bool) {
    gpu.run(|cmd| {
        cmd.fill("upload", particles);
        if first_barrier {
            cmd.barrier(particles.barrier(CLEAR_WRITE, COMPUTE_READ));
        }
        cmd.read("shade", particles);
        if second_barrier {
            cmd.barrier(particles.barrier(EVERYTHING, EVERYTHING));
        }
        cmd.dispatch("shade again");
    });
}

unsafe fn external_memory(gpu: &Gpu, right: bool) {
    let types = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;
    let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(types);
    let particles = gpu.unbound_buffer("particles", buffer_info().push_next(&mut external));
    let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(types);
    let memory = gpu.memory(vk::MemoryAllocateInfo::default().allocation_size(4096).push_next(&mut export));
    let info = vk::MemoryGetFdInfoKHR::default().memory(memory).handle_type(types);
    gpu.load(khr::external_memory_fd::Device::new).get_memory_fd(&info).unwrap();
    upload_then_read_twice(gpu, gpu.bind(particles, memory, 0), right, right);
}

unsafe fn sparse_memory(gpu: &Gpu, right: bool) {
    let particles = gpu.unbound_buffer("particles", buffer_info().flags(vk::BufferCreateFlags::SPARSE_BINDING));
    let size = gpu.device.get_buffer_memory_requirements(particles.raw).size;
    let (pages, bound) = ([vk::SparseMemoryBind::default().size(size).memory(block(gpu))], gpu.fence("bound"));
    let binds = [vk::SparseBufferMemoryBindInfo::default().buffer(particles.raw).binds(&pages)];
    gpu.device.queue_bind_sparse(gpu.queues[0], &[vk::BindSparseInfo::default().buffer_binds(&binds)], bound).unwrap();
    gpu.wait_for_fence(bound);
    upload_then_read_twice(gpu, particles, right, right);
}
