//! What a command buffer holds: passes, barriers, events and the bounds of renderings.

use super::ids::{EventId, Name};
use super::keys::PassKey;
use super::reason::Reason;
use super::rendering::Rendering;
use super::resource::{Rect, Region};
use super::site::Item;
use crate::sync::masks::{Layout, Scope, Stages};

/// One command of a submit.
#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Pass(Pass),
    /// One `vkCmdPipelineBarrier2`, with its entries.
    Barrier(Vec<Barrier>),
    SetEvent {
        event: EventId,
        barriers: Vec<Barrier>,
    },
    WaitEvent {
        event: EventId,
        barriers: Vec<Barrier>,
    },
    ResetEvent {
        event: EventId,
        stages: Stages,
    },
    BeginRendering(Rendering),
    NextSubpass,
    EndRendering,
}

/// A draw, a dispatch, a copy or an access by the host. Its own uses do not conflict with each other.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pass {
    /// Absent unless the planner made the pass.
    pub key: Option<PassKey>,
    pub name: Name,
    pub uses: Vec<Use>,
    /// Present if the pass is a whole render pass object of one subpass.
    pub subpass: Option<ExternalDependencies>,
}

/// The dependencies of a render pass object of one subpass, with the layout transitions of its attachments.
/// Like every subpass dependency they are global: an entry's region says only which attachment changes layout.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ExternalDependencies {
    /// From earlier commands to this pass alone.
    pub incoming: Vec<Barrier>,
    /// From this pass alone to later commands.
    pub outgoing: Vec<Barrier>,
}

/// What a pass does to a part of a resource.
#[derive(Clone, Debug, PartialEq)]
pub struct Use {
    pub region: Region,
    /// The texels that it keeps to, in each subresource.
    pub rect: Option<Rect>,
    pub scope: Scope,
    /// `UNDEFINED` for a buffer.
    pub layout: Layout,
    /// An attachment that is cleared on load: whatever its accesses, it needs no earlier contents.
    pub discard: bool,
    /// It writes only some of the range, and the rest must survive.
    pub partial: bool,
    /// Its accesses are atomic, so they do not race with other atomic ones.
    pub atomic: bool,
    pub reach: Reach,
    /// A byte of a buffer that it touches whichever part it keeps to, and whether it writes there.
    pub fixed_byte: Option<(u64, bool)>,
}

/// How much of its range a use must touch. It may always touch all of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Reach {
    #[default]
    All,
    /// The first byte, the last, and all between but for gaps, as between the rows of a copy or a draw's attributes.
    Gapped { longest_gap: u64 },
    /// Some part, as a shader does of its binding. Two uses of one range with the same `footprint` touch the same part.
    Part { footprint: Option<u64> },
    /// Perhaps nothing, as with one element of an array of descriptors.
    Perhaps,
    /// Nothing that a program can see, though a device may access it. That is no hazard, but advice guards it.
    Spill,
}

impl Reach {
    pub fn with_gaps(longest_gap: u64) -> Self {
        if longest_gap == 0 { Self::All } else { Self::Gapped { longest_gap } }
    }
}

/// One entry of a barrier call: a global, a buffer or an image memory barrier.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Barrier {
    /// Absent in a global memory barrier.
    pub region: Option<Region>,
    pub src: Scope,
    pub dst: Scope,
    /// Equal layouts mean no transition; both are `UNDEFINED` where none is stated.
    pub old_layout: Layout,
    pub new_layout: Layout,
    pub transfer: Option<Transfer>,
    pub reasons: Vec<Reason>,
}

/// A release on a queue of `src_family`, and an acquire on one of `dst_family`. The two always differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transfer {
    pub src_family: u32,
    pub dst_family: u32,
    /// maintenance8's dependency flag, which makes the far side's stage mask count. The entries of a call agree.
    pub use_all_stages: bool,
}

/// A `VkEvent`.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub name: Name,
    /// Frames take turns among this many, which keep their state. If absent, each frame has one that starts unset.
    pub copies: Option<u32>,
}

impl Command {
    /// Every barrier entry that the command holds, a pass's external dependencies included.
    pub fn barriers(&self) -> impl Iterator<Item = &Barrier> {
        let (first, second): (&[Barrier], &[Barrier]) = match self {
            Self::Pass(Pass { subpass: Some(subpass), .. }) => (&subpass.incoming, &subpass.outgoing),
            _ => (self.call_entries(), &[]),
        };
        first.iter().chain(second)
    }

    /// Where each of [`Self::barriers`] stands in the command.
    pub fn barrier_items(&self) -> impl Iterator<Item = Item> {
        let (incoming, outgoing) = match self {
            Self::Pass(Pass { subpass: Some(subpass), .. }) => (subpass.incoming.len(), subpass.outgoing.len()),
            _ => (0, 0),
        };
        let of_pass = (0..incoming).map(Item::Incoming).chain((0..outgoing).map(Item::Outgoing));
        (0..self.call_entries().len()).map(Item::Barrier).chain(of_pass)
    }

    /// The entries of a barrier call, or of either half of an event.
    pub fn call_entries(&self) -> &[Barrier] {
        match self {
            Self::Barrier(barriers) | Self::SetEvent { barriers, .. } | Self::WaitEvent { barriers, .. } => barriers,
            _ => &[],
        }
    }

    /// The command's lists of entries: one for a call, two for a pass that is a render pass object.
    pub fn barrier_lists_mut(&mut self) -> impl Iterator<Item = &mut Vec<Barrier>> {
        let lists = match self {
            Self::Pass(Pass { subpass: Some(subpass), .. }) => {
                [Some(&mut subpass.incoming), Some(&mut subpass.outgoing)]
            }
            Self::Barrier(barriers) | Self::SetEvent { barriers, .. } | Self::WaitEvent { barriers, .. } => {
                [Some(barriers), None]
            }
            _ => [None, None],
        };
        lists.into_iter().flatten()
    }

    /// Empty unless it is a pass.
    pub fn uses(&self) -> &[Use] {
        if let Self::Pass(pass) = self { &pass.uses } else { &[] }
    }

    /// Every region that its uses, entries or attachments name.
    pub fn regions(&self) -> impl Iterator<Item = Region> {
        let (uses, attachments): (&[Use], &[_]) = match self {
            Self::Pass(pass) => (&pass.uses, &[]),
            Self::BeginRendering(rendering) => (&[], &rendering.attachments),
            _ => (&[], &[]),
        };
        let own = uses.iter().map(|usage| usage.region).chain(attachments.iter().map(|attachment| attachment.region));
        own.chain(self.barriers().filter_map(|barrier| barrier.region))
    }

    pub fn event(&self) -> Option<EventId> {
        match *self {
            Self::SetEvent { event, .. } | Self::WaitEvent { event, .. } | Self::ResetEvent { event, .. } => {
                Some(event)
            }
            _ => None,
        }
    }

    /// The name of a pass or of a rendering.
    pub fn name(&self) -> Option<&Name> {
        match self {
            Self::Pass(Pass { name, .. }) | Self::BeginRendering(Rendering { name, .. }) => Some(name),
            _ => None,
        }
    }
}

impl Use {
    /// An ordinary use of all of `region`.
    pub fn new(region: Region, scope: Scope, layout: Layout) -> Self {
        Self {
            region,
            rect: None,
            scope,
            layout,
            discard: false,
            partial: false,
            atomic: false,
            reach: Reach::All,
            fixed_byte: None,
        }
    }
}

impl Barrier {
    pub fn changes_layout(&self) -> bool {
        self.old_layout != self.new_layout
    }

    pub fn is_release_on(&self, family: u32) -> bool {
        self.transfer.is_some_and(|transfer| transfer.src_family == family)
    }

    pub fn is_acquire_on(&self, family: u32) -> bool {
        self.transfer.is_some_and(|transfer| transfer.dst_family == family)
    }

    /// The entry as Vulkan gets it.
    pub fn without_reasons(&self) -> Self {
        Self { reasons: Vec::new(), ..*self }
    }
}
