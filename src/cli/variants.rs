//! Variants as the command line spells them: `KEY=VALUE[,KEY=VALUE]`, where a key may also be `break`.

use super::options::break_with;
use crate::error::{Error, Result};
use crate::experiment::lab::Lab;
use crate::experiment::variant::Variant;
use crate::scene::breakage::Breakage;
use crate::settings::Settings;
use crate::settings::config::Config;

pub struct Request {
    text: String,
    assignments: Vec<String>,
    breakages: Vec<Breakage>,
}

impl Request {
    /// Checks all that can be checked without a device.
    pub fn parse(text: &str, config: &Config) -> Result<Self> {
        let mut parts: Vec<String> = Vec::new();
        for piece in text.split(',').map(str::trim) {
            match parts.last_mut() {
                // As in break=drop=RESOURCE,PASS,LATER_PASS.
                Some(last) if last.starts_with("break=") && !piece.contains('=') => *last += &format!(",{piece}"),
                _ => parts.push(piece.into()),
            }
        }
        let mut request = Self { text: text.into(), assignments: Vec::new(), breakages: Vec::new() };
        let mut config = config.clone();
        for part in parts {
            match part.strip_prefix("break=") {
                Some("none") => Ok(()),
                Some(fault) => fault.parse().map(|fault| request.breakages.push(fault)),
                None => config.assign(&part).map(|()| request.assignments.push(part.clone())),
            }
            .map_err(|cause| Error::Input(format!("variant `{text}`: {cause}")))?;
        }
        Ok(request)
    }

    /// Every variant starts from what any variant's fault needs, so that they differ by the fault alone.
    pub fn prepare(&self, defaults: Settings) -> Settings {
        Breakage::prepare_all(&self.breakages, defaults)
    }

    pub fn resolve(&self, lab: &mut Lab) -> Result<Variant> {
        let mut chosen = lab.host.settings().clone();
        self.assignments.iter().try_for_each(|assignment| chosen.assign(assignment))?;
        let (settings, edits) =
            break_with(&self.breakages, chosen.clone(), |_| chosen.clone(), lab.host.device.abilities())?;
        let forced = settings.changes_from(&chosen);
        let mut variant = Variant { edits, ..lab.variant(&self.text, settings)? };
        if !forced.is_empty() {
            variant.notes.push(format!("its fault also needs {}", forced.join(" ")));
        }
        Ok(variant)
    }
}
