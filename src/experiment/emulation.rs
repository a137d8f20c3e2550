//! What cannot be timed on a device whose compute queue is emulated.
//!
//! There one real queue runs everything, and the driver sees no transfer and no sharing. A time that compared two uses
//! of the compute queue would be the emulation's, so only variants that use it alike get a verdict.

use super::variant::Fingerprint;
use crate::error::{Error, Result};
use crate::gpu::info::Capabilities;
use crate::settings::{DECLARATIONS, Declaration, Group, Settings};
use crate::sync::masks::Stages;
use crate::sync::plan::{Name, Sharing, Submit};
use crate::sync::strategy::GRAPHICS;
use std::collections::BTreeSet;

pub const CAVEAT: &str = "emulated compute queue: nothing overlaps, so async and sharing get no verdict";

/// All that a variant asks of the second queue and the second family.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EmulatedUse {
    moved: BTreeSet<Name>,
    concurrent: BTreeSet<Name>,
    /// The values of the switches that act between queues, if any pass is moved.
    switches: Vec<String>,
    /// What an edit may have changed between queues: the halves of transfers, and the waits with their stages.
    transfers: Vec<usize>,
    waits: Vec<Stages>,
}

impl EmulatedUse {
    /// Empty on a device whose queues are real.
    pub fn of(settings: &Settings, Fingerprint { plan, .. }: &Fingerprint, device: &Capabilities) -> Self {
        if !device.emulated_compute_queue {
            return Self::default();
        }
        let elsewhere = plan.submits.iter().filter(|submit| submit.queue != GRAPHICS);
        let moved: BTreeSet<_> = elsewhere.flat_map(|submit| submit.passes()).map(|pass| pass.name.clone()).collect();
        let shared = plan.resources.iter().filter(|resource| resource.sharing == Sharing::Concurrent);
        let bears_on_overlap =
            |it: &&Declaration| it.group == Group::AcrossQueues || matches!(it.key, "serialize" | "schedule" | "order");
        let across = DECLARATIONS.iter().filter(|_| !moved.is_empty()).filter(bears_on_overlap);
        let switches = across.map(|switch| switch.get(settings)).collect();
        let halves = |submit: &Submit| {
            submit.commands.iter().flat_map(|it| it.barriers()).filter(|it| it.transfer.is_some()).count()
        };
        let transfers = plan.submits.iter().map(halves).filter(|&count| count > 0).collect();
        let waits = plan.submits.iter().flat_map(|submit| &submit.waits).map(|wait| wait.stages).collect();
        Self { moved, concurrent: shared.map(|resource| resource.name.clone()).collect(), switches, transfers, waits }
    }
}

/// A search of queues and sharing would follow the emulation's times.
pub fn refuse_advice(device: &Capabilities) -> Result<()> {
    let why = "there is no advice with an emulated compute queue, on which nothing overlaps and sharing costs nothing";
    match device.emulated_compute_queue {
        true => Err(Error::Input(format!("{why}; leave out --queues split"))),
        false => Ok(()),
    }
}
