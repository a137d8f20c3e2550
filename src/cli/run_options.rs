//! The command line of `synclab run`.

use super::options::{BreakOptions, DeviceOptions, Json, SettingsOptions, parse_frames};
use crate::gpu::shaders::ShaderSource;
use clap::Args;
use std::path::PathBuf;

const SHADER_ENDINGS: [&str; 4] = ["vert", "frag", "comp", "glsl"];

/// The options of `synclab run`, which are also those of `synclab` alone.
#[derive(Args)]
pub struct RunOptions {
    /// Render to an image, with no window or display
    #[arg(long)]
    headless: bool,
    /// Stop after this many frames, which are then the same work in every run [headless default: 300]
    #[arg(long, value_name = "N", value_parser = parse_frames)]
    pub frames: Option<u64>,
    #[command(flatten)]
    pub settings: SettingsOptions,
    /// Switch a setting before that frame, counted from 1; break=FAULT and break=none work too
    #[arg(long, value_name = "FRAME:KEY=VALUE")]
    pub at: Vec<String>,
    #[command(flatten)]
    pub breakages: BreakOptions,
    #[command(flatten)]
    pub device: DeviceOptions,
    /// Save the last frame; implies --headless
    #[arg(long, value_name = "FILE.png")]
    pub screenshot: Option<PathBuf>,
    /// Draw the panel in a headless run too
    #[arg(long)]
    pub panel: bool,
    /// Open the panel's inspector from the start
    #[arg(long)]
    pub inspector: bool,
    /// Save the timeline of the last 2,000 frames, for Perfetto
    #[arg(long, value_name = "FILE.json")]
    pub trace: Option<PathBuf>,
    /// Save the plan of every frame, as a JSON list
    #[arg(long, value_name = "FILE.json")]
    pub plans: Option<PathBuf>,
    /// Capture this frame; the lab must have been started from RenderDoc
    #[arg(long, value_name = "FRAME", value_parser = parse_frames)]
    pub capture: Option<u64>,
    /// Take shaders from this folder where it has them, and reload them when they change
    #[arg(long, value_name = "FOLDER")]
    pub shader_dir: Option<PathBuf>,
    /// Keep debug information in the shaders, for capture tools
    #[arg(long)]
    shader_debug: bool,
    #[command(flatten)]
    pub json: Json,
}

impl RunOptions {
    /// The files of the shader folder that a run may read.
    pub fn shader_files(&self) -> Vec<PathBuf> {
        let entries = self.shader_dir.iter().flat_map(std::fs::read_dir).flatten().flatten();
        let is_shader =
            |path: &PathBuf| path.extension().is_some_and(|it| SHADER_ENDINGS.iter().any(|known| it == *known));
        entries.map(|entry| entry.path()).filter(is_shader).collect()
    }

    pub fn needs_no_window(&self) -> bool {
        self.headless || self.screenshot.is_some()
    }

    pub fn shaders(&self) -> ShaderSource {
        ShaderSource { folder: self.shader_dir.clone(), debug_info: self.shader_debug }
    }
}
