//! On Windows, synclab joins a job object before it starts the program, so the job holds all that the program starts.

use crate::error::Result;
use crate::recording::format::Ending;
use crate::recording::launch::layer::UnpackedLayer;
use crate::recording::launch::signals::EndRequest;
use rustc_hash::FxHashSet;
use std::process::Child;
use win32job::{ExtendedLimitInfo, Job};
use winsafe::guard::CloseHandleGuard;
use winsafe::{HPROCESS, co};

/// A process that has not ended.
pub struct JobMember {
    pub id: u32,
    pub name: String,
    /// No other process gets the id while this is open.
    handle: CloseHandleGuard<HPROCESS>,
}

impl JobMember {
    fn open(id: u32) -> Option<Self> {
        let rights = co::PROCESS::QUERY_LIMITED_INFORMATION | co::PROCESS::TERMINATE | co::PROCESS::SYNCHRONIZE;
        let handle = HPROCESS::OpenProcess(rights, false, id).ok()?;
        let path = handle.QueryFullProcessImageName(co::PROCESS_NAME::WIN32).unwrap_or_default();
        let name = path.rsplit('\\').next().unwrap_or_default().into();
        (handle.WaitForSingleObject(Some(0)) == Ok(co::WAIT::TIMEOUT)).then_some(Self { id, name, handle })
    }
}

/// The program and all that it has started.
pub struct ProcessJob {
    program: Child,
    /// Absent if synclab is in a job that allows no other. Only the program itself is known then.
    job: Option<Job>,
}

impl ProcessJob {
    pub fn start(start_program: impl FnOnce() -> Result<Child>, _layer: &UnpackedLayer) -> Result<Self> {
        // Otherwise a program that asks to start a process outside any job would fail.
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_breakaway_ok()).ok();
        let job = job.filter(|job| job.assign_current_process().is_ok());
        Ok(Self { program: start_program()?, job })
    }

    /// How the program itself ended, if it has.
    pub fn ending(&mut self) -> Option<Ending> {
        self.program.try_wait().ok()??.code().map(Ending::Exited)
    }

    pub fn live(&mut self, _recorded: &FxHashSet<u32>) -> Vec<JobMember> {
        let ids = self.job.iter().flat_map(|job| job.query_process_id_list().unwrap_or_default());
        let others = ids.filter_map(|id| u32::try_from(id).ok()).filter(|&id| id != std::process::id());
        others.filter_map(JobMember::open).collect()
    }

    pub fn is_recorded(&self, process: &JobMember, recorded: &FxHashSet<u32>) -> bool {
        recorded.contains(&process.id)
    }

    /// Windows has no signal that asks. The console has passed Ctrl-C on by itself, and any other request terminates.
    pub fn signal(&mut self, request: EndRequest, recorded: &FxHashSet<u32>) {
        if !request.has_reached_group {
            // These fail if the process has just ended. The program goes first, lest it start another.
            let _ = self.program.kill();
            self.live(recorded).iter().for_each(|process| _ = process.handle.TerminateProcess(1));
        }
    }
}
