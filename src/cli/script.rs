//! What a run is to do and when: all of its options that can be checked before a device is opened.

use super::run_options::RunOptions;
use super::switch::Switch;
use crate::error::{Error, Result};
use crate::files::OutputFile;
use crate::settings::Settings;
use crate::settings::config::Config;
use std::fmt::Display;
use std::path::PathBuf;

const HEADLESS_FRAMES: u64 = 300;

pub struct Script {
    pub config: Config,
    pub last_frame: Option<u64>,
    /// In the order of their frames.
    pub cues: Vec<Cue>,
    pub trace: Option<OutputFile>,
    pub plans: Option<OutputFile>,
}

/// One `--at`.
pub struct Cue {
    pub frame: u64,
    pub switches: Vec<Switch>,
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
            return Err(Error::Input(format!("--shader-dir {}: there is no such folder", folder.display())));
        }
        let prepare = |path: &Option<PathBuf>| path.as_deref().map(OutputFile::prepare).transpose();
        Ok(Self { config, last_frame, cues, trace: prepare(&options.trace)?, plans: prepare(&options.plans)? })
    }
}

/// Each switch is tried on the settings that the earlier ones leave, since those may allow it or rule it out.
fn read_cues(texts: &[String], mut settings: Settings) -> Result<Vec<Cue>> {
    let mut cues = texts.iter().map(|text| Ok((Cue::read(text)?, text))).collect::<Result<Vec<_>>>()?;
    cues.sort_by_key(|(cue, _)| cue.frame);
    for (cue, text) in &cues {
        for assignment in cue.assignments() {
            settings.assign(assignment).map_err(|cause| refusal(text, cause))?;
        }
    }
    Ok(cues.into_iter().map(|(cue, _)| cue).collect())
}

impl Cue {
    pub fn assignments(&self) -> impl Iterator<Item = &str> {
        self.switches.iter().filter_map(Switch::assignment)
    }

    fn read(text: &str) -> Result<Self> {
        let malformed = || refusal(text, "expected FRAME:KEY=VALUE");
        let (frame, switches) = text.split_once(':').ok_or_else(malformed)?;
        let frame = frame.trim().parse().map_err(|_| malformed())?;
        Ok(Self { frame, switches: Switch::parse_list(switches).map_err(|cause| refusal(text, cause))? })
    }
}

fn refusal(text: &str, cause: impl Display) -> Error {
    Error::Input(format!("--at {text}: {cause}"))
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
        assert!(matches!(cues[0].switches[..], [Switch::Set(_), Switch::Break(Some(_)), Switch::Set(_)]));
        assert_eq!(cues[0].assignments().collect::<Vec<_>>(), ["events=on", "api=legacy"]);
    }

    #[test]
    fn a_switch_that_an_earlier_one_rules_out_is_refused_by_name() {
        let refusal = read(["2:pass.a.kind=raster", "4:pass.a.async=on"]).err().unwrap().to_string();
        assert!(refusal.starts_with("--at 4:pass.a.async=on") && refusal.contains("cannot go async"), "{refusal}");
    }
}
