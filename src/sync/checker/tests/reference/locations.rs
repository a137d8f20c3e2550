//! Takes each byte or texel by itself, and judges every access to it against those before.

use super::facts;
use super::graph::{Effect, MemoryAccess, Node, Objection, Run};
use crate::sync::finding::AccessKind::{self, Acquire, LayoutTransition, LoadOp, Presentation, Release, StoreOp};
use crate::sync::masks::{Accesses, Aspects, Layout, Stages};
use crate::sync::plan::{Hazard, Plan, Range, Rect, Region, ResourceId, ResourceKind, Sharing, Transfer};
use std::collections::BTreeSet;

/// One byte or one texel, of one copy of a resource.
#[derive(Clone, Copy)]
struct Location {
    resource: ResourceId,
    copy: u32,
    byte: u64,
    aspect: Aspects,
    mip: u32,
    layer: u32,
    texel: [u32; 2],
}

/// How a region bears on a location.
#[derive(PartialEq)]
enum Bearing {
    None,
    /// It has the location, but for any rectangle.
    Has,
    /// It is another resource's, one of the two is an image, and their memory overlaps.
    Aliases,
}

impl Location {
    fn is_in(&self, rect: Option<Rect>) -> bool {
        rect.is_none_or(|rect| (0..2).all(|axis| (rect.min[axis]..rect.max[axis]).contains(&self.texel[axis])))
    }

    fn bearing(&self, plan: &Plan, frame: u32, region: Region) -> Bearing {
        let (own, other) = (&plan.resources[self.resource], &plan.resources[region.resource]);
        if (frame + 16 * other.copies - region.frames_ago) % other.copies != self.copy {
            return Bearing::None;
        }
        let within = |point: u64, start: u64, count: u64| start <= point && point - start < count;
        let has = |has: bool| if has { Bearing::Has } else { Bearing::None };
        match (region.range, own.binding.as_ref().zip(other.binding.as_ref())) {
            (Range::Bytes { offset, size }, _) if region.resource == self.resource => {
                has(within(self.byte, offset, size))
            }
            (Range::Image { base_mip, mip_count, base_layer, layer_count, aspects }, _)
                if region.resource == self.resource =>
            {
                has(aspects.contains(self.aspect)
                    && within(self.mip.into(), base_mip.into(), mip_count.into())
                    && within(self.layer.into(), base_layer.into(), layer_count.into()))
            }
            (range, Some((mine, theirs))) if mine.allocation == theirs.allocation => {
                let here = if own.is_buffer() {
                    mine.bytes.start + self.byte..mine.bytes.start + self.byte + 1
                } else {
                    mine.bytes.clone()
                };
                let there = match range {
                    Range::Bytes { offset, size } => {
                        theirs.bytes.start + offset..(theirs.bytes.start + offset).saturating_add(size)
                    }
                    Range::Image { .. } => theirs.bytes.clone(),
                };
                match here.start < there.end && there.start < here.end {
                    // "If two aliases are both host-accessible, they interpret the contents in consistent ways."
                    true if own.is_buffer() && other.is_buffer() => Bearing::Has,
                    true => Bearing::Aliases,
                    false => Bearing::None,
                }
            }
            _ => Bearing::None,
        }
    }
}

/// One location for each stretch that the plan treats alike.
fn locations(plan: &Plan, run: &Run) -> Vec<Location> {
    let mut all = Vec::new();
    for (id, resource) in plan.resources.iter_enumerated() {
        let base = |id: ResourceId| plan.resources[id].binding.as_ref().map_or(0, |binding| binding.bytes.start);
        let (mut bytes, mut edges) = (BTreeSet::from([0]), [BTreeSet::from([0]), BTreeSet::from([0])]);
        for region in plan.regions().filter(|region| region.resource == id || resource.binding.is_some()) {
            if let Range::Bytes { offset, size } = region.range {
                bytes.extend(
                    [offset, offset.saturating_add(size)]
                        .map(|it| it.saturating_add(base(region.resource)).saturating_sub(base(id))),
                );
            }
        }
        for binding in plan.resources.iter().filter_map(|other| other.binding.as_ref()) {
            bytes.extend([binding.bytes.start, binding.bytes.end].map(|it| it.saturating_sub(base(id))));
        }
        for rect in run
            .accesses
            .iter()
            .filter(|access| access.region.resource == id)
            .filter_map(|access| access.rect.or(access.render_area))
        {
            (0..2).for_each(|axis| edges[axis].extend([rect.min[axis], rect.max[axis]]));
        }
        for copy in 0..resource.copies {
            let first =
                Location { resource: id, copy, byte: 0, aspect: Aspects::NONE, mip: 0, layer: 0, texel: [0; 2] };
            match resource.kind.whole() {
                Range::Bytes { size, .. } => all.extend(bytes.range(..size).map(|&byte| Location { byte, ..first })),
                Range::Image { mip_count, layer_count, aspects, .. } => {
                    for (aspect, index) in facts::aspects_of(aspects)
                        .into_iter()
                        .flat_map(|it| (0..mip_count * layer_count).map(move |index| (it, index)))
                    {
                        let texels = edges[0].iter().flat_map(|&x| edges[1].iter().map(move |&y| [x, y]));
                        all.extend(texels.map(|texel| Location {
                            aspect,
                            mip: index / layer_count,
                            layer: index % layer_count,
                            texel,
                            ..first
                        }));
                    }
                }
            }
        }
    }
    all
}

pub fn judge_all(plan: &Plan, run: &mut Run) {
    let mut objections = BTreeSet::new();
    for location in locations(plan, run) {
        let resource = &plan.resources[location.resource];
        let owner = resource.initial_family.map_or(Owner::Nobody, Owner::Family);
        let (layout, objections) = (resource.initial_layout, &mut objections);
        let mut story = Story {
            plan,
            run,
            location,
            objections,
            live: Vec::new(),
            layout,
            owner,
            discarded_by: None,
            overwritten_by: None,
        };
        for access in &run.accesses {
            story.finish_command(access);
            match location.bearing(plan, access.frame, access.region) {
                Bearing::None => {}
                Bearing::Has => story.access(access),
                Bearing::Aliases => story.aliased_access(access),
            }
        }
    }
    run.objections.append(&mut objections);
}

#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Nobody,
    Family(u32),
    Released(Transfer, Range, [Layout; 2]),
}

/// An access that no later write has taken the place of.
struct Live<'a> {
    access: &'a MemoryAccess,
    /// For each node, whether the access happens-before it, is available at it, and is visible to everything at it.
    complete: Vec<bool>,
    available: Vec<bool>,
    visible: Vec<bool>,
    /// The reads that had to see this write.
    readers: Vec<&'a MemoryAccess>,
}

/// All that happens to one location.
struct Story<'a> {
    plan: &'a Plan,
    run: &'a Run,
    location: Location,
    objections: &'a mut BTreeSet<Objection>,
    live: Vec<Live<'a>>,
    layout: Option<Layout>,
    owner: Owner,
    discarded_by: Option<&'a MemoryAccess>,
    /// A write of the command that is being judged.
    overwritten_by: Option<&'a MemoryAccess>,
}

fn is_same_command(one: &MemoryAccess, other: &MemoryAccess) -> bool {
    one.place == other.place && !one.kind.is_transition() && !other.kind.is_transition()
}

fn is_on_host(access: &MemoryAccess) -> bool {
    access.stage == Stages::HOST
}

/// Blending, the depth and stencil tests and their writes.
fn is_attachment_access(access: &MemoryAccess) -> bool {
    (Stages::EARLY_FRAGMENT_TESTS | Stages::LATE_FRAGMENT_TESTS | Stages::COLOR_ATTACHMENT_OUTPUT)
        .intersects(access.stage)
}

impl<'a> Story<'a> {
    fn object(&mut self, access: &MemoryAccess, hazard: Hazard, cause: Option<&MemoryAccess>) {
        let resource = &self.plan.resources[access.region.resource];
        let has_start = resource.initial_layout.is_some() || resource.initial_family.is_some();
        let is_about_state = matches!(hazard, Hazard::Layout | Hazard::Ownership | Hazard::LostContents);
        if access.frame >= self.run.judged_from || (has_start && is_about_state) {
            self.objections.insert(Objection {
                site: access.site,
                hazard,
                access: Some((access.kind, access.subpass.map(|it| it.1))),
                cause: cause.map(|it| (it.site, it.kind)),
            });
        }
    }

    fn in_access_scope(&self, node: &Node, access: &MemoryAccess) -> bool {
        node.access_scope.stages.contains(access.stage)
            && node.access_scope.accesses.contains(access.access)
            && node.region.is_none_or(|(frame, region)| match self.location.bearing(self.plan, frame, region) {
                Bearing::Aliases => node.has_transition || self.has_whole_overlap(region),
                bearing => bearing == Bearing::Has,
            })
    }

    /// "The scope of the barrier must contain the entire range that overlaps."
    fn has_whole_overlap(&self, region: Region) -> bool {
        let Range::Bytes { offset, size } = region.range else { return true };
        let [own, buffer] = [self.location.resource, region.resource]
            .map(|id| self.plan.resources[id].binding.clone().expect("aliases are bound").bytes);
        let start = buffer.start + offset;
        start <= own.start.max(buffer.start) && start.saturating_add(size) >= own.end.min(buffer.end)
    }

    fn live(&self, access: &'a MemoryAccess) -> Live<'a> {
        let (run, nodes) = (self.run, 0..self.run.nodes.len());
        let in_first_scope = |node: &usize| {
            let (node, staged) = (
                &run.nodes[*node],
                MemoryAccess { stage: Stages::NONE, after: Vec::new(), before: Vec::new(), ..*access },
            );
            match access.kind {
                Presentation => false,
                _ if is_on_host(access) => {
                    node.ends_host_reads && node.first_scope.is_some_and(|scope| scope.has(&staged))
                }
                _ => node.first_scope.is_some_and(|scope| scope.has(access)),
            }
        };
        let exits: Vec<_> = nodes.clone().filter(in_first_scope).chain(access.before.iter().copied()).collect();
        let complete = run.all_after(exits.iter().copied());
        let signals = nodes.filter(|&node| complete[node] && run.nodes[node].is_signal);
        // "Writes performed by a layout transition are automatically made available."
        let flushes = exits
            .iter()
            .copied()
            .filter(|&node| access.kind.is_transition() || self.in_access_scope(&run.nodes[node], access));
        let (available, visible) = (run.all_after(flushes.chain(signals.clone())), run.all_after(signals));
        Live { access, complete, available, visible, readers: Vec::new() }
    }

    /// The nodes that happen-before an access.
    fn entries(&self, access: &MemoryAccess) -> Vec<usize> {
        match access.stage {
            Stages::NONE => [&access.after[..], &[access.host]].concat(),
            Stages::HOST => vec![access.host],
            _ => (0..self.run.nodes.len())
                .filter(|&node| self.run.nodes[node].second_scope.is_some_and(|it| it.has(access)))
                .collect(),
        }
    }

    /// What a render pass instance orders by itself.
    fn is_ordered_implicitly(&self, earlier: &Live, later: &MemoryAccess) -> bool {
        let Some((instance, subpass)) = later.subpass.filter(|_| !later.kind.is_transition()) else { return false };
        let is_inside =
            |access: &MemoryAccess| access.subpass.is_some_and(|it| it.0 == instance) && !access.kind.is_transition();
        let is_load = |access: &MemoryAccess| is_inside(access) && access.kind == LoadOp;
        let uses_attachment = is_attachment_access(later) || later.access == Accesses::INPUT_ATTACHMENT_READ;
        match later.kind {
            // "The store operation happens-after any recorded command which accesses the sample via that attachment",
            // and "after fragment shader execution for the set of samples the fragment covers".
            StoreOp => {
                let MemoryAccess { stage, access, subpass, .. } = *earlier.access;
                let is_via_attachment =
                    is_attachment_access(earlier.access) || access == Accesses::INPUT_ATTACHMENT_READ;
                is_inside(earlier.access)
                    && (is_via_attachment || (stage == Stages::FRAGMENT_SHADER && subpass == later.subpass))
            }
            // "The load operation happens-before any recorded command which accesses the sample", so "external
            // synchronization only needs to synchronize the load operations with previous commands".
            AccessKind::Pass
                if uses_attachment && (is_load(earlier.access) || earlier.readers.iter().any(|it| is_load(it))) =>
            {
                true
            }
            // Rasterization order.
            AccessKind::Pass => {
                earlier.access.subpass == Some((instance, subpass))
                    && earlier.access.kind == AccessKind::Pass
                    && is_attachment_access(earlier.access)
                    && is_attachment_access(later)
                    && later.access != Accesses::COLOR_ATTACHMENT_READ_NONCOHERENT_EXT
            }
            _ => false,
        }
    }

    /// Once all of its command has been judged, a write takes the place of what came before.
    fn finish_command(&mut self, next: &MemoryAccess) {
        let Some(write) = self.overwritten_by.take_if(|write| !is_same_command(write, next)) else { return };
        let entries = self.entries(write);
        self.live.retain(|earlier| {
            let is_ordered = !earlier.readers.is_empty() || entries.iter().any(|&node| earlier.complete[node]);
            std::ptr::eq(earlier.access, write)
                || is_same_command(earlier.access, write)
                || (are_in_turn(earlier.access, write) && !is_ordered)
        });
    }

    fn aliased_access(&mut self, access: &'a MemoryAccess) {
        let entries = self.entries(access);
        for place in (0..self.live.len()).filter(|_| access.is_first && access.access != Accesses::HOST_READ) {
            let earlier = &self.live[place];
            let reached = if earlier.access.writes { &earlier.available } else { &earlier.complete };
            let conflicts = (access.writes || earlier.access.writes) && !(access.atomic && earlier.access.atomic);
            if conflicts && !is_same_command(earlier.access, access) && !entries.iter().any(|&node| reached[node]) {
                self.object(access, race(earlier.access, access), None);
            }
        }
        if access.writes {
            (self.discarded_by, self.owner) = (Some(access), Owner::Nobody);
            self.layout = Some(Layout::UNDEFINED);
        }
    }

    fn access(&mut self, access: &'a MemoryAccess) {
        if access.kind == Presentation {
            return self.swapchain(access);
        }
        let is_answered = self.state(access);
        if !self.location.is_in(access.rect) {
            return;
        }
        let (entries, mut stays) = (self.entries(access), access.is_last && !is_on_host(access));
        for place in (0..self.live.len()).filter(|_| access.is_first && (access.kind != Acquire || is_answered)) {
            let earlier = &self.live[place];
            if !(earlier.access.writes || (access.writes && access.kind != Acquire))
                || (earlier.access.atomic && access.atomic)
                || is_same_command(earlier.access, access)
                || self.is_ordered_implicitly(earlier, access)
            {
                continue;
            }
            let is_safe = if is_on_host(access) && !access.writes {
                let (now, later) = self.host_sees(earlier, access);
                stays |= !now && self.is_read_later(access);
                now || later
            } else {
                self.is_safe(earlier, access, &entries)
            };
            if !is_safe {
                match access.kind {
                    Acquire => self.object(access, Hazard::Ownership, Some(earlier.access)),
                    _ => self.object(access, race(earlier.access, access), None),
                }
            }
            if !access.writes && !is_on_host(access) {
                self.live[place].readers.push(access);
            }
        }
        if access.writes && !access.atomic {
            self.overwritten_by = Some(access);
        }
        if stays {
            self.live.push(self.live(access));
        }
    }

    fn is_safe(&self, earlier: &Live, later: &MemoryAccess, entries: &[usize]) -> bool {
        let at_an_entry = |reached: &[bool]| entries.iter().any(|&node| reached[node]);
        let is_shown = |&node: &usize| earlier.available[node] && self.in_access_scope(&self.run.nodes[node], later);
        let was_read_before = earlier.readers.iter().any(|reader| !is_same_command(reader, later));
        if !earlier.access.writes || later.kind == Acquire {
            // "Write-after-read hazards can be solved with just an execution dependency."
            at_an_entry(&earlier.complete)
        } else if later.writes && !later.atomic && (was_read_before || are_in_turn(earlier.access, later)) {
            // The write is judged against that read in its place.
            true
        } else if later.kind.is_transition()
            || (later.writes && (!earlier.readers.is_empty() || earlier.access.kind == Release))
        {
            // "Available memory is automatically made visible to a layout transition."
            at_an_entry(&earlier.available)
        } else {
            at_an_entry(&earlier.visible) || entries.iter().any(is_shown)
        }
    }

    /// A plan that states no wait for this frame's copy means that the host reads it after its wait for the frame.
    fn is_read_later(&self, read: &MemoryAccess) -> bool {
        (self.plan.frames_in_flight.is_some() || self.plan.serialize)
            && read.region.frames_ago == 0
            && self.plan.submits[read.site.submit].host_waits.iter().all(|wait| wait.frames_ago() > 0)
    }

    /// Whether the host sees a write now, and whether it will once it has waited for the frame.
    fn host_sees(&self, write: &Live, read: &MemoryAccess) -> (bool, bool) {
        let is_open = |node: &Node| node.second_scope.is_some_and(|scope| scope.between[1] == i64::MAX);
        let shows = |&node: &usize| {
            write.available[node] && is_open(&self.run.nodes[node]) && self.in_access_scope(&self.run.nodes[node], read)
        };
        let barriers: Vec<_> = (0..read.nodes_so_far).filter(shows).collect();
        let will_wait = self.is_read_later(read);
        (barriers.iter().any(|&node| self.run.happens_before(node, read.host)), will_wait && !barriers.is_empty())
    }

    fn swapchain(&mut self, access: &'a MemoryAccess) {
        if access.effect == Effect::Acquires {
            self.live.retain(|earlier| !earlier.access.writes && earlier.access.kind != Presentation);
            return self.live.push(self.live(access));
        }
        let Some(&signal) = access.after.first() else {
            let is_written = self.live.iter().any(|earlier| earlier.access.writes);
            return if is_written {
                self.object(access, Hazard::Invalid, None)
            };
        };
        self.expect_layout(access);
        if let Some(cause) = self.discarded_by {
            self.object(access, Hazard::LostContents, Some(cause));
        }
        if matches!(self.owner, Owner::Released(..)) {
            self.object(access, Hazard::Ownership, None);
        }
        if self.live.iter().any(|earlier| earlier.access.writes && !earlier.complete[signal]) {
            self.object(access, Hazard::ReadAfterWrite, None);
        }
        self.live.retain(|earlier| !earlier.complete[signal]);
    }

    fn expect_layout(&mut self, access: &MemoryAccess) {
        let (actual, aspect) = (*self.layout.get_or_insert(access.layouts[0]), self.location.aspect);
        let meaning = |layout| facts::layout_of_aspect(layout, aspect).unwrap_or(layout);
        if aspect != Aspects::NONE && meaning(actual) != meaning(access.layouts[0]) {
            self.object(access, Hazard::Layout, None);
        }
    }

    /// Layout, owner and contents. Returns whether an acquire answers a release.
    fn state(&mut self, access: &'a MemoryAccess) -> bool {
        let (resource, family) = (&self.plan.resources[access.region.resource], self.plan.queues[access.queue].family);
        let is_covered =
            matches!(resource.kind, ResourceKind::Buffer { .. } | ResourceKind::Image { implicit_transfer: true, .. });
        let is_owned = resource.sharing == Sharing::Exclusive && !(self.plan.maintenance9 && is_covered);
        let own = if is_owned { Owner::Family(family) } else { Owner::Nobody };
        let (is_released, [old, new]) = (matches!(self.owner, Owner::Released(..)), access.layouts);
        let is_foreign = is_released || (is_owned && self.owner != Owner::Nobody && self.owner != own);
        let half = access
            .transfer
            .map(|it| Owner::Released(Transfer { use_all_stages: false, ..it }, access.region.range, access.layouts));
        let is_answered = access.kind == Acquire && Some(self.owner) == half;
        if access.kind.is_transition() {
            let discards = old == Layout::UNDEFINED && new != old;
            if (access.kind == Acquire && !is_answered) || (access.kind != Acquire && !discards && is_foreign) {
                self.object(access, Hazard::Ownership, None);
            }
            if access.kind != Acquire && old != Layout::UNDEFINED {
                self.expect_layout(access);
            }
            self.discarded_by = if discards && access.kind != Acquire { Some(access) } else { self.discarded_by };
            self.layout = if old == new { self.layout } else { Some(new) };
            self.owner = half.filter(|_| access.kind == Release).unwrap_or(own);
            return is_answered;
        }
        self.expect_layout(access);
        if !is_on_host(access) && (access.is_first || access.is_last) {
            // "In the case of images, an image layout transition away from UNDEFINED is also required."
            if (access.keeps_the_rest && is_foreign) || (is_released && !resource.is_buffer()) {
                self.object(access, Hazard::Ownership, None);
            }
            self.owner = if access.keeps_the_rest && is_foreign { self.owner } else { own };
        }
        match (access.effect, self.discarded_by) {
            _ if !self.location.is_in(access.rect.or(access.render_area)) => {}
            (Effect::Reads, Some(cause)) => self.object(access, Hazard::LostContents, Some(cause)),
            (Effect::Defines, _) => self.discarded_by = None,
            (Effect::Undefines, _) => self.discarded_by = Some(access),
            (Effect::Stores, Some(cause))
                if (cause.kind, cause.site, cause.frame) == (LoadOp, access.site, access.frame) =>
            {
                self.discarded_by = None
            }
            _ => {}
        }
        false
    }
}

/// "Layout transitions execute in their entirety in submission order, relative to other image layout transitions
/// submitted to the same queue. An application must not rely on that to influence ordering of other commands."
fn are_in_turn(earlier: &MemoryAccess, later: &MemoryAccess) -> bool {
    earlier.kind == LayoutTransition && later.kind == LayoutTransition && earlier.queue == later.queue
}

fn race(earlier: &MemoryAccess, later: &MemoryAccess) -> Hazard {
    match (earlier.writes, later.writes) {
        (true, true) => Hazard::WriteAfterWrite,
        (true, false) => Hazard::ReadAfterWrite,
        (false, _) => Hazard::WriteAfterRead,
    }
}
