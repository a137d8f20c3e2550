//! Reads and appends the chunks of a recording.

use super::format::{ChunkHeader, CommandCall, MAGIC, Record, RecordEntry, VERSION};
use crate::error::{Error, Result};
use crate::files;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

const HEADER_BYTES: u64 = MAGIC.len() as u64 + 4;
/// How many levels of command buffers that execute each other are followed.
pub const DEEPEST_EXECUTION: usize = 8;

/// Reads a recording chunk by chunk, also while it grows.
pub struct ChunkReader {
    file: BufReader<File>,
    name: String,
    /// Where the next chunk begins.
    position: u64,
    entries: Vec<u8>,
    /// The file ends within a chunk, as it does if a writer was killed or the disk was full.
    pub is_cut_short: bool,
}

/// Some calls of one process.
pub struct RecordingChunk<'a> {
    pub process: u64,
    /// Where it begins in the file.
    pub position: u64,
    name: &'a str,
    entries: &'a [u8],
}

/// Whether a file begins as a recording does. What is not an ordinary file is not looked into, and is none.
pub fn is_recording(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *MAGIC
}

pub fn write_header(out: &mut dyn Write) -> io::Result<()> {
    out.write_all(&[&MAGIC[..], &VERSION.to_le_bytes()].concat())
}

/// Writes one chunk, in one call.
pub fn write_chunk<'a>(
    out: &mut dyn Write,
    process: u64,
    entries: impl IntoIterator<Item = (u32, Record<'a>)>,
) -> io::Result<()> {
    let encode = |bytes, (device, record)| postcard::to_extend(&RecordEntry { device, record }, bytes);
    let entries = entries.into_iter().try_fold(Vec::new(), encode).map_err(io::Error::other)?;
    out.write_all(&[&ChunkHeader::of(process, &entries).to_bytes()[..], &entries].concat())
}

/// The calls of a command buffer. They end at the first that cannot be read, which is an error.
pub fn calls(bytes: &[u8]) -> impl Iterator<Item = postcard::Result<CommandCall<'static>>> {
    values(bytes)
}

fn values<'a, T: serde::Deserialize<'a>>(mut bytes: &'a [u8]) -> impl Iterator<Item = postcard::Result<T>> {
    std::iter::from_fn(move || {
        let rest = Some(std::mem::take(&mut bytes)).filter(|rest| !rest.is_empty())?;
        Some(postcard::take_from_bytes(rest).map(|(value, later)| {
            bytes = later;
            value
        }))
    })
}

fn damaged(name: &str, position: u64, what: &str) -> Error {
    Error::Input(format!("{name}: the recording is damaged at byte {position}: {what}. Record the program again"))
}

impl ChunkReader {
    pub fn open(path: &Path) -> Result<Self> {
        let name = files::shown(path);
        let file = File::open(path).map_err(|cause| Error::Input(format!("cannot read {name}: {cause}")))?;
        let file = BufReader::with_capacity(1 << 16, file);
        let mut reader = Self { file, name, position: HEADER_BYTES, entries: Vec::new(), is_cut_short: false };
        let is_whole = reader.read(HEADER_BYTES)?;
        let name = &reader.name;
        match reader.entries.strip_prefix(MAGIC).map(|version| version.try_into().map(u32::from_le_bytes)) {
            Some(Ok(VERSION)) if is_whole => Ok(reader),
            Some(Ok(version)) => Err(Error::Input(format!(
                "{name}: the recording has format version {version}, and this synclab reads version {VERSION}"
            ))),
            Some(Err(_)) => Err(damaged(name, 0, "it ends within its header")),
            None => Err(Error::Input(format!("{name} is not a recording"))),
        }
    }

    /// Where the whole chunks that have been read end.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Absent at the end of the file. It can be asked again, once the file has grown.
    pub fn next_chunk(&mut self) -> Result<Option<RecordingChunk<'_>>> {
        let position = self.position;
        if std::mem::take(&mut self.is_cut_short) {
            self.file.seek(SeekFrom::Start(position)).map_err(|cause| self.unreadable(&cause))?;
        }
        if !self.read(ChunkHeader::BYTES as u64)? {
            self.is_cut_short = !self.entries.is_empty();
            return Ok(None);
        }
        let header = self.entries[..].try_into().ok().and_then(ChunkHeader::from_bytes);
        let header = header.ok_or_else(|| damaged(&self.name, position, "no chunk begins there"))?;
        if !self.read(header.length.into())? {
            self.is_cut_short = true;
            return Ok(None);
        }
        if ChunkHeader::of(header.process, &self.entries) != header {
            return Err(damaged(&self.name, position, "a chunk does not match its checksum"));
        }
        self.position += ChunkHeader::BYTES as u64 + u64::from(header.length);
        Ok(Some(RecordingChunk { process: header.process, position, name: &self.name, entries: &self.entries }))
    }

    /// Returns whether there were that many bytes.
    fn read(&mut self, bytes: u64) -> Result<bool> {
        self.entries.clear();
        let read = self.file.by_ref().take(bytes).read_to_end(&mut self.entries);
        Ok(read.map_err(|cause| self.unreadable(&cause))? as u64 == bytes)
    }

    fn unreadable(&self, cause: &io::Error) -> Error {
        Error::Input(format!("cannot read {}: {cause}", self.name))
    }
}

impl<'a> RecordingChunk<'a> {
    pub fn entries(&self) -> impl Iterator<Item = Result<RecordEntry<'a>>> {
        values(self.entries).map(|entry| entry.map_err(|_| self.unknown_call()))
    }

    /// The error for bytes that match their checksum, and still mean nothing.
    pub fn unknown_call(&self) -> Error {
        damaged(self.name, self.position, "it holds a call that this synclab cannot read")
    }
}
