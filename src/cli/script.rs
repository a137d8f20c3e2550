//! What a run is to do and when: all of its options that can be checked before a device is opened.

use super::run_files::RunFiles;
use super::run_options::RunOptions;
use super::switch::Switch;
use crate::engine::breaking::break_with;
use crate::error::{Error, Result};
use crate::gpu::info::Capabilities;
use crate::scene::breakage::Breakage;
use crate::settings::Settings;
use crate::settings::config::Config;
use crate::settings::custom::CustomPass;
use crate::settings::displaced::Displaced;
use crate::sync::edit::Edit;

const HEADLESS_FRAMES: u64 = 300;

/// A run's command line, read and checked.
pub struct Script {
    pub config: Config,
    pub breakages: Vec<Breakage>,
    pub last_frame: Option<u64>,
    /// The switches to make, in the order of their frames.
    pub cues: Vec<Cue>,
    pub files: RunFiles,
}

/// One `--at`.
pub struct Cue {
    pub frame: u64,
    text: String,
    switches: Vec<Switch>,
}

impl Script {
    pub fn read(options: &RunOptions) -> Result<Self> {
        let config = options.settings.load()?;
        let last_frame = options.frames.or(options.needs_no_window().then_some(HEADLESS_FRAMES));
        let cues = read_cues(&options.at, config.over(Settings::default()))?;
        let latest = cues.last().map(|cue| cue.frame).max(options.capture);
        if let (Some(latest), Some(last)) = (latest, last_frame)
            && latest > last
        {
            return Err(Error::Input(format!(
                "frame {latest} never comes: the run ends with frame {last}; see --frames"
            )));
        }
        if let Some(folder) = options.shader_dir.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(Error::Input(format!("--shader-dir {}: there is no such folder", crate::files::shown(folder))));
        }
        let breakages = options.breakages.breakages.clone();
        Ok(Self { config, breakages, last_frame, cues, files: RunFiles::prepare(options)? })
    }
}

/// Each switch is tried on the settings that the earlier ones leave, since those may allow it or rule it out.
fn read_cues(texts: &[String], mut settings: Settings) -> Result<Vec<Cue>> {
    let mut cues = texts.iter().map(|text| Cue::read(text, &settings.passes)).collect::<Result<Vec<_>>>()?;
    cues.sort_by_key(|cue| cue.frame);
    for cue in &cues {
        cue.assignments().try_for_each(|it| settings.assign(it)).map_err(|cause| refusal(&cue.text, cause))?;
    }
    Ok(cues)
}

impl Cue {
    /// Makes its switches in `settings` and `edits`.
    pub fn apply(
        &self,
        settings: &mut Settings,
        edits: &mut Vec<Edit>,
        displaced: &mut Displaced,
        device: &Capabilities,
    ) -> Result<()> {
        let made = self.switches.iter().try_for_each(|switch| match switch {
            Switch::Set(assignment) => settings.assign(assignment),
            Switch::Break(breakage) => {
                let (needed, made) = break_with(std::slice::from_ref(breakage), settings.clone(), |same| same, device)?;
                displaced.note(settings, &needed);
                (*settings, *edits) = (needed, made);
                Ok(())
            }
        });
        made.map_err(|cause| refusal(&self.text, cause))
    }

    fn assignments(&self) -> impl Iterator<Item = &str> {
        self.switches.iter().filter_map(Switch::assignment)
    }

    fn read(text: &str, passes: &[CustomPass]) -> Result<Self> {
        let malformed = || refusal(text, Error::Input("expected FRAME:KEY=VALUE".into()));
        let (frame, switches) = text.split_once(':').ok_or_else(malformed)?;
        let frame = frame.trim().parse().map_err(|_| malformed())?;
        let switches = Switch::parse_list(switches, passes).map_err(|cause| refusal(text, cause))?;
        Ok(Self { frame, text: text.into(), switches })
    }
}

fn refusal(text: &str, cause: Error) -> Error {
    cause.concerning(format_args!("--at {text}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(texts: [&str; 2]) -> Result<Vec<Cue>> {
        let file = "[[pass]]\nname = 'a'\nkind = 'compute'\ncost_ms = 1\n";
        read_cues(&texts.map(String::from), Config::parse("my.toml", file)?.over(Settings::default()))
    }

    #[test]
    fn a_switch_may_rely_on_one_of_an_earlier_frame() {
        assert!(read(["4:pass.a.bound=fill", "2:pass.a.kind=raster"]).is_ok());
    }

    #[test]
    fn a_fault_may_stand_among_assignments() {
        let cues = read(["2:events=on,break=drop=hdr,particles,trails,api=legacy", "3:break=none"]).unwrap();
        assert!(matches!(cues[0].switches[..], [Switch::Set(_), Switch::Break(_), Switch::Set(_)]));
        assert_eq!(cues[0].assignments().collect::<Vec<_>>(), ["events=on", "api=legacy"]);
    }

    #[test]
    fn an_inserted_barrier_has_only_two_names_before_the_next_assignment() {
        let cues = read(["2:break=insert=hdr,trails:COPY/NONE:COPY/NONE:-1,api=legacy", "3:break=none"]).unwrap();
        assert_eq!(cues[0].assignments().collect::<Vec<_>>(), ["api=legacy"]);
    }

    #[test]
    fn a_switch_that_an_earlier_one_rules_out_is_refused_by_name() {
        let refusal = read(["2:pass.a.kind=raster", "4:pass.a.async=on"]).err().unwrap().to_string();
        assert!(refusal.starts_with("--at 4:pass.a.async=on") && refusal.contains("cannot go async"), "{refusal}");
    }
}
