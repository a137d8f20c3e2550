//! The variables of a module that stand for buffers, images and acceleration structures.

use super::module::ModuleIndex;
use super::values::Values;
use ash::vk::DescriptorType;
use rustc_hash::FxHashMap;
use spirv::{Decoration, Op, StorageClass, Word};

/// No real array of descriptors nests deeper, and a malformed one may contain itself.
const MOST_DIMENSIONS: u32 = 16;

/// A descriptor variable other than a sampler.
pub struct ResourceVariable {
    pub set: u32,
    pub binding: Option<u32>,
    /// The type of one descriptor's block or handle.
    pub element_type: Word,
    /// 0 unless it is an array of descriptors.
    pub dimensions: u32,
    pub array_length: Option<u32>,
    /// What its type and decorations allow.
    pub is_readable: bool,
    pub is_writable: bool,
}

/// A module's resource variables, by id.
pub struct Resources(FxHashMap<Word, ResourceVariable>);

impl Resources {
    pub fn new(module: &ModuleIndex, values: &Values) -> Self {
        use StorageClass::{StorageBuffer, TileAttachmentQCOM, Uniform, UniformConstant};
        let mut variables = FxHashMap::default();
        // Many variables may share a block of many members.
        let mut blocks = FxHashMap::default();
        for &instruction in &module.globals {
            let (Op::Variable | Op::UntypedVariableKHR, &[_, id, class, ref rest @ ..]) = instruction else { continue };
            if !matches!(
                StorageClass::from_u32(class),
                Some(UniformConstant | Uniform | StorageBuffer | TileAttachmentQCOM)
            ) {
                continue;
            }
            let mut element_type = module.pointee(id).or(rest.first().copied()).unwrap_or(0);
            let (mut dimensions, mut length) = (0, Some(1u64));
            while let (Op::TypeArray | Op::TypeRuntimeArray, &[element, ref count @ ..]) =
                module.definition(element_type)
                && dimensions < MOST_DIMENSIONS
            {
                length = length.and_then(|length| length.checked_mul(values.known(*count.first()?)?));
                (element_type, dimensions) = (element, dimensions + 1);
            }
            let may_be_written = match module.descriptor_type(class, element_type) {
                Some(DescriptorType::SAMPLER) => continue,
                Some(
                    DescriptorType::STORAGE_BUFFER
                    | DescriptorType::STORAGE_IMAGE
                    | DescriptorType::STORAGE_TEXEL_BUFFER,
                )
                | None => true,
                Some(_) => false,
            };
            let mut is_marked = |decoration| {
                let on_all_members = || match module.definition(element_type) {
                    (Op::TypeStruct, members) => (0..members.len() as u32)
                        .all(|index| module.decoration(element_type, Some(index), decoration).is_some()),
                    _ => false,
                };
                module.decoration(id, None, decoration).is_some()
                    || *blocks.entry((element_type, decoration)).or_insert_with(on_all_members)
            };
            let variable = ResourceVariable {
                set: module.decoration(id, None, Decoration::DescriptorSet).unwrap_or(0),
                binding: module.decoration(id, None, Decoration::Binding),
                element_type,
                dimensions,
                array_length: length.filter(|_| dimensions > 0).and_then(|length| length.try_into().ok()),
                is_readable: !is_marked(Decoration::NonReadable),
                is_writable: may_be_written && !is_marked(Decoration::NonWritable),
            };
            variables.insert(id, variable);
        }
        Self(variables)
    }

    pub fn get(&self, id: Word) -> Option<&ResourceVariable> {
        self.0.get(&id)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Word, &ResourceVariable)> {
        self.0.iter().map(|(&id, variable)| (id, variable))
    }
}
