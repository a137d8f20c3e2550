//! Reads a plan file. Every error names its line.

mod commands;
mod declarations;
mod source;
mod submits;

pub use source::Lines;

use super::schema::{Document, VERSION};
use crate::error::{Error, Result};
use crate::sync::plan::{Plan, limits};
use source::{Source, within};

const MOST_BYTES: u64 = 32 << 20;

/// A plan, and where its parts stand in its file.
#[derive(Debug)]
pub struct PlanFile {
    pub plan: Plan,
    pub lines: Lines,
}

pub fn read(text: &str) -> Result<PlanFile> {
    admit_size(text.len() as u64)?;
    let mut source = Source::new(text);
    let document: Document = source.parse()?;
    let missing = |key: &str| Error::Input(format!("line 1: `{key}` is missing"));
    let version = document.version.as_ref().ok_or_else(|| missing("version"))?;
    source.at(version, |&version| within("version", version, VERSION..=VERSION))?;
    document.queues.as_ref().ok_or_else(|| missing("queues"))?;
    document.submit.as_ref().ok_or_else(|| missing("submit"))?;
    let frames = |frames| source.at(frames, |&frames| within("frames_in_flight", frames, 1..=limits::MOST_FRAMES));
    let plan = Plan {
        once: document.repeats == Some(false),
        frames_in_flight: document.frames_in_flight.as_ref().map(frames).transpose()?,
        serialize: document.serialize.unwrap_or_default(),
        legacy: document.legacy.unwrap_or_default(),
        maintenance9: document.maintenance9.unwrap_or_default(),
        ..Plan::default()
    };
    let mut names = declarations::Names::declare(plan, &document, &source)?;
    submits::read(&mut names, &document, &mut source)?;
    let (plan, lines) = (names.plan, source.lines);
    limits::admit(&plan).map_err(|refusal| lines.explain(&refusal))?;
    Ok(PlanFile { plan, lines })
}

pub fn admit_size(bytes: u64) -> Result<()> {
    match bytes <= MOST_BYTES {
        true => Ok(()),
        false => Err(Error::Input(format!("too large: {bytes} bytes, and the limit is {} MiB", MOST_BYTES >> 20))),
    }
}
