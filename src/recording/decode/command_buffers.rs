//! Plays a command buffer's calls into a batch. That is done at each submit, with the descriptors as they are then.

use super::barriers::{self, EventTable};
use super::batch::{BatchBuilder, Touch};
use super::bindings::{BindPoint, Invocations};
use super::descriptors::{DescriptorResolver, Descriptors};
use super::draws::{self, FixedFunction};
use super::pipelines::{PipelineTable, ShaderSet};
use super::renderings::{AttachmentWork, OpenRendering, RenderPassTable};
use super::resources::ResourcePart;
use super::views::Views;
use super::{structures, transfers};
use crate::recording::coverage::BlindSpot;
use crate::recording::file::{self, DEEPEST_EXECUTION};
use crate::recording::format::{self, CommandCall, DrawCall, RawHandle, Record, StackId};
use crate::sync::checker::Unseen;
use crate::sync::masks::{Accesses, Aspects, Scope, Stages};
use crate::sync::plan::Reach;
use ash::vk::{ObjectType, RenderingFlags, ShaderStageFlags};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::hash::BuildHasher;
use std::rc::Rc;

const GRAPHICS: usize = format::GRAPHICS_BIND_POINT.ilog2() as usize;
const COMPUTE: usize = format::COMPUTE_BIND_POINT.ilog2() as usize;
const RAY_TRACING: usize = format::RAY_TRACING_BIND_POINT.ilog2() as usize;
const PREDICATE: Scope = Scope::new(Stages::CONDITIONAL_RENDERING_EXT, Accesses::CONDITIONAL_RENDERING_READ_EXT);
/// Beyond this many ranges, push constants are taken to be new ones each time.
const MOST_CONSTANT_RANGES: usize = 64;
/// A batch follows this many executions of one secondary command buffer by another, which multiply at each level.
const MOST_NESTED_EXECUTIONS: usize = 1 << 13;

/// The calls of a device's command buffers.
#[derive(Default)]
pub struct CommandBufferTable {
    buffers: FxHashMap<RawHandle, RecordedCalls>,
    pools: FxHashMap<RawHandle, FxHashSet<RawHandle>>,
}

#[derive(Default)]
struct RecordedCalls {
    pool: RawHandle,
    calls: Vec<u8>,
    /// The number of the entry that brought them, or 0.
    recorded_at: u64,
}

/// The objects that commands refer to, and that no command changes.
#[derive(Default)]
pub struct ObjectTables {
    pub views: Views,
    pub descriptors: Descriptors,
    pub pipelines: PipelineTable,
    pub render_passes: RenderPassTable,
    pub command_buffers: CommandBufferTable,
}

/// Plays the command buffers of one batch. A rendering can span several of them.
pub struct BatchPlayer<'a, 'b> {
    batch: &'a mut BatchBuilder<'b>,
    objects: &'a ObjectTables,
    events: &'a mut EventTable,
    rendering: Option<OpenRendering>,
    nested_executions: usize,
    /// The predicate of conditional rendering, while that is active.
    condition: Option<ResourcePart>,
}

/// What one command buffer has bound and set. A secondary one inherits none of it.
#[derive(Default)]
struct BoundState<'a> {
    points: [BindPoint<'a>; 3],
    fixed: FixedFunction,
    /// Each range of push constants, with the checksum of its values.
    constants: Vec<[u32; 3]>,
    recorded_at: u64,
}

impl CommandBufferTable {
    pub fn note(&mut self, record: &Record, now: u64) {
        match *record {
            Record::CommandBuffers { pool, ref handles } => {
                self.pools.entry(pool).or_default().extend(handles);
                self.buffers
                    .extend(handles.iter().map(|&handle| (handle, RecordedCalls { pool, ..Default::default() })));
            }
            Record::Calls { handle, calls } => {
                let buffer = self.buffers.entry(handle).or_default();
                calls.clone_into(&mut buffer.calls);
                buffer.recorded_at = now;
            }
            Record::Destroy { kind, handle } => match ObjectType::from_raw(kind) {
                ObjectType::COMMAND_POOL => {
                    self.pools.remove(&handle).into_iter().flatten().for_each(|it| drop(self.buffers.remove(&it)))
                }
                ObjectType::COMMAND_BUFFER => {
                    let pool = self.buffers.remove(&handle).and_then(|buffer| self.pools.get_mut(&buffer.pool));
                    pool.into_iter().for_each(|buffers| _ = buffers.remove(&handle));
                }
                _ => {}
            },
            _ => {}
        }
    }
}

impl<'a> BoundState<'a> {
    fn at(&mut self, bind_points: u8) -> impl Iterator<Item = &mut BindPoint<'a>> {
        self.points.iter_mut().enumerate().filter(move |(bit, _)| bind_points >> bit & 1 != 0).map(|point| point.1)
    }
}

impl<'a, 'b> BatchPlayer<'a, 'b> {
    pub fn play(
        batch: &'a mut BatchBuilder<'b>,
        objects: &'a ObjectTables,
        events: &'a mut EventTable,
        handles: &[RawHandle],
    ) {
        let mut player = Self { batch, objects, events, rendering: None, condition: None, nested_executions: 0 };
        handles.iter().for_each(|&handle| player.command_buffer(handle, 1));
        player.end_rendering();
    }

    fn command_buffer(&mut self, handle: RawHandle, depth: usize) {
        self.nested_executions += usize::from(depth > 2);
        let is_followed = depth <= 2 || depth <= DEEPEST_EXECUTION && self.nested_executions <= MOST_NESTED_EXECUTIONS;
        let buffer = self.objects.command_buffers.buffers.get(&handle).filter(|it| it.recorded_at > 0 && is_followed);
        let Some(RecordedCalls { calls, recorded_at, .. }) = self.batch.known(buffer) else {
            return self.batch.end_pass("an unknown command buffer", None, 0);
        };
        let mut state = BoundState { recorded_at: *recorded_at, ..BoundState::default() };
        // The survey has read them all, and refused a recording in which one cannot be read.
        for call in file::calls(calls).map_while(Result::ok) {
            match call {
                CommandCall::Execute { command_buffers } => {
                    command_buffers.iter().for_each(|&it| self.command_buffer(it, depth + 1))
                }
                call => self.call(&mut state, &call),
            }
        }
    }

    fn call(&mut self, state: &mut BoundState<'a>, call: &CommandCall) {
        let (batch, ObjectTables { views, descriptors, pipelines, render_passes, .. }) =
            (&mut *self.batch, self.objects);
        match *call {
            CommandCall::BindPipeline { bind_points, pipeline } => {
                let unknown = || Rc::new(ShaderSet { is_incomplete: true, ..ShaderSet::default() });
                let shaders = pipelines.pipelines.get(&pipeline).cloned().unwrap_or_else(unknown);
                shaders.state.iter().for_each(|fixed| state.fixed.set(fixed));
                state.at(bind_points).for_each(|point| point.shaders = shaders.clone());
            }
            CommandCall::BindShader { stage, shader } => {
                let stage = ShaderStageFlags::from_raw(stage);
                let point = &mut state.points[if stage == ShaderStageFlags::COMPUTE { COMPUTE } else { GRAPHICS }];
                point.bind_shader(stage, (shader != 0).then(|| pipelines.shader_objects.get(&shader)));
            }
            CommandCall::BindSets { bind_points, first, ref sets, ref dynamic_offsets } => {
                state.at(bind_points).for_each(|point| point.bind_sets(descriptors, first, sets, dynamic_offsets))
            }
            CommandCall::PushDescriptors { bind_points, layout, set, ref writes } => {
                let layout = descriptors.pushed_layout(layout, set, state.recorded_at);
                let resolver = &mut DescriptorResolver { model: batch.model, resources: batch.resources, views };
                state.at(bind_points).for_each(|point| point.push(resolver, set, layout, writes));
            }
            CommandCall::SetDescriptorBuffers { bind_points, first, count } => {
                state.at(bind_points).for_each(|point| point.use_descriptor_buffers(first, count))
            }
            CommandCall::PushConstants { offset, size, checksum } => {
                state.constants.retain(|range| range[..2] != [offset, size]);
                state.constants.truncate(MOST_CONSTANT_RANGES);
                state.constants.push([offset, size, checksum]);
            }
            CommandCall::BindVertexBuffer { binding, buffer, offset, size, stride } => {
                state.fixed.bind_vertices(binding, draws::bound(batch, buffer, offset, size), stride)
            }
            CommandCall::BindIndexBuffer { buffer, offset, size, index_type } => {
                state.fixed.bind_indices(draws::bound(batch, buffer, offset, size), index_type)
            }
            CommandCall::BindFeedbackBuffer { binding, buffer, offset, size } => {
                state.fixed.bind_feedback(binding, draws::bound(batch, buffer, offset, size))
            }
            CommandCall::SetState(ref fixed) => state.fixed.set(fixed),
            CommandCall::Boundary(boundary) => batch.boundaries.push((batch.commands.len(), boundary)),
            CommandCall::Label(ref label) => batch.labels.note(label.as_deref()),

            CommandCall::Draw { ref draw, stack } => self.draw(state, draw, stack),
            CommandCall::Dispatch { groups, .. } if groups.contains(&0) => {}
            CommandCall::Dispatch { base, groups, stack } => {
                let count = groups.iter().fold(1u64, |all, &it| all.saturating_mul(it.into()));
                self.dispatch(state, COMPUTE, "vkCmdDispatch", Some((count, FxBuildHasher.hash_one(base))), stack);
            }
            CommandCall::DispatchIndirect { buffer, offset, stack } => {
                draws::read_arguments(batch, (buffer, offset), 12, Reach::All);
                self.dispatch(state, COMPUTE, "vkCmdDispatchIndirect", None, stack);
            }
            CommandCall::TraceRays { ref tables, indirect, stack } => {
                structures::read_tables(batch, views, tables, indirect);
                self.dispatch(state, RAY_TRACING, "vkCmdTraceRaysKHR", None, stack);
            }
            CommandCall::BuildStructures { ref builds, stack } => structures::build(batch, views, builds, stack),
            CommandCall::CopyStructure { src, dst, address, stack } => {
                structures::copy(batch, views, [src, dst], address, stack)
            }
            CommandCall::Transfer { ref transfer, stack } => transfers::transfer(batch, transfer, false, stack),
            CommandCall::ClearAttachments { ref attachments, stack } => self.clear(attachments, stack),
            CommandCall::Condition { buffer: 0, .. } => self.condition = None,
            CommandCall::Condition { buffer, offset, stack } => {
                self.condition = draws::bound(batch, buffer, offset, 4);
                draws::read(batch, self.condition, PREDICATE, Reach::All);
                batch.end_pass("vkCmdBeginConditionalRenderingEXT", None, stack);
            }
            CommandCall::Feedback { is_active, ref counters, stack } => {
                state.fixed.has_feedback = is_active;
                self.feedback(is_active, counters, stack);
            }
            CommandCall::Opaque { ref function, stack } => {
                batch.model.coverage.name_opaque(function);
                batch.miss(Unseen::Anything, BlindSpot::OpaqueCommands);
                batch.end_pass(function, None, stack);
            }

            CommandCall::Barrier { ref dependency, stack } => barriers::barrier(batch, dependency, stack),
            CommandCall::SetEvent { event, ref dependency, stack } => {
                barriers::set_event(batch, self.events, event, dependency, stack)
            }
            CommandCall::WaitEvents { ref events, ref dependency, stack } => {
                barriers::wait_events(batch, self.events, events, dependency, stack)
            }
            CommandCall::ResetEvent { event, stages, stack } => {
                barriers::reset_event(batch, self.events, event, stages, stack)
            }

            CommandCall::BeginRenderPass { render_pass, framebuffer, views: ref imageless, area, stack } => {
                self.end_rendering();
                self.rendering =
                    Some(render_passes.begin(self.batch, views, [render_pass, framebuffer], imageless, area, stack));
            }
            CommandCall::BeginRendering { ref rendering, stack } => match &mut self.rendering {
                Some(open) if RenderingFlags::from_raw(rendering.flags).contains(RenderingFlags::RESUMING) => {
                    open.resume(rendering)
                }
                _ => {
                    self.end_rendering();
                    self.rendering = Some(OpenRendering::begin_dynamic(self.batch, views, rendering, stack));
                }
            },
            CommandCall::NextSubpass => self.rendering.iter_mut().for_each(|rendering| rendering.next_subpass(batch)),
            CommandCall::EndRendering if self.rendering.as_ref().is_some_and(|rendering| rendering.is_suspending) => {}
            CommandCall::EndRendering => self.end_rendering(),
            CommandCall::Execute { .. } => unreachable!("the caller plays secondary command buffers"),
        }
    }

    fn end_rendering(&mut self) {
        self.rendering.take().into_iter().for_each(|rendering| rendering.end(self.batch));
    }

    fn dispatch(
        &mut self,
        state: &BoundState,
        point: usize,
        function: &str,
        groups: Option<(u64, u64)>,
        stack: StackId,
    ) {
        let invocations =
            Invocations { groups, constants: FxBuildHasher.hash_one(&state.constants), ..Invocations::default() };
        state.points[point].run(self.batch, &self.objects.views, invocations);
        if point == COMPUTE {
            heed(self.batch, self.condition);
        }
        self.batch.end_pass(function, state.points[point].shaders.name.as_ref(), stack);
    }

    fn draw(&mut self, state: &BoundState, draw: &DrawCall, stack: StackId) {
        let Some(rendering) = self.rendering.as_ref().filter(|_| !draws::is_empty(draw)) else { return };
        let (point, function) = (&state.points[GRAPHICS], state.fixed.fetch(self.batch, draw));
        let invocations = Invocations { idle_stages: state.fixed.idle_stages(draw), ..Invocations::default() };
        let effects = point.run(self.batch, &self.objects.views, invocations);
        heed(self.batch, self.condition);
        rendering.touch(self.batch, state.fixed.attachment_work());
        if effects.writes || effects.input_attachments.iter().any(|&input| rendering.has_feedback(input)) {
            self.batch.end_pass(function, point.shaders.name.as_ref(), stack);
        } else {
            self.batch.end_merged(function, stack);
        }
    }

    fn clear(&mut self, attachments: &[(u32, u32)], stack: StackId) {
        let mut work = AttachmentWork::default();
        for &(aspects, place) in attachments {
            let aspects = Aspects::from_raw(aspects);
            work.written |= aspects & !Aspects::COLOR;
            work.colors |= u32::from(aspects.contains(Aspects::COLOR)).checked_shl(place).unwrap_or(0);
        }
        self.rendering.iter().for_each(|rendering| rendering.touch(self.batch, work));
        self.batch.end_merged("vkCmdClearAttachments", stack);
    }

    fn feedback(&mut self, begins: bool, counters: &[(RawHandle, u64)], stack: StackId) {
        let (function, access) = match begins {
            true => ("vkCmdBeginTransformFeedbackEXT", Accesses::TRANSFORM_FEEDBACK_COUNTER_READ_EXT),
            false => ("vkCmdEndTransformFeedbackEXT", Accesses::TRANSFORM_FEEDBACK_COUNTER_WRITE_EXT),
        };
        for &(buffer, offset) in counters {
            // The end's write follows the beginning's read by itself, so the two are as atomics to each other.
            let Some(target) = draws::bound(self.batch, buffer, offset, 4) else { continue };
            let scope = Scope::new(Stages::TRANSFORM_FEEDBACK_EXT, access);
            self.batch.touch(Touch { writes: !begins, is_atomic: true, ..Touch::read(target, scope, Reach::All) });
        }
        self.batch.end_pass(function, None, stack);
    }
}

/// Under a condition a command may not run at all, and may read the predicate afresh.
fn heed(batch: &mut BatchBuilder, condition: Option<ResourcePart>) {
    if condition.is_some() {
        batch.make_uncertain();
        draws::read(batch, condition, PREDICATE, Reach::Spill);
    }
}
