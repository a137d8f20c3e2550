//! Cuts a command buffer into passes while it is recorded, and writes a timestamp at each boundary.
//!
//! A pass is a render pass instance, or a run of commands of one kind that no barrier and no label divides. Nothing is
//! written within an instance or while one is suspended, so multiview and subpass contents never matter.

use super::queries::{DeviceTimer, LentPool, QUERIES_IN_POOL, TimingAbility};
use crate::format::{BoundaryTimestamp, CommandCall, DrawCall, PassBoundary, PassWork, TransferCall, UntimedCause};
use ash::vk::{self, CommandBufferUsageFlags as Usage, RenderingFlags};
use std::mem::discriminant;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Frames take turns, in stretches of this many, at being timed pass by pass and at their ends only.
const STRETCH_FRAMES: u64 = 4;

/// Where a command buffer stands to render pass instances.
#[derive(Clone, Copy, Default, PartialEq)]
enum RenderingState {
    #[default]
    Outside,
    Inside {
        suspends: bool,
    },
    Suspended,
}

/// The timestamps of one command buffer.
#[derive(Default)]
pub struct PassMarker {
    ability: TimingAbility,
    is_secondary: bool,
    /// The primary command buffer times it as a whole.
    is_silent: bool,
    is_timed_at_ends: bool,
    /// Its passes run one at a time. Other frames then show the time that they take together.
    isolates_passes: bool,
    pub is_simultaneous: bool,
    /// It waits for an event that the host sets.
    pub awaits_host: bool,
    /// Until its first action, it may lie between a suspended rendering and the one that resumes it.
    has_acted: bool,
    begins_by_resuming: bool,
    rendering: RenderingState,
    open: Option<PassWork>,
    labels: u32,
    /// Each pool with how many of its queries are written, in the order of the writes.
    pub written: Vec<(Arc<LentPool>, u32)>,
    /// The last of those is its own, and not a secondary command buffer's.
    owns_last_pool: bool,
    pub submits: AtomicU32,
}

impl PassMarker {
    pub fn new(ability: TimingAbility, level: vk::CommandBufferLevel) -> Self {
        Self { ability, is_secondary: level == vk::CommandBufferLevel::SECONDARY, ..Self::default() }
    }

    pub fn begin(&mut self, usage: Usage, frame: u64) {
        let (ability, is_secondary, is_simultaneous) =
            (self.ability, self.is_secondary, usage.contains(Usage::SIMULTANEOUS_USE));
        let is_inside = is_secondary && usage.contains(Usage::RENDER_PASS_CONTINUE);
        // One that is kept for many frames would never show its passes.
        let is_short_lived = usage.contains(Usage::ONE_TIME_SUBMIT) || self.submits.load(Relaxed) == 1;
        let is_turn_of_ends = frame / STRETCH_FRAMES % 2 == 1;
        *self = Self {
            ability,
            is_secondary,
            is_simultaneous,
            is_silent: is_inside || (is_secondary && is_simultaneous),
            is_timed_at_ends: is_short_lived && is_turn_of_ends,
            isolates_passes: is_short_lived && !is_turn_of_ends,
            rendering: if is_inside { RenderingState::Inside { suspends: false } } else { RenderingState::Outside },
            open: is_inside.then_some(PassWork::Rendering { vertices: Some(0) }),
            ..Self::default()
        };
    }

    /// Follows a call that the driver is about to get, and returns the boundary that has been put ahead of it.
    /// `secondaries` are those that the call executes.
    pub unsafe fn before(
        &mut self,
        timer: &DeviceTimer,
        commands: vk::CommandBuffer,
        call: &CommandCall,
        secondaries: &[&Self],
    ) -> Option<PassBoundary> {
        let is_boundary = self.rendering == RenderingState::Outside && self.begins_a_pass(call, secondaries);
        let boundary = if is_boundary { self.mark(timer, commands, !self.has_acted) } else { None };
        self.has_acted |= is_boundary;
        self.follow(call, secondaries);
        boundary
    }

    /// The boundary at the command buffer's end.
    pub unsafe fn end(&mut self, timer: &DeviceTimer, commands: vk::CommandBuffer) -> Option<PassBoundary> {
        (self.has_acted && self.rendering == RenderingState::Outside).then(|| self.mark(timer, commands, true))?
    }

    fn begins_a_pass(&self, call: &CommandCall, secondaries: &[&Self]) -> bool {
        match call {
            CommandCall::BeginRendering { rendering, .. } => !has_flag(rendering.flags, RenderingFlags::RESUMING),
            CommandCall::BeginRenderPass { .. } => true,
            CommandCall::Execute { .. } => {
                secondaries.iter().find(|it| it.has_acted).is_some_and(|first| !first.begins_by_resuming)
            }
            CommandCall::Barrier { .. }
            | CommandCall::SetEvent { .. }
            | CommandCall::WaitEvents { .. }
            | CommandCall::ResetEvent { .. } => !self.has_acted || self.open.is_some(),
            CommandCall::Label(_) => self.open.is_some(),
            // Its read of the predicate belongs with the commands that follow.
            CommandCall::Condition { buffer: 1.., .. } => !self.has_acted,
            // Where nothing is labelled, only its pipeline tells one pass from the next.
            CommandCall::BindPipeline { .. } | CommandCall::BindShader { .. } => {
                self.labels == 0 && self.open.is_some()
            }
            // It may be one that only sets state.
            CommandCall::Opaque { .. } if !self.has_acted => false,
            _ => work_of(call).is_some_and(|work| {
                !self.has_acted || self.open.is_some_and(|open| discriminant(&open) != discriminant(&work))
            }),
        }
    }

    fn follow(&mut self, call: &CommandCall, secondaries: &[&Self]) {
        match call {
            CommandCall::BeginRendering { rendering, .. } => {
                self.begin_rendering(has_flag(rendering.flags, RenderingFlags::SUSPENDING))
            }
            CommandCall::BeginRenderPass { .. } => self.begin_rendering(false),
            CommandCall::EndRendering if self.rendering == (RenderingState::Inside { suspends: true }) => {
                self.rendering = RenderingState::Suspended
            }
            CommandCall::EndRendering => self.rendering = RenderingState::Outside,
            CommandCall::Execute { .. } => secondaries.iter().for_each(|secondary| self.execute(secondary)),
            CommandCall::Label(Some(_)) => self.labels += 1,
            CommandCall::Label(None) => self.labels = self.labels.saturating_sub(1),
            CommandCall::WaitEvents { dependency, .. } => {
                let host = vk::PipelineStageFlags2::HOST.as_raw();
                self.awaits_host |= dependency.entries.iter().any(|entry| entry.masks.src_stages & host != 0);
            }
            _ if self.has_acted || self.open.is_some() => self.add(work_of(call)),
            _ => {}
        }
    }

    fn begin_rendering(&mut self, suspends: bool) {
        self.begins_by_resuming |= !self.has_acted;
        // The draws of another command buffer are not counted here.
        self.open.get_or_insert(PassWork::Rendering { vertices: self.has_acted.then_some(0) });
        (self.has_acted, self.rendering) = (true, RenderingState::Inside { suspends });
    }

    fn execute(&mut self, secondary: &Self) {
        self.awaits_host |= secondary.awaits_host;
        if matches!(self.rendering, RenderingState::Inside { .. }) {
            return self.add(secondary.open);
        }
        if secondary.has_acted {
            self.begins_by_resuming |= !self.has_acted;
            (self.has_acted, self.rendering) = (true, secondary.rendering);
            self.open = Some(PassWork::Unknown);
            self.written.extend(secondary.written.iter().cloned());
            self.owns_last_pool &= secondary.written.is_empty();
        }
    }

    fn add(&mut self, work: Option<PassWork>) {
        let sum = |one: Option<u64>, other: Option<u64>| Some(one?.saturating_add(other?));
        match (&mut self.open, work) {
            (Some(PassWork::Rendering { vertices: all }), Some(PassWork::Rendering { vertices: more }))
            | (Some(PassWork::Dispatches { groups: all }), Some(PassWork::Dispatches { groups: more })) => {
                *all = sum(*all, more)
            }
            (open, work) => *open = open.or(work),
        }
    }

    unsafe fn mark(
        &mut self,
        timer: &DeviceTimer,
        commands: vk::CommandBuffer,
        is_an_end: bool,
    ) -> Option<PassBoundary> {
        let TimingAbility { hindrance, needs_host_reset, has_several_queues } = self.ability;
        let could_race = self.is_simultaneous && (has_several_queues || needs_host_reset);
        let work = self.open.take();
        let timestamp = match hindrance.or(could_race.then_some(UntimedCause::SimultaneousUse)) {
            _ if self.is_silent => return None,
            Some(cause) => BoundaryTimestamp::Missing(cause),
            None if self.is_timed_at_ends && !is_an_end => BoundaryTimestamp::Spared,
            None => self.write(timer, commands).unwrap_or(BoundaryTimestamp::Missing(UntimedCause::NoQueryPool)),
        };
        Some(PassBoundary { work, timestamp })
    }

    unsafe fn write(&mut self, timer: &DeviceTimer, commands: vk::CommandBuffer) -> Option<BoundaryTimestamp> {
        if !self.owns_last_pool || self.written.last()?.1 == QUERIES_IN_POOL {
            self.written.push((timer.lend(commands, self.ability.needs_host_reset)?, 0));
            self.owns_last_pool = true;
        }
        let (pool, count) = self.written.last_mut()?;
        timer.write(commands, pool, *count, self.isolates_passes);
        *count += 1;
        Some(BoundaryTimestamp::Written)
    }
}

fn has_flag(flags: u32, flag: RenderingFlags) -> bool {
    RenderingFlags::from_raw(flags).contains(flag)
}

fn work_of(call: &CommandCall) -> Option<PassWork> {
    Some(match *call {
        CommandCall::Draw {
            draw: DrawCall::Direct { count, instances, .. } | DrawCall::Indexed { count, instances, .. },
            ..
        } => PassWork::Rendering { vertices: Some(u64::from(count) * u64::from(instances)) },
        CommandCall::Draw { .. } => PassWork::Rendering { vertices: None },
        CommandCall::Dispatch { groups, .. } => {
            PassWork::Dispatches { groups: Some(groups.iter().fold(1u64, |all, &it| all.saturating_mul(it.into()))) }
        }
        CommandCall::DispatchIndirect { .. }
        | CommandCall::TraceRays { .. }
        | CommandCall::BuildStructures { .. }
        | CommandCall::CopyStructure { .. } => PassWork::Dispatches { groups: None },
        CommandCall::Transfer { ref transfer, .. } => match transfer {
            TransferCall::BlitImage { .. } | TransferCall::ResolveImage { .. } => PassWork::Blits,
            TransferCall::ClearImage { .. } => PassWork::ImageClears,
            _ => PassWork::Copies,
        },
        CommandCall::Opaque { .. } => PassWork::Unknown,
        _ => return None,
    })
}
