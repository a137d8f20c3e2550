//! Runs one device of a recorded program: its submits, presents and waits, in an order in which they could happen.

use super::batch::BatchBuilder;
use super::command_buffers::BatchPlayer;
use super::frame_draft::FrameDraft;
use super::model::Model;
use super::objects::DeviceObjects;
use super::queues::{GivenBatch, GivenPresent, HOST_FAMILY, QueueWork};
use super::resources::{ResourcePart, ResourceTable, TrackedResource};
use super::{barriers, transfers};
use crate::recording::coverage::{BlindSpot, Coverage};
use crate::recording::findings::{FindingSource, Findings};
use crate::recording::format::{Awaited, RawHandle, Record, RecordedDevice, SemaphoreOperation, SubmitBatch};
use crate::recording::survey::LastWrites;
use crate::recording::timing::{PassCollector, RecordedTimeline};
use crate::sync::checker::{AccessSighting, CommandNote, EntryTallies, Milestone, Sighting};
use crate::sync::finding::{Finding, Problem, Uncertainty, Violation};
use crate::sync::masks::{Layout, Stages};
use crate::sync::plan::{Command, HostWait, Item, Plan, QueueId, SemaphoreKind, Signal, Site, Submit, Wait};

/// Decodes one device's records, and has them judged.
#[derive(Default)]
pub struct DeviceDecoder {
    process: u64,
    pub model: Model,
    objects: DeviceObjects,
    /// The first thread that submitted or waited. Once there are others, one's wait orders another's submit only by luck.
    thread: Option<u32>,
    has_threads: bool,
    /// The program has used synchronization2, so fixes may too.
    has_synchronization2: bool,
    /// This frame so far, if its plan is wanted.
    frame: Option<FrameDraft>,
    /// Absent unless it was recorded with `--time`.
    passes: Option<PassCollector>,
}

impl DeviceDecoder {
    pub fn new(process: u64, info: RecordedDevice, last_writes: LastWrites, keeps_plans: bool) -> Self {
        let plan = Plan { once: true, maintenance9: info.maintenance9, ..Plan::default() };
        let objects = DeviceObjects {
            info,
            resources: ResourceTable::new(last_writes, plan.maintenance9),
            ..DeviceObjects::default()
        };
        Self {
            process,
            model: Model { plan, ..Model::default() },
            objects,
            frame: keeps_plans.then(FrameDraft::default),
            ..Self::default()
        }
    }

    /// `now` is the number of the entry.
    pub fn note(&mut self, record: Record, now: u64, findings: &mut Findings) {
        self.passes.iter_mut().for_each(|passes| passes.host_waits.note(&record));
        if let Record::Submit { thread, .. } | Record::Waited { thread, .. } = record {
            self.has_threads |= *self.thread.get_or_insert(thread) != thread;
        }
        let (model, DeviceObjects { resources, events, signals, swapchains, queues, .. }) =
            (&mut self.model, &mut self.objects);
        match record {
            Record::Submit { queue, mut batches, fence, stack, .. } => {
                batches.resize_with(batches.len().max(1), SubmitBatch::default);
                let fences = std::iter::repeat_n(0, batches.len() - 1).chain([fence]);
                for (batch, fence) in batches.into_iter().zip(fences) {
                    self.give(
                        queue,
                        QueueWork::Batch(GivenBatch { batch, fence, stack, submitted_at: Some(now) }),
                        findings,
                    );
                }
            }
            Record::Present { queue, waits, images, fences, stack } => {
                self.give(queue, QueueWork::Present(GivenPresent { waits, images, fences, stack }), findings)
            }
            Record::Acquire { swapchain, index, semaphore, fence, .. } => {
                let Some((region, image)) = swapchains.image(model, resources, (swapchain, index)) else { return };
                let acquired = model.stream.acquire(region, &image.presented);
                signals.presenting.retain(|_, key| *key != image.key);
                signals.signal(model, semaphore, 0, acquired.clone());
                signals.signal_fence(model, fence, acquired);
            }
            Record::SignalSemaphore { semaphore, value, .. } => {
                signals.signal(model, semaphore, value, model.stream.after(&[]));
                self.run_queues(false, findings);
            }
            Record::Waited { awaited, is_poll, .. } => {
                let is_held = queues.holds(awaited, signals);
                self.run_queues(is_held, findings);
                self.host_wait(awaited, is_poll || self.has_threads);
            }
            Record::HostEvent { event, is_set: false } => {
                let (event, is_set) = events.get(&mut model.plan, event);
                *is_set = false;
                model.stream.clear_event(&model.plan, *event);
            }
            Record::HostTransition { image, range, old_layout, new_layout, stack } => {
                let Some(target) = resources.subresources(image, range) else { return };
                let Some(region) = resources.region(model, target) else { return };
                let [old, new] = [old_layout, new_layout].map(Layout::from_raw);
                if old == Layout::UNDEFINED {
                    model.stream.host_transition(region, old);
                }
                self.on_host(findings, |batch| transfers::host_transition(batch, target, old, stack));
                self.model.stream.host_transition(region, new);
            }
            Record::HostCopy { transfer, stack } => {
                self.on_host(findings, |batch| transfers::transfer(batch, &transfer, true, stack))
            }
            Record::TimestampClocks { period_ns, valid_bits } => {
                self.passes.insert(PassCollector::new(period_ns, &valid_bits)).families =
                    self.objects.info.families.clone()
            }
            Record::Timestamps { queue, batch, ticks } => {
                if let Some((passes, queue)) = self.passes.as_mut().zip(queues.id(queue)) {
                    passes.add_timestamps(queue, batch, ticks);
                }
            }
            record => self.objects.note(model, &record, now),
        }
    }

    /// Judges what the host does to an image itself.
    fn on_host(&mut self, findings: &mut Findings, decode: impl FnOnce(&mut BatchBuilder)) {
        let (model, DeviceObjects { resources, queues, .. }) = (&mut self.model, &mut self.objects);
        let host = queues.host(&mut model.plan);
        let mut batch = BatchBuilder::new(model, resources, &mut queues.queues[host].command_labels, HOST_FAMILY);
        decode(&mut batch);
        let BatchBuilder { commands, notes, .. } = batch;
        self.judge(Submit { commands, ..Submit::new(host) }, &notes, &[], findings);
    }

    fn give(&mut self, queue: RawHandle, work: QueueWork, findings: &mut Findings) {
        let Some(queue) = self.objects.queues.id(queue) else { return self.model.miss(BlindSpot::UnknownObjects) };
        self.objects.queues.give(queue, work);
        self.run_queues(false, findings);
    }

    fn run_queues(&mut self, force: bool, findings: &mut Findings) {
        while let Some((queue, work)) = self.objects.queues.take_ready(&self.objects.signals, force) {
            match work {
                QueueWork::Batch(given) if given.is_sparse_binding() => self.bind_sparse(queue, &given),
                QueueWork::Batch(given) => {
                    self.run_batch(queue, &given, findings);
                    self.signal(queue, &given, findings);
                }
                QueueWork::Present(given) => self.present(queue, &given, findings),
            }
        }
    }

    fn run_batch(&mut self, queue: QueueId, given: &GivenBatch, findings: &mut Findings) {
        let (model, DeviceObjects { info, resources, tables, events, signals, queues, .. }) =
            (&mut self.model, &mut self.objects);
        model.coverage.submits += u64::from(model.counts);
        if info.physical_devices > 1 {
            model.miss(BlindSpot::DeviceGroups);
        }
        let awaited = |&wait: &SemaphoreOperation| Some((signals.wait(model, wait)?, barriers::stages(wait.stages)));
        let awaited: Vec<_> = given.batch.waits.iter().filter_map(awaited).collect();
        let (family, state) = (model.plan.queues[queue].family, &mut queues.queues[queue]);
        let mut batch = BatchBuilder::new(model, resources, &mut state.command_labels, family);
        batch.queue_label = state.own_labels.name().cloned();
        batch.submitted_at = given.submitted_at.filter(|_| self.frame.is_none() && self.passes.is_none());
        BatchPlayer::play(&mut batch, tables, events, &given.batch.command_buffers);
        let BatchBuilder { commands, notes, boundaries, .. } = batch;
        if let Some(passes) = &mut self.passes {
            let is_exposed = |id| resources.of_id(id).is_none_or(|tracked| tracked.is_exposed);
            passes.add_batch(&model.plan, queue, &commands, &notes, &boundaries, is_exposed);
        }

        let as_signal = |it: &SemaphoreOperation| {
            let id = signals.id(it.semaphore)?;
            let value = if model.plan.semaphores[id].kind == SemaphoreKind::Timeline { it.value } else { 1 };
            Some(Signal { value, ..Signal::new(id, barriers::stages(it.stages)) })
        };
        let as_wait = |signal: Signal| Wait { value: signal.value, ..Wait::new(signal.semaphore, signal.stages) };
        let waits = given.batch.waits.iter().filter_map(as_signal).map(as_wait).collect();
        let signals = given.batch.signals.iter().filter_map(as_signal).collect();
        self.judge(Submit { waits, commands, signals, ..Submit::new(queue) }, &notes, &awaited, findings);
    }

    fn bind_sparse(&mut self, queue: QueueId, given: &GivenBatch) {
        let (model, DeviceObjects { signals, queues, .. }) = (&mut self.model, &mut self.objects);
        self.passes.iter_mut().for_each(|passes| passes.add_batch(&model.plan, queue, &[], &[], &[], |_| false));
        let last = &mut queues.queues[queue].last_binding;
        let awaited: Vec<_> =
            given.batch.waits.iter().filter_map(|&wait| signals.wait(model, wait)).chain([last.clone()]).collect();
        *last = model.stream.after(&awaited);
        given
            .batch
            .signals
            .iter()
            .for_each(|signal| signals.signal(model, signal.semaphore, signal.value, last.clone()));
        signals.signal_fence(model, given.fence, last.clone());
    }

    /// Signals the semaphores and the fence of the batch that has just run.
    fn signal(&mut self, queue: QueueId, given: &GivenBatch, findings: &mut Findings) {
        let (model, signals) = (&mut self.model, &mut self.objects.signals);
        let stated: Vec<_> = given.batch.signals.iter().filter(|it| signals.id(it.semaphore).is_some()).collect();
        let stages: Vec<_> = stated.iter().map(|signal| barriers::stages(signal.stages)).collect();
        for (place, (signal, made)) in stated.iter().zip(model.stream.signal(&model.plan, queue, &stages)).enumerate() {
            signals.signal(model, signal.semaphore, signal.value, made);
            if signals.presenting.remove(&signal.semaphore).is_some() && model.counts {
                let site = Site::default().at(Item::Signal(place));
                let finding = Finding::invalid(site, Violation::PresentSemaphoreByFrame, Vec::new());
                let group = findings.note_invalid(self.process, &model.plan, &finding, given.stack, false);
                self.frame.iter_mut().for_each(|frame| frame.add_invalid(group, site));
            }
        }
        if given.fence != 0 {
            let end = model.stream.signal(&model.plan, queue, &[Stages::ALL_COMMANDS]).remove(0);
            signals.signal_fence(model, given.fence, end);
            self.frame.iter_mut().for_each(|frame| frame.add_fence(given.fence));
        }
    }

    fn judge(&mut self, submit: Submit, notes: &[CommandNote], waits: &[(Milestone, Stages)], findings: &mut Findings) {
        let is_new_call = |(command, note): (&Command, &CommandNote)| {
            matches!(command, Command::Barrier(_)) && !note.is_legacy && !note.is_frozen
        };
        self.has_synchronization2 = self.has_synchronization2 || submit.commands.iter().zip(notes).any(is_new_call);
        let Model { plan, stream, counts, .. } = &mut self.model;
        plan.submits = vec![submit];
        stream.run(plan, notes, waits, *counts);
        self.frame.iter_mut().for_each(|frame| frame.add_batch(stream.last_batch(), plan.submits[0].clone(), notes));
        self.report(notes, findings);
    }

    fn report(&mut self, notes: &[CommandNote], findings: &mut Findings) {
        let Model { plan, stream, counts: true, .. } = &self.model else { return };
        for sighting in stream.sightings() {
            match sighting {
                Sighting::Invalid(finding) => {
                    let origin = finding.site.command.map_or(0, |place| notes[place].origin);
                    let group = findings.note_invalid(self.process, plan, finding, origin, true);
                    self.frame.iter_mut().for_each(|frame| frame.add_invalid(group, finding.site));
                }
                Sighting::Access(sighting) if self.is_credible(&sighting) => {
                    self.objects.resources.suspect(sighting.resource());
                    let Some(tracked) = self.objects.resources.of_id(sighting.resource()) else { continue };
                    let source = FindingSource {
                        process: self.process,
                        plan,
                        notes,
                        doubt: self.doubt(&sighting, tracked),
                        is_legacy: !self.has_synchronization2,
                        lasting_name: tracked.lasting_name(),
                        created_at: tracked.unnamed_origin(),
                    };
                    let group = findings.note(&source, &sighting);
                    self.frame.iter_mut().for_each(|frame| frame.add_sighting(group, &sighting));
                }
                Sighting::Access(_) => {}
            }
        }
    }

    fn doubt(&self, sighting: &AccessSighting, tracked: &TrackedResource) -> Option<Uncertainty> {
        let is_aliased = matches!(sighting.problem(), Problem::Race { aliased: true, .. });
        let may_miss = is_aliased && tracked.is_consistent_alias && !sighting.names_same_range();
        may_miss
            .then_some(Uncertainty::OtherSubresources)
            .or((self.objects.info.physical_devices > 1).then_some(Uncertainty::OtherDevice))
    }

    /// A finding about a resource's state is not, where something unseen may have changed that state.
    fn is_credible(&self, sighting: &AccessSighting) -> bool {
        let Model { hidden_write, frame, .. } = self.model;
        match sighting.problem() {
            Problem::Race { .. } => true,
            Problem::LostContents { .. } if hidden_write.is_some_and(|it| it + sighting.frames_apart() >= frame) => {
                false
            }
            _ => self.objects.resources.has_known_state(&self.model, sighting.resource()),
        }
    }

    fn present(&mut self, queue: QueueId, given: &GivenPresent, findings: &mut Findings) {
        let (model, DeviceObjects { resources, signals, swapchains, .. }) = (&mut self.model, &mut self.objects);
        let GivenPresent { waits, images, fences, stack } = given;
        let wait = |&semaphore| signals.wait(model, SemaphoreOperation { semaphore, value: 0, stages: 0 });
        let awaited: Vec<_> = waits.iter().filter_map(wait).collect();
        let regions: Vec<_> =
            images.iter().filter_map(|&image| Some(swapchains.image(model, resources, image)?.0)).collect();
        model.plan.submits = vec![Submit::new(queue)];
        let presented = model.stream.present(&model.plan, queue, &regions, &awaited, *stack);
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

    fn host_wait(&mut self, awaited: Awaited, by_luck: bool) {
        let (model, DeviceObjects { events, signals, queues, .. }) = (&mut self.model, &mut self.objects);
        if let Some(frame) = &mut self.frame {
            let wait = match awaited {
                Awaited::Fence(fence) => frame.wait_for_fence(fence),
                Awaited::Timeline { semaphore, value } => {
                    signals.id(semaphore).map(|semaphore| HostWait::Semaphore { semaphore, value, frames_ago: 0 })
                }
                Awaited::QueueIdle(queue) => queues.id(queue).map(HostWait::QueueIdle),
                Awaited::DeviceIdle => Some(HostWait::DeviceIdle),
                Awaited::Event(_) => None,
            };
            wait.filter(|_| !by_luck).into_iter().for_each(|wait| frame.add_host_wait(wait));
        }
        let milestones = match awaited {
            Awaited::Fence(fence) => Vec::from_iter(signals.fences.get(&fence).cloned()),
            Awaited::Timeline { semaphore, value } => {
                Vec::from_iter(signals.wait(model, SemaphoreOperation { semaphore, value, stages: 0 }))
            }
            Awaited::Event(event) => {
                let event = events.get(&mut model.plan, event).0;
                return model.stream.host_finds_set(&model.plan, event);
            }
            Awaited::QueueIdle(queue) => {
                Vec::from_iter(queues.id(queue).map(|queue| model.stream.idle(&model.plan, queue)))
            }
            Awaited::DeviceIdle => queues.queues.indices().map(|queue| model.stream.idle(&model.plan, queue)).collect(),
        };
        if matches!(awaited, Awaited::QueueIdle(_) | Awaited::DeviceIdle) {
            signals.presenting.clear();
        }
        milestones.iter().for_each(|milestone| model.stream.host_wait(milestone, by_luck));
    }

    /// Shows the frame's plan, if plans are kept and it has any submit.
    pub fn end_frame<T>(&mut self, show: impl FnOnce(&Plan, &FrameDraft) -> T) -> Option<T> {
        let (Model { plan, stream, counts, frame, .. }, DeviceObjects { resources, tables, .. }) =
            (&mut self.model, &mut self.objects);
        stream.end_frame();
        self.passes.iter_mut().for_each(|passes| passes.end_frame(*frame, *counts));
        *frame += 1;
        let is_fresh = |target: &ResourcePart| resources.id(target.key).is_some_and(|id| !stream.is_settled(id));
        tables.views.fresh_structures.get_mut().retain(is_fresh);
        resources.end_frame();
        let mut draft = self.frame.as_mut().map(std::mem::take).filter(|draft| *counts && !draft.submits.is_empty())?;
        plan.submits = std::mem::take(&mut draft.submits);
        Some(show(plan, &draft))
    }

    pub fn take_timeline(&mut self) -> Option<RecordedTimeline> {
        Some(self.passes.take()?.finish(self.objects.info.name.clone(), self.model.plan.queues.clone()))
    }

    pub fn finish(self) -> (Coverage, EntryTallies) {
        let Model { stream, mut coverage, .. } = self.model;
        coverage.miss(BlindSpot::BatchesNeverRun, self.objects.queues.held() as u64);
        coverage.miss(BlindSpot::BatchesTooComplex, stream.abandoned);
        let mut tallies = stream.finish();
        tallies.is_unsound |= self.objects.info.physical_devices > 1;
        (coverage, tallies)
    }
}
