//! The one selection that the picture, the list of calls, the timeline, the findings and the details share.

use crate::inspection::{InspectedFrame, ListedFinding, Severity};
use crate::sync::checker::{LinkKind, PassOrder, order_between};
use crate::sync::plan::{Command, Item, PassKey, Plan, Reason, ResourceId, Site};

/// Something that can be selected.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Selected {
    /// A pass, a call, one of its entries, a wait, a signal or a whole submit.
    Site(Site),
    Resource(ResourceId),
}

/// What is selected.
#[derive(Default)]
pub struct Selection {
    subject: Option<Selected>,
    /// A second pass, and what orders the two.
    other: Option<Site>,
    orders: Vec<PassOrder>,
    /// The one of those whose chain the picture numbers.
    pub shown_order: usize,
    /// The next pass that is clicked becomes the second.
    pub awaits_other: bool,
    finding: Option<usize>,
    changes: u64,
}

impl Selection {
    pub fn subject(&self) -> Option<Selected> {
        self.subject
    }

    pub fn site(&self) -> Option<Site> {
        if let Some(Selected::Site(site)) = self.subject { Some(site) } else { None }
    }

    pub fn resource(&self) -> Option<ResourceId> {
        if let Some(Selected::Resource(resource)) = self.subject { Some(resource) } else { None }
    }

    pub fn other(&self) -> Option<Site> {
        self.other
    }

    pub fn finding(&self) -> Option<usize> {
        self.finding
    }

    pub fn orders(&self) -> &[PassOrder] {
        &self.orders
    }

    pub fn chain(&self) -> &[LinkKind] {
        self.orders.get(self.shown_order).and_then(|order| order.chain.as_deref()).unwrap_or_default()
    }

    /// Grows with each change, so that a view can tell when to follow.
    pub fn changes(&self) -> u64 {
        self.changes
    }

    /// The lab's passes among what is selected.
    pub fn pass_keys(&self, plan: &Plan) -> Vec<PassKey> {
        [self.site(), self.other].into_iter().flatten().filter_map(|site| key_at(plan, site).cloned()).collect()
    }

    /// The finding stays open, so that it can be read while its dependencies are looked at.
    pub fn choose(&mut self, subject: Selected) {
        *self = Self { subject: Some(subject), finding: self.finding, changes: self.changes + 1, ..Self::default() };
    }

    /// With `is_second`, a pass joins the one that is selected.
    pub fn click(&mut self, plan: &Plan, subject: Selected, is_second: bool) {
        let joins = is_second || self.awaits_other;
        match (self.site(), subject) {
            (Some(first), Selected::Site(second)) if joins && is_pass(plan, first) && is_pass(plan, second) => {
                self.pair(plan, second)
            }
            _ => self.choose(subject),
        }
    }

    pub fn click_pass(&mut self, plan: &Plan, key: &PassKey, is_second: bool) {
        if let Some((site, _)) = plan.sited_commands().find(|(site, _)| key_at(plan, *site) == Some(key)) {
            self.click(plan, Selected::Site(site), is_second);
        }
    }

    fn pair(&mut self, plan: &Plan, other: Site) {
        self.orders = self.site().map(|site| order_between(plan, site, other)).unwrap_or_default();
        (self.other, self.shown_order, self.awaits_other) = (Some(other), 0, false);
        self.changes += 1;
    }

    /// Selects the finding's consumer, and its producer too if both are passes.
    pub fn choose_finding(&mut self, frame: &InspectedFrame, index: usize) {
        let (plan, finding) = (&frame.plan, &frame.findings[index]);
        let [producer, consumer] =
            [finding.producer.as_ref(), Some(&finding.consumer)].map(|side| side?.site.map(selectable));
        *self = Self {
            subject: consumer.map(Selected::Site),
            finding: Some(index),
            changes: self.changes + 1,
            ..Self::default()
        };
        let are_passes = |other: &Site| consumer.is_some_and(|site| is_pass(plan, site)) && is_pass(plan, *other);
        // A transition has no stages, and the chain to its rendering would not be its own.
        let are_accesses = finding.producer.iter().chain([&finding.consumer]).all(|side| !side.scope.is_empty());
        if let Some(other) = producer.filter(are_passes).filter(|_| are_accesses) {
            self.pair(plan, other);
            let is_its_own = |order: &PassOrder| {
                order.earlier == other && order.conflicts.iter().any(|it| Some(it.resource) == finding.resource)
            };
            self.shown_order = self.orders.iter().position(is_its_own).unwrap_or(0);
        }
    }

    pub fn clear(&mut self) {
        *self = Self { changes: self.changes + 1, ..Self::default() };
    }

    pub fn close_finding(&mut self) {
        self.finding = None;
    }

    /// Finds again, in the frame that has taken the place of `old`, what was selected.
    pub fn carry_over(&mut self, old: &InspectedFrame, new: &InspectedFrame) {
        let finding = self.finding.map(|index| &old.findings[index]).and_then(|was| {
            new.findings.iter().position(|it| {
                (&it.kind, &it.subject, &it.consumer.who) == (&was.kind, &was.subject, &was.consumer.who)
            })
        });
        let subject = self.subject.and_then(|subject| match subject {
            Selected::Site(site) => same_site(&old.plan, site, &new.plan).map(Selected::Site),
            Selected::Resource(id) => {
                new.plan.resources.position(|it| it.name == old.plan.resources[id].name).map(Selected::Resource)
            }
        });
        let other = self.other.and_then(|site| same_site(&old.plan, site, &new.plan));
        *self = Self { subject, finding, changes: self.changes + 1, ..Self::default() };
        other.filter(|_| subject.is_some()).into_iter().for_each(|other| self.pair(&new.plan, other));
    }

    /// Opens the gravest finding, unless a hazard is open. With `keeps_subject`, the rest of the selection stays.
    pub fn jump_to_hazard(&mut self, frame: &InspectedFrame, keeps_subject: bool) {
        let is_open = self.finding.is_some_and(|index| frame.findings[index].severity != Severity::Advice);
        // A dropped semaphore takes its transfer with it, but the race is the lesson.
        let rank = |&index: &usize| {
            let finding = &frame.findings[index];
            (finding.other_frame.is_some(), finding.severity, finding.kind == "ownership")
        };
        match (0..frame.hazards().len()).min_by_key(rank).filter(|_| !is_open) {
            Some(index) if keeps_subject => (self.finding, self.changes) = (Some(index), self.changes + 1),
            Some(index) => self.choose_finding(frame, index),
            None => {}
        }
    }

    /// Opens the advice on what is selected, if there is any.
    pub fn open_advice(&mut self, frame: &InspectedFrame) {
        let is_about_it = |it: &ListedFinding| it.severity == Severity::Advice && it.consumer.site == self.site();
        self.finding = frame.findings.iter().position(is_about_it).or(self.finding);
    }
}

pub fn is_pass(plan: &Plan, site: Site) -> bool {
    site.item.is_none() && plan.command_at(site).is_some_and(|command| command.name().is_some())
}

/// A use, an attachment or a render pass object's dependency is shown with its command.
pub fn selectable(site: Site) -> Site {
    if matches!(site.item, Some(Item::Use(_) | Item::Attachment(_) | Item::Dependency(_))) {
        site.holder()
    } else {
        site
    }
}

fn key_at(plan: &Plan, site: Site) -> Option<&PassKey> {
    if let Command::Pass(pass) = plan.command_at(site)? { pass.key.as_ref() } else { None }
}

fn reason_at(plan: &Plan, site: Site) -> Option<&Reason> {
    match site.item? {
        Item::Wait(index) => plan.submits[site.submit].waits[index].reasons.first(),
        _ => plan.barrier_at(site)?.reasons.first(),
    }
}

/// Every site that can be selected.
pub fn all_sites(plan: &Plan) -> impl Iterator<Item = Site> {
    plan.submits.iter().enumerate().flat_map(|(index, submit)| {
        let site = Site::of_submit(index);
        let items = move |count, item: fn(usize) -> Item| (0..count).map(move |place| site.at(item(place)));
        let commands = submit.commands.iter().enumerate().flat_map(move |(place, command)| {
            let site = Site::of_command(index, place);
            [site].into_iter().chain(command.barrier_items().map(move |item| site.at(item)))
        });
        let waits = items(submit.host_waits.len(), Item::HostWait).chain(items(submit.waits.len(), Item::Wait));
        [site].into_iter().chain(waits).chain(commands).chain(items(submit.signals.len(), Item::Signal))
    })
}

/// A dependency goes by why it is there, and anything else by its words and how many alike come before it.
/// One that is gone leaves the pass that it was for.
fn same_site(old: &Plan, site: Site, new: &Plan) -> Option<Site> {
    let words = old.describe_site(site);
    let Some(reason) = reason_at(old, site) else {
        let alike = |plan| all_sites(plan).filter(|&it| plan.describe_site(it) == words).collect::<Vec<_>>();
        let (place, candidates) = (alike(old).partition_point(|&it| it < site), alike(new));
        return candidates.get(place).or(candidates.last()).copied();
    };
    let is_for_it = |it: &Site| reason_at(new, *it).is_some_and(|it| it.dependency == reason.dependency);
    let unlikeness = |it: &Site| (new.describe_site(*it) != words, it.command.is_some() != site.command.is_some());
    let found = all_sites(new).filter(is_for_it).min_by_key(unlikeness).filter(|it| !unlikeness(it).1);
    found.or_else(|| {
        all_sites(new).find(|it| it.item.is_none() && key_at(new, *it) == Some(&reason.dependency.consumer))
    })
}
