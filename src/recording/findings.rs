//! Groups a recording's hazards by their causes, as they are found.

use super::call_sites::{CallSite, CallSites};
use super::format::StackId;
use super::ids::{FindingIds, without_digits};
use crate::sync::checker::{AccessSighting, CommandNote, SightingSide};
use crate::sync::finding::{AccessKind, Finding, Problem, Uncertainty};
use crate::sync::masks::Scope;
use crate::sync::plan::{Hazard, Name, Plan, Range};
use crate::sync::wording::{CallWording, WordedFinding, sides_in_words};
use rustc_hash::FxHashMap;
use serde::Serialize;

/// Beyond this many causes, findings are grouped by their kind and certainty alone.
const MOST_CAUSES: usize = 2000;
/// How many of a group's resources are kept by name.
const MOST_NAMED: usize = 16;

/// All the times that one mistake showed. The words are those of the first, and the fix is for them all.
#[derive(Debug, Serialize)]
pub struct HazardGroup {
    /// The same from run to run, and after a rebuild.
    pub id: String,
    pub certain: bool,
    pub accepted: bool,
    pub count: u64,
    pub first_frame: u64,
    #[serde(flatten)]
    pub worded: WordedFinding,
    /// Why it is not certain.
    pub doubt: Option<String>,
    /// Some of those that it showed on.
    pub resources: Vec<Name>,
    pub call_site: CallSite,
    pub earlier_call_site: CallSite,
    /// Of the first resource, if the program has not named it.
    pub creation_call_site: CallSite,
    #[serde(skip)]
    fixed: Option<FixedSoFar>,
}

/// What a group's fix has been worded for.
#[derive(Debug)]
struct FixedSoFar {
    scopes: [Scope; 2],
    /// A resource's identity with its range, until the fix has said that the range varies.
    only_range: Option<(u64, Range)>,
}

impl HazardGroup {
    /// The same call may reach a resource from several stages, and in another range each time.
    fn extend_fix(&mut self, source: &FindingSource, sighting: &AccessSighting) {
        let (scopes, range) = (sighting.scopes(source.plan), sighting.range());
        let resource = &source.plan.resources[sighting.resource()];
        let fixed = self.fixed.get_or_insert(FixedSoFar { scopes, only_range: Some((resource.identity, range)) });
        for (side, verb) in ["wait for", "guard"].into_iter().enumerate() {
            if fixed.scopes[side] | scopes[side] != fixed.scopes[side] {
                fixed.scopes[side] = fixed.scopes[side] | scopes[side];
                self.worded.fix += &format!("; {verb} {} too", sides_in_words(scopes, source.is_legacy)[side]);
            }
        }
        // All of a further resource is no surprise to one who reads that it is at fault too.
        let varies = |&mut (identity, first): &mut (u64, Range)| {
            first != range && (identity == resource.identity || range != resource.kind.whole())
        };
        if fixed.only_range.take_if(varies).is_some() {
            self.worded.fix += "; other ranges are at fault at other times, so fix each";
        }
    }
}

/// What the decoder knows of a sighting's surroundings.
pub struct FindingSource<'a> {
    pub process: u64,
    pub plan: &'a Plan,
    pub notes: &'a [CommandNote],
    /// What the device or the resource casts on it.
    pub doubt: Option<Uncertainty>,
    pub is_legacy: bool,
    pub lasting_name: &'a str,
    pub created_at: StackId,
}

/// One side of a cause. Numbers in labels are left out, since they often count frames or iterations.
type Side<Place> = Option<(Place, AccessKind, String)>;
/// What makes two findings one.
type Cause<Place> = (Hazard, bool, [Side<Place>; 2]);

/// The hazards of a recording so far.
pub struct Findings<'a> {
    call_sites: &'a CallSites,
    pub groups: Vec<HazardGroup>,
    /// Places in `groups`. Many stacks can be one place in the source, which is slower to work out.
    by_stack: FxHashMap<Cause<(u64, StackId)>, usize>,
    by_source: FxHashMap<Cause<String>, usize>,
    ids: FindingIds,
    pub frame: u64,
}

impl<'a> Findings<'a> {
    pub fn new(call_sites: &'a CallSites) -> Self {
        let (groups, by_stack, by_source, ids, frame) = Default::default();
        Self { call_sites, groups, by_stack, by_source, ids, frame }
    }

    /// Returns the place of its group.
    pub fn note(&mut self, source: &FindingSource, sighting: &AccessSighting) -> usize {
        let (process, plan, (earlier, later)) = (source.process, source.plan, sighting.sides());
        let side =
            |it: &SightingSide| ((process, it.origin), it.kind, without_digits(it.name.as_deref().unwrap_or_default()));
        let doubt = sighting.doubt(plan).or(source.doubt);
        let (problem, mut consumer) = (sighting.problem(), side(&later));
        // These are mistakes of one kind between the same two calls, and to accept one must not hide another.
        match problem {
            Problem::NotAcquired { .. } => consumer.2 += " not acquired",
            Problem::UnmatchedAcquire { mismatch, .. } => consumer.2 += &without_digits(&format!(" {mismatch:?}")),
            _ => {}
        }
        let cause = (problem.hazard(), doubt.is_none(), [earlier.as_ref().map(side), Some(consumer)]);
        let (call_sites, name) = (self.call_sites, &plan.resources[sighting.resource()].name);
        let place = self.add(cause, name, source.lasting_name, || {
            let place = |command: usize| {
                Some(call_sites.of(process, source.notes[command].origin).summary()).filter(|it| !it.is_empty())
            };
            let wording = CallWording { plan, is_legacy: source.is_legacy, place: &place };
            let worded = wording.finding(&sighting.finding(plan), earlier.as_ref().map(|it| it.queue));
            (worded, doubt, call_sites.of(process, source.created_at))
        });
        self.groups[place].extend_fix(source, sighting);
        place
    }

    /// A misused semaphore or event.
    pub fn note_invalid(
        &mut self,
        process: u64,
        plan: &Plan,
        finding: &Finding,
        origin: StackId,
        is_certain: bool,
    ) -> usize {
        let rule = format!("{:?}", finding.problem);
        let cause = (Hazard::Invalid, is_certain, [None, Some(((process, origin), AccessKind::Pass, rule))]);
        let worded = || CallWording { plan, is_legacy: false, place: &|_| None }.finding(finding, None);
        let doubt = (!is_certain).then_some(Uncertainty::PresentMayBeOver);
        self.add(cause, &Name::default(), "", || (worded(), doubt, CallSite::default()))
    }

    fn add(
        &mut self,
        cause: Cause<(u64, StackId)>,
        resource: &Name,
        lasting_name: &str,
        describe: impl FnOnce() -> (WordedFinding, Option<Uncertainty>, CallSite),
    ) -> usize {
        let place = self.by_stack.get(&cause).copied().unwrap_or_else(|| self.group_of(cause, lasting_name, describe));
        let group = &mut self.groups[place];
        group.count += 1;
        if group.resources.len() < MOST_NAMED && !resource.is_empty() && !group.resources.contains(resource) {
            group.resources.push(resource.clone());
        }
        place
    }

    fn group_of(
        &mut self,
        cause: Cause<(u64, StackId)>,
        lasting_name: &str,
        describe: impl FnOnce() -> (WordedFinding, Option<Uncertainty>, CallSite),
    ) -> usize {
        let (kind, certain, sides) = cause.clone();
        let sites =
            sides.each_ref().map(|side| side.as_ref().map(|it| self.call_sites.of(it.0.0, it.0.1)).unwrap_or_default());
        let placed = |name: fn(&CallSite) -> String| {
            [0, 1].map(|it| sides[it].clone().map(|side| (name(&sites[it]), side.1, side.2)))
        };
        let has_room = self.groups.len() < MOST_CAUSES;
        let in_source = (kind, certain, if has_room { placed(CallSite::summary) } else { [None, None] });
        let place = *self.by_source.entry(in_source).or_insert(self.groups.len());
        if place == self.groups.len() {
            let id = self.ids.next(&format!(
                "{kind} {certain} {:?} {}",
                placed(CallSite::stable_name),
                without_digits(lasting_name)
            ));
            let ((worded, doubt, creation_call_site), [earlier_call_site, call_site]) = (describe(), sites);
            let (accepted, count, resources, first_frame) = (false, 0, Vec::new(), self.frame);
            let doubt = doubt.map(|doubt| doubt.to_string());
            self.groups.push(HazardGroup {
                id,
                certain,
                accepted,
                count,
                first_frame,
                worded,
                doubt,
                resources,
                call_site,
                earlier_call_site,
                creation_call_site,
                fixed: None,
            });
        }
        if self.by_stack.len() < MOST_CAUSES * 64 {
            self.by_stack.insert(cause, place);
        }
        place
    }
}
