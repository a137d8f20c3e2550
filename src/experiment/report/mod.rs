//! One self-contained HTML page from any number of results.

mod charts;
mod schedule;

use super::answer::AdviceExplanation;
use super::candidate_rows;
use super::caveats;
use super::comparison::{Comparison, Contrast, Measured, Purpose};
use super::results::Results;
use crate::measure::statistics::MARGIN_PERCENT;
use crate::spelling::shortened;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use std::fmt::Display;

const STYLE: &str = include_str!("../../../assets/report.css");
/// A comparison with more variants than this keeps their timelines folded.
const TIMELINES_SHOWN: usize = 4;

pub fn page(all: &[Results]) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "synclab report" }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header {
                    p.kicker { "synclab report" }
                    h1 { "Which strategy is faster?" }
                }
                @if all.len() > 1 { (overview(all)) }
                @for (index, results) in all.iter().enumerate() { (section(index, results)) }
                footer.faint {
                    "A dot is the change in whole-frame time, and its line the 95% interval. The grey band is the "
                    "noise: what the baseline showed against itself. A result counts only if its whole line clears "
                    "the band. Otherwise it is inconclusive, unless line and band both stay within "
                    (MARGIN_PERCENT) "%."
                }
            }
        }
    };
    page.into_string()
}

fn list(class: &str, items: impl IntoIterator<Item = impl Display>) -> Markup {
    html! { ul class=(class) { @for item in items { li { (item) } } } }
}

/// Each kind of warning once, with its repeats folded behind it.
fn warnings(results: &Results) -> Markup {
    html! {
        ul.caveats {
            @for group in caveats::grouped(results.caveats()) {
                li {
                    @match &group[..] {
                        [only] => (only),
                        _ => details { summary { (caveats::folded(&group)) } @for each in &group[1..] { p { (each) } } },
                    }
                }
            }
        }
    }
}

fn explanation(results: &Results) -> Option<&AdviceExplanation> {
    results.answer.advice.as_ref()?.explanation.as_ref()
}

fn config_suffix(results: &Results) -> String {
    results.config.as_ref().map(|config| format!(" · {config}")).unwrap_or_default()
}

fn question(results: &Results) -> Markup {
    html! {
        (results.command)
        @if let Some(sweep) = &results.answer.sweep { " " (sweep.key) }
        (config_suffix(results))
    }
}

/// The sentences that answer the question. Variants have one each, and all else puts its conclusion first.
fn headline(results: &Results) -> impl Iterator<Item = &String> {
    let is_list = results.comparisons.iter().all(|comparison| comparison.purpose == Purpose::Variants);
    results.answer.summary.iter().take(if is_list { usize::MAX } else { 1 + usize::from(results.interrupted) })
}

/// Each run's answer, and on one scale the results that answer the same kind of question on any machine.
fn overview(all: &[Results]) -> Markup {
    let mut rows = Vec::new();
    for results in all {
        let (machine, config) = (results.machine(), config_suffix(results));
        let is_shared = |purpose| match purpose {
            Purpose::Variants | Purpose::Placement => true,
            purpose => purpose == Purpose::Confirmation && explanation(results).is_some(),
        };
        let shared = results.comparisons.iter().filter(|it| is_shared(it.purpose));
        let contrasts = shared.flat_map(|comparison| &comparison.results);
        rows.extend(contrasts.map(|result| (format!("{machine}{config} · against {}", result.baseline), result)));
    }
    rows.sort_by_key(|(_, result)| &result.variant);
    html! {
        section {
            h2 { "Answers" }
            table.answers {
                @for (index, results) in all.iter().enumerate() {
                    tr {
                        th { a href={ "#run-" (index) } { (results.machine()) } small { (question(results)) } }
                        td { @for sentence in headline(results) { (sentence) " " } }
                    }
                }
            }
            @if !rows.is_empty() { h3 { "Side by side" } (intervals(&rows)) }
        }
    }
}

fn section(index: usize, results: &Results) -> Markup {
    let (device, curve) = (&results.device, results.answer.sweep.as_ref().filter(|sweep| !sweep.points.is_empty()));
    html! {
        section id={ "run-" (index) } {
            p.kicker { (question(results)) }
            h2 { (results.machine()) }
            p.faint { (device.kind) ", " (device.driver) ", Vulkan " (device.vulkan) }
            @match explanation(results) {
                Some(explanation) => {
                    (list("summary", headline(results)))
                    (schedule::answer(explanation, results.answer.advice.as_ref().is_some_and(|it| it.confirmed)))
                }
                None => (list("summary", &results.answer.summary)),
            }
            (warnings(results))
            @if let Some(sweep) = curve { (charts::curve(sweep)) }
            @for each in &results.comparisons { (comparison(each, curve.is_none() && explanation(results).is_none())) }
            (search(results))
            details.part {
                summary { "Device and settings" }
                pre { (device) }
                p {
                    @for (key, value) in &results.settings {
                        code { (key) "=" @if let Some(text) = value.as_str() { (text) } @else { (value) } } " "
                    }
                }
                p.faint { "Measured by synclab " (results.synclab) "." }
            }
        }
    }
}

/// The advice as assignments, and what the search tried on its way there.
fn search(results: &Results) -> Markup {
    let (Some(log), answer) = (&results.answer.search, &results.answer) else { return html! {} };
    html! {
        @if let Some(advice) = answer.advice.as_ref().filter(|advice| advice.confirmed) {
            details.part {
                summary { "The advice as settings" }
                p { @for assignment in &advice.best { code { (assignment) } " " } }
            }
        }
        details.part {
            summary {
                "The search "
                span.faint { (log.extent()) ", by short blocks, which give no verdict" }
            }
            @for sentence in answer.details().skip(headline(results).count()) { p { (sentence) } }
            table.candidates {
                tr { th { "Measured, ms" } th { "Predicted, ms" } th { "Blocks" } th { "How they differ" } }
                @for row in candidate_rows::of(log) {
                    tr {
                        td { (format!("{:.3}", row.ms)) }
                        td { @if let Some(ms) = row.predicted_ms { (format!("{ms:.3}")) } }
                        td { (row.blocks) }
                        td { (shortened(&row.difference, 400)) }
                    }
                }
            }
        }
    }
}

fn comparison(comparison: &Comparison, unfolded: bool) -> Markup {
    let rows: Vec<_> = comparison.results.iter().map(|it| (format!("against {}", it.baseline), it)).collect();
    let ends = comparison.variants.iter().flat_map(|variant| &variant.timeline).map(|bar| bar.end_ms);
    let longest_ms = ends.fold(0.0, f64::max);
    let is_compared = comparison.results.iter().all(|result| result.change_percent.is_some());
    html! {
        details.part open[unfolded] {
            summary { (comparison.title) " " span.faint { (comparison.method()) } }
            (intervals(&rows))
            details open[comparison.variants.len() <= TIMELINES_SHOWN] {
                summary { "Timelines and costs" }
                @for variant in &comparison.variants { (timeline(variant, longest_ms, is_compared)) }
            }
        }
    }
}

/// A row for each result, with a line about it, all on one scale.
fn intervals(rows: &[(String, &Contrast)]) -> Markup {
    let scale = charts::Scale::of_changes(rows.iter().map(|(_, result)| *result));
    html! {
        div.intervals {
            @for (about, result) in rows {
                div class={ "row " (result.verdict) } {
                    div { (result.variant) small { (about) } }
                    (charts::interval(result, &scale))
                    div {
                        @if let Some(change) = result.change_percent { b { (format!("{change:+.2}%")) } " " }
                        span.verdict { (result.verdict.to_string().replace('-', " ")) }
                        small {
                            @match result.interval_percent {
                                Some([low, high]) => (format!("{low:+.2} to {high:+.2}")),
                                None => "no interval",
                            }
                            @if !result.caveats.is_empty() { " " abbr title=(result.caveats.join("\n")) { "caveats" } }
                        }
                    }
                }
            }
            div.row { div {} (charts::percent_axis(&scale)) }
        }
    }
}

/// Times that an emulated queue has kept from being compared are left out.
fn timeline(variant: &Measured, longest_ms: f64, is_compared: bool) -> Markup {
    let Measured { name, frame_ms, cpu_ms, latency_ms, hazards, .. } = variant;
    let mib = variant.scene_mib();
    let times =
        is_compared.then(|| format!("{frame_ms:.3} ms a frame · CPU {cpu_ms:.3} ms · latency {latency_ms:.2} ms · "));
    let costs = format!("{}{mib:.1} MiB", times.unwrap_or_default());
    html! {
        figure {
            figcaption { b { (name) } " " span.faint { (costs) } }
            (charts::timeline(&variant.timeline, longest_ms))
            (list("caveats", variant.fault().iter().chain(hazards)))
        }
    }
}
