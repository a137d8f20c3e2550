//! One side of a comparison, and what it asks of the GPU.

use crate::engine::planning::steady_state;
use crate::error::Result;
use crate::gpu::info::Capabilities;
use crate::gpu::work::{ARGUMENTS, Work};
use crate::scene::Output;
use crate::scene::frame::DeclaredResource;
use crate::settings::{Settings, Timing};
use crate::spelling::one_line;
use crate::sync::edit::Edit;
use crate::sync::plan::Plan;

/// Settings and edits to be measured, under a name.
#[derive(Clone)]
pub struct Variant {
    pub name: String,
    /// The settings in effect, with a number for each `auto`, so that no block calibrates.
    pub settings: Settings,
    pub edits: Vec<Edit>,
    /// Remarks on what runs differently than asked.
    pub notes: Vec<String>,
}

impl Variant {
    pub fn new(name: impl Into<String>, settings: Settings) -> Self {
        Self { name: one_line(&name.into()), settings, edits: Vec::new(), notes: Vec::new() }
    }

    /// Otherwise the instruments' cost is what sets them apart.
    pub fn have_same_instruments(variants: &[Self]) -> bool {
        let instruments = |variant: &Self| (variant.settings.tags, variant.settings.timing);
        variants.iter().all(|it| instruments(it) == instruments(&variants[0]))
    }

    /// The same variant with no instrument in its shaders. The timestamps at the ends of its submits stay, as the stopwatch.
    pub fn without_instruments(&self) -> Self {
        let timing = if self.settings.timing == Timing::Off { Timing::Off } else { Timing::Frame };
        Self { settings: Settings { tags: false, timing, ..self.settings.clone() }, ..self.clone() }
    }

    pub fn fingerprint(&self, device: &Capabilities) -> Result<Fingerprint> {
        let (frame, planned) = steady_state(&self.settings, device, &Output::default(), &self.edits)?;
        Ok(Fingerprint {
            // The flag is for the checker. What it saves shows in the barriers.
            plan: Plan { maintenance9: false, ..Plan::clone(&planned.submitted) },
            resources: frame.resources.raw,
            work: frame.jobs.into_iter().map(|job| (job.work, job.defines, job.arguments)).collect(),
            constants: (self.settings.tags, self.settings.timing, self.settings.seed),
        })
    }
}

/// Variants with equal fingerprints send the GPU the same commands.
#[derive(PartialEq)]
pub struct Fingerprint {
    pub plan: Plan,
    pub resources: Vec<DeclaredResource>,
    work: Vec<(Work, Defines, [u32; ARGUMENTS])>,
    constants: (bool, Timing, u32),
}

type Defines = Vec<(String, String)>;
