//! Gathers the cells that a finding is about, so that it can name the mips, layers or bytes at fault.

use crate::sync::masks::Aspects;
use crate::sync::plan::{Range, ResourceKind};
use std::ops;

/// Spans as [`super::memory::for_each_span`] lays them out, in rising order, with neighbours joined.
#[derive(Default)]
pub struct Part(Vec<ops::Range<u64>>);

impl Part {
    pub fn add(&mut self, span: ops::Range<u64>) {
        match self.0.last_mut() {
            Some(last) if last.end >= span.start => last.end = last.end.max(span.end),
            _ => self.0.push(span),
        }
    }

    /// The first stretch that one range can state.
    pub fn first_range(&self, kind: &ResourceKind) -> Option<Range> {
        let Range::Image { layer_count: layers, .. } = kind.whole() else {
            return self.0.first().map(|span| Range::Bytes { offset: span.start, size: span.end - span.start });
        };
        let aspect = |span: &ops::Range<u64>| (span.start >> 32) as u32;
        let within = |bit: u32| {
            let spans = self.0.iter().filter(move |span| aspect(span) == bit);
            spans.map(|span| span.start as u32..span.end as u32)
        };
        let first_aspect = aspect(self.0.first()?);
        let first = within(first_aspect).next()?;
        let (base_mip, base_layer) = (first.start / layers, first.start % layers);
        let layer_count = (first.end - first.start).min(layers - base_layer);
        let holds = |bit: u32, mip: u32| {
            let start = mip * layers + base_layer;
            within(bit).any(|span| span.start <= start && start + layer_count <= span.end)
        };
        let mips = base_mip..(base_mip..).find(|&mip| !holds(first_aspect, mip))?;
        let stencil = Aspects::STENCIL.as_raw();
        let also = if mips.clone().all(|mip| holds(stencil, mip)) { stencil } else { 0 };
        let aspects = Aspects::from_raw(first_aspect | also);
        Some(Range::Image { base_mip, mip_count: mips.len() as u32, base_layer, layer_count, aspects })
    }
}
