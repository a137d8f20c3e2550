//! Walks a program and records a command buffer for each submit, with its labels and timestamps.

use super::descriptors::Samplers;
use super::input::Timestamps;
use super::recorder::Recorder;
use super::slot::Sets;
use crate::error::Result;
use crate::gpu::device::label_text;
use crate::gpu::failure::During;
use crate::gpu::info::DeviceKind;
use crate::gpu::render_pass::narrow;
use crate::sync::masks::{Scope, Stages};
use crate::sync::plan::{Barrier, Command, QueueId, Submit};
use crate::sync::strategy::queue_color;
use ash::vk;
use std::ffi::CStr;

impl Recorder<'_, '_> {
    /// Returns each submit's command buffers.
    pub fn record_frame(mut self, samplers: &Samplers) -> Result<Vec<Vec<vk::CommandBuffer>>> {
        let (program, frame) = (self.program, self.input.number);
        if !self.slot.sets.suit(program, frame) {
            // Writing frees the old sets first, and may then fail.
            self.slot.sets = Sets::default();
            self.slot.sets = Sets::new(program, frame, self.write_descriptor_sets(samplers)?);
        }
        let frame_label = label_text(&format!("frame {}", self.input.number));
        let (mut labels, mut passes) = (self.program.labels.iter(), 0..);
        let mut recorded = Vec::new();
        for (index, submit) in self.program.plan().submits.iter().enumerate() {
            let mut buffers = vec![self.begin_buffer(submit.queue, &frame_label)?];
            self.opening_timestamp(Timestamps::Submits, 2 * index, first_blocked_stage(submit));
            for (command, label) in submit.commands.iter().zip(&mut labels) {
                if self.needs_buffer_of_its_own(command) {
                    self.end_buffer()?;
                    buffers.push(self.begin_buffer(submit.queue, &frame_label)?);
                }
                self.begin_label(label, submit.queue);
                match command {
                    Command::Pass(_) => self.timed_pass(passes.next().expect("the range has no end"))?,
                    _ => self.dependency(command),
                }
                self.end_label();
            }
            self.reset_events(submit);
            self.timestamp(Timestamps::Submits, 2 * index + 1, Stages::BOTTOM_OF_PIPE);
            self.end_buffer()?;
            recorded.push(buffers);
        }
        Ok(recorded)
    }

    /// Synchronization validation judges a layout change in an event's wait by the state before its command buffer
    /// began, and so reports hazards that earlier commands have resolved. Beginning a buffer at the wait lets it judge
    /// rightly, and means nothing to synchronization. On NVIDIA's driver it undoes the overlap that the event is for, so
    /// this alone depends on the layer's presence.
    fn needs_buffer_of_its_own(&self, command: &Command) -> bool {
        self.device.adapter.is_validated
            && matches!(command, Command::WaitEvent { barriers, .. } if barriers.iter().any(Barrier::changes_layout))
    }

    fn begin_buffer(&mut self, queue: QueueId, frame_label: &CStr) -> Result<vk::CommandBuffer> {
        (self.commands, self.bound) = (self.slot.next_command_buffer(queue)?, None);
        let once = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the buffer's pool has just been reset.
        unsafe { self.device.raw.begin_command_buffer(self.commands, &once) }.during("recording")?;
        self.begin_label(frame_label, queue);
        self.begin_label(&self.program.strategy_label, queue);
        Ok(self.commands)
    }

    fn end_buffer(&self) -> Result<()> {
        self.end_label();
        self.end_label();
        // SAFETY: see the recorder's note.
        unsafe { self.device.raw.end_command_buffer(self.commands) }.during("recording")
    }

    fn timed_pass(&mut self, pass: usize) -> Result<()> {
        let first_query = 2 * (self.program.plan().submits.len() + pass);
        let is_copy = self.program.passes[pass].job.is_timed_copy();
        let level = if is_copy { Timestamps::SubmitsAndCopies } else { Timestamps::SubmitsAndPasses };
        self.opening_timestamp(level, first_query, Stages::TOP_OF_PIPE);
        self.pass(pass)?;
        self.timestamp(level, first_query + 1, Stages::BOTTOM_OF_PIPE);
        Ok(())
    }

    /// lavapipe takes a timestamp only when it next rasterizes, which may be after the dispatch that is being timed.
    /// Any barrier makes it do so at once, even one that orders nothing.
    fn opening_timestamp(&self, level: Timestamps, query: usize, stage: Stages) {
        self.timestamp(level, query, stage);
        if self.input.timestamps >= level && self.device.info().kind == DeviceKind::Software {
            let (top, bottom) = (vk::PipelineStageFlags::TOP_OF_PIPE, vk::PipelineStageFlags::BOTTOM_OF_PIPE);
            let (raw, flags) = (&self.device.raw, vk::DependencyFlags::empty());
            // SAFETY: see the recorder's note; no rendering is open between passes.
            unsafe {
                if self.program.plan().legacy {
                    raw.cmd_pipeline_barrier(self.commands, top, bottom, flags, &[], &[], &[]);
                } else {
                    raw.cmd_pipeline_barrier2(self.commands, &vk::DependencyInfo::default());
                }
            }
        }
    }

    fn timestamp(&self, level: Timestamps, query: usize, stage: Stages) {
        if self.input.timestamps < level {
            return;
        }
        let (pool, query) = (*self.slot.pools.queries, query as u32);
        // SAFETY: see the recorder's note; the slot has reset the query.
        unsafe {
            if self.program.plan().legacy {
                self.device.raw.cmd_write_timestamp(self.commands, narrow(Scope::execution(stage)).0, pool, query);
            } else {
                self.device.raw.cmd_write_timestamp2(self.commands, stage, pool, query);
            }
        }
    }

    fn begin_label(&self, text: &CStr, queue: QueueId) {
        if let Some(debug) = &self.device.debug {
            let [red, green, blue] = queue_color(queue);
            let label = vk::DebugUtilsLabelEXT::default().label_name(text).color([red, green, blue, 1.0]);
            // SAFETY: see the recorder's note.
            unsafe { debug.cmd_begin_debug_utils_label(self.commands, &label) };
        }
    }

    fn end_label(&self) {
        if let Some(debug) = &self.device.debug {
            // SAFETY: see the recorder's note; a label is open.
            unsafe { debug.cmd_end_debug_utils_label(self.commands) };
        }
    }
}

/// A narrow wait lets the top of the pipe run on, so a stamp there would count the wait as work.
fn first_blocked_stage(submit: &Submit) -> Stages {
    let narrow_wait = submit.waits.iter().rev().find(|wait| wait.stages != Stages::ALL_COMMANDS);
    narrow_wait.map_or(Stages::TOP_OF_PIPE, |wait| Stages::from_raw(1 << wait.stages.as_raw().trailing_zeros()))
}
