//! Saves a running lab's settings as a config file, without losing anything of a file that is already there.

use super::read::ConfigFile;
use super::request::Config;
use super::write;
use crate::error::{Error, Result};
use crate::files::{self, OutputFile};
use crate::gpu::info::Capabilities;
use crate::settings::custom::CustomPass;
use crate::settings::table::{DECLARATIONS, Declaration, Settings};
use std::path::Path;
use toml_edit::DocumentMut;

/// Tells what the user chose from what the lab filled in: calibrated work, a device's defaults and its substitutes.
#[derive(Default)]
pub struct ConfigSaver {
    /// What the lab was started with, until that file is replaced.
    pub config: Config,
    /// The user's latest choice of `sim_work` was `auto`, so the number that is running is not theirs.
    pub balances_queues: bool,
    /// The edits to save, as `--break` takes them. If absent, a file keeps those that it has.
    pub edits: Option<Vec<String>>,
    /// The settings that `config` ran as. Whatever differs from them has been changed since.
    started: Settings,
}

impl ConfigSaver {
    pub fn new(config: Config, started: &Settings) -> Self {
        let balances_queues = config.merged.value("sim_work").is_some_and(|value| value == "auto");
        Self { config, balances_queues, edits: None, started: started.clone() }
    }

    /// The window's size does not count.
    pub fn has_changes(&self, running: &Settings) -> bool {
        Settings { size: self.started.size, ..running.clone() } != self.started
    }

    /// Goes on with another device, whose substitutes are no changes either. Returns `running` as it was asked for.
    pub fn change_device(&mut self, running: &Settings, old: &Capabilities, new: &Capabilities) -> Result<Settings> {
        let (asked, changes) = (self.without_substitutes(running, old), running.changes_from(&self.started));
        self.started = self.without_substitutes(&self.started, old).in_effect(new).0;
        // A choice that the new device cannot run would otherwise be forgotten.
        let unsupported = asked.changes_from(&asked.in_effect(new).0);
        unsupported.iter().filter(|it| changes.contains(it)).try_for_each(|it| self.config.assign(it))?;
        Ok(asked)
    }

    /// A new file gets every setting. One that exists must be a config, and is changed only where it has to be.
    pub fn save(&mut self, path: &Path, running: &Settings, device: &Capabilities) -> Result<()> {
        let (output, name) = (OutputFile::prepare(path)?, path.display().to_string());
        if !path.exists() {
            return output.replace(self.new_text(running, device).as_bytes());
        }
        let (text, is_origin) = (self.text_for(path, running, device)?, self.is_origin(path));
        let config = Config::parse(&name, &text).map_err(|cause| refusal(&name, cause))?;
        output.replace(text.as_bytes())?;
        if is_origin {
            // A pass that was edited on disk meanwhile must not look like a change back at the next save.
            let passes = self.wanted_passes(running);
            (self.config, self.started) = (config, running.clone());
            (self.config.file.passes, self.config.merged.passes) = (passes.clone(), passes);
        }
        Ok(())
    }

    /// What a file at `path` would have to hold. A new one starts as a copy of the config, if there is one.
    pub fn text_for(&self, path: &Path, running: &Settings, device: &Capabilities) -> Result<String> {
        let (text, is_origin) = match &self.config.text {
            _ if path.exists() => (files::read_text(path)?, self.is_origin(path)),
            Some(text) => (text.clone(), true),
            None => return Ok(self.new_text(running, device)),
        };
        let name = path.display().to_string();
        self.updated(&name, &text, is_origin, running, device).map_err(|why| refusal(&name, why))
    }

    fn new_text(&self, running: &Settings, device: &Capabilities) -> String {
        let edits = self.edits.clone().unwrap_or_else(|| edits_of(&self.config.file));
        write::to_toml_with_edits(&self.without_substitutes(running, device), &edits)
    }

    /// Whether `config` was read from this file.
    pub fn is_origin(&self, path: &Path) -> bool {
        let origin = self.config.origin.as_ref().and_then(|origin| Path::new(origin).canonicalize().ok());
        origin.is_some() && origin == path.canonicalize().ok()
    }

    /// `running`, with what was asked for wherever this device runs something else in its place.
    fn without_substitutes(&self, running: &Settings, device: &Capabilities) -> Settings {
        let (asked, mut settings) = (self.config.over(Settings::for_device(device)), running.clone());
        let runs_as = asked.in_effect(device).0;
        for declared in DECLARATIONS.iter().filter(|declared| declared.get(&runs_as) == declared.get(running)) {
            declared.copy(&asked, &mut settings);
        }
        settings
    }

    /// The file that the lab was started with takes only what was changed since, so an edit made meanwhile survives.
    /// Any other is made to give the running settings.
    fn updated(
        &self,
        name: &str,
        text: &str,
        is_origin: bool,
        running: &Settings,
        device: &Capabilities,
    ) -> Result<String, String> {
        let file = ConfigFile::parse(name, text).map_err(|cause| format!("It is not a config: {cause}"))?;
        let mut document: DocumentMut = text.parse().map_err(|cause| format!("{cause}"))?;
        let runs_as = file.over(running.clone()).in_effect(device).0;
        for declared in DECLARATIONS {
            let (key, wanted) = (declared.key, self.wanted(declared, running));
            let is_new =
                declared.get(running) != declared.get(&self.started) || self.config.assigned_keys.contains(&key);
            let is_due = match file.value(key) {
                Some(stated) if *stated == wanted => false,
                Some(_) => is_new || (!is_origin && declared.get(&runs_as) != declared.get(running)),
                None => is_new || (!is_origin && self.config.file.value(key).is_some()),
            };
            if is_due {
                write::set(document.as_table_mut(), key, &wanted);
            }
        }
        let stated = edits_of(if is_origin { &self.config.file } else { &file });
        if let Some(edits) = self.edits.as_ref().filter(|edits| **edits != stated) {
            write::set_edits(&mut document, edits);
        }

        let wanted = self.wanted_passes(running);
        let shape = |pass: &CustomPass| (pass.name.clone(), pass.uses.clone());
        if file.passes.is_empty() && file.resources.is_empty() && !is_origin {
            write::add_tables(&mut document, &wanted, &running.resources);
        } else if file.passes.iter().map(shape).eq(wanted.iter().map(shape))
            && (is_origin || file.resources == running.resources)
        {
            let passes = if is_origin { self.with_changes(&file.passes, &wanted)? } else { wanted };
            write::update_passes(&mut document, &file.passes, &passes);
        } else {
            return Err("It has other passes or resources than those that are running.".into());
        }
        // toml_edit ends every line with a line feed alone.
        let updated = document.to_string();
        Ok(if text.contains("\r\n") { updated.replace("\r\n", "\n").replace('\n', "\r\n") } else { updated })
    }

    /// The value as the user asked for it, which the device may be running as another.
    fn wanted(&self, declared: &Declaration, running: &Settings) -> String {
        let now = declared.get(running);
        match self.config.merged.value(declared.key) {
            _ if declared.key == "sim_work" && self.balances_queues => "auto".into(),
            Some(asked) if now == declared.get(&self.started) => asked.clone(),
            _ => now,
        }
    }

    /// The running passes, without the work that calibration found.
    fn wanted_passes(&self, running: &Settings) -> Vec<CustomPass> {
        let pass = |(now, asked): (&CustomPass, &CustomPass)| {
            let is_stated = asked.calibration_target() == now.calibration_target();
            CustomPass { work: if now.has_cost() { asked.work.filter(|_| is_stated) } else { now.work }, ..now.clone() }
        };
        running.passes.iter().zip(&self.config.merged.passes).map(pass).collect()
    }

    /// The passes that the file has now, with each field in which `wanted` differs from the file as it was loaded.
    fn with_changes(&self, stated: &[CustomPass], wanted: &[CustomPass]) -> Result<Vec<CustomPass>, String> {
        let mut passes = stated.to_vec();
        for (pass, (wanted, loaded)) in passes.iter_mut().zip(wanted.iter().zip(&self.config.file.passes)) {
            let mut loaded = loaded.clone();
            loaded.forget_work_unless_like(wanted);
            let before: Vec<_> = loaded.fields().collect();
            for (field, value) in wanted.fields().filter(|entry| !before.contains(entry)) {
                pass.set(field, &value)?;
            }
        }
        Ok(passes)
    }
}

fn edits_of(file: &ConfigFile) -> Vec<String> {
    file.edits.iter().map(|(_, edit)| edit.clone()).collect()
}

fn refusal(name: &str, why: impl std::fmt::Display) -> Error {
    Error::Input(format!("{name} was left as it is; choose another name. {why}"))
}
