//! Gives the answer log what it needs of the machine: the GPU for its errands, and a file for its results.

use super::worker::Worker;
use crate::answers::{AnswerLog, Ask, ErrandResult, InquiryId, LabMoment, SceneRequest};
use crate::engine::Engine;
use crate::engine::isolated::IsolatedTiming;
use crate::error::{Error, Result};
use crate::files::{self, OutputFile};
use crate::gpu::info::Capabilities;
use crate::settings::{DECLARATIONS, Declaration, Group, Settings};
use std::path::PathBuf;

/// The log, with the errand that it waits for or has given up on.
#[derive(Default)]
pub struct Answering {
    pub log: AnswerLog,
    /// The passes' isolated times, with the settings that they were measured under.
    pub isolated: Option<(Settings, IsolatedTiming)>,
    worker: Option<Worker>,
    seconds: f64,
}

impl Answering {
    pub fn moment<'a>(&self, engine: &'a Engine) -> LabMoment<'a> {
        LabMoment {
            settings: engine.settings(),
            edits: engine.edits(),
            device: engine.device().capabilities(),
            timeline: engine.timeline(),
            frames: engine.frames(),
            seconds: self.seconds,
        }
    }

    /// Ends the errand, and keeps what was measured on `device`.
    pub fn for_other_queues(self, device: &Capabilities) -> Self {
        Self { log: self.log.for_other_queues(device), ..Self::default() }
    }

    pub fn ask(&mut self, ask: Ask, engine: &Engine) -> Result<()> {
        self.log.ask(ask, self.moment(engine))
    }

    /// Takes the errand a little further. Returns a scene once it is ready to be entered.
    pub fn advance(&mut self, seconds: f64, engine: &mut Engine) -> Option<SceneRequest> {
        self.seconds = seconds;
        self.isolated.take_if(|(measured, _)| !is_same_workload(measured, engine.settings()));
        self.log.follow(self.moment(engine));
        match self.work(engine) {
            Ok(None) => {}
            Ok(Some(ErrandResult::Calibrated(request))) => return Some(*request),
            Ok(Some(ErrandResult::Measured(results))) => {
                self.log.take_results(*results, engine.device().capabilities())
            }
            Ok(Some(ErrandResult::Isolated(settings, times))) => {
                self.isolated = Some((*settings, times));
                self.log.withdraw();
            }
            Err(failure) => self.log.take_failure(&failure),
        }
        None
    }

    fn work(&mut self, engine: &mut Engine) -> Result<Option<ErrandResult>> {
        let Some(worker) = &mut self.worker else {
            self.worker = self.log.take_errand().map(|(id, errand)| Worker::start(id, errand, engine));
            return Ok(None);
        };
        let is_awaited = self.log.awaits(worker.inquiry);
        if let Some(result) = worker.take_result() {
            self.worker = None;
            return is_awaited.then_some(result).transpose();
        }
        if is_awaited {
            worker.take_progress().into_iter().for_each(|(activity, done)| self.log.report_progress(&activity, done));
            worker.lend_gpu(engine, self.log.frame_ms())?;
        } else {
            worker.stop();
        }
        Ok(None)
    }

    /// Writes a result file under a name that nothing has yet, and says which.
    pub fn export(&self, only: Option<InquiryId>) -> Result<String> {
        let results = self.log.export(only).ok_or_else(|| Error::Input("nothing has been measured yet".into()))?;
        let mut names = (1..).map(|number| PathBuf::from(format!("synclab-answers-{number}.json")));
        let path = names.find(|path| path.symlink_metadata().is_err()).expect("there are more numbers than files");
        OutputFile::prepare(&path)?.replace(&serde_json::to_vec_pretty(&results).expect("results are plain data"))?;
        let name = files::shown(&path);
        Ok(format!("Saved {name}. To make a page of it: synclab report {name} --out answers.html"))
    }
}

/// Whether the two agree in all that the passes' own costs depend on.
fn is_same_workload(one: &Settings, other: &Settings) -> bool {
    let matters = |declared: &&Declaration| {
        declared.group == Group::Workload
            || matches!(declared.key, "async_work" | "on_compute" | "on_transfer" | "uploads" | "tags")
    };
    one.passes == other.passes
        && DECLARATIONS.iter().filter(matters).all(|declared| declared.get(one) == declared.get(other))
}
