//! A first pass through a recording, for what the decoder needs to know ahead of time.
//!
//! Most of what a game reads is textures and meshes that nothing will ever write again. Knowing that, the decoder can
//! leave those reads out.

use super::allocations::Allocations;
use super::call_sites::CallSites;
use super::file::{self, ChunkReader};
use super::format::{BarrierTarget, CommandCall, Ending, RawHandle, Record, TransferCall};
use crate::error::Result;
use ash::vk::ObjectType;
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::path::Path;

/// A process, and one of its devices.
pub type DeviceKey = (u64, u32);

/// For each buffer or image, the number of the last entry that may write it by a transfer, a transition or an alias.
/// Entries count from 1.
pub type LastWrites = FxHashMap<RawHandle, u64>;

/// The last write of a resource that ever shares its memory.
pub const ALIASED: u64 = u64::MAX;

/// What the whole of a recording holds.
#[derive(Default)]
pub struct Survey {
    pub command: Vec<String>,
    pub skip: u64,
    pub frames: Option<u64>,
    /// Absent if synclab did not live to see it.
    pub ending: Option<Ending>,
    pub is_cut_short: bool,
    /// How much of the file was surveyed, in case it still grows.
    pub bytes: u64,
    pub call_sites: CallSites,
    pub last_writes: FxHashMap<DeviceKey, LastWrites>,
}

/// What the survey follows of one device.
#[derive(Default)]
struct SurveyedDevice {
    last_writes: LastWrites,
    /// What each command buffer may write, and the secondary ones that it executes.
    command_buffers: FxHashMap<RawHandle, [Vec<RawHandle>; 2]>,
    allocations: Allocations<RawHandle>,
    bindings: FxHashMap<RawHandle, (RawHandle, Range<u64>)>,
}

impl Survey {
    pub fn of(path: &Path) -> Result<Self> {
        let (mut reader, mut survey, mut number) = (ChunkReader::open(path)?, Self::default(), 0);
        let mut devices = FxHashMap::<DeviceKey, SurveyedDevice>::default();
        while let Some(chunk) = reader.next_chunk()? {
            for entry in chunk.entries() {
                let entry = entry?;
                number += 1;
                survey.call_sites.note(chunk.process, &entry.record);
                match entry.record {
                    Record::Session { command, skip, frames } => {
                        (survey.command, survey.skip, survey.frames) = (command, skip, frames)
                    }
                    Record::Ended(ending) => survey.ending = Some(ending),
                    record => {
                        let device = devices.entry((chunk.process, entry.device)).or_default();
                        device.note(&record, number).map_err(|_| chunk.unknown_call())?;
                    }
                }
            }
        }
        let last_writes = devices.into_iter().map(|(key, device)| (key, device.last_writes)).collect();
        Ok(Self { is_cut_short: reader.is_cut_short, bytes: reader.position(), last_writes, ..survey })
    }
}

impl SurveyedDevice {
    fn note(&mut self, record: &Record, number: u64) -> postcard::Result<()> {
        match *record {
            Record::Calls { handle, calls } => {
                let lists = self.command_buffers.entry(handle).or_default();
                lists.iter_mut().for_each(Vec::clear);
                for call in file::calls(calls) {
                    list_call(&call?, lists);
                }
            }
            Record::Submit { ref batches, .. } => {
                let mut handles: Vec<_> = batches.iter().flat_map(|batch| batch.command_buffers.clone()).collect();
                for _ in 0..file::DEEPEST_EXECUTION {
                    handles.sort_unstable();
                    handles.dedup();
                    for [written, executed] in
                        std::mem::take(&mut handles).iter().filter_map(|it| self.command_buffers.get(it))
                    {
                        written.iter().for_each(|&resource| {
                            _ = self
                                .last_writes
                                .entry(resource)
                                .and_modify(|last| *last = number.max(*last))
                                .or_insert(number)
                        });
                        handles.extend(executed);
                    }
                }
            }
            Record::BindMemory { handle, memory, offset, size, .. } => {
                let bytes = offset..offset.saturating_add(size);
                let others = self.allocations.bind(memory, bytes.clone(), handle);
                self.bindings.insert(handle, (memory, bytes));
                let own = (!others.is_empty()).then_some(handle);
                self.last_writes.extend(others.into_iter().chain(own).map(|aliased| (aliased, ALIASED)));
            }
            Record::Destroy { kind, handle } => match ObjectType::from_raw(kind) {
                ObjectType::COMMAND_BUFFER => drop(self.command_buffers.remove(&handle)),
                ObjectType::DEVICE_MEMORY => self.allocations.free(handle),
                ObjectType::BUFFER | ObjectType::IMAGE => {
                    self.bindings
                        .remove(&handle)
                        .inspect(|(memory, bytes)| self.allocations.unbind(*memory, bytes, handle));
                }
                _ => {}
            },
            _ => {}
        }
        Ok(())
    }
}

fn list_call(call: &CommandCall, [written, executed]: &mut [Vec<RawHandle>; 2]) {
    match call {
        CommandCall::Execute { command_buffers } => executed.extend(command_buffers),
        CommandCall::Transfer { transfer, .. } => written.push(match *transfer {
            TransferCall::CopyBuffer { dst: handle, .. }
            | TransferCall::CopyBufferToImage { image: (handle, _), .. }
            | TransferCall::CopyImageToBuffer { buffer: handle, .. }
            | TransferCall::CopyImage { dst: (handle, _), .. }
            | TransferCall::BlitImage { dst: (handle, _), .. }
            | TransferCall::ResolveImage { dst: (handle, _), .. }
            | TransferCall::FillBuffer { buffer: handle, .. }
            | TransferCall::UpdateBuffer { buffer: handle, .. }
            | TransferCall::ClearImage { image: (handle, _), .. }
            | TransferCall::CopyQueryResults { buffer: handle, .. } => handle,
        }),
        CommandCall::Barrier { dependency, .. } | CommandCall::WaitEvents { dependency, .. } => {
            written.extend(dependency.entries.iter().filter_map(|entry| match entry.target {
                BarrierTarget::Buffer { buffer, families: [src, dst], .. } => (src != dst).then_some(buffer),
                BarrierTarget::Image { image, .. } => Some(image),
                BarrierTarget::Global => None,
            }))
        }
        _ => {}
    }
}
