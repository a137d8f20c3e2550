//! Splits a SPIR-V module into instructions, blocks and functions, and indexes what it says of each id.

use ash::vk::DescriptorType;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, Dim, Op, StorageClass, Word};

const HEADER_WORDS: usize = 5;
/// Stands for every opcode that the `spirv` crate does not know. A real `OpNop` has no operands.
pub const UNKNOWN_OP: Op = Op::Nop;
/// The decorations that anything here asks for, and so the ones that a decoration group hands on.
const GROUPED_DECORATIONS: [Decoration; 12] = {
    use Decoration::*;
    [
        SpecId,
        Block,
        BufferBlock,
        RowMajor,
        ArrayStride,
        MatrixStride,
        BuiltIn,
        NonWritable,
        NonReadable,
        Binding,
        DescriptorSet,
        Offset,
    ]
};

/// An opcode and its operands.
pub type Instruction<'a> = (Op, &'a [Word]);

/// A module's instructions, up to the first that is cut short. An unknown one comes as `OpNop`, with its operands.
pub fn instructions(code: &[Word]) -> impl Iterator<Item = Instruction<'_>> {
    let mut rest = code.get(HEADER_WORDS..).unwrap_or_default();
    std::iter::from_fn(move || {
        let (instruction, later) = rest.split_at_checked((rest.first()? >> 16) as usize)?;
        rest = later;
        let (first, operands) = instruction.split_first()?;
        Some((Op::from_u32(first & 0xffff).unwrap_or(UNKNOWN_OP), operands))
    })
}

/// The bytes of the literal string that `words` start with.
pub fn literal_string(words: &[Word]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect()
}

/// A function's parameters, and its blocks in the module's order.
#[derive(Default)]
pub struct Function<'a> {
    pub parameters: Vec<Word>,
    pub blocks: Vec<BasicBlock<'a>>,
}

/// The instructions from a label to the next, without debug information.
pub struct BasicBlock<'a> {
    pub label: Word,
    pub instructions: Vec<Instruction<'a>>,
}

/// What a module says about each of its ids.
#[derive(Default)]
pub struct ModuleIndex<'a> {
    /// The module starts as SPIR-V does, and ends where a function does.
    pub is_whole: bool,
    /// The instructions outside functions.
    pub globals: Vec<Instruction<'a>>,
    pub functions: FxHashMap<Word, Function<'a>>,
    /// The id of the extended instruction set `GLSL.std.450`.
    pub glsl_set: Option<Word>,
    /// The types, with the operands that follow the id.
    types: FxHashMap<Word, Instruction<'a>>,
    result_types: FxHashMap<Word, Word>,
    names: FxHashMap<Word, &'a [Word]>,
    /// The first operand of each decoration, or 0, by id, struct member and decoration.
    decorations: FxHashMap<(Word, Option<u32>, Word), u32>,
}

impl<'a> ModuleIndex<'a> {
    pub fn new(code: &'a [Word]) -> Self {
        let mut index = Self::default();
        let mut debug_sets = FxHashSet::default();
        let mut open: Option<(Word, Function)> = None;
        let mut words = HEADER_WORDS;
        for instruction @ (op, operands) in instructions(code) {
            words += 1 + operands.len();
            if let Some((result_type, result)) = index.result(instruction) {
                index.result_types.insert(result, result_type);
            }
            match (op, operands, &mut open) {
                (Op::Line | Op::NoLine, ..) => {}
                (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, [_, _, set, ..], _) if debug_sets.contains(set) => {}
                (Op::ExtInstImport, &[set, ref name @ ..], _) => match literal_string(name) {
                    name if name == b"GLSL.std.450" => index.glsl_set = Some(set),
                    name if name.starts_with(b"NonSemantic.") || name.starts_with(b"OpenCL.DebugInfo") => {
                        _ = debug_sets.insert(set)
                    }
                    _ => {}
                },
                (Op::Function, &[_, id, ..], None) => open = Some((id, Function::default())),
                (Op::FunctionEnd, ..) => index.functions.extend(open.take()),
                (Op::FunctionParameter, &[_, id], Some((_, function))) => function.parameters.push(id),
                (Op::Label, &[label], Some((_, function))) => {
                    function.blocks.push(BasicBlock { label, instructions: Vec::new() })
                }
                (_, _, Some((_, function))) => {
                    if let Some(block) = function.blocks.last_mut() {
                        block.instructions.push(instruction);
                    }
                }
                (_, _, None) => index.declare(instruction),
            }
        }
        index.is_whole = code.first() == Some(&spirv::MAGIC_NUMBER) && words == code.len() && open.is_none();
        index
    }

    fn declare(&mut self, instruction: Instruction<'a>) {
        let first = |operands: &[Word]| operands.first().copied().unwrap_or(0);
        match instruction {
            (Op::Name, [id, text @ ..]) => _ = self.names.insert(*id, text),
            (Op::Decorate, [id, kind, rest @ ..]) => _ = self.decorations.insert((*id, None, *kind), first(rest)),
            (Op::MemberDecorate, [id, member, kind, rest @ ..]) => {
                self.decorations.insert((*id, Some(*member), *kind), first(rest));
            }
            (Op::GroupDecorate, [group, ids @ ..]) => ids.iter().for_each(|&id| self.apply_group(*group, id, None)),
            (Op::GroupMemberDecorate, [group, members @ ..]) => {
                members.as_chunks().0.iter().for_each(|&[id, member]| self.apply_group(*group, id, Some(member)));
            }
            (op, [id, rest @ ..]) if op.is_type() => _ = self.types.insert(*id, (op, rest)),
            _ => {}
        }
        self.globals.push(instruction);
    }

    fn apply_group(&mut self, group: Word, id: Word, member: Option<u32>) {
        for decoration in GROUPED_DECORATIONS {
            if let Some(value) = self.decoration(group, None, decoration) {
                self.decorations.insert((id, member, decoration as Word), value);
            }
        }
    }

    /// The result type and result id of an instruction that has both.
    pub fn result(&self, (op, operands): Instruction) -> Option<(Word, Word)> {
        let &[result_type, result, ..] = operands else { return None };
        // These start with a literal, or with a type that they only speak of.
        let declares = op.is_type() || op.is_annotation() || op.is_debug() || op == Op::MemberDecorateIdEXT;
        (!declares && self.types.contains_key(&result_type)).then_some((result_type, result))
    }

    /// A type's opcode and the operands that follow its id.
    pub fn definition(&self, type_id: Word) -> Instruction<'a> {
        self.types.get(&type_id).copied().unwrap_or((UNKNOWN_OP, &[]))
    }

    /// 0, which is no id, if it has none.
    pub fn type_of(&self, id: Word) -> Word {
        self.result_types.get(&id).copied().unwrap_or(0)
    }

    /// Absent unless `id` is a pointer.
    pub fn storage_class(&self, id: Word) -> Option<StorageClass> {
        let (Op::TypePointer | Op::TypeUntypedPointerKHR, &[class, ..]) = self.definition(self.type_of(id)) else {
            return None;
        };
        StorageClass::from_u32(class)
    }

    /// `id` points to an invocation's own variable.
    pub fn is_local(&self, id: Word) -> bool {
        matches!(self.storage_class(id), Some(StorageClass::Function | StorageClass::Private))
    }

    /// The type that `id` points to, if it is a typed pointer.
    pub fn pointee(&self, id: Word) -> Option<Word> {
        if let (Op::TypePointer, &[_, pointee]) = self.definition(self.type_of(id)) { Some(pointee) } else { None }
    }

    pub fn decoration(&self, id: Word, member: Option<u32>, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(id, member, decoration as Word)).copied()
    }

    pub fn name(&self, id: Word) -> Option<String> {
        let bytes = literal_string(self.names.get(&id)?);
        (!bytes.is_empty()).then(|| String::from_utf8_lossy(&bytes).into())
    }

    /// Follows the specification's table "Shader Resource and Storage Class Correspondence".
    pub fn descriptor_type(&self, class: Word, type_id: Word) -> Option<DescriptorType> {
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
}
