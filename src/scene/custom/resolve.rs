//! Turns the lists of each `[[pass]]` table into uses that one command can make together.

use super::commands::dispatch_size;
use super::device_limits::{choose_uses_to_make, why_unsupported};
use super::instance::{InstanceUse, PassInstance, size_of_region, subresources};
use super::named::NamedResources;
use crate::gpu::memory::ImageShape;
use crate::scene::frame::{Frame, HDR};
use crate::scene::handles::Image;
use crate::settings::custom::{Bound, CustomPass, PassKind};
use crate::settings::resources::{CustomUse, UseKey};
use crate::sync::masks::Layout;
use crate::sync::plan::{PassLabel, Range, Region, ResourceId};
use crate::sync::usage::{Load, ShaderStage, Usage};
use std::collections::{HashMap, HashSet};

/// Each mip of each layer counts, since the planner tracks them one by one.
const MAX_SUBRESOURCE_USES: usize = 500_000;

/// What the passes so far have written in this frame.
#[derive(Default)]
struct WrittenSoFar {
    subresources: HashSet<Region>,
    resources: HashSet<ResourceId>,
}

pub fn instances<'a>(
    frame: &mut Frame,
    passes: &'a [CustomPass],
    mut named: NamedResources,
) -> Result<Vec<PassInstance<'a>>, String> {
    let (mut instances, mut written, mut total) = (Vec::new(), WrittenSoFar::default(), 0);
    for pass in passes {
        for index in 0..pass.count as usize {
            let (reads, writes) = listed(pass, index, &named, &written);
            total += reads.iter().chain(&writes).map(|it| it.counts().iter().product::<u32>() as usize).sum::<usize>();
            if total > MAX_SUBRESOURCE_USES {
                return Err(format!(
                    "a frame's passes use at most {MAX_SUBRESOURCE_USES} buffers, mips and layers in all"
                ));
            }
            for used in &writes {
                written.subresources.extend(subresources(used.region));
                written.resources.insert(used.region.resource);
            }
            let label = PassLabel::of_config(&pass.name).instance(index);
            instances.push(PassInstance { pass, label, uses: reconciled(reads, writes), copies: Vec::new() });
        }
        named.note_writes(pass);
    }
    for instance in instances.iter_mut().filter(|instance| instance.pass.kind != PassKind::Copy) {
        add_missing_target(frame, instance);
        choose_uses_to_make(frame, &mut instance.uses);
    }
    define_what_is_blended_onto(frame, &mut instances);
    for instance in &instances {
        let refusal = instance.uses.iter().find_map(|used| why_unsupported(frame, used));
        refusal.map_or(Ok(()), |why| Err(format!("pass `{}`: {why}", instance.label.name)))?;
    }
    Ok(instances)
}

/// What instance `index` of `pass` reads and what it writes, each taken alone.
fn listed(
    pass: &CustomPass,
    index: usize,
    named: &NamedResources,
    written: &WrittenSoFar,
) -> (Vec<InstanceUse>, Vec<InstanceUse>) {
    let (mut reads, mut writes) = (Vec::<Vec<_>>::new(), Vec::new());
    for used in &pass.uses {
        let of_name = named.get(&used.resource);
        let role = pass.role(used.key, of_name.shape);
        let (read, write) = usages(pass, used, role);
        if let Some(usage) = read {
            let mut wholes = of_name.read_by(pass, index, &used.resource);
            if matches!(role, UseKey::DepthTest | UseKey::From) {
                wholes = vec![wholes[index % wholes.len()]];
            }
            let read = |region| {
                let is_old = used.last_frame || !written.has_any_of(region);
                let frames_ago = u32::from(is_old && of_name.has_history);
                let age = frames_ago.max(written.age_in_place(region));
                InstanceUse { age, ..InstanceUse::new((Region { frames_ago, ..region }, usage)) }
            };
            reads.push(wholes.into_iter().flat_map(|whole| parts(whole, used, usage)).map(read).collect());
        }
        if let Some(usage) = write {
            writes.extend(parts(of_name.all[index], used, usage).into_iter().map(|region| {
                // `writes` has always replaced what was there, and `color` and `depth` draw onto it.
                let draws_onto = used.key != UseKey::Writes && usage.load().is_some() && written.has_any_of(region);
                let usage = if draws_onto && !used.clear { keeping(usage) } else { usage };
                InstanceUse { age: written.age_in_place(region), ..InstanceUse::new((region, usage)) }
            }));
        }
    }
    (interleaved(reads), writes)
}

impl WrittenSoFar {
    fn has_any_of(&self, region: Region) -> bool {
        subresources(region).iter().any(|one| self.subresources.contains(one))
    }

    /// The age of what the current copy holds. In a resource that is partly written, the rest counts as untagged.
    fn age_in_place(&self, region: Region) -> u32 {
        u32::from(!self.resources.contains(&region.resource))
    }
}

/// How a use reads its resource, and how it writes it.
fn usages(pass: &CustomPass, used: &CustomUse, role: UseKey) -> (Option<Usage>, Option<Usage>) {
    let stage = match pass.kind {
        PassKind::Raster if used.in_vertex_shader => ShaderStage::Vertex,
        PassKind::Raster => ShaderStage::Fragment,
        _ => ShaderStage::Compute,
    };
    let usage = match role {
        UseKey::Storage => return (Some(Usage::StorageRead(stage)), Some(Usage::StorageWrite(stage))),
        UseKey::Indirect => Usage::IndirectArguments,
        UseKey::Vertex => Usage::VertexBuffer,
        UseKey::Index => Usage::IndexBuffer,
        UseKey::Uniform => Usage::Uniform(stage),
        UseKey::Reads | UseKey::Sampled => Usage::Sampled(stage),
        UseKey::StorageRead => Usage::StorageRead(stage),
        UseKey::Writes | UseKey::StorageWrite => Usage::StorageWrite(stage),
        // A clear puts a floor under the pass's cost, so it is made only where it is needed.
        UseKey::Color => Usage::Color(if used.clear { Load::Clear } else { Load::Overwrite }),
        UseKey::Depth => Usage::Depth(Load::Clear),
        UseKey::DepthTest => Usage::DepthTest,
        UseKey::From => Usage::CopySource,
        UseKey::To => Usage::CopyDestination,
    };
    if usage.writes() { (None, Some(usage)) } else { (Some(usage), None) }
}

/// The write that also needs what was there.
fn keeping(write: Usage) -> Usage {
    match write {
        Usage::Color(_) => Usage::Color(Load::Keep),
        Usage::Depth(_) => Usage::Depth(Load::Keep),
        Usage::StorageWrite(stage) => Usage::StorageReadWrite(stage),
        other => other,
    }
}

/// What `used` names of a resource. An attachment is one mip, and a storage image is bound a mip at a time.
fn parts(whole: Region, used: &CustomUse, usage: Usage) -> Vec<Region> {
    if matches!(whole.range, Range::Bytes { .. }) {
        return vec![whole];
    }
    let image = used.layer.map_or(Image::new(whole), |layer| Image::new(whole).layer(layer));
    let image = used.mip.or(usage.load().map(|_| 0)).map_or(image, |mip| image.mip(mip));
    let images = if usage.layout() == Layout::GENERAL { image.each_mip() } else { vec![image] };
    images.into_iter().map(Image::region).collect()
}

/// The first of each list, then the second of each, so that every name has a resource among those that are bound.
fn interleaved(lists: Vec<Vec<InstanceUse>>) -> Vec<InstanceUse> {
    let longest = lists.iter().map(Vec::len).max().unwrap_or(0);
    (0..longest).flat_map(|place| lists.iter().filter_map(move |list| list.get(place).copied())).collect()
}

/// The reads and then the writes, with one layout for each subresource. What is both read and written is updated.
fn reconciled(reads: Vec<InstanceUse>, mut writes: Vec<InstanceUse>) -> Vec<InstanceUse> {
    let places_of =
        |(place, used): (usize, &InstanceUse)| subresources(used.region).into_iter().map(move |it| (it, place));
    let writers: HashMap<_, _> = writes.iter().enumerate().flat_map(places_of).collect();
    let tested = reads.iter().filter(|read| read.usage == Usage::DepthTest).flat_map(|read| subresources(read.region));
    let mut layouts: HashMap<_, _> = tested.map(|one| (one, Usage::DepthTest.layout())).collect();
    let mut uses = Vec::new();
    for read in reads {
        let is_buffer = matches!(read.region.range, Range::Bytes { .. });
        let usage_of = |one: Region| {
            if let Some(&writer) =
                writers.get(&one).filter(|_| !is_buffer || matches!(read.usage, Usage::StorageRead(_)))
            {
                writes[writer].usage = keeping(writes[writer].usage);
                return None;
            }
            let usage = match (read.usage, layouts.get(&one)) {
                _ if is_buffer => return Some(read.usage),
                (Usage::Sampled(stage), Some(&Layout::DEPTH_STENCIL_READ_ONLY_OPTIMAL)) => {
                    Usage::SampledWhileTested(stage)
                }
                (usage, _) => usage,
            };
            // An earlier read in another layout has already made the dependency.
            (*layouts.entry(one).or_insert(usage.layout()) == usage.layout()).then_some(usage)
        };
        let singles = subresources(read.region);
        let usages: Vec<_> = singles.iter().copied().map(usage_of).collect();
        let is_uniform = usages.iter().all(|usage| *usage == usages[0]);
        let kept = if is_uniform { vec![read.region] } else { singles }.into_iter().zip(usages);
        uses.extend(kept.filter_map(|(region, usage)| Some(InstanceUse { region, usage: usage?, ..read })));
    }
    uses.extend(writes);
    uses
}

/// A draw needs an attachment that it writes, and a dispatch anything that it writes, or their work could be left out.
fn add_missing_target(frame: &mut Frame, instance: &mut PassInstance) {
    let is_raster = instance.pass.kind == PassKind::Raster;
    if !instance.uses.iter().any(|used| used.usage.writes() && (!is_raster || used.usage.load().is_some())) {
        let tested = instance.uses.iter().find(|used| used.usage == Usage::DepthTest);
        let size = tested.and_then(|used| size_of_region(frame, used.region)).unwrap_or(frame.settings.size);
        let image = frame.shaped_image(instance.private_resource("output", 0), ImageShape::plain(size, HDR));
        let used =
            if is_raster { image.color_attachment(Load::Overwrite) } else { image.storage_write(ShaderStage::Compute) };
        instance.uses.push(InstanceUse::new(used));
    }
}

/// Most passes write only a part of an image, and readers look only there. Blending looks at the rest too.
fn define_what_is_blended_onto(frame: &Frame, instances: &mut [PassInstance]) {
    let fills = instances.iter().filter(|instance| instance.pass.bound == Bound::Fill);
    let targets = fills.flat_map(|instance| &instance.uses).filter(|used| matches!(used.usage, Usage::Color(_)));
    let blended_onto: HashSet<_> = targets.map(|used| used.region.resource).collect();
    for instance in instances {
        let [width, height] = dispatch_size(frame, instance.pass);
        let is_dense = instance.pass.kind == PassKind::Compute && instance.pass.bound != Bound::Occupancy;
        for used in instance.uses.iter_mut().filter(|used| blended_onto.contains(&used.region.resource)) {
            let is_covered = size_of_region(frame, used.region).is_some_and(|[x, y]| x <= width && y <= height);
            used.usage = match used.usage {
                Usage::Color(Load::Overwrite) => Usage::Color(Load::Clear),
                Usage::StorageWrite(_) if !(is_dense && is_covered) => {
                    // Its contents are kept for the blend's sake alone, and may be of any age.
                    used.age = 0;
                    keeping(used.usage)
                }
                other => other,
            };
        }
    }
}
