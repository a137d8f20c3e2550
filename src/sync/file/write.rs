//! Puts a plan, or a part of one, into the tables of a plan file.

use super::schema::{
    AttachmentTable, BarrierTable, CommandTable, Declared, DependencyTable, Document, EventTable, HasRegion,
    HostWaitTable, PER_IMAGE, QueueTable, RegionKeys, ResourceTable, ResourceWord, SemaphoreTable, SemaphoreWord,
    SubmitTable, UseTable, VERSION, WaitTable,
};
use super::values::{Amount, Choice, List, Named};
use crate::spelling;
use crate::sync::masks::{Aspects, Layout};
use crate::sync::plan::{
    Attachment, Barrier, Command, HostWait, Name, Plan, Range, Reach, Reason, Rect, Region, Resource, ResourceKind,
    SemaphoreId, SemaphoreKind, Sharing, Signal, Submit, SubpassDependency, Use, Wait,
};
use index_vec::Idx;
use std::collections::BTreeSet;
use toml::Spanned;

/// Writes the parts of one plan.
pub struct Writer<'a> {
    plan: &'a Plan,
    /// State even what a reader would assume, for scripts.
    explicit: bool,
    /// It is a frame of a recording, whose tables hold all that the device has made.
    is_recorded: bool,
    /// A file looks things up by name, so names that a plan repeats are numbered.
    queues: Vec<String>,
    resources: Vec<String>,
    allocations: Vec<String>,
    semaphores: Vec<String>,
    events: Vec<String>,
    fences: Vec<String>,
}

fn distinct<'a>(names: impl Iterator<Item = &'a Name> + Clone) -> Vec<String> {
    spelling::distinct(names.map(|name| &**name))
}

fn declared<T>(names: &[String], tables: impl Iterator<Item = Option<T>>) -> Declared<T> {
    names.iter().zip(tables).filter_map(|(name, table)| Some((name.clone(), Spanned::new(0..0, table?)))).collect()
}

/// For keys that are left out whenever they say nothing.
fn unless<T: PartialEq>(value: T, default: T) -> Option<T> {
    (value != default).then_some(value)
}

impl<'a> Writer<'a> {
    /// Leaves out what a reader would assume.
    pub fn new(plan: &'a Plan) -> Self {
        Self {
            plan,
            explicit: false,
            is_recorded: false,
            queues: distinct(plan.queues.iter().map(|queue| &queue.name)),
            resources: distinct(plan.resources.iter().map(|resource| &resource.name)),
            allocations: distinct(plan.allocations.iter()),
            semaphores: distinct(plan.semaphores.iter().map(|semaphore| &semaphore.name)),
            events: distinct(plan.events.iter().map(|event| &event.name)),
            fences: distinct(plan.fences.iter()),
        }
    }

    pub(super) fn explicit(plan: &'a Plan) -> Self {
        Self { explicit: true, ..Self::new(plan) }
    }

    pub(super) fn recorded(plan: &'a Plan) -> Self {
        Self { is_recorded: true, ..Self::explicit(plan) }
    }

    /// The declarations of one kind of object, of which the submits name those that are `named`.
    fn objects<Id: Idx, T>(
        &self,
        names: &[String],
        named: impl Iterator<Item = Id>,
        table: impl Fn(Id) -> Option<T>,
    ) -> Declared<T> {
        let named: Option<BTreeSet<_>> = self.is_recorded.then(|| named.collect());
        let is_listed = |id: &Id| named.as_ref().is_none_or(|named| named.contains(id));
        declared(names, (0..names.len()).map(|index| Some(Id::from_usize(index)).filter(is_listed).and_then(&table)))
    }

    fn stated<T: PartialEq>(&self, value: T, default: T) -> Option<T> {
        (self.explicit || value != default).then_some(value)
    }

    fn list<T>(&self, items: impl Iterator<Item = T>) -> Option<List<T>> {
        Some(items.collect::<List<T>>()).filter(|list| self.explicit || !list.0.is_empty())
    }

    pub(super) fn document(&self) -> Document {
        let plan = self.plan;
        let queues =
            plan.queues.iter().map(|it| Some(QueueTable { kind: Some(Choice(it.kind)), family: Some(it.family) }));
        let resources = self.objects(&self.resources, plan.regions().map(|region| region.resource), |id| {
            Some(self.resource(&plan.resources[id]))
        });
        let events = self.objects(&self.events, plan.commands().filter_map(Command::event), |id| {
            let copies = plan.events[id].copies.map(Into::into);
            (copies.is_some() || self.is_recorded).then_some(EventTable { copies })
        });
        let awaited = plan.submits.iter().flat_map(|submit| &submit.waits).map(|wait| wait.semaphore);
        let signalled = plan.submits.iter().flat_map(|submit| &submit.signals).map(|signal| signal.semaphore);
        let semaphores = self.objects(&self.semaphores, awaited.chain(signalled), |id| self.semaphore(id));
        Document {
            version: Some(Spanned::new(0..0, VERSION)),
            repeats: unless(!plan.once, true),
            frames_in_flight: plan.frames_in_flight.map(|frames| Spanned::new(0..0, frames.into())),
            serialize: self.stated(plan.serialize, false),
            legacy: self.stated(plan.legacy, false),
            maintenance9: self.stated(plan.maintenance9, false),
            queues: Some(declared(&self.queues, queues)),
            resources: Some(resources),
            semaphores: Some(semaphores).filter(|all| !all.is_empty()),
            events: Some(events).filter(|all| !all.is_empty()),
            submit: Some(plan.submits.iter().map(|submit| self.submit(submit)).collect()),
        }
    }

    /// Absent if a reader would assume it.
    fn semaphore(&self, id: SemaphoreId) -> Option<SemaphoreTable> {
        let SemaphoreKind::Binary { copies } = self.plan.semaphores[id].kind else {
            let kind = Some(Choice(SemaphoreWord::Timeline));
            return self.is_recorded.then_some(SemaphoreTable { kind, copies: None });
        };
        let has_it = |resource: &Resource| matches!(resource.kind, ResourceKind::Swapchain { acquired, presented } if acquired == id || presented == id);
        let table = |copies| SemaphoreTable { kind: Some(Choice(SemaphoreWord::Binary)), copies: Some(copies) };
        match copies {
            None if self.plan.resources.iter().any(has_it) => None,
            None => Some(table(Amount::Name(PER_IMAGE.into()))),
            Some(copies) => Some(table(Amount::Number(copies.into()))),
        }
    }

    fn resource(&self, resource: &Resource) -> ResourceTable {
        let bytes = resource.binding.as_ref().map(|binding| &binding.bytes);
        let bounded = bytes.filter(|bytes| bytes.end != u64::MAX && !resource.is_buffer());
        let common = |kind| ResourceTable {
            kind: Some(Choice(kind)),
            sharing: self.stated(resource.sharing, Sharing::Exclusive).map(Choice),
            copies: self.stated(resource.copies.into(), 1),
            initial_layout: resource.initial_layout.map(Named),
            initial_family: resource.initial_family,
            memory: resource.binding.as_ref().map(|binding| self.allocations[binding.allocation.index()].clone()),
            memory_offset: bytes.and_then(|bytes| unless(bytes.start, 0)),
            memory_size: bounded.map(|bytes| bytes.end - bytes.start),
            ..ResourceTable::default()
        };
        match resource.kind {
            ResourceKind::Buffer { size } => {
                ResourceTable { size: self.stated(size, u64::MAX), ..common(ResourceWord::Buffer) }
            }
            ResourceKind::Image { mips, layers, aspects, implicit_transfer } => ResourceTable {
                mips: self.stated(mips.into(), 1),
                layers: self.stated(layers.into(), 1),
                aspects: self.stated(aspects, Aspects::COLOR).map(Named),
                implicit_transfer: self.stated(implicit_transfer, false),
                ..common(ResourceWord::Image)
            },
            ResourceKind::Swapchain { acquired, presented } => ResourceTable {
                acquired: Some(self.semaphores[acquired.index()].clone()),
                presented: Some(self.semaphores[presented.index()].clone()),
                ..common(ResourceWord::Swapchain)
            },
        }
    }

    fn submit(&self, submit: &Submit) -> SubmitTable {
        // The end of a rendering is named after its beginning.
        let mut is_object = false;
        let command = |command: &Command| {
            if let Command::BeginRendering(rendering) = command {
                is_object = rendering.dependencies.is_some();
            }
            match command {
                Command::EndRendering if is_object => {
                    CommandTable { end_render_pass: Some(true), ..CommandTable::default() }
                }
                _ => self.command(command),
            }
        };
        SubmitTable {
            queue: Some(Spanned::new(0..0, self.queues[submit.queue.index()].clone())),
            host_wait: (!submit.host_waits.is_empty())
                .then(|| submit.host_waits.iter().map(|&it| self.host_wait(it)).collect()),
            wait: self.list(submit.waits.iter().map(|wait| self.wait(wait))),
            signal: self.list(submit.signals.iter().map(|signal| self.signal(signal))),
            fence: submit.fence.map(|fence| self.fences[fence.index()].clone()),
            command: self.list(submit.commands.iter().map(command)),
        }
    }

    fn host_wait(&self, wait: HostWait) -> HostWaitTable {
        let ago = |frames_ago: u32| HostWaitTable {
            frames_ago: self.stated(frames_ago.into(), 0),
            ..HostWaitTable::default()
        };
        match wait {
            HostWait::Fence { fence, frames_ago } => {
                HostWaitTable { fence: Some(self.fences[fence.index()].clone()), ..ago(frames_ago) }
            }
            HostWait::Semaphore { semaphore, value, frames_ago } => HostWaitTable {
                semaphore: Some(self.semaphores[semaphore.index()].clone()),
                value: unless(value, 1),
                ..ago(frames_ago)
            },
            HostWait::QueueIdle(queue) => {
                HostWaitTable { queue_idle: Some(self.queues[queue.index()].clone()), ..HostWaitTable::default() }
            }
            HostWait::DeviceIdle => HostWaitTable { device_idle: Some(true), ..HostWaitTable::default() },
        }
    }

    pub fn wait(&self, wait: &Wait) -> WaitTable {
        let Wait { semaphore, value, stages, frames_ago, ref reasons } = *wait;
        let same = self.signal(&Signal { semaphore, value, stages });
        WaitTable { frames_ago: self.stated(frames_ago.into(), 0), why: self.why(reasons), ..same }
    }

    pub fn signal(&self, signal: &Signal) -> WaitTable {
        let semaphore = Some(self.semaphores[signal.semaphore.index()].clone());
        WaitTable {
            semaphore,
            value: unless(signal.value, 1),
            stage: Some(Named(signal.stages)),
            ..WaitTable::default()
        }
    }

    fn why(&self, reasons: &[Reason]) -> Option<Vec<String>> {
        self.stated(reasons.iter().map(ToString::to_string).collect(), Vec::new())
    }

    pub fn command(&self, command: &Command) -> CommandTable {
        let entries = |barriers: &[Barrier]| Some(barriers.iter().map(|barrier| self.barrier(barrier)).collect());
        let (event, none) = (command.event().map(|event| self.events[event.index()].clone()), CommandTable::default());
        let name = command.name().map(ToString::to_string);
        match command {
            Command::Pass(pass) => CommandTable {
                pass: name,
                incoming: pass.subpass.as_ref().and_then(|subpass| entries(&subpass.incoming)),
                uses: Some(pass.uses.iter().map(|usage| self.usage(usage)).collect()),
                outgoing: pass.subpass.as_ref().and_then(|subpass| entries(&subpass.outgoing)),
                ..none
            },
            Command::Barrier(barriers) => CommandTable { barrier: entries(barriers), ..none },
            Command::SetEvent { barriers, .. } => CommandTable { set_event: event, barrier: entries(barriers), ..none },
            Command::WaitEvent { barriers, .. } => {
                CommandTable { wait_event: event, barrier: entries(barriers), ..none }
            }
            Command::ResetEvent { stages, .. } => {
                CommandTable { reset_event: event, stage: Some(Named(*stages)), ..none }
            }
            Command::BeginRendering(rendering) => CommandTable {
                begin_rendering: name.clone().filter(|_| rendering.dependencies.is_none()),
                begin_render_pass: name.filter(|_| rendering.dependencies.is_some()),
                attachments: Some(rendering.attachments.iter().map(|attachment| self.attachment(attachment)).collect()),
                dependencies: rendering.dependencies.as_ref().map(|all| all.iter().map(Self::dependency).collect()),
                ..none
            },
            Command::NextSubpass => CommandTable { next_subpass: Some(true), ..none },
            Command::EndRendering => CommandTable { end_rendering: Some(true), ..none },
        }
    }

    fn usage(&self, usage: &Use) -> UseTable {
        let reach = match usage.reach {
            Reach::All => "all",
            Reach::Gapped { .. } | Reach::Part { .. } => "part",
            Reach::Perhaps | Reach::Spill => "perhaps",
        };
        UseTable {
            rect: usage.rect.map(rect),
            stage: Some(Named(usage.scope.stages)),
            access: Some(Named(usage.scope.accesses)),
            layout: is_image(usage.region).then_some(Named(usage.layout)),
            discard: self.stated(usage.discard, false),
            partial: unless(usage.partial, false),
            atomic: unless(usage.atomic, false),
            reach: self.is_recorded.then(|| reach.into()),
            ..self.region(usage.region)
        }
    }

    pub fn barrier(&self, barrier: &Barrier) -> BarrierTable {
        let layouts = [barrier.old_layout, barrier.new_layout];
        let has_layouts = barrier.region.is_some_and(is_image) && (self.explicit || layouts != [Layout::UNDEFINED; 2]);
        let [old_layout, new_layout] = layouts.map(|layout| has_layouts.then_some(Named(layout)));
        BarrierTable {
            src_stage: Some(Named(barrier.src.stages)),
            src_access: Some(Named(barrier.src.accesses)),
            dst_stage: Some(Named(barrier.dst.stages)),
            dst_access: Some(Named(barrier.dst.accesses)),
            old_layout,
            new_layout,
            src_family: barrier.transfer.map(|transfer| Amount::Number(transfer.src_family.into())),
            dst_family: barrier.transfer.map(|transfer| Amount::Number(transfer.dst_family.into())),
            use_all_stages: self.stated(barrier.transfer.is_some_and(|transfer| transfer.use_all_stages), false),
            why: self.why(&barrier.reasons),
            ..barrier.region.map(|region| self.region(region)).unwrap_or_default()
        }
    }

    pub fn attachment(&self, attachment: &Attachment) -> AttachmentTable {
        let unless_in =
            |end, subpass: Option<(usize, Layout)>| self.stated(Some(end), subpass.map(|it| it.1)).flatten().map(Named);
        AttachmentTable {
            rect: attachment.rect.map(rect),
            load: Some(Named(attachment.load)),
            store: Some(Named(attachment.store)),
            initial_layout: unless_in(attachment.initial_layout, attachment.subpasses().next()),
            layout: Some(attachment.layouts.iter().copied().map(Named).collect()),
            final_layout: unless_in(attachment.final_layout, attachment.subpasses().next_back()),
            ..self.region(attachment.region)
        }
    }

    pub fn dependency(dependency: &SubpassDependency) -> DependencyTable {
        let subpass = |subpass: Option<usize>| {
            Some(subpass.map_or(Amount::Name("EXTERNAL".into()), |it| Amount::Number(it as u64)))
        };
        DependencyTable {
            src_subpass: subpass(dependency.src_subpass),
            dst_subpass: subpass(dependency.dst_subpass),
            src_stage: Some(Named(dependency.src.stages)),
            src_access: Some(Named(dependency.src.accesses)),
            dst_stage: Some(Named(dependency.dst.stages)),
            dst_access: Some(Named(dependency.dst.accesses)),
        }
    }

    fn region<T: HasRegion>(&self, region: Region) -> T {
        let span = |first: u64, count: u64, all: u64| {
            [self.stated(first, 0), self.stated(count, all.saturating_sub(first))].map(|it| it.map(Amount::Number))
        };
        let mut keys = RegionKeys {
            resource: Some(self.resources[region.resource.index()].clone()),
            frames_ago: self.stated(region.frames_ago.into(), 0),
            bytes: [None, None],
            mips: [None, None],
            layers: [None, None],
            aspect: None,
        };
        match (region.range, self.plan.resources[region.resource].kind.whole()) {
            (Range::Bytes { offset, size }, Range::Bytes { size: all, .. }) => keys.bytes = span(offset, size, all),
            (
                Range::Image { base_mip, mip_count, base_layer, layer_count, aspects },
                Range::Image { mip_count: mips, layer_count: layers, aspects: all, .. },
            ) => {
                keys.mips = span(base_mip.into(), mip_count.into(), mips.into());
                keys.layers = span(base_layer.into(), layer_count.into(), layers.into());
                keys.aspect = self.stated(aspects, all).map(Named);
            }
            _ => {}
        }
        T::with_region(keys)
    }
}

fn rect(Rect { min, max }: Rect) -> [u32; 4] {
    [min[0], min[1], max[0] - min[0], max[1] - min[1]]
}

fn is_image(region: Region) -> bool {
    matches!(region.range, Range::Image { .. })
}
