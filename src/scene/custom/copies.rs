//! A config's copy passes: uploads from the host, copies between resources, and read-backs.

use super::instance::{InstanceUse, PassInstance};
use crate::gpu::copies::{CopyCommand, CopyEnd, Portion};
use crate::gpu::memory::{MemoryLocation, Shape};
use crate::gpu::stamps::Stamp;
use crate::gpu::work::{Job, Work};
use crate::scene::frame::{Frame, Origin};
use crate::sync::plan::{QueueKind, Range, ResourceId};
use crate::sync::usage::Usage;

const BYTES_PER_WORK: u64 = 1024;
/// Calibration stops here, where a longer copy would only fill the memory.
const MAX_CALIBRATED_FILLER: u64 = 1 << 30;
/// Stands in for a buffer of the host while its size is worked out.
const ENDLESS: CopyEnd =
    (Shape::Buffer { size: u64::MAX, location: MemoryLocation::Host }, Range::Bytes { offset: 0, size: u64::MAX });

/// Pairs the pass's sources with its destinations. An end that it does not name is a buffer of the host.
pub fn add_commands(frame: &mut Frame, instance: &mut PassInstance) {
    let pass = instance.pass;
    let places = |usage| Vec::from_iter((0..instance.uses.len()).filter(|&place| instance.uses[place].usage == usage));
    let (sources, targets) = (places(Usage::CopySource), places(Usage::CopyDestination));
    let mut left = pass.bytes.or(pass.work.map(|work| u64::from(work) * BYTES_PER_WORK));
    for number in 0..sources.len().max(targets.len()) {
        let named = [sources.get(number).or(sources.first()).copied(), targets.get(number).copied()];
        let ends = named.map(|place| place.map(|place| instance.uses[place]));
        let (portion, stamp) = portion(frame, ends, left.unwrap_or(u64::MAX));
        let pieces = portion.pieces(ends.map(|end| end.map_or(ENDLESS, |end| end.end(frame))));
        left = left.map(|left| left.saturating_sub(pieces.iter().map(|piece| piece.bytes).sum()));
        let longest = pieces.iter().map(|piece| piece.bytes).max().unwrap_or(0).max(portion.tag_stride);
        let [from, to] = [0, 1].map(|side| {
            named[side].unwrap_or_else(|| {
                let label = instance.private_resource("staging", number);
                let buffer = frame.buffer_in(MemoryLocation::Host, label, portion.skipped(u8::MAX) + longest);
                frame.declared(buffer).origin = stamp.clone().map_or(Origin::Passes, Origin::Stamped);
                add_use(instance, InstanceUse::new([buffer.copy_source(), buffer.copy_destination()][side]))
            })
        });
        instance.copies.push(CopyCommand { ends: [from, to], portion });
    }

    // What the pass's resources cannot take of its amount goes the same way, between buffers of its own.
    let left = if pass.bytes.is_some() { left } else { left.map(|left| left.min(MAX_CALIBRATED_FILLER)) };
    let least = if instance.copies.is_empty() { BYTES_PER_WORK } else { 0 };
    let bytes = left.unwrap_or(least).next_multiple_of(4);
    if bytes > 0 {
        let is_on_host = [sources.is_empty(), targets.is_empty() && !sources.is_empty()];
        let ends = [0, 1].map(|side| {
            let location = if is_on_host[side] { MemoryLocation::Host } else { MemoryLocation::Device };
            let buffer = frame.buffer_in(location, instance.private_resource("filler", side), bytes);
            add_use(instance, InstanceUse::new([buffer.copy_source(), buffer.copy_destination()][side]))
        });
        instance.copies.push(CopyCommand { ends, portion: Portion::WHOLE });
    }
}

fn add_use(instance: &mut PassInstance, used: InstanceUse) -> usize {
    instance.uses.push(used);
    instance.uses.len() - 1
}

/// How to copy about `wanted` bytes, and for an upload the stamp that its staging buffer must hold.
fn portion(frame: &Frame, [from, to]: [Option<InstanceUse>; 2], wanted: u64) -> (Portion, Option<Stamp>) {
    let header = to.and_then(|to| match &frame.resources[to.region.resource].origin {
        Origin::Stamped(header) => Some(header.clone()),
        _ => None,
    });
    let header_bytes = header.as_ref().map_or(0, Stamp::size);
    let [from_format, to_format] = [from, to].map(|end| end?.format(frame));
    let stamp = header.or(to_format.map(|it| Stamp::Texels(it.format))).filter(|_| from.is_none());
    let portion = Portion {
        most_bytes: match to_format {
            Some(format) if format.is_depth() => u64::MAX,
            _ => wanted.max(header_bytes).max(1),
        },
        // Texels are no valid indices or commands, so they go after the header.
        buffer_offset: from_format.map_or(0, |format| header_bytes.next_multiple_of(4 * format.block_bytes())),
        tag_stride: stamp.as_ref().map_or(0, Stamp::size),
    };
    (portion, stamp)
}

pub fn declare(frame: &mut Frame, instance: PassInstance) {
    let pieces = |copy: &CopyCommand| copy.portion.pieces(copy.ends.map(|end| instance.uses[end].end(frame)));
    let bytes: u64 = instance.copies.iter().flat_map(pieces).map(|piece| piece.bytes).sum();
    // No shader reads the arguments. They tell variants apart that differ only in how much they copy.
    let mut builder = frame.pass(instance.label, Work::Transfer).arguments(&[bytes as u32, (bytes >> 32) as u32]);
    builder.job().task.uses = instance.uses.iter().map(|used| (used.region, used.usage)).collect();
    builder.job().copies = instance.copies;
    if frame.jobs.last().is_some_and(|job| least_queue(frame, job) == QueueKind::Transfer) {
        for used in &instance.uses {
            if let Shape::Image(image) = &mut frame.resources[used.region.resource].description.shape {
                image.meets_transfer_queue = true;
            }
        }
    }
}

/// The simplest kind of queue on which this device can run a job, and time it.
pub fn least_queue(frame: &Frame, job: &Job) -> QueueKind {
    let shape_of = |resource: ResourceId| frame.resources[resource].description.shape;
    let least_timed = if frame.device.transfer_timestamps { QueueKind::Transfer } else { QueueKind::Compute };
    match job.work {
        Work::Copy | Work::Transfer => {
            job.least_copy_queue(shape_of, frame.device.transfer_granularity).max(least_timed)
        }
        Work::Dispatch { .. } | Work::PerPixel { .. } => QueueKind::Compute,
        Work::Draw { .. } | Work::Clear(_) | Work::Overlay => QueueKind::Graphics,
    }
}
