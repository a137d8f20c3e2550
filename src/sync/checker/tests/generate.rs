//! Builds random plans from lists of small numbers, which proptest knows how to shrink. Zero is the plainest choice.

use super::reference::facts::{self, FACTS};
use crate::sync::masks::{Accesses as A, Aspects, Layout, Scope, Stages as S};
use crate::sync::plan::*;
use proptest::prelude::*;

/// The numbers for one step.
pub type Dice = [u8; 32];

/// The numbers for a plan: its declarations, and then its steps.
#[derive(Clone, Debug)]
pub struct Recipe {
    pub declarations: Dice,
    pub steps: Vec<Dice>,
}

pub fn recipes() -> impl Strategy<Value = Recipe> {
    (any::<Dice>(), prop::collection::vec(any::<Dice>(), 1..10))
        .prop_map(|(declarations, steps)| Recipe { declarations, steps })
}

/// Hands out choices. Past the end of its numbers it mixes them, so that all zeros stay all zeros.
pub struct Chooser {
    dice: Dice,
    taken: usize,
}

impl Chooser {
    pub fn new(dice: Dice) -> Self {
        Self { dice, taken: 0 }
    }

    pub fn below(&mut self, count: usize) -> usize {
        let (round, place) = (self.taken / self.dice.len(), self.taken % self.dice.len());
        self.taken += 1;
        let mixed = self.dice[(place * 7 + round) % self.dice.len()].wrapping_mul(37u8.wrapping_mul(round as u8));
        usize::from(self.dice[place].wrapping_add(mixed)) * count / 256
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == count - 1
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

const COMMON: [S; 8] = [
    S::COMPUTE_SHADER,
    S::COPY,
    S::FRAGMENT_SHADER,
    S::VERTEX_SHADER,
    S::COLOR_ATTACHMENT_OUTPUT,
    S::EARLY_FRAGMENT_TESTS,
    S::LATE_FRAGMENT_TESTS,
    S::DRAW_INDIRECT,
];
const GROUPS: [S; 9] = [
    S::ALL_COMMANDS,
    S::NONE,
    S::ALL_TRANSFER,
    S::ALL_GRAPHICS,
    S::TOP_OF_PIPE,
    S::BOTTOM_OF_PIPE,
    S::VERTEX_INPUT,
    S::PRE_RASTERIZATION_SHADERS,
    S::HOST,
];
const TESTS: S = S::from_raw(S::EARLY_FRAGMENT_TESTS.as_raw() | S::LATE_FRAGMENT_TESTS.as_raw());

struct Builder {
    plan: Plan,
    /// The layout that each image was last put in, so that most barriers and uses are right about it.
    layouts: Vec<Layout>,
    /// The rendering that is open, and its subpass.
    open: Option<(Rendering, usize)>,
    subpasses: usize,
    last_set: Option<(EventId, Vec<Barrier>)>,
}

pub fn build(recipe: &Recipe) -> Plan {
    let mut builder = Builder::declare(&mut Chooser::new(recipe.declarations));
    for &dice in &recipe.steps {
        builder.step(&mut Chooser::new(dice));
    }
    builder.end_rendering();
    builder.plan
}

/// Masks for one side of a dependency. They are nearly always valid where `allowed` are the stages.
pub fn masks(choose: &mut Chooser, allowed: S) -> Scope {
    let mut stages = S::NONE;
    for _ in 0..=choose.below(2) {
        let stage = match choose.below(6) {
            0..=2 => choose.pick(&COMMON),
            3 | 4 => choose.pick(&GROUPS),
            _ => choose.pick(&FACTS.pairs).0,
        };
        if stage == S::ALL_COMMANDS || allowed.contains(facts::named_stages(stage)) || choose.one_in(60) {
            stages |= stage;
        }
    }
    let named = facts::named_stages(stages) & allowed;
    let possible: Vec<_> = FACTS.pairs.iter().filter(|pair| named.contains(pair.0)).map(|pair| pair.1).collect();
    let accesses = match choose.below(6) {
        0 => A::NONE,
        1 => A::MEMORY_READ | A::MEMORY_WRITE,
        2 => choose.pick(&[A::MEMORY_WRITE, A::MEMORY_READ]),
        _ if choose.one_in(60) => choose.pick(&[A::SHADER_READ, A::TRANSFER_WRITE, A::INDEX_READ]),
        _ if possible.is_empty() => A::NONE,
        _ => choose.pick(&possible) | choose.pick(&possible),
    };
    Scope::new(stages, accesses)
}

impl Builder {
    fn declare(choose: &mut Chooser) -> Self {
        let mut plan = Plan {
            frames_in_flight: choose.pick(&[Some(1), Some(2), None, Some(1)]),
            once: choose.one_in(8),
            serialize: choose.one_in(16),
            legacy: choose.one_in(6),
            maintenance9: choose.one_in(8),
            ..Plan::default()
        };
        let queues = [
            ("graphics", QueueKind::Graphics, 0),
            ("compute", QueueKind::Compute, 1),
            ("second", QueueKind::Graphics, 0),
            ("transfer", QueueKind::Transfer, 2),
        ];
        plan.queues.extend(queues.map(|(name, kind, family)| Queue { name: name.into(), kind, family }));
        let copies = |choose: &mut Chooser| choose.pick(&[None, Some(1), Some(2), Some(2)]);
        let kinds = [
            SemaphoreKind::Timeline,
            SemaphoreKind::Timeline,
            SemaphoreKind::Binary { copies: Some(1 + choose.below(2) as u32) },
        ];
        let of_swapchain =
            [(); 2].map(|()| SemaphoreKind::Binary { copies: copies(choose).filter(|_| choose.one_in(2)) });
        for (identity, kind) in (0..).zip(kinds.into_iter().chain(of_swapchain)) {
            plan.semaphores.push(Semaphore { name: format!("semaphore {identity}").into(), identity, kind });
        }
        plan.events.extend(
            [("fresh", None), ("kept", copies(choose))].map(|(name, copies)| Event { name: name.into(), copies }),
        );
        let is_aliased = choose.one_in(5);
        plan.allocations.push("heap".into());
        let shared_copies = 1 + choose.below(2) as u32;
        for identity in 0..=choose.below(3) as u64 {
            let image = |choose: &mut Chooser, aspects| {
                let [mips, layers] = choose.pick(&[[1, 1], [1, 1], [2, 1], [2, 2]]);
                ResourceKind::Image { mips, layers, aspects, implicit_transfer: choose.one_in(2) }
            };
            let kind = match choose.below(8) {
                0..=2 => ResourceKind::Buffer { size: 4 },
                3..=5 => image(choose, Aspects::COLOR),
                7 if identity == 0 => {
                    ResourceKind::Swapchain { acquired: SemaphoreId::new(3), presented: SemaphoreId::new(4) }
                }
                _ => {
                    let aspects = choose.pick(&[Aspects::DEPTH, Aspects::DEPTH, Aspects::DEPTH | Aspects::STENCIL]);
                    image(choose, aspects)
                }
            };
            let mut resource = Resource::new(format!("resource {identity}"), identity, kind);
            resource.sharing = choose.pick(&[Sharing::Concurrent, Sharing::Exclusive, Sharing::Exclusive]);
            resource.copies = choose.pick(&[1, 1, 2, 3]);
            if is_aliased && !matches!(resource.kind, ResourceKind::Swapchain { .. }) {
                let start = choose.pick(&[0, 2, 4]);
                (resource.binding, resource.copies) =
                    (Some(MemoryBinding { allocation: AllocationId::new(0), bytes: start..start + 4 }), shared_copies);
            } else if choose.one_in(8) {
                resource.initial_layout =
                    Some(choose.pick(&[Layout::GENERAL, Layout::UNDEFINED])).filter(|_| !resource.is_buffer());
                resource.initial_family = choose.pick(&[None, Some(0), Some(1)]);
            }
            plan.resources.push(resource);
        }
        plan.submits.push(Submit::new(QueueId::new(choose.pick(&[0, 0, 0, 1]))));
        Self { layouts: vec![Layout::GENERAL; plan.resources.len()], plan, open: None, subpasses: 0, last_set: None }
    }

    fn submit(&mut self) -> &mut Submit {
        self.plan.submits.last_mut().expect("there is always one")
    }

    fn queue(&self) -> Queue {
        self.plan.queue_at(Site::of_submit(self.plan.submits.len() - 1)).clone()
    }

    fn stages(&self) -> S {
        if self.open.is_some() { FACTS.graphics } else { facts::on_queue(self.queue().kind) }
    }

    fn name(&self) -> Name {
        format!("pass {}", self.plan.commands().count()).into()
    }

    fn step(&mut self, choose: &mut Chooser) {
        let is_graphics = self.queue().kind == QueueKind::Graphics;
        let command = match choose.below(24) {
            0..=8 => Command::Pass(self.pass(choose)),
            9..=11 if self.open.is_some() => Command::Pass(self.pass(choose)),
            9..=13 => Command::Barrier(self.entries(choose)),
            14..=16 if self.open.is_some() => return self.next_subpass(),
            14..=16 => return self.next_submit(choose),
            _ if self.open.is_some() => return self.end_rendering(),
            17 | 18 if is_graphics => return self.begin_rendering(choose),
            19 | 20 if is_graphics => self.render_pass_object(choose),
            17..=20 => return self.next_submit(choose),
            _ => self.event(choose),
        };
        self.submit().commands.push(command);
    }

    fn next_submit(&mut self, choose: &mut Chooser) {
        let (index, own) = (self.plan.submits.len(), self.stages() & !S::HOST);
        let queue = QueueId::new(choose.pick(&[0, 1, 1, 0, 2, 3]));
        let theirs = facts::on_queue(self.plan.queues[queue].kind) & !S::HOST;
        let stages = |choose: &mut Chooser, allowed| {
            if choose.one_in(2) { masks(choose, allowed).stages } else { S::ALL_COMMANDS }
        };
        self.plan.submits.push(Submit::new(queue));
        let (semaphore, frames_ago) = (SemaphoreId::new(choose.below(3)), choose.pick(&[0, 0, 0, 1, 2]));
        let value = if semaphore == 2 { 1 } else { index as u64 };
        let (earlier, signal, wait) = (choose.below(index), stages(choose, own), stages(choose, theirs));
        match choose.below(8) {
            0 => {}
            1..=3 => {
                self.plan.submits[index - 1].signals.push(Signal { semaphore, value, stages: signal });
                self.submit().waits.push(Wait { value, frames_ago, ..Wait::new(semaphore, wait) });
            }
            // The wait is submitted ahead of its signal.
            4 => {
                self.submit().signals.push(Signal { semaphore, value, stages: wait });
                self.plan.submits[index - 1].waits.push(Wait { value, frames_ago, ..Wait::new(semaphore, signal) });
            }
            5 => {
                let fence = self.plan.fences.push(format!("fence {index}").into());
                let fence = *self.plan.submits[earlier].fence.get_or_insert(fence);
                self.submit().fence = choose.one_in(4).then_some(fence);
                let waiter = if frames_ago == 0 { index } else { choose.below(index + 1) };
                self.plan.submits[waiter].host_waits.push(HostWait::Fence { fence, frames_ago });
            }
            6 => {
                let semaphore = SemaphoreId::new(0);
                self.plan.submits[index - 1].signals.push(Signal { semaphore, value: index as u64, stages: signal });
                self.submit().host_waits.push(HostWait::Semaphore { semaphore, value: earlier as u64 + 1, frames_ago });
            }
            _ => {
                let wait = choose.pick(&[HostWait::QueueIdle(self.plan.submits[earlier].queue), HostWait::DeviceIdle]);
                self.submit().host_waits.push(wait);
            }
        }
    }

    fn region(&self, choose: &mut Chooser) -> Region {
        let mut region = self.plan.whole(ResourceId::new(choose.below(self.plan.resources.len())));
        let is_swapchain = matches!(self.plan.resources[region.resource].kind, ResourceKind::Swapchain { .. });
        region.frames_ago = u32::from(choose.one_in(if is_swapchain { 60 } else { 6 }));
        if choose.one_in(3) {
            let mut part = |all: u32| {
                let first = choose.below(all as usize) as u32;
                (first, 1 + choose.below((all - first) as usize) as u32)
            };
            region.range = match region.range {
                Range::Bytes { size, .. } => {
                    let (offset, size) = part(size as u32);
                    Range::Bytes { offset: offset.into(), size: size.into() }
                }
                Range::Image { mip_count, layer_count, aspects, .. } => {
                    let ((base_mip, mip_count), (base_layer, layer_count)) = (part(mip_count), part(layer_count));
                    let aspects = choose.pick(&[&[aspects][..], &facts::aspects_of(aspects)].concat());
                    Range::Image { base_mip, mip_count, base_layer, layer_count, aspects }
                }
            };
        }
        region
    }

    fn layout(choose: &mut Chooser, region: Region) -> Layout {
        let specific: &[Layout] = match region.range.aspects() {
            Aspects::COLOR => &[Layout::COLOR_ATTACHMENT_OPTIMAL, Layout::SHADER_READ_ONLY_OPTIMAL],
            Aspects::DEPTH => &[Layout::DEPTH_ATTACHMENT_OPTIMAL, Layout::DEPTH_STENCIL_READ_ONLY_OPTIMAL],
            _ => &[Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL, Layout::DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL],
        };
        let common = [
            Layout::GENERAL,
            Layout::GENERAL,
            Layout::ATTACHMENT_OPTIMAL,
            Layout::READ_ONLY_OPTIMAL,
            Layout::TRANSFER_DST_OPTIMAL,
        ];
        choose.pick(&[&common[..], specific].concat())
    }

    fn pass(&mut self, choose: &mut Chooser) -> Pass {
        Pass {
            key: None,
            name: self.name(),
            uses: (0..=choose.below(2)).map(|_| self.usage(choose, self.stages())).collect(),
            subpass: None,
        }
    }

    fn usage(&self, choose: &mut Chooser, allowed: S) -> Use {
        let mut region = self.region(choose);
        let mut layout = self.layouts[region.resource.index()];
        let attached = self.open.iter().flat_map(|(rendering, subpass)| {
            rendering.attachments.iter().filter_map(|it| Some((it.region, it.layouts[*subpass]?)))
        });
        let attached: Vec<_> = attached.collect();
        let is_attached = !attached.is_empty() && !choose.one_in(4);
        if is_attached {
            (region, layout) = choose.pick(&attached);
        }
        let (is_color, is_buffer) = (region.range.aspects() == Aspects::COLOR, region.range.aspects().is_empty());
        let depth = [A::DEPTH_STENCIL_ATTACHMENT_READ, A::DEPTH_STENCIL_ATTACHMENT_WRITE];
        let color = [A::COLOR_ATTACHMENT_READ, A::COLOR_ATTACHMENT_WRITE];
        let either = |choose: &mut Chooser, [read, write]: [A; 2]| choose.pick(&[write, read, read | write]);
        let shader = choose.pick(&[S::COMPUTE_SHADER, S::FRAGMENT_SHADER, S::VERTEX_SHADER]);
        let is_attachment = !is_buffer
            && allowed.contains(S::FRAGMENT_SHADER)
            && (is_attached || choose.one_in(if self.open.is_some() { 12 } else { 3 }));
        let mut scope = match (layout, choose.below(8)) {
            (Layout::TRANSFER_DST_OPTIMAL, _) => {
                Scope::new(choose.pick(&[S::COPY, S::CLEAR, S::ALL_TRANSFER]), A::TRANSFER_WRITE)
            }
            (Layout::READ_ONLY_OPTIMAL | Layout::DEPTH_STENCIL_READ_ONLY_OPTIMAL, 0..=3) if !is_color => {
                Scope::new(TESTS, depth[0])
            }
            (
                Layout::READ_ONLY_OPTIMAL | Layout::DEPTH_STENCIL_READ_ONLY_OPTIMAL | Layout::SHADER_READ_ONLY_OPTIMAL,
                number,
            ) => {
                if number % 2 == 0 {
                    Scope::new(shader, A::SHADER_SAMPLED_READ)
                } else {
                    Scope::new(S::FRAGMENT_SHADER, A::INPUT_ATTACHMENT_READ)
                }
            }
            (Layout::GENERAL, 7) if is_attachment => Scope::new(S::FRAGMENT_SHADER, A::INPUT_ATTACHMENT_READ),
            (Layout::GENERAL, number) if !is_attachment || number == 6 => match choose.below(8) {
                0..=2 => Scope::new(shader, either(choose, [A::SHADER_STORAGE_READ, A::SHADER_WRITE])),
                3 => Scope::new(
                    choose.pick(&[S::COPY, S::ALL_TRANSFER]),
                    choose.pick(&[A::TRANSFER_WRITE, A::TRANSFER_READ]),
                ),
                4 => Scope::new(S::HOST, choose.pick(&[A::HOST_READ, A::HOST_WRITE, A::HOST_READ])),
                5 => Scope::new(
                    shader | choose.pick(&[S::FRAGMENT_SHADER, S::ALL_COMMANDS]),
                    choose.pick(&[A::SHADER_READ, A::MEMORY_READ, A::MEMORY_WRITE]),
                ),
                _ => {
                    let (stage, access, _) = choose.pick(&FACTS.pairs);
                    Scope::new(stage, access)
                }
            },
            _ if is_color => Scope::new(S::COLOR_ATTACHMENT_OUTPUT, either(choose, color)),
            _ => Scope::new(
                choose.pick(&[TESTS, TESTS, S::EARLY_FRAGMENT_TESTS, S::LATE_FRAGMENT_TESTS]),
                either(choose, depth),
            ),
        };
        if !allowed.contains(facts::named_stages(scope.stages & !S::ALL_COMMANDS)) && !choose.one_in(30) {
            let stage = [S::COMPUTE_SHADER, S::FRAGMENT_SHADER].into_iter().find(|&stage| allowed.contains(stage));
            let copies = Scope::new(S::COPY, either(choose, [A::TRANSFER_READ, A::TRANSFER_WRITE]));
            scope = stage.map_or(copies, |stage| Scope::new(stage, either(choose, [A::SHADER_READ, A::SHADER_WRITE])));
        }
        Use {
            reach: Default::default(),
            fixed_byte: None,
            rect: Self::rect(choose).filter(|_| !is_buffer),
            discard: is_attachment && choose.one_in(3),
            partial: choose.one_in(10),
            atomic: scope.accesses.contains(A::SHADER_WRITE) && choose.one_in(3),
            ..Use::new(region, scope, if is_buffer { Layout::UNDEFINED } else { layout })
        }
    }

    fn rect(choose: &mut Chooser) -> Option<Rect> {
        let rects = [([0, 0], [1, 1]), ([1, 0], [2, 1]), ([0, 0], [2, 1])];
        choose.one_in(6).then(|| choose.pick(&rects)).map(|(min, max)| Rect { min, max })
    }

    fn entry(&mut self, choose: &mut Chooser, [src, dst]: [S; 2], may_transfer: bool) -> Barrier {
        let mut entry = Barrier { src: masks(choose, src), dst: masks(choose, dst), ..Barrier::default() };
        let Some(region) = Some(self.region(choose)).filter(|_| choose.below(3) > 0) else { return entry };
        entry.region = Some(region);
        if !region.range.aspects().is_empty() && self.open.is_none() && !choose.one_in(3) {
            let known = &mut self.layouts[region.resource.index()];
            entry.old_layout = if choose.one_in(3) { Layout::UNDEFINED } else { *known };
            (entry.new_layout, *known) = [Self::layout(choose, region); 2].into();
        }
        if may_transfer && choose.one_in(5) {
            let (own, other) = (self.queue().family, (self.queue().family + choose.pick(&[1, 2])) % 3);
            let [src_family, dst_family] = choose.pick(&[[own, other], [other, own]]);
            entry.transfer = Some(Transfer { src_family, dst_family, use_all_stages: choose.one_in(4) });
        }
        entry
    }

    fn entries(&mut self, choose: &mut Chooser) -> Vec<Barrier> {
        (0..=choose.pick(&[0, 0, 1])).map(|_| self.entry(choose, [self.stages(); 2], self.open.is_none())).collect()
    }

    fn event(&mut self, choose: &mut Chooser) -> Command {
        let event = EventId::new(choose.below(2));
        match self.last_set.take() {
            Some((event, barriers)) => Command::WaitEvent { event, barriers },
            None if choose.one_in(3) => {
                Command::ResetEvent { event, stages: masks(choose, self.stages() & !S::HOST).stages }
            }
            None => {
                let barriers = vec![self.entry(choose, [self.stages() & !S::HOST; 2], false)];
                if choose.one_in(20) {
                    return Command::WaitEvent { event, barriers };
                }
                self.last_set = Some((event, barriers.clone()));
                Command::SetEvent { event, barriers }
            }
        }
    }

    fn render_pass_object(&mut self, choose: &mut Chooser) -> Command {
        let (outside, inside) = (self.stages(), FACTS.graphics);
        let incoming = (0..choose.below(3)).map(|_| self.entry(choose, [outside, inside], false)).collect();
        let uses = (0..=choose.below(2)).map(|_| self.usage(choose, inside)).collect();
        let outgoing = (0..choose.below(3)).map(|_| self.entry(choose, [inside, outside], false)).collect();
        Command::Pass(Pass {
            key: None,
            name: self.name(),
            uses,
            subpass: Some(ExternalDependencies { incoming, outgoing }),
        })
    }

    fn begin_rendering(&mut self, choose: &mut Chooser) {
        let is_object = choose.below(3) > 0;
        let count = if is_object { 1 + choose.below(3) } else { 1 };
        let mut attachments: Vec<Attachment> = Vec::new();
        for _ in 0..2 {
            let region = self.region(choose);
            if region.range.aspects().is_empty()
                || attachments.iter().any(|other| other.region.resource == region.resource)
            {
                continue;
            }
            let known = self.layouts[region.resource.index()];
            let layout = |choose: &mut Chooser| match Self::layout(choose, region) {
                _ if !is_object => known,
                Layout::TRANSFER_DST_OPTIMAL => Layout::GENERAL,
                layout => layout,
            };
            let mut layouts: Vec<_> = (0..count).map(|_| Some(layout(choose))).collect();
            layouts[choose.below(count)].take_if(|_| count > 1 && choose.one_in(3));
            let load = choose.pick(&[LoadOp::Load, LoadOp::Clear, LoadOp::Clear, LoadOp::DontCare, LoadOp::None]);
            let initial_layout = if is_object && choose.one_in(2) { Layout::UNDEFINED } else { known };
            let (store, final_layout) =
                (choose.pick(&[StoreOp::Store, StoreOp::Store, StoreOp::DontCare, StoreOp::None]), layout(choose));
            attachments.push(Attachment {
                is_depth_resolve: false,
                region,
                rect: Self::rect(choose),
                load,
                store,
                initial_layout,
                layouts,
                final_layout,
            });
            self.layouts[region.resource.index()] = final_layout;
        }
        let dependency = |choose: &mut Chooser| {
            let from = choose.below(count + 1);
            let to = from + usize::from(!choose.one_in(8)) + choose.below(count + 1 - from);
            let [src_subpass, dst_subpass] = [from, to].map(|it| it.checked_sub(1).filter(|&it| it < count));
            let [src, dst] =
                [src_subpass, dst_subpass].map(|it| masks(choose, it.map_or(self.stages(), |_| FACTS.graphics)));
            Some(SubpassDependency { src_subpass, dst_subpass, src, dst })
                .filter(|_| src_subpass.or(dst_subpass).is_some())
        };
        let dependencies = is_object.then(|| (0..choose.below(4)).filter_map(|_| dependency(choose)).collect());
        let rendering = Rendering { name: self.name(), attachments, dependencies };
        self.submit().commands.push(Command::BeginRendering(rendering.clone()));
        (self.open, self.subpasses) = (Some((rendering, 0)), count);
    }

    fn next_subpass(&mut self) {
        let Some((_, subpass)) = &mut self.open else { return };
        if *subpass + 1 < self.subpasses {
            *subpass += 1;
            self.submit().commands.push(Command::NextSubpass);
        } else {
            self.open = None;
            self.submit().commands.push(Command::EndRendering);
        }
    }

    fn end_rendering(&mut self) {
        while self.open.is_some() {
            self.next_subpass();
        }
    }
}
