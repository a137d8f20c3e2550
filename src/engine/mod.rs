//! Settings in, one frame out. The window and headless runs are this same engine with another target.

mod calibrate;
mod frame;
mod limits;
pub mod planning;
mod prepared;
pub mod prewarm;
#[cfg(test)]
mod reference;
#[cfg(test)]
mod shader_tests;
pub mod solo;
mod stage;
pub mod summary;
pub mod witnesses;

pub use frame::Target;

use crate::error::{Error, Result};
use crate::gpu::device::Device;
use crate::gpu::executor::Executor;
use crate::gpu::pipelines::Pipelines;
use crate::measure::timeline::Timeline;
use crate::scene::view::View;
use crate::scene::{Output, READ_BACK};
use crate::settings::Settings;
use crate::sync::edit::Edit;
use crate::sync::plan::ResourceLabel;
use frame::InFlight;
use planning::{Books, Planned};
use prepared::Prepared;
use stage::Residents;
use std::collections::VecDeque;
use std::sync::Arc;
use witnesses::Witnesses;

pub struct Engine {
    // First, so that the GPU is idle before anything else is dropped.
    executor: Executor,
    pub device: Arc<Device>,
    pipelines: Arc<Pipelines>,
    settings: Settings,
    /// On settings that this device runs differently than asked.
    pub notes: Vec<String>,
    edits: Vec<Edit>,
    output: Output,
    pub view: View,
    pub paused: bool,
    /// Time passes with timestamps even where there is a shader clock.
    stamps_passes: bool,

    /// What the submitted frames have left.
    live: Residents,
    books: Books,
    next: Option<Prepared>,
    /// `next` was made for the present settings, edits and output.
    next_is_current: bool,
    /// The last submitted frame's.
    pub planned: Option<Planned>,
    in_flight: VecDeque<InFlight>,
    frames: u64,
    step: u32,
    reset_due: bool,
    /// The last submitted frame's shaders stamped frame tags.
    last_frame_tagged: bool,
    /// The frames up to this one may still be preparing memory.
    fragile_until: u64,

    pub witnesses: Witnesses,
    pub timeline: Timeline,
    /// From the last completed frame that was asked for it.
    pub state_hash: Option<u64>,
}

impl Engine {
    /// Nothing is allocated until the first frame or [`Self::apply`].
    pub fn new(pipelines: &Arc<Pipelines>, settings: &Settings) -> Result<Self> {
        Self::beside(None, pipelines, settings)
    }

    fn beside(running: Option<&Settings>, pipelines: &Arc<Pipelines>, settings: &Settings) -> Result<Self> {
        let (settings, notes) = calibrate::resolve(pipelines, settings, running)?;
        Ok(Self { notes, ..Self::unchecked(pipelines, settings)? })
    }

    /// For settings that are in effect on the device, and known to be safe.
    fn unchecked(pipelines: &Arc<Pipelines>, settings: Settings) -> Result<Self> {
        let device = &pipelines.device;
        Ok(Self {
            executor: Executor::new(device)?,
            device: device.clone(),
            pipelines: pipelines.clone(),
            settings,
            notes: Vec::new(),
            edits: Vec::new(),
            output: Output::default(),
            view: View::default(),
            paused: false,
            stamps_passes: false,
            live: Residents::new(),
            books: Books::default(),
            next: None,
            next_is_current: false,
            planned: None,
            in_flight: VecDeque::new(),
            frames: 0,
            step: 0,
            reset_due: true,
            last_frame_tagged: false,
            fragile_until: 0,
            witnesses: Witnesses::new(device.instance.validation.clone()),
            timeline: Timeline::new(device.capabilities(), device.timestamp_now()),
            state_hash: None,
        })
    }

    /// Another engine on the same device, for measuring without disturbing this one.
    pub fn sibling(&self, settings: &Settings) -> Result<Self> {
        Ok(Self { view: self.view, ..Self::beside(Some(&self.settings), &self.pipelines, settings)? })
    }

    /// Those in effect, with calibrated values as their numbers.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn edits(&self) -> &[Edit] {
        &self.edits
    }

    /// How many have been submitted, which is also the last one's number.
    pub fn frames(&self) -> u64 {
        self.frames
    }

    pub fn pipeline_count(&self) -> usize {
        self.pipelines.count()
    }

    /// The memory of the frame's resources, in all their copies.
    pub fn scene_bytes(&self) -> u64 {
        self.next.iter().flat_map(|next| next.stage.memory.iter().flatten()).map(|memory| memory.bytes()).sum()
    }

    /// Switches to `settings` from the next frame on. If that fails, the old ones stay in effect.
    pub fn apply(&mut self, settings: &Settings) -> Result<()> {
        let (settings, notes) = calibrate::resolve(&self.pipelines, settings, Some(&self.settings))?;
        self.switch_to(settings)?;
        self.notes = notes;
        Ok(())
    }

    fn switch_to(&mut self, settings: Settings) -> Result<()> {
        if settings != self.settings {
            let old = std::mem::replace(&mut self.settings, settings);
            if let Err(refusal) = self.prepare_anew() {
                self.settings = old;
                return Err(refusal);
            }
            if (old.particles, old.seed) != (self.settings.particles, self.settings.seed) {
                self.reset();
            }
            if !self.edits.is_empty() {
                self.witnesses.start_over(self.frames + 1);
            }
        }
        Ok(())
    }

    /// Breaks or widens these dependencies from the next frame on, and no others.
    pub fn set_edits(&mut self, edits: Vec<Edit>) {
        if edits != self.edits {
            (self.edits, self.next_is_current) = (edits, false);
            self.witnesses.start_over(self.frames + 1);
        }
    }

    /// Takes the scene back to its first step.
    pub fn reset(&mut self) {
        (self.step, self.reset_due) = (0, true);
    }

    /// Compiles the shaders again. If one fails, the old ones keep running.
    pub fn reload_shaders(&mut self) -> Result<()> {
        let fresh = Arc::new(Pipelines::new(&self.device, self.pipelines.source.clone()));
        let old = std::mem::replace(&mut self.pipelines, fresh);
        self.prepare_anew().inspect_err(|_| self.pipelines = old)
    }

    /// What the last frame was asked to read back.
    pub fn read_back(&self) -> Result<Vec<u8>> {
        let copy = self.next.as_ref().and_then(|last| last.stage.memory_of(&ResourceLabel::from(READ_BACK).key));
        self.executor.read(copy.ok_or_else(|| Error::Input("this scene has nothing of that name to read back".into()))?)
    }

    /// Whether `timing=passes` reads the shader clock, and not timestamps, which can keep passes from overlapping.
    pub fn uses_shader_clock(&self) -> bool {
        self.device.capabilities().can_clock_passes() && !self.timeline.distrusts_shader_clock && !self.stamps_passes
    }
}
