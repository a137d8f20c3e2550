//! Collects the hazards of many plans, each once.

use crate::sync::finding::Finding;
use crate::sync::plan::{Command, Hazard, Name, PassKey, Plan, ResourceId, ResourceKey, Site};
use crate::sync::wording::WordedFinding;
use index_vec::IndexVec;
use std::collections::HashSet;

/// The hazards of a run. A hazard's place and wording change from plan to plan, and two hazards may share every name,
/// so they are told apart by keys.
#[derive(Default)]
pub struct HazardList {
    hazards: Vec<WordedFinding>,
    keys: HashSet<HazardKey>,
}

#[derive(PartialEq, Eq, Hash)]
struct HazardKey {
    kind: Hazard,
    resource: Participant<ResourceKey>,
    producer: Option<Participant<PassKey>>,
    consumer: Option<Participant<PassKey>>,
}

#[derive(PartialEq, Eq, Hash)]
enum Participant<K> {
    Keyed(K),
    /// A semaphore, an event, presentation, or a pass that only an earlier plan had.
    Unkeyed(Name),
}

impl HazardList {
    /// `resources` has the key of each resource of `plan`.
    pub fn add(
        &mut self,
        finding: &Finding,
        worded: &WordedFinding,
        plan: &Plan,
        resources: &IndexVec<ResourceId, ResourceKey>,
    ) {
        let producer_site = finding.producer.as_ref().and_then(|party| party.site);
        let key = HazardKey {
            kind: worded.kind,
            resource: match finding.region {
                Some(region) => Participant::Keyed(resources[region.resource].clone()),
                None => Participant::Unkeyed(worded.resource.clone()),
            },
            producer: worded.producer.as_ref().map(|name| pass_near(plan, producer_site, name)),
            consumer: worded.consumer.as_ref().map(|name| pass_near(plan, Some(finding.site), name)),
        };
        if self.keys.insert(key) {
            self.hazards.push(worded.clone());
        }
    }

    pub fn as_slice(&self) -> &[WordedFinding] {
        &self.hazards
    }

    pub fn into_vec(self) -> Vec<WordedFinding> {
        self.hazards
    }
}

/// The pass at `site` or, since a barrier goes by the name of a pass beside it, the nearest of that name.
fn pass_near(plan: &Plan, site: Option<Site>, name: &Name) -> Participant<PassKey> {
    let distance = |from: Site, to: Site| {
        (from.submit.abs_diff(to.submit), from.command.unwrap_or(0).abs_diff(to.command.unwrap_or(0)))
    };
    let namesakes = plan.sited_commands().filter_map(|(place, command)| match command {
        Command::Pass(pass) if pass.name == *name => Some((place, pass.key.as_ref()?)),
        _ => None,
    });
    match namesakes.min_by_key(|&(place, _)| site.map(|site| distance(site, place))) {
        Some((_, key)) => Participant::Keyed(key.clone()),
        None => Participant::Unkeyed(name.clone()),
    }
}
