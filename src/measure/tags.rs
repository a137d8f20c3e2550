//! Frame tags: what writers stamp, and what their readers found. The other half is shaders/tags.glsl.

use crate::gpu::executor::{Completed, Counters};
use crate::sync::plan::{Name, PassKey};
use serde::Serialize;
use std::fmt;

/// Smaller tags are poison.
const FIRST_TAG: u32 = 2;
const CYCLE: u32 = 254;

pub fn tag_of(frame: u64) -> u32 {
    FIRST_TAG + (frame % u64::from(CYCLE)) as u32
}

/// How many frame tags shaders have read, and how many were wrong.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Tags {
    pub checked: u64,
    /// Every wrong tag: the sum of the next three.
    pub stale: u64,
    pub older: u64,
    pub newer: u64,
    pub never_written: u64,
    /// The latest wrong tag of each reader.
    pub examples: Vec<WrongTag>,
}

/// A read that found another frame's data, or none.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct WrongTag {
    /// The pass, and which of its uses it was.
    #[serde(skip)]
    pub reader: (PassKey, u8),
    pub pass: Name,
    pub resource: String,
    pub frame_expected: i64,
    /// Absent if the memory was never written.
    pub frame_seen: Option<i64>,
}

impl Tags {
    pub fn add(&mut self, frame: &Completed, number: u64) {
        for (job, readings) in frame.program.jobs().iter().zip(&frame.readings) {
            let Counters { older, newer, never_written, .. } = readings.counters;
            let wrong = [older, newer, never_written].map(u64::from);
            self.checked += readings.checked;
            self.stale += wrong.iter().sum::<u64>();
            self.older += wrong[0];
            self.newer += wrong[1];
            self.never_written += wrong[2];

            let [seen, expected, used, _] = readings.example.to_le_bytes();
            let task = &job.task;
            if let Some((region, _)) = task.uses.get(usize::from(used)).filter(|_| wrong != [0; 3]) {
                let frame_expected = number as i64 + frames_between(frame.tag, expected.into());
                let frame_seen =
                    (u32::from(seen) >= FIRST_TAG).then(|| number as i64 + frames_between(frame.tag, seen.into()));
                let resource = frame.program.plan().describe(region);
                let reader = (task.label.key.clone(), used);
                self.examples.retain(|known| known.reader != reader);
                self.examples.push(WrongTag {
                    reader,
                    pass: task.label.name.clone(),
                    resource,
                    frame_expected,
                    frame_seen,
                });
            }
        }
    }
}

/// The shorter way round the cycle.
fn frames_between(from: u32, to: u32) -> i64 {
    let half = i64::from(CYCLE / 2);
    (i64::from(to) - i64::from(from) + half).rem_euclid(CYCLE.into()) - half
}

impl fmt::Display for Tags {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { checked, stale, older, newer, never_written, .. } = self;
        match (checked, stale) {
            (0, 0) => write!(out, "none checked"),
            (_, 0) => write!(out, "0 wrong of {checked} reads"),
            _ => write!(
                out,
                "{stale} wrong of {checked} reads: {older} older, {newer} newer, {never_written} never written"
            ),
        }
    }
}

impl fmt::Display for WrongTag {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} expected frame {} in {}, and saw ", self.pass, self.frame_expected, self.resource)?;
        match self.frame_seen {
            Some(seen) => write!(out, "frame {seen} ({})", if seen < self.frame_expected { "older" } else { "newer" }),
            None => write!(out, "memory that was never written"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_avoid_poison_and_tell_frames_apart_across_the_wrap() {
        assert!((0..600).map(tag_of).all(|tag| (2..=255).contains(&tag)));
        assert_eq!(frames_between(tag_of(255), tag_of(252)), -3);
        assert_eq!(frames_between(tag_of(253), tag_of(255)), 2);
    }
}
