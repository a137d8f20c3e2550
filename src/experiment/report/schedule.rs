//! The answer of `advise`: its figures, a picture of both schedules on one scale, and its sentences by topic.

use super::charts::{LANES, Scale, lane_of, percent};
use crate::experiment::answer::{AdviceExplanation, SchedulePicture};
use crate::experiment::comparison::Bar;
use maud::{Markup, html};

/// The height of a lane, and the gap below it.
const LANE: f64 = 38.0;
const GAP: f64 = 4.0;
/// A narrower bar, as a share of the picture in percent, has no room for a name.
const NAMED_WIDTH: f64 = 2.6;

pub fn answer(explanation: &AdviceExplanation, is_advised: bool) -> Markup {
    let ends = explanation.pictures.iter().flat_map(|it| it.passes.iter().map(|bar| bar.end_ms).chain([it.frame_ms]));
    let scale = Scale::from_zero(1.02 * ends.fold(0.0, f64::max));
    html! {
        (figures(explanation, is_advised))
        @for each in &explanation.pictures { (picture(each, &scale, &explanation.critical_path)) }
        p.faint.legend {
            "Frame times are measured, and a model fitted to the measurements places the passes. Pale bars belong to "
            "the frames before and after. An underline marks the critical path."
        }
        dl.topics {
            @for topic in &explanation.topics {
                dt { (topic.title) }
                dd { @for sentence in &topic.sentences { p { (sentence) } } }
            }
        }
    }
}

fn figures(explanation: &AdviceExplanation, is_advised: bool) -> Markup {
    let AdviceExplanation { frame_ms, given_ms, one_queue_ms, extra_bytes, extra_latency_ms, .. } = explanation;
    let tile = |value: String, about: &str| html! { div { b { (value) } small { (about) } } };
    html! {
        div.figures {
            @if is_advised {
                div.gain {
                    b { (format!("\u{2212}{:.1}%", 100.0 * (1.0 - frame_ms / given_ms))) }
                    small { (format!("{given_ms:.2} ms becomes {frame_ms:.2} ms")) }
                }
            } @else {
                (tile(format!("{frame_ms:.2} ms"), "as given"))
            }
            (tile(format!("{one_queue_ms:.2} ms"), "at best on one queue"))
            @if let Some(reached) = explanation.overlap_reached_percent { (tile(format!("{reached:.0}%"), "of the possible overlap")) }
            @if is_advised {
                (tile(format!("{extra_latency_ms:+.2} ms").replace('-', "\u{2212}"), "latency"))
                (tile(format!("{:+.0} MiB", *extra_bytes as f64 / f64::from(1 << 20)), "memory"))
            }
        }
    }
}

fn picture(picture: &SchedulePicture, scale: &Scale, critical_path: &[String]) -> Markup {
    let lanes = picture.passes.iter().map(lane_of).max().map_or(1, |last| last + 1);
    let bottom = lanes as f64 * (LANE + GAP);
    let rows = rows(&picture.passes);
    html! {
        figure.schedule {
            figcaption { b { (picture.name) } " " span.faint { (format!("{:.2} ms a frame", picture.frame_ms)) } }
            svg.inset role="img" height=(bottom + 18.0) {
                title { (picture.name) }
                (scale.grid(&bottom.to_string()))
                @for (lane, name) in LANES[..lanes].iter().enumerate() {
                    text x="-8" y=(lane as f64 * (LANE + GAP) + LANE / 2.0 + 4.0) text-anchor="end" { (name) }
                }
                svg width="100%" height=(bottom) {
                    @for frames in [-2.0, -1.0, 1.0, 2.0, 0.0] {
                        @for (bar, row) in picture.passes.iter().zip(&rows) {
                            (pass(bar, frames * picture.frame_ms, *row, scale, critical_path.contains(&bar.passes)))
                        }
                    }
                }
                (scale.upright("frame-end", picture.frame_ms, &bottom.to_string()))
                (scale.labels(bottom as usize + 13, " ms"))
            }
        }
    }
}

/// For each bar, its row and the number of rows among the bars that overlap it on its queue.
fn rows(bars: &[Bar]) -> Vec<[usize; 2]> {
    let mut rows = vec![[0, 1]; bars.len()];
    let mut sorted: Vec<_> = (0..bars.len()).collect();
    sorted.sort_by(|&one, &other| {
        bars[one].queue.cmp(&bars[other].queue).then(bars[one].start_ms.total_cmp(&bars[other].start_ms))
    });
    let (mut cluster, mut free_at) = (Vec::<usize>::new(), Vec::<f64>::new());
    for index in sorted {
        let bar = &bars[index];
        let is_free = |at: &f64| *at <= bar.start_ms + 1e-6;
        if cluster.first().is_some_and(|&first| bars[first].queue != bar.queue) || free_at.iter().all(is_free) {
            (cluster, free_at) = Default::default();
        }
        let row = free_at.iter().position(is_free).unwrap_or(free_at.len());
        free_at.resize(free_at.len().max(row + 1), 0.0);
        (free_at[row], rows[index][0]) = (bar.end_ms, row);
        cluster.push(index);
        cluster.iter().for_each(|&member| rows[member][1] = free_at.len());
    }
    rows
}

fn pass(bar: &Bar, shift_ms: f64, [row, rows]: [usize; 2], scale: &Scale, is_critical: bool) -> Markup {
    let [left, right] = [bar.start_ms, bar.end_ms].map(|at| scale.place(at + shift_ms));
    let (height, is_own) = (LANE / rows as f64, shift_ms == 0.0);
    let y = lane_of(bar) as f64 * (LANE + GAP) + row as f64 * height;
    html! {
        @if right > 0.0 && left < 100.0 {
            svg class={ "bar " (LANES[lane_of(bar)]) @if !is_own { " other-frame" } }
                x=(percent(left)) y=(y) width=(percent((right - left).max(0.1))) height=(height) {
                title { (bar.passes) (format!(": {:.3} ms", bar.end_ms - bar.start_ms)) }
                rect width="100%" height=(height) rx="3" {}
                @if is_critical && is_own { rect.critical y=(height - 3.5) width="100%" height="3" {} }
                @if rows <= 2 && right - left >= NAMED_WIDTH { text x="4" y=(height / 2.0 + 3.5) { (bar.passes) } }
            }
        }
    }
}
