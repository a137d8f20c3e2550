//! Carries out the panel's changes to the edits. All but this file works without a GPU.

mod history;
mod workbench;

pub use workbench::{EditBench, Surroundings};

use super::requests::Requests;
use crate::engine::Engine;
use crate::settings::Settings;
use crate::ui::{EditAction, EditingState};

/// What editing remembers from frame to frame.
#[derive(Default)]
pub struct Editing(EditBench);

impl Editing {
    /// Takes note of what is running, whoever chose it.
    pub fn follow(&mut self, engine: &Engine, requests: &Requests) {
        self.0.follow(engine.settings(), engine.edits(), engine.device().capabilities(), &requests.displaced);
    }

    pub fn state<'a>(&'a self, engine: &'a Engine) -> EditingState<'a> {
        self.0.state(engine.planned().map_or(&[], |planned| &planned.obstacles))
    }

    pub fn apply(&mut self, action: EditAction, engine: &mut Engine, requests: &mut Requests) {
        let mut settings = requests.settings.take().unwrap_or_else(|| engine.settings().clone());
        let edits = self.0.apply(action, &mut settings, &mut surroundings(engine, requests));
        if settings == *engine.settings() {
            engine.set_edits(edits);
        } else {
            (requests.settings, requests.edits) = (Some(settings), Some(edits));
        }
    }

    pub fn has_shelved_edits(&self) -> bool {
        self.0.has_shelved_edits()
    }

    /// Solved exercises stay so in every scene.
    pub fn take_progress_from(&mut self, other: &mut Self) {
        self.0.solved = std::mem::take(&mut other.0.solved);
    }

    /// The settings and the edits that a config is to keep. With no list, it keeps the edits that it has.
    pub fn to_save(&self, engine: &Engine, requests: &mut Requests) -> (Settings, Option<Vec<String>>) {
        self.0.to_save(engine.settings(), &surroundings(engine, requests))
    }
}

fn surroundings<'a>(engine: &'a Engine, requests: &'a mut Requests) -> Surroundings<'a> {
    Surroundings {
        device: engine.device().capabilities(),
        config: &requests.config,
        displaced: &mut requests.displaced,
    }
}
