//! The scenes that the window can enter: a preset beside the galaxy, or a user's config.

use super::switchover::Switchover;
use crate::engine::breaking::configure;
use crate::error::Result;
use crate::gpu::info::{Capabilities, DeviceKind};
use crate::settings::config::Config;
use crate::settings::displaced::Displaced;
use crate::settings::{Scene, Settings};
use crate::sync::edit::Edit;
use std::path::Path;

/// Beside a preset's passes the galaxy is only scenery, and must not drown them.
const SCENERY_PARTICLES: u32 = 200_000;

/// A preset, with the switches that can matter in it.
#[derive(Debug, PartialEq)]
pub struct Showcase {
    pub preset: &'static str,
    pub about: &'static str,
    /// The question that it was made for: a key, and its values before and after.
    question: [&'static str; 3],
    /// Each other switch that it suits, with any assignment that the switch needs.
    also: &'static [(&'static str, Option<&'static str>)],
}

pub static SHOWCASES: &[Showcase] = &[
    Showcase {
        preset: "balanced",
        about: "thin compute work that is as long as the raster work beside it",
        question: ["async", "off", "on"],
        also: &[("frames_in_flight", None), ("serialize", None)],
    },
    Showcase {
        preset: "hand-overs",
        about: "48 small buffers that change queues in every frame",
        question: ["sharing", "exclusive", "concurrent"],
        also: &[("release", None), ("transfer", None), ("semaphore_wait", Some("sharing=concurrent"))],
    },
    Showcase {
        preset: "small-passes",
        about: "30 small draws, each behind a barrier of its own",
        question: ["barriers", "precise", "full"],
        also: &[("rendering", None), ("clear", None)],
    },
    Showcase {
        preset: "split-barrier",
        about: "a long bystander between a producer and its consumer",
        question: ["events", "off", "on"],
        also: &[("api", Some("events=on"))],
    },
    Showcase {
        preset: "independent-passes",
        about: "16 thin dispatches that need nothing of each other",
        question: ["schedule", "declared", "overlap"],
        also: &[("batching", None)],
    },
    Showcase {
        preset: "shared-target",
        about: "a heavily blended render target that the compute queue reads",
        question: ["image_sharing", "exclusive", "concurrent"],
        also: &[],
    },
    Showcase {
        preset: "uploads",
        about: "29 MiB of uploads that only the last pass needs",
        question: ["uploads", "graphics", "transfer"],
        also: &[],
    },
    Showcase {
        preset: "bandwidth-bound",
        about: "two queues that both want the memory's bandwidth",
        question: ["async", "off", "on"],
        also: &[],
    },
    Showcase {
        preset: "deferred",
        about: "a deferred renderer of a small town, in place of the galaxy",
        question: ["async", "off", "on"],
        also: &[],
    },
];

/// A scene on its way into the window.
#[derive(Clone, Debug)]
pub struct SceneRequest {
    pub config: Config,
    /// Not yet calibrated.
    pub settings: Settings,
    pub edits: Vec<Edit>,
    /// What a fault that the config names has set.
    pub displaced: Displaced,
    /// The key and the value to set the scene against, once it runs.
    pub against: Option<(&'static str, String)>,
}

impl Showcase {
    /// The first in which the one switch that was thrown can matter.
    pub fn for_switch(switchover: &Switchover) -> Option<&'static Self> {
        let [only] = switchover.settings().collect::<Vec<_>>()[..] else { return None };
        SHOWCASES.iter().find(|showcase| showcase.suits(only.key))
    }

    pub fn suits(&self, key: &str) -> bool {
        self.question[0] == key || self.also.iter().any(|(suited, _)| *suited == key)
    }

    /// The preset beside the galaxy, asking about `switchover` or else its own question.
    pub fn request(
        &self,
        switchover: Option<&Switchover>,
        running: &Settings,
        device: &Capabilities,
    ) -> Result<SceneRequest> {
        let thrown = switchover.and_then(|it| {
            let declared = it.settings().next()?;
            Some((declared.key, declared.get(&it.before.settings), declared.get(&it.after.settings)))
        });
        let [key, before, after] = self.question;
        let (key, before, after) = thrown.unwrap_or((key, before.into(), after.into()));

        let mut config = Config::load(Path::new(self.preset))?;
        if config.over(Settings::default()).scene == Scene::None {
            let particles = format!("particles={}", running.particles.min(SCENERY_PARTICLES));
            ["scene=particles", &particles, "sim_work=1", "lights=0"].iter().try_for_each(|it| config.assign(it))?;
        }
        let needed = self.also.iter().filter(|(suited, _)| *suited == key).filter_map(|(_, needed)| *needed);
        needed.chain([&*format!("{key}={after}")]).try_for_each(|assignment| config.assign(assignment))?;
        Ok(SceneRequest { against: Some((key, before)), ..SceneRequest::of(config, running, device)? })
    }
}

impl SceneRequest {
    /// The config as `--config` would start it, in this window and with these instruments.
    pub fn of(config: Config, running: &Settings, device: &Capabilities) -> Result<Self> {
        let Settings { size, vsync, tags, timing, .. } = *running;
        let sim_work = (device.kind == DeviceKind::Software).then_some(1);
        let defaults = Settings { sim_work, vsync, tags, timing, ..Settings::for_device(device) };
        let (chosen, mut displaced) = (config.over(defaults.clone()), Displaced::default());
        let (settings, edits) = configure(&config, &[], defaults, device)?;
        displaced.note(&chosen.in_effect(device).0, &settings.in_effect(device).0);
        Ok(Self { settings: Settings { size, ..settings }, edits, displaced, config, against: None })
    }
}
