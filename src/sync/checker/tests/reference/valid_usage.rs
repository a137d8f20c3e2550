//! The valid usage of barriers, events, subpass dependencies and uses, rule by rule.

use super::facts::{self, FACTS, aspects_of, each_access, each_stage, for_api, layout_of_aspect};
use super::graph::Objection;
use crate::sync::masks::{Accesses as A, Aspects, Layout, Scope, Stages as S};
use crate::sync::plan::{
    Attachment, Barrier, Command, Hazard, Item, LoadOp, Pass, Plan, Queue, QueueKind, Region, Rendering, ResourceKind,
    Sharing, Site, SubpassDependency, Use,
};

pub fn judge(plan: &Plan) -> Vec<Objection> {
    let mut broken = Vec::new();
    for (index, submit) in plan.submits.iter().enumerate() {
        let mut rules = Rules { plan, queue: &plan.queues[submit.queue], inside: None };
        let mut require = |site: Site, holds: bool| broken.extend((!holds).then_some(site));
        for (place, wait) in submit.waits.iter().enumerate() {
            let holds = rules.has_stages(wait.stages) && !(plan.legacy && wait.stages.contains(S::HOST));
            require(Site::of_submit(index).at(Item::Wait(place)), holds);
        }
        for (place, signal) in submit.signals.iter().enumerate() {
            require(Site::of_submit(index).at(Item::Signal(place)), rules.has_stages(signal.stages));
        }
        for (place, command) in submit.commands.iter().enumerate() {
            rules.command(Site::of_command(index, place), command, &mut require);
        }
    }
    broken.into_iter().map(|site| Objection { site, hazard: Hazard::Invalid, access: None, cause: None }).collect()
}

struct Rules<'a> {
    plan: &'a Plan,
    queue: &'a Queue,
    inside: Option<(&'a Rendering, usize)>,
}

fn are_within(stages: S, allowed: S) -> bool {
    each_stage(stages & !S::ALL_COMMANDS).all(|stage| allowed.contains(facts::named_stages(stage)))
}

fn are_graphics(stages: S) -> bool {
    are_within(stages, FACTS.graphics | S::TOP_OF_PIPE | S::BOTTOM_OF_PIPE)
}

/// 07890 for render pass objects, and 09556 for dynamic rendering.
fn stay_in_framebuffer_space(rendering: &Rendering, src: S, dst: S) -> bool {
    let space = S::EARLY_FRAGMENT_TESTS | S::FRAGMENT_SHADER | S::LATE_FRAGMENT_TESTS | S::COLOR_ATTACHMENT_OUTPUT;
    match rendering.dependencies {
        Some(_) => !facts::named_stages(src).intersects(space) || space.contains(dst),
        None => space.contains(src | dst),
    }
}

fn fits(region: Region, layout: Layout) -> bool {
    aspects_of(region.range.aspects()).into_iter().all(|aspect| layout_of_aspect(layout, aspect).is_some())
}

fn can_change_to(region: Region, layout: Layout) -> bool {
    fits(region, layout) && layout != Layout::UNDEFINED && layout != Layout::PREINITIALIZED
}

/// "Image Layouts".
fn allows(layout: Layout, aspect: Aspects, access: A) -> bool {
    let sampled = A::SHADER_READ | A::SHADER_SAMPLED_READ | A::INPUT_ATTACHMENT_READ;
    let tests = A::DEPTH_STENCIL_ATTACHMENT_READ | A::DEPTH_STENCIL_ATTACHMENT_WRITE;
    let blends = A::COLOR_ATTACHMENT_READ | A::COLOR_ATTACHMENT_WRITE | A::COLOR_ATTACHMENT_READ_NONCOHERENT_EXT;
    let allowed = match layout_of_aspect(layout, aspect) {
        Some(Layout::UNDEFINED | Layout::PRESENT_SRC_KHR) | None => return false,
        _ if aspect == Aspects::COLOR && tests.contains(access) => return false,
        Some(Layout::TRANSFER_SRC_OPTIMAL) => A::TRANSFER_READ,
        Some(Layout::TRANSFER_DST_OPTIMAL) => A::TRANSFER_WRITE,
        Some(Layout::SHADER_READ_ONLY_OPTIMAL) => sampled,
        Some(Layout::READ_ONLY_OPTIMAL) => sampled | tests,
        Some(Layout::ATTACHMENT_OPTIMAL) if aspect == Aspects::COLOR => blends,
        Some(Layout::ATTACHMENT_OPTIMAL) => blends | tests,
        Some(_) => return true,
    };
    (allowed | A::MEMORY_READ | A::MEMORY_WRITE).contains(access)
}

impl<'a> Rules<'a> {
    fn has_stages(&self, stages: S) -> bool {
        are_within(stages, facts::on_queue(self.queue.kind))
    }

    fn can_make(&self, stages: S, accesses: A) -> bool {
        let stages = facts::named_stages(stages) & facts::on_queue(self.queue.kind);
        each_access(accesses).all(|access| {
            FACTS.pairs.iter().any(|it| stages.contains(it.0) && facts::named_accesses(access).contains(it.1))
        })
    }

    fn are_masks_valid(&self, scope: Scope) -> bool {
        self.has_stages(scope.stages)
            && self.can_make(scope.stages, scope.accesses & !(A::MEMORY_READ | A::MEMORY_WRITE))
    }

    fn is_acquired(&self, region: Region) -> bool {
        let resource = &self.plan.resources[region.resource];
        !matches!(resource.kind, ResourceKind::Swapchain { .. }) || region.frames_ago.is_multiple_of(resource.copies)
    }

    fn command(&mut self, site: Site, command: &'a Command, require: &mut dyn FnMut(Site, bool)) {
        let is_graphics = self.queue.kind == QueueKind::Graphics;
        require(site, command.event().is_none() || self.queue.kind != QueueKind::Transfer);
        match command {
            Command::Pass(pass) => {
                require(site, pass.subpass.is_none() || is_graphics);
                for (place, usage) in pass.uses.iter().enumerate() {
                    require(site.at(Item::Use(place)), self.is_use_valid(site, pass, place, usage));
                }
                for (list, item) in pass
                    .subpass
                    .iter()
                    .flat_map(|it| [(&it.incoming, Item::Incoming as fn(_) -> _), (&it.outgoing, Item::Outgoing)])
                {
                    for (place, entry) in list.iter().enumerate() {
                        let own_side = if item(0) == Item::Incoming(0) { entry.dst } else { entry.src };
                        require(
                            site.at(item(place)),
                            are_graphics(own_side.stages) && self.is_entry_valid(command, entry, [S::NONE; 2]),
                        );
                    }
                }
            }
            Command::ResetEvent { stages, .. } => {
                require(site, self.inside.is_none() && self.has_stages(*stages) && !stages.contains(S::HOST))
            }
            Command::BeginRendering(rendering) => {
                require(site, is_graphics);
                for (place, attachment) in rendering.attachments.iter().enumerate() {
                    require(
                        site.at(Item::Attachment(place)),
                        self.is_attachment_valid(attachment)
                            && !rendering.attachments[..place].iter().any(|other| self.collide(attachment, other)),
                    );
                }
                for (place, dependency) in rendering.dependencies.iter().flatten().enumerate() {
                    require(site.at(Item::Dependency(place)), self.is_dependency_valid(rendering, dependency));
                }
                self.inside = Some((rendering, 0));
            }
            Command::NextSubpass => self.inside.iter_mut().for_each(|inside| inside.1 += 1),
            Command::EndRendering => self.inside = None,
            Command::Barrier(entries)
            | Command::SetEvent { barriers: entries, .. }
            | Command::WaitEvent { barriers: entries, .. } => {
                require(site, self.inside.is_none() || !matches!(command, Command::SetEvent { .. }));
                let of_call = entries
                    .iter()
                    .filter(|_| self.plan.legacy)
                    .fold([S::NONE; 2], |all, it| [all[0] | it.src.stages, all[1] | it.dst.stages]);
                for (place, entry) in entries.iter().enumerate() {
                    require(site.at(Item::Barrier(place)), self.is_entry_valid(command, entry, of_call));
                }
            }
        }
    }

    fn is_use_valid(&self, site: Site, pass: &Pass, place: usize, usage: &Use) -> bool {
        let Use { region, scope, layout, .. } = *usage;
        let (aspects, kind) = (aspects_of(region.range.aspects()), self.queue.kind);
        let written = |scope: Scope| {
            let named = facts::named(scope);
            FACTS.pairs.iter().filter(move |it| it.2 && named.stages.contains(it.0) && named.accesses.contains(it.1))
        };
        let has_command = match scope.stages {
            S::CLEAR if aspects == [Aspects::COLOR] => kind != QueueKind::Transfer,
            S::CLEAR => aspects.is_empty() || kind == QueueKind::Graphics,
            stages => stages.is_empty() || !(S::BLIT | S::RESOLVE).contains(stages) || kind == QueueKind::Graphics,
        };
        let is_writable = aspects.is_empty() || !aspects.iter().all(|&aspect| facts::is_read_only(layout, aspect));
        let resource = &self.plan.resources[region.resource];
        let clashes = |other: &Use| {
            let alias = &self.plan.resources[other.region.resource];
            let bytes = resource.shared_bytes(region.range).zip(alias.shared_bytes(other.region.range));
            other.region.resource != region.resource
                && !(resource.is_buffer() && alias.is_buffer())
                && written(scope).chain(written(other.scope)).next().is_some()
                && bytes.is_some_and(|(own, other)| own.overlaps(&other))
                && other.region.frames_ago % alias.copies == region.frames_ago % resource.copies
        };
        self.has_stages(scope.stages)
            && self.can_make(scope.stages, scope.accesses)
            && has_command
            && ((self.inside.is_none() && pass.subpass.is_none()) || are_graphics(scope.stages))
            && self.is_acquired(region)
            && fits(region, layout)
            && (is_writable || written(scope).all(|pair| pair.0 == S::LATE_FRAGMENT_TESTS && self.inside.is_none()))
            && (aspects.is_empty() || self.keeps_to_attachments(site, usage))
            && !pass.uses[..place].iter().any(|other| self.copy_onto_each_other(usage, other))
            && (aspects.is_empty()
                || each_access(scope.accesses).all(|access| aspects.iter().any(|&it| allows(layout, it, access))))
            && !pass.uses[..place].iter().any(clashes)
    }

    fn is_same_memory(&self, one: Region, other: Region) -> bool {
        let copies = self.plan.resources[one.resource].copies;
        one.resource == other.resource
            && one.frames_ago % copies == other.frames_ago % copies
            && one.range.overlaps(other.range)
    }

    /// 00117 and 00217.
    fn copy_onto_each_other(&self, one: &Use, other: &Use) -> bool {
        let accesses = [one.scope.accesses, other.scope.accesses];
        accesses.contains(&A::TRANSFER_READ)
            && accesses.contains(&A::TRANSFER_WRITE)
            && self.is_same_memory(one.region, other.region)
            && one.rect.zip(other.rect).is_none_or(|(one, other)| one.overlaps(other))
    }

    /// Those of the current subpass that have some of a region.
    fn attachments_in(&self, region: Region) -> Vec<&'a Attachment> {
        let current = self.inside.into_iter().flat_map(|(rendering, subpass)| {
            rendering.attachments.iter().filter(move |it| it.layouts[subpass].is_some())
        });
        current.filter(|it| self.is_same_memory(it.region, region)).collect()
    }

    /// 06537, 10795 and 12338.
    fn keeps_to_attachments(&self, site: Site, usage: &Use) -> bool {
        let Some((_, subpass)) = self.inside else { return true };
        let (attachments, accesses) = (self.attachments_in(usage.region), usage.scope.accesses);
        let writes = A::COLOR_ATTACHMENT_WRITE | A::DEPTH_STENCIL_ATTACHMENT_WRITE;
        if attachments.is_empty() {
            return !accesses.intersects(
                writes | A::COLOR_ATTACHMENT_READ | A::DEPTH_STENCIL_ATTACHMENT_READ | A::INPUT_ATTACHMENT_READ,
            );
        }
        let (before, after) = self.plan.submits[site.submit].commands.split_at(site.command.expect("it is a pass's"));
        let is_inside =
            |it: &&Command| !matches!(it, Command::BeginRendering(_) | Command::NextSubpass | Command::EndRendering);
        let is_written = |attachment: &&Attachment| {
            let is_drawn_to =
                |it: &Use| it.scope.accesses.intersects(writes) && self.is_same_memory(it.region, attachment.region);
            let mut commands = before.iter().rev().take_while(is_inside).chain(after.iter().take_while(is_inside));
            let is_first = attachment.layouts[..subpass].iter().all(Option::is_none);
            (is_first && [LoadOp::Clear, LoadOp::DontCare].contains(&attachment.load))
                || commands.any(|it| matches!(it, Command::Pass(pass) if pass.uses.iter().any(is_drawn_to)))
        };
        let may_sample = usage.layout == Layout::ATTACHMENT_FEEDBACK_LOOP_OPTIMAL_EXT
            || aspects_of(usage.region.range.aspects()).into_iter().all(|it| facts::is_read_only(usage.layout, it))
            || !attachments.iter().any(is_written);
        !accesses.intersects(A::SHADER_WRITE | A::SHADER_STORAGE_WRITE)
            && (may_sample || !accesses.intersects(A::SHADER_READ | A::SHADER_SAMPLED_READ | A::SHADER_STORAGE_READ))
    }

    /// `of_call` are the stages that a Vulkan 1.0 call gives all of its entries.
    fn is_entry_valid(&self, command: &Command, entry: &Barrier, of_call: [S; 2]) -> bool {
        let (legacy, family) = (self.plan.legacy, self.queue.family);
        let is_exclusive =
            entry.region.is_some_and(|it| self.plan.resources[it.resource].sharing == Sharing::Exclusive);
        let [is_release, is_acquire] =
            [entry.is_release_on(family), entry.is_acquire_on(family)].map(|it| it && is_exclusive);
        let is_side_valid = |scope: Scope, of_call: S, is_ignored: bool| {
            let stages = for_api(Scope::execution(scope.stages | of_call), legacy).stages;
            let usable = each_stage(stages).filter(|&it| self.has_stages(it)).fold(S::NONE, |all, one| all | one);
            let stages_count = legacy || !is_ignored || entry.transfer.is_some_and(|it| it.use_all_stages);
            (!stages_count || self.has_stages(scope.stages))
                && (is_ignored || self.are_masks_valid(Scope::new(usable, scope.accesses)))
        };
        let (changes_layout, [src_host, dst_host]) =
            (entry.old_layout != entry.new_layout, [entry.src, entry.dst].map(|it| it.stages.contains(S::HOST)));
        let host_can_access = matches!(entry.old_layout, Layout::UNDEFINED | Layout::PREINITIALIZED | Layout::GENERAL);
        let is_transfer = is_release || is_acquire;
        let [src, dst] = [(entry.src, 0), (entry.dst, 1)]
            .map(|(scope, side)| for_api(scope | Scope::execution(of_call[side]), legacy));
        is_side_valid(entry.src, of_call[0], is_acquire)
            && is_side_valid(entry.dst, of_call[1], is_release)
            && entry.region.is_none_or(|it| {
                self.is_acquired(it)
                    && (!changes_layout || (fits(it, entry.old_layout) && can_change_to(it, entry.new_layout)))
            })
            && (!changes_layout || !src_host || host_can_access || legacy || matches!(command, Command::Pass(_)))
            && entry.transfer.is_none_or(|it| it.src_family == family || it.dst_family == family)
            && (!is_transfer || (matches!(command, Command::Barrier(_)) && !src_host && !dst_host))
            && !(matches!(command, Command::SetEvent { .. }) && (src_host || (dst_host && !legacy)))
            && (self.inside.is_none() || !(changes_layout || is_transfer))
            && (!matches!(command, Command::Barrier(_)) || self.is_valid_inside(entry, src, dst))
    }

    fn is_valid_inside(&self, entry: &Barrier, src: Scope, dst: Scope) -> bool {
        let Some((rendering, subpass)) = self.inside else { return true };
        let includes = |wide: Scope, narrow: Scope, is_first: bool| {
            let wide = for_api(wide, self.plan.legacy);
            let [all, some] = [wide, narrow].map(|scope| facts::synchronization_scope(scope.stages, is_first));
            let has = |scope: Scope, pair: &(S, A, bool)| {
                facts::named_stages(scope.stages).contains(pair.0)
                    && facts::named_accesses(scope.accesses).contains(pair.1)
            };
            let mut pairs = FACTS.pairs.iter().filter(|pair| (pair.2 || !is_first) && has(narrow, pair));
            all.0.contains(some.0) && all.1 >= some.1 && pairs.all(|pair| has(wide, pair))
        };
        let allows = |it: &SubpassDependency| {
            [it.src_subpass, it.dst_subpass] == [Some(subpass); 2]
                && includes(it.src, src, true)
                && includes(it.dst, dst, false)
        };
        let is_buffer = entry.region.is_some_and(|region| self.plan.resources[region.resource].is_buffer());
        are_graphics(src.stages | dst.stages)
            && stay_in_framebuffer_space(rendering, src.stages, dst.stages)
            && rendering.dependencies.as_ref().is_none_or(|all| {
                !is_buffer
                    && entry.region.is_none_or(|it| !self.attachments_in(it).is_empty())
                    && all.iter().any(allows)
            })
    }

    /// Whether two attachments are in the same memory at the same time.
    fn collide(&self, one: &Attachment, other: &Attachment) -> bool {
        let [first, second] = [one, other].map(|it| &self.plan.resources[it.region.resource]);
        let is_alive = |it: &Attachment, subpass| {
            it.layouts[..=subpass].iter().any(Option::is_some) && it.layouts[subpass..].iter().any(Option::is_some)
        };
        let overlap = match one.region.resource == other.region.resource {
            true => one.region.range.overlaps(other.region.range),
            false => {
                first.binding.as_ref().zip(second.binding.as_ref()).is_some_and(|(one, other)| one.overlaps(other))
            }
        };
        overlap
            && one.region.frames_ago % first.copies == other.region.frames_ago % second.copies
            && (0..one.layouts.len()).any(|subpass| is_alive(one, subpass) && is_alive(other, subpass))
    }

    fn is_attachment_valid(&self, attachment: &Attachment) -> bool {
        let (region, aspects) = (attachment.region, aspects_of(attachment.region.range.aspects()));
        let is_usable = |layout| {
            aspects.iter().all(|&it| {
                allows(layout, it, A::INPUT_ATTACHMENT_READ) || allows(layout, it, A::COLOR_ATTACHMENT_WRITE)
            })
        };
        let first = attachment.subpasses().next().expect("it is used").1;
        self.is_acquired(region)
            && fits(region, attachment.initial_layout)
            && can_change_to(region, attachment.final_layout)
            && attachment.subpasses().all(|(_, layout)| can_change_to(region, layout) && is_usable(layout))
            && !(attachment.load == LoadOp::Clear && aspects.iter().any(|&aspect| facts::is_read_only(first, aspect)))
    }

    fn is_dependency_valid(&self, rendering: &Rendering, dependency: &SubpassDependency) -> bool {
        let SubpassDependency { src_subpass, dst_subpass, src, dst } = *dependency;
        let is_side_valid = |subpass: Option<usize>, scope: Scope| {
            self.are_masks_valid(scope) && (subpass.is_none() || are_graphics(scope.stages))
        };
        let is_in_order = match (src_subpass, dst_subpass) {
            (Some(from), Some(to)) => {
                from < to || (from == to && stay_in_framebuffer_space(rendering, src.stages, dst.stages))
            }
            (from, to) => from != to,
        };
        is_side_valid(src_subpass, src) && is_side_valid(dst_subpass, dst) && is_in_order
    }
}
