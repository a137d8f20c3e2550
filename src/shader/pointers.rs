//! Follows pointers and handles from the resource variables to the instructions that use them.

use super::effects::inputs;
use super::live_code::LiveCode;
use super::module::{Instruction, ModuleIndex};
use super::resources::Resources;
use super::sizes::{StructMember, TypeSizes, UNBOUNDED};
use super::values::Values;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, Op, StorageClass, Word};

/// Keeps the work linear in the module. Compiled shaders take less than one step for each word.
const STEPS_PER_WORD: usize = 16;

/// A part of a resource that a pointer or a handle may refer to.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub struct Referent {
    pub variable: Word,
    /// Absent while it may be any element of an array of descriptors.
    pub element: Option<u32>,
    /// The least and the greatest offset at which the part may start.
    pub lowest: u64,
    pub highest: u64,
    pub size: u64,
    /// The part is only known to lie within these bytes, and further indices do not narrow them.
    pub is_coarse: bool,
    /// The offset, or the hash of the texel, that invocation 0 is sure to refer to.
    pub first_place: Option<u64>,
    /// The indices that are still to come before one descriptor is chosen.
    dimensions: u32,
    member: Option<StructMember>,
}

/// How one id is made from another.
#[derive(Clone, Copy)]
enum Derivation<'a> {
    Same,
    /// It is one of several that the id may be.
    Choice,
    /// An access chain's base type and indices.
    Chain(Word, &'a [Word]),
    /// Pointer arithmetic or a cast, from a pointer to this type.
    Moved(Word),
    /// A coordinate and a sample.
    Texel(Word, Word),
}

/// What each id may refer to. A pointer to a local variable stands for all that is stored there.
pub struct Pointers {
    referents: FxHashMap<Word, Vec<Referent>>,
    steps_left: usize,
}

impl Pointers {
    /// Absent if the module is too tangled to follow. `first` holds the values of invocation 0.
    pub fn follow(
        module: &ModuleIndex,
        live: &LiveCode,
        first: Option<&Values>,
        resources: &Resources,
        sizes: &TypeSizes,
        module_words: usize,
    ) -> Option<Self> {
        let mut flow = Flow { module, live, first, sizes, steps: FxHashMap::default() };
        module.globals.iter().filter(|(op, _)| *op == Op::Variable).for_each(|&variable| flow.add(0, 0, variable));
        live.instructions().for_each(|(label, function, instruction)| flow.add(label, function, instruction));

        let whole = resources.iter().map(|(variable, resource)| Referent {
            variable,
            element: (resource.dimensions == 0).then_some(0),
            lowest: 0,
            highest: 0,
            size: sizes.of(resource.element_type, None),
            is_coarse: false,
            first_place: Some(0),
            dimensions: resource.dimensions,
            member: None,
        });
        let mut pending: Vec<_> = whole.map(|referent| (referent.variable, referent)).collect();
        let mut pointers = Self { referents: FxHashMap::default(), steps_left: STEPS_PER_WORD * module_words };
        let mut seen = FxHashSet::default();
        while let Some((id, referent)) = pending.pop() {
            if !seen.insert((id, referent)) {
                continue;
            }
            pointers.referents.entry(id).or_default().push(referent);
            for &(next, step) in flow.steps.get(&id).into_iter().flatten() {
                let indices = if let Derivation::Chain(_, indices) = step { indices.len() } else { 0 };
                pointers.steps_left = pointers.steps_left.checked_sub(1 + indices)?;
                pending.push((next, flow.take(step, referent, resources.get(referent.variable)?.dimensions)));
            }
        }
        Some(pointers)
    }

    /// Absent once the answers have outgrown the module.
    pub fn referents(&mut self, id: Word) -> Option<&[Referent]> {
        let referents = self.referents.get(&id).map_or(&[][..], Vec::as_slice);
        self.steps_left = self.steps_left.checked_sub(referents.len())?;
        Some(referents)
    }
}

/// The steps that lead from each id to others.
struct Flow<'a> {
    module: &'a ModuleIndex<'a>,
    live: &'a LiveCode<'a>,
    first: Option<&'a Values<'a>>,
    sizes: &'a TypeSizes<'a>,
    steps: FxHashMap<Word, Vec<(Word, Derivation<'a>)>>,
}

impl<'a> Flow<'a> {
    fn link(&mut self, from: Word, to: Word, step: Derivation<'a>) {
        if self.module.is_local(from) && self.module.is_local(to) {
            // What is stored through either pointer can be loaded through the other.
            self.steps.entry(to).or_default().push((from, Derivation::Choice));
            self.steps.entry(from).or_default().push((to, Derivation::Choice));
        } else {
            self.steps.entry(from).or_default().push((to, step));
        }
    }

    fn add(&mut self, label: Word, function: Word, instruction: Instruction<'a>) {
        let module = self.module;
        let pointee = |pointer| module.pointee(pointer).unwrap_or(0);
        let holds_handles = |pointer| {
            module.is_local(pointer)
                || matches!(
                    module.storage_class(pointer),
                    Some(StorageClass::UniformConstant | StorageClass::TileAttachmentQCOM)
                )
        };
        match instruction {
            (Op::Load, &[_, id, pointer, ..]) if holds_handles(pointer) => self.link(pointer, id, Derivation::Same),
            (Op::Store, &[pointer, value, ..])
            | (Op::Variable, &[_, pointer, _, value])
            | (Op::UntypedVariableKHR, &[_, pointer, _, _, value])
                if module.is_local(pointer) =>
            {
                self.link(value, pointer, Derivation::Choice);
            }
            (Op::CopyMemory | Op::CopyMemorySized, &[to, from, ..]) if holds_handles(from) => {
                self.link(from, to, Derivation::Choice)
            }
            (Op::CopyObject | Op::CopyLogical | Op::SampledImage | Op::Image, &[_, id, from, ..]) => {
                self.link(from, id, Derivation::Same)
            }
            (Op::AccessChain | Op::InBoundsAccessChain, &[_, id, base, ref indices @ ..]) => {
                self.link(base, id, Derivation::Chain(pointee(base), indices));
            }
            (
                Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR,
                &[_, id, base_type, base, ref indices @ ..],
            ) => {
                self.link(base, id, Derivation::Chain(base_type, indices));
            }
            (
                Op::PtrAccessChain | Op::InBoundsPtrAccessChain | Op::RawAccessChainNV | Op::Bitcast,
                &[_, id, base, ..],
            ) => {
                self.link(base, id, Derivation::Moved(pointee(base)));
            }
            (Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR, &[_, id, base_type, base, ..]) => {
                self.link(base, id, Derivation::Moved(base_type));
            }
            (Op::ImageTexelPointer, &[_, id, image, coordinate, sample])
            | (Op::UntypedImageTexelPointerEXT, &[_, id, _, image, coordinate, sample]) => {
                self.link(image, id, Derivation::Texel(coordinate, sample));
            }
            (Op::Select, &[_, id, condition, yes, no]) => match self.live.values.known(condition) {
                Some(holds) => self.link(if holds == 0 { no } else { yes }, id, Derivation::Same),
                None => [yes, no].into_iter().for_each(|from| self.link(from, id, Derivation::Choice)),
            },
            (Op::Phi, &[_, id, ref choices @ ..]) => {
                for &[from, parent] in choices.as_chunks().0 {
                    if self.live.can_branch(parent, label) {
                        self.link(from, id, Derivation::Choice);
                    }
                }
            }
            (Op::CompositeConstruct | Op::CompositeExtract | Op::CompositeInsert, &[_, id, ..]) => {
                inputs(module, instruction).iter().for_each(|&from| self.link(from, id, Derivation::Choice));
            }
            // A function's id stands for what it returns.
            (Op::ReturnValue, &[value]) => self.link(value, function, Derivation::Choice),
            (Op::FunctionCall, &[_, id, callee, ref arguments @ ..]) => {
                self.link(callee, id, Derivation::Choice);
                let parameters = module.functions.get(&callee).into_iter().flat_map(|callee| &callee.parameters);
                arguments.iter().zip(parameters).for_each(|(&from, &to)| self.link(from, to, Derivation::Choice));
            }
            _ => {}
        }
    }

    /// `dimensions` are those of the variable's array of descriptors.
    fn take(&self, step: Derivation, referent: Referent, dimensions: u32) -> Referent {
        let anywhere = Referent {
            lowest: 0,
            highest: 0,
            size: UNBOUNDED,
            is_coarse: true,
            first_place: None,
            member: None,
            ..referent
        };
        match step {
            Derivation::Same => referent,
            Derivation::Choice => Referent { first_place: None, ..referent },
            Derivation::Moved(base_type) => {
                // Arithmetic on a pointer to a whole block leads to other descriptors.
                let is_block = [Decoration::Block, Decoration::BufferBlock]
                    .iter()
                    .any(|&it| self.module.decoration(base_type, None, it).is_some());
                Referent {
                    element: referent.element.filter(|_| dimensions == 0 || !is_block),
                    dimensions: 0,
                    ..anywhere
                }
            }
            Derivation::Texel(coordinate, sample) => {
                let first = self.first.filter(|first| referent.first_place.is_some() && first.known(sample) == Some(0));
                Referent { first_place: first.and_then(|first| first.texel(coordinate)), ..anywhere }
            }
            Derivation::Chain(mut type_id, indices) => {
                let mut referent = referent;
                for &index in indices {
                    if referent.dimensions > 0 {
                        let element = self.live.values.known(index).filter(|_| dimensions == 1);
                        referent.element = element.and_then(|element| element.try_into().ok());
                        referent.dimensions -= 1;
                        type_id = self.module.definition(type_id).1.first().copied().unwrap_or(0);
                    } else if !referent.is_coarse {
                        match self.narrow(referent, type_id, index) {
                            Some(narrowed) => (referent, type_id) = narrowed,
                            None => {
                                let size = self.sizes.of(type_id, referent.member);
                                referent = Referent { size, is_coarse: true, first_place: None, ..referent };
                            }
                        }
                    }
                }
                referent
            }
        }
    }

    /// The part of `referent` that `index` selects, and its type. Absent if that part is not one run of bytes.
    fn narrow(&self, mut referent: Referent, type_id: Word, index: Word) -> Option<(Referent, Word)> {
        let values = &self.live.values;
        let array_stride = || self.module.decoration(type_id, None, Decoration::ArrayStride).map(u64::from);
        let (part, offset, stride, length) = match self.module.definition(type_id) {
            (Op::TypeStruct, members) => {
                let member = values.known(index)?.try_into().ok()?;
                referent.member = Some((type_id, member));
                (
                    *members.get(member as usize)?,
                    self.module.decoration(type_id, Some(member), Decoration::Offset)?,
                    0,
                    None,
                )
            }
            // Shaders declare an array of one where they mean one without a length.
            (Op::TypeArray, &[element, length]) => {
                (element, 0, array_stride()?, values.known(length).filter(|&it| it > 1))
            }
            (Op::TypeRuntimeArray, &[element]) => (element, 0, array_stride()?, None),
            (Op::TypeMatrix, &[column, count]) => {
                (column, 0, self.sizes.column_stride(referent.member)?.into(), Some(count.into()))
            }
            (Op::TypeVector, &[component, count]) => (component, 0, self.sizes.of(component, None), Some(count.into())),
            _ => return None,
        };
        let (least, most) = match values.known(index) {
            Some(index) => (index, index),
            None => (0, length.map_or(UNBOUNDED, |length| length.saturating_sub(1))),
        };
        let moved =
            |start: u64, index: u64| start.saturating_add(offset.into()).saturating_add(index.saturating_mul(stride));
        let first_index = self.first.and_then(|first| first.plain_index(index));
        referent.first_place = referent.first_place.zip(first_index).map(|(start, index)| moved(start, index));
        (referent.lowest, referent.highest) = (moved(referent.lowest, least), moved(referent.highest, most));
        referent.size = self.sizes.of(part, referent.member);
        Some((referent, part))
    }
}
