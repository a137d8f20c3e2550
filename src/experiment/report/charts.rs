//! The report's drawings, as inline SVG. Widths are in percent, so that they fit any page while text keeps its size.

use crate::experiment::comparison::{Bar, Contrast};
use crate::experiment::curve::{Sweep, SweepPoint};
use crate::measure::ticks::ticks;
use maud::{Markup, html};

const MOST_TICKS: f64 = 7.0;
/// The names of the lab's queues, from the top lane down.
pub const LANES: [&str; 3] = ["graphics", "compute", "transfer"];
const LANE_PITCH: usize = 26;

/// The values at the two ends of an axis.
pub struct Scale {
    low: f64,
    high: f64,
}

impl Scale {
    /// Holds zero, and every interval and noise band, with a margin.
    pub fn of_changes<'a>(results: impl Iterator<Item = &'a Contrast>) -> Self {
        let ends = results.flat_map(|it| [it.reach_percent(), [-it.noise_percent, it.noise_percent]]).flatten();
        let (low, high) = ends.fold((-0.5f64, 0.5f64), |(low, high), end| (low.min(end), high.max(end)));
        let margin = 0.06 * (high - low);
        Self { low: low - margin, high: high + margin }
    }

    pub fn from_zero(high: f64) -> Self {
        Self { low: 0.0, high: high.max(1e-6) }
    }

    /// Where a value lies on the axis, from 0 to 100.
    pub fn place(&self, value: f64) -> f64 {
        100.0 * (value - self.low) / (self.high - self.low)
    }

    fn marks(&self) -> impl Iterator<Item = (f64, String)> {
        ticks(self.low, self.high, (self.high - self.low) / MOST_TICKS)
    }

    pub fn labels(&self, y: usize, unit: &str) -> Markup {
        html! {
            @for (value, label) in self.marks() {
                text x=(percent(self.place(value))) y=(y) text-anchor="middle" { (label) (unit) }
            }
        }
    }

    pub fn upright(&self, class: &str, value: f64, bottom: &str) -> Markup {
        let x = percent(self.place(value));
        html! { line class=(class) x1=(x) x2=(x) y2=(bottom) {} }
    }

    pub fn grid(&self, bottom: &str) -> Markup {
        html! { @for (value, _) in self.marks() { (self.upright("grid", value, bottom)) } }
    }
}

pub fn percent(share: f64) -> String {
    format!("{share:.2}%")
}

fn pixels(length: f64) -> String {
    format!("{length:.1}")
}

pub fn interval(result: &Contrast, scale: &Scale) -> Markup {
    let ends = result.interval_percent.map(|ends| ends.map(|end| percent(scale.place(end))));
    let [left, right] = [-result.noise_percent, result.noise_percent].map(|end| scale.place(end));
    html! {
        svg role="img" {
            title { (result) }
            (scale.grid("100%"))
            rect.noise x=(percent(left)) width=(percent(right - left)) height="100%" {}
            (scale.upright("zero", 0.0, "100%"))
            @if let Some([low, high]) = ends { line.interval x1=(low) x2=(high) y1="50%" y2="50%" {} }
            @if let Some(change) = result.change_percent { circle cx=(percent(scale.place(change))) cy="50%" r="4.5" {} }
        }
    }
}

pub fn percent_axis(scale: &Scale) -> Markup {
    html! { svg { (scale.labels(15, "%")) text x="50%" y="32" text-anchor="middle" { "change in frame time" } } }
}

/// The values stand evenly apart, in the order in which they were given.
pub fn curve(sweep: &Sweep) -> Markup {
    let scale = Scale::of_changes(sweep.points.iter().map(|point| &point.result));
    let depth = |change: f64| 2.4 * (100.0 - scale.place(change));
    let y = |change: f64| pixels(depth(change));
    let width = 100.0 / sweep.points.len() as f64;
    let x = |index: usize| percent((index as f64 + 0.5) * width);
    html! {
        figure {
            figcaption {
                b { "Frame time with async, against one queue" } " "
                span.faint { "by " (sweep.key) ", with the measured cost of the compute work below" }
            }
            svg.inset role="img" height="284" {
                @for (value, label) in scale.marks() {
                    line class=(if value == 0.0 { "zero" } else { "grid" }) x2="100%" y1=(y(value)) y2=(y(value)) {}
                    text x="-8" y=(y(value)) dy="4" text-anchor="end" { (label) "%" }
                }
                @for (index, pair) in sweep.points.windows(2).enumerate() {
                    @if let [Some(from), Some(to)] = [0, 1].map(|side| pair[side].result.change_percent) {
                        line.link x1=(x(index)) y1=(y(from)) x2=(x(index + 1)) y2=(y(to)) {}
                    }
                }
                @for (index, SweepPoint { value, compute_ms, result, .. }) in sweep.points.iter().enumerate() {
                    @let [top, bottom] = [result.noise_percent, -result.noise_percent].map(depth);
                    g class=(result.verdict) {
                        title { (result) }
                        rect.noise x=(percent(index as f64 * width)) width=(percent(width))
                            y=(pixels(top)) height=(pixels(bottom - top)) {}
                        @if let Some([low, high]) = result.interval_percent {
                            line.interval x1=(x(index)) x2=(x(index)) y1=(y(low)) y2=(y(high)) {}
                        }
                        @if let Some(change) = result.change_percent { circle cx=(x(index)) cy=(y(change)) r="4.5" {} }
                        text.value x=(x(index)) y="260" text-anchor="middle" { (value) }
                        @if let Some(ms) = compute_ms {
                            text x=(x(index)) y="276" text-anchor="middle" { (format!("{ms:.3} ms")) }
                        }
                    }
                }
            }
        }
    }
}

pub fn timeline(bars: &[Bar], longest_ms: f64) -> Markup {
    if bars.is_empty() {
        return html! { p.faint { "No timestamps were taken." } };
    }
    let scale = Scale::from_zero(longest_ms);
    let lanes = bars.iter().map(lane_of).max().map_or(0, |last| last + 1).max(2);
    let bottom = lanes * LANE_PITCH + 2;
    html! {
        svg.inset role="img" height=(bottom + 18) {
            (scale.grid(&bottom.to_string()))
            @for (lane, name) in LANES[..lanes].iter().enumerate() {
                text x="-8" y=(lane * LANE_PITCH + 17) text-anchor="end" { (name) }
            }
            @for bar in bars { (submit(bar, &scale)) }
            (scale.labels(bottom + 14, " ms"))
        }
    }
}

pub fn lane_of(bar: &Bar) -> usize {
    LANES.iter().position(|name| *name == bar.queue_name).unwrap_or(bar.queue.min(1))
}

fn submit(bar: &Bar, scale: &Scale) -> Markup {
    let Bar { frame, start_ms, end_ms, passes, .. } = bar;
    let (lane, y) = (LANES[lane_of(bar)], lane_of(bar) * LANE_PITCH + 2);
    let (x, shade) = (scale.place(*start_ms), if frame % 2 == 0 { "even" } else { "odd" });
    let width = (scale.place(*end_ms) - x).max(0.15);
    // An inner svg clips its label.
    html! {
        svg class={ "bar " (lane) " " (shade) } x=(percent(x)) y=(y) width=(percent(width)) height="22" {
            title { (passes) (format!(": {:.3} ms", end_ms - start_ms)) }
            rect width="100%" height="22" rx="4" {}
            text x="6" y="15" { (passes) }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_transfer_queue_gets_a_lane_of_its_own() {
        let bar = |name: &str| Bar {
            frame: 0,
            queue: 1,
            queue_name: name.into(),
            start_ms: 0.0,
            end_ms: 1.0,
            passes: String::new(),
        };
        let [two, three] = ["", "transfer"].map(|name| timeline(&[bar("graphics"), bar(name)], 1.0).into_string());
        assert!(two.contains("bar compute") && !two.contains("transfer"), "{two}");
        assert!(three.contains(">transfer<") && three.contains(r#"bar transfer even" x="0.00%" y="54""#), "{three}");
    }
}
