//! The rules of valid usage that a command breaks by itself, whatever came before it.

use super::entries::{self, EffectiveEntry};
use super::layouts::{each_aspect, is_read_only, permits, suits};
use super::operation::Dependency;
use super::pipelines::{access_bits, stage_bits};
use super::stage_access::StageAccessSet;
use crate::sync::amendment::Amendment;
use crate::sync::finding::{Finding, Violation};
use crate::sync::masks::{Accesses, Aspects, Layout, Scope, Stages};
use crate::sync::plan::{
    Attachment, Barrier, Command, Item, LoadOp, Pass, Plan, Queue, QueueKind, Range, Region, Rendering, ResourceKind,
    Site, SubpassDependency, Use,
};

const FRAMEBUFFER_SPACE: Stages = Stages::from_raw(
    Stages::EARLY_FRAGMENT_TESTS.as_raw()
        | Stages::FRAGMENT_SHADER.as_raw()
        | Stages::LATE_FRAGMENT_TESTS.as_raw()
        | Stages::COLOR_ATTACHMENT_OUTPUT.as_raw(),
);

type Verdict = Result<(), Violation>;

fn forbid(broken: bool, violation: Violation) -> Verdict {
    if broken { Err(violation) } else { Ok(()) }
}

/// At most one finding for each item.
pub fn findings(plan: &Plan) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (index, submit) in plan.submits.iter().enumerate() {
        let Queue { kind: queue, family, .. } = plan.queues[submit.queue];
        let mut rules = Rules { plan, queue, family, rendering: None, findings: &mut findings };
        let site = Site::of_submit(index);
        for (place, wait) in submit.waits.iter().enumerate() {
            let on_host = forbid(plan.legacy && wait.stages.contains(Stages::HOST), Violation::HostStageInWait);
            rules.stage_mask(site.at(Item::Wait(place)), wait.stages, on_host);
        }
        for (place, signal) in submit.signals.iter().enumerate() {
            rules.stage_mask(site.at(Item::Signal(place)), signal.stages, Ok(()));
        }
        for (place, command) in submit.commands.iter().enumerate() {
            rules.command(Site::of_command(index, place), command);
        }
    }
    findings
}

/// Whether a barrier within a subpass may have these stages.
pub fn fits_subpass(rendering: &Rendering, src: Stages, dst: Stages) -> Verdict {
    only_graphics(src | dst)?;
    // Dynamic rendering allows framebuffer-space stages alone.
    let confined = if rendering.dependencies.is_none() { src | dst } else { dst };
    let is_confined = rendering.dependencies.is_none()
        || StageAccessSet::of_stages(src).meets(StageAccessSet::of_stages(FRAMEBUFFER_SPACE));
    forbid(is_confined && !FRAMEBUFFER_SPACE.contains(confined), Violation::LeavesFramebufferSpace)
}

/// In a subpass, ALL_COMMANDS means ALL_GRAPHICS.
pub fn only_graphics(stages: Stages) -> Verdict {
    let allowed = StageAccessSet::of_stages(Stages::ALL_GRAPHICS | Stages::TOP_OF_PIPE | Stages::BOTTOM_OF_PIPE);
    let others = outside(stages, allowed);
    forbid(!others.is_empty(), Violation::NonGraphicsStagesInSubpass(others))
}

/// The bits of `stages` that name a stage beyond `allowed`. ALL_COMMANDS means whatever is allowed.
fn outside(stages: Stages, allowed: StageAccessSet) -> Stages {
    let is_outside =
        |stage: &Stages| *stage != Stages::ALL_COMMANDS && !allowed.contains(StageAccessSet::of_stages(*stage));
    stage_bits(stages).filter(is_outside).fold(Stages::NONE, |all, one| all | one)
}

/// The rules, within one submit.
struct Rules<'a> {
    plan: &'a Plan,
    queue: QueueKind,
    family: u32,
    /// The rendering that has begun, and its current subpass.
    rendering: Option<(&'a Rendering, usize)>,
    findings: &'a mut Vec<Finding>,
}

impl<'a> Rules<'a> {
    fn report(
        &mut self,
        site: Site,
        region: Option<Region>,
        verdict: Verdict,
        fix: impl FnOnce(&Self, &Violation) -> Option<Amendment>,
    ) {
        if let Err(violation) = verdict {
            let fix = fix(self, &violation).into_iter().collect();
            self.findings.push(Finding { region, ..Finding::invalid(site, violation, fix) });
        }
    }

    fn command(&mut self, site: Site, command: &'a Command) {
        let plan = self.plan;
        self.report(site, None, self.placement(command), |_, violation| match (violation, command) {
            (Violation::CommandNotOnQueue(_), Command::WaitEvent { barriers, .. }) => {
                Some(Amendment::ReplaceCommand(site, Command::Barrier(barriers.clone())))
            }
            (Violation::CommandNotOnQueue(_), Command::SetEvent { .. } | Command::ResetEvent { .. }) => {
                Some(Amendment::Remove(site))
            }
            _ => None,
        });
        match command {
            Command::Pass(pass) => self.pass(site, pass),
            Command::ResetEvent { stages, .. } => {
                if self.placement(command).is_ok() {
                    self.stage_mask(site, *stages, forbid(stages.contains(Stages::HOST), Violation::HostStageInEvent));
                }
            }
            Command::BeginRendering(rendering) => {
                self.begin_rendering(site, rendering);
                self.rendering = Some((rendering, 0));
            }
            Command::NextSubpass => {
                self.rendering = self.rendering.map(|(rendering, subpass)| (rendering, subpass + 1))
            }
            Command::EndRendering => self.rendering = None,
            Command::Barrier(barriers) | Command::SetEvent { barriers, .. } | Command::WaitEvent { barriers, .. } => {
                for (place, entry) in entries::of_call(plan, site, barriers).iter().enumerate() {
                    let verdict = self.entry(command, entry).and_then(|()| self.entry_in_subpass(command, entry));
                    self.report_entry(site.at(Item::Barrier(place)), entry, verdict);
                }
            }
        }
    }

    /// Whether the command may be recorded where it is at all.
    fn placement(&self, command: &Command) -> Verdict {
        let (name, needs) = match command {
            Command::SetEvent { .. } => ("SetEvent2", QueueKind::Compute),
            Command::WaitEvent { .. } => ("WaitEvents2", QueueKind::Compute),
            Command::ResetEvent { .. } => ("ResetEvent2", QueueKind::Compute),
            Command::BeginRendering(Rendering { dependencies: None, .. }) => ("BeginRendering", QueueKind::Graphics),
            Command::BeginRendering(_) | Command::Pass(Pass { subpass: Some(_), .. }) => {
                ("BeginRenderPass2", QueueKind::Graphics)
            }
            _ => return Ok(()),
        };
        forbid(self.queue < needs, Violation::CommandNotOnQueue(name))?;
        let changes_event = matches!(command, Command::SetEvent { .. } | Command::ResetEvent { .. });
        forbid(changes_event && self.rendering.is_some(), Violation::EventChangedInSubpass)
    }

    fn stages_on_queue(&self, stages: Stages) -> Verdict {
        let missing = outside(stages, StageAccessSet::on(self.queue));
        forbid(!missing.is_empty(), Violation::StagesNotOnQueue(missing))
    }

    /// A semaphore's or a reset's.
    fn stage_mask(&mut self, site: Site, stages: Stages, own_rule: Verdict) {
        self.report(site, None, self.stages_on_queue(stages).and(own_rule), |rules, _| {
            let left = stages & !outside(stages, StageAccessSet::on(rules.queue) - StageAccessSet::HOST);
            Some(Amendment::SetStages(site, if left.is_empty() { Stages::ALL_COMMANDS } else { left }))
        });
    }

    fn impossible_accesses(&self, scope: Scope) -> impl Iterator<Item = Accesses> {
        let possible = StageAccessSet::of_stages(scope.stages) & StageAccessSet::on(self.queue);
        access_bits(scope.accesses).filter(move |&access| !possible.meets(StageAccessSet::of_accesses(access)))
    }

    fn accesses_in_stages(&self, scope: Scope) -> Verdict {
        self.impossible_accesses(scope)
            .next()
            .map_or(Ok(()), |access| Err(Violation::AccessNotInStages { access, stages: scope.stages }))
    }

    /// The masks of a dependency, where MEMORY_READ and MEMORY_WRITE go with any stage.
    fn masks(&self, scope: Scope) -> Verdict {
        self.stages_on_queue(scope.stages)?;
        self.accesses_in_stages(Scope {
            accesses: scope.accesses & !(Accesses::MEMORY_READ | Accesses::MEMORY_WRITE),
            ..scope
        })
    }

    /// Without the stages that the queue lacks, and the accesses that the rest cannot make.
    fn trimmed(&self, scope: Scope) -> Scope {
        let stages = scope.stages & !outside(scope.stages, StageAccessSet::on(self.queue));
        let impossible = self.impossible_accesses(Scope { stages, ..scope }).fold(Accesses::NONE, |all, one| all | one);
        Scope::new(stages, scope.accesses & !impossible)
    }

    fn pass(&mut self, site: Site, pass: &Pass) {
        let in_subpass = pass.subpass.is_some() || self.rendering.is_some();
        for (place, usage) in pass.uses.iter().enumerate() {
            let verdict = self.usage(usage, in_subpass).and_then(|()| self.no_alias_among(usage, &pass.uses[..place]));
            self.report(site.at(Item::Use(place)), Some(usage.region), verdict, |_, violation| {
                (*violation == Violation::AliasesInOneCommand)
                    .then_some(Amendment::GiveOwnMemory(usage.region.resource))
            });
        }
        let Some(dependencies) = &pass.subpass else { return };
        let incoming = dependencies.incoming.iter().enumerate().map(|(place, it)| (Item::Incoming(place), it, it.dst));
        let outgoing = dependencies.outgoing.iter().enumerate().map(|(place, it)| (Item::Outgoing(place), it, it.src));
        let command = self.plan.command_at(site).expect("the site is this pass's");
        for (item, barrier, own_side) in incoming.chain(outgoing) {
            let entry = entries::of_render_pass(self.plan, site, barrier);
            self.report_entry(
                site.at(item),
                &entry,
                self.entry(command, &entry).and_then(|()| only_graphics(own_side.stages)),
            );
        }
    }

    fn usage(&self, usage: &Use, in_subpass: bool) -> Verdict {
        let Use { region, scope, layout, .. } = *usage;
        self.stages_on_queue(scope.stages)?;
        self.accesses_in_stages(scope)?;
        // Any queue's barriers may name these stages, but not every queue has the commands.
        let aspects = region.range.aspects();
        let (command, needs) = match scope.stages {
            Stages::CLEAR if aspects == Aspects::COLOR => ("ClearColorImage", QueueKind::Compute),
            Stages::CLEAR if !aspects.is_empty() => ("ClearDepthStencilImage", QueueKind::Graphics),
            Stages::RESOLVE => ("ResolveImage2", QueueKind::Graphics),
            stages if !stages.is_empty() && (Stages::BLIT | Stages::RESOLVE).contains(stages) => {
                ("BlitImage2", QueueKind::Graphics)
            }
            _ => ("", QueueKind::Transfer),
        };
        forbid(self.queue < needs, Violation::CommandNotOnQueue(command))?;
        if in_subpass {
            only_graphics(scope.stages)?;
        }
        self.is_acquired(region)?;
        if aspects.is_empty() {
            return Ok(());
        }
        layout_for(region.range, layout)?;
        // A depth attachment's store operation writes even in a read-only layout.
        let store =
            StageAccessSet::of(Scope::new(Stages::LATE_FRAGMENT_TESTS, Accesses::DEPTH_STENCIL_ATTACHMENT_WRITE));
        let writes = !(StageAccessSet::of(scope).writes() - store).is_empty();
        forbid(
            writes && each_aspect(aspects).all(|aspect| is_read_only(layout, aspect)),
            Violation::WriteInReadOnlyLayout(layout),
        )?;
        let is_refused = |&access: &Accesses| !each_aspect(aspects).any(|aspect| permits(layout, aspect, access));
        access_bits(scope.accesses)
            .find(is_refused)
            .map_or(Ok(()), |access| Err(Violation::AccessNotInLayout { access, layout }))
    }

    /// An earlier frame's swapchain image belongs to presentation.
    fn is_acquired(&self, region: Region) -> Verdict {
        let resource = &self.plan.resources[region.resource];
        let is_swapchain = matches!(resource.kind, ResourceKind::Swapchain { .. });
        forbid(is_swapchain && !region.frames_ago.is_multiple_of(resource.copies), Violation::ImageNotAcquired)
    }

    /// Nothing can order the uses of one command, so it may not write an image's memory through another resource.
    fn no_alias_among(&self, usage: &Use, earlier: &[Use]) -> Verdict {
        let resource = &self.plan.resources[usage.region.resource];
        let Some(bytes) = resource.shared_bytes(usage.region.range) else { return Ok(()) };
        let writes = |usage: &Use| !StageAccessSet::of(usage.scope).writes().is_empty();
        let clashes = |other: &Use| {
            let alias = &self.plan.resources[other.region.resource];
            other.region.resource != usage.region.resource
                && other.region.frames_ago % resource.copies == usage.region.frames_ago % resource.copies
                && !(resource.is_buffer() && alias.is_buffer())
                && (writes(usage) || writes(other))
                && alias.shared_bytes(other.region.range).is_some_and(|other| other.overlaps(&bytes))
        };
        forbid(earlier.iter().any(clashes), Violation::AliasesInOneCommand)
    }

    fn report_entry(&mut self, site: Site, entry: &EffectiveEntry, verdict: Verdict) {
        let barrier = entry.barrier;
        self.report(site, barrier.region, verdict, |rules, violation| {
            let trimmed =
                Barrier { src: rules.trimmed(barrier.src), dst: rules.trimmed(barrier.dst), ..barrier.clone() };
            let is_about_masks =
                matches!(violation, Violation::StagesNotOnQueue(_) | Violation::AccessNotInStages { .. });
            is_about_masks.then_some(Amendment::ReplaceBarrier(site, trimmed))
        });
    }

    fn entry(&self, command: &Command, entry: &EffectiveEntry) -> Verdict {
        let barrier = entry.barrier;
        for (stated, effective) in [(barrier.src, entry.src), (barrier.dst, entry.dst)] {
            // A Vulkan 1.0 call ignores neither stage mask.
            self.stages_on_queue(if self.plan.legacy { stated.stages } else { effective.stages })?;
            let counted = if effective.accesses.is_empty() { Accesses::NONE } else { stated.accesses };
            let usable = effective.stages & !outside(effective.stages, StageAccessSet::on(self.queue));
            self.masks(Scope::new(usable, counted))?;
        }
        let (src_host, dst_host) =
            (barrier.src.stages.contains(Stages::HOST), barrier.dst.stages.contains(Stages::HOST));
        if let Some(region) = barrier.region {
            self.is_acquired(region)?;
            if barrier.changes_layout() {
                let [old, new] = [barrier.old_layout, barrier.new_layout];
                transition_to(region.range, new)?;
                layout_for(region.range, old)?;
                let is_host_layout = matches!(old, Layout::UNDEFINED | Layout::PREINITIALIZED | Layout::GENERAL);
                let is_checked = !self.plan.legacy && !matches!(command, Command::Pass(_));
                forbid(is_checked && src_host && !is_host_layout, Violation::HostTransitionFromOpaqueLayout(old))?;
            }
        }
        let is_party = barrier.is_release_on(self.family) || barrier.is_acquire_on(self.family);
        forbid(barrier.transfer.is_some() && !is_party, Violation::TransferOnNeitherFamily)?;
        forbid(entry.is_transfer() && !matches!(command, Command::Barrier(_)), Violation::TransferOutsideBarrier)?;
        forbid(entry.is_transfer() && (src_host || dst_host), Violation::HostStageInTransfer)?;
        // Vulkan 1.0 gives a set its source stages alone.
        let on_host = src_host || (dst_host && !self.plan.legacy);
        forbid(on_host && matches!(command, Command::SetEvent { .. }), Violation::HostStageInEvent)
    }

    fn entry_in_subpass(&self, command: &Command, entry: &EffectiveEntry) -> Verdict {
        let Some((rendering, subpass)) = self.rendering else { return Ok(()) };
        forbid(entry.transition.is_some(), Violation::TransitionInSubpass)?;
        if !matches!(command, Command::Barrier(_)) {
            return Ok(());
        }
        let is_buffer = entry.barrier.region.is_some_and(|region| region.range.aspects().is_empty());
        fits_subpass(rendering, entry.src.stages, entry.dst.stages)?;
        let Some(dependencies) = &rendering.dependencies else { return Ok(()) };
        forbid(is_buffer, Violation::BufferBarrierInSubpass)?;
        let allows = |own: &SubpassDependency| {
            let [src, dst] = [own.src, own.dst].map(|scope| entries::in_plan_terms(self.plan, scope));
            [own.src_subpass, own.dst_subpass] == [Some(subpass); 2]
                && Dependency::new(src, dst, true).includes(&Dependency::new(entry.src, entry.dst, true))
        };
        forbid(!dependencies.iter().any(allows), Violation::NoSelfDependency)
    }

    fn begin_rendering(&mut self, site: Site, rendering: &Rendering) {
        for (place, attachment) in rendering.attachments.iter().enumerate() {
            self.report(
                site.at(Item::Attachment(place)),
                Some(attachment.region),
                self.attachment(attachment),
                |_, _| None,
            );
        }
        for (place, dependency) in rendering.dependencies.iter().flatten().enumerate() {
            let site = site.at(Item::Dependency(place));
            self.report(site, None, self.dependency(rendering, dependency), |rules, violation| {
                let trimmed = SubpassDependency {
                    src: rules.trimmed(dependency.src),
                    dst: rules.trimmed(dependency.dst),
                    ..*dependency
                };
                matches!(violation, Violation::AccessNotInStages { .. })
                    .then_some(Amendment::ReplaceDependency(site, trimmed))
            });
        }
    }

    fn attachment(&self, attachment: &Attachment) -> Verdict {
        let range = attachment.region.range;
        self.is_acquired(attachment.region)?;
        layout_for(range, attachment.initial_layout)?;
        attachment
            .subpasses()
            .map(|(_, layout)| layout)
            .chain([attachment.final_layout])
            .try_for_each(|it| transition_to(range, it))?;
        for (_, layout) in attachment.subpasses() {
            let access = Accesses::INPUT_ATTACHMENT_READ;
            let is_usable =
                |aspect| permits(layout, aspect, access) || permits(layout, aspect, Accesses::COLOR_ATTACHMENT_WRITE);
            forbid(!each_aspect(range.aspects()).all(is_usable), Violation::LayoutNotForAttachment(layout))?;
        }
        let (_, first) = attachment.subpasses().next().expect("a subpass uses each attachment of an admitted plan");
        let is_read_only = each_aspect(range.aspects()).any(|aspect| is_read_only(first, aspect));
        forbid(attachment.load == LoadOp::Clear && is_read_only, Violation::WriteInReadOnlyLayout(first))
    }

    fn dependency(&self, rendering: &Rendering, dependency: &SubpassDependency) -> Verdict {
        let SubpassDependency { src_subpass, dst_subpass, src, dst } = *dependency;
        for (subpass, scope) in [(src_subpass, src), (dst_subpass, dst)] {
            self.masks(scope)?;
            subpass.map_or(Ok(()), |_| only_graphics(scope.stages))?;
        }
        match (src_subpass, dst_subpass) {
            (None, None) => Err(Violation::DependencyGoesBackwards),
            (Some(from), Some(to)) if from == to => fits_subpass(rendering, src.stages, dst.stages),
            (Some(from), Some(to)) => forbid(from > to, Violation::DependencyGoesBackwards),
            _ => Ok(()),
        }
    }
}

fn layout_for(range: Range, layout: Layout) -> Verdict {
    forbid(!each_aspect(range.aspects()).all(|aspect| suits(layout, aspect)), Violation::LayoutNotForAspect(layout))
}

fn transition_to(range: Range, layout: Layout) -> Verdict {
    forbid(matches!(layout, Layout::UNDEFINED | Layout::PREINITIALIZED), Violation::TransitionToUndefined)?;
    layout_for(range, layout)
}
