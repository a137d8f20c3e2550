//! The file of `--plans`.

use crate::error::Result;
use crate::files::{Draft, OutputFile};

/// A JSON list of plans, which goes to the disk as it grows. A failure is told at the end, so that the work goes on.
pub struct PlanList {
    file: OutputFile,
    /// From the first plan on: the list so far, or why it had to be given up.
    draft: Option<Result<Draft>>,
}

impl PlanList {
    pub fn new(file: OutputFile) -> Self {
        Self { file, draft: None }
    }

    pub fn push(&mut self, json: &str) {
        let (draft, separator) = self.draft.take().map_or_else(|| (self.file.draft(), '['), |draft| (draft, ','));
        self.draft = Some(draft.and_then(|draft| draft.append(|out| write!(out, "{separator}{json}"))));
    }

    pub fn commit(self) -> Result<()> {
        match self.draft {
            Some(draft) => draft?.append(|out| write!(out, "]"))?.commit(),
            None => self.file.replace(b"[]"),
        }
    }
}
