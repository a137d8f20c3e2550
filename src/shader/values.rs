//! What is known of a shader's scalars and vectors before it runs.

use super::arithmetic::{Scalar, apply};
use super::effects::{inputs, is_arithmetic};
use super::locals::count_stores;
use super::module::{Instruction, ModuleIndex};
use rustc_hash::{FxBuildHasher, FxHashMap};
use spirv::{BuiltIn, Decoration, ExecutionMode, Op, StorageClass, Word};
use std::array;
use std::hash::BuildHasher;

/// The invocation whose values are wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Invocation {
    Any,
    /// Invocation 0 of a dispatch. Resources are taken not to be empty.
    First,
    /// The same, with push constants taken to be counts above 0.
    FirstInBounds,
}

/// A value comes from the invocation's position.
const FROM_POSITION: u8 = 1;
/// It comes from there in another way than as a component of `GlobalInvocationId`.
const COMPUTED: u8 = 2;
/// It comes from memory, or from anything else that is not followed.
const FROM_DATA: u8 = 4;

/// A scalar or a vector. A pointer has the value of what it points to.
#[derive(Clone, Copy)]
pub struct StaticValue {
    components: [Scalar; 4],
    /// 0 for anything but a scalar or a vector of up to four.
    count: usize,
    bits: u32,
    sources: u8,
}

impl StaticValue {
    pub const UNKNOWN: Self = Self::all(Scalar::Unknown, FROM_DATA);

    const fn all(scalar: Scalar, sources: u8) -> Self {
        Self { components: [scalar; 4], count: 0, bits: 64, sources }
    }

    /// Either of two values.
    pub fn join(self, other: Self) -> Self {
        let agreed = |index: usize| {
            if self.components[index] == other.components[index] { self.components[index] } else { Scalar::Unknown }
        };
        Self { components: array::from_fn(agreed), sources: self.sources | other.sources, ..self }
    }

    /// The same value, where unknown data had a part in choosing it.
    pub fn chosen_by_data(self) -> Self {
        Self { sources: self.sources | FROM_DATA, ..self }
    }

    /// It depends on the invocation's position, and otherwise only on constants, sizes and push constants.
    pub fn follows_position(self) -> bool {
        self.sources & (FROM_POSITION | FROM_DATA) == FROM_POSITION
    }

    fn component(self, index: Option<u64>) -> Scalar {
        match index {
            Some(index) if index < self.count as u64 => self.components[index as usize],
            // Every part of the push constants is alike.
            _ if self.components == [Scalar::Positive; 4] => Scalar::Positive,
            _ => Scalar::Unknown,
        }
    }
}

/// The values of the ids that have been evaluated so far.
pub struct Values<'a> {
    module: &'a ModuleIndex<'a>,
    invocation: Invocation,
    values: FxHashMap<Word, StaticValue>,
    stores: FxHashMap<Word, u32>,
}

impl<'a> Values<'a> {
    /// Evaluates the constants and built-ins. Each of `specialization` is a constant's id and value.
    pub fn of_globals(module: &'a ModuleIndex<'a>, specialization: &[(u32, u64)], invocation: Invocation) -> Self {
        let specialization: FxHashMap<_, _> = specialization.iter().copied().collect();
        let mut values = Self { module, invocation, values: FxHashMap::default(), stores: count_stores(module) };
        for &instruction in &module.globals {
            let Some((_, id)) = module.result(instruction) else { continue };
            let given = module.decoration(id, None, Decoration::SpecId).and_then(|it| specialization.get(&it));
            match (instruction, given) {
                ((Op::SpecConstant, _), Some(&given)) => values.set(id, StaticValue::all(Scalar::Known(given), 0)),
                ((Op::SpecConstantTrue | Op::SpecConstantFalse, _), Some(&given)) => {
                    values.set(id, StaticValue::all(Scalar::Known((given != 0).into()), 0));
                }
                ((Op::SpecConstantOp, &[result_type, _, op, ref rest @ ..]), _) => {
                    values.evaluate((Op::from_u32(op).unwrap_or(Op::Undef), &[&[result_type, id], rest].concat()));
                }
                _ => values.evaluate(instruction),
            }
        }
        values
    }

    pub fn get(&self, id: Word) -> StaticValue {
        self.values.get(&id).copied().unwrap_or(StaticValue::UNKNOWN)
    }

    /// A scalar's value, or that of a vector's first component.
    pub fn known(&self, id: Word) -> Option<u64> {
        self.get(id).components[0].known()
    }

    /// The value of an index that is a constant or a component of `GlobalInvocationId`.
    pub fn plain_index(&self, id: Word) -> Option<u64> {
        self.known(id).filter(|_| self.get(id).sources & (COMPUTED | FROM_DATA) == 0)
    }

    /// A hash of a coordinate that is made of such indices.
    pub fn texel(&self, id: Word) -> Option<u64> {
        self.plain_index(id)?;
        let value = self.get(id);
        let mut coordinate = [0; 4];
        for (part, component) in coordinate.iter_mut().zip(&value.components[..value.count]) {
            *part = component.known()?;
        }
        Some(FxBuildHasher.hash_one(coordinate))
    }

    pub fn workgroup_size(&self, entry_point: Word) -> Option<[u32; 3]> {
        let mut size = [None; 3];
        // The built-in is declared after the execution modes, and overrides them.
        for &instruction in &self.module.globals {
            size = match instruction {
                (Op::ExecutionMode, &[function, mode, x, y, z])
                    if (function, mode) == (entry_point, ExecutionMode::LocalSize as Word) =>
                {
                    [x, y, z].map(|length| Some(length.into()))
                }
                (Op::ExecutionModeId, &[function, mode, x, y, z])
                    if (function, mode) == (entry_point, ExecutionMode::LocalSizeId as Word) =>
                {
                    [x, y, z].map(|id| self.known(id))
                }
                (Op::ConstantComposite | Op::SpecConstantComposite, &[_, id, x, y, z])
                    if self.built_in(id) == Some(BuiltIn::WorkgroupSize) =>
                {
                    [x, y, z].map(|id| self.known(id))
                }
                _ => continue,
            };
        }
        Some([size[0]? as u32, size[1]? as u32, size[2]? as u32])
    }

    /// Gives `id` a value, cut to the shape of its type.
    pub fn set(&mut self, id: Word, value: StaticValue) {
        let type_id = self.module.pointee(id).unwrap_or(self.module.type_of(id));
        let (scalar, count) = match self.module.definition(type_id) {
            (Op::TypeVector, &[component, count @ ..=4]) => (component, count as usize),
            _ => (type_id, 1),
        };
        let (bits, count) = match self.module.definition(scalar) {
            (Op::TypeBool, _) => (1, count),
            (Op::TypeInt | Op::TypeFloat, &[bits @ 1..=64, ..]) => (bits, count),
            _ => (64, 0),
        };
        let components = array::from_fn(|index| match value.components[index] {
            Scalar::Known(known) if index < count => Scalar::Known(known & (u64::MAX >> (64 - bits))),
            Scalar::Known(_) => Scalar::Unknown,
            other => other,
        });
        self.values.insert(id, StaticValue { components, count, bits, sources: value.sources });
    }

    /// Takes in the next instruction, which is not a phi.
    pub fn evaluate(&mut self, instruction: Instruction) {
        if let (Op::Store, &[variable, value, ..]) | (Op::Variable, &[_, variable, _, value]) = instruction {
            if self.stores.get(&variable) == Some(&1) {
                self.set(variable, self.get(value));
            }
        } else if let Some((_, id)) = self.module.result(instruction)
            && let Some(value) = self.result_of(id, instruction)
        {
            self.set(id, value);
        }
    }

    fn result_of(&self, id: Word, instruction @ (op, operands): Instruction) -> Option<StaticValue> {
        use StorageClass::{Function, Input, Private, PushConstant};
        let constant = |value| Some(StaticValue::all(Scalar::Known(value), 0));
        let mut sources = inputs(self.module, instruction).iter().fold(0, |all, &input| all | self.get(input).sources);
        let components = match (op, &operands[2..]) {
            (Op::Constant | Op::SpecConstant, &[low]) => return constant(low.into()),
            (Op::Constant | Op::SpecConstant, &[low, high]) => return constant(u64::from(high) << 32 | u64::from(low)),
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => return constant(1),
            (Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull, _) => return constant(0),
            (Op::Variable, _) => return self.variable(id),
            (Op::ArrayLength | Op::ImageQuerySize | Op::ImageQuerySizeLod, _) => return Some(self.size()),
            (Op::Load, &[pointer, ..]) => {
                let is_followed =
                    matches!(self.module.storage_class(pointer)?, Input | PushConstant | Function | Private);
                return is_followed.then(|| self.get(pointer));
            }
            (Op::CopyObject, &[value]) | (Op::AccessChain | Op::InBoundsAccessChain, &[value]) => {
                return Some(self.get(value));
            }
            (Op::AccessChain | Op::InBoundsAccessChain | Op::VectorExtractDynamic, &[base, index, ..]) => {
                [self.get(base).component(self.known(index)); 4]
            }
            (Op::CompositeExtract, &[base, index, ..]) => [self.get(base).component(Some(index.into())); 4],
            (Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite, parts) => {
                let parts = parts.iter().map(|&part| self.get(part));
                let mut scalars = parts.flat_map(|part| part.components.into_iter().take(part.count.max(1)));
                let components = array::from_fn(|_| scalars.next().unwrap_or(Scalar::Unknown));
                if scalars.next().is_some() { [Scalar::Unknown; 4] } else { components }
            }
            (Op::VectorShuffle, &[left, right, ref picks @ ..]) => {
                let (left, right) = (self.get(left), self.get(right));
                array::from_fn(|index| match picks.get(index).map(|&pick| u64::from(pick)) {
                    Some(pick) if left.count > 0 => match pick.checked_sub(left.count as u64) {
                        Some(pick) => right.component(Some(pick)),
                        None => left.component(Some(pick)),
                    },
                    _ => Scalar::Unknown,
                })
            }
            (Op::Select, &[condition, yes, no]) => {
                let (condition, yes, no) = (self.get(condition), self.get(yes), self.get(no));
                array::from_fn(|index| match condition.components[if condition.count == 1 { 0 } else { index }] {
                    Scalar::Known(0) => no.components[index],
                    Scalar::Known(_) => yes.components[index],
                    _ => yes.join(no).components[index],
                })
            }
            (Op::Any | Op::All, &[vector]) => {
                let (vector, op) = (self.get(vector), if op == Op::Any { Op::LogicalOr } else { Op::LogicalAnd });
                [vector.components[..vector.count].iter().copied().reduce(|all, next| apply(op, all, next, 1))?; 4]
            }
            (Op::Bitcast, _) if self.module.storage_class(id).is_some() => return None,
            // A cast to another number of components moves bits between them.
            (Op::Bitcast, &[value]) if self.component_count(id) != self.component_count(value) => [Scalar::Unknown; 4],
            (_, &[left, ref rest @ ..]) if is_arithmetic(op) => {
                let (left, right) =
                    (self.get(left), rest.first().map_or(StaticValue::UNKNOWN, |&right| self.get(right)));
                if sources & FROM_POSITION != 0 && !matches!(op, Op::UConvert | Op::SConvert | Op::Bitcast) {
                    sources |= COMPUTED;
                }
                array::from_fn(|index| apply(op, left.components[index], right.components[index], left.bits))
            }
            (Op::ExtInst, &[set, ..]) if Some(set) == self.module.glsl_set => [Scalar::Unknown; 4],
            _ => return None,
        };
        Some(StaticValue { components, sources, ..StaticValue::UNKNOWN })
    }

    fn component_count(&self, id: Word) -> Word {
        if let (Op::TypeVector, &[_, count]) = self.module.definition(self.module.type_of(id)) { count } else { 1 }
    }

    fn built_in(&self, id: Word) -> Option<BuiltIn> {
        BuiltIn::from_u32(self.module.decoration(id, None, Decoration::BuiltIn)?)
    }

    fn size(&self) -> StaticValue {
        StaticValue::all(if self.invocation == Invocation::Any { Scalar::Unknown } else { Scalar::Positive }, 0)
    }

    fn variable(&self, id: Word) -> Option<StaticValue> {
        if self.invocation == Invocation::Any {
            return None;
        }
        if self.module.storage_class(id)? == StorageClass::PushConstant {
            return Some(if self.invocation == Invocation::First {
                StaticValue::all(Scalar::Unknown, 0)
            } else {
                self.size()
            });
        }
        match self.built_in(id)? {
            BuiltIn::GlobalInvocationId => Some(StaticValue::all(Scalar::Known(0), FROM_POSITION)),
            BuiltIn::LocalInvocationId | BuiltIn::LocalInvocationIndex | BuiltIn::WorkgroupId => {
                Some(StaticValue::all(Scalar::Known(0), FROM_POSITION | COMPUTED))
            }
            BuiltIn::NumWorkgroups => Some(self.size()),
            _ => None,
        }
    }
}
