//! The verdict on a plan file.

use super::checker;
use super::file::{self, PlanFile};
use super::wording::{WordedAdvice, WordedFinding, Wording};
use crate::error::{Error, Result};
use crate::file_kind::FileKind;
use crate::{files, spelling};
use serde::Serialize;
use std::{fmt, path::Path};

/// What `synclab check` prints.
#[derive(Debug, Serialize)]
pub struct CheckReport {
    pub file: String,
    pub hazards: Vec<Located<WordedFinding>>,
    /// Empty while there are hazards.
    pub advice: Vec<Located<WordedAdvice>>,
}

/// Something with its line in the file.
#[derive(Debug, Serialize)]
pub struct Located<T> {
    pub line: usize,
    #[serde(flatten)]
    pub item: T,
}

pub fn check_file(path: &Path) -> Result<CheckReport> {
    with_text(path, |text| check_text(&path.display().to_string(), text))
}

/// Reads a plan file, without judging it.
pub fn load(path: &Path) -> Result<PlanFile> {
    with_text(path, file::read)
}

fn with_text<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    let in_file = |cause: Error| Error::Input(format!("{}: {cause}", files::shown(path)));
    file::admit_size(path.metadata().map_or(0, |metadata| metadata.len())).map_err(in_file)?;
    FileKind::Plan.read(path, |text| parse(text).map_err(in_file))
}

pub fn check_text(name: &str, text: &str) -> Result<CheckReport> {
    let PlanFile { plan, lines } = file::read(text)?;
    let review = checker::review(&plan).map_err(|refusal| lines.explain(&refusal))?;
    let wording = Wording::new(&plan, Some(&lines));
    let hazards = review.findings.iter().map(|it| Located { line: lines.of(it.site), item: wording.finding(it) });
    let advice = review.advice.iter().map(|it| Located { line: lines.of(it.site), item: wording.advice(it) });
    Ok(CheckReport { file: name.into(), hazards: hazards.collect(), advice: advice.collect() })
}

impl fmt::Display for CheckReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = spelling::one_line(&self.file);
        for Located { line, item } in &self.hazards {
            writeln!(out, "{file}:{line}: {item}\n")?;
        }
        for Located { line, item } in &self.advice {
            writeln!(out, "{file}:{line}: advice: {}", spelling::one_line(&item.message))?;
        }
        match self.hazards.len() {
            0 => write!(out, "{file}: no hazards"),
            count => write!(out, "{file}: {}", spelling::counted(count as u64, "hazard")),
        }
    }
}
