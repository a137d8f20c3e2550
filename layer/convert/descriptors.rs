//! Descriptor writes, and the templates that stand for them.

use crate::format::{DescriptorInfo, DescriptorWrite};
use crate::raw::find;
use crate::tracked::Template;
use ash::vk::{self, DescriptorType as Type, Handle};
use std::ffi::c_void;
use std::mem::offset_of;

/// Which structure holds a type's descriptors.
#[derive(Clone, Copy)]
enum Source {
    Sampler,
    Image,
    Buffer,
    TexelBuffer,
    AccelerationStructure,
    Unknown,
}

/// Absent for an inline uniform block, whose count is of bytes.
fn source(descriptor_type: Type) -> Option<Source> {
    Some(match descriptor_type {
        Type::INLINE_UNIFORM_BLOCK => return None,
        Type::SAMPLER => Source::Sampler,
        Type::COMBINED_IMAGE_SAMPLER | Type::SAMPLED_IMAGE | Type::STORAGE_IMAGE => Source::Image,
        Type::INPUT_ATTACHMENT | Type::SAMPLE_WEIGHT_IMAGE_QCOM | Type::BLOCK_MATCH_IMAGE_QCOM => Source::Image,
        Type::UNIFORM_BUFFER | Type::UNIFORM_BUFFER_DYNAMIC => Source::Buffer,
        Type::STORAGE_BUFFER | Type::STORAGE_BUFFER_DYNAMIC => Source::Buffer,
        Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => Source::TexelBuffer,
        Type::ACCELERATION_STRUCTURE_KHR => Source::AccelerationStructure,
        _ => Source::Unknown,
    })
}

/// A template's data need not be aligned, and an image's sampler need not be set.
unsafe fn read(source: Source, first: *const c_void, stride: usize, count: u32) -> Vec<DescriptorInfo> {
    let one = |at: *const c_void| match source {
        Source::Sampler => DescriptorInfo::None,
        Source::Image => DescriptorInfo::Image {
            view: at.byte_add(offset_of!(vk::DescriptorImageInfo, image_view)).cast::<u64>().read_unaligned(),
            layout: at.byte_add(offset_of!(vk::DescriptorImageInfo, image_layout)).cast::<i32>().read_unaligned(),
        },
        Source::Buffer => {
            let info = at.cast::<vk::DescriptorBufferInfo>().read_unaligned();
            DescriptorInfo::Buffer { buffer: info.buffer.as_raw(), offset: info.offset, size: info.range }
        }
        Source::TexelBuffer => DescriptorInfo::TexelBuffer(at.cast::<u64>().read_unaligned()),
        Source::AccelerationStructure => DescriptorInfo::AccelerationStructure(at.cast::<u64>().read_unaligned()),
        Source::Unknown => DescriptorInfo::Unknown,
    };
    (0..count as usize).map(|index| one(first.wrapping_byte_add(index * stride))).collect()
}

/// Only the array of the write's own type is valid.
pub unsafe fn write(write: &vk::WriteDescriptorSet) -> Option<DescriptorWrite> {
    fn array<T>(first: *const T) -> (*const c_void, usize) {
        (first.cast(), size_of::<T>())
    }
    let source = source(write.descriptor_type)?;
    let (first, stride) = match source {
        Source::Image => array(write.p_image_info),
        Source::Buffer => array(write.p_buffer_info),
        Source::TexelBuffer => array(write.p_texel_buffer_view),
        Source::AccelerationStructure => {
            array(find::<vk::WriteDescriptorSetAccelerationStructureKHR>(write.p_next)?.p_acceleration_structures)
        }
        Source::Sampler | Source::Unknown => (std::ptr::null(), 0),
    };
    let descriptors = read(source, first, stride, write.descriptor_count);
    Some(DescriptorWrite { binding: write.dst_binding, element: write.dst_array_element, descriptors })
}

pub unsafe fn template_writes(template: &Template, data: *const c_void) -> impl Iterator<Item = DescriptorWrite> {
    template.entries.iter().filter_map(move |entry| {
        let first = data.wrapping_byte_add(entry.offset);
        let descriptors = read(source(entry.descriptor_type)?, first, entry.stride, entry.descriptor_count);
        Some(DescriptorWrite { binding: entry.dst_binding, element: entry.dst_array_element, descriptors })
    })
}
