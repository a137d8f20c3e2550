//! A Plan joined with the memory, pipelines and labels that it needs, ready to be run any number of times.

use super::runnable::RunnablePlan;
use crate::error::Result;
use crate::gpu::device::{Device, label_text};
use crate::gpu::formats::TexelFormat;
use crate::gpu::info::Capabilities;
use crate::gpu::memory::{Description, Format, Memory};
use crate::gpu::pipelines::{Pipeline, PipelineKey, Pipelines, Shaders};
use crate::gpu::render_pass::{AttachmentKey, RenderPassKey};
use crate::gpu::work::{Instrumentation, Job, Work, descriptor_type};
use crate::sync::plan::{Barrier, Command, Pass, Plan, Region, ResourceId};
use crate::sync::usage::Usage;
use ash::vk;
use index_vec::IndexVec;
use std::ffi::CString;
use std::sync::Arc;

/// The instruments' two buffers, with their binding numbers in shaders/instruments.glsl.
#[derive(Clone, Copy)]
pub(super) enum InstrumentBinding {
    Report = 0,
    Counters = 1,
}

/// A pass's own bindings keep their numbers whether or not it has instruments.
pub(super) const FIRST_OWN_BINDING: u32 = 2;

impl InstrumentBinding {
    pub fn needed_by(job: &Job) -> impl Iterator<Item = Self> {
        let Instrumentation { tags, clock, hash } = job.instrumentation;
        [(tags || clock).then_some(Self::Report), (tags || hash).then_some(Self::Counters)].into_iter().flatten()
    }
}

/// A runnable plan, with its memory and its pipelines.
pub struct Program {
    pub(super) runnable: RunnablePlan,
    /// The passes with their pipelines, in the plan's order.
    pub(super) passes: Vec<ReadyPass>,
    /// The swapchain has none.
    pub(super) memory: IndexVec<ResourceId, Option<Arc<Memory>>>,
    pub(super) device: Arc<Device>,
    pub strategy: Arc<str>,
    pub(super) strategy_label: CString,
    /// A debug label for each of the plan's commands.
    pub(super) labels: Vec<CString>,
}

/// A job with what recording it takes.
pub(super) struct ReadyPass {
    pub job: Arc<Job>,
    pub pipeline: Option<Arc<Pipeline>>,
    pub label: CString,
}

impl Program {
    /// # Panics
    /// If the memory or the device is not what the plan was found runnable with.
    pub fn new(
        runnable: RunnablePlan,
        memory: IndexVec<ResourceId, Option<Arc<Memory>>>,
        pipelines: &Pipelines,
        strategy: &str,
    ) -> Result<Self> {
        let (plan, device, swapchain) = (runnable.plan(), pipelines.device.clone(), runnable.swapchain());
        let is_described = |(id, wanted): (ResourceId, &Description)| match &memory[id] {
            Some(memory) => memory.suits(wanted, &device) && swapchain != Some(id),
            None => swapchain == Some(id),
        };
        assert!(runnable.descriptions().iter_enumerated().all(is_described), "the memory is not the plan's");
        let keys = prepare_pipelines(&runnable, pipelines)?;
        let ready = |(job, key): (&Arc<Job>, Option<PipelineKey>)| {
            let pipeline = key.map(|key| pipelines.get(&key)).transpose()?;
            Ok(ReadyPass { label: label_text(&job.task.label.name), job: job.clone(), pipeline })
        };
        Ok(Self {
            passes: runnable.jobs().iter().zip(keys).map(ready).collect::<Result<_>>()?,
            memory,
            device,
            strategy: strategy.into(),
            strategy_label: label_text(strategy),
            labels: plan.commands().map(|command| label(plan, command)).collect(),
            runnable,
        })
    }

    pub fn plan(&self) -> &Arc<Plan> {
        self.runnable.plan()
    }

    /// One for each pass, in the plan's order.
    pub fn jobs(&self) -> &[Arc<Job>] {
        self.runnable.jobs()
    }
}

/// Makes the pipelines that are missing, and returns [`pipeline_keys`].
///
/// # Panics
/// If the plan was found runnable on another device.
pub fn prepare_pipelines(runnable: &RunnablePlan, pipelines: &Pipelines) -> Result<Vec<Option<PipelineKey>>> {
    assert!(runnable.device() == pipelines.device.capabilities(), "the plan is another device's");
    let keys = pipeline_keys(runnable);
    pipelines.prepare(keys.iter().flatten())?;
    Ok(keys)
}

fn label(plan: &Plan, command: &Command) -> CString {
    if let Command::Pass(pass) = command {
        return label_text(&pass.name);
    }
    let mut reasons: Vec<_> =
        command.barriers().flat_map(|barrier| &barrier.reasons).map(ToString::to_string).collect();
    reasons.dedup();
    label_text(&format!("{}: {}", plan.describe_command(command), reasons.join("; ")))
}

/// The pipeline that each pass needs, if it needs one.
pub fn pipeline_keys(runnable: &RunnablePlan) -> Vec<Option<PipelineKey>> {
    let (plan, capabilities) = (runnable.plan(), runnable.device());
    let formats = &runnable
        .descriptions()
        .iter()
        .map(|description| description.shape.format())
        .collect::<IndexVec<ResourceId, _>>();
    let key = |pass: &Pass, job: &Job| {
        let shaders = match job.work {
            Work::Dispatch { shader, .. } | Work::PerPixel { shader, .. } => Shaders::Compute(shader),
            Work::Draw { raster, .. } => Shaders::Graphics {
                raster,
                formats: job.attachments().map(|(region, _)| formats[region.resource]).collect(),
                writes_depth: job.attachments().any(|(_, usage)| matches!(usage, Usage::Depth(_))),
                render_pass: render_pass_key(plan, pass, job, formats),
            },
            Work::Clear(_) | Work::Copy | Work::Transfer | Work::Overlay => return None,
        };
        Some(PipelineKey { shaders, defines: defines(job, formats, capabilities), descriptors: descriptors(job) })
    };
    plan.passes().zip(runnable.jobs()).map(|(pass, job)| key(pass, job)).collect()
}

fn render_pass_key(
    plan: &Plan,
    pass: &Pass,
    job: &Job,
    formats: &IndexVec<ResourceId, Format>,
) -> Option<RenderPassKey> {
    let subpass = pass.subpass.as_ref()?;
    let change = |barriers: &[Barrier], region: Region| {
        let barrier = barriers.iter().find(|barrier| barrier.region == Some(region) && barrier.changes_layout());
        barrier.map(|barrier| (barrier.old_layout, barrier.new_layout))
    };
    let attachment = |(region, usage): (Region, Usage)| AttachmentKey {
        format: formats[region.resource],
        load: usage.load().expect("it is an attachment"),
        layouts: [
            change(&subpass.incoming, region).map_or(usage.layout(), |(old, _)| old),
            usage.layout(),
            change(&subpass.outgoing, region).map_or(usage.layout(), |(_, new)| new),
        ],
    };
    let scopes = |barriers: &[Barrier]| barriers.iter().map(|barrier| (barrier.src, barrier.dst)).collect();
    Some(RenderPassKey {
        attachments: job.attachments().map(attachment).collect(),
        incoming: scopes(&subpass.incoming),
        outgoing: scopes(&subpass.outgoing),
        legacy: plan.legacy,
    })
}

/// The instruments come first, and the pass's own bindings follow.
fn descriptors(job: &Job) -> Vec<(u32, vk::DescriptorType)> {
    let own = job.bound_uses().map(|(region, usage)| descriptor_type(region, usage).expect("the job's rules held"));
    let instruments = InstrumentBinding::needed_by(job).map(|it| (it as u32, vk::DescriptorType::STORAGE_BUFFER));
    instruments.chain((FIRST_OWN_BINDING..).zip(own)).collect()
}

fn defines(job: &Job, formats: &IndexVec<ResourceId, Format>, capabilities: &Capabilities) -> Vec<(String, String)> {
    let mut defines = job.defines.clone();
    for (number, (binding, (region, usage))) in (FIRST_OWN_BINDING..).zip(job.bindings.iter().zip(job.bound_uses())) {
        defines.push((binding.macro_name.clone(), format!("{number}")));
        let qualifier =
            TexelFormat::of(formats[region.resource]).filter(|_| usage.writes()).and_then(|it| it.qualifier());
        defines.extend(qualifier.map(|qualifier| (format!("{}_FORMAT", binding.macro_name), qualifier)));
    }
    for (name, is_set) in [
        ("WITH_TAGS", job.instrumentation.tags),
        ("WITH_CLOCK", job.instrumentation.clock),
        ("WITH_HASH", job.instrumentation.hash),
        ("HAS_FIRST_INSTANCE", capabilities.first_instance),
    ] {
        defines.extend(is_set.then(|| (name.into(), "1".into())));
    }
    defines
}
