//! Which values a device cannot honour, and why.

use super::table::{DECLARATIONS, Renderer, Settings};
use super::value::Domain;
use crate::gpu::info::Capabilities;

/// Why `key` cannot have `value` on this device.
pub fn why_unsupported(key: &str, value: &str, device: &Capabilities) -> Option<&'static str> {
    let one_queue = !device.has_async_queue();
    Some(match (key, value) {
        ("async", "on") | ("async_work", "bloom" | "all") if one_queue => {
            "this device has one queue, so there is no second one to submit to"
        }
        ("sharing" | "image_sharing", "concurrent")
        | ("release", "lazy")
        | ("transfer", "maintenance8" | "maintenance9")
            if !device.has_two_families() =>
        {
            "this device has one queue family for the lab, so ownership never changes"
        }
        ("transfer", "maintenance8") if !device.maintenance8 => "this device lacks VK_KHR_maintenance8",
        ("transfer", "maintenance9") if !device.maintenance9 => "this device lacks VK_KHR_maintenance9",
        ("uploads", "transfer") if device.transfer_queue().is_none() => "this device has no transfer-only family",
        ("uploads", "transfer") if !device.transfer_timestamps => "this device cannot time its transfer queue",
        ("events", "on") if !device.events => {
            "this portability-subset device lacks the events feature, or, as MoltenVK does, drops their barriers"
        }
        ("tags", "on") if !device.raster_stores => "this device's vertex or fragment shaders cannot write counters",
        ("timing", "frame" | "passes") if device.timestamp_bits == 0 => "a queue of this device has no timestamps",
        _ => return None,
    })
}

impl Settings {
    /// These settings as the device will run them, and a note on each that had to change.
    pub fn in_effect(&self, device: &Capabilities) -> (Self, Vec<String>) {
        let (mut settings, mut notes) = (self.clone(), Vec::new());
        for declared in DECLARATIONS {
            let (key, value) = (declared.key, declared.get(self));
            if let (Some(why), Domain::Choice(choices)) = (why_unsupported(key, &value, device), declared.domain)
                && let Some(instead) = choices.iter().find(|choice| why_unsupported(key, choice, device).is_none())
            {
                (declared.set)(&mut settings, instead);
                notes.push(format!("{key}={value} runs as {instead}: {why}"));
            }
        }
        if let Some(why) = why_unsupported("uploads", "transfer", device)
            && self.on_transfer.names().is_some_and(|names| !names.is_empty())
        {
            notes.push(format!("on_transfer moves nothing: {why}"));
        }
        if settings.renderer == Renderer::Sprites && settings.sprite_px > device.max_point_size {
            settings.sprite_px = device.max_point_size;
            notes.push(format!(
                "sprite_px={} runs as {}: this device's largest point",
                self.sprite_px, settings.sprite_px
            ));
        }
        (settings, notes)
    }
}
