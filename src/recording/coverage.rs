//! How much of a program's work was seen, and what was not.

use crate::spelling::{counted, one_line};
use serde::Serialize;
use std::collections::BTreeMap;
use std::fmt;

/// A reason why some accesses are not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum BlindSpot {
    OpaqueCommands,
    UnknownShaders,
    DescriptorBuffers,
    UnresolvedDescriptors,
    DeviceAddresses,
    LargeDescriptorArrays,
    ExternalMemory,
    SparseMemory,
    ExternalSemaphores,
    UnwatchedFunctions,
    UnknownObjects,
    DeviceGroups,
    BatchesNeverRun,
    BatchesTooComplex,
    CutShort,
}

/// What the judged frames held.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Coverage {
    /// Every access of the device was seen.
    pub complete: bool,
    pub processes: u64,
    pub devices: u64,
    /// The program was shown a compute family that its device lacks, by `--queues split`.
    pub emulated_compute_queue: bool,
    pub frames: u64,
    pub submits: u64,
    /// Draws, dispatches, copies and the like.
    pub commands: u64,
    /// Entries of barrier calls.
    pub barriers: u64,
    /// The entries, by call site, that get no advice because they may guard more than synclab can follow, or later work.
    pub advice_withheld: u64,
    pub unseen: BTreeMap<BlindSpot, u64>,
    /// The names of the opaque commands and of the unwatched functions.
    pub opaque: Vec<String>,
}

impl Coverage {
    pub fn miss(&mut self, cause: BlindSpot, count: u64) {
        if count > 0 {
            *self.unseen.entry(cause).or_default() += count;
        }
    }

    pub fn name_opaque(&mut self, function: &str) {
        const MOST_NAMES: usize = 32;
        if self.opaque.len() < MOST_NAMES && self.opaque.iter().all(|known| known != function) {
            self.opaque.push(one_line(function));
        }
    }

    /// Adds what another device did.
    pub fn add(&mut self, other: &Self) {
        self.submits += other.submits;
        self.commands += other.commands;
        self.barriers += other.barriers;
        other.unseen.iter().for_each(|(&cause, &count)| self.miss(cause, count));
        other.opaque.iter().for_each(|function| self.name_opaque(function));
    }

    fn describe(&self, cause: BlindSpot, count: u64) -> String {
        let commands = counted(count, "command");
        match cause {
            BlindSpot::OpaqueCommands => format!("{commands} that synclab does not know ({})", self.opaque.join(", ")),
            BlindSpot::UnknownShaders => format!("{commands} whose shaders could not be read"),
            BlindSpot::DescriptorBuffers => format!("the descriptor buffers of {commands}"),
            BlindSpot::UnresolvedDescriptors => format!("descriptors of {commands} that lead to nothing"),
            BlindSpot::DeviceAddresses => format!("the device addresses of {commands}"),
            BlindSpot::LargeDescriptorArrays => format!("the large or partly written descriptor arrays of {commands}"),
            BlindSpot::ExternalMemory => format!("what others do to the external memory of {commands}"),
            BlindSpot::SparseMemory => format!("the sparse bindings behind {commands}"),
            BlindSpot::ExternalSemaphores => {
                format!("the far side of {}", counted(count, "external semaphore operation"))
            }
            BlindSpot::UnwatchedFunctions => format!("any calls of {}", self.opaque.join(", ")),
            BlindSpot::UnknownObjects => format!("{} of unknown objects", counted(count, "use")),
            BlindSpot::CutShort => "the end of the recording, which is cut short".into(),
            BlindSpot::DeviceGroups => format!("which GPU of a group ran {}", counted(count, "submit")),
            BlindSpot::BatchesNeverRun => format!("{} whose semaphores were never signalled", counted(count, "submit")),
            BlindSpot::BatchesTooComplex => {
                format!("the rest of {} with too many overlapping ranges", counted(count, "submit"))
            }
        }
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts =
            [(self.frames, "frame"), (self.submits, "submit"), (self.commands, "command"), (self.barriers, "barrier")];
        write!(out, "seen: {}", counts.map(|(count, noun)| counted(count, noun)).join(", "))?;
        if self.devices > 1 {
            write!(out, ", on {} devices", self.devices)?;
        }
        if self.emulated_compute_queue {
            write!(out, ", with an emulated compute queue, on which nothing overlaps")?;
        }
        if self.advice_withheld > 0 {
            write!(
                out,
                "\nno advice for {} that may guard more than synclab can follow, or than was recorded",
                counted(self.advice_withheld, "barrier")
            )?;
        }
        let unseen: Vec<_> = self.unseen.iter().map(|(&cause, &count)| self.describe(cause, count)).collect();
        if unseen.is_empty() { Ok(()) } else { write!(out, "\nnot seen: {}", unseen.join("; ")) }
    }
}
