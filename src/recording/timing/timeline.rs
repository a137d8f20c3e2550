//! When each submit and pass of a recorded device ran.

use super::uses::PassUses;
use crate::measure::distribution::median;
use crate::measure::span::{Span, covered};
use crate::measure::trace::{self, QueueSlice};
use crate::recording::format::{PassWork, UntimedCause};
use crate::sync::plan::{Name, QueueId, QueueKind, Queues};
use ash::vk::QueueFlags;
use index_vec::IndexVec;
use std::io::{self, Write};
use std::rc::Rc;

const LABEL_JOINT: &str = " / ";

/// The judged frames of one device.
#[derive(Debug)]
pub struct RecordedTimeline {
    pub device: String,
    /// The `VkQueueFlags` of each of the device's families, whether or not the program used it.
    pub families: Vec<u32>,
    pub queues: Queues,
    pub frames: Vec<TimedFrame>,
    /// The signature of the frames that the program has settled into.
    pub typical: u64,
    /// What each pass touches, in some typical frames that follow each other.
    pub steady_uses: Vec<Rc<[PassUses]>>,
}

/// One frame's work.
#[derive(Debug, Default)]
pub struct TimedFrame {
    pub number: u64,
    /// Equal for frames that have the same passes on the same queues.
    pub signature: u64,
    pub timestamps: usize,
    /// Each from its first timestamp to its last.
    pub batches: Vec<(QueueId, Span)>,
    pub passes: Vec<TimedPass>,
}

/// One pass, with the barriers that lead up to it.
#[derive(Clone, Debug)]
pub struct TimedPass {
    pub name: Name,
    pub queue: QueueId,
    pub work: PassWork,
    /// No cause is given if only its command buffer's ends were to be timed.
    pub span: Result<Span, Option<UntimedCause>>,
}

/// Whether a pass's name is the program's own, and not just that of a command.
pub fn is_label(name: &str) -> bool {
    !name.starts_with("vkCmd")
}

impl TimedFrame {
    /// How long at least one queue was working on it.
    pub fn gpu_ms(&self) -> f64 {
        covered(self.batches.iter().map(|batch| batch.1))
    }

    pub fn is_timed_at_ends(&self) -> bool {
        self.passes.iter().any(|pass| pass.span == Err(None))
    }

    /// Its passes, without the labels that enclose the whole frame.
    fn plainly_named(&self) -> impl Iterator<Item = TimedPass> {
        let outer_labels =
            |pass: &'_ TimedPass| Vec::from_iter(pass.name.rsplit(LABEL_JOINT).skip(1).map(String::from));
        let mut labelled = self.passes.iter().filter(|pass| is_label(&pass.name)).map(outer_labels);
        let [mut enclosing, of_last] = [labelled.next(), labelled.next_back()].map(Option::unwrap_or_default);
        enclosing.retain(|label| of_last.contains(label));
        self.passes.iter().map(move |pass| {
            let labels: Vec<_> = pass.name.split(LABEL_JOINT).collect();
            let outer =
                labels.iter().take(labels.len() - 1).take_while(|label| enclosing.iter().any(|it| it == *label));
            TimedPass { name: labels[outer.count()..].join(LABEL_JOINT).into(), ..pass.clone() }
        })
    }

    fn is_whole(&self) -> bool {
        !self.batches.is_empty() && self.passes.iter().all(|pass| pass.span != Err(Some(UntimedCause::NotCollected)))
    }
}

impl RecordedTimeline {
    pub fn pass_count(&self) -> usize {
        self.frames.iter().map(|frame| frame.passes.len()).sum()
    }

    /// Whether the device is known to have a queue of this kind beside its graphics queue.
    pub fn has_second_queue(&self, kind: QueueKind) -> bool {
        let families = || self.families.iter().map(|&flags| QueueFlags::from_raw(flags));
        if kind == QueueKind::Transfer {
            let incidental = QueueFlags::SPARSE_BINDING | QueueFlags::PROTECTED;
            return families().any(|flags| flags & !incidental == QueueFlags::TRANSFER);
        }
        // A recording does not say how many queues a family has, only which ones the program took.
        families().filter(|flags| flags.contains(QueueFlags::COMPUTE)).count() != 1
            || self.queues.iter().filter(|queue| queue.kind >= QueueKind::Compute).count() > 1
    }

    /// Those whose timestamps all arrived.
    pub fn typical_frames(&self) -> impl Iterator<Item = &TimedFrame> + Clone {
        self.frames.iter().filter(|frame| frame.signature == self.typical && frame.is_whole())
    }

    /// The passes of the last typical frame, each with its median time in all of them.
    pub fn typical_passes(&self) -> Vec<(TimedPass, Option<f64>)> {
        let frames: Vec<_> = self.typical_frames().collect();
        let ms = |place: usize| median(frames.iter().filter_map(|it| Some(it.passes.get(place)?.span.ok()?.length())));
        frames
            .last()
            .into_iter()
            .flat_map(|frame| frame.plainly_named())
            .zip(0..)
            .map(|(pass, at)| (pass, ms(at)))
            .collect()
    }

    pub fn write_trace(&self, out: &mut dyn Write) -> io::Result<()> {
        // The trace adds the word itself.
        let names = &IndexVec::<QueueId, _>::from_iter(self.queues.iter().map(|it| it.name.replace(" queue", "")));
        let slices = self.frames.iter().flat_map(|frame| {
            let slice = move |queue: QueueId, name, span, is_pass| QueueSlice {
                queue,
                queue_name: &names[queue],
                name,
                span,
                frame: frame.number,
                is_pass,
            };
            let batches = frame.batches.iter().zip(1..).map(move |(&(queue, span), place)| {
                slice(queue, format!("frame {} submit {place}", frame.number), span, false)
            });
            let passes = frame.plainly_named();
            batches.chain(passes.filter_map(move |it| Some(slice(it.queue, it.name.to_string(), it.span.ok()?, true))))
        });
        trace::write_slices(slices, &self.device, out)
    }
}
