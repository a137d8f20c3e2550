//! What can be done by hand at one site of a plan. Nothing that is offered makes a call invalid.

use super::change::{Change, Edit, EditTarget};
use super::making::{entries_of, entry_to_insert, may_break_barrier, may_break_wait, may_discard, waits_of};
use super::moves::{is_first_half, landing};
use super::obstacle::Obstacle;
use super::revision::Revision;
use super::scopes::{ACCESSES, BarrierSide, STAGES, ScopeRules};
use crate::sync::legacy;
use crate::sync::masks::{Accesses, Layout, Scope, Stages, mask_names};
use crate::sync::plan::{Barrier, Command, Item, Pass, Plan, Reason, Site, Wait};
use crate::sync::planner::widen_fully;

/// The control that an offer belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::VariantArray)]
pub enum Control {
    #[strum(to_string = "Source stages")]
    SourceStages,
    #[strum(to_string = "Source accesses")]
    SourceAccesses,
    #[strum(to_string = "Destination stages")]
    DestinationStages,
    #[strum(to_string = "Destination accesses")]
    DestinationAccesses,
    #[strum(to_string = "Wait stages")]
    WaitStages,
    #[strum(to_string = "Old layout")]
    OldLayout,
    Move,
    /// What concerns the entry or the wait as a whole.
    Change,
    #[strum(to_string = "Insert a barrier on")]
    Insert,
    /// What was deleted.
    Add,
}

/// One choice.
#[derive(Clone, Debug, PartialEq)]
pub struct Offer {
    pub control: Control,
    pub label: String,
    /// The mask has this bit now, or the entry this layout.
    pub is_on: bool,
    /// What choosing it does, or why it cannot be chosen.
    pub revision: Result<Revision, Obstacle>,
}

/// Works out the offers in a plan that has been edited.
pub struct OfferedEdits<'a> {
    /// The frame before any edit, and without a window: only what can be edited there can be replayed.
    pub planned: &'a Plan,
    pub shown: &'a Plan,
    pub edits: &'a [Edit],
    /// Leaves out what merely restores the planner's barrier, where the user can build it instead.
    pub hides_planned: bool,
}

impl Offer {
    fn new(control: Control, label: impl Into<String>, revision: Revision) -> Self {
        Self { control, label: label.into(), is_on: false, revision: Ok(revision) }
    }
}

fn make(target: &EditTarget, change: Change) -> Revision {
    Revision::Make(Edit { target: target.clone(), change })
}

impl OfferedEdits<'_> {
    /// `site` is a barrier entry, a semaphore wait or a pass. Any other has no offers.
    pub fn at(&self, site: Site) -> Result<Vec<Offer>, Obstacle> {
        let submit = self.shown.submits.get(site.submit);
        match (self.shown.barrier_at(site), self.shown.command_at(site), site.item) {
            (Some(entry), ..) => self.of_entry(site, entry),
            (_, Some(Command::Pass(pass)), None | Some(Item::Use(_))) => self.of_pass(pass),
            (.., Some(Item::Wait(index))) => {
                submit.and_then(|submit| submit.waits.get(index)).map_or(Ok(Vec::new()), |it| self.of_wait(site, it))
            }
            _ => Ok(Vec::new()),
        }
    }

    /// The barrier that was last inserted or changed, of those that were inserted for the pass at `site`.
    pub fn inserted_for(&self, site: Site) -> Option<Site> {
        let Command::Pass(pass) = self.shown.command_at(site).filter(|_| self.shown.barrier_at(site).is_none())? else {
            return None;
        };
        let is_for_it = |target: &&EditTarget| target.is_inserted() && pass.key.as_ref() == Some(&target.key.consumer);
        let mut targets = self.edits.iter().rev().map(|edit| &edit.target).filter(is_for_it);
        targets.find_map(|target| entries_of(self.shown, target).first().copied())
    }

    /// One entry or wait may serve several dependencies. The one that has been edited already goes on standing for it.
    fn target_among(&self, reasons: &[Reason]) -> Result<EditTarget, Obstacle> {
        let edited = self.edits_among(reasons).next().map(|edit| edit.target.clone());
        let is_planned =
            |it: &EditTarget| !entries_of(self.planned, it).is_empty() || !waits_of(self.planned, it).is_empty();
        edited.or_else(|| reasons.iter().map(EditTarget::of).find(is_planned)).ok_or(Obstacle::Spared)
    }

    fn edits_among(&self, reasons: &[Reason]) -> impl Iterator<Item = &Edit> {
        self.edits.iter().filter(|edit| edit.target.is_among(reasons))
    }

    fn of_wait(&self, site: Site, wait: &Wait) -> Result<Vec<Offer>, Obstacle> {
        let target = self.target_among(&wait.reasons)?;
        if !may_break_wait(self.shown, wait) {
            return Err(Obstacle::Spared);
        }
        let rules = ScopeRules::at(self.shown, site, BarrierSide::Destination);
        let toggle = |stage: Stages| Offer {
            control: Control::WaitStages,
            label: mask_names(stage),
            is_on: wait.stages.contains(stage),
            revision: match wait.stages ^ stage {
                Stages::NONE => Err(Obstacle::WaitWithoutStage),
                stages => Ok(make(&target, Change::WaitAt(stages))),
            },
        };
        let mut offers: Vec<_> = self.stages(rules).map(toggle).collect();
        offers.push(Offer::new(Control::Change, "Delete", make(&target, Change::DropWait)));
        offers.extend(self.as_planned(&wait.reasons));
        Ok(offers)
    }

    fn of_entry(&self, site: Site, entry: &Barrier) -> Result<Vec<Offer>, Obstacle> {
        let target = self.target_among(&entry.reasons)?;
        if !target.is_inserted() && !may_break_barrier(self.shown, entry) {
            return Err(Obstacle::Spared);
        }
        let family = self.shown.queue_at(site).family;
        let sides = [BarrierSide::Source, BarrierSide::Destination].into_iter();
        let mut offers: Vec<_> = (sides.filter(|side| side.counts_in(entry, family)))
            .flat_map(|side| self.masks(site, entry, &target, side))
            .chain(self.old_layouts(site, entry, &target))
            .chain([-1, 1].into_iter().filter_map(|step| self.step(site, &target, step)))
            .collect();

        let mut offer = |label, revision| offers.push(Offer::new(Control::Change, label, revision));
        let mut wide = entry.clone();
        widen_fully(&mut wide, family);
        if let Some((own, _, _, moved)) = self.insertion(&target) {
            offer("Widen", make(&target, Change::Insert { src: wide.src, dst: wide.dst, moved }));
            offer("Delete", Revision::TakeBack(vec![own.clone()]));
            return Ok(offers);
        }
        offer("Widen", make(&target, Change::Widen));
        let drop = match entry.transfer {
            Some(_) => "Delete both halves",
            None if entry.changes_layout() => "Empty the masks",
            None => "Delete",
        };
        offer(drop, make(&target, Change::DropBarrier));
        if entry.is_release_on(family) {
            offer("Delete the release", make(&target, Change::DropRelease));
        } else if entry.is_acquire_on(family) && entry.new_layout == Layout::UNDEFINED {
            offer("Delete the acquire", make(&target, Change::DropAcquire));
        }
        offers.extend(self.as_planned(&entry.reasons));
        offers.extend(self.edits_among(&entry.reasons).filter_map(|edit| self.put_back(edit)));
        Ok(offers)
    }

    fn of_pass(&self, pass: &Pass) -> Result<Vec<Offer>, Obstacle> {
        let key = pass.key.as_ref().filter(|_| self.is_planned(pass)).ok_or(Obstacle::Spared)?;
        let can_be_inserted = |target: &EditTarget| {
            self.insertion(target).is_none()
                && [self.shown, self.planned].iter().all(|plan| entry_to_insert(plan, target).is_ok())
        };
        let empty = Change::Insert { src: Scope::NONE, dst: Scope::NONE, moved: 0 };
        let targets = EditTarget::insertions_before(self.shown, pass).into_iter().map(|(target, _)| target);
        let insertions =
            targets.filter(can_be_inserted).map(|it| Offer::new(Control::Insert, &*it.names[0], make(&it, empty)));
        let is_beside = |Edit { target, change }: &&Edit| {
            target.key.consumer == *key || (*change == Change::DropRelease && target.key.producer == *key)
        };
        Ok(insertions.chain(self.edits.iter().filter(is_beside).filter_map(|edit| self.put_back(edit))).collect())
    }

    fn is_planned(&self, pass: &Pass) -> bool {
        self.planned.passes().any(|planned| planned.key == pass.key)
    }

    /// The edit that inserts this barrier, with its source, its destination and how far it has moved.
    fn insertion(&self, target: &EditTarget) -> Option<(&Edit, Scope, Scope, i32)> {
        self.edits.iter().filter(|edit| edit.target == *target).find_map(|edit| match edit.change {
            Change::Insert { src, dst, moved } => Some((edit, src, dst, moved)),
            _ => None,
        })
    }

    fn has_bits(&self, scope: Scope) -> bool {
        !self.shown.legacy || legacy::scope(scope) == scope
    }

    fn stages(&self, rules: ScopeRules) -> impl Iterator<Item = Stages> {
        let is_offered = move |scope: Scope| self.has_bits(scope) && rules.check(scope).is_ok();
        STAGES.into_iter().filter(move |&stage| is_offered(Scope::execution(stage)))
    }

    /// Each offer turns one bit on or off. A stage that goes takes the accesses with it that only it could make.
    fn masks(&self, site: Site, entry: &Barrier, target: &EditTarget, side: BarrierSide) -> Vec<Offer> {
        let (rules, now) = (ScopeRules::at(self.shown, site, side), side.of(entry));
        let (of_stages, of_accesses) = match side {
            BarrierSide::Source => (Control::SourceStages, Control::SourceAccesses),
            BarrierSide::Destination => (Control::DestinationStages, Control::DestinationAccesses),
        };
        let freedom = [false, true].map(|changes_stages| self.is_free(site, entry, side, changes_stages));
        let offer = |control, label, is_on, stages: Stages, accesses: Accesses| {
            let scope = Scope::new(stages, accesses & rules.accesses_of(stages));
            let change = match (self.insertion(target), side) {
                (Some((_, _, dst, moved)), BarrierSide::Source) => Change::Insert { src: scope, dst, moved },
                (Some((_, src, _, moved)), BarrierSide::Destination) => Change::Insert { src, dst: scope, moved },
                (None, BarrierSide::Source) => Change::Source(scope),
                (None, BarrierSide::Destination) => Change::Destination(scope),
            };
            let is_free = freedom[usize::from(stages != now.stages)].clone().and(rules.check(scope));
            Offer { control, label, is_on, revision: is_free.map(|()| make(target, change)) }
        };
        // Vulkan 1.0 states an empty mask as one of the pipe's ends, which should not outlast the first real stage.
        let empty = if side == BarrierSide::Source { Stages::TOP_OF_PIPE } else { Stages::BOTTOM_OF_PIPE };
        let stated = if self.shown.legacy && now.stages == empty { Stages::NONE } else { now.stages };
        let stages = (self.stages(rules))
            .map(|stage| offer(of_stages, mask_names(stage), now.stages.contains(stage), stated ^ stage, now.accesses));
        let possible = rules.accesses_of(now.stages) | now.accesses;
        let accesses = (ACCESSES.into_iter())
            .filter(|&access| possible.contains(access) && self.has_bits(Scope::new(Stages::NONE, access)))
            .map(|it| offer(of_accesses, mask_names(it), now.accesses.contains(it), now.stages, now.accesses ^ it));
        stages.chain(accesses).collect()
    }

    /// Whether the side is the entry's own to choose, or follows from others.
    fn is_free(&self, site: Site, entry: &Barrier, side: BarrierSide, changes_stages: bool) -> Result<(), Obstacle> {
        let neighbours: &[Barrier] = match (self.shown.command_at(site), site.item) {
            (Some(Command::Pass(Pass { subpass: Some(it), .. })), Some(Item::Incoming(_))) => &it.incoming,
            (Some(Command::Pass(Pass { subpass: Some(it), .. })), _) => &it.outgoing,
            (Some(Command::SetEvent { barriers, .. } | Command::WaitEvent { barriers, .. }), _) => barriers,
            _ => &[],
        };
        let is_outgoing = matches!(site.item, Some(Item::Outgoing(_))) && side == BarrierSide::Destination;
        let has_lost_release = entry.transfer.is_none() && entry.reasons.iter().any(|it| self.is_transfer(it));
        match neighbours.len() {
            _ if has_lost_release && side == BarrierSide::Source => Err(Obstacle::FollowsSemaphore),
            2.. if self.shown.legacy && changes_stages => Err(Obstacle::StagesOfWholeCall),
            2.. if is_outgoing && neighbours.iter().any(Barrier::changes_layout) => Err(Obstacle::SharedDestination),
            _ => Ok(()),
        }
    }

    fn is_transfer(&self, reason: &Reason) -> bool {
        self.planned.barriers().any(|planned| planned.transfer.is_some() && planned.reasons.contains(reason))
    }

    /// A transition may start from the layout that the image has, or from UNDEFINED.
    fn old_layouts(&self, site: Site, entry: &Barrier, target: &EditTarget) -> Vec<Offer> {
        let is_same = |planned: &&Barrier| planned.reasons == entry.reasons && planned.new_layout == entry.new_layout;
        let planned = self.planned.barriers().find(is_same);
        let Some(planned) = planned.filter(|it| may_discard(it, site) && it.old_layout != Layout::UNDEFINED) else {
            return Vec::new();
        };
        let discard = Edit { target: target.clone(), change: Change::DiscardContents };
        let offer = |layout: Layout, revision| Offer {
            is_on: entry.old_layout == layout,
            ..Offer::new(Control::OldLayout, mask_names(layout), revision)
        };
        let keep = offer(planned.old_layout, Revision::TakeBack(vec![discard.clone()]));
        vec![keep, offer(Layout::UNDEFINED, Revision::Make(discard))]
    }

    /// A move across one more pass.
    fn step(&self, site: Site, target: &EditTarget, step: i32) -> Option<Offer> {
        let place = match landing(self.shown, site, step) {
            Err(Obstacle::PartOfRenderPass) => return None,
            place => place,
        };
        let (commands, from) = (&self.shown.submits[site.submit].commands, site.command?);
        let crossed = |place: usize| {
            let mut between = commands[place.min(from)..place.max(from)].iter();
            let is_planned = between.all(|it| if let Command::Pass(pass) = it { self.is_planned(pass) } else { true });
            if is_planned { Ok(()) } else { Err(Obstacle::Spared) }
        };
        let is_first = is_first_half(self.shown, site);
        let so_far = self.edits.iter().filter(|edit| edit.target == *target).find_map(|edit| match edit.change {
            Change::Move(passes) if !is_first => Some(passes),
            Change::MoveFirstHalf(passes) if is_first => Some(passes),
            _ => None,
        });
        let change = match self.insertion(target) {
            Some((_, src, dst, moved)) => Change::Insert { src, dst, moved: moved + step },
            None if is_first => Change::MoveFirstHalf(so_far.unwrap_or(0) + step),
            None => Change::Move(so_far.unwrap_or(0) + step),
        };
        Some(Offer {
            control: Control::Move,
            label: if step < 0 { "One pass earlier" } else { "One pass later" }.into(),
            is_on: false,
            revision: place.and_then(crossed).map(|()| make(target, change)),
        })
    }

    fn as_planned(&self, reasons: &[Reason]) -> Option<Offer> {
        let edits: Vec<_> = self.edits_among(reasons).cloned().collect();
        (!edits.is_empty() && !self.hides_planned)
            .then(|| Offer::new(Control::Change, "As planned", Revision::TakeBack(edits)))
    }

    /// Adds again what this edit has deleted.
    fn put_back(&self, edit: &Edit) -> Option<Offer> {
        let entry = || entries_of(self.planned, &edit.target).first().and_then(|&site| self.planned.barrier_at(site));
        let resource = &edit.target.names[0];
        let label = match edit.change {
            Change::DropWait => {
                let &(submit, index) = waits_of(self.planned, &edit.target).first()?;
                let semaphore = self.planned.submits[submit].waits[index].semaphore;
                format!("A wait for \"{}\"", self.planned.semaphores[semaphore].name)
            }
            Change::DropRelease => format!("A release of {resource}"),
            Change::DropAcquire => format!("An acquire of {resource}"),
            Change::DropBarrier if entry()?.transfer.is_some() => format!("A release and an acquire of {resource}"),
            Change::DropBarrier if !entry()?.changes_layout() && !self.hides_planned => {
                format!("The planned barrier on {resource}")
            }
            _ => return None,
        };
        Some(Offer::new(Control::Add, label, Revision::TakeBack(vec![edit.clone()])))
    }
}
