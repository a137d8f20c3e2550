//! Stretches of time, and the clock that makes them from raw timestamps.

use serde::{Deserialize, Serialize};

/// A stretch of time, in milliseconds since the lab started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub start: f64,
    pub end: f64,
}

impl Span {
    pub fn length(self) -> f64 {
        self.end - self.start
    }

    /// Stacks spans that overlap: takes the first row that is free, given when each becomes so.
    pub fn take_row(self, free_at: &mut Vec<f64>) -> usize {
        let row = free_at.iter().position(|&free| free <= self.start).unwrap_or(free_at.len());
        free_at.resize(free_at.len().max(row + 1), 0.0);
        free_at[row] = self.end;
        row
    }
}

/// How much time at least one of the spans covers.
pub fn covered(spans: impl IntoIterator<Item = Span>) -> f64 {
    let mut spans: Vec<_> = spans.into_iter().collect();
    spans.sort_by(|one, other| one.start.total_cmp(&other.start));
    let add = |(total, reached): (f64, f64), span: &Span| {
        (total + (span.end - span.start.max(reached)).max(0.0), reached.max(span.end))
    };
    spans.iter().fold((0.0, f64::MIN), add).0
}

/// Reads a counter that has only some valid bits, and so wraps around.
#[derive(Clone, Copy, Debug)]
pub struct TimestampClock {
    unused_bits: u32,
    ms_per_tick: f64,
    /// A recent reading and its time. Other readings are within half a turn of it.
    anchor: Option<(u64, f64)>,
}

impl TimestampClock {
    pub fn new(valid_bits: u32, period_ns: f64) -> Self {
        Self { unused_bits: (64 - valid_bits) % 64, ms_per_tick: period_ns * 1e-6, anchor: None }
    }

    /// Holds from the last reading that it has followed.
    pub fn set_period(&mut self, period_ns: f64) {
        self.ms_per_tick = period_ns * 1e-6;
    }

    /// Follows the counter to `raw`. The first reading is taken to be at `ms`.
    pub fn advance(&mut self, raw: u64, ms: f64) {
        self.anchor = Some((raw, if self.anchor.is_some() { self.ms(raw) } else { ms }));
    }

    pub fn ms(&self, raw: u64) -> f64 {
        let (anchor, ms) = self.anchor.unwrap_or_default();
        let ticks = (raw.wrapping_sub(anchor) << self.unused_bits) as i64 >> self.unused_bits;
        ms + ticks as f64 * self.ms_per_tick
    }

    pub fn span(&self, [start, end]: [u64; 2]) -> Span {
        Span { start: self.ms(start), end: self.ms(end).max(self.ms(start)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_36_bit_counter_is_read_across_its_wrap_in_both_directions() {
        let mut clock = TimestampClock::new(36, 1000.0);
        clock.advance((1 << 36) - 500, 10.0);
        assert_eq!(clock.span([(1 << 36) - 1500, 1500]), Span { start: 9.0, end: 12.0 });
        clock.advance(1500, 0.0);
        assert_eq!(clock.ms((1 << 36) - 500), 10.0);
    }

    #[test]
    fn overlapping_spans_count_once() {
        let spans = [(5.0, 6.0), (0.0, 3.0), (1.0, 2.0), (2.5, 4.0)].map(|(start, end)| Span { start, end });
        assert_eq!(covered(spans), 5.0);
    }
}
