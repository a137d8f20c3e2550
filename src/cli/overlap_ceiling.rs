//! What `plan` says of a frame's possible overlap, from the costs that its config states.

use crate::error::Result;
use crate::gpu::info::Capabilities;
use crate::scene::{self, Output, placement};
use crate::settings::{Scene, Settings};
use crate::sync::model::ceiling::ceiling;
use crate::sync::model::simulation::frame_ms_range;
use serde::Serialize;

/// The limits of a frame, and where its schedule stands between them.
#[derive(Serialize)]
pub struct OverlapCeiling {
    serial_ms: f64,
    least_ms: f64,
    critical_path: Vec<String>,
    critical_path_ms: f64,
    /// This schedule's frame time if overlap is free, and if it gains nothing.
    predicted_ms: [f64; 2],
    #[serde(skip)]
    pub text: String,
}

impl OverlapCeiling {
    /// Empty for the lab's own scenes.
    pub fn why_none(settings: &Settings) -> String {
        let costless = settings.passes.iter().find(|pass| !pass.has_cost()).filter(|_| settings.scene == Scene::None);
        costless.map(|pass| format!("There is no ceiling, since `{}` has no cost_ms.", pass.name)).unwrap_or_default()
    }

    /// Nothing unless every pass states its cost. Only `advise` can know those of the lab's own scenes.
    pub fn of(settings: &Settings, device: &Capabilities) -> Result<Option<Self>> {
        if settings.scene != Scene::None
            || settings.passes.is_empty()
            || !settings.passes.iter().all(|it| it.has_cost())
        {
            return Ok(None);
        }
        let frame = scene::declare(settings, device, &Output::default())?;
        let ((model, schedule), names) = (placement::model(&frame), placement::pass_names(&frame));
        let (limits, [best, worst]) = (ceiling(&model, settings.frames_in_flight), frame_ms_range(&model, &schedule));
        let (serial_ms, least_ms) = (limits.serial_ms, limits.least_ms);
        let text = format!(
            "By their stated costs, the passes take {serial_ms:.2} ms one after another.\n{}\n\
             No schedule can beat {least_ms:.2} ms ({:.2}x), which is set by {}.\n\
             These queues and this order would take from {best:.2} ms, if overlap is free, to {worst:.2} ms, if it gains nothing.",
            limits.critical_path_sentence(&names),
            serial_ms / least_ms,
            limits.limit
        );
        let critical_path = limits.critical_path.iter().map(|&pass| names[pass].clone()).collect();
        let critical_path_ms = limits.critical_path_ms;
        Ok(Some(Self { serial_ms, least_ms, critical_path, critical_path_ms, predicted_ms: [best, worst], text }))
    }
}
