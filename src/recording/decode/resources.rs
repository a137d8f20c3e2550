//! A device's buffers and images. Each enters the plan when a command first names it, and leaves when it is destroyed.

use super::idle_reads::IdleReads;
use super::model::Model;
use super::shapes::{ImageGeometry, bytes_within};
use crate::recording::allocations::Allocations;
use crate::recording::coverage::BlindSpot;
use crate::recording::format::{BufferInfo, ImageInfo, ImageRange, RawHandle, StackId};
use crate::recording::survey::{ALIASED, LastWrites};
use crate::sync::masks::Layout;
use crate::sync::plan::{
    AllocationId, MemoryBinding, Name, Range, Region, Resource, ResourceId, ResourceKind, Sharing,
};
use ash::vk::{BufferCreateFlags, BufferUsageFlags as ForBuffer, ImageCreateFlags, ImageUsageFlags as ForImage};
use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops;

/// Where frames do not end, the ids of this many destroyed resources are given out again.
const MOST_SPENT_IDS: usize = 4096;

/// A buffer or an image. It leads to nothing once that is destroyed, even if its handle comes back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObjectKey {
    place: u32,
    generation: u32,
}

/// A part of a buffer or an image: what a view or a descriptor leads to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ResourcePart {
    pub key: ObjectKey,
    pub range: Range,
}

/// All that is known of a buffer or an image.
pub struct TrackedResource {
    pub whole: Range,
    /// Absent for a buffer.
    pub shape: Option<ImageGeometry>,
    created_at: StackId,
    /// Others may use its memory, or it is sparse, so its layout, its owner and its contents are not known.
    pub blind_spot: Option<BlindSpot>,
    resource: Resource,
    is_named: bool,
    memory: Option<(RawHandle, ops::Range<u64>)>,
    /// It reads its memory as any other such image does, or in a way that the program knows.
    pub is_consistent_alias: bool,
    pub is_exposed: bool,
    id: Option<ResourceId>,
    idle_reads: IdleReads,
}

/// The buffers and images of one device.
#[derive(Default)]
pub struct ResourceTable {
    items: Vec<(u32, Option<TrackedResource>)>,
    free_places: Vec<u32>,
    /// By handle: the buffers, and then the images.
    keys: [FxHashMap<RawHandle, ObjectKey>; 2],
    created: [u64; 2],
    has_maintenance9: bool,
    last_writes: LastWrites,
    allocations: Allocations<ObjectKey>,
    allocation_ids: FxHashMap<RawHandle, AllocationId>,
    external_memory: FxHashSet<RawHandle>,
    key_of_id: IndexVec<ResourceId, ObjectKey>,
    /// A destroyed resource keeps its id to the end of the frame, so that a frame's plan can be shown whole.
    spent_ids: Vec<ResourceId>,
    free_ids: Vec<ResourceId>,
}

impl TrackedResource {
    fn new(resource: Resource, shape: Option<ImageGeometry>, created_at: StackId, idle_reads: IdleReads) -> Self {
        let (blind_spot, is_named, memory, is_consistent_alias, is_exposed, id) = Default::default();
        let whole = resource.kind.whole();
        Self {
            whole,
            shape,
            created_at,
            blind_spot,
            resource,
            is_named,
            memory,
            is_consistent_alias,
            is_exposed,
            id,
            idle_reads,
        }
    }

    /// Where it was created, unless it has a name to go by.
    pub fn unnamed_origin(&self) -> StackId {
        if self.is_named { 0 } else { self.created_at }
    }

    /// What tells it from one run to the next: its name, or else its size and format.
    pub fn lasting_name(&self) -> &str {
        let name = &*self.resource.name;
        if self.is_named { name } else { name.split_once('(').map_or(name, |parts| parts.1) }
    }
}

impl ResourceTable {
    pub fn new(last_writes: LastWrites, has_maintenance9: bool) -> Self {
        Self { last_writes, has_maintenance9, ..Self::default() }
    }

    pub fn add_buffer(&mut self, info: &BufferInfo) {
        let name = format!("buffer {} ({} bytes)", self.created[0] + 1, info.size);
        let resource = self.resource(name, ResourceKind::Buffer { size: info.size }, info.is_concurrent);
        let has = |usages: ForBuffer| info.usage & u64::from(usages.as_raw()) != 0;
        let read_only = ForBuffer::UNIFORM_BUFFER
            | ForBuffer::UNIFORM_TEXEL_BUFFER
            | ForBuffer::INDEX_BUFFER
            | ForBuffer::VERTEX_BUFFER
            | ForBuffer::INDIRECT_BUFFER
            | ForBuffer::TRANSFER_SRC
            | ForBuffer::CONDITIONAL_RENDERING_EXT;
        let is_only_uploaded = info.usage & !u64::from((read_only | ForBuffer::TRANSFER_DST).as_raw()) == 0;
        let mut tracked =
            TrackedResource::new(resource, None, info.stack, self.idle_reads(info.handle, is_only_uploaded));
        tracked.is_exposed = has(ForBuffer::SHADER_DEVICE_ADDRESS | ForBuffer::ACCELERATION_STRUCTURE_STORAGE_KHR);
        let is_sparse = BufferCreateFlags::from_raw(info.flags).contains(BufferCreateFlags::SPARSE_BINDING);
        tracked.blind_spot = is_sparse.then_some(BlindSpot::SparseMemory);
        self.insert(info.handle, tracked);
    }

    pub fn add_image(&mut self, info: &ImageInfo, name: Option<String>) -> ObjectKey {
        let (shape, usage, flags) = (
            ImageGeometry::of(info, self.has_maintenance9),
            ForImage::from_raw(info.usage),
            ImageCreateFlags::from_raw(info.flags),
        );
        let Range::Image { mip_count: mips, layer_count: layers, aspects, .. } = shape.whole() else { unreachable!() };
        let attachment = ForImage::COLOR_ATTACHMENT | ForImage::DEPTH_STENCIL_ATTACHMENT | ForImage::INPUT_ATTACHMENT;
        // Under maintenance9 a device may spare any image but an attachment its transfers.
        let kind = ResourceKind::Image {
            mips,
            layers,
            aspects,
            implicit_transfer: info.is_linear || !usage.intersects(attachment),
        };
        let [width, height, _] = info.extent;
        let is_named = name.is_some();
        let name =
            name.unwrap_or_else(|| format!("image {} ({width}x{height} {:?})", self.created[1] + 1, shape.format));
        let initial_layout = Some(Layout::from_raw(info.initial_layout));
        let resource = Resource {
            initial_layout,
            has_planes: info.mips == 1 && mips > 1,
            ..self.resource(name, kind, info.is_concurrent)
        };
        let is_only_uploaded = (ForImage::TRANSFER_SRC | ForImage::TRANSFER_DST | ForImage::SAMPLED).contains(usage);
        let mut tracked =
            TrackedResource::new(resource, Some(shape), info.stack, self.idle_reads(info.handle, is_only_uploaded));
        tracked.is_named = is_named;
        tracked.is_consistent_alias = info.is_linear || flags.contains(ImageCreateFlags::ALIAS);
        tracked.blind_spot = flags.contains(ImageCreateFlags::SPARSE_BINDING).then_some(BlindSpot::SparseMemory);
        self.insert(info.handle, tracked)
    }

    fn resource(&self, name: String, kind: ResourceKind, is_concurrent: bool) -> Resource {
        let sharing = if is_concurrent { Sharing::Concurrent } else { Sharing::Exclusive };
        Resource { sharing, ..Resource::new(name, self.created[0] + self.created[1], kind) }
    }

    fn idle_reads(&self, handle: RawHandle, is_only_uploaded: bool) -> IdleReads {
        if is_only_uploaded {
            IdleReads::after(self.last_writes.get(&handle).copied().unwrap_or(0))
        } else {
            IdleReads::never()
        }
    }

    fn insert(&mut self, handle: RawHandle, mut tracked: TrackedResource) -> ObjectKey {
        // An unseen access to any of its aliases would reach it too.
        tracked.is_exposed |= self.last_writes.get(&handle) == Some(&ALIASED);
        let kind = usize::from(tracked.shape.is_some());
        let place = self.free_places.pop().unwrap_or_else(|| {
            self.items.push((0, None));
            self.items.len() as u32 - 1
        });
        let (generation, item) = &mut self.items[place as usize];
        (*generation, *item) = (generation.wrapping_add(1), Some(tracked));
        let key = ObjectKey { place, generation: *generation };
        self.created[kind] += 1;
        self.keys[kind].insert(handle, key);
        key
    }

    pub fn key(&self, is_image: bool, handle: RawHandle) -> Option<ObjectKey> {
        self.keys[usize::from(is_image)].get(&handle).copied()
    }

    pub fn get(&self, key: ObjectKey) -> Option<&TrackedResource> {
        let (generation, item) = &self.items[key.place as usize];
        item.as_ref().filter(|_| *generation == key.generation)
    }

    pub fn get_mut(&mut self, key: ObjectKey) -> Option<&mut TrackedResource> {
        let (generation, item) = &mut self.items[key.place as usize];
        item.as_mut().filter(|_| *generation == key.generation)
    }

    pub fn id(&self, key: ObjectKey) -> Option<ResourceId> {
        self.get(key)?.id
    }

    pub fn of_id(&self, id: ResourceId) -> Option<&TrackedResource> {
        self.get(self.key_of_id[id])
    }

    /// All of a buffer.
    pub fn buffer(&self, handle: RawHandle) -> Option<ResourcePart> {
        let key = self.key(false, handle)?;
        Some(ResourcePart { key, range: self.get(key)?.whole })
    }

    pub fn image(&self, handle: RawHandle) -> Option<(ObjectKey, ImageGeometry)> {
        let key = self.key(true, handle)?;
        Some((key, self.get(key)?.shape?))
    }

    /// What a barrier or a transition by the host covers.
    pub fn subresources(&self, image: RawHandle, range: ImageRange) -> Option<ResourcePart> {
        self.image(image).and_then(|(key, shape)| Some(ResourcePart { key, range: shape.transitioned(range)? }))
    }

    pub fn bind(&mut self, key: ObjectKey, memory: RawHandle, bytes: ops::Range<u64>) {
        let is_external = self.external_memory.contains(&memory);
        let Some(tracked) = self.get_mut(key) else { return };
        // A buffer's padding is not its own. Of disjoint planes, only the first is looked at.
        let end =
            if let Range::Bytes { size, .. } = tracked.whole { bytes.start.saturating_add(size) } else { bytes.end };
        tracked.memory.get_or_insert((memory, bytes.start..end));
        tracked.blind_spot = tracked.blind_spot.or(is_external.then_some(BlindSpot::ExternalMemory));
    }

    pub fn share_memory(&mut self, memory: RawHandle) {
        let tracked = self.items.iter_mut().filter_map(|item| item.1.as_mut());
        if self.external_memory.insert(memory) {
            let bound = tracked.filter(|tracked| tracked.memory.as_ref().is_some_and(|own| own.0 == memory));
            bound.for_each(|tracked| tracked.blind_spot = Some(BlindSpot::ExternalMemory));
        }
    }

    pub fn free_memory(&mut self, memory: RawHandle) {
        self.allocations.free(memory);
        self.allocation_ids.remove(&memory);
        self.external_memory.remove(&memory);
    }

    pub fn rename(&mut self, model: &mut Model, key: ObjectKey, name: &str) {
        let Some(tracked) = self.get_mut(key) else { return };
        (tracked.resource.name, tracked.is_named) = (Name::from(name), true);
        tracked.id.inspect(|&id| model.plan.resources[id].name = tracked.resource.name.clone());
    }

    pub fn destroy(&mut self, model: &mut Model, key: ObjectKey, handle: RawHandle) {
        let (generation, item) = &mut self.items[key.place as usize];
        let Some(tracked) = item.take_if(|_| *generation == key.generation) else { return };
        // A newer swapchain may have taken over an image's handle.
        let keys = &mut self.keys[usize::from(tracked.shape.is_some())];
        if keys.get(&handle) == Some(&key) {
            keys.remove(&handle);
        }
        self.free_places.push(key.place);
        let Some(id) = tracked.id else { return };
        tracked.memory.inspect(|(memory, bytes)| self.allocations.unbind(*memory, bytes, key));
        model.stream.forget(id);
        self.spent_ids.push(id);
        if self.spent_ids.len() > MOST_SPENT_IDS {
            self.free_ids.append(&mut self.spent_ids);
        }
    }

    pub fn end_frame(&mut self) {
        self.free_ids.append(&mut self.spent_ids);
    }

    /// Accesses that are not seen may reach it from now on.
    pub fn expose(&mut self, model: &mut Model, key: ObjectKey) {
        if let Some(tracked) = self.get_mut(key).filter(|tracked| !tracked.is_exposed) {
            tracked.is_exposed = true;
            tracked.id.inspect(|&id| model.stream.expose(id));
        }
    }

    /// Puts the resource into the plan, if it is not there yet.
    pub fn region(&mut self, model: &mut Model, ResourcePart { key, range }: ResourcePart) -> Option<Region> {
        let resource = match self.get(key)?.id {
            Some(id) => id,
            None => self.declare(model, key)?,
        };
        Some(Region { resource, frames_ago: 0, range })
    }

    fn declare(&mut self, model: &mut Model, key: ObjectKey) -> Option<ResourceId> {
        let id = self.free_ids.pop().unwrap_or_else(|| self.key_of_id.push(key));
        self.key_of_id[id] = key;
        let tracked = self.get_mut(key)?;
        tracked.id = Some(id);
        model.plan.resources.resize(model.plan.resources.len().max(id.index() + 1), tracked.resource.clone());
        model.plan.resources[id] = tracked.resource.clone();
        model.stream.declare(&model.plan, id);
        if tracked.is_exposed {
            model.stream.expose(id);
        }
        let Some((memory, bytes)) = tracked.memory.clone() else { return Some(id) };
        for other in self.allocations.bind(memory, bytes, key) {
            let new_allocation =
                || model.plan.allocations.push(format!("memory {}", model.plan.allocations.len() + 1).into());
            let allocation = *self.allocation_ids.entry(memory).or_insert_with(new_allocation);
            let mut bind = |key| {
                let TrackedResource { id, memory, .. } = self.get(key)?;
                model.plan.resources[(*id)?].binding =
                    memory.clone().map(|(_, bytes)| MemoryBinding { allocation, bytes });
                *id
            };
            let older = bind(key).and(bind(other))?;
            model.stream.alias(&model.plan, older, id);
        }
        Some(id)
    }

    /// Whether findings about the layout, the owner and the contents of a resource can be believed.
    pub fn has_known_state(&self, model: &Model, id: ResourceId) -> bool {
        let is_aliased = model.plan.resources[id].binding.is_some();
        self.of_id(id).is_some_and(|it| it.blind_spot.is_none() && !(is_aliased && it.is_consistent_alias))
    }

    /// `now` is the entry of the read's submit.
    pub fn is_idle_read(&mut self, model: &Model, now: u64, target: ResourcePart, layout: Layout, family: u32) -> bool {
        let Some(tracked) = self.get_mut(target.key).filter(|tracked| tracked.blind_spot.is_none()) else {
            return false;
        };
        // A buffer has no layout, and its parts are taken to have one owner.
        let (id, range) = (tracked.id, if tracked.shape.is_some() { target.range } else { tracked.whole });
        tracked.idle_reads.includes(
            now,
            model.frame,
            || id.is_none_or(|id| model.stream.is_settled(id)),
            (range, layout, family),
        )
    }

    /// Every read of a resource that has had a finding is judged, so that all are counted.
    pub fn suspect(&mut self, id: ResourceId) {
        self.get_mut(self.key_of_id[id]).into_iter().for_each(|tracked| tracked.idle_reads = IdleReads::never());
    }
}

impl ResourcePart {
    /// Some bytes of it, counted from its start. Absent if there are none.
    pub fn bytes(self, offset: u64, size: u64) -> Option<Self> {
        Some(Self { range: bytes_within(self.range, offset, size)?, ..self })
    }
}
