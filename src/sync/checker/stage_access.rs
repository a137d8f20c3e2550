//! What masks mean. Every scope of the specification is a set of pairs, each of one stage and one access type.

use super::pipelines::{STAGES, bits, includes, is_no_later_than, members, stage_bits};
use crate::sync::masks::{Accesses, Scope, Stages};
use crate::sync::plan::QueueKind;
use std::{ops, sync::LazyLock};

/// A set of pairs such as (COPY, TRANSFER_READ), a bit for each that Vulkan has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StageAccessSet(u128);

/// The pairs that each bit of a mask stands for.
type ByBit = [StageAccessSet; 64];

struct Tables {
    pairs: Vec<Scope>,
    stage: ByBit,
    earlier: ByBit,
    later: ByBit,
    access: ByBit,
    on_compute: StageAccessSet,
    on_transfer: StageAccessSet,
}

static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let rows: Vec<_> = (STAGES.iter())
        .flat_map(|&(stage, queue, accesses)| {
            accesses.concat().into_iter().map(move |it| (Scope::new(stage, it), queue))
        })
        .collect();
    let select = |keep: &dyn Fn(Scope, QueueKind) -> bool| {
        let kept = rows.iter().enumerate().filter(|(_, (pair, queue))| keep(*pair, *queue));
        StageAccessSet(kept.map(|(bit, _)| 1 << bit).sum())
    };
    let by_stage = |related: fn(Stages, Stages) -> bool| -> ByBit {
        std::array::from_fn(|bit| {
            let named = members(Stages::from_raw(1 << bit));
            select(&|pair, _| named.iter().any(|&named| related(pair.stages, named)))
        })
    };
    Tables {
        stage: by_stage(|stage, named| stage == named),
        earlier: by_stage(is_no_later_than),
        later: by_stage(|stage, named| is_no_later_than(named, stage)),
        access: std::array::from_fn(|bit| select(&|pair, _| includes(Accesses::from_raw(1 << bit), pair.accesses))),
        on_compute: select(&|_, queue| queue <= QueueKind::Compute),
        on_transfer: select(&|_, queue| queue == QueueKind::Transfer),
        pairs: rows.iter().map(|row| row.0).collect(),
    }
});

fn look_up(table: &ByBit, mask: u64) -> StageAccessSet {
    bits(mask).map(|bit| table[bit]).collect()
}

impl StageAccessSet {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u128::MAX);
    /// Where an operation that has no stage, such as a layout transition, begins. Every first scope has it, but the
    /// only second scopes that do are ALL_COMMANDS and TOP_OF_PIPE.
    pub const TOP: Self = Self(1);
    /// Where such an operation ends. Every second scope has it, and the first scopes ALL_COMMANDS and BOTTOM_OF_PIPE.
    pub const BOTTOM: Self = Self(2);
    pub const HOST_READ: Self = Self(4);
    pub const HOST: Self = Self(0b1100);

    pub fn of_stages(stages: Stages) -> Self {
        look_up(&TABLES.stage, stages.as_raw())
    }

    pub fn of_accesses(accesses: Accesses) -> Self {
        look_up(&TABLES.access, accesses.as_raw())
    }

    /// An access scope: the named stages alone.
    pub fn of(scope: Scope) -> Self {
        Self::of_stages(scope.stages) & Self::of_accesses(scope.accesses)
    }

    /// A first synchronization scope: the named stages and those logically earlier. No queue waits for the host.
    pub fn first_scope(stages: Stages) -> Self {
        (look_up(&TABLES.earlier, stages.as_raw()) | Self::TOP) - Self::HOST
    }

    /// A second synchronization scope: the named stages and those logically later.
    pub fn second_scope(stages: Stages) -> Self {
        look_up(&TABLES.later, stages.as_raw()) | Self::BOTTOM
    }

    /// All that a queue can do.
    pub fn on(queue: QueueKind) -> Self {
        match queue {
            QueueKind::Graphics => Self::ALL,
            QueueKind::Compute => TABLES.on_compute,
            QueueKind::Transfer => TABLES.on_transfer,
        }
    }

    /// The accesses to colour, depth and stencil attachments, which follow rasterization order.
    pub fn attachment_accesses() -> Self {
        Self::of_stages(Stages::EARLY_FRAGMENT_TESTS | Stages::LATE_FRAGMENT_TESTS | Stages::COLOR_ATTACHMENT_OUTPUT)
    }

    /// Those of them that need no barrier after an earlier draw of their subpass.
    pub fn coherent_attachment_accesses() -> Self {
        Self::attachment_accesses() - Self::of_accesses(Accesses::COLOR_ATTACHMENT_READ_NONCOHERENT_EXT)
    }

    pub fn writes(self) -> Self {
        self & Self::of_accesses(Accesses::MEMORY_WRITE)
    }

    pub fn len(self) -> u32 {
        self.0.count_ones()
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn contains(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }

    /// Each pair, as a set of its own.
    pub fn each(self) -> impl Iterator<Item = Self> {
        bits(self.0).map(|bit| Self(1 << bit))
    }

    /// The masks that name these pairs on a queue of this kind.
    ///
    /// What a plan stated as a group, such as TRANSFER, comes back as that group: its list of members would name
    /// extensions that the program may not have.
    pub fn masks(self, queue: QueueKind) -> Scope {
        const MANY: usize = 4;
        let Scope { mut stages, mut accesses } = self.each_named();
        let named = Self::of(Scope::new(stages, accesses));
        for group in
            [Stages::ALL_COMMANDS, Stages::ALL_GRAPHICS, Stages::PRE_RASTERIZATION_SHADERS, Stages::ALL_TRANSFER]
        {
            let in_group = Self::of(Scope::new(group, accesses)) & Self::on(queue);
            let listed = in_group.each_named().stages;
            if named.contains(in_group) && stages.contains(listed) && stage_bits(listed).count() >= MANY {
                stages = stages & !listed | group;
            }
        }
        if stages.contains(Stages::ACCELERATION_STRUCTURE_BUILD_KHR) {
            stages &= !Stages::ACCELERATION_STRUCTURE_COPY_KHR;
        }
        for group in [Accesses::MEMORY_READ, Accesses::MEMORY_WRITE] {
            let listed = (Self::of(Scope::new(stages, group)) & Self::on(queue)).each_named().accesses;
            if accesses.contains(listed) && bits(listed.as_raw()).count() >= MANY {
                accesses = accesses & !listed | group;
            }
        }
        Scope::new(stages, accesses)
    }

    /// Every stage and every access that a pair has, with no groups.
    pub fn each_named(self) -> Scope {
        bits(self.0).filter_map(|bit| TABLES.pairs.get(bit)).fold(Scope::NONE, |all, &pair| all | pair)
    }
}

impl ops::BitOr for StageAccessSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl ops::BitAnd for StageAccessSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl ops::Sub for StageAccessSet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl ops::BitOrAssign for StageAccessSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl ops::SubAssign for StageAccessSet {
    fn sub_assign(&mut self, other: Self) {
        self.0 &= !other.0;
    }
}

impl FromIterator<Self> for StageAccessSet {
    fn from_iter<I: IntoIterator<Item = Self>>(sets: I) -> Self {
        sets.into_iter().fold(Self::NONE, ops::BitOr::bitor)
    }
}
