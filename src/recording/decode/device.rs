//! One device of a recorded program: hands each record to the table that it belongs to, or to the queues.

use super::barriers::EventTable;
use super::batch::{BatchBuilder, OpenLabels};
use super::command_buffers::{BatchPlayer, ObjectTables};
use super::descriptors::DescriptorResolver;
use super::model::Model;
use super::resources::{Resources, Target};
use super::signals::SignalTable;
use super::swapchains::SwapchainTable;
use super::{barriers, transfers};
use crate::recording::coverage::{BlindSpot, Coverage};
use crate::recording::findings::{FindingSource, Findings};
use crate::recording::format::{Awaited, RawHandle, Record, RecordedDevice, SemaphoreOperation, StackId, SubmitBatch};
use crate::recording::survey::LastWrites;
use crate::sync::checker::{CommandNote, EntryTallies, Milestone, Sighting};
use crate::sync::finding::{Finding, Problem, Violation};
use crate::sync::masks::{Layout, Stages};
use crate::sync::plan::{Command, Item, Plan, Queue, QueueId, QueueKind, SemaphoreKind, Signal, Site, Submit, Wait};
use ash::vk::{ObjectType, QueueFlags};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// Beyond this many, work that waits for a signal is taken to have had it from somewhere that is not seen.
const MOST_HELD: usize = 4096;

/// Something that has been given to a queue, with the number of its entry.
enum QueueWork {
    Batch { batch: SubmitBatch, fence: RawHandle, stack: StackId, submitted_at: u64 },
    Present { waits: Vec<RawHandle>, images: Vec<(RawHandle, u32)>, fences: Vec<RawHandle>, stack: StackId },
}

#[derive(Default)]
struct QueueState {
    /// What cannot run yet, since the first of it waits for a signal that has not been submitted.
    held: VecDeque<QueueWork>,
    command_labels: OpenLabels,
    own_labels: OpenLabels,
}

/// Decodes one device's records, and has them judged.
#[derive(Default)]
pub struct DeviceDecoder {
    process: u64,
    info: RecordedDevice,
    pub model: Model,
    resources: Resources,
    objects: ObjectTables,
    events: EventTable,
    signals: SignalTable,
    swapchains: SwapchainTable,
    queue_ids: FxHashMap<RawHandle, QueueId>,
    queues: IndexVec<QueueId, QueueState>,
    /// The one thread that has submitted and waited so far. Once there are several, one's wait orders another's
    /// submit only by luck.
    thread: Option<u32>,
    has_threads: bool,
    /// The program has used synchronization2, so fixes may too.
    has_synchronization2: bool,
    /// This frame's submits, if its plan is wanted.
    frame: Option<Vec<Submit>>,
}

impl DeviceDecoder {
    pub fn new(process: u64, info: RecordedDevice, last_writes: LastWrites, keeps_plans: bool) -> Self {
        let mut decoder = Self {
            process,
            resources: Resources::new(last_writes),
            frame: keeps_plans.then(Vec::new),
            ..Self::default()
        };
        (decoder.model.plan.once, decoder.model.plan.maintenance9) = (true, info.maintenance9);
        Self { info, ..decoder }
    }

    /// `now` is the number of the entry.
    pub fn note(&mut self, record: Record, now: u64, findings: &mut Findings) {
        let Self { model, resources, objects, signals, swapchains, .. } = self;
        match record {
            Record::Buffer(info) => resources.add_buffer(&info),
            Record::Image(info) => drop(resources.add_image(&info, None)),
            Record::BindMemory { kind, handle, memory, offset, size } => {
                let key = resources.key(ObjectType::from_raw(kind) == ObjectType::IMAGE, handle);
                key.inspect(|&key| resources.bind(key, memory, offset..offset.saturating_add(size.max(1))));
            }
            Record::Semaphore { handle, initial_value } => signals.add(model, handle, initial_value),
            Record::Swapchain { image } => swapchains.add(image),
            Record::SwapchainImages { swapchain, images } => swapchains.list_images(resources, swapchain, &images),
            Record::Shared { kind, handle } if ObjectType::from_raw(kind) == ObjectType::DEVICE_MEMORY => {
                resources.share_memory(handle);
                swapchains.share(resources, handle);
            }
            Record::Shared { kind, handle } => signals.share(model, ObjectType::from_raw(kind), handle),
            Record::ResetFence { fence } => drop(signals.fences.remove(&fence)),
            Record::Queue { handle, family, index } => self.add_queue(handle, family, index),
            Record::QueueLabel { queue, label } => {
                self.queue_ids.get(&queue).inspect(|&&queue| self.queues[queue].own_labels.note(label.as_deref()));
            }
            Record::Submit { queue, mut batches, fence, thread, stack, .. } => {
                self.note_thread(thread);
                batches.resize_with(batches.len().max(1), SubmitBatch::default);
                let fences = std::iter::repeat_n(0, batches.len() - 1).chain([fence]);
                for (batch, fence) in batches.into_iter().zip(fences) {
                    self.give(queue, QueueWork::Batch { batch, fence, stack, submitted_at: now }, findings);
                }
            }
            Record::Present { queue, waits, images, fences, stack } => {
                self.give(queue, QueueWork::Present { waits, images, fences, stack }, findings)
            }
            Record::Acquire { swapchain, index, semaphore, fence, .. } => {
                let Some((region, image)) = swapchains.image(model, resources, (swapchain, index)) else { return };
                let acquired = model.stream.acquire(region, &image.presented);
                signals.presenting.retain(|_, key| *key != image.key);
                signals.signal(model, semaphore, 0, acquired.clone());
                signals.signal_fence(model, fence, acquired);
            }
            Record::SignalSemaphore { semaphore, value, .. } => {
                signals.signal(model, semaphore, value, model.stream.host_signal());
                self.run_held(false, findings);
            }
            Record::Waited { awaited, is_poll, thread } => {
                self.note_thread(thread);
                self.host_wait(awaited, is_poll || self.has_threads, findings);
            }
            Record::HostEvent { event, is_set: false } => {
                let (event, is_set) = self.events.get(&mut model.plan, event);
                *is_set = false;
                model.stream.clear_event(&model.plan, *event);
            }
            Record::HostTransition { image, range, new_layout, .. } => {
                let target = resources
                    .image(image)
                    .and_then(|(key, shape)| Some(Target { key, range: shape.subresources(range)? }));
                let region = target.and_then(|target| resources.region(model, target));
                region.inspect(|&region| model.stream.host_transition(region, Layout::from_raw(new_layout)));
            }
            Record::HostCopy { transfer, stack } => {
                let host = self
                    .queue_ids
                    .get(&0)
                    .copied()
                    .unwrap_or_else(|| self.push_queue(0, "the host".into(), QueueKind::Transfer, u32::MAX));
                let mut batch = BatchBuilder::new(
                    &mut self.model,
                    &mut self.resources,
                    &mut self.queues[host].command_labels,
                    u32::MAX,
                );
                transfers::transfer(&mut batch, &transfer, true, stack);
                let BatchBuilder { commands, notes, .. } = batch;
                self.judge(Submit { commands, ..Submit::new(host) }, &notes, &[], findings);
            }
            record => {
                objects.views.note(resources, &record);
                objects.descriptors.note(
                    &mut DescriptorResolver { model, resources, views: &objects.views },
                    &record,
                    now,
                );
                objects.pipelines.note(&record);
                objects.render_passes.note(&record);
                objects.command_buffers.note(&record, now);
                match record {
                    Record::Name { kind, handle, name } => self.rename(ObjectType::from_raw(kind), handle, &name),
                    Record::Destroy { kind, handle } => self.destroy(ObjectType::from_raw(kind), handle),
                    _ => {}
                }
            }
        }
    }

    fn rename(&mut self, kind: ObjectType, handle: RawHandle, name: &str) {
        let plan = &mut self.model.plan;
        let own = match kind {
            _ if name.is_empty() => None,
            ObjectType::BUFFER | ObjectType::IMAGE => {
                let key = self.resources.key(kind == ObjectType::IMAGE, handle);
                return key.into_iter().for_each(|key| self.resources.rename(&mut self.model, key, name));
            }
            ObjectType::QUEUE => self.queue_ids.get(&handle).map(|&id| &mut plan.queues[id].name),
            ObjectType::SEMAPHORE => self.signals.id(handle).map(|id| &mut plan.semaphores[id].name),
            ObjectType::EVENT => Some(self.events.get(plan, handle).0).map(|id| &mut plan.events[id].name),
            _ => None,
        };
        own.into_iter().for_each(|own| *own = name.into());
    }

    fn destroy(&mut self, kind: ObjectType, handle: RawHandle) {
        let Self { model, resources, signals, .. } = self;
        match kind {
            ObjectType::BUFFER | ObjectType::IMAGE => {
                resources.key(kind == ObjectType::IMAGE, handle).inspect(|&key| resources.destroy(model, key, handle));
            }
            ObjectType::DEVICE_MEMORY => resources.free_memory(handle),
            ObjectType::SEMAPHORE | ObjectType::FENCE => signals.destroy(kind, handle),
            ObjectType::EVENT => {
                self.events.remove(handle).into_iter().for_each(|it| model.stream.clear_event(&model.plan, it))
            }
            ObjectType::SWAPCHAIN_KHR => {
                let images = self.swapchains.destroy(model, resources, handle);
                signals.presenting.retain(|_, key| !images.contains(key));
            }
            _ => {}
        }
    }

    fn add_queue(&mut self, handle: RawHandle, family: u32, index: u32) {
        let flags = QueueFlags::from_raw(self.info.families.get(family as usize).copied().unwrap_or(u32::MAX));
        let kinds = [(QueueFlags::GRAPHICS, QueueKind::Graphics), (QueueFlags::COMPUTE, QueueKind::Compute)];
        let kind = kinds.iter().find(|(flag, _)| flags.contains(*flag)).map_or(QueueKind::Transfer, |kind| kind.1);
        if !self.queue_ids.contains_key(&handle) {
            self.push_queue(handle, format!("{kind} queue {family}.{index}"), kind, family);
        }
    }

    fn push_queue(&mut self, handle: RawHandle, name: String, kind: QueueKind, family: u32) -> QueueId {
        self.queues.push(QueueState::default());
        let id = self.model.plan.queues.push(Queue { name: name.into(), kind, family });
        self.queue_ids.insert(handle, id);
        id
    }

    fn note_thread(&mut self, thread: u32) {
        self.has_threads |= *self.thread.get_or_insert(thread) != thread;
    }

    fn held(&self) -> usize {
        self.queues.iter().map(|queue| queue.held.len()).sum()
    }

    fn give(&mut self, queue: RawHandle, work: QueueWork, findings: &mut Findings) {
        let Some(&queue) = self.queue_ids.get(&queue) else { return self.model.miss(BlindSpot::UnknownObjects) };
        self.queues[queue].held.push_back(work);
        self.run_held(self.held() > MOST_HELD, findings);
    }

    /// Runs all that has its signals. If the host has seen held work end, its signals came from somewhere unseen, and
    /// it is run by `force`.
    fn run_held(&mut self, force: bool, findings: &mut Findings) {
        loop {
            let (total, signals) = (self.held(), &self.signals);
            let can_run = |queue: &QueueState| {
                let is_early = |semaphore, value| signals.is_early(semaphore, value, total > queue.held.len());
                queue.held.front().is_some_and(|work| match work {
                    QueueWork::Batch { batch, .. } => {
                        !batch.waits.iter().any(|wait| is_early(wait.semaphore, wait.value))
                    }
                    QueueWork::Present { waits, .. } => !waits.iter().any(|&semaphore| is_early(semaphore, 0)),
                })
            };
            let forced = || self.queues.position(|queue| force && !queue.held.is_empty());
            let Some(queue) = self.queues.position(can_run).or_else(forced) else { return };
            match self.queues[queue].held.pop_front().expect("it was just seen") {
                // A write that is held back is still to come, whatever its place in the recording.
                QueueWork::Batch { batch, fence, stack, submitted_at } => {
                    self.run_batch(queue, &batch, fence, stack, if total == 1 { submitted_at } else { 0 }, findings)
                }
                QueueWork::Present { waits, images, fences, stack } => {
                    self.present(queue, &waits, &images, &fences, stack, findings)
                }
            }
        }
    }

    fn run_batch(
        &mut self,
        queue: QueueId,
        stated: &SubmitBatch,
        fence: RawHandle,
        stack: StackId,
        submitted_at: u64,
        findings: &mut Findings,
    ) {
        let Self { model, resources, objects, signals, .. } = self;
        model.coverage.submits += u64::from(model.counts);
        if self.info.physical_devices > 1 {
            model.miss(BlindSpot::DeviceGroups);
        }
        let waits =
            stated.waits.iter().filter_map(|&wait| Some((signals.wait(model, wait)?, barriers::stages(wait.stages))));
        let waits: Vec<_> = waits.collect();
        let (family, QueueState { command_labels, own_labels, .. }) =
            (model.plan.queues[queue].family, &mut self.queues[queue]);
        let mut batch = BatchBuilder::new(model, resources, command_labels, family);
        batch.queue_label = own_labels.name().cloned();
        batch.submitted_at = if self.frame.is_some() { 0 } else { submitted_at };
        BatchPlayer::play(&mut batch, objects, &mut self.events, &stated.command_buffers);
        let BatchBuilder { commands, notes, .. } = batch;

        let described = |it: &SemaphoreOperation| {
            let id = signals.id(it.semaphore)?;
            let is_timeline = model.plan.semaphores[id].kind == SemaphoreKind::Timeline;
            Some(Signal {
                value: if is_timeline { it.value } else { 1 },
                ..Signal::new(id, barriers::stages(it.stages))
            })
        };
        let as_wait = |signal: Signal| Wait { value: signal.value, ..Wait::new(signal.semaphore, signal.stages) };
        let (stated_waits, stated_signals) =
            (stated.waits.iter().filter_map(described).map(as_wait), stated.signals.iter().filter_map(described));
        let submit =
            Submit { waits: stated_waits.collect(), commands, signals: stated_signals.collect(), ..Submit::new(queue) };
        self.judge(submit, &notes, &waits, findings);

        let Self { model, signals, .. } = self;
        let stages: Vec<_> = stated.signals.iter().map(|signal| barriers::stages(signal.stages)).collect();
        for (place, (signal, made)) in
            stated.signals.iter().zip(model.stream.signal(&model.plan, queue, &stages)).enumerate()
        {
            signals.signal(model, signal.semaphore, signal.value, made);
            if signals.presenting.remove(&signal.semaphore).is_some()
                && model.counts
                && place < model.plan.submits[0].signals.len()
            {
                let finding = Finding::invalid(
                    Site::default().at(Item::Signal(place)),
                    Violation::PresentSemaphoreByFrame,
                    Vec::new(),
                );
                findings.note_invalid(self.process, &model.plan, &finding, stack, false);
            }
        }
        if fence != 0 {
            let end = self.end_of(queue);
            self.signals.signal_fence(&mut self.model, fence, end);
        }
    }

    fn judge(&mut self, submit: Submit, notes: &[CommandNote], waits: &[(Milestone, Stages)], findings: &mut Findings) {
        let is_new_call = |(command, note): (&Command, &CommandNote)| {
            matches!(command, Command::Barrier(_)) && !note.is_legacy && !note.is_frozen
        };
        self.has_synchronization2 = self.has_synchronization2 || submit.commands.iter().zip(notes).any(is_new_call);
        self.frame.iter_mut().for_each(|frame| frame.push(submit.clone()));
        let Model { plan, stream, counts, .. } = &mut self.model;
        plan.submits = vec![submit];
        stream.run(plan, notes, waits, *counts);
        self.report(notes, findings);
    }

    fn report(&mut self, notes: &[CommandNote], findings: &mut Findings) {
        let Model { plan, stream, counts: true, .. } = &self.model else { return };
        for sighting in stream.sightings() {
            match sighting {
                Sighting::Invalid(finding) => {
                    let origin = finding.site.command.map_or(0, |place| notes[place].origin);
                    findings.note_invalid(self.process, plan, finding, origin, true);
                }
                Sighting::Access(sighting) => {
                    let id = sighting.resource();
                    let is_known = self.resources.has_known_state(&self.model, id);
                    let may_be_rewritten = matches!(sighting.problem(), Problem::LostContents { .. })
                        && self
                            .model
                            .hidden_write
                            .is_some_and(|frame| frame + sighting.frames_apart() >= self.model.frame);
                    if !matches!(sighting.problem(), Problem::Race { .. }) && (!is_known || may_be_rewritten) {
                        continue;
                    }
                    self.resources.suspect(id);
                    let Some(tracked) = self.resources.of_id(id) else { continue };
                    let source = FindingSource {
                        process: self.process,
                        plan,
                        notes,
                        is_sure: self.info.physical_devices <= 1,
                        is_legacy: !self.has_synchronization2,
                        lasting_name: tracked.lasting_name(),
                        created_at: tracked.unnamed_origin(),
                    };
                    findings.note(&source, &sighting);
                }
            }
        }
    }

    fn present(
        &mut self,
        queue: QueueId,
        waits: &[RawHandle],
        images: &[(RawHandle, u32)],
        fences: &[RawHandle],
        stack: StackId,
        findings: &mut Findings,
    ) {
        let Self { model, resources, signals, swapchains, .. } = self;
        let wait = |&semaphore| signals.wait(model, SemaphoreOperation { semaphore, value: 0, stages: 0 });
        let awaited: Vec<_> = waits.iter().filter_map(wait).collect();
        let regions: Vec<_> =
            images.iter().filter_map(|&image| Some(swapchains.image(model, resources, image)?.0)).collect();
        model.plan.submits = vec![Submit::new(queue)];
        let presented = model.stream.present(&model.plan, queue, &regions, &awaited, stack);
        for &image in images {
            let Some((_, image)) = swapchains.image(model, resources, image) else { continue };
            image.presented = presented.clone();
            // With a fence of its own, the program can know when the semaphores are free.
            signals
                .presenting
                .extend(waits.iter().filter(|_| fences.is_empty()).map(|&semaphore| (semaphore, image.key)));
        }
        fences.iter().for_each(|&fence| signals.signal_fence(model, fence, presented.clone()));
        self.report(&[], findings);
    }

    fn end_of(&mut self, queue: QueueId) -> Milestone {
        self.model.stream.signal(&self.model.plan, queue, &[Stages::ALL_COMMANDS]).remove(0)
    }

    fn host_wait(&mut self, awaited: Awaited, by_luck: bool, findings: &mut Findings) {
        let is_held = match awaited {
            Awaited::Fence(fence) => self
                .queues
                .iter()
                .flat_map(|queue| &queue.held)
                .any(|work| matches!(work, QueueWork::Batch { fence: own, .. } if *own == fence)),
            Awaited::Timeline { semaphore, value } => self.signals.is_early(semaphore, value, false),
            Awaited::QueueIdle(queue) => self.queue_ids.get(&queue).is_some_and(|&id| !self.queues[id].held.is_empty()),
            Awaited::DeviceIdle => true,
            Awaited::Event(_) => false,
        };
        self.run_held(is_held, findings);
        let milestones = match awaited {
            Awaited::Fence(fence) => Vec::from_iter(self.signals.fences.get(&fence).cloned()),
            Awaited::Timeline { semaphore, value } => {
                Vec::from_iter(self.signals.wait(&mut self.model, SemaphoreOperation { semaphore, value, stages: 0 }))
            }
            Awaited::Event(event) => {
                let event = self.events.get(&mut self.model.plan, event).0;
                return self.model.stream.host_finds_set(&self.model.plan, event);
            }
            Awaited::QueueIdle(_) | Awaited::DeviceIdle => {
                self.signals.presenting.clear();
                let is_meant = |(handle, _): &(&RawHandle, _)| {
                    awaited == Awaited::DeviceIdle || awaited == Awaited::QueueIdle(**handle)
                };
                let mut queues: Vec<_> = self.queue_ids.iter().filter(is_meant).map(|queue| *queue.1).collect();
                queues.sort();
                queues.into_iter().map(|queue| self.end_of(queue)).collect()
            }
        };
        milestones.iter().for_each(|milestone| self.model.stream.host_wait(milestone, by_luck));
    }

    /// Shows the frame's plan, if plans are kept and it has any submit.
    pub fn end_frame<T>(&mut self, show: impl FnOnce(&Plan) -> T) -> Option<T> {
        let Model { plan, stream, counts, frame, .. } = &mut self.model;
        stream.end_frame();
        *frame += 1;
        let is_alive = |target: &Target| self.resources.id(target.key).is_some_and(|id| !stream.is_settled(id));
        self.objects.views.fresh_structures.get_mut().retain(is_alive);
        self.resources.end_frame();
        plan.submits = self.frame.as_mut().map(std::mem::take).filter(|submits| *counts && !submits.is_empty())?;
        Some(show(plan))
    }

    pub fn finish(mut self) -> (Coverage, EntryTallies) {
        self.model
            .coverage
            .miss(BlindSpot::BatchesNeverRun, self.queues.iter().map(|queue| queue.held.len() as u64).sum());
        self.model.coverage.miss(BlindSpot::BatchesTooComplex, self.model.stream.abandoned);
        let mut tallies = self.model.stream.finish();
        tallies.is_unsound |= self.info.physical_devices > 1;
        (self.model.coverage, tallies)
    }
}
