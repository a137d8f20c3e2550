//! The running scene and those that were left for it, each with all that the user has done in it.

use super::editing::Editing;
use super::requests::Requests;
use crate::answers::SceneRequest;
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::gpu::info::Capabilities;
use crate::settings::Settings;
use crate::settings::config::ConfigSaver;
use crate::settings::displaced::Displaced;
use crate::sync::edit::Edit;
use std::path::Path;

/// Every scene that the user could want again.
#[derive(Default)]
pub struct SceneKeeper {
    pub running: SceneState,
    /// Where "Back to my scene" leads, the latest last.
    way_back: Vec<KeptScene>,
    /// Those that were left with unsaved changes, and wait to be opened again.
    unsaved: Vec<KeptScene>,
}

/// What belongs to a scene and is not the engine's to know.
#[derive(Default)]
pub struct SceneState {
    /// The preset or config, if it was entered from the window.
    pub name: Option<String>,
    pub editing: Editing,
    pub saver: ConfigSaver,
    /// A preset is only a detour, to which no way leads back.
    is_preset: bool,
    /// The edits that it began with, or was last saved with. Absent until its first frame.
    saved_edits: Option<Vec<Edit>>,
}

/// What the engine runs of a scene.
pub struct SceneRun {
    settings: Settings,
    edits: Vec<Edit>,
    displaced: Displaced,
}

struct KeptScene {
    state: SceneState,
    run: SceneRun,
}

impl SceneKeeper {
    /// To be called before each frame.
    pub fn follow(&mut self, engine: &Engine, requests: &Requests) {
        let scene = &mut self.running;
        if scene.saved_edits.is_none() {
            scene.saver = ConfigSaver::new(requests.config.clone(), &requests.displaced.put_back(engine.settings()));
            scene.saved_edits = Some(engine.edits().to_vec());
        }
        scene.editing.follow(engine, requests);
    }

    pub fn enter(&mut self, request: &SceneRequest, engine: &mut Engine, requests: &mut Requests) -> Result<()> {
        let SceneRequest { config, settings, edits, displaced, against } = request.clone();
        let run = SceneRun { settings, edits, displaced }.start(engine, requests)?;
        let (name, saver) = (config.origin.clone(), ConfigSaver::new(config, engine.settings()));
        self.go_on_to(SceneState { name, saver, is_preset: against.is_some(), ..SceneState::default() }, run, requests);
        Ok(())
    }

    /// Enters the config or the preset of this name as it was left, if that was with unsaved changes. Its file is not
    /// read, since that may no longer open. Returns whether there was one.
    pub fn resume(&mut self, name: &str, engine: &mut Engine, requests: &mut Requests) -> Result<bool> {
        let is_it =
            |kept: &KeptScene| kept.state.name.as_deref() == Some(name) || kept.state.saver.is_origin(Path::new(name));
        let Some(place) = self.unsaved.iter().rposition(is_it) else { return Ok(false) };
        let run = self.unsaved[place].run.start(engine, requests)?;
        let next = self.unsaved.remove(place).state;
        self.go_on_to(next, run, requests);
        Ok(true)
    }

    /// Returns the name of the scene that was left, if it has unsaved changes.
    pub fn go_back(&mut self, engine: &mut Engine, requests: &mut Requests) -> Result<Option<String>> {
        let Some(kept) = self.way_back.last() else { return Ok(None) };
        let run = kept.run.start(engine, requests)?;
        let next = self.way_back.pop().expect("it has just been started").state;
        let left = self.exchange(next, run, requests);
        Ok(self.keep_if_unsaved(left))
    }

    pub fn save(&mut self, path: &Path, engine: &Engine, requests: &mut Requests) -> Result<()> {
        let SceneState { editing, saver, saved_edits, .. } = &mut self.running;
        if let Some(obstacle) = editing.state(engine).obstacles.iter().flatten().next() {
            let why = "a config with an edit that is not made would not open";
            return Err(Error::Input(format!(
                "Nothing was saved: {why}, and {obstacle}. Take that edit back, or the switch."
            )));
        }
        let own;
        (own, saver.edits) = editing.to_save(engine, requests);
        saver.save(path, &own, engine.device().capabilities())?;
        (requests.config, *saved_edits) = (saver.config.clone(), Some(engine.edits().to_vec()));
        Ok(())
    }

    /// Takes every scene from the device `old` to that of `engine`, and goes on with `run` there.
    pub fn change_device(
        &mut self,
        mut run: SceneRun,
        old: &Capabilities,
        engine: &mut Engine,
        requests: &mut Requests,
    ) -> Result<()> {
        let kept = self.way_back.iter_mut().chain(&mut self.unsaved).map(|kept| (&mut kept.state, &mut kept.run));
        for (state, run) in kept.chain([(&mut self.running, &mut run)]) {
            run.settings = state.saver.change_device(&run.settings, old, engine.device().capabilities())?;
        }
        requests.config = self.running.saver.config.clone();
        run.start(engine, requests).map(drop)
    }

    fn go_on_to(&mut self, next: SceneState, run: SceneRun, requests: &mut Requests) {
        match self.exchange(next, run, requests) {
            left if left.state.is_preset => _ = self.keep_if_unsaved(left),
            left => self.way_back.push(left),
        }
    }

    /// `run` is what the scene that is left ran as.
    fn exchange(&mut self, next: SceneState, run: SceneRun, requests: &mut Requests) -> KeptScene {
        requests.config = next.saver.config.clone();
        let mut state = std::mem::replace(&mut self.running, next);
        self.running.editing.take_progress_from(&mut state.editing);
        KeptScene { state, run }
    }

    /// Throwing switches is what a preset is for, so only edits count there. Returns the name of what is kept.
    fn keep_if_unsaved(&mut self, left: KeptScene) -> Option<String> {
        let KeptScene { state, run } = &left;
        let has_other_settings = !state.is_preset && state.saver.has_changes(&run.displaced.put_back(&run.settings));
        let has_other_edits = state.saved_edits.as_ref() != Some(&run.edits) || state.editing.has_shelved_edits();
        let name = state.name.clone().filter(|_| has_other_settings || has_other_edits);
        self.unsaved.extend(name.is_some().then_some(left));
        name
    }
}

impl SceneRun {
    pub fn of(engine: &Engine, requests: &Requests) -> Self {
        let (settings, edits) = (engine.settings().clone(), engine.edits().to_vec());
        Self { settings, edits, displaced: requests.displaced.clone() }
    }

    /// Returns what ran until now. If the settings do not fit, all stays as it was.
    fn start(&self, engine: &mut Engine, requests: &mut Requests) -> Result<Self> {
        let before = Self::of(engine, requests);
        engine.apply(&Settings { size: engine.settings().size, ..self.settings.clone() })?;
        engine.set_edits(self.edits.clone());
        // Hearing of the settings makes the window prepare the new scene's switches.
        (requests.settings, requests.displaced) = (Some(engine.settings().clone()), self.displaced.clone());
        Ok(before)
    }
}
