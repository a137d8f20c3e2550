//! Writes a twin as a config, with comments that say what was guessed.

use super::{Twin, TwinPass};
use crate::settings::config::to_toml;
use crate::settings::custom::{Bound, PassKind};
use crate::settings::{DECLARATIONS, Group, Settings};
use crate::spelling::one_line;
use toml_edit::DocumentMut;

const INTRODUCTION: &str = "\
# The names, costs and dependencies are the recording's. The schedule is a prediction; async=off runs it on one queue.
# Guessed: each `bound`, which a GPU profiler can tell you, and frames_in_flight.
# Each buffer only carries dependencies. It stands for the parts of buffers and images that passes use alike.
# Refine it, and give it to `synclab advise --config`, which then measures a schedule for it.
";

/// `settings` are the twin's own, under some schedule.
pub fn to_config(twin: &Twin, settings: &Settings, origin: &str) -> String {
    let (mut document, default): (DocumentMut, _) =
        (to_toml(settings).parse().expect("what the lab writes is TOML"), Settings::default());
    for declared in DECLARATIONS.iter().filter(|it| it.get(settings) == it.get(&default)) {
        if declared.group != Group::Placement && declared.key != "frames_in_flight" {
            document.remove(declared.key);
        }
    }
    let tables = document["pass"].as_array_of_tables_mut().expect("a twin has passes");
    for (table, pass) in tables.iter_mut().zip(&twin.passes) {
        table.retain(|key, value| {
            !["count", "async", "work"].contains(&key) && value.as_array().is_none_or(|it| !it.is_empty())
        });
        table.decor_mut().set_prefix(remarks(pass).fold("\n".to_string(), |all, remark| format!("{all}# {remark}\n")));
    }
    let (origin, device) = (one_line(origin), one_line(&twin.timing.device));
    format!("# A twin of a typical frame of {origin}, which was recorded on {device}.\n{INTRODUCTION}{document}")
}

fn remarks(pass: &TwinPass) -> impl Iterator<Item = String> {
    let bounds: Vec<_> = pass.bounds.iter().map(ToString::to_string).collect();
    let bound = match pass.bounds {
        [Bound::Occupancy] => "`bound` is guessed from its few workgroups.".into(),
        [Bound::Bandwidth] => "It stands for a copy of an image, which not every transfer queue can do.".into(),
        [_] => "`bound` is guessed from its many workgroups, and the little memory that they reach.".into(),
        _ => format!("`bound` is a guess. It could be any of: {}.", bounds.join(", ")),
    };
    [
        (pass.members.len() > 1)
            .then(|| format!("It stands for {} passes that follow each other.", pass.members.len())),
        (pass.kind != PassKind::Copy).then_some(bound),
        pass.pin.map(|why| format!("It is pinned, since {why}.")),
    ]
    .into_iter()
    .flatten()
}
