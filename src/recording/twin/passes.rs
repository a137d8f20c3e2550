//! The passes of a twin: what kind each is, where it could run, and what may bound it.

use crate::recording::format::PassWork;
use crate::recording::timing::{MemoryUse, PassUses, TimedPass};
use crate::settings::custom::{Bound, MAX_COST_MS, PassKind};
use crate::sync::checker::Unseen;
use crate::sync::masks::Aspects;
use crate::sync::plan::{self, QueueKind};
use std::ops::Range;

/// A frame with more passes has its shortest ones merged with their neighbours.
const MOST_PASSES: usize = 64;
const LEAST_COST_MS: f64 = 0.001;
/// So few workgroups leave most of any GPU free, and more than the second number fill most GPUs.
const THIN_GROUPS: u64 = 32;
const FILLING_GROUPS: u64 = 1024;
/// No GPU is kept busy by fewer vertices than this.
const LEAST_VERTICES_A_MS: f64 = 10_000.0;
/// A pass that reaches less would have to read it dozens of times, and a cache would then hold much of it.
const LEAST_BYTES_A_MS: f64 = 20e6;
const BYTES_BEYOND_CACHES: f64 = 128e6;

/// One recorded pass, or several that follow each other.
#[derive(Clone, Debug)]
pub struct TwinPass {
    pub name: String,
    /// Its places among the recorded passes.
    pub members: Range<usize>,
    pub kind: PassKind,
    pub cost_ms: f64,
    /// Where it ran. The program's busiest queue counts as the graphics queue.
    pub queue: QueueKind,
    /// Why it must stay there.
    pub pin: Option<&'static str>,
    /// What the recording cannot rule out. The last stands in for any other.
    pub bounds: &'static [Bound],
}

impl TwinPass {
    pub fn new(place: usize, pass: &TimedPass, ms: Option<f64>, uses: &PassUses, queue: QueueKind) -> Self {
        use Bound::*;
        let cost_ms = ms.filter(|ms| ms.is_finite()).unwrap_or(0.0).clamp(LEAST_COST_MS, MAX_COST_MS);
        let has_depth = uses.uses.iter().any(|it| it.range.aspects().intersects(Aspects::DEPTH | Aspects::STENCIL));
        let has_image = uses.uses.iter().any(|it| matches!(it.range, plan::Range::Image { .. }));
        let pixels: &[Bound] = &[Arithmetic, Bandwidth, Fill];
        let (kind, bounds): (_, &[Bound]) = match pass.work {
            PassWork::Rendering { vertices: Some(count) } if (count as f64) < LEAST_VERTICES_A_MS * cost_ms => {
                (PassKind::Raster, pixels)
            }
            _ if uses.has_rendering => (PassKind::Raster, &[Arithmetic, Bandwidth, Fill, Vertices]),
            PassWork::Rendering { .. } | PassWork::Blits => (PassKind::Raster, pixels),
            PassWork::Copies | PassWork::ImageClears if has_depth => (PassKind::Raster, pixels),
            // A transfer queue may be unable to copy that part of an image, by its minImageTransferGranularity.
            PassWork::Copies if has_image && queue != QueueKind::Transfer => (PassKind::Compute, &[Bandwidth]),
            PassWork::Copies => (PassKind::Copy, &[Arithmetic]),
            PassWork::Dispatches { groups: Some(..=THIN_GROUPS) } => (PassKind::Compute, &[Occupancy]),
            PassWork::Dispatches { groups: Some(FILLING_GROUPS..) } | PassWork::ImageClears => {
                (PassKind::Compute, &[Bandwidth, Arithmetic])
            }
            PassWork::Dispatches { .. } | PassWork::Unknown => (PassKind::Compute, &[Occupancy, Bandwidth, Arithmetic]),
        };
        let bounds = match bounds {
            [Bandwidth, Arithmetic] if reaches_little_memory(uses, cost_ms) => &[Arithmetic],
            _ => bounds,
        };
        let pins = [
            (uses.unseen > Unseen::Nothing, "some of its accesses were not seen"),
            (pass.work == PassWork::Unknown, "what it does is not known"),
            (ms.is_none(), "it could not be timed"),
        ];
        let pin = pins.into_iter().find_map(|(holds, why)| holds.then_some(why));
        Self {
            name: pass.name.to_string(),
            members: place..place + 1,
            kind,
            cost_ms,
            queue: queue.max(least_queue(kind)),
            pin,
            bounds,
        }
    }

    /// The least kind of queue that it could be given.
    pub fn least_queue(&self) -> QueueKind {
        if self.pin.is_some() { self.queue } else { least_queue(self.kind) }
    }

    /// `wanted`, unless the recording rules that out.
    pub fn bound_like(&self, wanted: Bound) -> Bound {
        if self.bounds.contains(&wanted) { wanted } else { self.bounds[self.bounds.len() - 1] }
    }

    /// It takes the name of the longer, and a kind and a queue that can do both.
    fn joined(self, next: Self) -> Self {
        let leading = if (least_queue(self.kind), self.cost_ms) >= (least_queue(next.kind), next.cost_ms) {
            &self
        } else {
            &next
        };
        Self {
            name: if self.cost_ms >= next.cost_ms { &self.name } else { &next.name }.clone(),
            members: self.members.start..next.members.end,
            cost_ms: (self.cost_ms + next.cost_ms).min(MAX_COST_MS),
            queue: self.queue.max(next.queue),
            pin: self.pin.or(next.pin),
            ..*leading
        }
    }

    /// What is lost by merging: little between short passes that could go to the same queues.
    fn distance(&self, next: &Self) -> f64 {
        let differences = [self.least_queue() != next.least_queue(), self.queue != next.queue, self.name != next.name];
        let weight: f64 = differences.into_iter().zip([30.0, 1000.0, 2.0]).filter(|it| it.0).map(|it| it.1).product();
        weight * (self.cost_ms + next.cost_ms)
    }
}

/// Whether all that a pass can touch is too little to keep memory busy for its time. Of an image it is not known.
fn reaches_little_memory(pass: &PassUses, cost_ms: f64) -> bool {
    let bytes =
        |used: &MemoryUse| if let plan::Range::Bytes { size, .. } = used.range { size as f64 } else { f64::MAX };
    let most_bytes = (LEAST_BYTES_A_MS * cost_ms).min(BYTES_BEYOND_CACHES);
    pass.unseen == Unseen::Nothing && pass.uses.iter().map(bytes).sum::<f64>() < most_bytes
}

fn least_queue(kind: PassKind) -> QueueKind {
    match kind {
        PassKind::Raster => QueueKind::Graphics,
        PassKind::Compute => QueueKind::Compute,
        PassKind::Copy => QueueKind::Transfer,
    }
}

/// Merges only neighbours, which can break no dependency.
pub fn merged(mut passes: Vec<TwinPass>) -> Vec<TwinPass> {
    while let Some(excess @ 1..) = passes.len().checked_sub(MOST_PASSES) {
        let mut joints: Vec<_> =
            (1..passes.len()).map(|next| (passes[next - 1].distance(&passes[next]), next)).collect();
        joints.sort_by(|one, other| one.0.total_cmp(&other.0));
        let mut joins_previous = vec![false; passes.len() + 1];
        for &(_, next) in &joints[..excess.div_ceil(4)] {
            joins_previous[next] = !joins_previous[next - 1] && !joins_previous[next + 1];
        }
        for (pass, joins) in std::mem::take(&mut passes).into_iter().zip(joins_previous) {
            let previous = passes.pop_if(|_| joins);
            passes.push(previous.into_iter().fold(pass, |pass, previous| previous.joined(pass)));
        }
    }
    passes
}
