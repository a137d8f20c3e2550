//! Variants as the command line asks for them.

use super::switch::Switch;
use crate::engine::breaking::break_with;
use crate::error::{Error, Result};
use crate::experiment::series::Series;
use crate::experiment::variant::Variant;
use crate::scene::breakage::Breakage;
use crate::settings::Settings;
use crate::settings::config::Config;

/// A variant as the user spelled it, before a device has said what it will run as.
pub struct VariantRequest {
    text: String,
    assignments: Vec<String>,
    breakages: Vec<Breakage>,
}

impl VariantRequest {
    /// Checks all that can be checked without a device.
    pub fn parse(text: &str, config: &Config) -> Result<Self> {
        let refusal = |cause: Error| cause.concerning(format_args!("variant `{text}`"));
        let mut request = Self { text: text.into(), assignments: Vec::new(), breakages: Vec::new() };
        let mut config = config.clone();
        for switch in Switch::parse_list(text, &config.over(Settings::default()).passes).map_err(refusal)? {
            match switch {
                Switch::Set(assignment) => {
                    config.assign(&assignment).map_err(refusal)?;
                    request.assignments.push(assignment);
                }
                Switch::Break(breakage) => request.breakages.push(breakage),
            }
        }
        Ok(request)
    }

    /// Every variant starts from what any variant's fault needs, so that they differ by the fault alone.
    pub fn prepare(&self, defaults: Settings) -> Settings {
        Breakage::prepare_all(&self.breakages, defaults)
    }

    pub fn resolve(&self, series: &mut Series) -> Result<Variant> {
        let mut chosen = series.host.settings().clone();
        self.assignments.iter().try_for_each(|assignment| chosen.assign(assignment))?;
        if self.breakages.is_empty() {
            return series.variant(&self.text, chosen);
        }
        let (settings, edits) =
            break_with(&self.breakages, chosen.clone(), |_| chosen.clone(), series.host.device().capabilities())?;
        let forced = settings.changes_from(&chosen);
        let mut variant = series.variant_with(&self.text, settings, edits)?;
        if !forced.is_empty() {
            variant.notes.push(format!("its fault also needs {}", forced.join(" ")));
        }
        Ok(variant)
    }
}
