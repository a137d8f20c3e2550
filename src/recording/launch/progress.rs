//! Follows a recording while it grows.

use crate::error::{Error, Result};
use crate::recording::call_sites::CallSites;
use crate::recording::file::ChunkReader;
use crate::recording::format::Record;
use crate::recording::frames::FrameCounter;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::Path;

/// So much is read at a time, so that a program that writes fast cannot keep a signal waiting.
const BYTES_AT_A_TIME: u64 = 1 << 20;

/// What a recording has shown so far.
pub struct RecordingProgress {
    reader: ChunkReader,
    counters: FxHashMap<u64, FrameCounter>,
    /// The frames of the process that has ended the most.
    pub most_frames: u64,
    /// The system's ids of the processes that have loaded the layer.
    pub process_ids: FxHashSet<u32>,
    pub has_device: bool,
    pub call_sites: CallSites,
    /// Nothing is read beyond it.
    pub damage: Option<Error>,
}

impl RecordingProgress {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self {
            reader: ChunkReader::open(path)?,
            counters: FxHashMap::default(),
            most_frames: 0,
            process_ids: FxHashSet::default(),
            has_device: false,
            call_sites: CallSites::default(),
            damage: None,
        })
    }

    /// Where the whole chunks that have been read end.
    pub fn position(&self) -> u64 {
        self.reader.position()
    }

    /// Reads some of what is new. Returns whether there may be more.
    pub fn read_on(&mut self) -> bool {
        let enough = self.position() + BYTES_AT_A_TIME;
        while self.damage.is_none() && self.position() < enough {
            match self.read_chunk() {
                Ok(true) => {}
                Ok(false) => return false,
                Err(damage) => self.damage = Some(damage),
            }
        }
        self.damage.is_none()
    }

    fn read_chunk(&mut self) -> Result<bool> {
        let Some(chunk) = self.reader.next_chunk()? else { return Ok(false) };
        let counter = self.counters.entry(chunk.process).or_default();
        for entry in chunk.entries() {
            let record = entry?.record;
            counter.note(&record);
            self.call_sites.note(chunk.process, &record);
            match record {
                Record::Process { id, .. } => drop(self.process_ids.insert(id)),
                Record::Device(_) => self.has_device = true,
                _ => {}
            }
        }
        self.most_frames = self.most_frames.max(counter.ended);
        Ok(true)
    }
}
