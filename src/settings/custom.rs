//! The passes that a config file lists of its own.

use super::resources::CustomUse;
use super::value::{Domain, SWITCH, Stored, count, one_of};
use crate::spelling;
use crate::sync::strategy::choice;
use std::collections::HashSet;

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

pub const MAX_PASSES: u32 = 1000;
pub const MAX_READS: usize = 8;
/// Every device can draw to this many attachments, and bind this many storage images.
pub const MAX_WRITES: usize = 4;
/// Far below the two seconds after which Windows resets a busy driver.
pub const MAX_COST_MS: f64 = 200.0;
pub const MAX_WORK: u32 = 4_000_000;

/// One `[[pass]]` table of a config file.
#[derive(Clone, Debug, Default, PartialEq)]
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
    /// It stands for this many independent passes, each with images of its own.
    pub count: u32,
    pub reads: Vec<String>,
    pub writes: Vec<String>,
    pub uses: Vec<CustomUse>,
}

impl CustomPass {
    /// The fields that hold one value. Setting the cost forgets the work, so the cost comes first.
    pub const FIELDS: [&str; 7] = ["kind", "bound", "cost_ms", "work", "async", "count", "queue"];

    pub fn has_cost(&self) -> bool {
        self.cost_ms > 0.0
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
            _ => return Err(spelling::unknown("key", field, Self::FIELDS.iter().chain(&["name", "reads", "writes"]))),
        }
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
        Self::FIELDS.into_iter().zip(values).filter(|(field, _)| *field != "cost_ms" || self.has_cost())
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (String, String)> {
        self.fields().map(|(field, value)| (format!("pass.{}.{field}", self.name), value))
    }

    /// What is wrong with this pass, whatever the others are.
    fn own_problem(&self) -> Option<String> {
        let repeats = |names: &[String]| (1..names.len()).any(|index| names[..index].contains(&names[index]));
        Some(if !self.has_cost() && self.work.is_none() {
            "it has no `cost_ms`, and no `work` in its place".into()
        } else if self.kind == PassKind::Compute && matches!(self.bound, Bound::Fill | Bound::Vertices) {
            format!("only a raster pass can be bound by {}", self.bound)
        } else if self.kind == PassKind::Raster && self.may_go_async {
            "a raster pass cannot go async: a compute queue cannot draw".into()
        } else if self.kind == PassKind::Raster && matches!(self.queue, QueuePin::Compute | QueuePin::Transfer) {
            format!("a raster pass cannot be pinned to the {} queue, which cannot draw", self.queue)
        } else if self.kind == PassKind::Compute && self.queue == QueuePin::Transfer {
            "a compute pass cannot be pinned to the transfer queue, which only copies".into()
        } else if self.kind == PassKind::Copy {
            "copy passes do not run yet".into()
        } else if self.reads.len() > MAX_READS || self.writes.len() > MAX_WRITES {
            format!("a pass reads at most {MAX_READS} images and writes at most {MAX_WRITES}")
        } else if repeats(&self.reads) || repeats(&self.writes) {
            "it lists an image twice".into()
        } else {
            return None;
        })
    }

    fn refusal(&self, problem: String) -> String {
        format!("pass `{}`: {problem}", self.name)
    }
}

fn too_many(passes: u32) -> Option<String> {
    (passes > MAX_PASSES).then(|| format!("a frame has at most {MAX_PASSES} passes of its own"))
}

/// Fails with the index of the first pass that is wrong, and what is wrong with it.
pub(super) fn verify(passes: &[CustomPass]) -> Result<(), (usize, String)> {
    let writes = || passes.iter().flat_map(|pass| &pass.writes);
    let (written, mut names, mut total) = (writes().collect::<HashSet<_>>(), HashSet::new(), 0);
    for (index, pass) in passes.iter().enumerate() {
        total += pass.count;
        let unwritten = || {
            let read = pass.reads.iter().find(|read| !written.contains(read))?;
            Some(format!("no pass writes what it reads: {}", spelling::unknown("image", read, writes())))
        };
        let repeated = (!names.insert(&pass.name)).then(|| "two passes have this name".into());
        if let Some(problem) = repeated.or_else(|| too_many(total)).or_else(|| pass.own_problem()).or_else(unwritten) {
            return Err((index, pass.refusal(problem)));
        }
    }
    Ok(())
}

/// Sets `NAME.FIELD` of one of `passes`, or leaves them as they are.
pub(super) fn set(passes: &mut [CustomPass], name_and_field: &str, value: &str) -> Result<(), String> {
    let (name, field) = name_and_field.rsplit_once('.').ok_or("expected pass.NAME.FIELD")?;
    let index = passes.iter().position(|pass| pass.name == name);
    let index = index.ok_or_else(|| spelling::unknown("pass", name, passes.iter().map(|pass| &pass.name)))?;
    if !CustomPass::FIELDS.contains(&field) {
        return Err(spelling::unknown("key", field, CustomPass::FIELDS));
    }
    let mut changed = passes[index].clone();
    changed.set(field, value)?;
    let total = || passes.iter().map(|pass| pass.count).sum::<u32>() - passes[index].count + changed.count;
    let grew_too_far = if changed.count > passes[index].count { too_many(total()) } else { None };
    if let Some(problem) = grew_too_far.or_else(|| changed.own_problem()) {
        return Err(changed.refusal(problem));
    }
    passes[index] = changed;
    Ok(())
}
