//! What each action does to the edits, the settings and the exercise.

use super::history::{EditHistory, EditMoment, PlantedFault};
use crate::engine::breaking::{breakages_of, spell_for_config};
use crate::engine::exercise::Grade;
use crate::engine::planning::UneditedPlan;
use crate::gpu::info::Capabilities;
use crate::scene::breakage::Breakage;
use crate::scene::faults::{FAULTS, Fault};
use crate::settings::config::Config;
use crate::settings::displaced::Displaced;
use crate::settings::{DECLARATIONS, Group, Settings};
use crate::sync::edit::{Edit, Obstacle};
use crate::ui::{EditAction, EditingState, ExerciseState};

/// The edits with their history, and the user's progress through the exercises.
#[derive(Default)]
pub struct EditBench {
    history: EditHistory,
    /// Absent until the first frame.
    unedited: Option<UneditedPlan>,
    /// Of the present edits under the present settings, during an exercise.
    grade: Option<Grade>,
    /// The user's own settings when the scene began, with its work as it was calibrated.
    first: Option<Settings>,
    /// The user has changed the edits since then. Until that, a config's own list is not theirs to lose.
    has_revised: bool,
    set_by_fault: Vec<String>,
    hints: usize,
    shows_advice: bool,
    pub(super) solved: Vec<&'static Fault>,
}

/// What an action may need beside the settings.
pub struct Surroundings<'a> {
    pub device: &'a Capabilities,
    pub config: &'a Config,
    pub displaced: &'a mut Displaced,
}

impl EditBench {
    /// Takes note of what is running. The command line may have edited it, or an action may have been refused.
    pub fn follow(&mut self, settings: &Settings, edits: &[Edit], device: &Capabilities, displaced: &Displaced) {
        self.first.get_or_insert_with(|| displaced.put_back(settings));
        if self.history.present.edits != edits {
            // Edits that came all at once are undone one by one.
            let known = &self.history.present.edits;
            let first = if edits.starts_with(known) { known.len() + 1 } else { edits.len() };
            for edits in (first..=edits.len()).map(|count| &edits[..count]) {
                // An edit that merely equals a fault's has displaced no settings.
                let fault = FAULTS.iter().find(|fault| !displaced.is_empty() && edits.contains(&fault.edit()));
                let planted = fault.map(|fault| PlantedFault { fault, is_exercise: false, shelved: Vec::new() });
                self.history.step_to(EditMoment { edits: edits.to_vec(), planted, settings: None });
            }
            self.grade = None;
        }
        if self.unedited.as_ref().is_none_or(|unedited| unedited.settings != *settings || unedited.device != *device) {
            (self.unedited, self.grade) = (Some(UneditedPlan::new(settings, device)), None);
            self.set_by_fault = settings.changes_from(&displaced.put_back(settings));
        }
        let exercise = self.history.present.planted.as_ref().filter(|it| it.is_exercise && self.grade.is_none());
        if let Some((&PlantedFault { fault, .. }, unedited)) = exercise.zip(self.unedited.as_ref()) {
            let grade = unedited.get().and_then(|planned| Grade::of(fault, edits, planned).ok());
            if grade == Some(Grade::Minimal) && !self.solved.contains(&fault) {
                self.solved.push(fault);
            }
            (self.grade, self.shows_advice) = (grade.or(Some(Grade::FaultHidden)), false);
        }
    }

    pub fn state<'a>(&'a self, obstacles: &'a [Option<Obstacle>]) -> EditingState<'a> {
        let exercise = self.grade.as_ref().map(|grade| ExerciseState {
            grade,
            hints: self.hints,
            shows_advice: self.shows_advice,
        });
        EditingState {
            obstacles,
            unedited: self.unedited.as_ref(),
            fault: self.fault(),
            set_by_fault: &self.set_by_fault,
            exercise,
            solved: &self.solved,
            can_undo: self.history.can_undo(),
            can_redo: self.history.can_redo(),
            hides_fixes: self.grade.as_ref().is_some_and(|grade| *grade != Grade::Minimal),
        }
    }

    /// Changes `settings` to those that are to run next, and returns the edits to run with them.
    pub fn apply(&mut self, action: EditAction, settings: &mut Settings, around: &mut Surroundings) -> Vec<Edit> {
        let (before, own) = (self.history.present.clone(), around.displaced.put_back(settings));
        // Choosing a fault again brings back its settings, too.
        let plants = matches!(action, EditAction::Break(_) | EditAction::Practise(_));
        let plant = |fault: &'static Fault, is_exercise| EditMoment {
            edits: vec![fault.edit()],
            planted: Some(PlantedFault { fault, is_exercise, shelved: before.by_hand() }),
            settings: None,
        };
        let leaves_own_fault =
            action == EditAction::Leave && self.fault().is_some_and(|it| names_fault(around.config, it));
        let undoes_edit = action == EditAction::Undo && self.fault().is_none() && !before.edits.is_empty();
        self.has_revised |= leaves_own_fault
            || undoes_edit
            || matches!(action, EditAction::Revise(_) | EditAction::SetEdits(_) | EditAction::ResetToDefaults);
        match action {
            EditAction::Break(fault) => self.history.step_to(plant(fault, false)),
            EditAction::Practise(fault) => self.history.step_to(plant(fault, true)),
            EditAction::Leave => self.history.step_to(EditMoment { edits: before.by_hand(), ..EditMoment::default() }),
            EditAction::Revise(revision) => {
                if let Some(planned) = self.unedited.as_ref().and_then(UneditedPlan::get) {
                    self.history.step_to(EditMoment { edits: revision.of(&before.edits, planned), ..before.clone() });
                }
            }
            EditAction::SetEdits(edits) => self.history.step_to(EditMoment { edits, ..before.clone() }),
            EditAction::Undo => self.history.undo(&own),
            EditAction::Redo => self.history.redo(&own),
            EditAction::Hint => {
                self.give_hint();
                return before.edits;
            }
            EditAction::ResetToDefaults => {
                self.history.present.settings = Some(own.clone());
                self.history.step_to(EditMoment {
                    settings: Some(defaults(self.first.as_ref().unwrap_or(&own), around)),
                    ..EditMoment::default()
                });
            }
        }
        let restored = self.history.present.settings.take();
        if plants || restored.is_some() || self.fault() != before.planted.map(|planted| planted.fault) {
            // The window's size and vsync are not the frame's to choose.
            let own = Settings { size: settings.size, vsync: settings.vsync, ..restored.unwrap_or(own) };
            *settings = self.fault().map_or_else(|| own.clone(), |fault| fault.prepare(&own));
            *around.displaced = Displaced::default();
            around.displaced.note(&own, settings);
            self.hints = 0;
        }
        self.grade = None;
        self.history.present.edits.clone()
    }

    /// A fault is no part of the user's config, nor are its settings, until it has been edited by hand.
    pub fn to_save(&self, running: &Settings, around: &Surroundings) -> (Settings, Option<Vec<String>>) {
        let EditMoment { edits, planted, .. } = &self.history.present;
        let is_named = |edit: &Edit| matches!(Breakage::of(edit), Breakage::Named(_));
        let (settings, edits) = match planted {
            Some(_) if !edits.iter().all(is_named) => (running.clone(), edits),
            Some(planted) => (around.displaced.put_back(running), &planted.shelved),
            None => (around.displaced.put_back(running), edits),
        };
        let is_untouched = !self.has_revised && !around.config.edits().is_empty();
        let keeps_its_own =
            edits.is_empty() && (is_untouched || self.fault().is_some_and(|it| names_fault(around.config, it)));
        let spelled = (!keeps_its_own).then(|| spell_for_config(edits, &settings, around.device));
        (settings, spelled)
    }

    /// Whether edits by hand wait for a fault to be left.
    pub fn has_shelved_edits(&self) -> bool {
        self.history.present.planted.as_ref().is_some_and(|planted| !planted.shelved.is_empty())
    }

    fn fault(&self) -> Option<&'static Fault> {
        self.history.present.planted.as_ref().map(|planted| planted.fault)
    }

    fn give_hint(&mut self) {
        match (&self.grade, self.fault()) {
            (Some(Grade::NotMinimal { .. }), _) => self.shows_advice = true,
            (_, Some(fault)) => self.hints = fault.hints().len().min(self.hints + 1),
            _ => {}
        }
    }
}

fn names_fault(config: &Config, fault: &'static Fault) -> bool {
    breakages_of(config).is_ok_and(|all| all.contains(&Breakage::Named(fault)))
}

/// Every switch at its default or the config's value, and the work that the scene had at `first`, which so needs no
/// calibrating again.
fn defaults(first: &Settings, Surroundings { device, config, .. }: &Surroundings) -> Settings {
    let (defaults, mut settings) = (config.file_over(Settings::for_device(device)), first.clone());
    for declared in DECLARATIONS.iter().filter(|declared| declared.group != Group::Workload) {
        declared.copy(&defaults, &mut settings);
    }
    settings
}
