//! Gets the next frame ready, redoing only as much of declaring, allocating and planning as has to be.

use super::Engine;
use super::planning::Planned;
use super::stage::{Residents, Stage};
use crate::error::Result;
use crate::gpu::executor::{Program, RunnablePlan};
use crate::gpu::info::Capabilities;
use crate::scene;
use std::sync::Arc;

pub(super) struct Prepared {
    pub stage: Arc<Stage>,
    pub planned: Planned,
    pub program: Arc<Program>,
    /// It has not been submitted yet.
    pub is_new: bool,
}

impl Engine {
    /// The next frame, entered in the books. In a steady state it is the last one again, and costs nothing.
    pub(super) fn take_next(&mut self) -> Result<Prepared> {
        match self.next.as_ref().filter(|_| self.next_is_current) {
            Some(next) if next.is_new || (next.planned.repeats && !next.stage.sets_up) => {}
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
    pub(super) fn prepare_anew(&mut self) -> Result<()> {
        let device = Capabilities { shader_clock: self.uses_shader_clock(), ..self.device.capabilities().clone() };
        let frame = scene::declare(&self.settings, &device, &self.output)?;
        let unused = self.next.as_ref().filter(|next| next.is_new).map(|next| &next.stage.residents);
        let stage = Stage::new(&self.device, frame, &self.live, unused.unwrap_or(&Residents::new()), self.frames + 1)?;
        self.next = Some(self.plan(Arc::new(stage))?);
        self.next_is_current = true;
        Ok(())
    }

    fn plan(&self, stage: Arc<Stage>) -> Result<Prepared> {
        let device = self.device.capabilities();
        let edits = if stage.is_fragile { &[][..] } else { &self.edits };
        let planned =
            self.books.plan(&stage.graph, &self.settings.strategy(), &device.queues, device.maintenance9, edits);
        let runnable = RunnablePlan::new(planned.submitted.clone(), &stage.jobs, stage.descriptions.clone(), device)?;
        let label = self.settings.strategy_label();
        let program = Program::new(runnable, stage.memory.clone(), &self.pipelines, &label)?;
        Ok(Prepared { stage, planned, program: Arc::new(program), is_new: true })
    }
}
