//! The `SYNCLAB_LAYER_*` variables. An unknown name, or a value that cannot be read, aborts, so that no test stages nothing by a slip.

use std::{
    collections::HashMap,
    ops::RangeInclusive,
    path::PathBuf,
    str::FromStr,
    sync::{
        LazyLock,
        atomic::{AtomicU64, Ordering},
    },
};

pub static CONFIG: LazyLock<Config> = LazyLock::new(Config::from_environment);

const PREFIX: &str = "SYNCLAB_LAYER_";

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Split,
    Same,
    One,
    /// As `Split`, with a transfer-only family.
    Transfer,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Graphics,
    Compute,
    Transfer,
}

impl Role {
    pub const ALL: [Role; 3] = [Role::Graphics, Role::Compute, Role::Transfer];

    pub fn name(self) -> &'static str {
        match self {
            Role::Graphics => "graphics",
            Role::Compute => "compute",
            Role::Transfer => "transfer",
        }
    }
}

pub struct Config {
    pub driver: PathBuf,
    pub layout: Layout,
    pub hold: Option<Role>,
    pub record: Option<PathBuf>,
    pub emulate: Vec<String>,
    pub hide: Vec<String>,
    pub api_minor_version: Option<u32>,
    pub discrete: bool,
    pub moltenvk: bool,
    pub max_storage_buffer_range: Option<u32>,
    pub timestamp_bits: Option<u32>,
    pub memory_budget: Option<u64>,
    pub surface_format: Option<i32>,
    pub device_lost: Trigger,
    pub dispatch_dropped: Trigger,
    pub out_of_memory: Trigger,
    pub acquire_out_of_date: Trigger,
    pub acquire_suboptimal: Trigger,
    pub acquire_timeout: Trigger,
    pub present_out_of_date: Trigger,
    pub present_suboptimal: Trigger,
    pub undefined_extent: Trigger,
    pub zero_extent: Trigger,
    pub swapchain_fails: Trigger,
}

impl Config {
    fn from_environment() -> Self {
        let ours = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.to_str()?.strip_prefix(PREFIX)?.to_owned(), value.to_string_lossy().into_owned()))
        });
        let mut variables = Variables(ours.collect());
        let layouts =
            [("split", Layout::Split), ("same", Layout::Same), ("one", Layout::One), ("transfer", Layout::Transfer)];
        let config = Config {
            driver: variables.parse("DRIVER").unwrap_or_else(|| "libvulkan_lvp.so".into()),
            layout: variables.choose("QUEUES", &layouts).unwrap_or(Layout::Split),
            hold: variables.choose("HOLD", &Role::ALL.map(|role| (role.name(), role))),
            record: variables.parse("RECORD"),
            emulate: variables.list("EMULATE"),
            hide: variables.list("HIDE"),
            api_minor_version: variables.choose("API_VERSION", &[("1.1", 1), ("1.2", 2), ("1.3", 3)]),
            discrete: variables.choose("DEVICE_TYPE", &[("discrete", true)]).is_some(),
            moltenvk: variables.choose("DRIVER_ID", &[("moltenvk", true)]).is_some(),
            max_storage_buffer_range: variables.parse("MAX_STORAGE_BUFFER_RANGE"),
            timestamp_bits: variables.parse("TIMESTAMP_BITS"),
            memory_budget: variables.parse("MEMORY_BUDGET"),
            surface_format: variables.parse("SURFACE_FORMAT"),
            device_lost: variables.trigger("DEVICE_LOST"),
            dispatch_dropped: variables.trigger("DISPATCH_DROPPED"),
            out_of_memory: variables.trigger("OUT_OF_MEMORY"),
            acquire_out_of_date: variables.trigger("ACQUIRE_OUT_OF_DATE"),
            acquire_suboptimal: variables.trigger("ACQUIRE_SUBOPTIMAL"),
            acquire_timeout: variables.trigger("ACQUIRE_TIMEOUT"),
            present_out_of_date: variables.trigger("PRESENT_OUT_OF_DATE"),
            present_suboptimal: variables.trigger("PRESENT_SUBOPTIMAL"),
            undefined_extent: variables.trigger("UNDEFINED_EXTENT"),
            zero_extent: variables.trigger("ZERO_EXTENT"),
            swapchain_fails: variables.trigger("SWAPCHAIN_FAILS"),
        };
        assert!(variables.0.is_empty(), "unknown {PREFIX} variables: {:?}", variables.0.keys());
        config
    }
}

/// The variables not yet read, without their prefix.
struct Variables(HashMap<String, String>);

impl Variables {
    fn read<T>(&mut self, name: &str, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let text = self.0.remove(name)?;
        Some(parse(&text).unwrap_or_else(|| panic!("{PREFIX}{name} cannot be `{text}`: see docs/testing.md")))
    }

    fn parse<T: FromStr>(&mut self, name: &str) -> Option<T> {
        self.read(name, |text| text.parse().ok())
    }

    fn choose<T: Copy>(&mut self, name: &str, choices: &[(&str, T)]) -> Option<T> {
        self.read(name, |text| choices.iter().find(|choice| choice.0 == text).map(|choice| choice.1))
    }

    fn list(&mut self, name: &str) -> Vec<String> {
        self.read(name, |text| Some(text.split(',').map(str::to_owned).collect())).unwrap_or_default()
    }

    fn trigger(&mut self, name: &'static str) -> Trigger {
        Trigger { name, calls: self.read(name, Calls::parse), count: AtomicU64::new(0) }
    }
}

/// Some of the calls to a command, counted from 1.
enum Calls {
    Run(RangeInclusive<u64>),
    Every(u64),
}

impl Calls {
    fn parse(text: &str) -> Option<Self> {
        if let Some(period) = text.strip_prefix("every ") {
            return period.parse().ok().filter(|period| *period > 0).map(Calls::Every);
        }
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        let last = if last.is_empty() { u64::MAX } else { last.parse().ok()? };
        let first = first.parse().ok()?;
        (1..=last).contains(&first).then_some(Calls::Run(first..=last))
    }
}

/// A mishap that is staged on chosen calls.
pub struct Trigger {
    pub name: &'static str,
    calls: Option<Calls>,
    count: AtomicU64,
}

impl Trigger {
    /// Counts a call, and says whether it is a chosen one.
    pub fn count_call(&self) -> bool {
        let call = self.count.fetch_add(1, Ordering::Relaxed) + 1;
        match &self.calls {
            Some(Calls::Run(run)) => run.contains(&call),
            Some(Calls::Every(period)) => call.is_multiple_of(*period),
            None => false,
        }
    }
}
