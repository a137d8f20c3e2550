//! What the panel can see.

use super::edit_action::EditingState;
use crate::answers::AnswerLog;
use crate::engine::isolated::IsolatedTiming;
use crate::gpu::info::{Capabilities, DeviceInfo};
use crate::gpu::validation::ValidationReport;
use crate::measure::tags::Tags;
use crate::measure::timeline::Timeline;
use crate::scene::view::View;
use crate::settings::Settings;
use crate::settings::config::Config;
use crate::sync::edit::Edit;
use crate::sync::plan::Plan;
use crate::sync::wording::WordedFinding;
use std::sync::Arc;

/// The lab at one moment, as plain data. It borrows, so making one for each frame costs next to nothing.
pub struct Snapshot<'a> {
    pub device: &'a DeviceInfo,
    pub capabilities: &'a Capabilities,
    /// The settings in effect, with calibrated values as their numbers.
    pub settings: &'a Settings,
    /// Remarks on settings that run differently than they were asked for.
    pub notes: &'a [String],
    /// The dependencies that are dropped or widened.
    pub edits: &'a [Edit],
    pub editing: EditingState<'a>,
    /// The plan that these settings and edits settle into.
    pub steady_plan: Option<&'a Arc<Plan>>,
    pub view: View,
    pub paused: bool,

    /// What the three detectors have found since the edits last changed.
    pub hazards: &'a [WordedFinding],
    /// What else would be a hazard if the device did not have maintenance9 enabled.
    pub hazards_without_maintenance9: &'a [WordedFinding],
    pub validation: &'a ValidationReport,
    pub tags: &'a Tags,

    pub timeline: &'a Timeline,
    pub uses_shader_clock: bool,
    /// The passes' times with the GPU to themselves, if they were measured for this workload.
    pub isolated: Option<&'a IsolatedTiming>,
    /// The frame time, and what was asked and answered.
    pub answers: &'a AnswerLog,

    /// What the lab was started with.
    pub config: &'a Config,
    /// Where a config would be saved, and whether a file is there.
    pub config_path: &'a str,
    pub config_exists: bool,
    /// RenderDoc is attached.
    pub can_capture: bool,
    /// The command line counts on the number of each frame.
    pub is_scripted: bool,
    pub message: Option<&'a str>,
    pub shader_error: Option<&'a str>,
}
