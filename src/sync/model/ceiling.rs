//! What no schedule can beat: the frame time that its dependencies, or its busiest part of the GPU, allow at best.

use super::frame::FrameModel;
use super::roles::MOST_THIN_AT_ONCE;
use crate::spelling::{one_line, shortened};
use crate::sync::graph::Bottleneck::*;

/// Chains across frames have settled by then, and the frames that are timed hold whole cycles of one to three frames.
const FRAMES_SETTLING: usize = 12;
const FRAMES_TIMED: usize = 12;
const STEPS_NAMED: usize = 10;

/// The limits of a frame, by its passes' costs alone.
#[derive(Clone, Debug, PartialEq)]
pub struct Ceiling {
    /// All passes, one after another.
    pub serial_ms: f64,
    /// The longest chain of dependent passes within a frame.
    pub critical_path: Vec<usize>,
    pub critical_path_ms: f64,
    /// The shortest frame time that overlap can give. Frames overlap too, so it can be below the critical path's.
    pub least_ms: f64,
    /// What sets that time, in words.
    pub limit: String,
}

impl Ceiling {
    /// `names` are those of all passes. A long path is told by its ends.
    pub fn critical_path_sentence(&self, names: &[String]) -> String {
        let mut steps: Vec<_> = self.critical_path.iter().map(|&pass| shortened(&one_line(&names[pass]), 32)).collect();
        if let Some(more @ 2..) = steps.len().checked_sub(STEPS_NAMED) {
            steps.splice(STEPS_NAMED - 2..steps.len() - 2, [format!("({more} more)")]);
        }
        format!("The critical path takes {:.2} ms: {}.", self.critical_path_ms, steps.join(" > "))
    }
}

pub fn ceiling(model: &FrameModel, frames_in_flight: u32) -> Ceiling {
    let busy =
        |units: &[_]| model.passes.iter().filter(|it| units.contains(&it.bottleneck)).map(|it| it.cost_ms).sum::<f64>();
    let thin = format!("the passes that are too thin to fill the GPU, taking {MOST_THIN_AT_ONCE} to fit at once");
    let limits: [(f64, &str); 7] = [
        (busy(&[DispatchArithmetic]), "the dispatches that are bound by arithmetic"),
        (busy(&[DispatchBandwidth]), "the dispatches that are bound by bandwidth"),
        (busy(&[DrawArithmetic, DrawBandwidth, Fill]), "the draws that are bound by shading or filling pixels"),
        (busy(&[Vertices]), "the draws that are bound by their vertices"),
        (busy(&[ThinDispatch, ThinDraw]) / MOST_THIN_AT_ONCE as f64, &thin),
        (busy(&[Copy]) / model.families.len() as f64, "the copies, taking each queue to make one at a time"),
        (dependency_limit_ms(model, frames_in_flight as usize), "the dependencies, once frames overlap"),
    ];
    let (least_ms, limit) = limits.into_iter().max_by(|one, other| one.0.total_cmp(&other.0)).expect("there are some");
    let critical_path = critical_path(model);
    Ceiling {
        serial_ms: model.passes.iter().map(|pass| pass.cost_ms).sum(),
        critical_path_ms: critical_path.iter().map(|&pass| model.passes[pass].cost_ms).sum(),
        critical_path,
        least_ms,
        limit: limit.into(),
    }
}

fn critical_path(model: &FrameModel) -> Vec<usize> {
    let latest = |ends: &[f64], passes: &mut dyn Iterator<Item = usize>| {
        passes.max_by(|&one, &other| ends[one].total_cmp(&ends[other]))
    };
    let mut ends = Vec::new();
    for (index, pass) in model.passes.iter().enumerate() {
        ends.push(pass.cost_ms + latest(&ends, &mut model.producers(index)).map_or(0.0, |producer| ends[producer]));
    }
    let last = latest(&ends, &mut (0..ends.len()));
    let mut path: Vec<_> = std::iter::successors(last, |&pass| latest(&ends, &mut model.producers(pass))).collect();
    path.reverse();
    path
}

/// The frame time if every pass had a GPU of its own.
fn dependency_limit_ms(model: &FrameModel, frames_in_flight: usize) -> f64 {
    let (mut ends, mut completed) = (Vec::<Vec<f64>>::new(), Vec::new());
    for frame in 0..=FRAMES_SETTLING + FRAMES_TIMED {
        let admitted = frame.checked_sub(frames_in_flight).map_or(0.0, |earlier| completed[earlier]);
        ends.push(Vec::new());
        for pass in &model.passes {
            let needed =
                pass.needs.iter().filter_map(|it| Some(ends[frame.checked_sub(it.frames_ago as usize)?][it.pass]));
            let end = needed.fold(admitted, f64::max) + pass.cost_ms;
            ends[frame].push(end);
        }
        completed.push(ends[frame].iter().copied().fold(0.0, f64::max));
    }
    (completed[FRAMES_SETTLING + FRAMES_TIMED] - completed[FRAMES_SETTLING]) / FRAMES_TIMED as f64
}
