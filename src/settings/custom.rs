//! The passes that a config file lists of its own.

use super::value::{Domain, SWITCH, Stored, count, one_of};
use crate::spelling;
use crate::sync::strategy::choice;

choice!(PassKind { Compute, Raster });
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

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CustomPass {
    pub name: String,
    pub kind: PassKind,
    pub bound: Bound,
    pub cost_ms: f64,
    /// The amount of work that takes `cost_ms` on this GPU, once it has been measured.
    pub work: Option<u32>,
    pub may_go_async: bool,
    /// It stands for this many independent passes, each with images of its own.
    pub count: u32,
    pub reads: Vec<String>,
    pub writes: Vec<String>,
}

impl CustomPass {
    /// The fields that hold one value. Setting the cost forgets the work, so the cost comes first.
    pub const FIELDS: [&str; 6] = ["kind", "bound", "cost_ms", "work", "async", "count"];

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
            "work" => self.work = Stored::from_text(&normal(Domain::Count { least: 1, most: MAX_WORK, auto: true })?),
            "async" => self.may_go_async = Stored::from_text(&normal(SWITCH)?),
            "count" => self.count = Stored::from_text(&normal(count(1, MAX_PASSES))?),
            _ => return Err(spelling::unknown("key", field, Self::FIELDS.iter().chain(&["name", "reads", "writes"]))),
        }
        if matches!(field, "kind" | "bound" | "cost_ms") {
            self.work = None;
        }
        Ok(())
    }

    /// Work that was measured holds only for the same kind, bound and cost.
    pub(super) fn forget_work_unless_like(&mut self, other: &Self) {
        if (self.kind, self.bound, self.cost_ms) != (other.kind, other.bound, other.cost_ms) {
            self.work = None;
        }
    }

    pub(super) fn values(&self) -> [String; 6] {
        let (kind, bound, cost) = (self.kind.to_string(), self.bound.to_string(), self.cost_ms.to_string());
        [kind, bound, cost, self.work.to_text(), self.may_go_async.to_text(), self.count.to_text()]
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (String, String)> {
        Self::FIELDS.iter().map(|field| format!("pass.{}.{field}", self.name)).zip(self.values())
    }

    /// What is wrong with this pass, as one of `all`.
    pub(super) fn verify(&self, all: &[Self]) -> Result<(), String> {
        let written = || all.iter().flat_map(|pass| &pass.writes);
        let repeats = |names: &[String]| (1..names.len()).any(|index| names[..index].contains(&names[index]));
        let problem = if all.iter().filter(|pass| pass.name == self.name).count() > 1 {
            "two passes have this name".into()
        } else if all.iter().map(|pass| pass.count).sum::<u32>() > MAX_PASSES {
            format!("a frame has at most {MAX_PASSES} passes of its own")
        } else if self.kind == PassKind::Compute && matches!(self.bound, Bound::Fill | Bound::Vertices) {
            format!("only a raster pass can be bound by {}", self.bound)
        } else if self.kind == PassKind::Raster && self.may_go_async {
            "a raster pass cannot go async: a compute queue cannot draw".into()
        } else if self.reads.len() > MAX_READS || self.writes.len() > MAX_WRITES {
            format!("a pass reads at most {MAX_READS} images and writes at most {MAX_WRITES}")
        } else if repeats(&self.reads) || repeats(&self.writes) {
            "it lists an image twice".into()
        } else if let Some(read) = self.reads.iter().find(|read| !written().any(|write| write == *read)) {
            format!("no pass writes what it reads: {}", spelling::unknown("image", read, written()))
        } else {
            return Ok(());
        };
        Err(format!("pass `{}`: {problem}", self.name))
    }
}

/// Sets `NAME.FIELD` of one of `passes`, or leaves them as they are.
pub(super) fn set(passes: &mut [CustomPass], name_and_field: &str, value: &str) -> Result<(), String> {
    let (name, field) = name_and_field.rsplit_once('.').ok_or("expected pass.NAME.FIELD")?;
    let index = passes.iter().position(|pass| pass.name == name);
    let index = index.ok_or_else(|| spelling::unknown("pass", name, passes.iter().map(|pass| &pass.name)))?;
    if !CustomPass::FIELDS.contains(&field) {
        return Err(spelling::unknown("key", field, CustomPass::FIELDS));
    }
    let before = passes[index].clone();
    let outcome = passes[index].set(field, value).and_then(|()| passes[index].verify(passes));
    outcome.inspect_err(|_| passes[index] = before)
}
