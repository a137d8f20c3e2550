//! Says all about what is selected, with links to what is next to it.

use super::selection::{Selected, Selection, selectable};
use crate::inspection::{InspectedFrame, ListedFinding, RegionEffect, effects_of};
use crate::spelling::{counted, listed, one_line};
use crate::sync::checker::PassOrder;
use crate::sync::masks::{Layout, mask_names};
use crate::sync::plan::{Command, Item, Plan, Reason, ResourceId, ResourceKind, Sharing, Site};
use crate::ui::theme;
use egui::Color32;
use indexmap::IndexSet;

/// A list in the details stops after this many.
const LONGEST_LIST: usize = 40;

/// One line of the details.
pub struct Detail {
    pub text: String,
    pub style: DetailStyle,
    pub link: Option<DetailLink>,
}

/// How a line is set.
#[derive(Clone, Copy, PartialEq)]
pub enum DetailStyle {
    Title,
    /// It begins a part.
    Heading(Color32),
    Body(Color32),
    /// Small, under the line before it.
    Aside,
}

/// What a click on a line does.
#[derive(Clone, Copy)]
pub enum DetailLink {
    Choose(Selected),
    ShowOrder(usize),
}

/// The details as they are being written.
#[derive(Default)]
pub struct Details {
    pub lines: Vec<Detail>,
    /// How many of the lines come before the controls.
    pub opening: usize,
}

impl Details {
    pub fn of(frame: &InspectedFrame, selection: &Selection) -> Self {
        let (mut details, plan) = (Self::default(), &*frame.plan);
        match (selection.subject(), selection.other()) {
            (Some(Selected::Site(site)), Some(other)) => details.pair(frame, [other, site], selection.orders()),
            (Some(Selected::Site(site)), None) => details.site(frame, site),
            (Some(Selected::Resource(resource)), _) => details.resource(plan, resource),
            (None, _) => {
                details.aside("Click a pass, a barrier or a resource in the picture to see it here. Shift-click a second pass to see what orders the two.");
            }
        }
        details
    }

    fn add(&mut self, style: DetailStyle, text: impl AsRef<str>, link: Option<DetailLink>) {
        self.lines.push(Detail { text: one_line(text.as_ref()).replace('|', " | "), style, link });
    }

    fn aside(&mut self, text: impl AsRef<str>) {
        self.add(DetailStyle::Aside, text, None);
    }

    fn heading(&mut self, text: &str) {
        self.add(DetailStyle::Heading(theme::FAINT), text, None);
    }

    fn link(&mut self, text: impl AsRef<str>, subject: Selected) {
        self.add(DetailStyle::Body(theme::TEXT), text, Some(DetailLink::Choose(subject)));
    }

    /// Lists the first few under a heading, if there are any.
    fn list<T>(&mut self, heading: &str, items: impl IntoIterator<Item = T>, mut add: impl FnMut(&mut Self, T)) {
        let mut items = items.into_iter().peekable();
        items.peek().inspect(|_| self.heading(heading));
        items.by_ref().take(LONGEST_LIST).for_each(|item| add(self, item));
        match items.count() {
            0 => {}
            rest => self.aside(format!("and {rest} more")),
        }
    }

    fn sites(&mut self, heading: &str, plan: &Plan, sites: impl IntoIterator<Item = Site>) {
        self.list(heading, sites, |details, site| details.link(plan.describe_site(site), Selected::Site(site)));
    }

    fn site(&mut self, frame: &InspectedFrame, site: Site) {
        let (plan, submit) = (&*frame.plan, &frame.plan.submits[site.submit]);
        let queue = &plan.queues[submit.queue];
        self.add(DetailStyle::Title, plan.describe_site(site), None);
        self.aside(format!("submit {} to {}, family {}", site.submit + 1, queue.name, queue.family));
        frame.place(site).into_iter().for_each(|place| self.aside(place));
        if let Some(entry) = plan.barrier_at(site) {
            Plan::describe_masks(entry)
                .into_iter()
                .for_each(|masks| self.add(DetailStyle::Body(theme::TEXT), masks, None));
        }
        self.opening = self.lines.len();
        match (plan.command_at(site), plan.barrier_at(site), site.item) {
            (_, Some(entry), _) => {
                self.reasons(&entry.reasons);
                let resource = entry.region.map(|region| region.resource);
                self.list("Resource", resource, |details, it| {
                    details.link(&plan.resources[it].name, Selected::Resource(it))
                });
            }
            (Some(command), ..) => self.command(plan, site, command),
            (None, _, Some(Item::Wait(index))) => {
                self.reasons(&submit.waits[index].reasons);
                self.sites(
                    "Waits for",
                    plan,
                    plan.signal_index().of_wait(site.submit, &submit.waits[index]).map(|it| it.0),
                );
            }
            (None, _, Some(Item::Signal(_))) => {
                let waits = (0..plan.submits.len()).flat_map(|index| semaphore_sites(plan, index, Item::Wait));
                let signals = plan.signal_index();
                let is_for_it = |wait: &Site| {
                    let stated = &plan.submits[wait.submit].waits[wait.item.map_or(0, Item::index)];
                    signals.of_wait(wait.submit, stated).is_some_and(|it| it.0 == site)
                };
                self.sites("Awaited by", plan, waits.filter(is_for_it));
            }
            (None, _, Some(_)) => {}
            (None, _, None) => {
                let all =
                    [Item::HostWait, Item::Wait, Item::Signal].map(|item| semaphore_sites(plan, site.submit, item));
                self.sites("Waits and signals", plan, all.into_iter().flatten());
            }
        }
    }

    fn reasons(&mut self, reasons: &[Reason]) {
        self.list("Why it is there", reasons, |details, Reason { hazard, resource, producer, consumer, .. }| {
            details.add(DetailStyle::Body(theme::TEXT), format!("{hazard} on {resource}"), None);
            details.aside(format!("{producer}, then {consumer}"));
        });
    }

    fn command(&mut self, plan: &Plan, site: Site, command: &Command) {
        let commands = &plan.submits[site.submit].commands;
        let place = site.command.unwrap_or(0);
        let at = |place| Site::of_command(site.submit, place);
        let entries = |place: usize| commands[place].barrier_items().map(move |item| at(place).at(item));
        if command.name().is_some() {
            let calls = (0..place).rev().take_while(|&it| commands[it].name().is_none()).collect::<Vec<_>>();
            let is_first = calls.len() == place;
            let waits = semaphore_sites(plan, site.submit, Item::Wait).filter(|_| is_first);
            self.sites("Just before it", plan, waits.chain(calls.into_iter().rev().flat_map(entries)));
        }
        self.sites(if command.name().is_some() { "Its dependencies" } else { "Entries" }, plan, entries(place));
        self.list("Accesses", effects_of(plan, site).filter(|it| it.effect.is_access()), |details, it| {
            details.link(
                format!("{} {}", it.effect.verb(), plan.describe(&it.region)),
                Selected::Resource(it.region.resource),
            );
            details.aside(how(plan, &it));
        });
        if let Command::BeginRendering(_) = command {
            let inside = (place + 1..commands.len()).take_while(|&it| commands[it] != Command::EndRendering);
            self.sites("Draws", plan, inside.map(at));
        }
    }

    fn resource(&mut self, plan: &Plan, id: ResourceId) {
        let resource = &plan.resources[id];
        let mut facts = match resource.kind {
            ResourceKind::Buffer { size: u64::MAX } => vec!["buffer".into()],
            ResourceKind::Buffer { size } => vec![format!("buffer of {}", counted(size, "byte"))],
            ResourceKind::Image { mips, layers, .. } => {
                vec![format!("image of {} and {}", counted(mips.into(), "mip"), counted(layers.into(), "layer"))]
            }
            ResourceKind::Swapchain { .. } => vec!["swapchain".into()],
        };
        facts.push(resource.sharing.to_string());
        facts.extend((resource.copies > 1).then(|| format!("{} copies in turn", resource.copies)));
        facts.extend(resource.binding.iter().map(|it| format!("shares {}", plan.allocations[it.allocation])));
        self.add(DetailStyle::Title, &resource.name, None);
        self.aside(facts.join(", "));
        self.opening = self.lines.len();
        let history =
            plan.sited_commands().flat_map(|(site, _)| effects_of(plan, site)).filter(|it| it.region.resource == id);
        self.list("Its life in the frame", history, |details, it| {
            let site = selectable(it.site);
            let text = match it.effect.is_access() {
                true => format!("{} {} {}", plan.describe_site(site), it.effect.verb(), plan.describe(&it.region)),
                false => plan.describe_site(site),
            };
            let color = if it.effect.is_access() { theme::queue(plan.submits[site.submit].queue) } else { theme::TEXT };
            details.add(DetailStyle::Body(color), text, Some(DetailLink::Choose(Selected::Site(site))));
            let owner =
                (resource.sharing == Sharing::Exclusive).then(|| format!(", in family {}", plan.queue_at(site).family));
            details.aside(how(plan, &it) + &owner.unwrap_or_default());
        });
    }

    fn pair(&mut self, frame: &InspectedFrame, passes: [Site; 2], orders: &[PassOrder]) {
        let plan = &*frame.plan;
        let [one, other] = told_apart(plan, passes);
        self.add(DetailStyle::Title, format!("What orders {one} and {other}?"), None);
        if orders.is_empty() {
            self.aside("There is nothing to order: no access on the device is known for one of them, or it is one pass that writes nothing.");
        }
        for (place, order) in orders.iter().enumerate().take(LONGEST_LIST) {
            self.order(frame, place, order);
        }
        self.list("Show one of them", passes.into_iter().zip([one, other]), |details, (site, name)| {
            details.link(name, Selected::Site(site))
        });
        self.opening = self.lines.len();
    }

    fn order(&mut self, frame: &InspectedFrame, place: usize, order: &PassOrder) {
        let plan = &*frame.plan;
        let is_about_it = |hazard: &ListedFinding| {
            let is_later = hazard.consumer.site.is_some_and(|site| site.holder() == order.later);
            is_later && order.conflicts.iter().any(|region| Some(region.resource) == hazard.resource)
        };
        let [earlier, later] = told_apart(plan, [order.earlier, order.later]);
        let later = match order.frames_apart {
            0 => later,
            1 => format!("the next frame's {later}"),
            frames => format!("{later} {frames} frames later"),
        };
        let (text, color) = match (&order.chain, order.conflicts.is_empty()) {
            (Some(_), false) if frame.hazards().iter().any(is_about_it) => {
                (format!("{earlier} comes before {later}, but order is not enough"), theme::DOUBTFUL)
            }
            (Some(_), false) => (format!("{earlier} comes before {later}"), theme::GOOD),
            (None, false) => (format!("Nothing orders {earlier} before {later}"), theme::BAD),
            (Some(_), true) => {
                (format!("{later} waits for {earlier}, though they share nothing that either writes"), theme::DOUBTFUL)
            }
            (None, true) => {
                (format!("Nothing orders {earlier} and {later}, and nothing needs to: they may overlap"), theme::GOOD)
            }
        };
        self.add(DetailStyle::Heading(color), text, Some(DetailLink::ShowOrder(place)));
        let [from, to] = order.stages.map(mask_names);
        let shared: IndexSet<_> = order.conflicts.iter().map(|region| &plan.resources[region.resource].name).collect();
        match listed(shared, 4) {
            _ if order.conflicts.is_empty() && order.chain.is_none() => {}
            _ if order.conflicts.is_empty() => self.aside(format!("from {from} to {to}")),
            shared => self.aside(format!("for {shared}, from {from} to {to}")),
        }
        for (number, &link) in (1..).zip(order.chain.iter().flatten()) {
            let target = link.site().map(|site| DetailLink::Choose(Selected::Site(site)));
            self.add(DetailStyle::Body(theme::TEXT), format!("{number}. {}", plan.describe_link(link)), target);
        }
    }
}

/// The names of two passes, with their places if the names are the same.
fn told_apart(plan: &Plan, passes: [Site; 2]) -> [String; 2] {
    let names = passes.map(|site| plan.describe_site(site));
    if names[0] != names[1] || passes[0] == passes[1] {
        return names;
    }
    passes.map(|site| format!("{} ({}.{})", names[0], site.submit + 1, site.command.unwrap_or(0) + 1))
}

fn semaphore_sites(plan: &Plan, index: usize, item: fn(usize) -> Item) -> impl Iterator<Item = Site> + use<> {
    let submit = &plan.submits[index];
    let count = match item(0) {
        Item::HostWait(_) => submit.host_waits.len(),
        Item::Wait(_) => submit.waits.len(),
        _ => submit.signals.len(),
    };
    (0..count).map(move |place| Site::of_submit(index).at(item(place)))
}

/// The stages, accesses and layouts of one effect.
fn how(plan: &Plan, effect: &RegionEffect) -> String {
    let layout = if effect.layout == Layout::UNDEFINED { String::new() } else { format!(", {:?}", effect.layout) };
    match (plan.barrier_at(effect.site), plan.command_at(effect.site), effect.site.item) {
        (Some(entry), ..) => format!("{} to {}{layout}", entry.src, entry.dst),
        (_, Some(Command::BeginRendering(rendering)), Some(item)) => {
            let attachment = &rendering.attachments[item.index()];
            format!("attachment, load {}, store {}{layout}", attachment.load, attachment.store)
        }
        (_, Some(command), Some(item)) => format!("{}{layout}", command.uses()[item.index()].scope),
        _ => layout,
    }
}
