//! The Plan: one frame's submits, semaphores, barriers and events, as plain data.
//!
//! Everything in it is relative to its own frame, so a steady state is the same plan again and again.

use super::masks::{Aspects, Layout, Scope, Stages};
use std::{fmt, sync::Arc};

pub type Name = Arc<str>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    /// The host waits for all of frame f - N before it submits frame f.
    pub frames_in_flight: Option<u32>,
    /// The host waits for the queue to go idle after every submit.
    pub serialize: bool,
    /// The calls are Vulkan 1.0's: one pair of stage masks a call, and signals that cover all commands.
    pub legacy: bool,
    /// Buffers, and images that say so, keep their contents across families without a transfer.
    pub maintenance9: bool,
    pub queues: Vec<Queue>,
    pub resources: Vec<Resource>,
    /// In submission order.
    pub submits: Vec<Submit>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Queue {
    pub name: Name,
    pub kind: QueueKind,
    pub family: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum QueueKind {
    Graphics,
    Compute,
    Transfer,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Resource {
    pub name: Name,
    /// Tells the same memory from one plan to the next. A recreated resource has a new identity; its name may stay.
    pub identity: u64,
    pub kind: ResourceKind,
    pub sharing: Sharing,
    /// Each frame uses the next copy in turn.
    pub copies: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ResourceKind {
    /// A plan file need not state the size, which is then `u64::MAX`.
    Buffer { size: u64 },
    /// With `implicit_transfer`, maintenance9 covers this image too.
    Image { mips: u32, layers: u32, aspects: Aspects, implicit_transfer: bool },
    /// Names the two binary semaphores. Presentation signals the first and waits for the second.
    Swapchain { acquired: Name, presented: Name },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Sharing {
    #[default]
    Exclusive,
    Concurrent,
}

/// A part of one copy of a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    /// An index into the plan's resources.
    pub resource: usize,
    /// Picks the copy that an earlier frame called its own.
    pub frames_ago: u32,
    pub range: Range,
}

/// Always explicit: "all that remains" is resolved before a plan is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Range {
    Bytes { offset: u64, size: u64 },
    Image { base_mip: u32, mip_count: u32, base_layer: u32, layer_count: u32, aspects: Aspects },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Submit {
    /// An index into the plan's queues.
    pub queue: usize,
    pub waits: Vec<Wait>,
    pub commands: Vec<Command>,
    pub signals: Vec<Signal>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Wait {
    /// The wait is for the signal of this name, `frames_ago` frames back.
    pub semaphore: Name,
    pub frames_ago: u32,
    pub stages: Stages,
    pub reasons: Vec<Reason>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Signal {
    pub semaphore: Name,
    pub stages: Stages,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Pass(Pass),
    /// One barrier call.
    Barrier(Vec<Barrier>),
    /// Each frame has fresh events.
    SetEvent {
        event: Name,
        barriers: Vec<Barrier>,
    },
    WaitEvent {
        event: Name,
        barriers: Vec<Barrier>,
    },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pass {
    pub name: Name,
    pub uses: Vec<Use>,
    /// Present if the pass is a render pass object.
    pub subpass: Option<SubpassDependencies>,
}

/// The external dependencies of a one-subpass render pass, with the layout changes of its attachments.
/// Like every subpass dependency they are global: an entry's region says only which attachment changes layout.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SubpassDependencies {
    /// From earlier commands to this pass alone.
    pub incoming: Vec<Barrier>,
    /// From this pass alone to later commands.
    pub outgoing: Vec<Barrier>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Use {
    pub region: Region,
    pub scope: Scope,
    /// `UNDEFINED` for a buffer.
    pub layout: Layout,
    /// An attachment that is cleared on load: whatever its accesses, it needs no earlier contents.
    pub discard: bool,
}

/// One entry of a barrier call.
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

/// Why a dependency is there.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reason {
    pub hazard: Hazard,
    pub resource: Name,
    /// The passes on either side.
    pub after: Name,
    pub before: Name,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Hazard {
    ReadAfterWrite,
    WriteAfterRead,
    WriteAfterWrite,
    Ownership,
    Layout,
    LostContents,
    Invalid,
}

impl Plan {
    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        self.submits.iter().flat_map(|submit| &submit.commands)
    }

    pub fn passes(&self) -> impl Iterator<Item = &Pass> {
        self.submits.iter().flat_map(Submit::passes)
    }

    pub fn commands_mut(&mut self) -> impl Iterator<Item = &mut Command> {
        self.submits.iter_mut().flat_map(|submit| &mut submit.commands)
    }

    pub fn barriers(&self) -> impl Iterator<Item = &Barrier> {
        self.commands().flat_map(Command::barriers)
    }

    /// Names a region as people would: `bloom mip 2`, `trails (1 frame ago)`.
    pub fn describe(&self, region: &Region) -> String {
        let resource = &self.resources[region.resource];
        let span = |unit: &str, first: u32, count: u32, all: u32| match count {
            _ if count == all => String::new(),
            1 => format!(" {unit} {first}"),
            _ => format!(" {unit}s {first}-{}", first + count - 1),
        };
        let part = match (region.range, &resource.kind) {
            (range, kind) if range == kind.whole() => String::new(),
            (Range::Bytes { offset, size }, _) if offset.saturating_add(size) == u64::MAX => {
                format!(" bytes {offset}..")
            }
            (Range::Bytes { offset, size }, _) => format!(" bytes {offset}..{}", offset + size),
            (
                Range::Image { base_mip, mip_count, base_layer, layer_count, aspects },
                ResourceKind::Image { mips, layers, aspects: all, .. },
            ) => {
                let aspect = if aspects == *all { String::new() } else { format!(" {aspects:?}").to_lowercase() };
                span("mip", base_mip, mip_count, *mips) + &span("layer", base_layer, layer_count, *layers) + &aspect
            }
            (Range::Image { .. }, _) => String::new(),
        };
        format!("{}{part}{}", resource.name, frames_ago_suffix(region.frames_ago))
    }
}

pub fn frames_ago_suffix(frames_ago: u32) -> String {
    match frames_ago {
        0 => String::new(),
        1 => " (1 frame ago)".into(),
        frames => format!(" ({frames} frames ago)"),
    }
}

impl ResourceKind {
    pub fn whole(&self) -> Range {
        let image = |mip_count, layer_count, aspects| Range::Image {
            base_mip: 0,
            mip_count,
            base_layer: 0,
            layer_count,
            aspects,
        };
        match *self {
            Self::Buffer { size } => Range::Bytes { offset: 0, size },
            Self::Image { mips, layers, aspects, .. } => image(mips, layers, aspects),
            Self::Swapchain { .. } => image(1, 1, Aspects::COLOR),
        }
    }
}

impl Submit {
    pub fn passes(&self) -> impl Iterator<Item = &Pass> {
        self.commands.iter().filter_map(|command| if let Command::Pass(pass) = command { Some(pass) } else { None })
    }
}

impl Command {
    /// Every barrier entry that the command holds, subpass dependencies included.
    pub fn barriers(&self) -> impl Iterator<Item = &Barrier> {
        let (first, second): (&[Barrier], &[Barrier]) = match self {
            Self::Pass(Pass { subpass: Some(subpass), .. }) => (&subpass.incoming, &subpass.outgoing),
            Self::Pass(_) => (&[], &[]),
            Self::Barrier(barriers) | Self::SetEvent { barriers, .. } | Self::WaitEvent { barriers, .. } => {
                (barriers, &[])
            }
        };
        first.iter().chain(second)
    }

    /// The command's lists of entries: one for a call, two for a render pass object.
    pub fn barrier_lists_mut(&mut self) -> impl Iterator<Item = &mut Vec<Barrier>> {
        let lists = match self {
            Self::Pass(Pass { subpass: Some(subpass), .. }) => {
                [Some(&mut subpass.incoming), Some(&mut subpass.outgoing)]
            }
            Self::Pass(_) => [None, None],
            Self::Barrier(barriers) | Self::SetEvent { barriers, .. } | Self::WaitEvent { barriers, .. } => {
                [Some(barriers), None]
            }
        };
        lists.into_iter().flatten()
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
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} on {}: {} -> {}", self.hazard, self.resource, self.after, self.before)
    }
}
