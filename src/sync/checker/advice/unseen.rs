//! Finds the barriers of a stream that could guard an access which its plan does not list.
//!
//! Such accesses make no needs. So every entry is frozen that lies between one of them and anything that it might
//! conflict with, until the host has waited for the earlier of the two.

use super::open_entries::EntryNumber;
use crate::sync::checker::clock::{Clock, Level, Mark, Sequence, Tick};
use crate::sync::checker::stage_access::StageAccessSet;
use crate::sync::masks::Stages;
use crate::sync::plan::QueueId;

/// What a command may do beyond its uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unseen {
    #[default]
    Nothing,
    /// It may read any resource that has been exposed.
    Reads,
    /// It may also write those.
    Writes,
    Anything,
}

/// A kind of thing that happens on the device.
#[derive(Clone, Copy, strum::EnumCount)]
pub enum Happening {
    AnyCommand,
    ExposedRead,
    ExposedWrite,
    UnseenRead,
    UnseenWrite,
    Opaque,
    EventUse,
    EventReset,
}

/// Where each kind first happened, as the number of the next entry.
type Firsts = [EntryNumber; <Happening as strum::EnumCount>::COUNT];
const NEVER: Firsts = [EntryNumber::MAX; _];

/// What has happened in the batches that may still be running.
pub struct Unsettled {
    /// Each with its queue and its last tick. A queue's are in order.
    batches: Vec<(QueueId, Tick, Firsts)>,
    /// Of the batch that is being noted, and of all.
    current: Firsts,
    overall: Firsts,
}

impl Unseen {
    pub fn happening(self) -> Option<Happening> {
        match self {
            Self::Nothing => None,
            Self::Reads => Some(Happening::UnseenRead),
            Self::Writes => Some(Happening::UnseenWrite),
            Self::Anything => Some(Happening::Opaque),
        }
    }
}

impl Happening {
    fn rivals(self) -> &'static [Self] {
        use Happening::*;
        match self {
            AnyCommand => &[Opaque],
            ExposedRead => &[UnseenWrite],
            ExposedWrite => &[UnseenRead, UnseenWrite],
            UnseenRead => &[ExposedWrite, UnseenWrite],
            UnseenWrite => &[ExposedRead, ExposedWrite, UnseenRead, UnseenWrite],
            Opaque => &[AnyCommand],
            EventUse => &[EventReset],
            EventReset => &[EventUse],
        }
    }
}

/// Whether the host knows all that a queue did up to `tick` to have reached `level`.
pub fn has_waited(host: &Clock, level: Level, queue: QueueId, tick: Tick) -> bool {
    let mark =
        Mark { sequence: Sequence::Queue(queue), pairs: StageAccessSet::first_scope(Stages::ALL_COMMANDS), tick };
    host.covers(level, mark)
}

impl Default for Unsettled {
    fn default() -> Self {
        Self { batches: Vec::new(), current: NEVER, overall: NEVER }
    }
}

impl Unsettled {
    /// Returns the first entry that lies after a rival, or `EntryNumber::MAX`.
    pub fn note(&mut self, happening: Happening, next_entry: EntryNumber) -> EntryNumber {
        let after_rival = happening.rivals().iter().map(|&rival| self.overall[rival as usize]).min();
        for firsts in [&mut self.current, &mut self.overall] {
            firsts[happening as usize] = next_entry.min(firsts[happening as usize]);
        }
        after_rival.unwrap_or(EntryNumber::MAX)
    }

    /// A resource that is being exposed was last used at `tick`, and may have been used by any batch before that.
    pub fn note_late_exposure(&mut self, tick: Tick) {
        for (_, _, firsts) in self.batches.iter_mut().take_while(|batch| batch.1 <= tick) {
            for happening in [Happening::ExposedRead, Happening::ExposedWrite] {
                firsts[happening as usize] = firsts[Happening::AnyCommand as usize];
            }
        }
        self.sum_up();
    }

    pub fn end_batch(&mut self, queue: QueueId, tick: Tick) {
        const MOST_BATCHES: usize = 256;
        self.batches.push((queue, tick, std::mem::replace(&mut self.current, NEVER)));
        // Where the host never waits, the oldest is merged into its queue's next.
        if self.batches.len() > MOST_BATCHES {
            let pair = |(place, batch): (usize, &(QueueId, _, _))| {
                Some((place, place + 1 + self.batches[place + 1..].iter().position(|next| next.0 == batch.0)?))
            };
            if let Some((older, next)) = self.batches.iter().enumerate().find_map(pair) {
                self.batches[next].2 = earliest(self.batches[next].2, self.batches[older].2);
                self.batches.remove(older);
            }
        }
    }

    pub fn forget_settled(&mut self, host: &Clock) {
        self.batches.retain(|&(queue, tick, _)| !has_waited(host, Level::Unaided, queue, tick));
        self.sum_up();
    }

    fn sum_up(&mut self) {
        self.overall = self.batches.iter().map(|batch| batch.2).fold(self.current, earliest);
    }
}

fn earliest(one: Firsts, other: Firsts) -> Firsts {
    std::array::from_fn(|kind| one[kind].min(other[kind]))
}
