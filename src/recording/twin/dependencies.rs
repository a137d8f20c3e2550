//! Turns what the passes of some steady frames touch into resources that give a twin the same dependencies.
//!
//! Memory is cut into pieces that every use covers whole. What happens to a piece from one write to the next is its
//! life, and pieces with the same life become one resource: so do the copies that frames take turns with. Whatever
//! cannot be said exactly is said as a single copy, which orders more passes and never fewer.

use crate::recording::timing::{MemoryUse, PassUses, UsedMemory};
use crate::sync::checker::Unseen;
use crate::sync::masks::Layout;
use crate::sync::plan::{Name, Range};
use indexmap::{IndexMap, IndexSet};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// Frames that are further apart are ordered by the host.
const MOST_COPIES: usize = 3;
/// Memory whose pieces times its uses would be more stays in one piece.
const MOST_PIECE_USES: usize = 1 << 21;
/// A config's pass lists at most 256 uses, and each life can take two.
const MOST_LIVES_A_PASS: usize = 120;
const MOST_LIVES: usize = 2000;
const UNSEEN_WRITES: &str = "unseen writes";
const UNSEEN_WORK: &str = "unseen work";
const HOST_WAIT: &str = "host wait";
/// The names of lives that stand for no resource of the program's.
pub const STAND_INS: [&str; 3] = [UNSEEN_WRITES, UNSEEN_WORK, HOST_WAIT];

/// What a pass does to a resource of the twin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TwinAccess {
    ReadLastFrame,
    Read,
    Write,
}

/// The passes that use a resource, and how many copies of it take turns.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ResourceLife {
    pub copies: u32,
    pub uses: BTreeSet<(usize, TwinAccess)>,
}

impl ResourceLife {
    pub fn is_read_only(&self) -> bool {
        self.uses.iter().all(|used| used.1 != TwinAccess::Write)
    }
}

/// Each life, with the names of the program's resources that have it.
pub type ResourceLives = IndexMap<ResourceLife, IndexSet<Name>>;

/// One use of some memory, by a pass of the twin.
#[derive(Clone, Copy)]
struct PieceUse {
    frame: usize,
    pass: usize,
    range: Range,
    layout: Layout,
    writes: bool,
}

/// `twin_pass` tells which of the twin's passes each recorded one is a part of.
pub fn lives(frames: &[Rc<[PassUses]>], twin_pass: &[usize]) -> ResourceLives {
    let passes = || {
        frames
            .iter()
            .enumerate()
            .flat_map(|(frame, it)| it.iter().zip(twin_pass).map(move |(uses, &pass)| (frame, pass, uses)))
    };
    let mut by_memory = IndexMap::<UsedMemory, (&MemoryUse, Vec<PieceUse>)>::new();
    for (frame, pass, PassUses { uses, .. }) in passes() {
        for used @ &MemoryUse { memory, range, layout, writes, .. } in uses {
            by_memory.entry(memory).or_insert((used, Vec::new())).1.push(PieceUse {
                frame,
                pass,
                range,
                layout,
                writes,
            });
        }
    }
    let with_unseen = |least| passes().filter(move |it| it.2.unseen >= least).map(|it| it.1);
    let unseen_readers: BTreeSet<_> = with_unseen(Unseen::Reads).collect();
    let mut lives = ResourceLives::new();
    for (MemoryUse { name, is_exposed, .. }, uses) in by_memory.values() {
        for piece in pieces(uses) {
            // What is only read orders nothing, but two queues must still share it.
            let read_only = || single_copy(piece.iter().map(|used| (used.pass, TwinAccess::Read)));
            let mut life = life_of(&piece, frames.len()).unwrap_or_else(read_only);
            if *is_exposed && !unseen_readers.is_empty() {
                life.uses.extend(unseen_readers.iter().map(|&pass| (pass, TwinAccess::Read)));
                life = single_copy(life.uses);
            }
            lives.entry(life).or_default().insert(name.clone());
        }
    }
    // A pass that may write what is not seen keeps its place among all those that it could meet there.
    let may_meet = |uses: &PassUses| uses.unseen > Unseen::Nothing || uses.uses.iter().any(|it| it.is_exposed);
    for (unseen, name) in [(Unseen::Writes, UNSEEN_WRITES), (Unseen::Anything, UNSEEN_WORK)] {
        let writers: BTreeSet<_> = with_unseen(unseen).collect();
        let met = passes().filter(|it| !writers.is_empty() && (unseen == Unseen::Anything || may_meet(it.2)));
        let access = |pass| if writers.contains(&pass) { TwinAccess::Write } else { TwinAccess::Read };
        let life = single_copy(met.map(|(_, pass, _)| (pass, access(pass))));
        if !life.uses.is_empty() {
            lives.entry(life).or_default().insert(name.into());
        }
    }
    for life in host_wait_lives(frames, twin_pass) {
        lives.entry(life).or_default().insert(HOST_WAIT.into());
    }
    // Those that are only read are the first to be joined, which adds no dependency.
    lives.sort_by_cached_key(|life, _| life.is_read_only());
    lives.retain(|life, _| life.uses.first().map(|used| used.0) != life.uses.last().map(|used| used.0));
    for pass in 0..twin_pass.last().map_or(0, |last| last + 1) {
        join_beyond(&mut lives, MOST_LIVES_A_PASS, |life| life.uses.iter().any(|used| used.0 == pass));
    }
    join_beyond(&mut lives, MOST_LIVES, |_| true);
    lives
}

/// Each pass that the host waits for within its frame writes something, which all passes after that wait read.
fn host_wait_lives(frames: &[Rc<[PassUses]>], twin_pass: &[usize]) -> Vec<ResourceLife> {
    let waits = frames
        .iter()
        .flat_map(|frame| frame.iter().enumerate())
        .filter_map(|(place, uses)| Some((twin_pass[place], twin_pass[place.checked_sub(uses.after_host_wait? + 1)?])));
    let (waits, passes) = (BTreeSet::from_iter(waits), twin_pass.last().map_or(0, |last| last + 1));
    let life = |pass: usize| {
        let &(next, _) = waits.iter().find(|&&(_, last_awaited)| last_awaited >= pass)?;
        let readers = (next.max(pass + 1)..passes).map(|later| (later, TwinAccess::Read));
        Some(single_copy(readers.chain([(pass, TwinAccess::Write)])))
    };
    (0..passes).filter_map(life).collect()
}

/// Bytes, or mips and then layers. Depth and stencil are not told apart.
fn corners(range: Range) -> [[u64; 2]; 2] {
    match range {
        Range::Bytes { offset, size } => [[offset, offset.saturating_add(size)], [0, 1]],
        Range::Image { base_mip, mip_count, base_layer, layer_count, .. } => {
            [[base_mip, base_mip + mip_count], [base_layer, base_layer + layer_count]].map(|ends| ends.map(u64::from))
        }
    }
}

/// The uses of each piece of one memory.
fn pieces(uses: &[PieceUse]) -> Vec<Vec<PieceUse>> {
    if uses.iter().all(|it| !it.writes && it.layout == uses[0].layout) {
        return vec![uses.to_vec()];
    }
    let cuts =
        [0, 1].map(|axis| Vec::from_iter(BTreeSet::from_iter(uses.iter().flat_map(|it| corners(it.range)[axis]))));
    if (cuts[0].len() * cuts[1].len()).saturating_mul(uses.len()) > MOST_PIECE_USES {
        return vec![uses.to_vec()];
    }
    let mut pieces = BTreeMap::<_, Vec<_>>::new();
    for used in uses {
        let [rows, columns] =
            [0, 1].map(|axis| corners(used.range)[axis].map(|end| cuts[axis].partition_point(|&cut| cut < end)));
        for row in rows[0]..rows[1] {
            (columns[0]..columns[1]).for_each(|column| pieces.entry([row, column]).or_default().push(*used));
        }
    }
    pieces.into_values().collect()
}

/// Absent if nothing writes the piece in all the `frames`.
fn life_of(uses: &[PieceUse], frames: usize) -> Option<ResourceLife> {
    let (mut accesses, mut last_read_layout) = (Vec::new(), None);
    for of_pass in uses.chunk_by(|one, next| (one.frame, one.pass) == (next.frame, next.pass)) {
        let (PieceUse { frame, pass, layout, .. }, writes) = (of_pass[0], of_pass.iter().any(|it| it.writes));
        // Between two readers, a transition is a write that the second must wait for.
        let needs_transition = !writes && last_read_layout.is_some_and(|last| last != layout);
        last_read_layout = (!writes).then_some(layout);
        accesses.extend(of_pass.iter().any(|it| !it.writes).then_some((frame, pass, TwinAccess::Read)));
        accesses.extend((writes || needs_transition).then_some((frame, pass, TwinAccess::Write)));
    }
    let first_writers = accesses.iter().rev().filter(|it| it.2 == TwinAccess::Write).map(|it| (it.0, it.1));
    let first_writers = BTreeMap::from_iter(first_writers);
    let written: Vec<_> = first_writers.keys().copied().collect();
    let least_turn = (written.first()? + 1).max(frames - written[0]);
    let turn = written.windows(2).map(|pair| pair[1] - pair[0]).min().unwrap_or(least_turn);
    let with_age = |&(frame, pass, access): &(usize, usize, TwinAccess)| {
        let latest = first_writers.range(..=frame).next_back();
        match latest.map_or_else(|| (turn - (written[0] - frame) % turn) % turn, |latest| frame - latest.0) {
            0 if access == TwinAccess::Write || latest.is_some_and(|latest| pass > *latest.1) => Some((pass, access)),
            // It updates its own copy in place, which the write alone orders.
            0 if latest.is_some_and(|latest| pass == *latest.1) => Some((pass, TwinAccess::Write)),
            1 => Some((pass, TwinAccess::ReadLastFrame)),
            _ => None,
        }
    };
    Some(match accesses.iter().map(with_age).collect() {
        Some(uses) if turn > 1 => ResourceLife { copies: turn.min(MOST_COPIES) as u32, uses },
        _ => single_copy(accesses.iter().map(|&(_, pass, access)| (pass, access))),
    })
}

fn single_copy(uses: impl IntoIterator<Item = (usize, TwinAccess)>) -> ResourceLife {
    ResourceLife {
        copies: 1,
        uses: uses.into_iter().map(|(pass, access)| (pass, access.max(TwinAccess::Read))).collect(),
    }
}

/// Makes one of all the chosen lives after the first `most`.
fn join_beyond(lives: &mut ResourceLives, most: usize, is_chosen: impl Fn(&ResourceLife) -> bool) {
    let mut chosen = 0;
    let is_beyond = |life: &ResourceLife, _: &mut _| {
        chosen += usize::from(is_chosen(life));
        chosen > most && is_chosen(life)
    };
    let (beyond, names): (Vec<_>, Vec<_>) = lives.extract_if(.., is_beyond).unzip();
    if !beyond.is_empty() {
        let joined = single_copy(beyond.into_iter().flat_map(|life| life.uses));
        lives.entry(joined).or_default().extend(names.into_iter().flatten());
    }
}
