//! Ranges and boxes of images.

use crate::format::{ImageBox, ImageRange, RawHandle};
use ash::vk::{self, Handle as _};

pub fn in_layout(image: vk::Image, layout: vk::ImageLayout) -> (RawHandle, i32) {
    (image.as_raw(), layout.as_raw())
}

pub fn range(range: &vk::ImageSubresourceRange) -> ImageRange {
    ImageRange {
        aspects: range.aspect_mask.as_raw(),
        base_mip: range.base_mip_level,
        mip_count: range.level_count,
        base_layer: range.base_array_layer,
        layer_count: range.layer_count,
    }
}

pub fn texels(layers: vk::ImageSubresourceLayers, offset: vk::Offset3D, extent: vk::Extent3D) -> ImageBox {
    let range = ImageRange {
        aspects: layers.aspect_mask.as_raw(),
        base_mip: layers.mip_level,
        mip_count: 1,
        base_layer: layers.base_array_layer,
        layer_count: layers.layer_count,
    };
    let offset = [offset.x, offset.y, offset.z].map(|at| at.max(0) as u32);
    ImageBox { range, offset, extent: [extent.width, extent.height, extent.depth] }
}

pub fn texels_between(layers: vk::ImageSubresourceLayers, [a, b]: [vk::Offset3D; 2]) -> ImageBox {
    let offset = vk::Offset3D { x: a.x.min(b.x), y: a.y.min(b.y), z: a.z.min(b.z) };
    let extent = vk::Extent3D { width: a.x.abs_diff(b.x), height: a.y.abs_diff(b.y), depth: a.z.abs_diff(b.z) };
    texels(layers, offset, extent)
}

/// The two boxes of a `VkImageCopy` or a `VkImageResolve`, in either spelling.
macro_rules! copied_boxes {
    ($regions:expr, $count:expr) => {
        $crate::convert::map($regions, $count, |region| {
            [(region.src_subresource, region.src_offset), (region.dst_subresource, region.dst_offset)]
                .map(|(layers, offset)| $crate::convert::images::texels(layers, offset, region.extent))
        })
    };
}

pub(crate) use copied_boxes;
