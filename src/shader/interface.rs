//! Reads from a SPIR-V module what it expects of its pipeline: descriptors, push constants and the workgroup size.
//!
//! The module is taken to have one entry point. A malformed one gives a meaningless answer, and never a panic.

use ash::vk::DescriptorType;
use spirv::{Decoration, Dim, ExecutionMode, Op, StorageClass, Word};
use std::collections::{HashMap, HashSet};

const HEADER_WORDS: usize = 5;
/// No real type nests deeper, and a malformed one may contain itself.
const DEEPEST_TYPE: u32 = 64;

/// What a shader needs from its pipeline layout and its dispatch.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ShaderInterface {
    /// The shader's descriptors, in the order of set and binding.
    pub bindings: Vec<ShaderBinding>,
    /// Where the push constant block ends; 0 without one.
    pub push_constant_bytes: u32,
    /// Absent outside compute shaders.
    pub workgroup_size: Option<[u32; 3]>,
}

/// A descriptor that a shader declares.
#[derive(Clone, Debug, PartialEq)]
pub struct ShaderBinding {
    pub set: u32,
    pub binding: u32,
    /// The variable's name, or else its block's; empty in a module without names.
    pub name: String,
    /// Absent for a kind that this scan does not know.
    pub descriptor_type: Option<DescriptorType>,
    /// The length of an array of descriptors, 1 for a single one, and 0 for an array without a length.
    pub count: u32,
    /// Some instruction refers to it. Only then must the layout have it.
    pub is_used: bool,
}

/// A module's instructions with their operands, without those that the `spirv` crate does not know.
pub fn instructions(code: &[Word]) -> impl Iterator<Item = (Op, &[Word])> {
    let mut rest = code.get(HEADER_WORDS..).unwrap_or_default();
    let next = move || {
        let (instruction, later) = rest.split_at_checked((rest.first()? >> 16) as usize)?;
        rest = later;
        instruction.split_first()
    };
    std::iter::from_fn(next).filter_map(|(first, operands)| Some((Op::from_u32(first & 0xffff)?, operands)))
}

impl ShaderInterface {
    pub fn read(code: &[Word]) -> Self {
        let module = ModuleIndex::new(code);
        let mut interface = Self::default();
        for instruction in instructions(code) {
            match instruction {
                (Op::ExecutionMode, &[_, mode, x, y, z]) if mode == ExecutionMode::LocalSize as Word => {
                    interface.workgroup_size = Some([x, y, z]);
                }
                (Op::ExecutionModeId, &[_, mode, x, y, z]) if mode == ExecutionMode::LocalSizeId as Word => {
                    interface.workgroup_size = Some([x, y, z].map(|id| module.constant(id)));
                }
                (Op::Variable, &[pointer, variable, class, ..]) => {
                    let (Op::TypePointer, &[_, pointee]) = module.definition(pointer) else { continue };
                    if class == StorageClass::PushConstant as Word {
                        interface.push_constant_bytes = module.size_of(pointee, None, DEEPEST_TYPE);
                    }
                    interface.bindings.extend(module.binding(variable, class, pointee));
                }
                _ => {}
            }
        }
        interface.bindings.sort_by_key(|binding| (binding.set, binding.binding));
        interface
    }
}

/// What a module says about each of its ids.
#[derive(Default)]
struct ModuleIndex<'a> {
    /// Types and constants, with the operands that follow the id.
    definitions: HashMap<Word, (Op, &'a [Word])>,
    names: HashMap<Word, &'a [Word]>,
    /// The first operand of each decoration, or 0, by id, struct member and decoration.
    decorations: HashMap<(Word, Option<u32>, Word), u32>,
    /// The ids that instructions take as pointers.
    pointers_used: HashSet<Word>,
}

impl<'a> ModuleIndex<'a> {
    fn new(code: &'a [Word]) -> Self {
        let mut index = Self::default();
        let first = |operands: &[Word]| operands.first().copied().unwrap_or(0);
        for (op, operands) in instructions(code) {
            match (op, operands) {
                (Op::Name, [id, text @ ..]) => _ = index.names.insert(*id, text),
                (Op::Decorate, [id, kind, rest @ ..]) => _ = index.decorations.insert((*id, None, *kind), first(rest)),
                (Op::MemberDecorate, [id, member, kind, rest @ ..]) => {
                    index.decorations.insert((*id, Some(*member), *kind), first(rest));
                }
                (Op::Constant | Op::SpecConstant, [_, id, rest @ ..]) => _ = index.definitions.insert(*id, (op, rest)),
                (_, [id, rest @ ..]) if op.is_type() => _ = index.definitions.insert(*id, (op, rest)),
                (Op::Store, [pointer, ..])
                | (
                    Op::Load
                    | Op::AccessChain
                    | Op::InBoundsAccessChain
                    | Op::ArrayLength
                    | Op::ImageTexelPointer
                    | Op::CopyObject,
                    [_, _, pointer, ..],
                ) => _ = index.pointers_used.insert(*pointer),
                (Op::CopyMemory, &[target, source, ..]) => index.pointers_used.extend([target, source]),
                (Op::FunctionCall, [_, _, _, arguments @ ..]) => index.pointers_used.extend(arguments),
                _ => {}
            }
        }
        index
    }

    fn definition(&self, id: Word) -> (Op, &'a [Word]) {
        self.definitions.get(&id).copied().unwrap_or((Op::Nop, &[]))
    }

    fn constant(&self, id: Word) -> u32 {
        if let (Op::Constant | Op::SpecConstant, &[value, ..]) = self.definition(id) { value } else { 0 }
    }

    fn decoration(&self, id: Word, member: Option<u32>, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(id, member, decoration as Word)).copied()
    }

    fn name(&self, id: Word) -> Option<String> {
        let bytes = self.names.get(&id)?.iter().flat_map(|word| word.to_le_bytes());
        let bytes: Vec<_> = bytes.take_while(|&byte| byte != 0).collect();
        (!bytes.is_empty()).then(|| String::from_utf8_lossy(&bytes).into())
    }

    fn binding(&self, variable: Word, class: Word, pointee: Word) -> Option<ShaderBinding> {
        let (element, count) = match self.definition(pointee) {
            (Op::TypeArray, &[element, length]) => (element, self.constant(length)),
            (Op::TypeRuntimeArray, &[element]) => (element, 0),
            _ => (pointee, 1),
        };
        Some(ShaderBinding {
            binding: self.decoration(variable, None, Decoration::Binding)?,
            set: self.decoration(variable, None, Decoration::DescriptorSet).unwrap_or(0),
            name: self.name(variable).or_else(|| self.name(element)).unwrap_or_default(),
            descriptor_type: self.descriptor_type(class, element),
            count,
            is_used: self.pointers_used.contains(&variable),
        })
    }

    /// Follows the specification's table "Shader Resource and Storage Class Correspondence".
    fn descriptor_type(&self, class: Word, type_id: Word) -> Option<DescriptorType> {
        /// The `Sampled` operand of an image type that is used without a sampler.
        const STORAGE: Word = 2;
        let is_storage_block = class == StorageClass::StorageBuffer as Word
            || self.decoration(type_id, None, Decoration::BufferBlock).is_some();
        let (op, operands) = self.definition(type_id);
        let image =
            if let (Op::TypeSampledImage, &[image]) = (op, operands) { self.definition(image).1 } else { operands };
        Some(match (op, image) {
            (Op::TypeStruct, _) if is_storage_block => DescriptorType::STORAGE_BUFFER,
            (Op::TypeStruct, _) => DescriptorType::UNIFORM_BUFFER,
            (Op::TypeSampler, _) => DescriptorType::SAMPLER,
            (Op::TypeAccelerationStructureKHR, _) => DescriptorType::ACCELERATION_STRUCTURE_KHR,
            (Op::TypeImage | Op::TypeSampledImage, &[_, dim, _, _, _, sampled, ..]) => {
                match (Dim::from_u32(dim)?, sampled) {
                    (Dim::DimSubpassData, _) => DescriptorType::INPUT_ATTACHMENT,
                    (Dim::DimBuffer, STORAGE) => DescriptorType::STORAGE_TEXEL_BUFFER,
                    (Dim::DimBuffer, _) => DescriptorType::UNIFORM_TEXEL_BUFFER,
                    (_, STORAGE) => DescriptorType::STORAGE_IMAGE,
                    _ if op == Op::TypeImage => DescriptorType::SAMPLED_IMAGE,
                    _ => DescriptorType::COMBINED_IMAGE_SAMPLER,
                }
            }
            _ => return None,
        })
    }

    /// The bytes that a type spans in a block. A matrix's layout is stated on `member`, the struct member that holds it.
    fn size_of(&self, type_id: Word, member: Option<(Word, u32)>, depth: u32) -> u32 {
        let Some(depth) = depth.checked_sub(1) else { return 0 };
        let of_member =
            |decoration| member.and_then(|(parent, index)| self.decoration(parent, Some(index), decoration));
        match self.definition(type_id) {
            (Op::TypeInt | Op::TypeFloat, &[bits, ..]) => bits / 8,
            (Op::TypePointer, _) => size_of::<u64>() as u32,
            (Op::TypeVector, &[component, count]) => self.size_of(component, None, depth).saturating_mul(count),
            (Op::TypeMatrix, &[column, columns]) => {
                let rows = self.definition(column).1.last().copied().unwrap_or(0);
                let vectors = if of_member(Decoration::RowMajor).is_some() { rows } else { columns };
                of_member(Decoration::MatrixStride).unwrap_or(0).saturating_mul(vectors)
            }
            (Op::TypeArray, &[_, length]) => self
                .decoration(type_id, None, Decoration::ArrayStride)
                .unwrap_or(0)
                .saturating_mul(self.constant(length)),
            (Op::TypeStruct, members) => {
                let offset = |index| self.decoration(type_id, Some(index), Decoration::Offset).unwrap_or(0);
                let Some((index, &last)) = (0..).zip(members).max_by_key(|&(index, _)| offset(index)) else { return 0 };
                offset(index).saturating_add(self.size_of(last, Some((type_id, index)), depth))
            }
            _ => 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::shaders::ShaderSource;

    fn compiled(debug_info: bool) -> Vec<Word> {
        let folder = tempfile::tempdir().unwrap();
        let glsl = "#version 460
            layout(local_size_x = 4, local_size_y = 2) in;
            layout(push_constant) uniform Constants { uint first; vec2 pair[3]; mat3x4 last; };
            layout(binding = 0) buffer Sums { vec4 sums[]; };
            layout(binding = 1) uniform Camera { vec4 eye; } camera;
            layout(binding = 2) uniform sampler2D layers[3];
            layout(binding = 3, rgba8) uniform image2D idle;
            layout(binding = 4) uniform samplerBuffer texels;
            layout(set = 1, binding = 0) uniform texture2D bare;
            void main() { sums[first] = camera.eye + texelFetch(layers[1], ivec2(0), 0) + texelFetch(texels, 0); }";
        std::fs::write(folder.path().join("all.comp"), glsl).unwrap();
        ShaderSource { folder: Some(folder.path().into()), debug_info }.compile("all.comp", &[]).unwrap()
    }

    #[test]
    fn the_interface_is_the_one_that_the_source_declares() {
        for debug_info in [false, true] {
            let interface = ShaderInterface::read(&compiled(debug_info));
            assert_eq!((interface.push_constant_bytes, interface.workgroup_size), (80, Some([4, 2, 1])));
            let bindings = interface.bindings.iter();
            let bindings =
                bindings.map(|it| (it.set, it.binding, &*it.name, it.descriptor_type.unwrap(), it.count, it.is_used));
            let expected = [
                (0, 0, "Sums", DescriptorType::STORAGE_BUFFER, 1, true),
                (0, 1, "camera", DescriptorType::UNIFORM_BUFFER, 1, true),
                (0, 2, "layers", DescriptorType::COMBINED_IMAGE_SAMPLER, 3, true),
                (0, 3, "idle", DescriptorType::STORAGE_IMAGE, 1, false),
                (0, 4, "texels", DescriptorType::UNIFORM_TEXEL_BUFFER, 1, true),
                (1, 0, "bare", DescriptorType::SAMPLED_IMAGE, 1, false),
            ];
            assert_eq!(bindings.collect::<Vec<_>>(), expected);
        }
    }

    #[test]
    fn a_damaged_module_is_read_to_an_end() {
        let (whole, mut rng) = (compiled(false), fastrand::Rng::with_seed(1));
        for _ in 0..500 {
            let mut code = whole[..rng.usize(1..=whole.len())].to_vec();
            let damaged = rng.usize(..code.len());
            code[damaged] = if rng.bool() { rng.u32(..) } else { rng.u32(..64) };
            assert!(ShaderInterface::read(&code).bindings.len() <= 6);
        }
    }
}
