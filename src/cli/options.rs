//! The options that several commands share.

use super::terminal;
use crate::engine::DeviceContext;
use crate::engine::breaking::breakages_of;
use crate::error::{Error, Result};
use crate::files::NamedPath;
use crate::gpu::device::Device;
use crate::gpu::info::DeviceKind;
use crate::gpu::instance::{Instance, SPLIT_REFUSED};
use crate::gpu::pipelines::Pipelines;
use crate::gpu::shaders::ShaderSource;
use crate::scene::breakage::Breakage;
use crate::settings::Domain;
use crate::settings::config::Config;
use clap::{Args, ValueEnum};
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;
use winit::raw_window_handle::RawDisplayHandle;

/// The choice between text and JSON on standard output.
#[derive(Args, Clone, Copy)]
pub struct Json {
    /// Print one JSON document, and nothing else, on standard output
    #[arg(long)]
    pub json: bool,
}

impl Json {
    pub fn print(self, document: &impl serde::Serialize, text: impl Display) -> Result<()> {
        if !self.json {
            return terminal::print(text);
        }
        terminal::print(serde_json::to_string_pretty(document).expect("the lab's documents are plain data"))
    }
}

/// A number of frames, or a frame's own, spelled like any count.
pub fn parse_frames(text: &str) -> Result<u64, String> {
    let count = Domain::Count { least: 1, most: u32::MAX, auto: false }.normalize("a count of frames", text)?;
    Ok(count.parse().expect("a normalized count is digits"))
}

/// The options that choose settings.
#[derive(Args)]
pub struct SettingsOptions {
    /// Start from a config file, a preset, or a result that --out saved
    #[arg(long, value_name = "FILE_OR_PRESET")]
    pub config: Option<PathBuf>,
    /// Change a setting; `synclab settings` lists them
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub assignments: Vec<String>,
}

impl SettingsOptions {
    /// The config, unless it is a preset.
    pub fn file(&self) -> Option<NamedPath<'_>> {
        self.config.as_deref().filter(|path| path.is_file()).map(|path| ("--config", path))
    }

    pub fn load(&self) -> Result<Config> {
        let mut config = self.config.as_deref().map(Config::load).transpose()?.unwrap_or_default();
        for assignment in &self.assignments {
            config.assign(assignment).map_err(|cause| Error::Input(format!("--set {cause}")))?;
        }
        breakages_of(&config).map(|_| config)
    }
}

/// Where a device's queue families come from.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum QueueSource {
    /// The device's own
    Native,
    /// With an emulated compute-only family, if it has none. The calls are real, but nothing overlaps
    Split,
}

/// The options that choose a GPU and how it is opened.
#[derive(Args, Clone)]
pub struct DeviceOptions {
    /// The GPU, by its index or a part of its name; by default the best one
    #[arg(long, value_name = "INDEX_OR_NAME")]
    pub device: Option<String>,
    /// Turn on Khronos validation, with synchronization validation
    #[arg(long)]
    pub validate: bool,
    /// The queue families to use [default: native, but split for a window on a software device]
    #[arg(long, value_name = "QUEUES")]
    pub queues: Option<QueueSource>,
}

impl DeviceOptions {
    /// For work that needs nothing but a device to draw with.
    pub fn native(device: Option<String>) -> Self {
        Self { device, validate: false, queues: Some(QueueSource::Native) }
    }

    /// An instance in which the chosen device has the chosen queues. A window needs one for its `display`.
    pub fn instance(&self, display: Option<RawDisplayHandle>) -> Result<Arc<Instance>> {
        let best = |it: &Instance| it.candidates(self.device.as_deref()).map(|all| all[0].capabilities().clone());
        let native = Instance::new(self.validate, display)?;
        let device = best(&native)?;
        let splits = match self.queues {
            Some(source) => source == QueueSource::Split && !device.has_two_families(),
            None => display.is_some() && device.kind == DeviceKind::Software && !device.has_async_queue(),
        };
        if !splits {
            return Ok(native);
        }
        let split = native.with_split_queues(display).and_then(|split| match best(&split)?.has_two_families() {
            true => Ok(split),
            false => Err(Error::Machine(SPLIT_REFUSED.into())),
        });
        match split {
            Err(failure) if self.queues.is_none() => {
                terminal::warn(format_args!("going on with one queue: {failure}"));
                Instance::new(self.validate, display)
            }
            split => split,
        }
    }

    pub fn open_headless(&self, shaders: ShaderSource) -> Result<DeviceContext> {
        let instance = self.instance(None)?;
        let device = Device::new(&instance, &instance.candidates(self.device.as_deref())?[0])?;
        Ok(DeviceContext::new(Pipelines::new(&device, shaders)))
    }
}

/// The options that plant faults.
#[derive(Args)]
pub struct BreakOptions {
    /// Break or edit a dependency, in place of the config's edits: a name from `synclab faults`, none, or an edit such as drop=RESOURCE,PASS,LATER_PASS, which `synclab faults` lists too
    #[arg(long = "break", value_name = "FAULT")]
    pub breakages: Vec<Breakage>,
}
