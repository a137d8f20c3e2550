//! Follows pointers and handles from the resource variables to the instructions that use them.

use super::effects::inputs;
use super::execution::Execution;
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
pub struct Target {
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
enum Step<'a> {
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
    targets: FxHashMap<Word, Vec<Target>>,
    steps_left: usize,
}

impl Pointers {
    /// Absent if the module is too tangled to follow. `first` holds the values of invocation 0.
    pub fn follow(
        module: &ModuleIndex,
        execution: &Execution,
        first: Option<&Values>,
        resources: &Resources,
        sizes: &TypeSizes,
        module_words: usize,
    ) -> Option<Self> {
        let mut flow = Flow { module, execution, first, sizes, steps: FxHashMap::default() };
        module.globals.iter().filter(|(op, _)| *op == Op::Variable).for_each(|&variable| flow.add(0, 0, variable));
        execution.instructions().for_each(|(label, function, instruction)| flow.add(label, function, instruction));

        let whole = resources.iter().map(|(variable, resource)| Target {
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
        let mut pending: Vec<_> = whole.map(|target| (target.variable, target)).collect();
        let mut pointers = Self { targets: FxHashMap::default(), steps_left: STEPS_PER_WORD * module_words };
        let mut seen = FxHashSet::default();
        while let Some((id, target)) = pending.pop() {
            if !seen.insert((id, target)) {
                continue;
            }
            pointers.targets.entry(id).or_default().push(target);
            for &(next, step) in flow.steps.get(&id).into_iter().flatten() {
                let indices = if let Step::Chain(_, indices) = step { indices.len() } else { 0 };
                pointers.steps_left = pointers.steps_left.checked_sub(1 + indices)?;
                pending.push((next, flow.take(step, target, resources.get(target.variable)?.dimensions)));
            }
        }
        Some(pointers)
    }

    /// Absent once the answers have outgrown the module.
    pub fn targets(&mut self, id: Word) -> Option<&[Target]> {
        let targets = self.targets.get(&id).map_or(&[][..], Vec::as_slice);
        self.steps_left = self.steps_left.checked_sub(targets.len())?;
        Some(targets)
    }
}

/// The steps that lead from each id to others.
struct Flow<'a> {
    module: &'a ModuleIndex<'a>,
    execution: &'a Execution<'a>,
    first: Option<&'a Values<'a>>,
    sizes: &'a TypeSizes<'a>,
    steps: FxHashMap<Word, Vec<(Word, Step<'a>)>>,
}

impl<'a> Flow<'a> {
    fn link(&mut self, from: Word, to: Word, step: Step<'a>) {
        if self.module.is_local(from) && self.module.is_local(to) {
            // What is stored through either pointer can be loaded through the other.
            self.steps.entry(to).or_default().push((from, Step::Choice));
            self.steps.entry(from).or_default().push((to, Step::Choice));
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
            (Op::Load, &[_, id, pointer, ..]) if holds_handles(pointer) => self.link(pointer, id, Step::Same),
            (Op::Store, &[pointer, value, ..])
            | (Op::Variable, &[_, pointer, _, value])
            | (Op::UntypedVariableKHR, &[_, pointer, _, _, value])
                if module.is_local(pointer) =>
            {
                self.link(value, pointer, Step::Choice);
            }
            (Op::CopyMemory | Op::CopyMemorySized, &[to, from, ..]) if holds_handles(from) => {
                self.link(from, to, Step::Choice)
            }
            (Op::CopyObject | Op::CopyLogical | Op::SampledImage | Op::Image, &[_, id, from, ..]) => {
                self.link(from, id, Step::Same)
            }
            (Op::AccessChain | Op::InBoundsAccessChain, &[_, id, base, ref indices @ ..]) => {
                self.link(base, id, Step::Chain(pointee(base), indices));
            }
            (
                Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR,
                &[_, id, base_type, base, ref indices @ ..],
            ) => {
                self.link(base, id, Step::Chain(base_type, indices));
            }
            (
                Op::PtrAccessChain | Op::InBoundsPtrAccessChain | Op::RawAccessChainNV | Op::Bitcast,
                &[_, id, base, ..],
            ) => {
                self.link(base, id, Step::Moved(pointee(base)));
            }
            (Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR, &[_, id, base_type, base, ..]) => {
                self.link(base, id, Step::Moved(base_type));
            }
            (Op::ImageTexelPointer, &[_, id, image, coordinate, sample])
            | (Op::UntypedImageTexelPointerEXT, &[_, id, _, image, coordinate, sample]) => {
                self.link(image, id, Step::Texel(coordinate, sample));
            }
            (Op::Select, &[_, id, condition, yes, no]) => match self.execution.values.known(condition) {
                Some(holds) => self.link(if holds == 0 { no } else { yes }, id, Step::Same),
                None => [yes, no].into_iter().for_each(|from| self.link(from, id, Step::Choice)),
            },
            (Op::Phi, &[_, id, ref choices @ ..]) => {
                for &[from, parent] in choices.as_chunks().0 {
                    if self.execution.can_branch(parent, label) {
                        self.link(from, id, Step::Choice);
                    }
                }
            }
            (Op::CompositeConstruct | Op::CompositeExtract | Op::CompositeInsert, &[_, id, ..]) => {
                inputs(module, instruction).iter().for_each(|&from| self.link(from, id, Step::Choice));
            }
            // A function's id stands for what it returns.
            (Op::ReturnValue, &[value]) => self.link(value, function, Step::Choice),
            (Op::FunctionCall, &[_, id, callee, ref arguments @ ..]) => {
                self.link(callee, id, Step::Choice);
                let parameters = module.functions.get(&callee).into_iter().flat_map(|callee| &callee.parameters);
                arguments.iter().zip(parameters).for_each(|(&from, &to)| self.link(from, to, Step::Choice));
            }
            _ => {}
        }
    }

    /// `dimensions` are those of the variable's array of descriptors.
    fn take(&self, step: Step, target: Target, dimensions: u32) -> Target {
        let anywhere = Target {
            lowest: 0,
            highest: 0,
            size: UNBOUNDED,
            is_coarse: true,
            first_place: None,
            member: None,
            ..target
        };
        match step {
            Step::Same => target,
            Step::Choice => Target { first_place: None, ..target },
            Step::Moved(base_type) => {
                // Arithmetic on a pointer to a whole block leads to other descriptors.
                let is_block = [Decoration::Block, Decoration::BufferBlock]
                    .iter()
                    .any(|&it| self.module.decoration(base_type, None, it).is_some());
                Target { element: target.element.filter(|_| dimensions == 0 || !is_block), dimensions: 0, ..anywhere }
            }
            Step::Texel(coordinate, sample) => {
                let first = self.first.filter(|first| target.first_place.is_some() && first.known(sample) == Some(0));
                Target { first_place: first.and_then(|first| first.texel(coordinate)), ..anywhere }
            }
            Step::Chain(mut type_id, indices) => {
                let mut target = target;
                for &index in indices {
                    if target.dimensions > 0 {
                        let element = self.execution.values.known(index).filter(|_| dimensions == 1);
                        target.element = element.and_then(|element| element.try_into().ok());
                        target.dimensions -= 1;
                        type_id = self.module.definition(type_id).1.first().copied().unwrap_or(0);
                    } else if !target.is_coarse {
                        match self.narrow(target, type_id, index) {
                            Some(narrowed) => (target, type_id) = narrowed,
                            None => {
                                let size = self.sizes.of(type_id, target.member);
                                target = Target { size, is_coarse: true, first_place: None, ..target };
                            }
                        }
                    }
                }
                target
            }
        }
    }

    /// The part of `target` that `index` selects, and its type. Absent if that part is not one run of bytes.
    fn narrow(&self, mut target: Target, type_id: Word, index: Word) -> Option<(Target, Word)> {
        let values = &self.execution.values;
        let array_stride = || self.module.decoration(type_id, None, Decoration::ArrayStride).map(u64::from);
        let (part, offset, stride, length) = match self.module.definition(type_id) {
            (Op::TypeStruct, members) => {
                let member = values.known(index)?.try_into().ok()?;
                target.member = Some((type_id, member));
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
                (column, 0, self.sizes.column_stride(target.member)?.into(), Some(count.into()))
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
        target.first_place = target.first_place.zip(first_index).map(|(start, index)| moved(start, index));
        (target.lowest, target.highest) = (moved(target.lowest, least), moved(target.highest, most));
        target.size = self.sizes.of(part, target.member);
        Some((target, part))
    }
}
