//! The report's drawings, as inline SVG. Widths are in percent, so that they fit any page while text keeps its size.

use super::{Text, each};
use crate::experiment::comparison::{Bar, Contrast};
use crate::experiment::sweep::{Point, Sweep};

const MOST_TICKS: usize = 7;

pub struct Scale {
    low: f64,
    high: f64,
}

impl Scale {
    /// Holds zero, and every interval and noise band, with a margin.
    pub fn of_changes<'a>(results: impl Iterator<Item = &'a Contrast>) -> Self {
        let ends = results.flat_map(|it| [it.interval_percent, [-it.noise_percent, it.noise_percent]]).flatten();
        let (low, high) = ends.fold((-0.5f64, 0.5f64), |(low, high), end| (low.min(end), high.max(end)));
        let margin = 0.06 * (high - low);
        Self { low: low - margin, high: high + margin }
    }

    /// From 0 to 100.
    fn place(&self, value: f64) -> f64 {
        100.0 * (value - self.low) / (self.high - self.low)
    }

    /// Round values: the place of each, and its digits.
    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let least = (self.high - self.low) / MOST_TICKS as f64;
        let power = 10f64.powf(least.log10().floor());
        let step =
            [1.0, 2.0, 5.0].map(|digit| digit * power).into_iter().find(|step| *step >= least).unwrap_or(10.0 * power);
        let decimals = (-step.log10().floor()).clamp(0.0, 9.0) as usize;
        let values = (0..=MOST_TICKS).map(move |index| ((self.low / step).ceil() + index as f64) * step);
        values.filter(|value| *value <= self.high).map(move |value| (self.place(value), format!("{value:.decimals$}")))
    }

    fn labels(&self, y: u32, unit: &str) -> String {
        each(self.ticks(), |(x, value)| format!("<text x='{x:.2}%' y='{y}' text-anchor='middle'>{value}{unit}</text>"))
    }
}

fn upright(class: &str, x: f64, bottom: &str) -> String {
    format!("<line class='{class}' x1='{x:.2}%' x2='{x:.2}%' y2='{bottom}'/>")
}

pub fn interval(result: &Contrast, scale: &Scale) -> String {
    let [low, high] = result.interval_percent.map(|end| scale.place(end));
    let [left, zero, right] = [-1.0, 0.0, 1.0].map(|side| scale.place(side * result.noise_percent));
    format!(
        "<svg role='img'><title>{}</title>{}<rect class='noise' x='{left:.2}%' width='{:.2}%' height='100%'/>{}\
         <line class='interval' x1='{low:.2}%' x2='{high:.2}%' y1='50%' y2='50%'/>\
         <circle cx='{:.2}%' cy='50%' r='4.5'/></svg>",
        Text(result),
        each(scale.ticks(), |(x, _)| upright("grid", x, "100%")),
        right - left,
        upright("zero", zero, "100%"),
        scale.place(result.change_percent),
    )
}

pub fn percent_axis(scale: &Scale) -> String {
    format!("<svg>{}<text x='50%' y='32' text-anchor='middle'>change in frame time</text></svg>", scale.labels(15, "%"))
}

/// The values stand evenly apart, in the order in which they were given.
pub fn curve(sweep: &Sweep) -> String {
    let scale = Scale::of_changes(sweep.points.iter().map(|point| &point.result));
    let height = |place: f64| 2.4 * (100.0 - place);
    let y = |percent: f64| height(scale.place(percent));
    let width = 100.0 / sweep.points.len() as f64;
    let placed: Vec<(f64, &Point)> = (0..).map(|index| (f64::from(index) + 0.5) * width).zip(&sweep.points).collect();
    let grid = each(scale.ticks(), |(place, value)| {
        let (class, y) = (if value.parse() == Ok(0.0) { "zero" } else { "grid" }, height(place));
        format!(
            "<line class='{class}' x2='100%' y1='{y:.1}' y2='{y:.1}'/><text x='-8' y='{y:.1}' dy='4' text-anchor='end'>{value}%</text>"
        )
    });
    let line = each(placed.windows(2), |pair| {
        let [(x1, y1), (x2, y2)] = [pair[0], pair[1]].map(|(x, point)| (x, y(point.result.change_percent)));
        format!("<line class='link' x1='{x1:.2}%' y1='{y1:.1}' x2='{x2:.2}%' y2='{y2:.1}'/>")
    });
    let points = each(&placed, |&(x, Point { value, compute_ms, result, .. })| {
        let ([low, high], [top, bottom]) =
            (result.interval_percent.map(y), [result.noise_percent, -result.noise_percent].map(y));
        format!(
            "<g class='{}'><title>{}</title><rect class='noise' x='{:.2}%' width='{width:.2}%' y='{top:.1}' height='{:.1}'/>\
             <line class='interval' x1='{x:.2}%' x2='{x:.2}%' y1='{low:.1}' y2='{high:.1}'/>\
             <circle cx='{x:.2}%' cy='{:.1}' r='4.5'/><text class='value' x='{x:.2}%' y='260' text-anchor='middle'>{}</text>\
             <text x='{x:.2}%' y='276' text-anchor='middle'>{}</text></g>",
            result.verdict,
            Text(result),
            x - width / 2.0,
            bottom - top,
            y(result.change_percent),
            Text(value),
            each(compute_ms, |ms| format!("{ms:.3} ms")),
        )
    });
    format!(
        "<figure><figcaption><b>Frame time with async, against one queue</b> <span class='faint'>by {}, with the \
         measured cost of the compute work below</span></figcaption>\
         <svg class='inset' role='img' height='284'>{grid}{line}{points}</svg></figure>",
        Text(&sweep.key)
    )
}

pub fn timeline(bars: &[Bar], longest_ms: f64) -> String {
    if bars.is_empty() {
        return "<p class='faint'>No timestamps were taken.</p>".into();
    }
    let scale = Scale { low: 0.0, high: longest_ms.max(1e-6) };
    let bars = each(bars, |Bar { frame, queue, start_ms, end_ms, passes }| {
        let (lane, y) = if *queue == 0 { ("graphics", 2) } else { ("compute", 28) };
        let (x, shade, passes) = (scale.place(*start_ms), if frame % 2 == 0 { "even" } else { "odd" }, Text(passes));
        // An inner svg clips its label.
        format!(
            "<svg class='bar {lane} {shade}' x='{x:.2}%' y='{y}' width='{:.2}%' height='22'><title>{passes}: {:.3} ms</title>\
             <rect width='100%' height='22' rx='4'/><text x='6' y='15'>{passes}</text></svg>",
            (scale.place(*end_ms) - x).max(0.15),
            end_ms - start_ms,
        )
    });
    format!(
        "<svg class='inset' role='img' height='72'>{}<text x='-8' y='17' text-anchor='end'>graphics</text>\
         <text x='-8' y='43' text-anchor='end'>compute</text>{bars}{}</svg>",
        each(scale.ticks(), |(x, _)| upright("grid", x, "54")),
        scale.labels(68, " ms"),
    )
}
