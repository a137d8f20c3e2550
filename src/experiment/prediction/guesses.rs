//! The ways in which a twin's passes might be bound, of which the best and the worst make the range of a prediction.

use crate::recording::twin::{Twin, TwinPass};
use crate::settings::custom::{Bound, PassKind};
use crate::sync::graph::Bottleneck;
use crate::sync::model::simulation::frame_ms;
use crate::sync::model::{Contention, FrameModel, FrameSchedule};
use std::fmt;

/// Each takes 256 MiB to run, so only the longest passes are given this bound.
const MOST_BOUND_BY_BANDWIDTH: usize = 8;
/// Only one guess is made for a class of passes, and for a single pass, that takes less of the frame.
const LEAST_CLASS_SHARE: f64 = 0.1;
const LEAST_PASS_SHARE: f64 = 0.005;
/// How far the model may miss the recorded time, as a share of it, for a guess to explain that time.
const MISFIT: f64 = 0.05;
const OF_DRAWS: [Bound; 4] = [Bound::Arithmetic, Bound::Bandwidth, Bound::Fill, Bound::Vertices];
const OF_DISPATCHES: [Bound; 3] = [Bound::Arithmetic, Bound::Bandwidth, Bound::Occupancy];

/// A bound for each pass of a twin.
#[derive(Clone, Debug)]
pub struct BoundGuess {
    pub bounds: Vec<Bound>,
    /// Of draws, of dispatches that stay, and of those that move: what bounds them where it can.
    leading: [Option<Bound>; 3],
}

impl BoundGuess {
    /// The plainest first. Passes that overlapped in the recording rule out the guesses under which they could not.
    pub fn credible(twin: &Twin, model: &FrameModel, [recorded, advised]: [&FrameSchedule; 2]) -> Vec<Self> {
        let all = Self::all(twin, |pass| advised.queues[pass] != recorded.queues[pass]);
        // With several queues, a frame's time is not that from one frame to the next.
        let Some(cost) = twin.timing.measuring.as_ref().filter(|_| recorded.moved().next().is_none()) else {
            return all;
        };
        let misfit = |guess: &Self| {
            (frame_ms(&guess.apply(twin, model), recorded, &Contention::typical()) / cost.at_ends.gpu_ms - 1.0).abs()
        };
        let least = all.iter().map(misfit).fold(f64::MAX, f64::min);
        all.into_iter().filter(|guess| least > MISFIT || misfit(guess) <= least + MISFIT).collect()
    }

    /// Arithmetic, wherever that is possible.
    pub fn plainest(twin: &Twin) -> Vec<Bound> {
        twin.passes.iter().map(|pass| pass.bound_like(Bound::Arithmetic)).collect()
    }

    fn all(twin: &Twin, is_moved: impl Fn(usize) -> bool) -> Vec<Self> {
        let class = |(index, pass): (usize, &TwinPass)| match pass.kind {
            PassKind::Raster => Some(0),
            PassKind::Compute => Some(1 + usize::from(is_moved(index))),
            PassKind::Copy => None,
        };
        let classes: Vec<_> = twin.passes.iter().enumerate().map(class).collect();
        let mut longest_first: Vec<_> = (0..twin.passes.len()).collect();
        longest_first.sort_by(|&one, &other| twin.passes[other].cost_ms.total_cmp(&twin.passes[one].cost_ms));
        let members = |class| twin.passes.iter().zip(&classes).filter(move |it| *it.1 == Some(class)).map(|it| it.0);
        let total_ms: f64 = twin.passes.iter().map(|pass| pass.cost_ms).sum();
        let matters =
            |class| class == 2 || members(class).map(|pass| pass.cost_ms).sum::<f64>() >= LEAST_CLASS_SHARE * total_ms;
        let choices = |class, all: &'static [Bound]| if matters(class) { all } else { &all[..1] };
        let mut all = Vec::<Self>::new();
        let of_dispatches = |&draws| {
            choices(1, &OF_DISPATCHES)
                .iter()
                .flat_map(move |&staying| OF_DISPATCHES.map(|moved| [draws, staying, moved]))
        };
        for wanted in choices(0, &OF_DRAWS).iter().flat_map(of_dispatches) {
            let like = |(pass, class): (&TwinPass, &Option<usize>)| {
                let class = class.filter(|_| pass.cost_ms >= LEAST_PASS_SHARE * total_ms);
                pass.bound_like(class.map_or(Bound::Arithmetic, |class| wanted[class]))
            };
            let mut bounds: Vec<_> = twin.passes.iter().zip(&classes).map(like).collect();
            let streaming: Vec<_> = longest_first.iter().filter(|&&pass| bounds[pass] == Bound::Bandwidth).collect();
            streaming.iter().skip(MOST_BOUND_BY_BANDWIDTH).for_each(|&&pass| bounds[pass] = Bound::Arithmetic);
            let leading = [0, 1, 2].map(|class| {
                let taken = || longest_first.iter().filter(|&&it| classes[it] == Some(class)).map(|&it| bounds[it]);
                taken().find(|&bound| bound == wanted[class]).or(taken().next()).filter(|_| matters(class))
            });
            if all.iter().all(|known| known.bounds != bounds) {
                all.push(Self { bounds, leading });
            }
        }
        all
    }

    /// `model` under this guess.
    pub fn apply(&self, twin: &Twin, model: &FrameModel) -> FrameModel {
        let mut model = model.clone();
        for ((modelled, pass), &bound) in model.passes.iter_mut().zip(&twin.passes).zip(&self.bounds) {
            if modelled.bottleneck != Bottleneck::Copy {
                modelled.bottleneck = bound.bottleneck(pass.kind == PassKind::Raster);
            }
        }
        model
    }
}

impl fmt::Display for BoundGuess {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let classes = ["draws", "dispatches that stay", "moved dispatches"].into_iter().zip(self.leading);
        let parts: Vec<_> = classes.filter_map(|(class, bound)| Some(format!("{class} by {}", bound?))).collect();
        write!(out, "{}", if parts.is_empty() { "copies only".into() } else { parts.join(", ") })
    }
}
