//! Where a recorded program's frames end.

use super::format::Record;
use ash::vk::ObjectType;

/// Counts the frames of one process.
///
/// A frame ends at a present or a `VkFrameBoundaryEXT`. In a process that has neither a surface nor such boundaries, it
/// ends when the host waits for the device after having submitted something.
#[derive(Debug, Default)]
pub struct FrameCounter {
    pub ended: u64,
    marks_its_frames: bool,
    /// A compute program may make one only to ask about it, and then destroy it.
    has_surface: bool,
    has_submitted: bool,
}

impl FrameCounter {
    pub fn note(&mut self, record: &Record) {
        let ends = match record {
            Record::Surface => return self.has_surface = true,
            Record::Destroy { kind, .. } if *kind == ObjectType::SURFACE_KHR.as_raw() => {
                return self.has_surface = false;
            }
            Record::Swapchain { .. } => return self.marks_its_frames = true,
            Record::Present { .. } | Record::Submit { ends_frame: true, .. } => {
                self.marks_its_frames = true;
                true
            }
            Record::Submit { batches, .. } => {
                return self.has_submitted |= batches.iter().any(|batch| !batch.command_buffers.is_empty());
            }
            Record::Waited { .. } => self.has_submitted && !self.marks_its_frames && !self.has_surface,
            _ => false,
        };
        if ends {
            self.ended += 1;
            self.has_submitted = false;
        }
    }
}
