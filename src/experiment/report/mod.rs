//! One self-contained HTML page from any number of results.

mod charts;

use super::advise::PLACING;
use super::comparison::{Comparison, Contrast, Measured};
use super::results::Results;
use std::fmt::{self, Display, Write};

const TEMPLATE: &str = include_str!("../../../assets/report.html");
const STYLE: &str = include_str!("../../../assets/report.css");
/// A comparison with more variants than this keeps their timelines folded.
const TIMELINES_SHOWN: usize = 4;

pub fn page(all: &[Results]) -> String {
    let body = overview(all) + &each(all.iter().enumerate(), |(index, results)| section(index, results));
    TEMPLATE.replace("{style}", STYLE).replace("{body}", &body)
}

/// Every string from a result file passes through this, in HTML and SVG alike.
struct Text<T>(T);

impl<T: Display> Display for Text<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.to_string().chars().try_for_each(|letter| match letter {
            '<' | '>' | '&' | '"' | '\'' => write!(out, "&#{};", u32::from(letter)),
            _ => out.write_char(letter),
        })
    }
}

fn each<T>(items: impl IntoIterator<Item = T>, markup: impl FnMut(T) -> String) -> String {
    items.into_iter().map(markup).collect()
}

fn list(class: &str, items: impl IntoIterator<Item = impl Display>) -> String {
    format!("<ul class='{class}'>{}</ul>\n", each(items, |item| format!("<li>{}</li>", Text(item))))
}

fn question(results: &Results) -> String {
    let key = each(&results.sweep, |sweep| format!(" {}", sweep.key));
    format!("{}{key}{}", results.command, each(&results.config, |config| format!(" · {config}")))
}

/// Each run's answer, and on one scale the results that answer the same kind of question on any machine.
fn overview(all: &[Results]) -> String {
    let answers = each(all.iter().enumerate(), |(index, results)| {
        let (device, question) = (Text(&results.device.name), Text(question(results)));
        // The other commands put their conclusion first.
        let sentences = if results.command == "compare" { usize::MAX } else { 1 + usize::from(results.interrupted) };
        let answer = each(results.summary.iter().take(sentences), |it| format!("{} ", Text(it)));
        let taints = list("taints", results.taints());
        format!(
            "<tr><th><a href='#run-{index}'>{device}</a><small>{question}</small></th><td>{answer}{taints}</td></tr>\n"
        )
    });
    let mut rows = Vec::new();
    for results in all {
        let direct = |comparison: &&Comparison| results.command == "compare" || comparison.title == PLACING;
        for result in results.comparisons.iter().filter(direct).flat_map(|comparison| &comparison.results) {
            let config = each(&results.config, |config| format!(" · {config}"));
            rows.push((format!("{}{config} · against {}", results.device.name, result.baseline), result));
        }
    }
    rows.sort_by_key(|(_, result)| &result.variant);
    let plot = if all.len() > 1 && !rows.is_empty() {
        format!("<h3>Side by side</h3>{}", intervals(&rows))
    } else {
        String::new()
    };
    format!("<section><h2>Answers</h2><table class='answers'>{answers}</table>{plot}</section>\n")
}

fn section(index: usize, results: &Results) -> String {
    let (name, question, device) = (Text(&results.device.name), Text(question(results)), &results.device);
    let about = Text(format!("{}, {}, Vulkan {}", device.kind, device.driver, device.vulkan));
    let (summary, taints) = (list("summary", &results.summary), list("taints", results.taints()));
    let curve = results.sweep.as_ref().filter(|sweep| !sweep.points.is_empty());
    let comparisons = each(&results.comparisons, |it| comparison(it, curve.is_none()));
    let curve = each(curve, charts::curve);
    let settings = each(&results.settings, |(key, value)| {
        let value = value.as_str().map_or_else(|| value.to_string(), String::from);
        format!("<code>{}={}</code> ", Text(key), Text(value))
    });
    format!(
        "<section id='run-{index}'><p class='kicker'>{question}</p><h2>{name}</h2><p class='faint'>{about}</p>\
         {summary}{taints}{curve}{comparisons}<details class='part'><summary>Device and settings</summary>\
         <pre>{}</pre><p>{settings}</p><p class='faint'>Measured by synclab {}.</p></details></section>\n",
        Text(device),
        Text(&results.synclab)
    )
}

fn comparison(comparison: &Comparison, unfolded: bool) -> String {
    let open = |is_open| if is_open { " open" } else { "" };
    let (title, method) = (Text(&comparison.title), Text(comparison.method()));
    let rows: Vec<_> = comparison.results.iter().map(|it| (format!("against {}", it.baseline), it)).collect();
    let ends = comparison.variants.iter().flat_map(|variant| &variant.timeline).map(|bar| bar.end_ms);
    let longest_ms = ends.fold(0.0, f64::max);
    format!(
        "<details class='part'{}><summary>{title} <span class='faint'>{method}</span></summary>{}\
         <details{}><summary>Timelines and costs</summary>{}</details></details>\n",
        open(unfolded),
        intervals(&rows),
        open(comparison.variants.len() <= TIMELINES_SHOWN),
        each(&comparison.variants, |variant| timeline(variant, longest_ms)),
    )
}

/// A row for each result, with a line about it, all on one scale.
fn intervals(rows: &[(String, &Contrast)]) -> String {
    let scale = charts::Scale::of_changes(rows.iter().map(|(_, result)| *result));
    let rows = each(rows, |(about, result)| {
        let Contrast { variant, verdict, change_percent, interval_percent: [low, high], taints, .. } = result;
        let tainted = each(taints.first(), |_| format!(" <abbr title='{}'>tainted</abbr>", Text(taints.join("\n"))));
        format!(
            "<div class='row {verdict}'><div>{}<small>{}</small></div>{}<div><b>{change_percent:+.2}%</b> \
             <span class='verdict'>{}</span><small>{low:+.2} to {high:+.2}{tainted}</small></div></div>\n",
            Text(variant),
            Text(about),
            charts::interval(result, &scale),
            verdict.to_string().replace('-', " "),
        )
    });
    format!("<div class='intervals'>{rows}<div class='row'><div></div>{}</div></div>", charts::percent_axis(&scale))
}

fn timeline(variant: &Measured, longest_ms: f64) -> String {
    let Measured { name, frame_ms, cpu_ms, latency_ms, hazards, .. } = variant;
    format!(
        "<figure><figcaption><b>{}</b> <span class='faint'>{frame_ms:.3} ms a frame · CPU {cpu_ms:.3} ms · \
         latency {latency_ms:.2} ms · {:.1} MiB</span></figcaption>{}{}</figure>\n",
        Text(name),
        variant.scene_mib(),
        charts::timeline(&variant.timeline, longest_ms),
        list("taints", variant.fault().iter().chain(hazards)),
    )
}
