//! Declares small frames, plans them under the checker's eye, and puts the result in few words.

use crate::settings::Settings;
use crate::sync::checker::Checker;
use crate::sync::graph::{Graph, SWAPCHAIN, Task, Tracked};
use crate::sync::masks::{Aspects, mask_names};
use crate::sync::plan::{
    Barrier, Command, Plan, QueueId, Queues, Range, Reason, Region, Resource, ResourceKind, ResourceLabel, Submit,
};
use crate::sync::planner::plan_frame;
use crate::sync::resource_states::ResourceStates;
use crate::sync::strategy::QueueLayout;
use crate::sync::usage::{ShaderStage, Usage};
use crate::sync::wording::Wording;

pub const WRITE: Usage = Usage::StorageWrite(ShaderStage::Compute);
pub const READ: Usage = Usage::StorageRead(ShaderStage::Compute);
pub const UPDATE: Usage = Usage::StorageReadWrite(ShaderStage::Compute);
pub const SAMPLE: Usage = Usage::Sampled(ShaderStage::Fragment);

#[derive(Default)]
pub struct Bench {
    pub graph: Graph,
    pub settings: Settings,
    /// Those of `QueueLayout::Split`, unless stated.
    pub queues: Option<Queues>,
    states: ResourceStates,
    checker: Checker,
}

impl Bench {
    /// `assignments` are settings, with spaces between them.
    pub fn with(assignments: &str) -> Self {
        let mut bench = Self::default();
        assignments.split_whitespace().for_each(|assignment| bench.settings.assign(assignment).unwrap());
        bench
    }

    pub fn resource(&mut self, name: &str, kind: ResourceKind) -> Region {
        let (identity, range) = (self.graph.resources.len() as u64, kind.whole());
        let tracked = Tracked {
            key: ResourceLabel::from(name).key,
            resource: Resource::new(name, identity, kind),
            buffer_parts: 1,
        };
        Region { resource: self.graph.resources.push(tracked), frames_ago: 0, range }
    }

    pub fn buffer(&mut self, name: &str) -> Region {
        self.resource(name, ResourceKind::Buffer { size: 256 })
    }

    pub fn image(&mut self, name: &str) -> Region {
        self.resource(name, image_kind(1, Aspects::COLOR, false))
    }

    pub fn swapchain(&mut self) -> Region {
        self.resource("swapchain", SWAPCHAIN)
    }

    pub fn declared(&mut self, region: Region) -> &mut Resource {
        &mut self.graph.resources[region.resource].resource
    }

    pub fn pass(&mut self, name: &str, queue: QueueId, uses: &[(Region, Usage)]) -> &mut Task {
        self.graph.tasks.push_mut(Task { uses: uses.to_vec(), ..Task::new(name.into(), queue) })
    }

    /// Plans one frame, in which the checker must find nothing.
    #[track_caller]
    pub fn frame(&mut self) -> Plan {
        let queues = self.queues.get_or_insert_with(|| QueueLayout::Split.queues()).clone();
        let plan = plan_frame(&self.graph, &self.settings.strategy(), &queues, &mut self.states);
        let findings: Vec<_> =
            Wording::findings(&plan, &self.checker.observe(&plan).unwrap()).iter().map(ToString::to_string).collect();
        assert!(findings.is_empty(), "{}\n{plan}\n{}", self.settings.strategy_label(), findings.join("\n"));
        self.graph.tasks.retain(|task| !task.once);
        plan
    }

    /// The plan that comes to repeat. Idle copies still take turns in the states, in cycles that divide six.
    #[track_caller]
    pub fn steady(&mut self) -> Plan {
        let plan = (0..8).map(|_| self.frame()).last().unwrap();
        let states = self.states.clone();
        (0..6).for_each(|_| assert!(self.frame() == plan, "this plan does not repeat:\n{plan}"));
        assert_eq!(self.states, states);
        plan
    }
}

/// The tests name parts of resources of any kind, where a scene has typed handles.
impl Region {
    pub fn ago(self, frames_ago: u32) -> Self {
        Self { frames_ago, ..self }
    }

    pub fn mip(self, base_mip: u32) -> Self {
        let aspects = self.range.aspects();
        Self { range: Range::Image { base_mip, mip_count: 1, base_layer: 0, layer_count: 1, aspects }, ..self }
    }
}

pub fn image_kind(mips: u32, aspects: Aspects, implicit_transfer: bool) -> ResourceKind {
    ResourceKind::Image { mips, layers: 1, aspects, implicit_transfer }
}

/// Each submit's queue, waits and commands.
pub fn outline(plan: &Plan) -> Vec<String> {
    let line = |submit: &Submit| {
        let family = plan.queues[submit.queue].family;
        let word = |command: &Command| match command {
            Command::Pass(pass) => pass.name.to_string(),
            Command::Barrier(call) if call.iter().any(|entry| entry.is_release_on(family)) => "release".into(),
            Command::Barrier(call) if call.iter().any(|entry| entry.is_acquire_on(family)) => "acquire".into(),
            Command::Barrier(_) => "barrier".into(),
            Command::SetEvent { .. } => "set event".into(),
            Command::WaitEvent { .. } => "wait event".into(),
            _ => plan.describe_command(command),
        };
        let waits = submit.waits.iter().map(|wait| format!("wait at {}", mask_names(wait.stages)));
        let words: Vec<_> = waits.chain(submit.commands.iter().map(word)).collect();
        format!("{}: {}", plan.queues[submit.queue].name, words.join(", "))
    };
    plan.submits.iter().map(line).collect()
}

pub fn masks(barrier: &Barrier) -> String {
    let layouts = format!(", {:?} -> {:?}", barrier.old_layout, barrier.new_layout);
    format!("{} -> {}{}", barrier.src, barrier.dst, if barrier.changes_layout() { &layouts } else { "" })
}

/// The masks of the entries that stand between two passes.
pub fn between(plan: &Plan, producer: &str, consumer: &str) -> Vec<String> {
    let joins = |reason: &Reason| (&*reason.producer, &*reason.consumer) == (producer, consumer);
    plan.barriers().filter(|barrier| barrier.reasons.iter().any(joins)).map(masks).collect()
}

pub fn random_strategy(rng: &mut fastrand::Rng) -> Settings {
    let mut settings = Settings::default();
    for switch in Settings::strategy_switches() {
        settings.set(switch.key, rng.choice(switch.domain.choices()).unwrap()).unwrap();
    }
    // Idle queues would hide every other mistake.
    Settings { serialize: settings.serialize && rng.u8(..4) == 0, ..settings }
}
