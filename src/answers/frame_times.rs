//! The frame time as the panel shows it: figures that hold still long enough to be read, and a plot with marks.

use crate::measure::distribution::{Distribution, median};
use crate::measure::timeline::{FrameTiming, Timeline};
use std::collections::VecDeque;

pub const POINTS_PLOTTED: usize = 120;
/// A point is the median of the frames in this time, so the plot moves at one pace whatever the frame rate.
const SECONDS_A_POINT: f64 = 0.1;
/// Figures are medians over at most this many frames.
const FRAMES_AVERAGED: usize = 30;

/// The recent GPU times, boiled down once for each point of the plot.
#[derive(Default)]
pub struct FrameTimes {
    /// Oldest first.
    pub points_ms: VecDeque<f64>,
    /// Each switch, with how many points have come since.
    pub marks: VecDeque<(usize, String)>,
    /// The top of the plot. One hitch should not flatten the rest.
    pub top_ms: f64,
    pub gpu_ms: Option<f64>,
    pub interval_ms: Option<f64>,
    /// The first frame since the last switch.
    first_frame: u64,
    last_frame: u64,
    taken_at: f64,
}

impl FrameTimes {
    /// The median over the latest frames since the last switch.
    pub fn recent(&self, timeline: &Timeline, time: impl Fn(&FrameTiming) -> Option<f64>) -> Option<f64> {
        median(self.latest(timeline).filter_map(time))
    }

    /// The frames that figures are taken from, newest first.
    pub fn latest<'a>(&self, timeline: &'a Timeline) -> impl Iterator<Item = &'a FrameTiming> + use<'a> {
        let first = self.first_frame;
        timeline.frames().iter().rev().take(FRAMES_AVERAGED).take_while(move |frame| frame.number >= first)
    }

    pub(super) fn mark(&mut self, first_frame: u64, label: String) {
        self.first_frame = first_frame;
        self.marks.pop_back_if(|(age, _)| *age == 0);
        self.marks.push_back((0, label));
    }

    pub(super) fn follow(&mut self, timeline: &Timeline, seconds: f64) {
        let is_due = seconds - self.taken_at >= SECONDS_A_POINT || self.last_frame == 0;
        let is_new = |frame: &&FrameTiming| frame.number > self.last_frame;
        let Some(newest) = self.latest(timeline).next().filter(|frame| is_due && is_new(frame)) else { return };
        if let Some(ms) = median(self.latest(timeline).take_while(is_new).filter_map(|frame| frame.gpu_ms)) {
            self.add_point(ms);
        }
        self.gpu_ms = self.recent(timeline, |frame| frame.gpu_ms);
        self.interval_ms = self.recent(timeline, |frame| frame.interval_ms);
        (self.last_frame, self.taken_at) = (newest.number, seconds);
    }

    fn add_point(&mut self, ms: f64) {
        if self.points_ms.len() == POINTS_PLOTTED {
            self.points_ms.pop_front();
        }
        self.points_ms.push_back(ms);
        self.marks.iter_mut().for_each(|(age, _)| *age += 1);
        self.marks.retain(|(age, _)| *age < POINTS_PLOTTED);
        // The newest level has to fit at once, however few points it has.
        let level = median(self.points_ms.iter().rev().take(3).copied()).unwrap_or(ms);
        let most = Distribution::of(self.points_ms.iter().copied()).map_or(level, |it| it.p95.max(level));
        // A scale that followed every point would never hold still.
        if !(1.1 * most..2.0 * most).contains(&self.top_ms) {
            self.top_ms = (1.45 * most).max(1e-3);
        }
    }
}
