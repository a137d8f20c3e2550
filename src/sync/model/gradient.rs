//! Numbers that remember how they were computed, so that one pass backwards tells how a result depends on its inputs.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Sub};

/// What the simulation computes with: a plain `f64` to predict, and a [`Traced`] one to learn.
pub(super) trait Number:
    Copy + From<f64> + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    fn value(self) -> f64;
    /// Past a limit it keeps the slopes that lead back, so that an assumption neither stays there nor runs away.
    fn held_within(self, least: f64, most: f64) -> Self;
    fn later(self, other: Self) -> Self {
        if other.value() > self.value() { other } else { self }
    }
    fn lesser(self, other: Self) -> Self {
        if other.value() < self.value() { other } else { self }
    }
}

impl Number for f64 {
    fn value(self) -> f64 {
        self
    }

    fn held_within(self, least: f64, most: f64) -> Self {
        self.max(least).min(most)
    }
}

/// How each number so far was computed. The first stands for all constants.
pub(super) struct Tape(RefCell<Vec<TapeEntry>>);

#[derive(Default)]
struct TapeEntry {
    /// Each with the result's slope by it.
    operands: [(usize, f64); 2],
    /// How far the operand was past a limit.
    excess: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Traced<'a> {
    value: f64,
    /// Its place on the tape.
    pub place: usize,
    tape: Option<&'a Tape>,
}

impl Tape {
    pub fn new() -> Self {
        Self(RefCell::new(vec![Default::default()]))
    }

    pub fn input(&self, value: f64) -> Traced<'_> {
        self.record(value, Default::default())
    }

    fn record(&self, value: f64, entry: TapeEntry) -> Traced<'_> {
        let mut numbers = self.0.borrow_mut();
        numbers.push(entry);
        Traced { value, place: numbers.len() - 1, tape: Some(self) }
    }

    /// The slope of `result` by the number at each place.
    pub fn slopes(&self, result: Traced) -> Vec<f64> {
        let numbers = self.0.borrow();
        let mut slopes = vec![0.0; numbers.len()];
        slopes[result.place] = 1.0;
        for (place, TapeEntry { operands, excess }) in numbers.iter().enumerate().rev() {
            let own = slopes[place];
            if own * excess >= 0.0 {
                operands.iter().for_each(|&(operand, slope)| slopes[operand] += own * slope);
            }
        }
        slopes
    }
}

impl From<f64> for Traced<'_> {
    fn from(value: f64) -> Self {
        Self { value, place: 0, tape: None }
    }
}

impl Number for Traced<'_> {
    fn value(self) -> f64 {
        self.value
    }

    fn held_within(self, least: f64, most: f64) -> Self {
        let value = self.value.held_within(least, most);
        let entry = TapeEntry { operands: [(self.place, 1.0), (0, 0.0)], excess: self.value - value };
        self.tape.map_or(value.into(), |tape| tape.record(value, entry))
    }
}

macro_rules! traced_operation {
    ($operation:ident, $method:ident, $slopes:expr) => {
        impl $operation for Traced<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                let value = self.value.$method(other.value);
                let slopes: fn(f64, f64) -> [f64; 2] = $slopes;
                let [by_self, by_other] = slopes(self.value, other.value);
                let operands = [(self.place, by_self), (other.place, by_other)];
                self.tape
                    .or(other.tape)
                    .map_or(value.into(), |tape| tape.record(value, TapeEntry { operands, excess: 0.0 }))
            }
        }
    };
}

traced_operation!(Add, add, |_, _| [1.0, 1.0]);
traced_operation!(Sub, sub, |_, _| [1.0, -1.0]);
traced_operation!(Mul, mul, |left, right| [right, left]);
traced_operation!(Div, div, |above, below| [1.0 / below, -above / (below * below)]);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_slopes_are_those_that_small_steps_show() {
        fn formula<N: Number>([x, y]: [N; 2]) -> N {
            ((x * y - N::from(2.0) / x) / (y + x)).later(x - y).lesser(y * y)
        }
        for point in [[1.5, 2.0], [5.0, 1.0], [4.0, 1.9]] {
            let tape = Tape::new();
            let inputs = point.map(|value| tape.input(value));
            let slopes = tape.slopes(formula(inputs));
            for axis in 0..2 {
                let mut beside = point;
                beside[axis] += 1e-7;
                let expected = (formula(beside) - formula(point)) / 1e-7;
                assert!((slopes[inputs[axis].place] - expected).abs() < 1e-5, "{point:?}, axis {axis}");
            }
        }
    }

    #[test]
    fn past_a_limit_a_number_can_only_be_led_back() {
        let tape = Tape::new();
        let too_large = tape.input(3.0);
        let slope = |factor: f64| tape.slopes(too_large.held_within(0.0, 1.0) * factor.into())[too_large.place];
        assert_eq!([slope(2.0), slope(-2.0)], [2.0, 0.0]);
    }
}
