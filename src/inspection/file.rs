//! What `synclab view` shows of a file.

use super::frame::InspectedFrame;
use super::recording;
use crate::error::{Error, Result};
use crate::files;
use crate::sync::file::PlanFile;
use crate::sync::plan::Plan;
use std::path::Path;
use std::sync::Arc;

/// The frames of a plan file, a config or a recording.
pub struct InspectedFile {
    /// One, or for a recording those that are worth looking at.
    pub frames: Vec<Arc<InspectedFrame>>,
    /// The place of the one to show first.
    pub first: usize,
    /// What kind of file it is, and what it leaves out.
    pub about: String,
    /// The whole frame was seen, so having no findings means that it is correct.
    pub is_complete: bool,
}

impl InspectedFile {
    pub fn of_plan_file(PlanFile { plan, lines }: PlanFile) -> Self {
        let about =
            if plan.once { "A plan file: a stream that runs once." } else { "A plan file: a frame that repeats." };
        Self::of_frame(InspectedFrame::of_plan(plan.into(), Some(lines)), about.into())
    }

    /// `strategy` says in words how the plan was made.
    pub fn of_config(plan: Arc<Plan>, strategy: &str) -> Self {
        let about = format!("A config, planned for a GPU with a compute and a transfer family: {strategy}.");
        Self::of_frame(InspectedFrame::of_plan(plan, None), about)
    }

    /// `wanted` is the number of a frame to show besides the others, and first.
    pub fn of_recording(path: &Path, wanted: Option<u64>) -> Result<Self> {
        let in_file = |cause| match cause {
            Error::Input(cause) if !cause.starts_with(&files::shown(path)) => {
                Error::Input(format!("{}: {cause}", files::shown(path)))
            }
            other => other,
        };
        let (frames, first, report) = recording::inspect(path, wanted).map_err(in_file)?;
        let about = format!("A recording: {}.\n{}", report.program, report.coverage);
        Ok(Self {
            frames: frames.into_iter().map(Arc::new).collect(),
            first,
            about,
            is_complete: report.coverage.complete,
        })
    }

    fn of_frame(frame: InspectedFrame, about: String) -> Self {
        Self { frames: vec![frame.into()], first: 0, about, is_complete: true }
    }
}
