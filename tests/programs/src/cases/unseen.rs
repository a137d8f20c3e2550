//! Accesses that a recording cannot follow. Each right form has a barrier that guards only such an access, and must
//! get no advice. Each wrong form races unseen, and must not be called complete.

use ash::{ext, vk::BufferUsageFlags as Usage};

use super::descriptors::bind_written;
use crate::{expectation::*, program::Program, toolkit::*};

pub fn programs() -> Vec<Program> {
    vec![
        program!(device_addresses).both(unseen("device_addresses")).right(total("advice_withheld", 1)),
        program!(address_after_descriptor).both(unseen("device_addresses")),
        program!(address_of_an_alias).both(unseen("device_addresses")),
        program!(half_for_an_address).both(unseen("device_addresses")),
        program!(overwrites_address_reader).both(unseen("device_addresses")),
        program!(addresses_beside_waste).both(unseen("device_addresses")).wrong(needless("table")),
        program!(descriptor_buffer).both(unseen("descriptor_buffers")).both(unseen("opaque_commands").optional()),
        program!(unknown_command)
            .both(unseen("opaque_commands|unwatched_functions"))
            .both(unseen("opaque_commands|unwatched_functions").optional()),
        program!(unwritten_descriptor).both(unseen("unresolved_descriptors|large_descriptor_arrays")),
    ]
}

/// Runs a statement that may use `data.at[]`, which is the buffer.
unsafe fn through_address(cmd: Commands, label: &str, statement: &str, buffer: Buffer) {
    let source = format!(
        "#extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Data {{ uint at[]; }}; layout(push_constant) uniform P {{ Data data; }};
        void main() {{ {statement}; }}"
    );
    cmd.push_constants(cmd.bind_compute(&source, &[]), cmd.gpu.address(buffer));
    cmd.dispatch(label);
}

unsafe fn addressable(gpu: &Gpu, name: &str) -> Buffer {
    gpu.addressable_buffer(name, BYTES, Usage::empty())
}

unsafe fn device_addresses(gpu: &Gpu, right: bool) {
    let particles = addressable(gpu, "particles");
    gpu.run(|cmd| {
        through_address(cmd, "simulate", "data.at[ID] = ID", particles);
        if right {
            cmd.barrier(global(COMPUTE_WRITE, COMPUTE_READ));
        }
        through_address(cmd, "shade", "sink = data.at[ID]", particles);
    });
    gpu.print_checksum(particles);
}

/// The writer can be seen, and the reader cannot.
unsafe fn address_after_descriptor(gpu: &Gpu, right: bool) {
    let particles = addressable(gpu, "particles");
    gpu.run(|cmd| {
        cmd.write("simulate", particles);
        if right {
            cmd.legacy_barrier(particles.barrier(COMPUTE_WRITE, COMPUTE_READ));
        }
        through_address(cmd, "shade", "sink = data.at[ID]", particles);
    });
}

/// The reader's buffer has no address, but shares its memory with one that has.
unsafe fn address_of_an_alias(gpu: &Gpu, right: bool) {
    let particles = addressable(gpu, "particles");
    let alias = gpu.bind(gpu.unbound_buffer("alias", buffer_info()), particles.memory, 0);
    gpu.run(|cmd| {
        through_address(cmd, "simulate", "data.at[ID] = ID", particles);
        if right {
            cmd.barrier(global(COMPUTE_WRITE, COPY_READ));
        }
        cmd.copy("save", alias, gpu.buffer("saved"));
    });
}

/// The copy needs half of the barrier, and so the other half looks too wide.
unsafe fn half_for_an_address(gpu: &Gpu, right: bool) {
    let particles = addressable(gpu, "particles");
    gpu.run(|cmd| {
        cmd.fill("upload", particles);
        cmd.barrier(particles.barrier(CLEAR_WRITE, if right { COPY_READ | COMPUTE_READ } else { COPY_READ }));
        cmd.copy("save", particles, gpu.buffer("saved"));
        through_address(cmd, "shade", "sink = data.at[ID]", particles);
    });
}

/// The barrier names a buffer that has no address, but its execution dependency guards one that has.
unsafe fn overwrites_address_reader(gpu: &Gpu, right: bool) {
    let (particles, table) = (addressable(gpu, "particles"), gpu.buffer("table"));
    gpu.run(|cmd| {
        through_address(cmd, "shade", "sink = data.at[ID]", particles);
        if right {
            cmd.barrier(table.barrier(COMPUTE_READ.stages(), CLEAR_WRITE.stages()));
        }
        cmd.fill("reset", particles);
    });
}

/// A barrier that orders no shader cannot guard an address, so it still gets advice.
unsafe fn addresses_beside_waste(gpu: &Gpu, right: bool) {
    let [table, first, second] = ["table", "first", "second"].map(|name| gpu.buffer(name));
    gpu.run(|cmd| {
        through_address(cmd, "simulate", "data.at[ID] = ID", addressable(gpu, "particles"));
        cmd.copy("copy", table, first);
        if !right {
            cmd.barrier(table.barrier(COPY_READ, COPY_READ)); // needless
        }
        cmd.copy("copy again", table, second);
    });
}

unsafe fn descriptor_buffer(gpu: &Gpu, right: bool) {
    let (functions, usage) = (gpu.load(ext::descriptor_buffer::Device::new), Usage::RESOURCE_DESCRIPTOR_BUFFER_EXT);
    let (particles, descriptors) = (addressable(gpu, "particles"), gpu.addressable_buffer("descriptors", BYTES, usage));
    let mut sizes = vk::PhysicalDeviceDescriptorBufferPropertiesEXT::default();
    gpu.instance.get_physical_device_properties2(
        gpu.physical,
        &mut vk::PhysicalDeviceProperties2::default().push_next(&mut sizes),
    );
    let range = vk::DescriptorAddressInfoEXT::default().address(gpu.address(particles)).range(BYTES);
    let info = vk::DescriptorGetInfoEXT::default().ty(vk::DescriptorType::STORAGE_BUFFER);
    let info = info.data(vk::DescriptorDataEXT { p_storage_buffer: &range });
    gpu.mapped(descriptors, |bytes| {
        functions.get_descriptor(&info, &mut bytes[..sizes.storage_buffer_descriptor_size])
    });
    let flags = vk::DescriptorSetLayoutCreateFlags::DESCRIPTOR_BUFFER_EXT;
    let layout = gpu.pipeline_layout(&[&Bindings { flags, ..Bindings::storage(&[1]) }]);
    let info = vk::ComputePipelineCreateInfo::default().flags(vk::PipelineCreateFlags::DESCRIPTOR_BUFFER_EXT);
    let pipeline =
        gpu.compute_pipeline_from(info.layout(layout).stage(gpu.stage(vk::ShaderStageFlags::COMPUTE, shaders::READ)));
    gpu.run(|cmd| {
        cmd.fill("upload", particles);
        if right {
            cmd.barrier(particles.barrier(CLEAR_WRITE, COMPUTE_READ));
        }
        cmd.bind_pipeline(pipeline);
        let binding = vk::DescriptorBufferBindingInfoEXT::default().address(gpu.address(descriptors)).usage(usage);
        functions.cmd_bind_descriptor_buffers(cmd.raw, &[binding]);
        functions.cmd_set_descriptor_buffer_offsets(cmd.raw, pipeline.bind_point, layout, 0, &[0], &[0]);
        cmd.dispatch("shade");
    });
}

/// vkCmdCopyMemoryIndirectKHR, which is newer than ash. The checksum shows that it reaches the driver.
unsafe fn unknown_command(gpu: &Gpu, right: bool) {
    /// `VkCopyMemoryIndirectInfoKHR`: two masks and a count, and then the address, size and stride of the list.
    #[repr(C)]
    struct Info(vk::BaseInStructure<'static>, [u32; 3], [u64; 3]);
    const DEVICE_LOCAL: u32 = 1;
    let copy = gpu.instance.get_device_proc_addr(gpu.device.handle(), c"vkCmdCopyMemoryIndirectKHR".as_ptr());
    let copy: unsafe extern "system" fn(vk::CommandBuffer, &Info) = std::mem::transmute(copy.unwrap());
    let [particles, saved, list] = ["particles", "saved", "list"].map(|name| addressable(gpu, name));
    gpu.store(list, [gpu.address(particles), gpu.address(saved), BYTES]);
    let header = vk::BaseInStructure { s_type: vk::StructureType::from_raw(1_000_549_002), ..Default::default() };
    gpu.run(|cmd| {
        cmd.fill("upload", particles);
        if right {
            cmd.barrier(particles.barrier(CLEAR_WRITE, COPY_READ));
        }
        copy(cmd.raw, &Info(header, [DEVICE_LOCAL, DEVICE_LOCAL, 1], [gpu.address(list), 24, 24]));
        cmd.fill("unrelated", gpu.buffer("other"));
    });
    gpu.print_checksum(saved);
}

/// A binding that the shader uses resolves to nothing, so even a barrier that is in truth needless gets no advice.
unsafe fn unwritten_descriptor(gpu: &Gpu, right: bool) {
    let source = "layout(binding = 0) readonly buffer B { uint from[]; }; void main() { if (ID > 63) sink = from[0]; }";
    let bindings = Bindings { binding_flags: vk::DescriptorBindingFlags::PARTIALLY_BOUND, ..Bindings::storage(&[1]) };
    gpu.run(|cmd| {
        cmd.fill("upload", gpu.buffer("particles"));
        if right {
            cmd.barrier(global(CLEAR_WRITE, COMPUTE_READ));
        }
        bind_written(cmd, source, &bindings, |_| ());
        cmd.dispatch("shade");
    });
}
