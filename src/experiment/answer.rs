//! The conclusions that a command draws from its comparisons.

use super::curve::Sweep;
use crate::measure::statistics::Verdict;
use serde::{Deserialize, Serialize};

/// It is filled in as the trials end, so that a command which is cut short keeps what it has found.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Answer {
    /// The answer in sentences, with the conclusion first.
    pub summary: Vec<String>,
    pub advice: Option<Recommendation>,
    pub sweep: Option<Sweep>,
}

/// The settings that `advise` recommends.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recommendation {
    /// The assignments that turn the given settings into the best ones.
    pub best: Vec<String>,
    /// A fresh measurement found them faster than the given settings.
    pub confirmed: bool,
    /// `Faster` if confirmed, and `NoDifference` if nothing is better than the given settings. `Inconclusive` and
    /// `Faulty` say why there is no advice. Files of synclab 0.1.0 lack it.
    pub verdict: Option<Verdict>,
}
