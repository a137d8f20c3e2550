//! Runs a program under the layer, and finishes the recording that it leaves.

mod destination;
mod layer;
mod processes;
mod program;
mod progress;
mod signals;
mod supervisor;

use super::format::{Ending, FILE_VARIABLE, LAYER_NAME, Record, SPLIT_LAYER_NAME, TIME_VARIABLE};
use super::symbols;
use crate::error::{Error, Result};
use destination::Destination;
pub use layer::UnpackedLayer;
use processes::ProcessTree;
pub use program::ProgramToRecord;
use progress::RecordingProgress;
use signals::SignalWatch;
use std::ffi::OsString;
use std::path::Path;
use supervisor::Supervisor;

/// What to record, and where.
pub struct Launch<'a> {
    /// The program, and then its arguments.
    pub command: &'a [OsString],
    /// A name that the caller has tried, and that may be replaced. Without it the recording is temporary.
    pub out: Option<&'a Path>,
    pub skip: u64,
    pub frames: Option<u64>,
    /// The layer times the program's passes.
    pub is_timed: bool,
    /// A device with no compute-only family is given an emulated one.
    pub splits_queues: bool,
    /// The program's standard output goes to standard error.
    pub diverts_output: bool,
    /// Tells the user of a wait or a loss.
    pub warn: &'a dyn Fn(String),
}

/// A whole recording. If it is temporary, it lasts as long as this does.
pub struct FinishedRecording {
    destination: Destination,
    _signals: SignalWatch,
    _layer: UnpackedLayer,
}

impl FinishedRecording {
    pub fn path(&self) -> &Path {
        self.destination.path()
    }
}

impl Launch<'_> {
    /// Returns once the program and its recorded children have gone. It fails if none of them loaded the layer.
    pub fn record(&self) -> Result<FinishedRecording> {
        let program = ProgramToRecord::new(self.command);
        let mut signals = SignalWatch::new()?;
        let layer = UnpackedLayer::new()?;
        let command = self.command.iter().map(|word| word.to_string_lossy().into()).collect();
        let session = Record::Session { command, skip: self.skip, frames: self.frames };
        let mut destination = Destination::create(self.out, layer.folder(), session)?;
        let mut progress = RecordingProgress::open(destination.path())?;

        let mut variables =
            layer.variables(if self.splits_queues { &[LAYER_NAME, SPLIT_LAYER_NAME] } else { &[LAYER_NAME] });
        variables.push((FILE_VARIABLE, destination.path().into()));
        variables.push((TIME_VARIABLE, if self.is_timed { "1" } else { "" }.into()));
        let tree = ProcessTree::start(|| program.start(variables, self.diverts_output), &layer)?;
        let last_frame = self.frames.map(|frames| frames.saturating_add(self.skip));
        let ending =
            Supervisor { tree, progress: &mut progress, signals: &mut signals, warn: self.warn }.run(last_frame);
        signals.exit_at_the_next(layer.folder());

        // A process that is ended in the middle of a write leaves a torn chunk, which another may have written after.
        let may_be_torn = matches!(ending, Ending::EnoughFrames | Ending::Interrupted) && progress.damage.is_none();
        while progress.read_on() {}
        let damage = progress.damage.take().filter(|_| !may_be_torn);
        if progress.has_device || damage.is_some() {
            destination.keep()?;
        }
        if let Some(damage) = damage {
            return Err(damage);
        }
        if progress.process_ids.is_empty() {
            return Err(Error::Input(program.why_unrecorded(ending)));
        }
        if destination.cut_back(progress.position())? && matches!(ending, Ending::Exited(_)) {
            (self.warn)("the program's last calls were not written whole, and are left out; is the disk full?".into());
            destination.append([Record::Unwatched { function: "the calls that could not be written".into() }])?;
        }
        destination.append([Record::Ended(ending)])?;
        destination.append(symbols::resolve(progress.call_sites.own_returns()))?;
        Ok(FinishedRecording { destination, _signals: signals, _layer: layer })
    }
}
