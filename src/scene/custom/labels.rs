//! Gives each of a config's passes and images a label that nothing else in the frame has.
//!
//! A name that the scene uses gets `own` before it. A made-up label that the config also uses gets `'` after it.

use crate::gpu::memory::Format;
use crate::scene::frame::{Frame, Pixels};
use crate::scene::{self, Output, PICTURE, numbered};
use crate::settings::Settings;
use std::collections::HashSet;

/// The labels of one frame. Passes and resources may share a label, so each kind has a set of its own.
pub struct Labels {
    passes: LabelSet,
    resources: LabelSet,
}

#[derive(Default)]
struct LabelSet {
    /// Those of the lab's own passes or resources.
    reserved: HashSet<String>,
    /// The names in the config, which come before any made-up label.
    stated: HashSet<String>,
    given: HashSet<String>,
}

impl Labels {
    /// The labels are the same with a window and without, so the scene is declared for both to learn its names.
    pub fn beside_the_scene(frame: &Frame) -> Self {
        let own = &frame.settings.passes;
        let (mut passes, mut resources) = (LabelSet::default(), LabelSet::default());
        passes.stated.extend(own.iter().map(|pass| pass.name.clone()));
        resources.stated.extend(own.iter().flat_map(|pass| pass.writes.clone()));

        let bare = Settings { passes: Vec::new(), ..frame.settings.clone() };
        let headless = Output { hash_state: true, read_back: Some(PICTURE), ..Output::default() };
        let atlas = Some(Pixels(Default::default()));
        let windowed = Output { window: Some(Format::B8G8R8A8_UNORM), atlas, ..Output::default() };
        for lab in [headless, windowed].iter().flat_map(|output| scene::declare(&bare, &frame.device, output)) {
            passes.reserved.extend(lab.jobs.iter().map(|job| job.task.name.to_string()));
            resources.reserved.extend(lab.resources.iter().map(|declared| declared.description.name.to_string()));
        }
        // What the engine calls the temporary resources of its set-up passes.
        let temporary = |name: &String| [format!("old {name}"), format!("{name} pixels")];
        let temporaries: Vec<_> = resources.reserved.iter().chain(&resources.stated).flat_map(temporary).collect();
        resources.reserved.extend(temporaries);
        passes.reserved.extend(resources.reserved.iter().map(|name| format!("upload {name}")));
        Self { passes, resources }
    }

    /// For instance `index` of a `[[pass]]` table.
    pub fn pass(&mut self, name: &str, index: usize) -> String {
        let label = numbered(name, index);
        // The engine makes these for any resource: see `poison` and `carry_over`, and `clear_by_commands`.
        let starts = |prefix| label.starts_with(prefix);
        let like_the_engines = ((starts("poison ") || starts("carry over ")) && label.contains(" #"))
            || (starts("clear ") && label.contains(" for "));
        let is_stated = index == 0 && !like_the_engines;
        self.passes.give(if like_the_engines { format!("own {label}") } else { label }, is_stated)
    }

    /// For image `index` of those that the config calls `name`.
    pub fn image(&mut self, name: &str, index: usize) -> String {
        self.resources.give(numbered(name, index), index == 0)
    }

    /// For a resource that only one pass uses, and the config does not name.
    pub fn private_resource(&mut self, pass: &str, purpose: &str) -> String {
        self.resources.give(format!("{pass} {purpose}"), false)
    }
}

impl LabelSet {
    fn give(&mut self, mut label: String, is_stated: bool) -> String {
        if self.reserved.contains(&label) {
            label.insert_str(0, "own ");
        } else if is_stated {
            return label;
        }
        while self.reserved.contains(&label) || self.stated.contains(&label) || !self.given.insert(label.clone()) {
            label.push('\'');
        }
        label
    }
}
