//! Settings in, one frame out. The window and headless runs are this same engine with another target.

mod calibrate;
mod limits;
pub mod planning;
pub mod prewarm;
#[cfg(test)]
mod reference;
pub mod solo;
mod stage;
pub mod summary;
pub mod witnesses;

use crate::error::{Error, Result};
use crate::gpu::device::Device;
use crate::gpu::executor::{Executor, FrameInput, Program, Timestamps, pipeline_keys};
use crate::gpu::overlay::Overlay;
use crate::gpu::pipelines::Pipelines;
use crate::gpu::swapchain::SwapchainImage;
use crate::gpu::work::Constants;
use crate::measure::span::Span;
use crate::measure::tags::tag_of;
use crate::measure::timeline::Timeline;
use crate::scene::frame::Pixels;
use crate::scene::view::View;
use crate::scene::{self, Output, READ_BACK};
use crate::settings::{Scene, Settings, Timing};
use crate::sync::edit::Edit;
use crate::sync::strategy::Strategy;
use planning::{Books, Planned};
use stage::{Residents, Stage};
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};
use witnesses::Witnesses;

/// Where one frame goes. The default is an image that nobody looks at.
#[derive(Default)]
pub struct Target<'a> {
    pub swapchain_image: Option<&'a SwapchainImage>,
    pub overlay: Option<&'a mut Overlay>,
    /// What laying out the panel took, to be counted with the frame's CPU time.
    pub panel_time: Duration,
    pub hash_state: bool,
    /// A resource for [`Engine::read_back`].
    pub read_back: Option<&'static str>,
    /// Mark the frame's ends for capture tools.
    pub delimit: bool,
}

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
    next_is_current: bool,
    /// The last submitted frame's.
    pub planned: Option<Planned>,
    in_flight: VecDeque<(u64, Span)>,
    frames: u64,
    step: u32,
    reset_due: bool,
    /// The frames up to this one may still be preparing memory.
    fragile_until: u64,

    pub witnesses: Witnesses,
    pub timeline: Timeline,
    /// From the last completed frame that was asked for it.
    pub state_hash: Option<u64>,
}

struct Prepared {
    stage: Arc<Stage>,
    planned: Planned,
    program: Arc<Program>,
    /// It has not been submitted yet.
    is_new: bool,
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
            fragile_until: 0,
            witnesses: Witnesses::new(device.instance.validation.clone()),
            timeline: Timeline::new(device.abilities(), device.timestamp_now()),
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

    pub fn frame(&mut self, mut target: Target) -> Result<()> {
        let mut started = Instant::now();
        // A fault must not let a reader race with the poisoning of its memory, which then might hold anything.
        let sheltering = !self.edits.is_empty() && self.in_flight.front().is_some_and(|it| it.0 <= self.fragile_until);
        // Validation does not infer from one idle queue that what it waited for is done, so serializing starts from rest.
        let in_flight = if sheltering || self.settings.serialize { 0 } else { self.settings.frames_in_flight - 1 };
        started = self.retire(in_flight)?.unwrap_or(started);

        let output = Output {
            window: target.swapchain_image.map(|image| image.shape().format),
            atlas: target.overlay.as_ref().map(|overlay| Pixels(overlay.atlas.clone())),
            hash_state: target.hash_state,
            read_back: target.read_back,
        };
        self.next_is_current &= output == self.output;
        self.output = output;
        let Prepared { stage, planned, program, .. } = self.take_next()?;
        self.frames += 1;
        if !self.paused && !self.reset_due {
            self.step = self.step.wrapping_add(1);
        }
        let input = FrameInput {
            number: self.frames,
            constants: self.constants(),
            fresh: &stage.fresh_passes(self.frames, std::mem::take(&mut self.reset_due)),
            timestamps: self.timestamps(),
            swapchain_image: target.swapchain_image,
            overlay: target.overlay.take(),
            delimit: target.delimit,
        };
        self.executor.run(&program, input)?;
        self.witnesses.judge(&planned.described, self.frames);
        if stage.is_fragile {
            self.fragile_until = self.frames;
        }
        self.next = Some(Prepared { stage, planned, program, is_new: false });

        let started = started.checked_sub(target.panel_time).unwrap_or(started);
        let cpu = Span { start: self.timeline.ms(started), end: self.timeline.ms(Instant::now()) };
        self.in_flight.push_back((self.frames, cpu));
        // Validation reports false hazards if the host waits for a serialized frame once a later one is in flight.
        if self.settings.serialize { self.finish() } else { Ok(()) }
    }

    /// Runs frames that nobody looks at, and waits for them.
    pub fn run_offscreen(&mut self, frames: usize) -> Result<()> {
        (0..frames).try_for_each(|_| self.frame(Target::default()))?;
        self.finish()
    }

    /// Waits for every frame in flight, and takes its results.
    pub fn finish(&mut self) -> Result<()> {
        self.retire(0).map(drop)
    }

    /// What the last frame was asked to read back.
    pub fn read_back(&self) -> Result<Vec<u8>> {
        let copy = self.next.as_ref().and_then(|last| last.stage.memory_named(READ_BACK));
        self.executor.read(copy.ok_or_else(|| Error::Input("this scene has nothing of that name to read back".into()))?)
    }

    /// Whether `timing=passes` reads the shader clock, and not timestamps, which can keep passes from overlapping.
    pub fn uses_shader_clock(&self) -> bool {
        let device = self.device.abilities();
        device.shader_clock && device.raster_stores && !self.timeline.distrusts_shader_clock && !self.stamps_passes
    }

    /// Returns when the last wait ended, if there was one.
    fn retire(&mut self, leaving: u32) -> Result<Option<Instant>> {
        let mut waited_until = None;
        while let Some(frame) = self.executor.retire(leaving)? {
            let (number, cpu) = self.in_flight.pop_front().expect("each submitted frame is listed");
            self.witnesses.hear(&frame, number);
            self.timeline.add(&frame, number, cpu);
            let halves =
                [0, 1].map(|half| frame.readings.iter().fold(0u32, |sum, it| sum.wrapping_add(it.counters.hash[half])));
            if halves != [0; 2] {
                self.state_hash = Some(u64::from(halves[0]) << 32 | u64::from(halves[1]));
            }
            waited_until = Some(frame.seen_at);
        }
        Ok(waited_until)
    }

    /// The next frame, entered in the books. In a steady state it is the last one again, and costs nothing.
    fn take_next(&mut self) -> Result<Prepared> {
        match self.next.as_ref().filter(|_| self.next_is_current) {
            Some(next) if next.is_new || next.planned.repeats && !next.stage.sets_up => {}
            Some(last) if !last.stage.sets_up => self.next = Some(self.plan(last.stage.clone())?),
            _ => self.prepare_anew()?,
        }
        let next = self.next.take().expect("just prepared");
        if next.is_new {
            (self.live, self.books) = (next.stage.residents.clone(), next.planned.books.clone());
            self.planned = Some(next.planned.clone());
        }
        Ok(next)
    }

    /// Declares, allocates and plans the next frame. It changes nothing if it fails.
    fn prepare_anew(&mut self) -> Result<()> {
        let frame = scene::declare(&self.settings, self.device.abilities(), &self.output)?;
        let unused = self.next.as_ref().filter(|next| next.is_new).map(|next| &next.stage.residents);
        let stage = Stage::new(&self.device, frame, &self.live, unused.unwrap_or(&Residents::new()), self.frames + 1)?;
        self.next = Some(self.plan(Arc::new(stage))?);
        self.next_is_current = true;
        Ok(())
    }

    fn plan(&self, stage: Arc<Stage>) -> Result<Prepared> {
        let device = self.device.abilities();
        let edits = if stage.is_fragile { &[][..] } else { &self.edits };
        let strategy = Strategy { names_overwrites: self.device.instance.is_validated(), ..self.settings.strategy() };
        let planned = self.books.plan(&stage.graph, &strategy, &device.queues, edits);
        let keys = pipeline_keys(&planned.submitted, &stage.jobs, &stage.formats, device);
        let label = self.settings.strategy_label();
        let program = Program::new(planned.submitted.clone(), keys, stage.memory.clone(), &self.pipelines, &label)?;
        Ok(Prepared { stage, planned, program: Arc::new(program), is_new: true })
    }

    fn timestamps(&self) -> Timestamps {
        match self.settings.timing {
            Timing::Off => Timestamps::None,
            Timing::Passes if !self.uses_shader_clock() => Timestamps::SubmitsAndPasses,
            Timing::Frame | Timing::Passes => Timestamps::Submits,
        }
    }

    fn constants(&self) -> Constants {
        let Settings { size, seed, tags, timing, scene, .. } = self.settings;
        let flags = [
            (tags, Constants::CHECK_TAGS),
            (timing == Timing::Passes && self.uses_shader_clock(), Constants::READ_CLOCK),
            (self.paused, Constants::PAUSED),
        ];
        let mut view = self.view;
        view.upright = scene == Scene::Deferred;
        Constants {
            view: view.rows(size[0] as f32 / size[1] as f32).map(Into::into),
            attractor: view.attractor().into(),
            scene_size: size,
            tag: tag_of(self.frames),
            step: self.step,
            flags: flags.into_iter().map(|(set, bit)| if set { bit } else { 0 }).sum(),
            seed,
            ..Constants::default()
        }
    }
}
