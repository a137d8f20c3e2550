//! Gives a declared frame its memory, keeping all that it can of the last frame's.
//!
//! New memory gets its first contents from passes like any other: poison, an upload, or a copy of what it replaces.

use crate::error::Result;
use crate::gpu::copies::{CopyCommand, Portion};
use crate::gpu::device::Device;
use crate::gpu::formats::TexelFormat;
use crate::gpu::memory::{Description, Memory, MemoryLocation, Shape};
use crate::gpu::stamps::POISON_TAG;
use crate::gpu::work::{Fill, Job, Work};
use crate::scene::frame::{DeclaredResource, Frame, Origin};
use crate::scene::handles::{Buffer, OfEither, ResourceHandle};
use crate::sync::graph::Graph;
use crate::sync::plan::{PassKey, QueueId, ResourceId, ResourceKey};
use crate::sync::strategy::GRAPHICS;
use index_vec::IndexVec;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// A resource's memory, as it lasts from frame to frame.
#[derive(Clone)]
pub struct Resident {
    declared: DeclaredResource,
    identity: u64,
    /// Absent for the swapchain, whose images the lab does not allocate.
    memory: Option<Arc<Memory>>,
    /// The first frame whose contents it holds.
    written_since: u64,
}

/// The memory that a frame leaves for later ones.
pub type Residents = HashMap<ResourceKey, Resident>;

/// A declared frame with memory behind each resource, and with the passes that set up whatever is new.
pub struct FrameResources {
    pub graph: Graph,
    pub jobs: Vec<Arc<Job>>,
    pub keys: IndexVec<ResourceId, ResourceKey>,
    pub descriptions: IndexVec<ResourceId, Description>,
    pub memory: IndexVec<ResourceId, Option<Arc<Memory>>>,
    /// What later frames inherit.
    pub residents: Residents,
    /// Whether the frame has set-up passes, and so can run only once.
    pub sets_up: bool,
    /// Some of those passes prepare memory that a race must never see unprepared.
    pub prepares_memory: bool,
    /// Each pass that carries contents over from earlier frames, and the first frame at which there are any.
    carriers: Vec<(PassKey, u64)>,
}

/// How a frame uses one resource.
#[derive(Clone, Copy, Default)]
struct Demand {
    first_queue: Option<QueueId>,
    written: bool,
    carried_over: bool,
}

impl FrameResources {
    /// `live` is what the last submitted frame left. `spare` was made for a frame that never ran, and is as good as new.
    pub fn new(
        device: &Arc<Device>,
        mut frame: Frame,
        live: &Residents,
        spare: &Residents,
        number: u64,
    ) -> Result<Self> {
        let (demands, carried) = demands(&frame);
        let own_jobs = std::mem::take(&mut frame.jobs);
        let (mut own, mut temporary, mut prepares_memory) = (IndexVec::<ResourceId, _>::new(), Vec::new(), false);
        for (index, demand) in demands.iter_enumerated() {
            let declared = frame.resources[index].clone();
            let old = live.get(&declared.key);
            if let Some(old) = old.filter(|old| old.declared == declared) {
                own.push(old.clone());
                continue;
            }
            let spare = spare.get(&declared.key).filter(|spare| spare.declared == declared);
            let mut resident = spare.cloned().map_or_else(|| Resident::allocate(device, &declared), Ok)?;
            resident.written_since = number;
            let (whole, queue) = (frame.whole(index), demand.first_queue.unwrap_or(GRAPHICS));
            let set_up_so_far = frame.jobs.len();
            match (&declared.origin, old.filter(|old| demand.carried_over && old.is_reshared_as(&declared))) {
                (Origin::Swapchain, _) => {}
                (Origin::Pixels(pixels), _) => temporary.push(upload(device, &mut frame, whole, &pixels.0)?),
                (Origin::Stamped(_), _) if is_on_host(&declared) => {}
                (_, Some(old)) => {
                    carry_over(&mut frame, old, whole, queue);
                    resident.written_since = old.written_since;
                    temporary.push(old.clone());
                }
                (_, None) => temporary.extend(poison(device, &mut frame, whole, queue)?),
            }
            prepares_memory |= !matches!(declared.origin, Origin::Pixels(_)) && frame.jobs.len() > set_up_so_far;
            own.push(resident);
        }
        let sets_up = !frame.jobs.is_empty();
        frame.jobs.extend(own_jobs);
        frame.move_copies_to_transfer_queue();

        let all: IndexVec<ResourceId, _> = own.iter().chain(&temporary).collect();
        Ok(Self {
            graph: frame.graph(|index| all[index].identity),
            keys: frame.resources.iter().map(|declared| declared.key.clone()).collect(),
            descriptions: frame.descriptions(),
            memory: all.iter().map(|resident| resident.memory.clone()).collect(),
            carriers: carried.into_iter().map(|(pass, index)| (pass, own[index].written_since + 1)).collect(),
            jobs: frame.jobs.into_iter().map(Arc::new).collect(),
            residents: own.into_iter().map(|it| (it.declared.key.clone(), it)).collect(),
            sets_up,
            prepares_memory,
        })
    }

    /// The passes that have nothing to carry over in frame `number`; after a reset, that is all of them.
    pub fn fresh_passes(&self, number: u64, after_reset: bool) -> HashSet<PassKey> {
        let fresh = self.carriers.iter().filter(|(_, ready_at)| after_reset || number < *ready_at);
        fresh.map(|(pass, _)| pass.clone()).collect()
    }

    pub fn memory_of(&self, resource: &ResourceKey) -> Option<&Memory> {
        self.residents.get(resource)?.memory.as_deref()
    }
}

impl Resident {
    fn new(declared: DeclaredResource, memory: Option<Memory>) -> Self {
        static IDENTITIES: AtomicU64 = AtomicU64::new(0);
        let identity = IDENTITIES.fetch_add(1, Ordering::Relaxed);
        Self { declared, identity, memory: memory.map(Arc::new), written_since: 0 }
    }

    fn allocate(device: &Arc<Device>, declared: &DeclaredResource) -> Result<Self> {
        let description = declared.description.clone();
        let memory = match &declared.origin {
            Origin::Swapchain => None,
            Origin::Stamped(stamp) if is_on_host(declared) => {
                Some(Memory::beginning_with(device, description, &stamp.of_every_tag())?)
            }
            _ => Some(Memory::new(device, description)?),
        };
        Ok(Self::new(declared.clone(), memory))
    }

    /// Sharing is fixed at creation, so a switch of it recreates a resource that is otherwise the same.
    fn is_reshared_as(&self, new: &DeclaredResource) -> bool {
        Description { sharing: new.description.sharing, ..self.declared.description.clone() } == new.description
            && self.declared.origin == new.origin
    }
}

/// For each resource its demand; and the passes that read what an earlier frame wrote, with the resource.
fn demands(frame: &Frame) -> (IndexVec<ResourceId, Demand>, Vec<(PassKey, ResourceId)>) {
    let (mut demands, mut carried) = (index_vec::index_vec![Demand::default(); frame.resources.len()], Vec::new());
    let uses = frame.jobs.iter().flat_map(|job| &job.task.uses);
    let ever_written: HashSet<_> =
        uses.filter(|(_, usage)| usage.writes()).map(|(region, _)| region.resource).collect();
    for task in frame.jobs.iter().map(|job| &job.task) {
        for (region, usage) in &task.uses {
            let demand = &mut demands[region.resource];
            demand.first_queue.get_or_insert(task.queue);
            let is_written_later = !demand.written && ever_written.contains(&region.resource);
            if region.frames_ago > 0 || (usage.needs_contents() && is_written_later) {
                demand.carried_over = true;
                carried.push((task.label.key.clone(), region.resource));
            }
            demand.written |= usage.writes();
        }
    }
    (demands, carried)
}

fn is_on_host(declared: &DeclaredResource) -> bool {
    matches!(declared.description.shape, Shape::Buffer { location: MemoryLocation::Host, .. })
}

/// Returns the staging buffer, if it takes one: a stamp is copied over the poison, and a compressed image has no clear.
fn poison(
    device: &Arc<Device>,
    frame: &mut Frame,
    whole: ResourceHandle<OfEither>,
    first_queue: QueueId,
) -> Result<Option<Resident>> {
    let declared = frame.declared(whole).clone();
    let (label, Description { name, shape, copies, .. }) = (declared.label(), &declared.description);
    let queue = match shape {
        _ if is_on_host(&declared) => return Ok(None),
        Shape::Buffer { .. } if Some(first_queue) != frame.device.transfer_queue() => first_queue,
        // A compute queue cannot clear depth.
        _ => GRAPHICS,
    };
    let is_compressed = TexelFormat::of(shape.format()).is_some_and(TexelFormat::is_compressed);
    let contents = match &declared.origin {
        Origin::Stamped(stamp) => Some(stamp.bytes(POISON_TAG)),
        _ => is_compressed.then(|| vec![0; shape.least_bytes() as usize]),
    };
    let staged = contents.map(|bytes| stage(device, frame, whole, "contents", &bytes)).transpose()?;
    for copy in 0..*copies {
        let named = |purpose| label.derive(purpose, copy as usize, format!("{purpose} {name} #{copy}"));
        if !is_compressed {
            frame.pass(named("poison"), Work::Clear(Fill::Poison)).uses(whole.ago(copy).cleared()).on(queue).once();
        }
        if let Some((staging, _)) = &staged {
            let pass = frame.pass(named("initialize"), Work::Transfer).on(queue).once();
            let mut pass = pass.uses(staging.copy_source()).uses(whole.ago(copy).copy_destination());
            pass.job().copies.push(CopyCommand { ends: [0, 1], portion: Portion::WHOLE });
        }
    }
    Ok(staged.map(|(_, resident)| resident))
}

fn upload(
    device: &Arc<Device>,
    frame: &mut Frame,
    whole: ResourceHandle<OfEither>,
    pixels: &egui::ColorImage,
) -> Result<Resident> {
    let label = frame.declared(whole).label();
    let bytes: Vec<u8> = pixels.pixels.iter().flat_map(|pixel| pixel.to_array()).collect();
    let (staging, resident) = stage(device, frame, whole, "pixels", &bytes)?;
    frame
        .pass(label.derive("upload", 0, format!("upload {}", label.name)), Work::Copy)
        .uses(staging.copy_source())
        .uses(whole.copy_destination())
        .once();
    Ok(resident)
}

/// A buffer of the host that holds `bytes` for `whole`, in this frame only.
fn stage(
    device: &Arc<Device>,
    frame: &mut Frame,
    whole: ResourceHandle<OfEither>,
    what: &str,
    bytes: &[u8],
) -> Result<(Buffer, Resident)> {
    let label = frame.declared(whole).label();
    let staging = label.derive("staging", 0, format!("{} {what}", label.name));
    let memory = Memory::upload(device, staging.name.clone(), bytes)?;
    let staging = frame.buffer_in(MemoryLocation::Host, staging, bytes.len() as u64);
    Ok((staging, Resident::new(frame.declared(staging).clone(), Some(memory))))
}

/// A pass copies one mip of one of the resource's copies.
fn carry_over(frame: &mut Frame, old: &Resident, whole: ResourceHandle<OfEither>, first_queue: QueueId) {
    let (label, Description { name, copies, shape, .. }) = (old.declared.label(), &old.declared.description);
    let source = frame.resources.push(old.declared.clone());
    let source = frame.whole(source);
    let (replaced, declared) = (label.derive("replaced", 0, format!("old {name}")), frame.declared(source));
    (declared.key, declared.description.name) = (replaced.key, replaced.name);
    let queue = if matches!(shape, Shape::Buffer { .. }) { first_queue } else { GRAPHICS };
    let mips: Vec<_> = source.each_mip().into_iter().zip(whole.each_mip()).collect();
    for copy in 0..*copies {
        for (mip, (from, to)) in mips.iter().enumerate() {
            let of_mip = if mips.len() > 1 { format!(" mip {mip}") } else { String::new() };
            let (index, name) = (copy as usize * mips.len() + mip, format!("carry over {name} #{copy}{of_mip}"));
            let pass = frame.pass(label.derive("carry over", index, name), Work::Copy).on(queue).once();
            pass.uses(from.ago(copy).copy_source()).uses(to.ago(copy).copy_destination());
        }
    }
}
