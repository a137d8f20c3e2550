//! Records clears and copies.

use super::recorder::Recorder;
use crate::gpu::copies::{CopyPiece, Portion};
use crate::gpu::formats::{self, TagPlace};
use crate::gpu::memory::subresources;
use crate::gpu::work::Fill;
use crate::sync::masks::Aspects;
use crate::sync::plan::{Range, Region};
use crate::sync::usage::Usage;
use ash::vk;

impl Recorder<'_, '_> {
    /// Where an image keeps its tag is set out in shaders/tags.glsl and shaders/texels.glsl.
    pub fn clear_value(&self, region: Region, fill: Fill) -> vk::ClearValue {
        let tag = u32::from(fill == Fill::Poison);
        let color = |float32| vk::ClearValue { color: vk::ClearColorValue { float32 } };
        match formats::tag_place(self.shape(region).format()) {
            TagPlace::Depth => {
                let depth = f32::from_bits(1f32.to_bits() - 255 * tag);
                vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth, stencil: 0 } }
            }
            TagPlace::Integer => vk::ClearValue { color: vk::ClearColorValue { uint32: [tag, 0, 0, 0] } },
            TagPlace::Nibbles => color([tag as f32, 0.0, 0.0, 0.0]),
            TagPlace::Red => color([tag as f32 / 255.0, 0.0, 0.0, 0.0]),
            TagPlace::Alpha | TagPlace::Nowhere => color([0.0, 0.0, 0.0, tag as f32 / 255.0]),
        }
    }

    pub fn clear(&self, region: Region, fill: Fill) {
        let (device, commands) = (&self.device.raw, self.commands);
        // As indirect arguments, ones draw one vertex whose instance says "never written"; without the feature the
        // first instance must be zero.
        let word = u32::from(fill == Fill::Poison && self.device.capabilities().first_instance);
        // SAFETY: see the recorder's note; each branch reads the member of the union that `clear_value` wrote.
        unsafe {
            if let Range::Bytes { offset, size } = region.range {
                return device.cmd_fill_buffer(commands, self.buffer(region), offset, size, word);
            }
            let (image, layout, ranges) = (self.image(region), Usage::Clear.layout(), [subresources(region.range)]);
            let value = self.clear_value(region, fill);
            if region.range.aspects().contains(Aspects::DEPTH) {
                device.cmd_clear_depth_stencil_image(commands, image, layout, &value.depth_stencil, &ranges);
            } else {
                device.cmd_clear_color_image(commands, image, layout, &value.color, &ranges);
            }
        }
    }

    pub fn copy(&self, from: Region, to: Region, portion: Portion) {
        let (device, commands) = (&self.device.raw, self.commands);
        let (from_layout, to_layout) = (Usage::CopySource.layout(), Usage::CopyDestination.layout());
        let pieces = portion.pieces([from, to].map(|end| (self.shape(end), end.range)));
        let Some(first) = pieces.first() else { return };
        let skipped = portion.skipped(self.input.constants.tag as u8);
        let with_buffer = |image: Region, offset: u64| -> Vec<_> {
            let region = |piece| {
                let layers = layers_of(image, piece);
                let layers = layers.aspect_mask(layers.aspect_mask & !Aspects::STENCIL);
                let region = vk::BufferImageCopy::default().buffer_offset(offset);
                region.image_subresource(layers).image_extent(extent_of(piece))
            };
            pieces.iter().map(region).collect()
        };
        // SAFETY: see the recorder's note; the pieces lie within both ends, whatever the tag.
        unsafe {
            match (from.range, to.range) {
                (Range::Bytes { offset, .. }, Range::Bytes { offset: dst_offset, .. }) => {
                    let bytes = vk::BufferCopy { src_offset: offset + skipped, dst_offset, size: first.bytes };
                    device.cmd_copy_buffer(commands, self.buffer(from), self.buffer(to), &[bytes]);
                }
                (Range::Bytes { offset, .. }, Range::Image { .. }) => {
                    let regions = with_buffer(to, offset + skipped);
                    device.cmd_copy_buffer_to_image(commands, self.buffer(from), self.image(to), to_layout, &regions);
                }
                (Range::Image { .. }, Range::Bytes { offset, .. }) => {
                    let regions = with_buffer(from, offset + portion.buffer_offset);
                    device.cmd_copy_image_to_buffer(commands, self.image(from), from_layout, self.buffer(to), &regions);
                }
                (Range::Image { .. }, Range::Image { .. }) => {
                    let region = |piece| {
                        let region = vk::ImageCopy::default().extent(extent_of(piece));
                        region.src_subresource(layers_of(from, piece)).dst_subresource(layers_of(to, piece))
                    };
                    let regions: Vec<_> = pieces.iter().map(region).collect();
                    device.cmd_copy_image(commands, self.image(from), from_layout, self.image(to), to_layout, &regions);
                }
            }
        }
    }
}

fn layers_of(image: Region, piece: &CopyPiece) -> vk::ImageSubresourceLayers {
    let vk::ImageSubresourceRange { aspect_mask, base_mip_level, base_array_layer, .. } = subresources(image.range);
    let (mip_level, layer_count) = (base_mip_level + piece.mip_step, piece.layers);
    vk::ImageSubresourceLayers { aspect_mask, mip_level, base_array_layer, layer_count }
}

fn extent_of(piece: &CopyPiece) -> vk::Extent3D {
    vk::Extent3D { width: piece.extent[0], height: piece.extent[1], depth: 1 }
}
