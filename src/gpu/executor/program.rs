//! A Plan joined with the memory, pipelines and labels that it needs, ready to be run any number of times.

use crate::error::Result;
use crate::gpu::device::label_text;
use crate::gpu::info::Abilities;
use crate::gpu::memory::{Format, Memory};
use crate::gpu::pipelines::{Pipeline, PipelineKey, Pipelines, Shaders};
use crate::gpu::render_pass::{Attachment, RenderPassKey};
use crate::gpu::work::{Instrumentation, Job, Work};
use crate::sync::plan::{Barrier, Command, Pass, Plan, Region, ResourceId};
use crate::sync::usage::Usage;
use ash::vk;
use index_vec::IndexVec;
use std::collections::HashMap;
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

pub struct Program {
    pub plan: Arc<Plan>,
    /// In the plan's order.
    pub passes: Vec<ReadyPass>,
    /// For each of the plan's resources; the swapchain has none.
    pub(super) memory: IndexVec<ResourceId, Option<Arc<Memory>>>,
    pub(super) strategy_label: CString,
    /// For each of the plan's commands.
    pub(super) labels: Vec<CString>,
}

pub struct ReadyPass {
    pub job: Arc<Job>,
    pub(super) pipeline: Option<Arc<Pipeline>>,
    pub(super) label: CString,
}

impl Program {
    /// `keys` are the plan's, from [`pipeline_keys`].
    pub fn new(
        plan: Arc<Plan>,
        keys: Vec<(Arc<Job>, Option<PipelineKey>)>,
        memory: IndexVec<ResourceId, Option<Arc<Memory>>>,
        pipelines: &Pipelines,
        strategy: &str,
    ) -> Result<Self> {
        pipelines.prepare(keys.iter().flat_map(|(_, key)| key))?;
        let ready = |(job, key): (Arc<Job>, Option<PipelineKey>)| {
            let pipeline = key.map(|key| pipelines.get(&key)).transpose()?;
            Ok(ReadyPass { label: label_text(&job.task.label.name), job, pipeline })
        };
        Ok(Self {
            passes: keys.into_iter().map(ready).collect::<Result<_>>()?,
            memory,
            strategy_label: label_text(strategy),
            labels: plan.commands().map(|command| label(&plan, command)).collect(),
            plan,
        })
    }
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

/// The plan's passes in its order, each with the pipeline that it needs. `formats` go by resource.
pub fn pipeline_keys(
    plan: &Plan,
    jobs: &[Arc<Job>],
    formats: &IndexVec<ResourceId, Format>,
    abilities: &Abilities,
) -> Vec<(Arc<Job>, Option<PipelineKey>)> {
    let jobs: HashMap<_, _> = jobs.iter().map(|job| (Some(&job.task.label.key), job)).collect();
    let key = |pass: &Pass, job: &Job| {
        let shaders = match job.work {
            Work::Dispatch { shader, .. } | Work::PerPixel { shader, .. } => Shaders::Compute(shader),
            Work::Draw { raster, .. } => Shaders::Graphics {
                raster,
                formats: job.attachments().map(|(region, _)| formats[region.resource]).collect(),
                render_pass: render_pass_key(plan, pass, job, formats),
            },
            Work::Clear(_) | Work::Copy | Work::Overlay => return None,
        };
        Some(PipelineKey { shaders, defines: defines(job, formats, abilities), descriptors: descriptors(job, formats) })
    };
    plan.passes().map(|pass| (jobs[&pass.key.as_ref()].clone(), key(pass, jobs[&pass.key.as_ref()]))).collect()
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
    let attachment = |(region, usage): (Region, Usage)| Attachment {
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
fn descriptors(job: &Job, formats: &IndexVec<ResourceId, Format>) -> Vec<(u32, vk::DescriptorType)> {
    let own = job.bound_uses().map(|(region, usage)| match usage {
        Usage::Sampled(_) => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
        _ if formats[region.resource] == Format::UNDEFINED => vk::DescriptorType::STORAGE_BUFFER,
        _ => vk::DescriptorType::STORAGE_IMAGE,
    });
    let instruments = InstrumentBinding::needed_by(job).map(|it| (it as u32, vk::DescriptorType::STORAGE_BUFFER));
    instruments.chain((FIRST_OWN_BINDING..).zip(own)).collect()
}

fn defines(job: &Job, formats: &IndexVec<ResourceId, Format>, abilities: &Abilities) -> Vec<(String, String)> {
    let mut defines = job.defines.clone();
    for (number, (binding, (region, usage))) in (FIRST_OWN_BINDING..).zip(job.bindings.iter().zip(job.bound_uses())) {
        defines.push((binding.macro_name.clone(), format!("{number}")));
        let qualifier = match (usage.writes(), formats[region.resource]) {
            (true, Format::R16G16B16A16_SFLOAT) => "rgba16f",
            (true, Format::R8G8B8A8_UNORM) => "rgba8",
            _ => continue,
        };
        defines.push((format!("{}_FORMAT", binding.macro_name), qualifier.into()));
    }
    for (name, is_set) in [
        ("WITH_TAGS", job.instrumentation.tags),
        ("WITH_CLOCK", job.instrumentation.clock),
        ("WITH_HASH", job.instrumentation.hash),
        ("HAS_FIRST_INSTANCE", abilities.first_instance),
    ] {
        defines.extend(is_set.then(|| (name.into(), "1".into())));
    }
    defines
}
