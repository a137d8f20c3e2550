//! What the commands of one pass assume of the regions that it names, and of the device's limits.

use crate::gpu::copies::CopyCommand;
use crate::gpu::formats::TexelFormat;
use crate::gpu::info::Capabilities;
use crate::gpu::memory::{Description, Shape, image_usage};
use crate::gpu::work::{Job, MAX_BOUND_USES, Raster, Work, descriptor_type};
use crate::sync::masks::Aspects;
use crate::sync::plan::{Plan, QueueKind, Range, Region, ResourceId};
use crate::sync::usage::Usage;
use ash::vk::{DispatchIndirectCommand, DrawIndexedIndirectCommand, DrawIndirectCommand};
use index_vec::IndexVec;

/// No pass binds more resources than this, with its instruments.
pub(super) const MAX_BINDINGS: usize = MAX_BOUND_USES + 2;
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
        let takes_descriptor = |&(region, usage): &(Region, Usage)| descriptor_type(region, usage).is_some();
        let are_bindable = job.bindings.iter().all(|it| job.task.uses.get(it.used).is_some_and(takes_descriptor));
        require(are_bindable && job.bindings.len() + 2 <= MAX_BINDINGS, "a binding is one that a pass cannot have")?;
        self.check_work(job)?;
        job.task.uses.iter().try_for_each(|&(region, usage)| self.check_use(job, region, usage))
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
            (Work::Clear(_), [(region, Usage::Clear)]) if region.range.aspects().contains(Aspects::DEPTH) => {
                (QueueKind::Graphics, true)
            }
            (Work::Clear(_), [(_, Usage::Clear)]) => (QueueKind::Compute, true),
            (Work::Copy, &[(from, Usage::CopySource), (to, Usage::CopyDestination)]) => {
                (self.least_copy_queue(job), self.can_copy(from, to) && self.are_of_one_size(from, to))
            }
            (Work::Transfer, uses) => {
                let is_possible = |copy: &CopyCommand| match copy.ends.map(|end| uses.get(end)) {
                    [Some(&(from, Usage::CopySource)), Some(&(to, Usage::CopyDestination))] => self.can_copy(from, to),
                    _ => false,
                };
                let are_possible = job.copies.iter().all(is_possible);
                (if are_possible { self.least_copy_queue(job) } else { QueueKind::Transfer }, are_possible)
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

    fn check_use(&self, job: &Job, region: Region, usage: Usage) -> Ruling {
        const NOT_MADE_FOR_IT: &str = "a resource was not made for one of its uses";
        match (self.descriptions[region.resource].shape, region.range) {
            (Shape::Image(image), Range::Image { mip_count, aspects, .. }) => {
                let is_possible = match usage {
                    Usage::IndirectArguments | Usage::VertexBuffer | Usage::IndexBuffer | Usage::Uniform(_) => false,
                    Usage::Color(_) => aspects == Aspects::COLOR,
                    Usage::Depth(_) | Usage::DepthTest | Usage::SampledWhileTested(_) => {
                        aspects.contains(Aspects::DEPTH)
                    }
                    _ => !is_storage(usage) || aspects == Aspects::COLOR,
                };
                require(is_possible && image.usage.contains(image_usage(usage)), NOT_MADE_FOR_IT)?;
                require(mip_count == 1 || usage.load().is_none(), "an attachment is not one mip")
            }
            (_, Range::Bytes { offset, size }) => match usage {
                Usage::IndirectArguments => {
                    let needed = match job.work {
                        Work::Draw { .. } if job.region_used_as(Usage::IndexBuffer).is_some() => {
                            size_of::<DrawIndexedIndirectCommand>()
                        }
                        Work::Draw { .. } => size_of::<DrawIndirectCommand>(),
                        _ => size_of::<DispatchIndirectCommand>(),
                    };
                    let fits = size >= job.indirect_offset + needed as u64;
                    require(
                        (offset + job.indirect_offset).is_multiple_of(WORD) && fits,
                        "indirect arguments are misaligned or short",
                    )
                }
                Usage::VertexBuffer => require(offset % WORD == 0, "vertices are misaligned"),
                Usage::IndexBuffer => {
                    let count = if let Work::Draw { vertices: Some([count, _]), .. } = job.work { count } else { 1 };
                    require(offset % WORD == 0 && size >= u64::from(count) * WORD, "indices are misaligned or few")
                }
                Usage::Uniform(_) => require(offset == 0, "a uniform range is not at the start of its buffer"),
                Usage::Clear => require(offset % WORD == 0 && size % WORD == 0, "a fill is not of whole words"),
                Usage::CopySource | Usage::CopyDestination => Ok(()),
                _ if is_storage(usage) => {
                    require(offset % self.device.storage_alignment == 0, "a storage range is misaligned")
                }
                _ => Err(NOT_MADE_FOR_IT),
            },
            _ => Err(NOT_MADE_FOR_IT),
        }
    }

    /// There are some, no more than the device allows, and no two hold depth.
    fn attachments_go_together(&self, job: &Job) -> bool {
        let colors = job.attachments().filter(|(_, usage)| matches!(usage, Usage::Color(_))).count();
        let all = job.attachments().count();
        all > 0 && all - colors <= 1 && colors <= self.device.max_color_attachments as usize
    }

    fn least_copy_queue(&self, job: &Job) -> QueueKind {
        job.least_copy_queue(|resource| self.descriptions[resource].shape, self.device.transfer_granularity)
    }

    /// Whatever their sizes, since a copy is cut to fit both.
    fn can_copy(&self, from: Region, to: Region) -> bool {
        let are_compatible = match [from, to].map(|end| TexelFormat::of(self.descriptions[end.resource].shape.format()))
        {
            [Some(one), Some(other)] => one.is_copy_compatible(other),
            _ => true,
        };
        are_compatible && !self.plan.overlap(from, to)
    }

    /// The lab's own copies leave nothing out: one mip of images that are alike, or whole resources of one size.
    fn are_of_one_size(&self, from: Region, to: Region) -> bool {
        let is_one_mip =
            |region: Region| matches!(region.range, Range::Bytes { .. } | Range::Image { mip_count: 1, .. });
        let is_whole = |region: Region| region.range == self.plan.whole(region.resource).range;
        let are_alike = match [from, to].map(|region| self.descriptions[region.resource].shape) {
            [Shape::Image(one), Shape::Image(other)] => {
                (one.size, one.format, from.range) == (other.size, other.format, to.range)
            }
            [one, other] => is_whole(from) && is_whole(to) && one.least_bytes() == other.least_bytes(),
        };
        are_alike && is_one_mip(from) && is_one_mip(to)
    }
}

fn is_storage(usage: Usage) -> bool {
    matches!(usage, Usage::StorageRead(_) | Usage::StorageWrite(_) | Usage::StorageReadWrite(_))
}

/// Whether a vertex buffer holds the attribute of each vertex, as far as their count is known before the draw.
fn has_attributes(job: &Job, raster: Raster, vertices: Option<[u32; 2]>) -> bool {
    let count = vertices.map_or(1, |[count, _]| count);
    let needed = u128::from(count) * u128::from(raster.attribute_words) * u128::from(WORD);
    let buffers = job.task.uses.iter().filter(|(_, usage)| *usage == Usage::VertexBuffer).count();
    buffers >= raster.constant_attributes as usize
        && match job.region_used_as(Usage::VertexBuffer).map(|region| region.range) {
            Some(Range::Bytes { size, .. }) => u128::from(size) >= needed,
            _ => raster.attribute_words == 0,
        }
}
