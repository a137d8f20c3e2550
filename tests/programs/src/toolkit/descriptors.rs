//! Descriptors, and the sets that hold them.

use std::slice::from_ref;

use ash::vk::{self, DescriptorType as Type};

use super::{
    gpu::Gpu,
    resources::{Buffer, Image},
};

#[derive(Clone, Copy)]
pub enum Descriptor {
    Buffer(Type, vk::DescriptorBufferInfo),
    Image(Type, vk::DescriptorImageInfo),
    Texels(Type, vk::BufferView),
    Structure(vk::AccelerationStructureKHR),
}

impl Descriptor {
    pub fn kind(self) -> Type {
        match self {
            Self::Buffer(kind, _) | Self::Image(kind, _) | Self::Texels(kind, _) => kind,
            Self::Structure(_) => Type::ACCELERATION_STRUCTURE_KHR,
        }
    }
}

impl Buffer {
    pub fn storage(self) -> Descriptor {
        Descriptor::Buffer(Type::STORAGE_BUFFER, self.info())
    }
}

impl Image {
    pub fn descriptor(self, kind: Type) -> Descriptor {
        Descriptor::Image(kind, vk::DescriptorImageInfo::default().image_view(self.view).image_layout(self.layout))
    }
}

/// The bindings of a descriptor set layout, numbered from 0.
#[derive(Clone, Default)]
pub struct Bindings {
    /// Each binding's type and its number of elements.
    pub arrays: Vec<(Type, u32)>,
    pub flags: vk::DescriptorSetLayoutCreateFlags,
    pub binding_flags: vk::DescriptorBindingFlags,
}

impl Bindings {
    pub fn of(descriptors: &[Descriptor]) -> Self {
        Self { arrays: descriptors.iter().map(|it| (it.kind(), 1)).collect(), ..Self::default() }
    }

    /// Storage buffers, with these numbers of elements.
    pub fn storage(counts: &[u32]) -> Self {
        Self { arrays: counts.iter().map(|&count| (Type::STORAGE_BUFFER, count)).collect(), ..Self::default() }
    }
}

/// A write of storage buffers, to which a set may be added.
pub fn storage_write(binding: u32, buffers: &[vk::DescriptorBufferInfo]) -> vk::WriteDescriptorSet<'_> {
    vk::WriteDescriptorSet::default().dst_binding(binding).descriptor_type(Type::STORAGE_BUFFER).buffer_info(buffers)
}

impl Gpu {
    pub unsafe fn set_layout(&self, bindings: &Bindings) -> vk::DescriptorSetLayout {
        let binding = |(index, &(kind, count))| {
            let input = kind == Type::INPUT_ATTACHMENT;
            let stages = if input { vk::ShaderStageFlags::FRAGMENT } else { vk::ShaderStageFlags::ALL };
            let binding = vk::DescriptorSetLayoutBinding::default().binding(index).stage_flags(stages);
            binding.descriptor_type(kind).descriptor_count(count)
        };
        let list: Vec<_> = (0..).zip(&bindings.arrays).map(binding).collect();
        let flags = vec![bindings.binding_flags; list.len()];
        let mut flags = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
        let info = vk::DescriptorSetLayoutCreateInfo::default().flags(bindings.flags).bindings(&list);
        let layout = self.device.create_descriptor_set_layout(&info.push_next(&mut flags), None);
        self.keep("set layout", layout, ash::Device::destroy_descriptor_set_layout)
    }

    pub unsafe fn empty_set(&self, bindings: &Bindings) -> vk::DescriptorSet {
        let size = |&(ty, count)| vk::DescriptorPoolSize { ty, descriptor_count: u32::max(count, 1) };
        let sizes: Vec<_> = bindings.arrays.iter().map(size).collect();
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        let pool =
            self.device.create_descriptor_pool(&info.flags(vk::DescriptorPoolCreateFlags::UPDATE_AFTER_BIND), None);
        let pool = self.keep("descriptor pool", pool, ash::Device::destroy_descriptor_pool);
        let layouts = [self.set_layout(bindings)];
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        self.device.allocate_descriptor_sets(&info).unwrap()[0]
    }

    /// A set with one descriptor in each binding.
    pub unsafe fn set(&self, descriptors: &[Descriptor]) -> vk::DescriptorSet {
        let set = self.empty_set(&Bindings::of(descriptors));
        for (binding, descriptor) in (0..).zip(descriptors) {
            let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding);
            let write = write.descriptor_type(descriptor.kind()).descriptor_count(1);
            let mut structures = vk::WriteDescriptorSetAccelerationStructureKHR::default();
            let write = match descriptor {
                Descriptor::Buffer(_, info) => write.buffer_info(from_ref(info)),
                Descriptor::Image(_, info) => write.image_info(from_ref(info)),
                Descriptor::Texels(_, view) => write.texel_buffer_view(from_ref(view)),
                Descriptor::Structure(structure) => {
                    structures = structures.acceleration_structures(from_ref(structure));
                    write.push_next(&mut structures)
                }
            };
            self.device.update_descriptor_sets(&[write], &[]);
        }
        set
    }

    /// Writes storage buffers from a binding's first element on, in one write.
    pub unsafe fn update(&self, set: vk::DescriptorSet, binding: u32, buffers: &[Buffer]) {
        let infos: Vec<_> = buffers.iter().map(|buffer| buffer.info()).collect();
        self.device.update_descriptor_sets(&[storage_write(binding, &infos).dst_set(set)], &[]);
    }
}
