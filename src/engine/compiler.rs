//! Turns settings into frames that can run, redoing only as much of declaring, allocating and planning as has to be.

use super::context::DeviceContext;
use super::planning::{Planned, PlannerState, steady_state};
use super::resources::{FrameResources, Residents};
use crate::error::Result;
use crate::gpu::executor::{Program, RunnablePlan};
use crate::gpu::info::Capabilities;
use crate::scene::breakage::Breakage;
use crate::scene::{self, Output};
use crate::settings::Settings;
use crate::sync::edit::Edit;
use crate::sync::plan::Plan;
use std::cell::OnceCell;
use std::collections::VecDeque;
use std::sync::Arc;

/// A frame with its memory, its plan and its pipelines. In a steady state the same one runs again and again.
pub struct CompiledFrame {
    pub resources: Arc<FrameResources>,
    pub planned: Planned,
    pub program: Arc<Program>,
}

/// What times the passes under `timing=passes`.
#[derive(Clone, Copy, PartialEq)]
pub enum PassClock {
    ShaderClock,
    /// Timestamps around passes can keep passes from overlapping.
    Timestamps,
}

/// Where the next frame will come from.
enum Upcoming {
    /// Nothing has changed since the last frame, so the next follows from it.
    Follows,
    /// A change has been compiled, and has not run yet.
    Compiled(Arc<CompiledFrame>),
    /// A change has yet to be compiled. The memory of a frame that was compiled and never ran can serve for it.
    Outdated { unused: Option<Arc<CompiledFrame>> },
}

/// Holds all that decides what a frame is, and hands out one compiled frame after another.
pub struct FrameCompiler {
    context: DeviceContext,
    settings: Settings,
    edits: Vec<Edit>,
    output: Output,
    pass_clock: PassClock,
    /// How many frames it has handed out.
    frames: u64,
    /// The last of them. The next inherits its memory and its planner's state.
    last: Option<Arc<CompiledFrame>>,
    upcoming: Upcoming,
    /// The frames after the next, as far as they have been planned ahead. Any change drops them.
    planned_ahead: VecDeque<Arc<CompiledFrame>>,
    /// Worked out when it is first asked for.
    steady_plan: OnceCell<Option<Arc<Plan>>>,
}

impl FrameCompiler {
    /// `settings` must be in effect on the device, and known to be safe. Nothing is allocated yet.
    pub fn new(context: DeviceContext, settings: Settings) -> Self {
        let has_clock = context.device().capabilities().can_clock_passes();
        Self {
            context,
            settings,
            edits: Vec::new(),
            output: Output::default(),
            pass_clock: if has_clock { PassClock::ShaderClock } else { PassClock::Timestamps },
            frames: 0,
            last: None,
            upcoming: Upcoming::Outdated { unused: None },
            planned_ahead: VecDeque::new(),
            steady_plan: OnceCell::new(),
        }
    }

    pub fn context(&self) -> &DeviceContext {
        &self.context
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn edits(&self) -> &[Edit] {
        &self.edits
    }

    pub fn output(&self) -> &Output {
        &self.output
    }

    pub fn pass_clock(&self) -> PassClock {
        self.pass_clock
    }

    pub fn frames(&self) -> u64 {
        self.frames
    }

    pub fn last(&self) -> Option<&CompiledFrame> {
        self.last.as_deref()
    }

    /// The plan that the frames settle into. Those that run may still be handing over, or uploading the panel's font.
    pub fn steady_plan(&self) -> Option<&Arc<Plan>> {
        let work_out = || {
            let output = Output { hash_state: false, read_back: None, ..self.output.clone() };
            steady_state(&self.settings, self.context.device().capabilities(), &output, &self.edits).ok()
        };
        self.steady_plan.get_or_init(|| work_out().map(|(_, planned)| planned.described)).as_ref()
    }

    /// Compiles at once, so that settings which do not fit are refused and the old ones stay.
    pub fn set_settings(&mut self, settings: Settings) -> Result<()> {
        if settings != self.settings {
            self.change_to(Upcoming::Compiled(self.compile(&self.context, &settings)?));
            (self.settings, self.steady_plan) = (settings, OnceCell::new());
        }
        Ok(())
    }

    /// Compiles at once, so that the old shaders stay if a new one fails.
    pub fn reload_shaders(&mut self) -> Result<()> {
        let context = self.context.with_fresh_shaders();
        self.change_to(Upcoming::Compiled(self.compile(&context, &self.settings)?));
        self.context = context;
        Ok(())
    }

    pub fn set_edits(&mut self, edits: Vec<Edit>) {
        (self.edits, self.steady_plan) = (edits, OnceCell::new());
        self.outdate();
    }

    /// Takes the shader clock out of the shaders for good.
    pub fn time_passes_with_timestamps(&mut self) {
        if self.pass_clock != PassClock::Timestamps {
            self.pass_clock = PassClock::Timestamps;
            self.outdate();
        }
    }

    /// Compiles the next frame now, if a change has left that to be done.
    pub fn compile_ahead(&mut self) -> Result<()> {
        if let Upcoming::Outdated { .. } = self.upcoming {
            self.upcoming = Upcoming::Compiled(self.compile(&self.context, &self.settings)?);
        }
        Ok(())
    }

    /// Plans so many frames after a change now, so that the GPU need not wait for the planner between them.
    pub fn plan_ahead(&mut self, frames: usize) -> Result<()> {
        self.planned_ahead.clear();
        let Upcoming::Compiled(next) = &self.upcoming else { return Ok(()) };
        let mut last = next.clone();
        while self.planned_ahead.len() + 1 < frames && !last.planned.repeats && !last.resources.sets_up {
            last = self.plan(&self.context, &self.settings, Some(&last), last.resources.clone())?;
            self.planned_ahead.push_back(last.clone());
        }
        Ok(())
    }

    /// The next frame, which the caller must run. In a steady state it is the last one again, and costs nothing.
    pub fn next_frame(&mut self, output: Output) -> Result<Arc<CompiledFrame>> {
        if output != self.output {
            if (output.window, output.atlas.is_some()) != (self.output.window, self.output.atlas.is_some()) {
                self.steady_plan.take();
            }
            self.output = output;
            self.outdate();
        }
        let reusable = self.last.as_ref().filter(|last| !last.resources.sets_up);
        let frame = match (&self.upcoming, reusable) {
            (Upcoming::Compiled(frame), _) => frame.clone(),
            (Upcoming::Follows, Some(last)) if last.planned.repeats => last.clone(),
            (Upcoming::Follows, Some(last)) => match self.planned_ahead.pop_front() {
                Some(frame) => frame,
                None => self.plan(&self.context, &self.settings, Some(last), last.resources.clone())?,
            },
            _ => self.compile(&self.context, &self.settings)?,
        };
        (self.last, self.upcoming) = (Some(frame.clone()), Upcoming::Follows);
        self.frames += 1;
        Ok(frame)
    }

    fn outdate(&mut self) {
        self.change_to(Upcoming::Outdated { unused: self.unused().cloned() });
    }

    fn change_to(&mut self, upcoming: Upcoming) {
        self.upcoming = upcoming;
        self.planned_ahead.clear();
    }

    fn unused(&self) -> Option<&Arc<CompiledFrame>> {
        match &self.upcoming {
            Upcoming::Follows => None,
            Upcoming::Compiled(frame) => Some(frame),
            Upcoming::Outdated { unused } => unused.as_ref(),
        }
    }

    /// Declares, allocates and plans the frame after the last.
    fn compile(&self, context: &DeviceContext, settings: &Settings) -> Result<Arc<CompiledFrame>> {
        let (device, shader_clock) = (context.device(), self.pass_clock == PassClock::ShaderClock);
        let capabilities = Capabilities { shader_clock, ..device.capabilities().clone() };
        let frame = scene::declare(settings, &capabilities, &self.output)?;
        let none = Residents::new();
        let [live, spare] =
            [self.last.as_ref(), self.unused()].map(|it| it.map_or(&none, |it| &it.resources.residents));
        let resources = Arc::new(FrameResources::new(device, frame, live, spare, self.frames + 1)?);
        self.plan(context, settings, self.last(), resources)
    }

    fn plan(
        &self,
        context: &DeviceContext,
        settings: &Settings,
        after: Option<&CompiledFrame>,
        resources: Arc<FrameResources>,
    ) -> Result<Arc<CompiledFrame>> {
        let (device, at_rest) = (context.device().capabilities(), PlannerState::default());
        let state = after.map_or(&at_rest, |last| &last.planned.state);
        let edits = if resources.prepares_memory { &[][..] } else { &self.edits };
        let planned = state.plan(&resources.graph, &settings.strategy(), &device.queues, device.maintenance9, edits);
        let runnable =
            RunnablePlan::new(planned.submitted.clone(), &resources.jobs, resources.descriptions.clone(), device)?;
        let mut label = settings.strategy_label();
        match &self.edits[..] {
            [] => {}
            [only] => label += &format!(" break={}", Breakage::of(only)),
            edits => label += &format!(" break=({})", crate::spelling::digest(edits)),
        }
        let program = context.link(runnable, resources.memory.clone(), &label)?;
        Ok(Arc::new(CompiledFrame { resources, planned, program }))
    }
}
