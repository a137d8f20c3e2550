//! Reads a plan file's queues, resources, semaphores and events, and gives their names ids.

use super::source::{Read, Source, amount, forbid, need, only, within};
use crate::error::Result;
use crate::spelling;
use crate::sync::file::schema::{
    Document, HasRegion, RegionKeys, ResourceTable, ResourceWord, SemaphoreTable, SemaphoreWord,
};
use crate::sync::file::values::items;
use crate::sync::masks::{Accesses, Aspects, Layout};
use crate::sync::plan::limits::{MOST_FRAMES, MOST_LAYERS, MOST_MIPS};
use crate::sync::plan::{
    AllocationId, Event, EventId, FenceId, MemoryBinding, Plan, Queue, QueueId, Resource, ResourceId, ResourceKind,
    Semaphore, SemaphoreId, SemaphoreKind,
};
use std::collections::HashMap;

const IMAGE_KEYS: &[&str] = &["mips", "layers", "aspects", "implicit_transfer"];
const SWAPCHAIN_KEYS: &[&str] = &["acquired", "presented"];
const MEMORY_KEYS: &[&str] = &["memory", "memory_offset", "memory_size"];

/// The plan so far, and the id of each name in it.
#[derive(Default)]
pub struct Names<'a> {
    pub plan: Plan,
    queues: HashMap<&'a str, QueueId>,
    resources: HashMap<&'a str, ResourceId>,
    allocations: HashMap<&'a str, AllocationId>,
    semaphores: HashMap<&'a str, SemaphoreId>,
    events: HashMap<&'a str, EventId>,
    fences: HashMap<&'a str, FenceId>,
}

impl<'a> Names<'a> {
    pub fn declare(plan: Plan, document: &'a Document, source: &Source) -> Result<Self> {
        let mut names = Self { plan, ..Self::default() };
        for (name, table) in document.queues.iter().flatten() {
            let (kind, family) =
                source.at(table, |table| Ok((need("kind", table.kind)?.0, need("family", table.family)?)))?;
            names.queues.insert(name, names.plan.queues.push(Queue { name: name.as_str().into(), kind, family }));
        }
        for (name, table) in document.semaphores.iter().flatten() {
            names.semaphore_or(name, source.at(table, semaphore_kind)?);
        }
        for (name, table) in document.events.iter().flatten() {
            let event = names.event(name);
            names.plan.events[event].copies =
                Some(source.at(table, |table| count("copies", table.copies, MOST_FRAMES))?);
        }
        let implied = implied_aspects(document);
        for (name, table) in document.resources.iter().flatten() {
            let aspects = implied.get(name.as_str()).copied().unwrap_or(Aspects::COLOR);
            let resource = source.at(table, |table| names.declare_resource(name, table, aspects))?;
            names.resources.insert(name, names.plan.resources.push(resource));
        }
        Ok(names)
    }

    pub fn queue(&self, name: &str) -> Read<QueueId> {
        let known = self.plan.queues.iter().map(|queue| &queue.name);
        self.queues.get(name).copied().ok_or_else(|| spelling::unknown("queue", name, known))
    }

    pub fn resource(&self, name: &str) -> Read<ResourceId> {
        let known = self.plan.resources.iter().map(|resource| &resource.name);
        self.resources.get(name).copied().ok_or_else(|| spelling::unknown("resource", name, known))
    }

    /// One that is not declared is a timeline.
    pub fn semaphore(&mut self, name: &'a str) -> SemaphoreId {
        self.semaphore_or(name, SemaphoreKind::Timeline)
    }

    fn semaphore_or(&mut self, name: &'a str, kind: SemaphoreKind) -> SemaphoreId {
        let semaphores = &mut self.plan.semaphores;
        let identity = semaphores.len() as u64;
        *self.semaphores.entry(name).or_insert_with(|| semaphores.push(Semaphore { name: name.into(), identity, kind }))
    }

    pub fn event(&mut self, name: &'a str) -> EventId {
        *self.events.entry(name).or_insert_with(|| self.plan.events.push(Event { name: name.into(), copies: None }))
    }

    pub fn fence(&mut self, name: &'a str) -> FenceId {
        *self.fences.entry(name).or_insert_with(|| self.plan.fences.push(name.into()))
    }

    fn declare_resource(&mut self, name: &str, table: &'a ResourceTable, implied: Aspects) -> Read<Resource> {
        let kind = self.kind(table, implied)?;
        Ok(Resource {
            sharing: table.sharing.map(|sharing| sharing.0).unwrap_or_default(),
            copies: count("copies", table.copies, MOST_FRAMES)?,
            initial_layout: table.initial_layout.map(|layout| layout.0),
            initial_family: table.initial_family,
            binding: self.binding(table)?,
            ..Resource::new(name, self.plan.resources.len() as u64, kind)
        })
    }

    fn kind(&mut self, table: &'a ResourceTable, implied: Aspects) -> Read<ResourceKind> {
        let none_of =
            |lists: &[&[&str]], place| forbid(table, |key| lists.iter().any(|list| list.contains(&key)), place);
        Ok(match need("kind", table.kind)?.0 {
            ResourceWord::Buffer => {
                none_of(&[IMAGE_KEYS, SWAPCHAIN_KEYS, &["initial_layout"]], "a buffer")?;
                none_of(&[&["memory_size"]], "a buffer; state its `size`")?;
                ResourceKind::Buffer { size: within("size", table.size.unwrap_or(u64::MAX), 1..=u64::MAX)? }
            }
            ResourceWord::Image => {
                none_of(&[SWAPCHAIN_KEYS, &["size"]], "an image")?;
                let aspects = table.aspects.map_or(implied, |aspects| aspects.0);
                if aspects.contains(Aspects::COLOR) && aspects != Aspects::COLOR {
                    return Err("`aspects` is COLOR, DEPTH, STENCIL or DEPTH|STENCIL".into());
                }
                ResourceKind::Image {
                    mips: count("mips", table.mips, MOST_MIPS)?,
                    layers: count("layers", table.layers, MOST_LAYERS)?,
                    aspects,
                    implicit_transfer: table.implicit_transfer.unwrap_or_default(),
                }
            }
            ResourceWord::Swapchain => {
                none_of(&[IMAGE_KEYS, MEMORY_KEYS, &["size"]], "a swapchain")?;
                let declared = table.acquired.as_deref().and_then(|name| self.semaphores.get(name));
                if declared.is_some_and(|&id| self.plan.semaphores[id].kind == SemaphoreKind::Binary { copies: None }) {
                    return Err("`acquired` cannot be chosen by image, or serve two swapchains: the image is not known until it is acquired".into());
                }
                let mut binary = |key, name: &'a Option<String>| {
                    let id = self.semaphore_or(need(key, name.as_deref())?, SemaphoreKind::Binary { copies: None });
                    let is_binary = self.plan.semaphores[id].kind != SemaphoreKind::Timeline;
                    if is_binary {
                        Ok(id)
                    } else {
                        Err(format!("`{key}` names a timeline, but must be a binary semaphore"))
                    }
                };
                let (acquired, presented) =
                    (binary("acquired", &table.acquired)?, binary("presented", &table.presented)?);
                ResourceKind::Swapchain { acquired, presented }
            }
        })
    }

    fn binding(&mut self, table: &'a ResourceTable) -> Read<Option<MemoryBinding>> {
        let Some(name) = table.memory.as_deref() else {
            return forbid(table, |key| MEMORY_KEYS.contains(&key), "a resource without `memory`").map(|()| None);
        };
        let allocation = *self.allocations.entry(name).or_insert_with(|| self.plan.allocations.push(name.into()));
        let start = table.memory_offset.unwrap_or(0);
        let size = within("memory_size", table.memory_size.or(table.size).unwrap_or(u64::MAX), 1..=u64::MAX)?;
        Ok(Some(MemoryBinding { allocation, bytes: start..start.saturating_add(size) }))
    }
}

fn count(key: &str, stated: Option<u64>, limit: u32) -> Read<u32> {
    within(key, stated.unwrap_or(1), 1..=limit)
}

fn semaphore_kind(table: &SemaphoreTable) -> Read<SemaphoreKind> {
    match need("kind", table.kind)?.0 {
        SemaphoreWord::Timeline => only(table, &["kind"], "a timeline").map(|()| SemaphoreKind::Timeline),
        SemaphoreWord::Binary if table.copies.is_none() => Ok(SemaphoreKind::Binary { copies: Some(1) }),
        SemaphoreWord::Binary => {
            let copies = amount("copies", table.copies.as_ref(), &["PERIMAGE"], 1..=MOST_FRAMES.into());
            let copies = copies.map_err(|cause| format!("{cause}; or it is \"per_image\""))?;
            Ok(SemaphoreKind::Binary { copies: copies.map(|copies| copies as u32) })
        }
    }
}

/// The depth and stencil aspects that the file speaks of, for images that do not state theirs.
fn implied_aspects(document: &Document) -> HashMap<&str, Aspects> {
    let mut certain: HashMap<&str, Aspects> = HashMap::new();
    // The combined names serve depth-only formats too, so they do not prove a stencil aspect.
    let of_layout = |layout: Layout| match layout {
        Layout::DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL | Layout::DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL => {
            Aspects::DEPTH | Aspects::STENCIL
        }
        Layout::STENCIL_ATTACHMENT_OPTIMAL | Layout::STENCIL_READ_ONLY_OPTIMAL => Aspects::STENCIL,
        Layout::DEPTH_ATTACHMENT_OPTIMAL
        | Layout::DEPTH_READ_ONLY_OPTIMAL
        | Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL
        | Layout::DEPTH_STENCIL_READ_ONLY_OPTIMAL => Aspects::DEPTH,
        _ => Aspects::NONE,
    };
    let mut note = |keys: RegionKeys<_, _>, layouts: &mut dyn Iterator<Item = Layout>| {
        let stated = keys.aspect.map_or(Aspects::NONE, |aspect| aspect.0 & !Aspects::COLOR);
        let aspects = layouts.map(of_layout).fold(stated, |all, one| all | one);
        if let Some(resource) = keys.resource.filter(|_| !aspects.is_empty()) {
            *certain.entry(resource).or_default() |= aspects;
        }
    };
    let mut tested = Vec::new();
    let commands = items(&document.submit).iter().flat_map(|submit| items(&submit.get_ref().command));
    for command in commands.map(|command| command.get_ref()) {
        for usage in items(&command.uses).iter().map(|usage| usage.get_ref()) {
            note(usage.region(), &mut usage.layout.iter().map(|layout| layout.0));
            let depth = Accesses::DEPTH_STENCIL_ATTACHMENT_READ | Accesses::DEPTH_STENCIL_ATTACHMENT_WRITE;
            tested.extend(
                usage.resource.as_deref().filter(|_| usage.access.is_some_and(|access| access.0.intersects(depth))),
            );
        }
        for entry in
            [&command.barrier, &command.incoming, &command.outgoing].into_iter().flat_map(items).map(|it| it.get_ref())
        {
            note(entry.region(), &mut entry.old_layout.iter().chain(&entry.new_layout).map(|layout| layout.0));
        }
        for attachment in items(&command.attachments).iter().map(|attachment| attachment.get_ref()) {
            let ends = attachment.initial_layout.iter().chain(&attachment.final_layout).map(|layout| layout.0);
            note(
                attachment.region(),
                &mut items(&attachment.layout).iter().filter_map(|it| it.get_ref().0).chain(ends),
            );
        }
    }
    for resource in tested {
        certain.entry(resource).or_insert(Aspects::DEPTH);
    }
    certain
}
