//! Talking to the terminal: results on standard output, and all else on standard error.
//!
//! All that a command says passes through here, where control characters from users' text are made visible.

use crate::error::{Error, Result};
use crate::spelling::{one_line, visible};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::fmt::Display;
use std::io::{ErrorKind, Write};

const PROGRESS_STEPS: f64 = 1000.0;

/// How a command ended, if it did not fail.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Clean,
    /// A hazard, a wrong tag or a validation error.
    Finding,
}

impl Outcome {
    pub fn clean_if(all_is_well: bool) -> Self {
        if all_is_well { Self::Clean } else { Self::Finding }
    }
}

/// A reader that has gone away, as `head` does, is no failure.
pub fn print(text: impl Display) -> Result<()> {
    match writeln!(std::io::stdout(), "{}", visible(text.to_string().trim_end())) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(Error::Machine(format!("cannot print: {cause}"))),
        _ => Ok(()),
    }
}

pub fn warn(text: impl Display) {
    print_aside(format_args!("synclab: {text}"));
}

/// Prints on standard error.
pub fn print_aside(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "{}", visible(text.to_string().trim_end()));
}

/// For steps that were all taken, whatever became of the others. Returns the last failure, and tells of any before it.
pub fn last_failure(steps: impl IntoIterator<Item = Result<()>>) -> Result<()> {
    let mut failures: Vec<_> = steps.into_iter().filter_map(Result::err).collect();
    let last = failures.pop();
    failures.iter().for_each(warn);
    last.map_or(Ok(()), Err)
}

/// A progress bar. It shows only where standard error is a terminal, and clears itself when dropped.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(activity: &str) -> Self {
        let style = ProgressStyle::with_template("{bar:32} {percent:>3}% {elapsed:>3} {wide_msg}");
        let bar = ProgressBar::new(PROGRESS_STEPS as u64).with_style(style.expect("a valid template"));
        let progress = Self(bar.with_finish(ProgressFinish::AndClear));
        progress.0.enable_steady_tick(std::time::Duration::from_millis(250));
        progress.show(activity, 0.0);
        progress
    }

    /// `done` runs from 0 to 1.
    pub fn show(&self, activity: &str, done: f64) {
        let activity = one_line(activity);
        if self.0.message() != activity {
            self.0.set_message(activity);
        }
        self.0.set_position((done * PROGRESS_STEPS) as u64);
    }
}
