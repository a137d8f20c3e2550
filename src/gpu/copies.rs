//! Cuts a copy between any two resources into regions that lie within both.

use super::formats::TexelFormat;
use super::memory::{ImageShape, Shape};
use crate::sync::plan::Range;

/// A part of an image is copied in multiples of this many rows of blocks, which transfer queues are known to take.
const ROWS: u64 = 64;
const LAST_TAG: u64 = 255;

/// How much of its two ends a copy covers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Portion {
    /// It ends near this many bytes, but every mip gets its first rows.
    pub most_bytes: u64,
    /// Where it begins in a buffer whose other end is an image.
    pub buffer_offset: u64,
    /// A source buffer is read from this many bytes further on for each step of the frame's tag.
    pub tag_stride: u64,
}

/// One copy command of a pass.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CopyCommand {
    /// The places of its source and its destination among the pass's uses.
    pub ends: [usize; 2],
    pub portion: Portion,
}

/// A source or a destination.
pub type CopyEnd = (Shape, Range);

/// One region of a copy command.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CopyPiece {
    pub bytes: u64,
    /// How many mips it lies after the first of each image's range.
    pub mip_step: u32,
    pub layers: u32,
    pub extent: [u32; 2],
}

impl Portion {
    pub const WHOLE: Self = Self { most_bytes: u64::MAX, buffer_offset: 0, tag_stride: 0 };

    /// What is passed over at the start of a buffer, in a frame with this tag.
    pub fn skipped(self, tag: u8) -> u64 {
        self.buffer_offset + u64::from(tag) * self.tag_stride
    }

    pub fn pieces(self, ends: [CopyEnd; 2]) -> Vec<CopyPiece> {
        let room = |(_, range): &CopyEnd, skipped: u64| match *range {
            Range::Bytes { size, .. } => size.saturating_sub(skipped),
            Range::Image { .. } => u64::MAX,
        };
        let skipped = self.buffer_offset + LAST_TAG * self.tag_stride;
        let room = room(&ends[0], skipped).min(room(&ends[1], self.buffer_offset));
        let images: Vec<_> = ends.iter().filter_map(ImageEnd::of).collect();
        let Some(mips) = images.iter().map(|image| image.mips).min() else {
            let piece = CopyPiece { bytes: room.min(self.most_bytes), mip_step: 0, layers: 1, extent: [0; 2] };
            return Vec::from_iter((piece.bytes > 0).then_some(piece));
        };
        // All mips begin at one place in the buffer, which only a source can bear.
        let mips = if matches!(ends[1].1, Range::Bytes { .. }) { 1 } else { mips };
        let mut left = self.most_bytes;
        let piece = |mip_step| {
            let piece = image_piece(&images, mip_step, room, left)?;
            left = left.saturating_sub(piece.bytes);
            Some(piece)
        };
        (0..mips).filter_map(piece).collect()
    }
}

impl CopyPiece {
    /// Whether a queue with this `minImageTransferGranularity` can copy it from or to `end`.
    pub fn suits(&self, end: &CopyEnd, granularity: [u32; 2]) -> bool {
        ImageEnd::of(end).is_none_or(|image| {
            let (size, block) = (image.size(self.mip_step), image.format.facts.block_extent);
            let suits = |side: usize| self.extent[side].is_multiple_of(granularity[side] * block[side]);
            (0..2).all(|side| self.extent[side] == size[side] || suits(side))
        })
    }
}

struct ImageEnd {
    shape: ImageShape,
    format: &'static TexelFormat,
    base_mip: u32,
    mips: u32,
    layers: u32,
}

impl ImageEnd {
    fn of(end: &CopyEnd) -> Option<Self> {
        let &(Shape::Image(shape), Range::Image { base_mip, mip_count: mips, layer_count: layers, .. }) = end else {
            return None;
        };
        Some(Self { shape, format: TexelFormat::of(shape.format)?, base_mip, mips, layers })
    }

    fn size(&self, mip_step: u32) -> [u32; 2] {
        self.shape.mip_size(self.base_mip + mip_step)
    }
}

/// What the images have in common of one mip, cut down to the `room` of a buffer and to about `wanted` bytes.
fn image_piece(images: &[ImageEnd], mip_step: u32, room: u64, wanted: u64) -> Option<CopyPiece> {
    let (block, block_bytes) = (images[0].format.facts.block_extent, images[0].format.block_bytes());
    let common = [0, 1].map(|side| {
        let sides = || images.iter().map(|image| image.size(mip_step)[side]);
        let least = sides().min().unwrap_or(0);
        // Only an image's edge may cut through a compressed block.
        if sides().all(|it| it == least) { least } else { least - least % block[side] }
    });
    let [columns, rows] = [0, 1].map(|side| u64::from(common[side].div_ceil(block[side])));
    let columns = columns.min(room / block_bytes);
    let layers =
        u64::from(images.iter().map(|image| image.layers).min()?).min(room.checked_div(columns * block_bytes)?);
    let row_bytes = columns * block_bytes * layers;
    let wanted_rows = wanted.div_ceil(row_bytes).clamp(1, rows.max(1)).next_multiple_of(ROWS);
    let rows = rows.min(wanted_rows).min(room / row_bytes);
    let extent = [(columns as u32 * block[0]).min(common[0]), (rows as u32 * block[1]).min(common[1])];
    (rows > 0).then_some(CopyPiece { bytes: rows * row_bytes, mip_step, layers: layers as u32, extent })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::memory::{Format, MemoryLocation};

    fn buffer(size: u64) -> CopyEnd {
        (Shape::Buffer { size, location: MemoryLocation::Device }, Range::Bytes { offset: 0, size })
    }

    fn image(size: [u32; 2], format: Format, mips: u32) -> CopyEnd {
        let shape = ImageShape { mips, ..ImageShape::plain(size, format) };
        let range =
            Range::Image { base_mip: 0, mip_count: mips, base_layer: 0, layer_count: 1, aspects: shape.aspects() };
        (Shape::Image(shape), range)
    }

    #[test]
    fn a_copy_stays_within_both_ends() {
        let cut = |portion: Portion, ends| Vec::from_iter(portion.pieces(ends).iter().map(|it| (it.extent, it.bytes)));
        let (whole, color, bc1) = (Portion::WHOLE, Format::R8G8B8A8_UNORM, Format::BC1_RGB_UNORM_BLOCK);
        assert_eq!(cut(Portion { tag_stride: 2, ..whole }, [buffer(600), buffer(100)]), [([0, 0], 90)]);
        assert_eq!(cut(whole, [buffer(1 << 20), image([10, 6], bc1, 2)]), [([10, 6], 48), ([5, 3], 16)]);
        assert_eq!(cut(whole, [image([10, 6], bc1, 2), image([16, 6], bc1, 2)]), [([8, 6], 32), ([4, 3], 8)]);
        assert_eq!(cut(whole, [image([10, 10], color, 2), buffer(100)]), [([10, 2], 80)]);
        assert_eq!(cut(whole, [image([10, 10], color, 1), buffer(30)]), [([7, 1], 28)]);
        let some = Portion { most_bytes: 65 * 400, ..whole };
        assert_eq!(cut(some, [buffer(1 << 20), image([100, 1000], color, 1)]), [([100, 128], 51200)]);
    }
}
