//! The verdict on a plan file.

use super::{admit_size, read};
use crate::error::{Error, Result};
use crate::files;
use crate::sync::checker::{self, Advice, Finding};
use serde::Serialize;
use std::{fmt, path::Path};

#[derive(Debug, Serialize)]
pub struct Report {
    pub file: String,
    pub hazards: Vec<Located<Finding>>,
    /// Empty while there are hazards.
    pub advice: Vec<Located<Advice>>,
}

#[derive(Debug, Serialize)]
pub struct Located<T> {
    pub line: usize,
    #[serde(flatten)]
    pub item: T,
}

pub fn check_file(path: &Path) -> Result<Report> {
    let in_file = |cause: Error| Error::Input(format!("{}: {cause}", path.display()));
    admit_size(path.metadata().map_or(0, |metadata| metadata.len())).map_err(in_file)?;
    let super::PlanFile { plan, lines } = read(&files::read_text(path)?).map_err(in_file)?;
    let hazards = checker::check(&plan);
    let advice = if hazards.is_empty() { checker::advise(&plan) } else { Vec::new() };
    let hazards = hazards.into_iter().map(|item| Located { line: lines.of(item.site), item });
    let advice = advice.into_iter().map(|item| Located { line: lines.of(item.site), item });
    Ok(Report { file: path.display().to_string(), hazards: hazards.collect(), advice: advice.collect() })
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = &self.file;
        for Located { line, item } in &self.hazards {
            writeln!(out, "{file}:{line}: {item}\n")?;
        }
        for Located { line, item } in &self.advice {
            writeln!(out, "{file}:{line}: advice: {item}")?;
        }
        match self.hazards.len() {
            0 => write!(out, "{file}: no hazards"),
            1 => write!(out, "{file}: 1 hazard"),
            count => write!(out, "{file}: {count} hazards"),
        }
    }
}
