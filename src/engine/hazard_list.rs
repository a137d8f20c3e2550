//! Collects the hazards of many plans, each once.

use crate::sync::finding::{AccessKind, Finding, Party};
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
    /// A semaphore, an event, presentation, or an earlier plan's pass that its name does not single out in this one.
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
        let pass = |party: &Option<Party>, site, name: &Name| {
            let kind = party.as_ref().map_or(AccessKind::Pass, |party| party.kind);
            key_of_pass(plan, site, kind, name).map_or_else(|| Participant::Unkeyed(name.clone()), Participant::Keyed)
        };
        let producer_site = finding.producer.as_ref().and_then(|party| party.site);
        let key = HazardKey {
            kind: worded.kind,
            resource: match finding.region {
                Some(region) => Participant::Keyed(resources[region.resource].clone()),
                None => Participant::Unkeyed(worded.resource.clone()),
            },
            producer: worded.producer.as_ref().map(|name| pass(&finding.producer, producer_site, name)),
            consumer: worded.consumer.as_ref().map(|name| pass(&finding.consumer, Some(finding.site), name)),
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

/// The pass at `site`, or the one that a barrier there goes by: for a release the pass before it, and for any other the
/// pass that it prepares for. What belongs to an earlier plan has no site, and only its name to go by.
fn key_of_pass(plan: &Plan, site: Option<Site>, kind: AccessKind, name: &Name) -> Option<PassKey> {
    let key = |command: &Command| match command {
        Command::Pass(pass) if pass.name == *name => pass.key.clone(),
        _ => None,
    };
    let Some(site) = site else {
        let mut namesakes = plan.commands().filter_map(key);
        return namesakes.next().filter(|_| namesakes.next().is_none());
    };
    let (before, after) = plan.submits.get(site.submit)?.commands.split_at(site.command?);
    let (before, after) = (before.iter().rev().find_map(key), after.iter().find_map(key));
    if kind == AccessKind::Release { before.or(after) } else { after.or(before) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sync::plan::PassLabel;
    use crate::sync::planner::tests::bench::{Bench, UPDATE, outline};
    use crate::sync::strategy::GRAPHICS;

    #[test]
    fn namesakes_are_told_apart_by_their_sites() {
        let mut bench = Bench::default();
        let (data, labels) = (bench.buffer("data"), [PassLabel::from("twin"), PassLabel::of_config("twin")]);
        labels.iter().for_each(|label| bench.pass("", GRAPHICS, &[(data, UPDATE)]).label = label.clone());
        let plan = bench.frame();
        assert_eq!(outline(&plan), ["graphics: twin, barrier, twin"]);
        let [first, second] = labels.map(|label| Some(label.key));
        let key = |command: Option<usize>, kind| {
            key_of_pass(&plan, command.map(|command| Site::of_command(0, command)), kind, &"twin".into())
        };
        assert_eq!(key(Some(0), AccessKind::Pass), first);
        assert_eq!(key(Some(2), AccessKind::Pass), second);
        assert_eq!(key(Some(1), AccessKind::Release), first);
        assert_eq!(key(Some(1), AccessKind::LayoutTransition), second);
        assert_eq!(key(None, AccessKind::Pass), None);
    }
}
