//! SPIR-V's simple operations, on numbers that may be only partly known.

use spirv::Op;
use std::cmp::Ordering;

/// What is known of a scalar, or of one component of a vector.
#[derive(Clone, Copy, PartialEq)]
pub enum Scalar {
    /// Its bits, extended with zeros.
    Known(u64),
    /// A size or a count, taken to be above 0.
    Positive,
    Unknown,
}

impl Scalar {
    pub fn known(self) -> Option<u64> {
        if let Self::Known(value) = self { Some(value) } else { None }
    }
}

/// Applies `op` to operands of which the first has `bits` bits, from 1 to 64. A unary operation ignores `right`. The
/// caller cuts the result to its width.
pub fn apply(op: Op, left: Scalar, right: Scalar, bits: u32) -> Scalar {
    use Scalar::{Known, Positive, Unknown};
    let signed = |value: u64| ((value << (64 - bits)) as i64) >> (64 - bits);
    let result = match (op, left, right) {
        (Op::UConvert | Op::Bitcast, ..) | (Op::SConvert, Positive, _) => return left,
        (Op::SConvert, Known(a), _) => Some(signed(a) as u64),
        (Op::SNegate, Known(a), _) => Some(a.wrapping_neg()),
        (Op::Not | Op::LogicalNot, Known(a), _) => Some(!a),
        (Op::LogicalAnd | Op::BitwiseAnd | Op::IMul, Known(0), _)
        | (Op::LogicalAnd | Op::BitwiseAnd | Op::IMul, _, Known(0)) => Some(0),
        (Op::LogicalOr, Known(1), _) | (Op::LogicalOr, _, Known(1)) => Some(1),
        (_, Known(0), Positive) => compare(op, Ordering::Less, Ordering::Less, None),
        (_, Positive, Known(0)) => compare(op, Ordering::Greater, Ordering::Greater, None),
        (_, Known(a), Known(b)) => match op {
            Op::IAdd => Some(a.wrapping_add(b)),
            Op::ISub => Some(a.wrapping_sub(b)),
            Op::IMul => Some(a.wrapping_mul(b)),
            Op::UDiv => a.checked_div(b),
            Op::UMod => a.checked_rem(b),
            Op::SDiv => signed(a).checked_div(signed(b)).map(|it| it as u64),
            Op::SRem => signed(a).checked_rem(signed(b)).map(|it| it as u64),
            Op::SMod if signed(b) > 0 => Some(signed(a).rem_euclid(signed(b)) as u64),
            Op::ShiftLeftLogical if b < bits.into() => Some(a << b),
            Op::ShiftRightLogical if b < bits.into() => Some(a >> b),
            Op::ShiftRightArithmetic if b < bits.into() => Some((signed(a) >> b) as u64),
            Op::BitwiseAnd | Op::LogicalAnd => Some(a & b),
            Op::BitwiseOr | Op::LogicalOr => Some(a | b),
            Op::BitwiseXor => Some(a ^ b),
            _ => {
                // A device may flush subnormal numbers to zero.
                let float = |value| Some(f32::from_bits(value as u32)).filter(|it| bits == 32 && !it.is_subnormal());
                let as_floats = float(a).zip(float(b)).and_then(|(a, b)| a.partial_cmp(&b));
                compare(op, a.cmp(&b), signed(a).cmp(&signed(b)), as_floats)
            }
        },
        _ => None,
    };
    result.map_or(Unknown, Known)
}

fn compare(op: Op, unsigned: Ordering, signed: Ordering, float: Option<Ordering>) -> Option<u64> {
    let holds = match op {
        Op::IEqual | Op::LogicalEqual => unsigned.is_eq(),
        Op::INotEqual | Op::LogicalNotEqual => unsigned.is_ne(),
        Op::ULessThan => unsigned.is_lt(),
        Op::ULessThanEqual => unsigned.is_le(),
        Op::UGreaterThan => unsigned.is_gt(),
        Op::UGreaterThanEqual => unsigned.is_ge(),
        Op::SLessThan => signed.is_lt(),
        Op::SLessThanEqual => signed.is_le(),
        Op::SGreaterThan => signed.is_gt(),
        Op::SGreaterThanEqual => signed.is_ge(),
        Op::FOrdEqual | Op::FUnordEqual => float?.is_eq(),
        Op::FOrdNotEqual | Op::FUnordNotEqual => float?.is_ne(),
        Op::FOrdLessThan | Op::FUnordLessThan => float?.is_lt(),
        Op::FOrdLessThanEqual | Op::FUnordLessThanEqual => float?.is_le(),
        Op::FOrdGreaterThan | Op::FUnordGreaterThan => float?.is_gt(),
        Op::FOrdGreaterThanEqual | Op::FUnordGreaterThanEqual => float?.is_ge(),
        _ => return None,
    };
    Some(holds.into())
}
