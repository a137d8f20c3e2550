//! Copies, clears, blits and resolves, on the device and on the host.

use super::batch::{BatchBuilder, Touch};
use super::resources::ResourcePart;
use super::shapes::Texels;
use crate::recording::format::{BufferImageRegion, ImageBox, RawHandle, StackId, TransferCall};
use crate::sync::checker::Unseen;
use crate::sync::masks::{Accesses, Aspects, Layout, Scope, Stages};
use crate::sync::plan::Reach;
use crate::texels::FormatFacts;
use ash::vk::QueryResultFlags;

const READ: bool = false;
const WRITE: bool = true;

/// One such command, while it is decoded.
struct TransferDecoder<'a, 'b> {
    batch: &'a mut BatchBuilder<'b>,
    stage: Stages,
}

pub fn transfer(batch: &mut BatchBuilder, call: &TransferCall, is_on_host: bool, stack: StackId) {
    let (function, stage) = match call {
        _ if is_on_host => ("a copy on the host", Stages::HOST),
        TransferCall::CopyBuffer { .. } => ("vkCmdCopyBuffer", Stages::COPY),
        TransferCall::CopyBufferToImage { .. } => ("vkCmdCopyBufferToImage", Stages::COPY),
        TransferCall::CopyImageToBuffer { .. } => ("vkCmdCopyImageToBuffer", Stages::COPY),
        TransferCall::CopyImage { .. } => ("vkCmdCopyImage", Stages::COPY),
        TransferCall::BlitImage { .. } => ("vkCmdBlitImage", Stages::BLIT),
        TransferCall::ResolveImage { .. } => ("vkCmdResolveImage", Stages::RESOLVE),
        TransferCall::FillBuffer { .. } => ("vkCmdFillBuffer", Stages::CLEAR),
        TransferCall::UpdateBuffer { .. } => ("vkCmdUpdateBuffer", Stages::CLEAR),
        TransferCall::ClearImage { .. } => ("vkCmdClearImage", Stages::CLEAR),
        TransferCall::CopyQueryResults { .. } => ("vkCmdCopyQueryPoolResults", Stages::COPY),
    };
    TransferDecoder { batch, stage }.decode(call);
    batch.end_pass(function, None, stack);
}

/// A transition may rewrite all of its range, and keeps the contents.
pub fn host_transition(batch: &mut BatchBuilder, target: ResourcePart, layout: Layout, stack: StackId) {
    let write = Touch::write(target, Scope::new(Stages::HOST, Accesses::HOST_WRITE), Reach::All);
    batch.touch(Touch { layout, is_partial: true, ..write });
    batch.end_pass("vkTransitionImageLayout", None, stack);
}

impl TransferDecoder<'_, '_> {
    fn decode(&mut self, call: &TransferCall) {
        match *call {
            TransferCall::CopyBuffer { src, dst, ref regions } => {
                for &[from, to, size] in regions {
                    self.bytes(src, [from, size], READ, Reach::All);
                    self.bytes(dst, [to, size], WRITE, Reach::All);
                }
            }
            TransferCall::CopyBufferToImage { buffer, image, ref regions } => {
                regions.iter().for_each(|region| self.buffer_and_image(buffer, image, region, WRITE))
            }
            TransferCall::CopyImageToBuffer { buffer, image, ref regions } => {
                regions.iter().for_each(|region| self.buffer_and_image(buffer, image, region, READ))
            }
            TransferCall::CopyImage { src, dst, ref regions } => {
                for &[from, to] in regions {
                    self.texels(src, from, READ);
                    self.texels(dst, self.copied_to(src.0, from, dst.0, to).unwrap_or(to), WRITE);
                }
            }
            TransferCall::BlitImage { src, dst, ref regions }
            | TransferCall::ResolveImage { src, dst, ref regions } => {
                for &[from, to] in regions {
                    self.texels(src, from, READ);
                    self.texels(dst, to, WRITE);
                }
            }
            TransferCall::FillBuffer { buffer, offset, size } | TransferCall::UpdateBuffer { buffer, offset, size } => {
                self.bytes(buffer, [offset, size], WRITE, Reach::All)
            }
            TransferCall::ClearImage { image: (image, layout), ref ranges } => {
                let Some((key, shape)) = self.batch.known(self.batch.resources.image(image)) else { return };
                for range in ranges.iter().filter_map(|&range| shape.subresources(range)) {
                    self.batch.touch(Touch {
                        layout: Layout::from_raw(layout),
                        ..self.touch(ResourcePart { key, range }, WRITE)
                    });
                }
            }
            TransferCall::CopyQueryResults { buffer, offset, stride, queries, flags } => {
                // How many values a query has is not recorded, so the last is taken to have one.
                let flags = QueryResultFlags::from_raw(flags);
                let value = if flags.contains(QueryResultFlags::TYPE_64) { 8 } else { 4 };
                let size = stride.saturating_mul(queries.saturating_sub(1).into()).saturating_add(value);
                self.bytes(
                    buffer,
                    [offset, size],
                    WRITE,
                    Reach::with_gaps(if queries > 1 { stride.saturating_sub(value) } else { 0 }),
                );
                // Barriers also order it after the queries themselves.
                self.batch.withhold_advice(Unseen::Anything);
            }
        }
    }

    fn touch(&self, target: ResourcePart, writes: bool) -> Touch {
        let [read, write] = match self.stage {
            Stages::HOST => [Accesses::HOST_READ, Accesses::HOST_WRITE],
            _ => [Accesses::TRANSFER_READ, Accesses::TRANSFER_WRITE],
        };
        Touch { writes, ..Touch::read(target, Scope::new(self.stage, if writes { write } else { read }), Reach::All) }
    }

    fn bytes(&mut self, buffer: RawHandle, [offset, size]: [u64; 2], writes: bool, reach: Reach) {
        let whole = self.batch.known(self.batch.resources.buffer(buffer));
        if let Some(target) = whole.and_then(|whole| whole.bytes(offset, size)) {
            self.batch.touch(Touch { reach, ..self.touch(target, writes) });
        }
    }

    fn texels(&mut self, (image, layout): (RawHandle, i32), texels: ImageBox, writes: bool) {
        let Some((key, shape)) = self.batch.known(self.batch.resources.image(image)) else { return };
        if let Some(Texels { range, rect }) = shape.texels(texels) {
            self.batch.touch(Touch {
                layout: Layout::from_raw(layout),
                rect,
                ..self.touch(ResourcePart { key, range }, writes)
            });
        }
    }

    fn facts(&self, image: RawHandle) -> Option<FormatFacts> {
        FormatFacts::of(self.batch.resources.image(image)?.1.format)
    }

    /// A copy moves whole blocks, and the two formats' blocks may differ in their texels. Layers may become slices.
    fn copied_to(&self, src: RawHandle, from: ImageBox, dst: RawHandle, mut to: ImageBox) -> Option<ImageBox> {
        let (src, dst) = (self.facts(src)?.block_extent, self.facts(dst)?.block_extent);
        for axis in 0..2 {
            to.extent[axis] = from.extent[axis].div_ceil(src[axis]).saturating_mul(dst[axis]);
        }
        Some(to)
    }

    fn buffer_and_image(
        &mut self,
        buffer: RawHandle,
        image: (RawHandle, i32),
        region: &BufferImageRegion,
        writes_image: bool,
    ) {
        self.texels(image, region.texels, writes_image);
        if self.stage == Stages::HOST {
            return;
        }
        let (size, reach) = self.packed_size(image.0, region).unwrap_or((u64::MAX, Reach::Perhaps));
        self.bytes(buffer, [region.offset, size], !writes_image, reach);
    }

    /// From the region's first byte to its last ("Buffer and Image Addressing"). Long rows leave gaps in that.
    fn packed_size(&self, image: RawHandle, region: &BufferImageRegion) -> Option<(u64, Reach)> {
        let (facts, ImageBox { range, extent, .. }) = (self.facts(image)?, region.texels);
        let blocks = |texels: u32, axis: usize| u128::from(texels.div_ceil(facts.block_extent[axis]));
        let (width, height) = (blocks(extent[0], 0), blocks(extent[1], 1));
        let (row, rows) = (blocks(region.row_length, 0).max(width), blocks(region.image_height, 1).max(height));
        let shape = self.batch.resources.image(image)?.1;
        let slices = u128::from(if shape.is_volume() { extent[2] } else { shape.slices(range)?.layer_count() });
        let spanned = (slices.checked_sub(1)? * rows + height.checked_sub(1)?) * row + width;
        let gap = match (slices, height) {
            (1, 1) => 0,
            (1, _) => row - width,
            _ => (rows - height + 1) * row - width,
        };
        let bytes = |blocks| u64::try_from(blocks * u128::from(facts.block_bytes(Aspects::from_raw(range.aspects))));
        Some((bytes(spanned).ok()?, Reach::with_gaps(bytes(gap).ok()?)))
    }
}
