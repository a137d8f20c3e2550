//! Encodes entries, and appends them to the recording as chunks.

use crate::format::{ChunkHeader, Record, RecordEntry};
use crate::frames::FrameCounter;
use serde::Serialize;
use std::fs::File;
use std::io::{self, Write};

const FULL_BYTES: usize = 1 << 20;

/// The chunk that a process is filling.
pub struct Output {
    file: File,
    process: u64,
    /// Room for the header, and then the entries.
    chunk: Vec<u8>,
    pub frames: FrameCounter,
}

struct Appender<'a>(&'a mut Vec<u8>);

impl postcard::ser_flavors::Flavor for Appender<'_> {
    type Output = ();

    #[inline(always)]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    /// These are numbers of a few bytes, for which a call of `memcpy` costs more than a loop.
    #[inline(always)]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        bytes.iter().try_for_each(|&byte| self.try_push(byte))
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}

pub fn encode(value: &impl Serialize, bytes: &mut Vec<u8>) {
    postcard::serialize_with_flavor(value, Appender(bytes)).expect("every sequence in the format knows its length");
}

impl Output {
    pub fn new(file: File, process: u64) -> Self {
        Self { file, process, chunk: vec![0; ChunkHeader::BYTES], frames: FrameCounter::default() }
    }

    pub fn push(&mut self, device: u32, record: Record) {
        self.frames.note(&record);
        let Record::Calls { handle, calls } = record else {
            return encode(&RecordEntry { device, record }, &mut self.chunk);
        };
        // serde would take these, most of a recording, byte by byte. They come last, after their length.
        encode(&RecordEntry { device, record: Record::Calls { handle, calls: &[] } }, &mut self.chunk);
        self.chunk.pop();
        encode(&calls.len(), &mut self.chunk);
        self.chunk.extend_from_slice(calls);
    }

    pub fn is_full(&self) -> bool {
        self.chunk.len() > FULL_BYTES
    }

    /// One call writes the chunk, so that those of other processes cannot get into it.
    pub fn flush(&mut self) -> io::Result<()> {
        let (header, entries) = self.chunk.split_at_mut(ChunkHeader::BYTES);
        if entries.is_empty() {
            return Ok(());
        }
        header.copy_from_slice(&ChunkHeader::of(self.process, entries).to_bytes());
        let written = self.file.write_all(&self.chunk);
        self.chunk.truncate(ChunkHeader::BYTES);
        written
    }
}
