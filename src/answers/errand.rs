//! The work that takes a GPU and more than a frame. It runs the very code of `compare` and `advise`.

use super::scenes::SceneRequest;
use super::switchover::Switchover;
use crate::engine::isolated::IsolatedTiming;
use crate::engine::prewarm::prewarm;
use crate::engine::{Engine, scaled};
use crate::error::Result;
use crate::experiment::advise;
use crate::experiment::answer::Answer;
use crate::experiment::results::{Question, Results};
use crate::experiment::series::{Series, Watcher};
use crate::settings::Settings;

/// Something to be measured. `share` is the part of the frame's work that is run, which is 1 on any GPU.
#[derive(Clone, Debug)]
pub enum Errand {
    Compare { title: String, switchover: Box<Switchover>, seconds: f64, share: f64 },
    Advise { share: f64 },
    Calibrate(Box<SceneRequest>),
    TimeInIsolation,
}

/// What an errand brings back.
pub enum ErrandResult {
    Measured(Box<Results>),
    /// The request, with a number for each `auto`.
    Calibrated(Box<SceneRequest>),
    /// The times, with the settings that they hold for.
    Isolated(Box<Settings>, IsolatedTiming),
}

impl Errand {
    /// `host` has the settings that the window runs.
    pub fn run(self, host: &Engine, watcher: Watcher) -> Result<ErrandResult> {
        match self {
            Self::Compare { title, switchover, seconds, share } => {
                let variants = switchover.variants(share).to_vec();
                let base = variants[0].settings.clone();
                measure(host, Question::Compare, base, seconds, watcher, |series, answer| {
                    series.compare_as_asked(&title, variants, seconds, answer)
                })
            }
            Self::Advise { share } => {
                let given = if share < 1.0 { scaled(host.settings(), share) } else { host.settings().clone() };
                measure(host, Question::Advise, given, advise::USUAL_SECONDS, watcher, |series, answer| {
                    advise::run(series, advise::USUAL_SECONDS, answer).map(drop)
                })
            }
            Self::Calibrate(mut request) => {
                request.settings = host.sibling(&request.settings)?.settings().clone();
                watcher("Compiling shaders", 1.0);
                prewarm(host, &request.settings);
                Ok(ErrandResult::Calibrated(request))
            }
            Self::TimeInIsolation => {
                Ok(ErrandResult::Isolated(host.settings().clone().into(), IsolatedTiming::measure(host)?))
            }
        }
    }
}

fn measure(
    host: &Engine,
    question: Question,
    base: Settings,
    seconds: f64,
    watcher: Watcher,
    experiment: impl FnOnce(&mut Series, &mut Answer) -> Result<()>,
) -> Result<ErrandResult> {
    let smaller = (base.size != host.settings().size).then(|| {
        let [width, height] = base.size;
        format!("measured at {width}x{height}, with less work, to keep the window moving")
    });
    let (mut series, mut answer) = (Series::new(host.sibling(&base)?, base, seconds, watcher), Answer::default());
    series.is_patient = true;
    experiment(&mut series, &mut answer)?;
    let mut results = Results::new(question, None, series, answer, None);
    for comparison in &mut results.comparisons {
        comparison.caveats.extend(smaller.clone());
        comparison.results.iter_mut().for_each(|result| result.caveats.extend(smaller.clone()));
    }
    Ok(ErrandResult::Measured(results.into()))
}
