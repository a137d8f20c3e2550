//! From `--break` and a config's `break` to settings and edits, and from edits back to that spelling.

use super::planning::UneditedPlan;
use crate::error::{Error, Result};
use crate::gpu::info::Capabilities;
use crate::scene::breakage::Breakage;
use crate::scene::{self, Output, placement};
use crate::settings::Settings;
use crate::settings::config::Config;
use crate::spelling::one_line;
use crate::sync::edit::{Edit, Editor, Obstacle};
use crate::sync::plan::Plan;
use crate::sync::strategy::QueueLayout;

/// The settings and edits that a config gives over `defaults`. Any `breakages` take the place of its own edits.
pub fn configure(
    config: &Config,
    breakages: &[Breakage],
    defaults: Settings,
    device: &Capabilities,
) -> Result<(Settings, Vec<Edit>)> {
    let choose = |base| as_assigned(config, base, device);
    if !breakages.is_empty() {
        return break_with(breakages, defaults, choose, device);
    }
    let refusal = |index: usize, why: String| {
        let (line, edit) = &config.edits()[index];
        refusal_in(config, *line, format!("the edit `{edit}` does not apply: {why}. It can be changed, or taken out"))
    };
    resolve(&breakages_of(config)?, defaults, choose, device, refusal)
}

/// A switch of the command line comes later than the file's lists, and can take passes out of the frame that they name.
fn as_assigned(config: &Config, base: Settings, device: &Capabilities) -> Settings {
    let (written, assigned) = (config.file_over(base.clone()), config.over(base));
    if written == assigned || written.name_lists().iter().all(|(_, list)| list.names().is_none()) {
        return assigned;
    }
    match [&assigned, &written].map(|it| scene::declare(&it.clone().in_effect(device).0, device, &Output::default())) {
        [Ok(frame), Ok(earlier)] => placement::without_removed_names(&frame, &earlier, assigned),
        // What is wrong with the frame that runs is told when it is declared for that.
        _ => assigned,
    }
}

/// A config's own edits, checked as far as they can be without a frame.
pub fn breakages_of(config: &Config) -> Result<Vec<Breakage>> {
    let parse = |(line, edit): &(usize, String)| edit.parse().map_err(|cause| refusal_in(config, *line, cause));
    config.edits().iter().map(parse).collect()
}

fn refusal_in(config: &Config, line: usize, cause: impl std::fmt::Display) -> Error {
    Error::Input(one_line(&format!("{}:{line}: {cause}", config.origin.as_deref().unwrap_or_default())))
}

/// The settings and edits for `breakages`. `choose` applies the user's own choices, which stand over what a named fault
/// needs for as long as the fault's dependency is still there.
pub fn break_with(
    breakages: &[Breakage],
    defaults: Settings,
    choose: impl Fn(Settings) -> Settings,
    device: &Capabilities,
) -> Result<(Settings, Vec<Edit>)> {
    let refusal = |index: usize, why| Error::Input(format!("--break {} cannot apply: {why}", breakages[index]));
    resolve(breakages, defaults, choose, device, refusal)
}

/// `refusal` is told which of the `breakages` cannot apply, and why.
fn resolve(
    breakages: &[Breakage],
    defaults: Settings,
    choose: impl Fn(Settings) -> Settings,
    device: &Capabilities,
    refusal: impl Fn(usize, String) -> Error,
) -> Result<(Settings, Vec<Edit>)> {
    for (index, breakage) in breakages.iter().enumerate() {
        if let Breakage::Named(fault) = breakage
            && let Some(why) = fault.why_unsupported(device)
        {
            return Err(refusal(index, why.into()));
        }
    }
    let chosen = choose(Breakage::prepare_all(breakages, defaults));
    if breakages.iter().all(|breakage| *breakage == Breakage::Nothing) {
        return Ok((chosen, Vec::new()));
    }
    if let Ok(edits) = edits_in(&*UneditedPlan::plan(&chosen, device)?, breakages) {
        return Ok((chosen, edits));
    }
    let needed = Breakage::prepare_all(breakages, chosen);
    let edits = edits_in(&*UneditedPlan::plan(&needed, device)?, breakages);
    match edits {
        Ok(edits) => Ok((needed, edits)),
        Err((index, why)) => Err(refusal(index, lack_of_queues(&breakages[..=index], &needed, device).unwrap_or(why))),
    }
}

/// The cause and the cure, if the `breakages` could be made on a device with a compute-only family.
fn lack_of_queues(breakages: &[Breakage], settings: &Settings, device: &Capabilities) -> Option<String> {
    let split = Capabilities { queues: QueueLayout::Split.queues(), ..device.clone() };
    let is_cure =
        !device.has_two_families() && edits_in(&*UneditedPlan::plan(settings, &split).ok()?, breakages).is_ok();
    let has = if device.has_async_queue() { "one queue family" } else { "one queue" };
    is_cure.then(|| format!("it needs a compute queue, and this device has {has}; run with `--queues split`"))
}

/// Fails with the first of the `breakages` that cannot be made, and why.
fn edits_in(plan: &Plan, breakages: &[Breakage]) -> Result<Vec<Edit>, (usize, String)> {
    let worded = |obstacle: &Obstacle| match obstacle {
        Obstacle::NoSuchDependency => format!("{obstacle}; `synclab plan --break none` lists those it has"),
        _ => obstacle.to_string(),
    };
    let (mut indices, mut edits) = (Vec::new(), Vec::new());
    for (index, breakage) in breakages.iter().enumerate().filter(|(_, breakage)| **breakage != Breakage::Nothing) {
        let edit = breakage.resolve(plan).map_err(|cause| (index, cause.to_string()))?;
        edits.push(edit.ok_or_else(|| (index, worded(&Obstacle::NoSuchDependency)))?);
        indices.push(index);
    }
    let obstacles = Editor::default().apply(plan.clone(), &edits).obstacles;
    let first = indices.into_iter().zip(obstacles).find_map(|(index, obstacle)| Some((index, worded(&obstacle?))));
    first.map_or(Ok(edits), Err)
}

/// Each edit as `--break` would find it under these settings, or what keeps it from being made there.
pub fn spell(edits: &[Edit], settings: &Settings, device: &Capabilities) -> Vec<Result<Breakage, Obstacle>> {
    let Some(plan) = edits.first().and_then(|_| UneditedPlan::plan(settings, device).ok()) else {
        return edits.iter().map(|edit| Ok(Breakage::of(edit))).collect();
    };
    let obstacles = Editor::default().apply(Plan::clone(&plan), edits).obstacles;
    let spelled = |(edit, obstacle): (_, Option<_>)| obstacle.map_or_else(|| Ok(Breakage::picked(edit, &plan)), Err);
    edits.iter().zip(obstacles).map(spelled).collect()
}

/// The edits that change anything under these settings, for a config's `break`.
pub fn spell_for_config(edits: &[Edit], settings: &Settings, device: &Capabilities) -> Vec<String> {
    spell(edits, settings, device).iter().flatten().map(ToString::to_string).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_between_queues_is_refused_on_one_queue_with_the_cause_and_the_cure() {
        let refusal = |layout, edit: &str| {
            let config = Config::parse("my.toml", &format!("break = ['{edit}']")).unwrap();
            configure(&config, &[], Settings::default(), &Capabilities::imagined(layout)).unwrap_err().to_string()
        };
        let of_wait = refusal(QueueLayout::One, "wait-at=render copy,simulate,particles:VERTEX_SHADER");
        assert!(of_wait.contains("has one queue; run with `--queues split`"), "{of_wait}");
        let of_release = refusal(QueueLayout::Same, "drop-release=render copy,simulate,particles");
        assert!(of_release.contains("has one queue family"), "{of_release}");
        assert!(refusal(QueueLayout::One, "drop=a,b,c").contains("no such dependency"));
    }
}
