//! What each instruction does to the memory behind its operands.

use super::module::{Instruction, ModuleIndex, UNKNOWN_OP};
use spirv::{GlslStd450Op, Op, Word};

/// The image operands that move an access from its coordinate: levels, offsets and samples.
const MOVING_IMAGE_OPERANDS: Word = 0x100ff;

/// An access through one pointer or handle.
pub struct MemoryEffect {
    pub operand: Word,
    pub kind: EffectKind,
    pub is_atomic: bool,
    pub place: AccessPlace,
}

/// Whether an access reads or writes.
#[derive(Clone, Copy, PartialEq)]
pub enum EffectKind {
    Read,
    Write,
    ReadWrite,
    /// It may do whatever the resource allows.
    Unknown,
}

impl EffectKind {
    pub fn reads(self) -> bool {
        self != Self::Write
    }

    pub fn writes(self) -> bool {
        self != Self::Read
    }
}

/// Where an access lies, from its pointer or in its image.
#[derive(Clone, Copy)]
pub enum AccessPlace {
    /// What the pointer points to. An untyped one points to a value of this type.
    Value(Word),
    /// Any bytes from the pointer on.
    Onwards,
    /// The texel at the coordinate with this id.
    Texel(Word),
    Anywhere,
}

fn is_between(op: Op, first: Op, last: Op) -> bool {
    (first as Word..=last as Word).contains(&(op as Word))
}

/// The instruction computes its result from its operands alone.
pub fn is_arithmetic(op: Op) -> bool {
    is_between(op, Op::VectorExtractDynamic, Op::Transpose)
        || is_between(op, Op::ConvertFToU, Op::BitCount)
        || op == Op::CopyLogical
}

/// The operands of an instruction that may be ids which it uses: all but its result and the literals known here.
pub fn inputs<'a>(module: &ModuleIndex, instruction @ (op, operands): Instruction<'a>) -> &'a [Word] {
    let range = match op {
        Op::SelectionMerge | Op::LoopMerge | Op::Branch => 0..0,
        Op::BranchConditional | Op::Switch => 0..1,
        Op::Store | Op::CopyMemory => 0..2,
        Op::Load | Op::CompositeExtract | Op::ArrayLength => 2..3,
        Op::CompositeInsert | Op::VectorShuffle => 2..4,
        Op::Variable | Op::UntypedVariableKHR => 3..operands.len(),
        Op::ExtInst => 4..operands.len(),
        _ if op != UNKNOWN_OP && module.result(instruction).is_some() => 2..operands.len(),
        _ => 0..operands.len(),
    };
    operands.get(range).unwrap_or_default()
}

/// The accesses of one instruction. One that is not known here may access any of its operands.
pub fn effects(module: &ModuleIndex, instruction @ (op, operands): Instruction) -> Vec<MemoryEffect> {
    use AccessPlace::{Anywhere, Onwards, Value};
    use EffectKind::{Read, ReadWrite, Unknown, Write};
    let between = |first, last| is_between(op, first, last);
    let plain = |operand, kind, place| MemoryEffect { operand, kind, is_atomic: false, place };
    let atomic = |operand, kind, place| vec![MemoryEffect { operand, kind, is_atomic: true, place }];
    let texel = |coordinate, rest: &[Word]| match rest.first() {
        Some(mask) if mask & MOVING_IMAGE_OPERANDS != 0 => Anywhere,
        _ => AccessPlace::Texel(coordinate),
    };
    let samples = between(Op::ImageSampleImplicitLod, Op::ImageDrefGather)
        || between(Op::ImageSparseSampleImplicitLod, Op::ImageSparseDrefGather)
        || matches!(
            op,
            Op::FragmentMaskFetchAMD | Op::FragmentFetchAMD | Op::ImageSampleFootprintNV | Op::TensorReadARM
        );
    let updates = between(Op::AtomicExchange, Op::AtomicXor)
        || matches!(op, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT);
    match (op, operands) {
        (Op::Load, &[value_type, _, pointer, ..]) => vec![plain(pointer, Read, Value(value_type))],
        (Op::Store, &[pointer, value, ..]) => vec![plain(pointer, Write, Value(module.type_of(value)))],
        (Op::CopyMemory, &[target, source, ..]) => {
            let place = Value(module.pointee(target).or(module.pointee(source)).unwrap_or(0));
            vec![plain(target, Write, place), plain(source, Read, place)]
        }
        (Op::CopyMemorySized, &[target, source, ..]) => {
            vec![plain(target, Write, Onwards), plain(source, Read, Onwards)]
        }
        (Op::AtomicLoad, &[value_type, _, pointer, ..]) => atomic(pointer, Read, Value(value_type)),
        (Op::AtomicStore, &[pointer, _, _, value]) => atomic(pointer, Write, Value(module.type_of(value))),
        (_, &[value_type, _, pointer, ..]) if updates => atomic(pointer, ReadWrite, Value(value_type)),
        (Op::ImageRead | Op::ImageFetch | Op::ImageSparseRead, &[_, _, image, coordinate, ref rest @ ..]) => {
            vec![plain(image, Read, texel(coordinate, rest))]
        }
        (Op::ImageWrite, &[image, coordinate, _, ref rest @ ..]) => vec![plain(image, Write, texel(coordinate, rest))],
        (_, &[_, _, image, ..]) if samples => vec![plain(image, Read, Anywhere)],
        (Op::TensorWriteARM, &[tensor, ..]) => vec![plain(tensor, Write, Anywhere)],
        (Op::TraceRayKHR | Op::TraceNV | Op::TraceMotionNV | Op::TraceRayMotionNV, &[structure, ..])
        | (Op::RayQueryInitializeKHR, &[_, structure, ..]) => vec![plain(structure, Read, Anywhere)],
        (
            Op::CooperativeMatrixLoadKHR
            | Op::CooperativeMatrixLoadNV
            | Op::CooperativeMatrixLoadTensorNV
            | Op::CooperativeVectorLoadNV,
            &[_, _, pointer, ..],
        )
        | (Op::CooperativeVectorMatrixMulNV, &[_, _, _, _, pointer, ..]) => vec![plain(pointer, Read, Onwards)],
        (Op::CooperativeVectorMatrixMulAddNV, &[_, _, _, _, matrix, _, _, bias, ..]) => {
            vec![plain(matrix, Read, Onwards), plain(bias, Read, Onwards)]
        }
        (
            Op::CooperativeMatrixStoreKHR
            | Op::CooperativeMatrixStoreNV
            | Op::CooperativeMatrixStoreTensorNV
            | Op::CooperativeVectorStoreNV,
            &[pointer, ..],
        ) => {
            vec![plain(pointer, Write, Onwards)]
        }
        (
            Op::CooperativeVectorOuterProductAccumulateNV | Op::CooperativeVectorReduceSumAccumulateNV,
            &[pointer, ..],
        ) => atomic(pointer, ReadWrite, Onwards),
        (Op::ExtInst, &[_, _, set, number, _, pointer])
            if Some(set) == module.glsl_set
                && matches!(GlslStd450Op::from_u32(number), Some(GlslStd450Op::Modf | GlslStd450Op::Frexp)) =>
        {
            vec![plain(pointer, Write, Value(0))]
        }
        // These only pass pointers and handles on, or ask about them.
        (
            Op::Variable
            | Op::UntypedVariableKHR
            | Op::Phi
            | Op::FunctionCall
            | Op::ReturnValue
            | Op::SampledImage
            | Op::UntypedImageTexelPointerEXT
            | Op::ImageTexelPointer
            | Op::RawAccessChainNV
            | Op::TensorQuerySizeARM
            | Op::UntypedAccessChainKHR
            | Op::UntypedInBoundsAccessChainKHR,
            _,
        ) => Vec::new(),
        _ if between(Op::AccessChain, Op::InBoundsPtrAccessChain)
            || between(Op::UntypedPtrAccessChainKHR, Op::UntypedPrefetchKHR)
            || between(Op::Image, Op::ImageQuerySamples)
            || between(Op::PtrEqual, Op::PtrDiff) =>
        {
            Vec::new()
        }
        // These take no pointers, and have literals that could be mistaken for ids.
        _ if is_arithmetic(op)
            || between(Op::GroupAll, Op::GroupSMax)
            || between(Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap)
            || between(Op::GroupIAddNonUniformAMD, Op::GroupSMaxNonUniformAMD)
            || matches!(op, Op::CooperativeMatrixMulAddKHR | Op::CooperativeMatrixReduceNV) =>
        {
            Vec::new()
        }
        _ => inputs(module, instruction).iter().map(|&operand| plain(operand, Unknown, Anywhere)).collect(),
    }
}
