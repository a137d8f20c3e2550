//! The ways in which a twin's passes might be bound, of which the best and the worst make the range of a prediction.

use crate::recording::twin::{Twin, TwinPass};
use crate::settings::custom::{Bound, PassKind};
use crate::sync::graph::Bottleneck;
use crate::sync::model::FrameModel;
use std::fmt;

/// Each takes 256 MiB to run, so only the longest passes are given this bound.
const MOST_BOUND_BY_BANDWIDTH: usize = 8;
const OF_DRAWS: [Bound; 4] = [Bound::Arithmetic, Bound::Bandwidth, Bound::Fill, Bound::Vertices];
const OF_DISPATCHES: [Bound; 3] = [Bound::Arithmetic, Bound::Bandwidth, Bound::Occupancy];

/// A bound for each pass of a twin.
#[derive(Clone, Debug)]
pub struct BoundGuess {
    pub bounds: Vec<Bound>,
    /// Of draws, of dispatches that stay, and of those that move: what most of their time is bound by.
    leading: [Option<Bound>; 3],
}

impl BoundGuess {
    /// All that differ. The first is the plainest: arithmetic, wherever that is possible.
    pub fn all(twin: &Twin, is_moved: impl Fn(usize) -> bool) -> Vec<Self> {
        let class = |(index, pass): (usize, &TwinPass)| match pass.kind {
            PassKind::Raster => Some(0),
            PassKind::Compute => Some(1 + usize::from(is_moved(index))),
            PassKind::Copy => None,
        };
        let classes: Vec<_> = twin.passes.iter().enumerate().map(class).collect();
        let mut longest_first: Vec<_> = (0..twin.passes.len()).collect();
        longest_first.sort_by(|&one, &other| twin.passes[other].cost_ms.total_cmp(&twin.passes[one].cost_ms));
        let mut all = Vec::<Self>::new();
        for wanted in OF_DRAWS
            .iter()
            .flat_map(|&draws| OF_DISPATCHES.map(|staying| OF_DISPATCHES.map(|moved| [draws, staying, moved])))
            .flatten()
        {
            let like = |(pass, class): (&TwinPass, &Option<usize>)| pass.bound_like(wanted[class.unwrap_or(0)]);
            let mut bounds: Vec<_> = twin.passes.iter().zip(&classes).map(like).collect();
            let streaming: Vec<_> = longest_first.iter().filter(|&&pass| bounds[pass] == Bound::Bandwidth).collect();
            streaming.iter().skip(MOST_BOUND_BY_BANDWIDTH).for_each(|&&pass| bounds[pass] = Bound::Arithmetic);
            let leading = [0, 1, 2]
                .map(|class| longest_first.iter().find(|&&it| classes[it] == Some(class)).map(|&it| bounds[it]));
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
