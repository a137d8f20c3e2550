//! On Unix, the program's processes share synclab's process group, so the group cannot be signalled.
//!
//! Linux's /proc tells them apart: a process is the program's if its parent is, or if it bears the random name of the
//! layer's folder. Elsewhere only the program itself is known.

use crate::error::Result;
use crate::recording::format::Ending;
use crate::recording::launch::layer::UnpackedLayer;
use crate::recording::launch::signals::EndRequest;
use rustc_hash::FxHashSet;
use rustix::process::{Pid, Signal, getpgid, getpgrp, kill_process};
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};

/// A process that has not ended.
#[derive(Clone)]
pub struct LiveProcess {
    pub id: u32,
    pub name: String,
    parent: u32,
    /// With the id, this tells it from a later process that gets the same id.
    started_at: u64,
}

impl LiveProcess {
    fn read(id: u32) -> Option<Self> {
        let stat = String::from_utf8_lossy(&fs::read(format!("/proc/{id}/stat")).ok()?).into_owned();
        let (name, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
        // These are proc(5)'s fields from the third on.
        let fields: Vec<_> = rest.split_whitespace().collect();
        let (state, parent, threads, started_at) = (fields.first()?, fields.get(1)?, fields.get(17)?, fields.get(19)?);
        let process =
            Self { id, name: name.into(), parent: parent.parse().ok()?, started_at: started_at.parse().ok()? };
        // A process whose first thread has ended looks like a zombie while the others work on.
        (!["Z", "X"].contains(state) || !["0", "1"].contains(threads)).then_some(process)
    }

    fn mentions(&self, file: &str, mark: &str) -> bool {
        fs::read(format!("/proc/{}/{file}", self.id)).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(mark))
    }
}

/// The program and all that it has started.
pub struct ProcessTree {
    program: Child,
    ending: Option<Ending>,
    /// The name of the layer's folder, which is in the environment that the program passes on.
    mark: String,
    /// No process that is older can be the program's.
    started_at: u64,
    known: FxHashSet<(u32, u64)>,
}

impl ProcessTree {
    pub fn start(start_program: impl FnOnce() -> Result<Child>, layer: &UnpackedLayer) -> Result<Self> {
        let mark = layer.folder().file_name().unwrap_or_default().to_string_lossy().into();
        let started_at = LiveProcess::read(std::process::id()).map_or(0, |synclab| synclab.started_at);
        Ok(Self { program: start_program()?, ending: None, mark, started_at, known: FxHashSet::default() })
    }

    /// How the program itself ended, if it has.
    pub fn ending(&mut self) -> Option<Ending> {
        if self.ending.is_none() {
            // Waiting fails only if the system has reaped the program, as it does when SIGCHLD is ignored.
            self.ending = self.program.try_wait().map_or(Some(Ending::Exited(0)), |status| status.map(ending_of));
        }
        self.ending
    }

    /// Those that run now, parents before their children. `recorded` are the ids that the recording names.
    pub fn live(&mut self, recorded: &FxHashSet<u32>) -> Vec<LiveProcess> {
        let ids =
            fs::read_dir("/proc").into_iter().flatten().filter_map(|it| it.ok()?.file_name().to_str()?.parse().ok());
        let mut all: Vec<_> = ids.filter_map(LiveProcess::read).filter(|it| it.started_at >= self.started_at).collect();
        all.sort_by_key(|process| (process.started_at, process.id));
        let mut found = FxHashSet::from_iter(self.ending.is_none().then(|| self.program.id()));
        all.retain(|process| {
            let is_ours = found.contains(&process.id)
                || found.contains(&process.parent)
                || self.known.contains(&(process.id, process.started_at))
                || process.mentions("environ", &self.mark)
                // Some programs write their title over their environment.
                || recorded.contains(&process.id) && process.mentions("maps", &self.mark);
            found.extend(is_ours.then_some(process.id));
            is_ours
        });
        self.known = all.iter().map(|process| (process.id, process.started_at)).collect();
        all
    }

    /// Whether a process is being recorded. In a container, the recording knows it by another id.
    pub fn is_recorded(&self, process: &LiveProcess, recorded: &FxHashSet<u32>) -> bool {
        recorded.contains(&process.id) || process.mentions("maps", &self.mark)
    }

    /// A script gets it before its children do, so that it does not go on to its next command.
    pub fn signal(&mut self, request: EndRequest, recorded: &FxHashSet<u32>) {
        let program = self.ending().is_none().then(|| self.program.id());
        let others = self.live(recorded).into_iter().map(|process| process.id).filter(|id| Some(*id) != program);
        let signal = Signal::from_named_raw(request.signal).unwrap_or(Signal::TERM);
        for id in program.into_iter().chain(others).filter_map(|id| Pid::from_raw(id.try_into().ok()?)) {
            if !(request.has_reached_group && getpgid(Some(id)) == Ok(getpgrp())) {
                // It fails if the process has just ended, or has become another user's.
                let _ = kill_process(id, signal);
            }
        }
    }
}

fn ending_of(status: ExitStatus) -> Ending {
    status.signal().map_or(Ending::Exited(status.code().unwrap_or(-1)), Ending::Signalled)
}
