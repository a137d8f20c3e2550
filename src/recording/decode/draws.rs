//! The state that decides what a draw reads and writes beside its shaders' descriptors.

use super::batch::{BatchBuilder, Touch};
use super::renderings::AttachmentWork;
use super::resources::ResourcePart;
use crate::recording::format::{DrawCall, DrawState, IndirectKind, RawHandle, VertexBinding};
use crate::sync::masks::{Accesses, Aspects, Scope, Stages};
use crate::sync::plan::Reach;
use crate::texels::FormatFacts;
use ash::vk::{Format, IndexType};

/// No device has more vertex buffers or transform feedback buffers.
const MOST_BINDINGS: usize = 64;
const SOME: Reach = Reach::Part { footprint: None };
const ARGUMENTS: Scope = Scope::new(Stages::DRAW_INDIRECT, Accesses::INDIRECT_COMMAND_READ);
const VERTICES: Scope = Scope::new(Stages::VERTEX_ATTRIBUTE_INPUT, Accesses::VERTEX_ATTRIBUTE_READ);
const INDICES: Scope = Scope::new(Stages::INDEX_INPUT, Accesses::INDEX_READ);
const MESH_STAGES: Stages = Stages::from_raw(Stages::TASK_SHADER_EXT.as_raw() | Stages::MESH_SHADER_EXT.as_raw());

/// A vertex binding that some attribute reads.
struct VertexStream {
    binding: usize,
    instance_divisor: Option<u32>,
    /// The bytes of each element that the attributes lie in.
    start: u64,
    end: u64,
    /// The most bytes that lie unread between two of them.
    longest_gap: u64,
}

/// The fixed-function state of a command buffer.
pub struct FixedFunction {
    streams: Vec<VertexStream>,
    /// Each with its stride.
    vertex_buffers: [(Option<ResourcePart>, u64); MOST_BINDINGS],
    /// With the size of an index.
    index_buffer: Option<(ResourcePart, u64)>,
    feedback_buffers: Vec<(u32, ResourcePart)>,
    pub has_feedback: bool,
    discards: bool,
    depth_test: bool,
    depth_write: bool,
    depth_bounds_test: bool,
    stencil_test: bool,
    /// The faces whose operations change the stencil, and those whose write mask is not empty.
    changing_faces: u32,
    writable_faces: u32,
    colors_written: u32,
    colors_disabled: u32,
}

impl Default for FixedFunction {
    fn default() -> Self {
        let (streams, index_buffer, feedback_buffers, has_feedback, changing_faces, writable_faces, colors_disabled) =
            Default::default();
        let (discards, depth_test, depth_write, depth_bounds_test, stencil_test) = Default::default();
        let (vertex_buffers, colors_written) = ([(None, 0); MOST_BINDINGS], u32::MAX);
        Self {
            streams,
            vertex_buffers,
            index_buffer,
            feedback_buffers,
            has_feedback,
            discards,
            depth_test,
            depth_write,
            depth_bounds_test,
            stencil_test,
            changing_faces,
            writable_faces,
            colors_written,
            colors_disabled,
        }
    }
}

/// The bytes of a buffer that a call names. A null buffer has none.
pub fn bound(batch: &mut BatchBuilder, buffer: RawHandle, offset: u64, size: u64) -> Option<ResourcePart> {
    Some(buffer)
        .filter(|&buffer| buffer != 0)
        .and_then(|buffer| batch.known(batch.resources.buffer(buffer)))?
        .bytes(offset, size)
}

pub fn read(batch: &mut BatchBuilder, target: Option<ResourcePart>, scope: Scope, reach: Reach) {
    target.into_iter().for_each(|target| batch.touch(Touch::read(target, scope, reach)));
}

pub fn read_arguments(batch: &mut BatchBuilder, (buffer, offset): (RawHandle, u64), size: u64, reach: Reach) {
    let target = bound(batch, buffer, offset, size);
    read(batch, target, ARGUMENTS, reach);
}

impl FixedFunction {
    pub fn set(&mut self, state: &DrawState) {
        let with = |old: u32, bits: u32, is_set: bool| if is_set { old | bits } else { old & !bits };
        match *state {
            DrawState::VertexInput(ref bindings) => {
                self.streams.clear();
                bindings
                    .iter()
                    .filter(|it| (it.binding as usize) < MOST_BINDINGS)
                    .for_each(|binding| self.add_stream(binding));
            }
            DrawState::RasterizerDiscard(is_on) => self.discards = is_on,
            DrawState::DepthTest(is_on) => self.depth_test = is_on,
            DrawState::DepthWrite(is_on) => self.depth_write = is_on,
            DrawState::DepthBoundsTest(is_on) => self.depth_bounds_test = is_on,
            DrawState::StencilTest(is_on) => self.stencil_test = is_on,
            DrawState::StencilChanges { faces, changes } => {
                self.changing_faces = with(self.changing_faces, faces, changes)
            }
            DrawState::StencilWriteMask { faces, mask } => {
                self.writable_faces = with(self.writable_faces, faces, mask != 0)
            }
            DrawState::ColorWriteMasks { attachments, written } => {
                self.colors_written = self.colors_written & !attachments | written
            }
            DrawState::ColorWritesDisabled(attachments) => self.colors_disabled = attachments,
        }
    }

    fn add_stream(&mut self, stated: &VertexBinding) {
        let size =
            |format| FormatFacts::of(Format::from_raw(format)).map_or(1, |facts| facts.block_bytes(Aspects::COLOR));
        let mut attributes = stated.attributes.to_vec();
        attributes.sort_unstable();
        let start = attributes.first().map_or(0, |attribute| attribute.0.into());
        let (end, longest_gap) = attributes.into_iter().fold((start, 0), |(end, gap): (u64, u64), (offset, format)| {
            let offset = u64::from(offset);
            (end.max(offset + u64::from(size(format))), gap.max(offset.saturating_sub(end)))
        });
        let binding = stated.binding as usize;
        stated.stride.inspect(|&stride| self.vertex_buffers[binding].1 = stride.into());
        self.streams.push(VertexStream { binding, instance_divisor: stated.instance_divisor, start, end, longest_gap });
    }

    pub fn bind_vertices(&mut self, binding: u32, target: Option<ResourcePart>, stride: Option<u64>) {
        if let Some(bound) = self.vertex_buffers.get_mut(binding as usize) {
            *bound = (target, stride.unwrap_or(bound.1));
        }
    }

    pub fn bind_indices(&mut self, target: Option<ResourcePart>, index_type: i32) {
        let size = match IndexType::from_raw(index_type) {
            IndexType::UINT32 => 4,
            IndexType::UINT16 => 2,
            _ => 1,
        };
        self.index_buffer = target.map(|target| (target, size));
    }

    pub fn bind_feedback(&mut self, binding: u32, target: Option<ResourcePart>) {
        self.feedback_buffers.retain(|bound| bound.0 != binding);
        self.feedback_buffers.extend(target.map(|target| (binding, target)));
    }

    /// The shader stages that may be bound and that a draw does not run.
    pub fn idle_stages(&self, draw: &DrawCall) -> Stages {
        let is_mesh = matches!(
            draw,
            DrawCall::Mesh { .. } | DrawCall::Indirect { kind: IndirectKind::Mesh | IndirectKind::MeshNv, .. }
        );
        let other_geometry = if is_mesh { !(MESH_STAGES | Stages::FRAGMENT_SHADER) } else { MESH_STAGES };
        other_geometry | if self.discards { Stages::FRAGMENT_SHADER } else { Stages::NONE }
    }

    pub fn attachment_work(&self) -> AttachmentWork {
        let aspect = |holds: bool, aspect| if holds && !self.discards { aspect } else { Aspects::NONE };
        let changes_stencil = self.stencil_test && self.changing_faces & self.writable_faces != 0;
        AttachmentWork {
            colors: if self.discards { 0 } else { self.colors_written & !self.colors_disabled },
            tested: aspect(self.depth_test || self.depth_bounds_test, Aspects::DEPTH)
                | aspect(self.stencil_test, Aspects::STENCIL),
            written: aspect(self.depth_test && self.depth_write, Aspects::DEPTH)
                | aspect(changes_stencil, Aspects::STENCIL),
        }
    }

    /// Adds what the draw reads ahead of its shaders, and any transform feedback. Returns the command's name.
    pub fn fetch(&self, batch: &mut BatchBuilder, draw: &DrawCall) -> &'static str {
        for &(_, target) in self.feedback_buffers.iter().take_while(|_| self.has_feedback) {
            batch.touch(Touch::write(
                target,
                Scope::new(Stages::TRANSFORM_FEEDBACK_EXT, Accesses::TRANSFORM_FEEDBACK_WRITE_EXT),
                SOME,
            ));
        }
        match *draw {
            DrawCall::Direct { first, count, first_instance, instances } => {
                self.vertices(batch, Some([first, count]), Some([first_instance, instances]));
                "vkCmdDraw"
            }
            DrawCall::Indexed { first, count, first_instance, instances } => {
                let indices = self
                    .index_buffer
                    .and_then(|(all, size)| all.bytes(u64::from(first) * size, u64::from(count) * size));
                read(batch, indices, INDICES, Reach::All);
                self.vertices(batch, None, Some([first_instance, instances]));
                "vkCmdDrawIndexed"
            }
            DrawCall::Mesh { .. } => "vkCmdDrawMeshTasks",
            DrawCall::Indirect { kind, buffer, offset, draws, stride, count } => {
                let (function, size) = match kind {
                    IndirectKind::Direct => ("vkCmdDrawIndirect", 16),
                    IndirectKind::Indexed => ("vkCmdDrawIndexedIndirect", 20),
                    IndirectKind::Mesh => ("vkCmdDrawMeshTasksIndirect", 12),
                    IndirectKind::MeshNv => ("vkCmdDrawMeshTasksIndirect", 8),
                };
                let is_exact = count.is_none() && (draws == 1 || u64::from(stride) == size);
                let spanned = u64::from(draws.saturating_sub(1)) * u64::from(stride) + size;
                read_arguments(batch, (buffer, offset), spanned, if is_exact { Reach::All } else { SOME });
                count.inspect(|&count| read_arguments(batch, count, 4, Reach::All));
                read(
                    batch,
                    self.index_buffer.map(|bound| bound.0).filter(|_| kind == IndirectKind::Indexed),
                    INDICES,
                    SOME,
                );
                if matches!(kind, IndirectKind::Direct | IndirectKind::Indexed) {
                    self.vertices(batch, None, None);
                }
                function
            }
            DrawCall::ByteCount { counter, offset } => {
                let counter = bound(batch, counter, offset, 4);
                read(
                    batch,
                    counter,
                    Scope::new(Stages::DRAW_INDIRECT, Accesses::TRANSFORM_FEEDBACK_COUNTER_READ_EXT),
                    Reach::All,
                );
                self.vertices(batch, None, None);
                "vkCmdDrawIndirectByteCountEXT"
            }
        }
    }

    /// Each is a first and a count. Where they are not known, the draw may read to the binding's end.
    fn vertices(&self, batch: &mut BatchBuilder, vertices: Option<[u32; 2]>, instances: Option<[u32; 2]>) {
        for stream in &self.streams {
            let (Some(all), stride) = self.vertex_buffers[stream.binding] else { continue };
            let elements = match stream.instance_divisor {
                None => vertices,
                Some(divisor) => {
                    instances.map(|[first, count]| [first, if divisor == 0 { 1 } else { count.div_ceil(divisor) }])
                }
            };
            let Some([first, count]) = elements.map(|elements| elements.map(u64::from)) else {
                read(batch, Some(all), VERTICES, SOME);
                continue;
            };
            let size = stride.saturating_mul(count.saturating_sub(1)).saturating_add(stream.end - stream.start);
            let between_elements = if count > 1 { stride.saturating_sub(stream.end - stream.start) } else { 0 };
            read(
                batch,
                all.bytes(stride.saturating_mul(first).saturating_add(stream.start), size),
                VERTICES,
                Reach::with_gaps(between_elements.max(stream.longest_gap)),
            );
        }
    }
}

/// Whether a draw does nothing at all.
pub fn is_empty(draw: &DrawCall) -> bool {
    match *draw {
        DrawCall::Direct { count, instances, .. } | DrawCall::Indexed { count, instances, .. } => {
            count == 0 || instances == 0
        }
        DrawCall::Mesh { groups } => groups.contains(&0),
        DrawCall::Indirect { draws, .. } => draws == 0,
        DrawCall::ByteCount { .. } => false,
    }
}
