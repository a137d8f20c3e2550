//! A change from one way of running the frame to another.

use crate::engine::planning::steady_state;
use crate::engine::scaled;
use crate::experiment::variant::Variant;
use crate::gpu::info::Capabilities;
use crate::scene::Output;
use crate::settings::{DECLARATIONS, Declaration, Domain, Settings};
use crate::spelling::{listed, shortened};
use crate::sync::checker;
use crate::sync::edit::Edit;

/// All that decides a frame's calls.
#[derive(Clone, Debug, PartialEq)]
pub struct FrameSetup {
    pub settings: Settings,
    pub edits: Vec<Edit>,
}

/// The two sides of a question. The window's size and vsync belong to neither.
#[derive(Clone, Debug, PartialEq)]
pub struct Switchover {
    pub before: FrameSetup,
    pub after: FrameSetup,
}

impl FrameSetup {
    /// Whether its edits leave the checker with something to object to.
    pub fn is_hazardous(&self, device: &Capabilities) -> bool {
        let is_sound = || {
            let (_, planned) = steady_state(&self.settings, device, &Output::default(), &self.edits).ok()?;
            Some(checker::check(&planned.described).ok()?.is_empty())
        };
        !self.edits.is_empty() && is_sound() != Some(true)
    }
}

impl Switchover {
    pub fn new(mut before: FrameSetup, after: FrameSetup) -> Self {
        (before.settings.size, before.settings.vsync) = (after.settings.size, after.settings.vsync);
        Self { before, after }
    }

    /// The settings that differ, but for those of a config's passes.
    pub fn settings(&self) -> impl Iterator<Item = &'static Declaration> {
        DECLARATIONS.iter().filter(|declared| declared.get(&self.before.settings) != declared.get(&self.after.settings))
    }

    pub fn changes_edits(&self) -> bool {
        self.before.edits != self.after.edits
    }

    /// Whether it changes more than amounts of work, whose effect on the time is no question.
    pub fn throws_a_switch(&self) -> bool {
        self.changes_edits() || self.settings().any(|declared| !matches!(declared.domain, Domain::Count { .. }))
    }

    /// `Barrier masks: precise to full`. It never says what an edit is, which may be an exercise.
    pub fn title(&self) -> String {
        let (before, after) = (&self.before.settings, &self.after.settings);
        let passes = after.passes.iter().zip(&before.passes).filter(|(new, old)| new != old).map(|(new, _)| &*new.name);
        let names: Vec<_> = self.settings().map(|declared| declared.label).chain(passes).collect();
        let is_same_frame = before.resources == after.resources
            && before.passes.iter().map(|it| &it.name).eq(after.passes.iter().map(|it| &it.name));
        match (self.settings().next(), names.len()) {
            _ if !is_same_frame => "One scene against another".into(),
            (_, 0) if !self.changes_edits() => "The same settings".into(),
            (_, 0) if self.after.edits.is_empty() => "Back to the planner's frame".into(),
            (_, 0) if self.before.edits.is_empty() => "Edited frame against the planner's".into(),
            (_, 0) => "Other edits".into(),
            (Some(only), 1) if !self.changes_edits() => {
                let [old, new] = [before, after].map(|side| shortened(&only.get(side).replace('_', " "), 16));
                format!("{}: {old} to {new}", only.label)
            }
            _ => listed(names.into_iter().chain(self.changes_edits().then_some("the edits")), 2),
        }
    }

    /// A word or two for the mark on the plot.
    pub fn mark(&self) -> String {
        let assignments = self.after.settings.changes_from(&self.before.settings);
        match (&assignments[..], self.settings().next()) {
            _ if self.changes_edits() => "edit".into(),
            ([_], Some(only)) => {
                shortened(&format!("{} {}", only.label, only.get(&self.after.settings).replace('_', " ")), 28)
            }
            ([of_pass], None) => shortened(&of_pass.replace(['=', '_'], " "), 20),
            _ => "settings".into(),
        }
    }

    /// Both sides, each named as `compare` would take it, with this `share` of their work.
    pub fn variants(&self, share: f64) -> [Variant; 2] {
        [(&self.before, &self.after), (&self.after, &self.before)].map(|(own, other)| {
            let mut names = own.settings.changes_from(&other.settings);
            names.extend(self.changes_edits().then(|| if own.edits.is_empty() { "planned" } else { "edited" }.into()));
            let name = if names.is_empty() { "the same settings".into() } else { names.join(",") };
            let settings = if share < 1.0 { scaled(&own.settings, share) } else { own.settings.clone() };
            Variant { edits: own.edits.clone(), ..Variant::new(name, settings) }
        })
    }
}
