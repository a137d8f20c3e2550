//! Why a switch makes no difference, as far as the plans, the measured timeline and the device can tell.

use super::calls::CallChange;
use super::switchover::Switchover;
use crate::experiment::comparison::{Bar, Comparison, Measured};
use crate::gpu::info::{Capabilities, DeviceKind};
use crate::measure::span::{Span, covered};
use crate::measure::statistics::{MARGIN_PERCENT, Verdict};
use crate::settings::Settings;
use crate::spelling::milliseconds;
use crate::sync::strategy::{GRAPHICS, TransferMode};

/// A second queue with less than this share of the frame has next to nothing to hide.
const LITTLE_WORK: f64 = 0.03;
/// With less than this share of its work overlapped, it mostly runs by itself.
const LITTLE_OVERLAP: f64 = 0.25;

/// What the frame lacks for the switch to act on, if it lacks anything.
pub fn from_plans(switchover: &Switchover, calls: &CallChange) -> Option<String> {
    let reason = |key| lack(key, &switchover.after.settings, calls);
    let stated = switchover.settings().find_map(|declared| reason(declared.key));
    stated.or(calls.is_nothing.then_some("This frame has nothing that it changes.")).map(String::from)
}

fn lack(key: &str, settings: &Settings, calls: &CallChange) -> Option<&'static str> {
    let [before, after] = calls.counts;
    let (one_queue, same_transfers) = (before.queues.max(after.queues) == 1, before.transfers == after.transfers);
    Some(match key {
        "sharing" | "image_sharing" if settings.concurrent.names().is_some() => {
            "The list \"Shared by name\" decides each resource's sharing, and stands over this switch."
        }
        "async_work" if settings.on_compute.names().is_some() => {
            "The list \"On compute\" decides which passes move, and stands over this switch."
        }
        "async" if one_queue => "No pass of this frame is set to leave the graphics queue.",
        "sharing" | "image_sharing" | "async_work" | "release" | "transfer" | "semaphore_wait" if one_queue => {
            "Every pass runs on the graphics queue, so nothing crosses to another."
        }
        "sharing" if same_transfers => "No buffer changes owner in this frame, so there is no transfer to save.",
        "image_sharing" if same_transfers => "No image changes owner in this frame, so there is no transfer to save.",
        "release" | "transfer" if before.transfers.max(after.transfers) == 0 => "Nothing changes owner in this frame.",
        "events" if before.events.max(after.events) == 0 => {
            "No dependency has other work between its two passes on one queue, so no barrier can be split."
        }
        "semaphore_wait" if calls.is_nothing && after.transfers > 0 && settings.transfer == TransferMode::Explicit => {
            "The waits are for acquires, which have no stage. Without maintenance8 they are ALL_COMMANDS either way."
        }
        "uploads" if calls.is_nothing => "The steady frame has no copy that this would move to the transfer queue.",
        "batching" if calls.is_nothing => "No barrier call has more than one resource to guard.",
        _ => return None,
    })
}

/// For a comparison that showed no difference or was inconclusive, the weightiest reason first.
pub fn from_measurement(
    switchover: &Switchover,
    calls: &CallChange,
    comparison: &Comparison,
    device: &Capabilities,
) -> Vec<String> {
    let (result, after) = (&comparison.results[0], &comparison.variants[1]);
    let is_ruled_out = result.verdict == Verdict::NoDifference;
    let noise = (!is_ruled_out).then(|| match result.noise_percent {
        noise if noise > MARGIN_PERCENT => format!("Two runs of the same settings differ by up to {noise:.1}%."),
        _ => format!("A change of {MARGIN_PERCENT}% is neither shown nor ruled out."),
    });
    let cpu = comparison.variants.iter().all(Measured::is_cpu_bound).then(|| {
        let [cpu, frame] = [after.cpu_ms, after.frame_ms].map(milliseconds);
        format!("The CPU sets the pace: it takes {cpu} of each {frame}.")
    });
    let software = (device.kind == DeviceKind::Software)
        .then(|| "This device is a CPU, which runs one command after another: there is no overlap to win.".into());
    let [before_queues, after_queues] = calls.counts.map(|counts| counts.queues);
    let moved =
        (before_queues != after_queues).then(|| &comparison.variants[usize::from(after_queues > before_queues)]);
    let measured = match moved {
        _ if !is_ruled_out || software.is_some() => None,
        Some(side) => second_queue(side),
        None => cost_of_each(calls, comparison),
    };
    [noise, from_plans(switchover, calls), cpu, software, measured].into_iter().flatten().collect()
}

/// What became of the work that left the graphics queue, in a frame that got no shorter for it.
fn second_queue(side: &Measured) -> Option<String> {
    let frames = side.timeline.iter().map(|bar| bar.frame + 1).max()? as f64;
    let busy_ms = |belongs: fn(&&Bar) -> bool| {
        covered(side.timeline.iter().filter(belongs).map(|bar| Span { start: bar.start_ms, end: bar.end_ms })) / frames
    };
    let (stays, moved) = (busy_ms(|it| it.queue == GRAPHICS.index()), busy_ms(|it| it.queue != GRAPHICS.index()));
    let overlap = (stays + moved - busy_ms(|_| true)).max(0.0);
    let [work, shared, frame] = [moved, overlap, side.frame_ms].map(milliseconds);
    Some(if moved < LITTLE_WORK * side.frame_ms {
        format!("The second queue has only {work} of work to hide, in a frame of {frame}.")
    } else if overlap < LITTLE_OVERLAP * moved {
        format!("The second queue works for {work}, but only {shared} of that overlaps: the queues take turns.")
    } else {
        format!("The queues overlap for {shared}, and slow each other down by as much.")
    })
}

/// The interval bounds what the changed calls cost together, and so what they cost on average.
fn cost_of_each(calls: &CallChange, comparison: &Comparison) -> Option<String> {
    let changed = Some(calls.changed).filter(|&changed| changed > 0)?;
    let [low, high] = comparison.results[0].interval_percent?;
    let frame_us = 1000.0 * comparison.variants[0].frame_ms;
    let each_us = (10.0 * frame_us * low.abs().max(high.abs()) / 100.0 / changed as f64).ceil() / 10.0;
    let pass_us = frame_us / calls.counts[0].passes as f64;
    Some(format!(
        "The passes are too long for it to show: the frame has {pass_us:.0} µs for each, and what changed in {changed} \
        of its dependencies is worth at most {each_us:.1} µs apiece."
    ))
}
