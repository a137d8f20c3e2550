//! Lays an image out in a line, by aspect, mip and layer, so that its ranges are spans like a buffer's.

use super::layouts::each_aspect;
use crate::sync::masks::Aspects;
use crate::sync::plan::{Range, ResourceKind};
use std::ops;

/// Consecutive bytes, or consecutive subresources of one aspect.
pub type Stretch = ops::Range<u64>;

const ASPECT_SHIFT: u32 = 32;

fn layers(kind: &ResourceKind) -> u64 {
    if let ResourceKind::Image { layers, .. } = kind { u64::from(*layers) } else { 1 }
}

/// Visits the spans of a range in rising order, each with its aspect.
pub fn for_each_span(kind: &ResourceKind, range: Range, mut visitor: impl FnMut(Stretch, Aspects)) {
    let (base_mip, mip_count, base_layer, layer_count, aspects) = match range {
        Range::Bytes { offset, size } => return visitor(offset..offset.saturating_add(size), Aspects::NONE),
        Range::Image { base_mip, mip_count, base_layer, layer_count, aspects } => {
            (u64::from(base_mip), u64::from(mip_count), u64::from(base_layer), u64::from(layer_count), aspects)
        }
    };
    for aspect in each_aspect(aspects) {
        let start = |mip: u64| (u64::from(aspect.as_raw()) << ASPECT_SHIFT) + mip * layers(kind) + base_layer;
        if layer_count == layers(kind) {
            visitor(start(base_mip)..start(base_mip + mip_count), aspect);
        } else {
            (base_mip..base_mip + mip_count).for_each(|mip| visitor(start(mip)..start(mip) + layer_count, aspect));
        }
    }
}

/// A few ranges that cover exactly these spans, which rise and do not overlap.
pub fn ranges_of(kind: &ResourceKind, spans: &[Stretch]) -> Vec<Range> {
    if matches!(kind, ResourceKind::Buffer { .. }) {
        return spans.iter().map(|span| Range::Bytes { offset: span.start, size: span.end - span.start }).collect();
    }
    // Each is one aspect's mips by its layers. A row of layers extends the block that ends just above it.
    let mut blocks: Vec<(Aspects, ops::Range<u32>, ops::Range<u32>)> = Vec::new();
    let layers = layers(kind) as u32;
    for span in spans {
        let aspect = Aspects::from_raw((span.start >> ASPECT_SHIFT) as u32);
        let (start, end) = (span.start as u32, span.end as u32);
        for mip in start / layers..end.div_ceil(layers) {
            let row = start.saturating_sub(mip * layers)..(end - mip * layers).min(layers);
            match blocks.iter_mut().find(|block| (block.0, block.1.end, &block.2) == (aspect, mip, &row)) {
                Some((_, mips, _)) => mips.end += 1,
                None => blocks.push((aspect, mip..mip + 1, row)),
            }
        }
    }
    let mut joined: Vec<(Aspects, ops::Range<u32>, ops::Range<u32>)> = Vec::new();
    for (aspect, mips, row) in blocks {
        match joined.iter_mut().find(|block| (&block.1, &block.2) == (&mips, &row)) {
            Some((aspects, ..)) => *aspects |= aspect,
            None => joined.push((aspect, mips, row)),
        }
    }
    let range = |(aspects, mips, row): (Aspects, ops::Range<u32>, ops::Range<u32>)| Range::Image {
        base_mip: mips.start,
        mip_count: mips.len() as u32,
        base_layer: row.start,
        layer_count: row.len() as u32,
        aspects,
    };
    joined.into_iter().map(range).collect()
}
