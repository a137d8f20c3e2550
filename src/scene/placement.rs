//! Applies the settings that spell out a schedule by name, and tells each pass's cost and the queues that it can take.
//!
//! A switch such as `bloom=off` takes passes out of the frame, so a name that is not there is passed over. [`verify`]
//! is for the moment at which a user gives the lists.

use super::custom::least_queue;
use super::frame::Frame;
use crate::error::{Error, Result};
use crate::gpu::work::{Job, Work};
use crate::settings::custom::{Bound, CustomPass, QueuePin};
use crate::settings::{NameList, Scene, Settings, why_unsupported};
use crate::spelling;
use crate::sync::graph::Bottleneck;
use crate::sync::model::{FrameModel, FrameSchedule, ordering};
use crate::sync::plan::{Key, QueueId, QueueKind, Sharing};
use crate::sync::strategy::{COMPUTE, GRAPHICS};
use std::collections::{HashMap, HashSet};

/// A dispatch of no more invocations than this leaves most of any GPU free.
const THIN_INVOCATIONS: u32 = 16_384;
/// Stands in for the cost of a config's pass that states only its work.
const UNSTATED_COST_MS: f64 = 0.5;

/// What the lists call each pass. Of two with one name, the second is `name #2`.
pub fn pass_names(frame: &Frame) -> Vec<String> {
    spelling::distinct(frame.jobs.iter().map(|job| &*job.task.label.name))
}

/// What the list `concurrent` calls each resource.
pub fn resource_names(frame: &Frame) -> Vec<String> {
    spelling::distinct(frame.resources.iter().map(|declared| &*declared.description.name))
}

/// For each pass, the `[[pass]]` table that it stands for.
fn tables(frame: &Frame) -> Vec<Option<&CustomPass>> {
    let by_name: HashMap<_, _> = frame.settings.passes.iter().map(|pass| (pass.name.as_str(), pass)).collect();
    let table = |job: &Job| match job.task.label.key.0.root() {
        Key::Config(name) if !matches!(job.work, Work::Clear(_)) => by_name.get(&**name).copied(),
        _ => None,
    };
    frame.jobs.iter().map(table).collect()
}

/// For each pass, the queues of this device that it may be given. A pinned pass has only the one that it is on.
fn allowed_queues(frame: &Frame) -> Vec<Vec<QueueId>> {
    let allowed = |(job, table): (&Job, Option<&CustomPass>)| {
        if hindrance(frame, job, table, false).is_some() {
            return vec![job.task.queue];
        }
        let copies = has_timed_transfer_queue(frame) && hindrance(frame, job, table, true).is_none();
        let others =
            [frame.device.has_async_queue().then_some(COMPUTE), frame.device.transfer_queue().filter(|_| copies)];
        [GRAPHICS].into_iter().chain(others.into_iter().flatten()).collect()
    };
    frame.jobs.iter().zip(tables(frame)).map(allowed).collect()
}

/// The model of the frame, in which each pass has all the queues that it may be given, and its schedule as it stands.
pub fn model(frame: &Frame) -> (FrameModel, FrameSchedule) {
    let graph = frame.graph(|index| index.raw().into());
    let mut model = FrameModel::new(&graph, &frame.device.queues);
    model.passes.iter_mut().zip(allowed_queues(frame)).for_each(|(pass, allowed)| pass.allowed = allowed);
    (model, FrameSchedule::as_declared(&graph, frame.settings.frames_in_flight))
}

/// The frame's settings, with lists that give it `schedule`.
pub fn spelled_out(frame: &Frame, schedule: &FrameSchedule) -> Settings {
    let (passes, resources, allowed) = (pass_names(frame), resource_names(frame), allowed_queues(frame));
    let on = |queue: Option<QueueId>| {
        let moved = schedule.moved().filter(|&pass| Some(schedule.queues[pass]) == queue && allowed[pass].len() > 1);
        moved.map(|pass| &passes[pass]).collect()
    };
    Settings {
        use_async: schedule.moved().next().is_some(),
        on_compute: on(frame.device.has_async_queue().then_some(COMPUTE)),
        on_transfer: on(frame.device.transfer_queue()),
        order: schedule.order.iter().map(|&pass| &passes[pass]).collect(),
        concurrent: schedule.concurrent.iter().map(|resource| &resources[resource.index()]).collect(),
        frames_in_flight: schedule.frames_in_flight,
        ..frame.settings.clone()
    }
}

/// Without one, the copies that `on_transfer` names stay where they are.
fn has_timed_transfer_queue(frame: &Frame) -> bool {
    why_unsupported("uploads", "transfer", &frame.device).is_none()
}

/// Why a list cannot move the pass to the compute queue, or to the transfer queue.
fn hindrance(frame: &Frame, job: &Job, table: Option<&CustomPass>, to_transfer: bool) -> Option<&'static str> {
    let is_copy = job.task.bottleneck == Bottleneck::Copy;
    match job.work {
        _ if table.is_some_and(|table| table.queue != QueuePin::Auto) => Some("its `queue` pins it"),
        Work::Draw { .. } | Work::Overlay => Some("it draws, and only the graphics queue can"),
        Work::Clear(_) => Some("it clears for a pass of the graphics queue"),
        _ if least_queue(frame, job) == QueueKind::Graphics => Some("it copies depth, and only the graphics queue can"),
        _ if job.task.once => Some("it is in one frame only"),
        _ if to_transfer && !is_copy => Some("it dispatches, and a transfer queue only copies"),
        _ if to_transfer && has_timed_transfer_queue(frame) && least_queue(frame, job) != QueueKind::Transfer => {
            Some("this device's transfer queue cannot copy a part of an image as it does")
        }
        _ => None,
    }
}

fn bottleneck(work: Work, table: Option<&CustomPass>) -> Bottleneck {
    let is_thin = match work {
        Work::PerPixel { size: [width, height], .. } => width.saturating_mul(height) <= THIN_INVOCATIONS,
        _ => false,
    };
    let bound = table.map_or(Bound::Arithmetic, |table| table.bound);
    match work {
        _ if is_thin => Bottleneck::ThinDispatch,
        // With no vertices, it only clears.
        Work::Draw { vertices: Some([0, _]), .. } => Bottleneck::Fill,
        Work::Draw { .. } | Work::Overlay => bound.bottleneck(true),
        Work::Dispatch { .. } | Work::PerPixel { .. } => bound.bottleneck(false),
        _ => Bottleneck::Copy,
    }
}

fn named(list: &NameList) -> HashSet<String> {
    list.names().into_iter().flatten().cloned().collect()
}

/// Gives each pass its cost, and the queue and the place that the lists ask for.
pub(super) fn place_passes(frame: &mut Frame) {
    let estimate = |(job, table): (&Job, Option<&CustomPass>)| {
        let cost_ms = table.map(|table| if table.has_cost() { table.cost_ms } else { UNSTATED_COST_MS });
        (bottleneck(job.work, table), cost_ms)
    };
    let estimates: Vec<_> = frame.jobs.iter().zip(tables(frame)).map(estimate).collect();
    for (job, estimate) in frame.jobs.iter_mut().zip(estimates) {
        (job.task.bottleneck, job.task.cost_ms) = estimate;
        job.task.stays_last = frame.settings.scene == Scene::None && matches!(job.task.label.key.0.root(), Key::Lab(_));
    }
    if frame.settings.name_lists().iter().all(|(_, list)| list.names().is_none()) {
        return;
    }

    let (names, allowed) = (pass_names(frame), allowed_queues(frame));
    let (settings, second) = (&frame.settings, frame.device.has_async_queue().then_some(COMPUTE));
    for (list, queue) in [(&settings.on_compute, second), (&settings.on_transfer, frame.device.transfer_queue())] {
        let (Some(queue), Some(_)) = (queue, list.names()) else { continue };
        let chosen = named(list);
        let passes = frame.jobs.iter_mut().map(|job| &mut job.task).zip(&names).zip(&allowed);
        for ((task, name), _) in passes.filter(|(_, allowed)| allowed.len() > 1 && allowed.contains(&queue)) {
            if chosen.contains(name) {
                frame.movable.insert(task.label.key.clone());
                task.queue = if settings.use_async { queue } else { GRAPHICS };
            } else if task.queue == queue {
                task.queue = GRAPHICS;
            }
        }
    }
    let keys: HashMap<_, _> = names.iter().zip(frame.jobs.iter().map(|job| &job.task.label.key)).collect();
    frame.named_order =
        settings.order.names().map(|order| order.iter().filter_map(|name| keys.get(name).copied().cloned()).collect());
}

/// Gives each resource the sharing mode that the list `concurrent` asks for.
pub(super) fn share_resources(frame: &mut Frame) {
    if frame.settings.concurrent.names().is_some() {
        let (chosen, names) = (named(&frame.settings.concurrent), resource_names(frame));
        for (declared, name) in frame.resources.iter_mut().zip(names) {
            let is_chosen = chosen.contains(&name) && !declared.is_swapchain();
            declared.description.sharing = if is_chosen { Sharing::Concurrent } else { Sharing::Exclusive };
        }
    }
}

/// The `settings` that gave `frame`, less the names that only an `earlier` frame had, in the lists that it had too.
pub fn without_removed_names(frame: &Frame, earlier: &Frame, mut settings: Settings) -> Settings {
    let Settings { on_compute, on_transfer, order, concurrent, .. } = &mut settings;
    for (list, (key, old)) in
        [on_compute, on_transfer, order, concurrent].into_iter().zip(earlier.settings.name_lists())
    {
        let Some(names) = old.names().filter(|_| list == old) else { continue };
        let names_in = if key == "concurrent" { resource_names } else { pass_names };
        let [now, before] = [frame, earlier].map(|it| HashSet::<_>::from_iter(names_in(it)));
        *list = names.iter().filter(|name| now.contains(*name) || !before.contains(*name)).collect();
    }
    settings
}

/// Refuses a name that the frame lacks, a pass that cannot go where it is sent, and an order that breaks a dependency.
pub fn verify(frame: &Frame) -> Result<()> {
    let (passes, resources, tables) = (pass_names(frame), resource_names(frame), tables(frame));
    for (key, list) in frame.settings.name_lists() {
        let Some(names) = list.names() else { continue };
        let refuse = |problem: String| Err(Error::Input(spelling::one_line(&format!("{key}: {problem}"))));
        let (kind, known) = if key == "concurrent" { ("resource", &resources) } else { ("pass", &passes) };
        let places: HashMap<_, _> = known.iter().zip(0..).collect();
        if let Some(unknown) = names.iter().find(|name| !places.contains_key(name)) {
            let is_cut = known.iter().any(|name| name.contains('+') && name.split('+').any(|it| it.trim() == unknown));
            let hint = if is_cut { " (a + within a name is written %2B)" } else { "" };
            return refuse(format!("{}{hint}", spelling::unknown(kind, unknown, known)));
        }
        let indices: Vec<usize> = names.iter().map(|name| places[name]).collect();
        let problem = match key {
            "concurrent" => None,
            "order" => ordering::first_violation(&model(frame).0, &indices).map(|[early, needed]| {
                format!("`{}` cannot come before `{}`, which it depends on", passes[early], passes[needed])
            }),
            _ => indices.iter().find_map(|&pass| {
                let is_twice = key == "on_transfer"
                    && frame.settings.on_compute.names().is_some_and(|it| it.contains(&passes[pass]));
                let why = hindrance(frame, &frame.jobs[pass], tables[pass], key == "on_transfer");
                let why = why.or(is_twice.then_some("on_compute names it too"))?;
                Some(format!("`{}` cannot go there: {why}", passes[pass]))
            }),
        };
        problem.map_or(Ok(()), refuse)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests;
