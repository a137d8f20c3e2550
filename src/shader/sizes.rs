//! The bytes that each type spans in a block.

use super::module::ModuleIndex;
use super::values::Values;
use rustc_hash::FxHashMap;
use spirv::{Decoration, Op, Word};

/// The size of a type that ends in a runtime array, or that has no known layout.
pub const UNBOUNDED: u64 = u64::MAX;

/// A struct type and the index of one of its members. A matrix's layout is stated on the member that holds it.
pub type StructMember = (Word, u32);

/// The sizes of a module's types, under one specialization.
pub struct TypeSizes<'a> {
    module: &'a ModuleIndex<'a>,
    sizes: FxHashMap<Word, u64>,
}

impl<'a> TypeSizes<'a> {
    pub fn new(module: &'a ModuleIndex<'a>, values: &Values) -> Self {
        let mut table = Self { module, sizes: FxHashMap::default() };
        // A type is declared after its parts.
        for &(op, operands) in &module.globals {
            let Some((&id, operands)) = operands.split_first() else { continue };
            let size = match (op, operands) {
                (Op::TypeInt | Op::TypeFloat, &[bits, ..]) => u64::from(bits / 8),
                (Op::TypePointer | Op::TypeUntypedPointerKHR | Op::TypeForwardPointer, _) => size_of::<u64>() as u64,
                (Op::TypeVector, &[component, count]) => table.of(component, None).saturating_mul(count.into()),
                (Op::TypeArray, &[_, length]) => {
                    let stride = module.decoration(id, None, Decoration::ArrayStride);
                    stride
                        .zip(values.known(length))
                        .map_or(UNBOUNDED, |(stride, length)| length.saturating_mul(stride.into()))
                }
                (Op::TypeStruct, members) => {
                    let end = |(index, &member)| {
                        let offset = module.decoration(id, Some(index), Decoration::Offset);
                        offset.map_or(UNBOUNDED, |offset| {
                            table.of(member, Some((id, index))).saturating_add(offset.into())
                        })
                    };
                    (0..).zip(members).map(end).max().unwrap_or(0)
                }
                _ => continue,
            };
            table.sizes.insert(id, size);
        }
        table
    }

    pub fn of(&self, type_id: Word, member: Option<StructMember>) -> u64 {
        let (Op::TypeMatrix, &[column, columns]) = self.module.definition(type_id) else {
            return self.sizes.get(&type_id).copied().unwrap_or(UNBOUNDED);
        };
        let rows = self.module.definition(column).1.last().copied().unwrap_or(0);
        let vectors = if self.of_member(member, Decoration::RowMajor).is_some() { rows } else { columns };
        self.of_member(member, Decoration::MatrixStride)
            .map_or(UNBOUNDED, |stride| u64::from(stride) * u64::from(vectors))
    }

    /// The bytes between the columns of the matrix that `member` holds. Absent if it is stored by rows.
    pub fn column_stride(&self, member: Option<StructMember>) -> Option<u32> {
        self.of_member(member, Decoration::MatrixStride)
            .filter(|_| self.of_member(member, Decoration::RowMajor).is_none())
    }

    fn of_member(&self, member: Option<StructMember>, decoration: Decoration) -> Option<u32> {
        member.and_then(|(parent, index)| self.module.decoration(parent, Some(index), decoration))
    }
}
