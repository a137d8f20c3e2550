//! What a command does to each resource, in the terms of a picture.

use crate::sync::checker::{is_write, stays_read_only};
use crate::sync::masks::{Accesses, Layout};
use crate::sync::plan::{Attachment, Barrier, Command, Item, LoadOp, Plan, Region, Site, StoreOp, Use};

/// What is done to a part of a resource. Where several fall together, the later kind is the one to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Barrier,
    Transition,
    Release,
    Acquire,
    Read,
    Write,
    ReadWrite,
}

/// One use, attachment or barrier entry.
#[derive(Clone, Copy, Debug)]
pub struct RegionEffect {
    pub site: Site,
    pub region: Region,
    pub effect: Effect,
    /// The layout that it leaves. `UNDEFINED` if it states none.
    pub layout: Layout,
}

impl Effect {
    fn of_access(reads: bool, writes: bool) -> Self {
        match (reads, writes) {
            (true, true) => Self::ReadWrite,
            (false, true) => Self::Write,
            (_, false) => Self::Read,
        }
    }

    pub fn is_access(self) -> bool {
        self >= Self::Read
    }

    /// What to show for the two together.
    pub fn and(self, other: Self) -> Self {
        if self.min(other) == Self::Read && self != other { Self::ReadWrite } else { self.max(other) }
    }

    pub fn verb(self) -> &'static str {
        match self {
            Self::Barrier => "guards",
            Self::Transition => "transitions",
            Self::Release => "releases",
            Self::Acquire => "acquires",
            Self::Read => "reads",
            Self::Write => "writes",
            Self::ReadWrite => "reads and writes",
        }
    }
}

/// Those of the command at `site`, in the order in which they happen.
pub fn effects_of(plan: &Plan, site: Site) -> impl Iterator<Item = RegionEffect> {
    let (command, family) = (plan.command_at(site).expect("the site is a command's"), plan.queue_at(site).family);
    let entries = move |is_outgoing| {
        let all = command.barrier_items().zip(command.barriers());
        all.filter(move |(item, _)| matches!(item, Item::Outgoing(_)) == is_outgoing).filter_map(
            move |(item, entry)| of_entry(site.at(item), entry, family, matches!(command, Command::SetEvent { .. })),
        )
    };
    let uses = command.uses().iter().enumerate().map(move |(index, used)| of_use(site.at(Item::Use(index)), used));
    let attachments = if let Command::BeginRendering(rendering) = command { &rendering.attachments[..] } else { &[] };
    let attachments =
        attachments.iter().enumerate().map(move |(index, it)| of_attachment(site.at(Item::Attachment(index)), it));
    entries(false).chain(attachments).chain(uses).chain(entries(true))
}

/// An event's transition is shown at its wait.
fn of_entry(site: Site, entry: &Barrier, family: u32, is_set: bool) -> Option<RegionEffect> {
    let effect = match () {
        () if is_set => {
            return Some(RegionEffect {
                site,
                region: entry.region?,
                effect: Effect::Barrier,
                layout: Layout::UNDEFINED,
            });
        }
        () if entry.is_release_on(family) => Effect::Release,
        () if entry.is_acquire_on(family) => Effect::Acquire,
        () if entry.changes_layout() => Effect::Transition,
        () => Effect::Barrier,
    };
    Some(RegionEffect { site, region: entry.region?, effect, layout: entry.new_layout })
}

fn of_use(site: Site, used: &Use) -> RegionEffect {
    let mut accesses = (0..u64::BITS).map(|bit| used.scope.accesses & Accesses::from_raw(1 << bit));
    let reads = !used.discard && accesses.any(|access| !access.is_empty() && !is_write(access));
    RegionEffect {
        site,
        region: used.region,
        effect: Effect::of_access(reads, is_write(used.scope.accesses)),
        layout: used.layout,
    }
}

fn of_attachment(site: Site, attachment: &Attachment) -> RegionEffect {
    let Attachment { region, load, store, final_layout: layout, .. } = *attachment;
    let writes =
        !stays_read_only(attachment) && (store != StoreOp::None || matches!(load, LoadOp::Clear | LoadOp::DontCare));
    RegionEffect { site, region, effect: Effect::of_access(load == LoadOp::Load, writes), layout }
}
