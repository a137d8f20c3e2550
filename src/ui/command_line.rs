//! The lab's state as a command line.

use crate::engine::breaking::spell;
use crate::gpu::info::{Capabilities, DeviceKind};
use crate::scene::breakage::Breakage;
use crate::settings::Settings;
use crate::settings::config::Config;
use crate::spelling;
use crate::sync::edit::Edit;

/// A command that starts a lab with these settings and edits, and the same work on any device. An edit that changes
/// nothing under these settings is left out, since `--break` would refuse it.
pub fn command_line(config: &Config, settings: &Settings, edits: &[Edit], device: &Capabilities) -> String {
    spelling::command_line("synclab run".into(), run_options(config, settings, edits, device).into_iter())
}

/// The options of that command, each with its value.
pub fn run_options(
    config: &Config,
    settings: &Settings,
    edits: &[Edit],
    device: &Capabilities,
) -> Vec<(&'static str, String)> {
    let by_name = |(edit, picked): (&Edit, Result<Breakage, _>)| match Breakage::of(edit) {
        Breakage::Named(fault) if fault.why_unsupported(device).is_none() => {
            picked.ok().map(|_| Breakage::Named(fault))
        }
        _ => picked.ok(),
    };
    let mut breakages: Vec<_> = edits.iter().zip(spell(edits, settings, device)).filter_map(by_name).collect();
    // A named fault brings settings of its own, and these defaults depend on the device or on --frames.
    let defaults = Settings { particles: 0, size: [0; 2], sim_work: None, ..Settings::default() };
    let prepared = Breakage::prepare_all(&breakages, defaults);
    // The file is needed only for its passes.
    let file = config.origin.as_ref().filter(|_| !settings.passes.is_empty());
    if file.is_some() && breakages.is_empty() && !config.edits().is_empty() {
        breakages.push(Breakage::Nothing);
    }
    let base = if file.is_some() { config.file_over(prepared) } else { prepared };
    // A window on a software device would split its one queue unasked.
    let is_native = device.kind == DeviceKind::Software && !device.has_async_queue();
    let queues = device.emulated_compute_queue.then_some("split").or(is_native.then_some("native"));
    (file.map(|file| ("--config", file.clone())).into_iter())
        .chain(settings.changes_from(&base).into_iter().map(|change| ("--set", change)))
        .chain(breakages.iter().map(|breakage| ("--break", breakage.to_string())))
        .chain(queues.map(|queues| ("--queues", queues.into())))
        .collect()
}
