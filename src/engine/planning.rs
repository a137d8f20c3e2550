//! Plans and edits frame after frame, and notices when the plan has begun to repeat.

use crate::error::Result;
use crate::gpu::executor::RunnablePlan;
use crate::gpu::info::Capabilities;
use crate::scene::{self, Output, frame::Frame};
use crate::settings::Settings;
use crate::sync::edit::{Edit, Edited, Editor, Obstacle};
use crate::sync::graph::Graph;
use crate::sync::plan::{Plan, Queues};
use crate::sync::planner::plan_frame;
use crate::sync::resource_states::ResourceStates;
use crate::sync::strategy::Strategy;
use std::cell::OnceCell;
use std::sync::Arc;

/// What planning a frame leaves for the next.
#[derive(Clone, Default, PartialEq)]
pub struct PlannerState {
    resources: ResourceStates,
    editor: Editor,
}

/// One frame as it was planned and edited.
#[derive(Clone)]
pub struct Planned {
    /// What the GPU gets.
    pub submitted: Arc<Plan>,
    /// What the checker and the inspector are shown. It differs only where a fault would be an invalid call.
    pub described: Arc<Plan>,
    /// For each edit, what kept it from being made.
    pub obstacles: Vec<Option<Obstacle>>,
    /// What this frame leaves for the next.
    pub state: PlannerState,
    /// The same inputs will give the same plan again.
    pub repeats: bool,
}

impl PlannerState {
    /// With `maintenance9`, the device has that feature enabled whether or not the strategy makes use of it.
    pub fn plan(
        &self,
        graph: &Graph,
        strategy: &Strategy,
        queues: &Queues,
        maintenance9: bool,
        edits: &[Edit],
    ) -> Planned {
        let mut state = self.clone();
        let mut plan = plan_frame(graph, strategy, queues, &mut state.resources);
        plan.maintenance9 |= maintenance9;
        let Edited { submitted, described, obstacles } = state.editor.apply(plan, edits);
        let submitted = Arc::new(submitted);
        let described = described.map_or_else(|| submitted.clone(), Arc::new);
        Planned { submitted, described, obstacles, repeats: state == *self, state }
    }
}

/// The frame that these settings settle into, worked out with no GPU. It counts on maintenance9 only where the
/// settings ask for it.
pub fn steady_state(
    settings: &Settings,
    device: &Capabilities,
    output: &Output,
    edits: &[Edit],
) -> Result<(Frame, Planned)> {
    /// Nothing in the planner's state is older than the copies and the frames in flight together.
    const LONGEST_SETTLING: usize = 12;
    let frame = scene::declare(settings, device, output)?;
    let graph = frame.graph(|index| index.raw().into());
    let plan = |state: &PlannerState| state.plan(&graph, &settings.strategy(), &device.queues, false, edits);
    let frames =
        std::iter::successors(Some(plan(&PlannerState::default())), |last| (!last.repeats).then(|| plan(&last.state)));
    let planned = frames.take(LONGEST_SETTLING).last().expect("there is a first frame");
    Ok((frame, planned))
}

/// The planner's own steady plan for some settings, without a window. Edits are named and replayed by it.
pub struct UneditedPlan {
    pub settings: Settings,
    pub device: Capabilities,
    plan: OnceCell<Option<Arc<Plan>>>,
}

impl UneditedPlan {
    /// Nothing is planned until it is asked for.
    pub fn new(settings: &Settings, device: &Capabilities) -> Self {
        Self { settings: settings.clone(), device: device.clone(), plan: OnceCell::new() }
    }

    /// Absent if the settings give no frame.
    pub fn get(&self) -> Option<&Plan> {
        self.plan.get_or_init(|| Self::plan(&self.settings, &self.device).ok()).as_deref()
    }

    pub fn plan(settings: &Settings, device: &Capabilities) -> Result<Arc<Plan>> {
        Ok(steady_state(&settings.in_effect(device).0, device, &Output::default(), &[])?.1.submitted)
    }
}

/// A frame and its plan, as the executor would take them.
pub fn runnable(frame: Frame, planned: &Planned) -> Result<RunnablePlan> {
    let descriptions = frame.descriptions();
    let jobs: Vec<_> = frame.jobs.into_iter().map(Arc::new).collect();
    RunnablePlan::new(planned.submitted.clone(), &jobs, descriptions, &frame.device)
}

#[cfg(test)]
mod hand_edits;
#[cfg(test)]
mod tests;
