//! The format of a recording, which the layer writes and `synclab` reads. Both compile this one module.
//!
//! A file is [`MAGIC`], a version, and then chunks. Each process appends whole chunks, so several can share the file,
//! and one that dies leaves all that it had written. A chunk holds [`RecordEntry`] values in postcard's encoding.
//!
//! That encoding names nothing, so a released type never changes: new variants go at the end of their enum.
//! Vulkan's enums and masks are their raw numbers, and calls that have several spellings are written in one.

mod commands;
mod objects;
mod records;
mod timing;

pub use commands::*;
pub use objects::*;
pub use records::*;
pub use timing::*;

/// The first bytes of a recording. The version follows, as four bytes with the lowest first.
pub const MAGIC: &[u8; 12] = b"\x89synclab\r\n\x1a\n";
pub const VERSION: u32 = 1;
/// The variable that tells the layer which file to append to.
pub const FILE_VARIABLE: &str = "SYNCLAB_RECORDING";
pub const LAYER_NAME: &str = "VK_LAYER_SYNCLAB_record";
/// The layer that emulates a compute-only queue family.
pub const SPLIT_LAYER_NAME: &str = "VK_LAYER_SYNCLAB_split";
/// The variable that tells that layer to run its queue as late as Vulkan allows.
pub const LATE_VARIABLE: &str = "SYNCLAB_LATE_COMPUTE";
/// That layer ends a device's name with this, so whatever names the device says so.
pub const EMULATED_SUFFIX: &str = " + emulated compute queue";

/// A Vulkan handle. 0 is null.
pub type RawHandle = u64;
/// The [`Record::Stack`] of the call. 0 if it is not known.
pub type StackId = u32;

/// What comes ahead of a chunk's entries.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ChunkHeader {
    /// Tells one process's chunks from another's. `synclab`'s own have 0.
    pub process: u64,
    pub length: u32,
    pub checksum: u32,
}

impl ChunkHeader {
    pub const BYTES: usize = 20;

    pub fn of(process: u64, entries: &[u8]) -> Self {
        Self { process, length: entries.len() as u32, checksum: crc32fast::hash(entries) }
    }

    /// It ends in a checksum of its own, so that a damaged length is not taken for a file that was cut short.
    pub fn to_bytes(self) -> [u8; Self::BYTES] {
        let mut bytes = [0; Self::BYTES];
        bytes[..8].copy_from_slice(&self.process.to_le_bytes());
        bytes[8..12].copy_from_slice(&self.length.to_le_bytes());
        bytes[12..16].copy_from_slice(&self.checksum.to_le_bytes());
        let own = crc32fast::hash(&bytes[..16]);
        bytes[16..].copy_from_slice(&own.to_le_bytes());
        bytes
    }

    /// Absent if the bytes are damaged.
    pub fn from_bytes(bytes: [u8; Self::BYTES]) -> Option<Self> {
        let word = |at: usize| u32::from_le_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]]);
        let process = u64::from(word(0)) | u64::from(word(4)) << 32;
        Some(Self { process, length: word(8), checksum: word(12) }).filter(|header| header.to_bytes() == bytes)
    }
}
