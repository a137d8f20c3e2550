//! What one entry point does to memory.

use super::effects::{AccessPlace, EffectKind, MemoryEffect, effects};
use super::entry_points::find_entry_point;
use super::live_code::{Doubt, LiveCode};
use super::module::ModuleIndex;
use super::pointers::{Pointers, Referent};
use super::resources::Resources;
use super::sizes::{TypeSizes, UNBOUNDED};
use super::values::Invocation;
use ash::vk::ShaderStageFlags;
use spirv::{Capability, Op, StorageClass, Word};
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::ops;

/// All that the functions which an entry point reaches may access.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ShaderAccesses {
    /// One for each variable and element that is accessed. Asking for a size or a length is no access.
    pub bindings: Vec<BindingAccess>,
    /// It goes through device addresses: physical pointers, or acceleration structures that are made from one.
    pub reads_addresses: bool,
    pub writes_addresses: bool,
    /// Absent outside compute shaders.
    pub workgroup_size: Option<[u32; 3]>,
}

/// What a shader does through one descriptor variable.
#[derive(Clone, Debug, PartialEq)]
pub struct BindingAccess {
    pub set: u32,
    pub binding: u32,
    /// 0 for a single descriptor. Absent if the shader chooses the element as it runs.
    pub element: Option<u32>,
    /// The length that the shader declares for an array of descriptors, if it declares one.
    pub array_length: Option<u32>,
    pub reads: bool,
    pub writes: bool,
    /// Every access is atomic.
    pub is_atomic: bool,
    /// The bytes of a buffer's binding that it keeps to. The end is `u64::MAX` where it indexes an unbounded array.
    pub bytes: ops::Range<u64>,
    pub footprint: Option<Footprint>,
    /// A byte that it accesses at a constant offset, such as a counter's, and whether it writes there.
    pub fixed_byte: Option<(u64, bool)>,
}

/// Says that a compute shader's accesses lie at constant places, or at places that only `GlobalInvocationId` chooses.
/// Two dispatches with the same `pattern` then meet in the same bytes or texels of a binding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Footprint {
    pub pattern: u64,
    /// Push constants may decide which invocations make the accesses. Specialization constants are already applied.
    pub is_guarded: bool,
}

impl ShaderAccesses {
    /// Absent if the module is malformed, lacks the entry point, or does what this scan cannot follow. `stage` is a
    /// `VkShaderStageFlagBits`, and each of `constants` is a specialization constant's id and value.
    pub fn read(code: &[u32], entry_point: &str, stage: u32, constants: &[(u32, u64)]) -> Option<Self> {
        let (module, stage) = (ModuleIndex::new(code), ShaderStageFlags::from_raw(stage));
        if !module.is_whole || has_unbound_descriptors(&module) {
            return None;
        }
        let entry = find_entry_point(&module, entry_point, stage)?;
        let execute = |invocation| LiveCode::new(&module, entry, constants, invocation);
        let any = execute(Invocation::Any)?;
        let is_compute = stage == ShaderStageFlags::COMPUTE;
        let first = is_compute.then(|| execute(Invocation::First)).flatten();
        let in_bounds = is_compute.then(|| execute(Invocation::FirstInBounds)).flatten();
        let (resources, sizes) = (Resources::new(&module, &any.values), TypeSizes::new(&module, &any.values));
        let first_values = first.as_ref().map(|first| &first.values);
        let mut pointers = Pointers::follow(&module, &any, first_values, &resources, &sizes, code.len())?;

        let workgroup_size = any.values.workgroup_size(entry).filter(|_| is_compute);
        let mut accesses = Self { workgroup_size, ..Self::default() };
        let mut sums = BTreeMap::<_, AccessSum>::new();
        for (label, _, instruction) in any.instructions() {
            accesses.reads_addresses |= instruction.0 == Op::ConvertUToAccelerationStructureKHR;
            for effect in effects(&module, instruction) {
                match module.storage_class(effect.operand) {
                    Some(StorageClass::Function | StorageClass::Private) if effect.kind != EffectKind::Unknown => {
                        continue;
                    }
                    // This loads a descriptor, and not what it describes.
                    Some(StorageClass::UniformConstant | StorageClass::TileAttachmentQCOM)
                        if instruction.0 == Op::Load =>
                    {
                        continue;
                    }
                    Some(StorageClass::ShaderRecordBufferKHR) => accesses.reads_addresses = true,
                    Some(StorageClass::PhysicalStorageBuffer) => {
                        accesses.reads_addresses |= effect.kind.reads();
                        accesses.writes_addresses |= effect.kind.writes();
                    }
                    _ => {}
                }
                let doubt = |live: &Option<LiveCode>| live.as_ref().map_or(Doubt::Data, |it| it.doubt(label));
                for referent in pointers.referents(effect.operand)? {
                    let resource = resources.get(referent.variable)?;
                    let is_sure = effect.kind != EffectKind::Unknown;
                    let reads = effect.kind.reads() && (is_sure || resource.is_readable);
                    let writes = effect.kind.writes() && (is_sure || resource.is_writable);
                    if !reads && !writes {
                        continue;
                    }
                    let (set, binding, element) = (resource.set, resource.binding?, referent.element);
                    let bytes = bytes_reached(&module, &sizes, &effect, referent);
                    let is_exact = referent.lowest == referent.highest && !referent.is_coarse;
                    let is_fixed = is_sure && is_exact && matches!(effect.place, AccessPlace::Value(_));
                    let access = BindingAccess {
                        set,
                        binding,
                        element,
                        array_length: resource.array_length,
                        reads,
                        writes,
                        is_atomic: effect.is_atomic,
                        fixed_byte: is_fixed.then_some((bytes.start, writes)),
                        bytes,
                        footprint: None,
                    };
                    let place = match effect.place {
                        AccessPlace::Value(_) => referent.first_place,
                        AccessPlace::Texel(coordinate) => {
                            referent.first_place.and(first_values.and_then(|it| it.texel(coordinate)))
                        }
                        AccessPlace::Onwards | AccessPlace::Anywhere => None,
                    };
                    let sum = sums
                        .entry((set, binding, element, referent.variable))
                        .or_insert_with(|| AccessSum::new(&access));
                    sum.add(&access, place, doubt(&first), doubt(&in_bounds));
                }
            }
        }
        let shader = hash((code, entry, constants));
        accesses.bindings = sums.into_values().map(|sum| sum.finish(shader)).collect();
        Some(accesses)
    }
}

/// The module can reach descriptors that have no set and binding.
fn has_unbound_descriptors(module: &ModuleIndex) -> bool {
    let unbound = [Capability::DescriptorHeapEXT as Word, Capability::BindlessTextureNV as Word];
    module.globals.iter().any(|instruction| matches!(instruction, (Op::Capability, [it]) if unbound.contains(it)))
}

fn bytes_reached(
    module: &ModuleIndex,
    sizes: &TypeSizes,
    effect: &MemoryEffect,
    referent: &Referent,
) -> ops::Range<u64> {
    let size = match effect.place {
        AccessPlace::Value(_) if module.pointee(effect.operand).is_some() => referent.size,
        AccessPlace::Value(value_type) if !referent.is_coarse => sizes.of(value_type, None),
        AccessPlace::Value(_) | AccessPlace::Onwards => UNBOUNDED,
        AccessPlace::Texel(_) | AccessPlace::Anywhere => return 0..UNBOUNDED,
    };
    referent.lowest..referent.highest.saturating_add(size)
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// The accesses to one element of one variable, summed up.
struct AccessSum {
    sum: BindingAccess,
    /// Where invocation 0 makes them. Absent once one lies elsewhere, or may be skipped for an unknown reason.
    places: Option<BTreeSet<u64>>,
    is_guarded: bool,
    /// A guard is more than a check against an upper bound, so another shader's guard might be its opposite.
    has_own_guard: bool,
    has_plain_write: bool,
}

impl AccessSum {
    fn new(access: &BindingAccess) -> Self {
        let places = access.element.map(|_| BTreeSet::new());
        Self { sum: access.clone(), places, is_guarded: false, has_own_guard: false, has_plain_write: false }
    }

    fn add(&mut self, access: &BindingAccess, place: Option<u64>, doubt: Doubt, doubt_in_bounds: Doubt) {
        let sum = &mut self.sum;
        sum.reads |= access.reads;
        sum.writes |= access.writes;
        sum.is_atomic &= access.is_atomic;
        sum.fixed_byte = access.fixed_byte.into_iter().chain(sum.fixed_byte).max_by_key(|&(_, writes)| writes);
        sum.bytes = sum.bytes.start.min(access.bytes.start)..sum.bytes.end.max(access.bytes.end);
        match (&mut self.places, place) {
            (Some(places), Some(place)) if doubt != Doubt::Data => _ = places.insert(place),
            _ => self.places = None,
        }
        self.is_guarded |= doubt != Doubt::None;
        self.has_own_guard |= doubt_in_bounds != Doubt::None;
        self.has_plain_write |= access.writes && !access.is_atomic;
    }

    fn finish(self, shader: u64) -> BindingAccess {
        // Atomics in one place and plain reads in another meet without a race.
        let meeting_races = self.has_plain_write || self.sum.is_atomic || !self.sum.writes;
        let footprint = self.places.filter(|_| meeting_races).map(|places| Footprint {
            pattern: hash((places, self.has_own_guard.then_some(shader))),
            is_guarded: self.is_guarded,
        });
        BindingAccess { footprint, ..self.sum }
    }
}
