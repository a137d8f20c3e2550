//! What the commands of one pass assume of the regions that it names, and of the device's limits.

use crate::gpu::info::Capabilities;
use crate::gpu::memory::{Description, Shape, image_usage};
use crate::gpu::work::{Job, Raster, Work};
use crate::sync::masks::Aspects;
use crate::sync::plan::{Plan, QueueKind, Range, Region, ResourceId};
use crate::sync::usage::Usage;
use ash::vk::{DispatchIndirectCommand, DrawIndirectCommand};
use index_vec::IndexVec;
use std::collections::HashSet;

/// No pass binds more resources than this, with its instruments.
pub(super) const MAX_BINDINGS: usize = 32;
/// Fills, indirect arguments and vertex attributes go by words of this many bytes.
const WORD: u64 = 4;

/// Nothing, or the rule that is broken.
pub(super) type Ruling = Result<(), &'static str>;

pub(super) fn require(holds: bool, broken: &'static str) -> Ruling {
    if holds { Ok(()) } else { Err(broken) }
}

/// Judges the jobs of a plan whose regions are known to lie within their memory.
pub(super) struct JobRules<'a> {
    pub plan: &'a Plan,
    pub descriptions: &'a IndexVec<ResourceId, Description>,
    pub device: &'a Capabilities,
}

impl JobRules<'_> {
    pub fn check(&self, job: &Job) -> Ruling {
        let takes_descriptor = |&(_, usage): &(Region, Usage)| is_storage(usage) || matches!(usage, Usage::Sampled(_));
        let are_bindable = job.bindings.iter().all(|it| job.task.uses.get(it.used).is_some_and(takes_descriptor));
        require(are_bindable && job.bindings.len() + 2 <= MAX_BINDINGS, "a binding is one that a pass cannot have")?;
        self.check_work(job)?;
        job.task.uses.iter().try_for_each(|&(region, usage)| self.check_use(job.work, region, usage))
    }

    fn check_work(&self, job: &Job) -> Ruling {
        let has_arguments = job.region_used_as(Usage::IndirectArguments).is_some();
        let (least_queue, is_complete) = match (job.work, &job.task.uses[..]) {
            (Work::Dispatch { groups, .. }, _) => (QueueKind::Compute, groups.is_some() || has_arguments),
            (Work::PerPixel { .. }, _) => (QueueKind::Compute, true),
            (Work::Draw { raster, vertices }, _) => {
                let has_vertices = (vertices.is_some() || has_arguments) && has_attributes(job, raster, vertices);
                (QueueKind::Graphics, has_vertices && self.attachments_go_together(job))
            }
            (Work::Overlay, [(_, Usage::Color(_)), (_, Usage::Sampled(_))]) => (QueueKind::Graphics, true),
            (Work::Clear(_), [(region, Usage::Clear)]) if region.range.aspects() == Aspects::DEPTH => {
                (QueueKind::Graphics, true)
            }
            (Work::Clear(_), [(_, Usage::Clear)]) => (QueueKind::Compute, true),
            (Work::Copy, &[(from, Usage::CopySource), (to, Usage::CopyDestination)]) => {
                let has_depth = (from.range.aspects() | to.range.aspects()).contains(Aspects::DEPTH);
                (if has_depth { QueueKind::Graphics } else { QueueKind::Transfer }, self.can_copy(from, to))
            }
            _ => (QueueKind::Transfer, false),
        };
        require(is_complete, "the work does not suit what it uses")?;
        require(least_queue <= self.plan.queues[job.task.queue].kind, "the work is on a queue that cannot run it")?;
        let most_groups = match job.work {
            Work::Dispatch { groups: Some(groups), .. } => groups,
            // A workgroup covers at least one pixel.
            Work::PerPixel { size: [width, height], .. } => [width, height, 1],
            _ => [0; 3],
        };
        let fits = most_groups.into_iter().zip(self.device.max_groups).all(|(groups, limit)| groups <= limit);
        require(fits, "there are more workgroups than the device allows")
    }

    fn check_use(&self, work: Work, region: Region, usage: Usage) -> Ruling {
        const NOT_MADE_FOR_IT: &str = "a resource was not made for one of its uses";
        match (self.descriptions[region.resource].shape, region.range) {
            (Shape::Image(image), Range::Image { mip_count, layer_count, aspects, .. }) => {
                let is_possible = match usage {
                    Usage::IndirectArguments | Usage::VertexBuffer => false,
                    Usage::Color(_) => aspects == Aspects::COLOR,
                    Usage::Depth(_) => aspects == Aspects::DEPTH,
                    _ => !is_storage(usage) || aspects == Aspects::COLOR,
                };
                require(is_possible && image.usage.contains(image_usage(usage)), NOT_MADE_FOR_IT)?;
                let is_single = (mip_count, layer_count) == (1, 1);
                require(is_single || usage.load().is_none(), "an attachment is not one mip of one layer")
            }
            (_, Range::Bytes { offset, size }) => match usage {
                Usage::IndirectArguments => {
                    let needed = match work {
                        Work::Draw { .. } => size_of::<DrawIndirectCommand>(),
                        _ => size_of::<DispatchIndirectCommand>(),
                    };
                    require(offset % WORD == 0 && size >= needed as u64, "indirect arguments are misaligned or short")
                }
                Usage::VertexBuffer => require(offset % WORD == 0, "vertices are misaligned"),
                Usage::Clear => require(offset % WORD == 0 && size % WORD == 0, "a fill is not of whole words"),
                Usage::CopySource | Usage::CopyDestination => Ok(()),
                _ if is_storage(usage) => require(
                    offset % self.device.storage_alignment == 0 && size <= self.device.max_storage_bytes,
                    "a storage range is misaligned or too long for the device",
                ),
                _ => Err(NOT_MADE_FOR_IT),
            },
            _ => Err(NOT_MADE_FOR_IT),
        }
    }

    /// There are some, of one size, and no two hold depth.
    fn attachments_go_together(&self, job: &Job) -> bool {
        let size = |(region, _): (Region, Usage)| match (self.descriptions[region.resource].shape, region.range) {
            (Shape::Image(image), Range::Image { base_mip, .. }) => Some(image.mip_size(base_mip)),
            _ => None,
        };
        let depths = job.attachments().filter(|(_, usage)| matches!(usage, Usage::Depth(_))).count();
        job.attachments().map(size).collect::<HashSet<_>>().len() == 1 && depths <= 1
    }

    /// The executor copies one mip between images that are alike, and otherwise whole resources of one size.
    fn can_copy(&self, from: Region, to: Region) -> bool {
        let is_one_mip =
            |region: Region| matches!(region.range, Range::Bytes { .. } | Range::Image { mip_count: 1, .. });
        let is_whole = |region: Region| region.range == self.plan.whole(region.resource).range;
        let are_alike = match [from, to].map(|region| self.descriptions[region.resource].shape) {
            [Shape::Image(one), Shape::Image(other)] => {
                (one.size, one.format, from.range) == (other.size, other.format, to.range)
            }
            [one, other] => is_whole(from) && is_whole(to) && one.least_bytes() == other.least_bytes(),
        };
        are_alike && is_one_mip(from) && is_one_mip(to) && !self.plan.overlap(from, to)
    }
}

fn is_storage(usage: Usage) -> bool {
    matches!(usage, Usage::StorageRead(_) | Usage::StorageWrite(_) | Usage::StorageReadWrite(_))
}

/// Whether a vertex buffer holds the attribute of each vertex, as far as their count is known before the draw.
fn has_attributes(job: &Job, raster: Raster, vertices: Option<[u32; 2]>) -> bool {
    let count = vertices.map_or(1, |[count, _]| count);
    let needed = u128::from(count) * u128::from(raster.attribute_words) * u128::from(WORD);
    match job.region_used_as(Usage::VertexBuffer).map(|region| region.range) {
        Some(Range::Bytes { size, .. }) => u128::from(size) >= needed,
        _ => raster.attribute_words == 0,
    }
}
