//! A synthetic twin of a recorded program's typical frame: the same passes, costs and dependencies, as settings that
//! the lab can run.
//!
//! `passes` and `dependencies` read those from the timeline, and `file` writes the twin as a config.

mod dependencies;
mod file;
mod passes;
#[cfg(test)]
pub mod tests;

pub use file::to_config;
pub use passes::TwinPass;

use super::timing::{RecordedTimeline, TimingSummary};
use crate::settings::custom::{Bound, CustomPass, PassKind, QueuePin};
use crate::settings::resources::{CustomResource, CustomShape, CustomUse, UseKey};
use crate::settings::{Scene, Settings};
use crate::spelling::{distinct, one_line};
use crate::sync::plan::{Name, QueueId, QueueKind};
use crate::sync::strategy::Schedule;
use crate::sync::wording::some_names;
use dependencies::{ResourceLife, STAND_INS, TwinAccess};

/// Fewer frames in a row than this do not show what each needs of the ones before it.
const LEAST_STEADY_FRAMES: usize = 4;
/// A resource of the twin only carries dependencies.
const RESOURCE_BYTES: u64 = 4096;

/// What a recording shows of a frame. What bounds each pass is left open.
#[derive(Debug)]
pub struct Twin {
    pub timing: TimingSummary,
    pub passes: Vec<TwinPass>,
    pub resources: Vec<TwinResource>,
    /// The dependencies between frames are known, so that frames may overlap.
    pub is_steady: bool,
    /// One if the host waits for the last frame, or if that is not known. Otherwise two, which is a guess.
    pub frames_in_flight: u32,
    /// The kinds of queue that the recorded device has.
    pub queue_kinds: Vec<QueueKind>,
}

/// Parts of the program's buffers and images that the same passes use in the same way.
#[derive(Debug)]
pub struct TwinResource {
    pub name: String,
    /// Empty if it stands for a wait of the host, or for what was not seen.
    pub recorded_names: Vec<Name>,
    life: ResourceLife,
}

impl TwinResource {
    pub fn is_read_only(&self) -> bool {
        self.life.is_read_only()
    }

    /// The passes that use it.
    pub fn users(&self) -> impl Iterator<Item = usize> {
        self.life.uses.iter().map(|used| used.0)
    }
}

impl Twin {
    /// Absent if no pass of the typical frame has a time.
    pub fn of(timeline: &RecordedTimeline) -> Option<Self> {
        let (typical, uses) = (timeline.typical_passes(), timeline.steady_uses.last()?);
        typical.iter().find_map(|pass| pass.1)?;
        let busy_ms =
            |queue: &QueueId| typical.iter().filter(|it| it.0.queue == *queue).filter_map(|it| it.1).sum::<f64>();
        let busiest = timeline.queues.indices().max_by(|one, other| busy_ms(one).total_cmp(&busy_ms(other)))?;
        let draws = typical.iter().any(|(pass, _)| timeline.queues[pass.queue].kind == QueueKind::Graphics);
        let passes = typical.iter().zip(&**uses).enumerate().map(|(place, ((pass, ms), uses))| {
            let is_main = !draws && pass.queue == busiest;
            TwinPass::new(
                place,
                pass,
                *ms,
                uses,
                if is_main { QueueKind::Graphics } else { timeline.queues[pass.queue].kind },
            )
        });
        let mut passes = passes::merged(passes.collect());
        let names = config_names(passes.iter().map(|pass| match pass.members.len() - 1 {
            0 => pass.name.clone(),
            more => format!("{} and {more} more", pass.name),
        }));
        passes.iter_mut().zip(names).for_each(|(pass, name)| pass.name = name);

        let twin_pass = passes.iter().enumerate().flat_map(|(index, pass)| pass.members.clone().map(move |_| index));
        let lives = dependencies::lives(&timeline.steady_uses, &Vec::from_iter(twin_pass));
        let lives: Vec<_> = lives.into_iter().map(|(life, names)| (life, Vec::from_iter(names))).collect();
        let names = config_names(lives.iter().map(|(_, names)| some_names(names)));
        let resources = lives.into_iter().zip(names).map(|((life, recorded_names), name)| TwinResource {
            name,
            recorded_names: recorded_names.into_iter().filter(|name| !STAND_INS.contains(&&**name)).collect(),
            life,
        });
        let is_steady = timeline.steady_uses.len() >= LEAST_STEADY_FRAMES;
        let awaits_last_frame = uses.iter().enumerate().any(|(place, pass)| {
            pass.after_host_wait.is_some_and(|unawaited| (place..place + uses.len()).contains(&unawaited))
        });
        let second_queues =
            [QueueKind::Compute, QueueKind::Transfer].into_iter().filter(|&it| timeline.has_second_queue(it));
        Some(Self {
            timing: TimingSummary::of(timeline),
            passes,
            resources: resources.collect(),
            is_steady,
            frames_in_flight: if is_steady && !awaits_last_frame { 2 } else { 1 },
            queue_kinds: second_queues.chain([QueueKind::Graphics]).collect(),
        })
    }

    /// The frame as it was recorded, if its passes have these `bounds`.
    pub fn settings(&self, bounds: &[Bound]) -> Settings {
        let mut passes: Vec<_> =
            self.passes.iter().zip(bounds).map(|(pass, &bound)| custom_pass(pass, bound)).collect();
        for TwinResource { name, life, .. } in &self.resources {
            for &(pass, access) in &life.uses {
                let key = if access == TwinAccess::Write { UseKey::Writes } else { UseKey::Reads };
                passes[pass]
                    .uses
                    .push(CustomUse { last_frame: access == TwinAccess::ReadLastFrame, ..CustomUse::new(key, name) });
            }
        }
        passes.iter_mut().filter(|pass| pass.kind == PassKind::Copy).for_each(pair_copy_ends);
        let shape = CustomShape::Buffer { bytes: RESOURCE_BYTES };
        let resources =
            self.resources.iter().map(|it| CustomResource { name: it.name.clone(), shape, copies: it.life.copies });
        let on = |queue| self.passes.iter().zip(&passes).filter(move |it| it.0.queue == queue && it.0.pin.is_none());
        let can_transfer = |(_, pass): &(_, &CustomPass)| pass.kind == PassKind::Copy;
        let on_compute = on(QueueKind::Compute).chain(on(QueueKind::Transfer).filter(|it| !can_transfer(it)));
        Settings {
            scene: Scene::None,
            schedule: Schedule::Declared,
            frames_in_flight: self.frames_in_flight,
            on_compute: on_compute.map(|it| &it.0.name).collect(),
            on_transfer: on(QueueKind::Transfer).filter(can_transfer).map(|it| &it.0.name).collect(),
            // Otherwise two families could only read it in turn.
            concurrent: self.resources.iter().filter(|it| it.is_read_only()).map(|it| &it.name).collect(),
            resources: resources.collect(),
            passes,
            ..Settings::default()
        }
    }
}

/// Names that a config takes as they are.
fn config_names(names: impl Iterator<Item = String>) -> Vec<String> {
    let names: Vec<_> = names.map(|name| one_line(name.trim())).collect();
    distinct(names.iter().map(|name| if name.is_empty() { "unnamed" } else { name }))
}

fn custom_pass(pass: &TwinPass, bound: Bound) -> CustomPass {
    let queue = match pass.pin.map(|_| pass.queue) {
        None => QueuePin::Auto,
        Some(QueueKind::Graphics) => QueuePin::Graphics,
        Some(QueueKind::Compute) => QueuePin::Compute,
        Some(QueueKind::Transfer) => QueuePin::Transfer,
    };
    let cost_ms = (pass.cost_ms * 1e3).round() / 1e3;
    CustomPass { name: pass.name.clone(), kind: pass.kind, bound, cost_ms, queue, ..CustomPass::default() }
}

/// A config's copy has one source, or one for each destination, and none that it writes. Any other becomes a dispatch.
fn pair_copy_ends(pass: &mut CustomPass) {
    let (written, mut read): (Vec<_>, Vec<_>) = pass.uses.drain(..).partition(|used| used.key.writes());
    read.retain(|read| read.last_frame || written.iter().all(|used| used.resource != read.resource));
    if !written.is_empty() && read.len() > written.len() {
        pass.kind = PassKind::Compute;
        pass.queue = if pass.queue == QueuePin::Transfer { QueuePin::Compute } else { pass.queue };
    } else if read.len() > 1 {
        read.resize(read.len().max(written.len()), read[0].clone());
    }
    pass.uses = [read, written].concat();
}
