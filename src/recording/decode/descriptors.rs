//! Descriptor set layouts, sets and their contents.

use super::model::Model;
use super::resources::{ResourcePart, ResourceTable};
use super::views::Views;
use crate::recording::format::{DescriptorCopy, DescriptorInfo, DescriptorWrite, LayoutBinding, RawHandle, Record};
use crate::sync::masks::Layout;
use ash::vk::{DescriptorBindingFlags, DescriptorType, ObjectType};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// A shader that chooses among more descriptors than this is not followed to each of them.
pub const SMALL_ARRAY: u32 = 32;
/// How many destroyed pipeline layouts are kept for the command buffers that pushed descriptors with them.
const MOST_SPENT_LAYOUTS: usize = 1 << 16;

/// What one descriptor holds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum DescriptorValue {
    #[default]
    Unwritten,
    /// A null descriptor or a sampler.
    Empty,
    Unknown,
    Bound(ResourcePart, Layout),
}

/// One binding of a set layout.
#[derive(Debug, PartialEq)]
pub struct BindingLayout {
    number: u32,
    pub kind: DescriptorType,
    pub count: u32,
    /// A shader that names one of its descriptors need not use it.
    pub is_partially_bound: bool,
    /// Where its descriptors begin among the set's small ones, and among its dynamic offsets.
    first: usize,
    pub first_dynamic: Option<usize>,
}

/// A `VkDescriptorSetLayout`.
#[derive(Debug, Default, PartialEq)]
pub struct SetLayout {
    /// In the order of their numbers, without the empty ones.
    bindings: Vec<BindingLayout>,
    small_descriptors: usize,
    pub dynamic_offsets: usize,
}

/// A descriptor set, or the descriptors that have been pushed.
#[derive(Clone, Default)]
pub struct DescriptorSet {
    pub layout: Rc<SetLayout>,
    pool: RawHandle,
    small: Vec<DescriptorValue>,
    /// The written elements of large arrays, by binding and element.
    large: FxHashMap<(u32, u32), DescriptorValue>,
}

/// The set layouts of a `VkPipelineLayout`.
type SetLayouts = Rc<[Option<Rc<SetLayout>>]>;

/// Those of one device.
#[derive(Default)]
pub struct Descriptors {
    set_layouts: FxHashMap<RawHandle, Rc<SetLayout>>,
    pipeline_layouts: FxHashMap<RawHandle, SetLayouts>,
    /// Each with the entry that destroyed it.
    spent_layouts: FxHashMap<RawHandle, (u64, SetLayouts)>,
    pub sets: FxHashMap<RawHandle, DescriptorSet>,
    pools: FxHashMap<RawHandle, FxHashSet<RawHandle>>,
}

/// What it takes to find out where a descriptor leads.
pub struct DescriptorResolver<'a> {
    pub model: &'a mut Model,
    pub resources: &'a mut ResourceTable,
    pub views: &'a Views,
}

impl SetLayout {
    fn new(stated: &[LayoutBinding]) -> Self {
        let (mut stated, mut layout) = (stated.to_vec(), Self::default());
        stated.sort_by_key(|binding| binding.binding);
        for LayoutBinding { binding: number, descriptor_type, count, flags } in stated {
            let kind = DescriptorType::from_raw(descriptor_type);
            // Its count is of bytes, which lie in the set itself.
            if count == 0 || kind == DescriptorType::INLINE_UNIFORM_BLOCK {
                layout.bindings.extend((count > 0).then(|| BindingLayout::inline(number)));
                continue;
            }
            let is_dynamic =
                matches!(kind, DescriptorType::UNIFORM_BUFFER_DYNAMIC | DescriptorType::STORAGE_BUFFER_DYNAMIC);
            let is_partially_bound = flags & DescriptorBindingFlags::PARTIALLY_BOUND.as_raw() != 0;
            let (first, first_dynamic) = (layout.small_descriptors, is_dynamic.then_some(layout.dynamic_offsets));
            layout.small_descriptors += if count <= SMALL_ARRAY { count as usize } else { 0 };
            layout.dynamic_offsets += if is_dynamic { count as usize } else { 0 };
            layout.bindings.push(BindingLayout { number, kind, count, is_partially_bound, first, first_dynamic });
        }
        layout
    }

    pub fn binding(&self, number: u32) -> Option<&BindingLayout> {
        self.bindings.binary_search_by_key(&number, |binding| binding.number).ok().map(|place| &self.bindings[place])
    }

    /// The descriptors from one on. An update that is longer than its binding rolls over into the next.
    fn onwards(&self, number: u32, element: u32) -> impl Iterator<Item = (&BindingLayout, u32)> {
        let is_inline = self.binding(number).is_some_and(|it| it.kind == DescriptorType::INLINE_UNIFORM_BLOCK);
        let bindings = self.bindings.iter().skip_while(move |binding| binding.number < number || is_inline);
        let mut to_skip = element;
        bindings.flat_map(move |binding| {
            let first = to_skip.min(binding.count);
            to_skip -= first;
            (first..binding.count).map(move |element| (binding, element))
        })
    }
}

impl BindingLayout {
    fn inline(number: u32) -> Self {
        let kind = DescriptorType::INLINE_UNIFORM_BLOCK;
        Self { number, kind, count: 0, is_partially_bound: false, first: 0, first_dynamic: None }
    }
}

impl DescriptorSet {
    pub fn new(layout: Rc<SetLayout>, pool: RawHandle) -> Self {
        Self {
            small: vec![DescriptorValue::Unwritten; layout.small_descriptors],
            layout,
            pool,
            large: FxHashMap::default(),
        }
    }

    pub fn get(&self, binding: &BindingLayout, element: u32) -> DescriptorValue {
        match binding.count {
            count if element >= count => DescriptorValue::Unwritten,
            ..=SMALL_ARRAY => self.small[binding.first + element as usize],
            _ => self.large.get(&(binding.number, element)).copied().unwrap_or_default(),
        }
    }

    pub fn write(&mut self, resolver: &mut DescriptorResolver, write: &DescriptorWrite) {
        let layout = self.layout.clone();
        for ((binding, element), &descriptor) in layout.onwards(write.binding, write.element).zip(&write.descriptors) {
            let value = resolver.resolve(descriptor);
            self.put(resolver, binding, element, value);
        }
    }

    fn put(
        &mut self,
        resolver: &mut DescriptorResolver,
        binding: &BindingLayout,
        element: u32,
        value: DescriptorValue,
    ) {
        if binding.count <= SMALL_ARRAY {
            return self.small[binding.first + element as usize] = value;
        }
        if let DescriptorValue::Bound(target, _) = value {
            resolver.resources.expose(resolver.model, target.key);
        }
        self.large.insert((binding.number, element), value);
    }
}

impl DescriptorResolver<'_> {
    fn resolve(&self, descriptor: DescriptorInfo) -> DescriptorValue {
        let (handle, target, layout) = match descriptor {
            DescriptorInfo::None => return DescriptorValue::Empty,
            DescriptorInfo::Unknown => return DescriptorValue::Unknown,
            DescriptorInfo::Buffer { buffer, offset, size } => {
                (buffer, self.resources.buffer(buffer).and_then(|whole| whole.bytes(offset, size)), 0)
            }
            DescriptorInfo::Image { view, layout } => (view, self.views.of_images.get(&view).copied(), layout),
            DescriptorInfo::TexelBuffer(view) => (view, self.views.of_buffers.get(&view).copied(), 0),
            DescriptorInfo::AccelerationStructure(handle) => (handle, self.views.structures.get(&handle).copied(), 0),
        };
        match target {
            Some(target) => DescriptorValue::Bound(target, Layout::from_raw(layout)),
            None if handle == 0 => DescriptorValue::Empty,
            None => DescriptorValue::Unknown,
        }
    }
}

impl Descriptors {
    /// `now` is the number of the entry.
    pub fn note(&mut self, resolver: &mut DescriptorResolver, record: &Record, now: u64) {
        match *record {
            Record::SetLayout { handle, ref bindings, .. } => {
                drop(self.set_layouts.insert(handle, SetLayout::new(bindings).into()))
            }
            Record::PipelineLayout { handle, ref set_layouts } => {
                self.pipeline_layouts
                    .insert(handle, set_layouts.iter().map(|it| self.set_layouts.get(it).cloned()).collect());
            }
            Record::DescriptorSet { handle, pool, layout, .. } => {
                let layout = self.set_layouts.get(&layout).cloned().unwrap_or_default();
                self.sets.insert(handle, DescriptorSet::new(layout, pool));
                self.pools.entry(pool).or_default().insert(handle);
            }
            Record::UpdateDescriptors { ref writes, ref copies } => {
                for (set, write) in writes {
                    self.sets.get_mut(set).into_iter().for_each(|set| set.write(resolver, write));
                }
                copies.iter().for_each(|copy| _ = self.copy(resolver, copy));
            }
            Record::ResetDescriptorPool { pool } => self.free_sets(pool),
            Record::Destroy { kind, handle } => self.destroy(ObjectType::from_raw(kind), handle, now),
            _ => {}
        }
    }

    fn copy(
        &mut self,
        resolver: &mut DescriptorResolver,
        &DescriptorCopy { src, dst, count }: &DescriptorCopy,
    ) -> Option<()> {
        let from = self.sets.get(&src.0)?;
        let read = from.layout.onwards(src.1, src.2).take(count as usize);
        let values: Vec<_> = read.map(|(binding, element)| from.get(binding, element)).collect();
        let to = self.sets.get_mut(&dst.0)?;
        let layout = to.layout.clone();
        layout
            .onwards(dst.1, dst.2)
            .zip(values)
            .for_each(|((binding, element), value)| to.put(resolver, binding, element, value));
        Some(())
    }

    fn free_sets(&mut self, pool: RawHandle) {
        self.pools.remove(&pool).into_iter().flatten().for_each(|set| drop(self.sets.remove(&set)));
    }

    fn destroy(&mut self, kind: ObjectType, handle: RawHandle, now: u64) {
        match kind {
            ObjectType::DESCRIPTOR_POOL => self.free_sets(handle),
            ObjectType::DESCRIPTOR_SET => {
                let pool = self.sets.remove(&handle).and_then(|set| self.pools.get_mut(&set.pool));
                pool.into_iter().for_each(|sets| _ = sets.remove(&handle));
            }
            ObjectType::DESCRIPTOR_SET_LAYOUT => drop(self.set_layouts.remove(&handle)),
            ObjectType::PIPELINE_LAYOUT => {
                if self.spent_layouts.len() >= MOST_SPENT_LAYOUTS {
                    self.spent_layouts.clear();
                }
                self.spent_layouts
                    .extend(self.pipeline_layouts.remove(&handle).map(|layouts| (handle, (now, layouts))));
            }
            _ => {}
        }
    }

    /// A pipeline layout need not outlive the command buffers that were recorded with it.
    pub fn pushed_layout(&self, pipeline_layout: RawHandle, set: u32, recorded_at: u64) -> Option<&Rc<SetLayout>> {
        let spent = self.spent_layouts.get(&pipeline_layout).filter(|spent| spent.0 > recorded_at);
        spent.map(|spent| &spent.1).or(self.pipeline_layouts.get(&pipeline_layout))?.get(set as usize)?.as_ref()
    }
}
