//! Plan files: a frame's synchronization in TOML, as docs/plan-files.md describes it.

mod commands;
mod declarations;
mod document;
mod names;
mod report;
mod table;
#[cfg(test)]
mod tests;
mod write;

pub use document::to_json;
pub use report::check_file;
pub use write::to_toml;

use super::checker::{Site, limits};
use super::plan::Plan;
use crate::error::{Error, Result};
use std::collections::HashMap;
use table::{Source, Table};

const VERSION: u32 = 1;
const MOST_BYTES: usize = 32 << 20;

#[derive(Debug)]
pub struct PlanFile {
    pub plan: Plan,
    pub lines: Lines,
}

/// Where each part of a plan stands in its file.
#[derive(Debug, Default)]
pub struct Lines(HashMap<Site, usize>);

impl Lines {
    /// Counts from 1.
    pub fn of(&self, site: Site) -> usize {
        self.0.get(&site).copied().unwrap_or(1)
    }
}

pub fn read(text: &str) -> Result<PlanFile> {
    admit_size(text.len() as u64)?;
    let source = Source::new(text);
    let root = source.parse()?;
    let top = Table::root(&source, &root);
    top.allow(&[
        "version",
        "frames_in_flight",
        "serialize",
        "legacy",
        "maintenance9",
        "queues",
        "resources",
        "submit",
    ])?;
    top.need("version")?.number(VERSION..=VERSION)?;
    let mut plan = Plan {
        frames_in_flight: top.optional("frames_in_flight", |item| item.number(1..=limits::MOST_FRAMES))?,
        serialize: top.flag("serialize")?,
        legacy: top.flag("legacy")?,
        maintenance9: top.flag("maintenance9")?,
        queues: declarations::queues(&top)?,
        resources: declarations::resources(&top)?,
        submits: Vec::new(),
    };
    let (submits, lines) = commands::submits(&plan, &top)?;
    plan.submits = submits;
    limits::admit(&plan).map_err(Error::Input)?;
    Ok(PlanFile { plan, lines })
}

fn admit_size(bytes: u64) -> Result<()> {
    match bytes <= MOST_BYTES as u64 {
        true => Ok(()),
        false => Err(Error::Input(format!("too large: {bytes} bytes, and the limit is {} MiB", MOST_BYTES >> 20))),
    }
}
