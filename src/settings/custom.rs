//! The passes that a config file lists of its own.

use super::resources::{CustomShape, CustomUse, UseKey, bytes_text, parse_bytes};
use super::value::{Domain, SWITCH, Stored, count, one_of};
use crate::spelling;
use crate::sync::graph::Bottleneck;
use crate::sync::strategy::choice;

choice!(
    /// Whether a pass dispatches, draws or copies.
    PassKind { Compute, Raster, Copy }
);
choice!(
    /// The queue that a pass is pinned to. With `Auto` it has no pin, and the settings and `advise` place it.
    QueuePin { Auto, Graphics, Compute, Transfer }
);
choice!(
    /// What limits a pass. `Occupancy` is too few threads to fill the GPU.
    Bound { Arithmetic, Bandwidth, Fill, Vertices, Occupancy }
);

impl Bound {
    /// What a draw, or else a dispatch, keeps busy if this bounds it.
    pub fn bottleneck(self, draws: bool) -> Bottleneck {
        match (self, draws) {
            (Self::Bandwidth, true) => Bottleneck::DrawBandwidth,
            (Self::Fill, true) => Bottleneck::Fill,
            (Self::Vertices, true) => Bottleneck::Vertices,
            (Self::Occupancy, true) => Bottleneck::ThinDraw,
            (_, true) => Bottleneck::DrawArithmetic,
            (Self::Occupancy, false) => Bottleneck::ThinDispatch,
            (Self::Bandwidth, false) => Bottleneck::DispatchBandwidth,
            (_, false) => Bottleneck::DispatchArithmetic,
        }
    }
}

pub const MAX_PASSES: u32 = 1000;
/// Far below the two seconds after which Windows resets a busy driver.
pub const MAX_COST_MS: f64 = 200.0;
pub const MAX_WORK: u32 = 4_000_000;

/// One `[[pass]]` table of a config file.
#[derive(Clone, Debug, PartialEq)]
pub struct CustomPass {
    pub name: String,
    pub kind: PassKind,
    pub bound: Bound,
    /// The time that it should take alone on the GPU, or 0 if it states only its work.
    pub cost_ms: f64,
    /// The amount of work that it does. Calibration finds it from the cost where it is absent.
    pub work: Option<u32>,
    /// The work has been timed against the cost on this device, so a later switch need not time it again.
    pub is_timed: bool,
    /// What the user must be told about its cost and its work.
    pub notes: Vec<String>,
    pub may_go_async: bool,
    /// A pin stands over `may_go_async`, and over all else that would move the pass.
    pub queue: QueuePin,
    /// How many bytes a copy pass moves, where it says so.
    pub bytes: Option<u64>,
    /// It stands for this many independent passes, each writing resources of its own.
    pub count: u32,
    pub uses: Vec<CustomUse>,
}

impl Default for CustomPass {
    /// One compute pass, with no name, no cost and no uses yet.
    fn default() -> Self {
        let (name, kind, bound, cost_ms, work, is_timed, notes, may_go_async, queue, bytes, uses) = Default::default();
        Self { name, kind, bound, cost_ms, work, is_timed, notes, may_go_async, queue, bytes, count: 1, uses }
    }
}

impl CustomPass {
    /// The fields that hold one value. Setting the cost forgets the work, so the cost comes first.
    pub const FIELDS: [&str; 8] = ["kind", "bound", "cost_ms", "work", "async", "count", "queue", "size"];

    pub fn has_cost(&self) -> bool {
        self.cost_ms > 0.0
    }

    /// What `key` means in this pass for a resource of this shape. It is never `Reads` or `Writes`.
    pub fn role(&self, key: UseKey, shape: CustomShape) -> UseKey {
        let is_buffer = matches!(shape, CustomShape::Buffer { .. });
        match (key, self.kind) {
            (UseKey::Reads, PassKind::Copy) => UseKey::From,
            (UseKey::Reads, _) if is_buffer => UseKey::StorageRead,
            (UseKey::Reads, _) => UseKey::Sampled,
            (UseKey::Writes, PassKind::Copy) => UseKey::To,
            (UseKey::Writes, PassKind::Raster) if shape.is_depth() => UseKey::Depth,
            (UseKey::Writes, PassKind::Raster) if !is_buffer => UseKey::Color,
            (UseKey::Writes, _) => UseKey::StorageWrite,
            _ => key,
        }
    }

    /// What an amount of work is calibrated for, as a saved file's `work_for` records it.
    pub fn calibration_target(&self) -> String {
        format!("{} {} {} ms", self.kind, self.bound, self.cost_ms)
    }

    pub(super) fn set(&mut self, field: &str, value: &str) -> Result<(), String> {
        let normal = |domain: Domain| domain.normalize(field, value);
        match field {
            "kind" => self.kind = normal(one_of::<PassKind>())?.parse().unwrap_or_default(),
            "bound" => self.bound = normal(one_of::<Bound>())?.parse().unwrap_or_default(),
            "cost_ms" => {
                let cost = value.trim().parse().ok().filter(|cost| *cost > 0.0 && *cost <= MAX_COST_MS);
                self.cost_ms =
                    cost.ok_or(format!("cost_ms is a number above 0, up to {MAX_COST_MS}, not `{value}`"))?;
            }
            "work" => {
                let domain = Domain::Count { least: 1, most: MAX_WORK, auto: true };
                self.set_work(Stored::from_text(&normal(domain)?));
            }
            "async" => self.may_go_async = Stored::from_text(&normal(SWITCH)?),
            "queue" => self.queue = normal(one_of::<QueuePin>())?.parse().unwrap_or_default(),
            "count" => self.count = Stored::from_text(&normal(count(1, MAX_PASSES))?),
            "size" => {
                (self.bytes, self.cost_ms) = (Some(parse_bytes(value)?), 0.0);
                self.set_work(None);
            }
            _ => return Err(spelling::unknown("key", field, Self::FIELDS)),
        }
        // A size, a cost and an amount of work are three ways to say one thing.
        self.bytes = self.bytes.filter(|_| !self.has_cost() && self.work.is_none());
        if matches!(field, "kind" | "bound" | "cost_ms") && self.has_cost() {
            self.set_work(None);
        }
        Ok(())
    }

    fn set_work(&mut self, work: Option<u32>) {
        (self.work, self.is_timed, self.notes) = (work, false, Vec::new());
    }

    /// Calibrated work holds only for the same kind, bound and cost.
    pub(super) fn forget_work_unless_like(&mut self, other: &Self) {
        if other.has_cost() && self.calibration_target() != other.calibration_target() {
            self.set_work(None);
        }
    }

    /// Each of [`Self::FIELDS`] that the pass has, with its value.
    pub(super) fn fields(&self) -> impl Iterator<Item = (&'static str, String)> {
        let (kind, bound, cost) = (self.kind.to_string(), self.bound.to_string(), self.cost_ms.to_string());
        let (may_go_async, queue) = (self.may_go_async.to_text(), self.queue.to_string());
        let values = [kind, bound, cost, self.work.to_text(), may_go_async, self.count.to_text(), queue];
        let values = values.into_iter().chain(self.bytes.map(bytes_text));
        Self::FIELDS.into_iter().zip(values).filter(|(field, _)| *field != "cost_ms" || self.has_cost())
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (String, String)> {
        self.fields().map(|(field, value)| (format!("pass.{}.{field}", self.name), value))
    }
}
