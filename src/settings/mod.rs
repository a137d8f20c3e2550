//! The settings: what can be asked of the lab, and how it is set, listed and labelled. `table` declares them.

pub mod config;
pub mod custom;
pub mod displaced;
mod frame_rules;
mod names;
pub mod resources;
mod table;
#[cfg(test)]
mod tests;
mod unsupported;
mod value;

pub use names::NameList;
pub use table::*;
pub use unsupported::why_unsupported;
pub use value::{Domain, parse_number};

use crate::error::{Error, Result};
use crate::gpu::info::{Capabilities, DeviceKind};
use crate::spelling::one_line;
use crate::sync::strategy::Strategy;
use custom::CustomPass;
use std::collections::HashSet;

impl Settings {
    /// The defaults, with a particle count and size that suit the device.
    pub fn for_device(capabilities: &Capabilities) -> Self {
        let (particles, size) = match capabilities.kind {
            DeviceKind::Discrete => (1_000_000, [1920, 1080]),
            DeviceKind::Integrated | DeviceKind::Other => (250_000, [1280, 720]),
            DeviceKind::Software => (60_000, [1280, 720]),
        };
        Self { particles, size, ..Self::default() }
    }

    /// Fails with a message that does not say where the text came from.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        if let Some(field) = key.trim().strip_prefix("pass.") {
            return frame_rules::set(&mut self.passes, &self.resources, field, value);
        }
        let declared = Declaration::find(key)?;
        (declared.set)(self, &declared.domain.normalize(declared.key, value)?);
        Ok(())
    }

    /// Applies `KEY=VALUE`.
    pub fn assign(&mut self, assignment: &str) -> Result<()> {
        // A pass's name may hold `=`, and no value does.
        let of_pass = assignment.trim_start().starts_with("pass.");
        let parts = if of_pass { assignment.rsplit_once('=') } else { assignment.split_once('=') };
        let parts = parts.ok_or_else(|| "expected KEY=VALUE".to_string());
        let assigned = parts.and_then(|(key, value)| self.set(key, value));
        assigned.map_err(|cause| Error::Input(one_line(&format!("{assignment}: {cause}"))))
    }

    /// Every key with its value, those of the config file's passes included.
    pub fn entries(&self) -> Vec<(String, String)> {
        let declared = DECLARATIONS.iter().map(|declared| (declared.key.to_string(), declared.get(self)));
        declared.chain(self.passes.iter().flat_map(CustomPass::entries)).collect()
    }

    /// The assignments that turn `base` into these settings.
    pub fn changes_from(&self, base: &Self) -> Vec<String> {
        let mut base = base.clone();
        base.passes.iter_mut().zip(&self.passes).for_each(|(old, new)| old.forget_work_unless_like(new));
        let before: HashSet<_> = base.entries().into_iter().collect();
        let changed = self.entries().into_iter().filter(|entry| !before.contains(entry));
        changed.map(|(key, value)| format!("{key}={value}")).collect()
    }

    pub fn strategy(&self) -> Strategy {
        Strategy {
            precision: self.barriers,
            events: self.events,
            batching: self.batching,
            schedule: self.schedule,
            release: self.release,
            transfer: self.transfer,
            wait_stage: self.semaphore_wait,
            api: self.api,
            rendering: self.rendering,
            serialize: self.serialize,
            frames_in_flight: self.frames_in_flight,
        }
    }

    /// The switches that change how the work is synchronized, and never what the work is.
    pub fn strategy_switches() -> impl Iterator<Item = &'static Declaration> {
        DECLARATIONS
            .iter()
            .filter(|declared| matches!(declared.group, Group::Main | Group::AcrossQueues | Group::WithinQueue))
    }

    /// The same work and instruments, with every strategy switch and every list at its default.
    pub fn with_default_strategy(mut self) -> Self {
        let (default, lists) = (Self::default(), DECLARATIONS.iter().filter(|it| it.group == Group::Placement));
        Self::strategy_switches().chain(lists).for_each(|it| it.copy(&default, &mut self));
        self
    }

    /// The lists of [`Group::Placement`], each with its key.
    pub fn name_lists(&self) -> [(&'static str, &NameList); 4] {
        [
            ("on_compute", &self.on_compute),
            ("on_transfer", &self.on_transfer),
            ("order", &self.order),
            ("concurrent", &self.concurrent),
        ]
    }

    /// The four main switches, and any other that is not at its default. A list is counted, and told from others by a checksum.
    pub fn strategy_label(&self) -> String {
        let switches = self.label(Self::strategy_switches(), |declared| declared.group == Group::Main);
        let lists = self.name_lists().into_iter().filter_map(|(key, list)| Some((key, list.names()?)));
        lists.fold(switches, |label, (key, names)| format!("{label} {key}=({})", crate::spelling::digest(names)))
    }

    /// The size of the work, and any other workload or instrument setting that is not at its default.
    pub fn workload_label(&self) -> String {
        let others =
            DECLARATIONS.iter().filter(|declared| matches!(declared.group, Group::Workload | Group::Instruments));
        self.label(others, |declared| ["particles", "size"].contains(&declared.key))
    }

    fn label(&self, of: impl Iterator<Item = &'static Declaration>, always: fn(&Declaration) -> bool) -> String {
        let default = Self::default();
        let notable = of.filter(|declared| always(declared) || declared.get(self) != declared.get(&default));
        notable.map(|declared| format!("{}={}", declared.key, declared.get(self))).collect::<Vec<_>>().join(" ")
    }
}

/// A flat map in which counts are numbers, and all else is spelled as on the command line.
impl serde::Serialize for Settings {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let typed = |(key, text): (String, String)| {
            let number = text.parse().ok().filter(|_| self.name_lists().iter().all(|(of_list, _)| *of_list != key));
            (key, number.map_or(serde_json::Value::String(text), serde_json::Value::Number))
        };
        serializer.collect_map(self.entries().into_iter().map(typed))
    }
}
