//! Runs the game alone and under each tool, and `synclab check` on what was recorded.

use std::{
    env,
    fs::{self, File},
    os::unix::process::ExitStatusExt,
    path::{self, Path, PathBuf},
    process::{Command, ExitStatus, Stdio},
};

use serde::Serialize;
use serde_json::{Value, json};
use synclab_recording_bench::{GameReport, ProcessUsage, Result};
use tempfile::TempDir;

const VALIDATION: &str = "VK_LAYER_KHRONOS_validation";
/// Everything that the layer does by default, none of which is synchronization validation.
const OTHER_CHECKS: [&str; 5] =
    ["VALIDATE_CORE", "OBJECT_LIFETIME", "STATELESS_PARAM", "THREAD_SAFETY", "UNIQUE_HANDLES"];

/// What is measured.
#[derive(clap::Args)]
pub struct Programs {
    /// The synclab binary
    #[arg(long)]
    synclab: PathBuf,
    /// The library of Khronos validation, libVkLayer_khronos_validation.so
    #[arg(long)]
    validation: PathBuf,
    /// The game [default: the one beside this program]
    #[arg(long)]
    game: Option<PathBuf>,
    /// Options for the game, such as --draws 1000
    #[arg(last = true)]
    game_options: Vec<String>,
}

/// One recording of the game, and one check of it.
#[derive(Serialize)]
pub struct Recorded {
    pub game: GameReport,
    pub file_mib: f64,
    pub check_cpu_ms: f64,
    pub check_peak_mib: f64,
    pub certain_hazards: usize,
    pub possible_hazards: usize,
    pub coverage: Value,
}

/// The programs, and a folder for their files.
pub struct Runner {
    programs: Programs,
    game: PathBuf,
    folder: TempDir,
}

impl Runner {
    pub fn new(programs: Programs) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        // Written here, so that the library alone can be copied to another machine.
        let layer = json!({
            "name": VALIDATION, "type": "GLOBAL", "library_path": path::absolute(&programs.validation)?,
            "api_version": "1.4.0", "implementation_version": "1", "description": "Khronos validation",
        });
        fs::create_dir(folder.path().join("layers"))?;
        let manifest = json!({"file_format_version": "1.2.0", "layer": layer});
        fs::write(folder.path().join("layers/validation.json"), manifest.to_string())?;
        let game = programs.game.clone().unwrap_or(env::current_exe()?.with_file_name("game"));
        Ok(Self { programs, game, folder })
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn alone(&self, frames: u32) -> Result<GameReport> {
        let report = self.play(Command::new(&self.game), frames, &[0])?;
        if has_validation(&report) {
            return Err("validation is turned on from outside, so the game cannot be measured alone".into());
        }
        Ok(report)
    }

    /// Fails if validation reports an error, since it would then be timed while it writes messages.
    pub fn validated(&self, frames: u32, heuristic: bool) -> Result<GameReport> {
        let (mut command, log) = (Command::new(&self.game), self.file("validation.log"));
        command
            .env("VK_LAYER_PATH", self.file("layers"))
            .env("VK_INSTANCE_LAYERS", VALIDATION)
            .envs(OTHER_CHECKS.map(|check| (format!("VK_LAYER_{check}"), "false")))
            .env("VK_LAYER_VALIDATE_SYNC", "true")
            .env("VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC", heuristic.to_string())
            .env("VK_LAYER_LOG_FILENAME", &log);
        let report = self.play(command, frames, &[0])?;
        if !has_validation(&report) {
            return Err(format!("{} did not load", self.programs.validation.display()).into());
        }
        let messages = fs::read_to_string(log)?;
        eprint!("{messages}");
        if messages.contains("Validation Error") {
            return Err("validation finds errors in the game".into());
        }
        Ok(report)
    }

    /// A hazard is counted, and does not end the measurement.
    pub fn recorded(&self, frames: u32) -> Result<Recorded> {
        let recording = self.file("game.recording");
        let mut record = Command::new(&self.programs.synclab);
        record.args(["record", "--out"]).arg(&recording).arg("--").arg(&self.game);
        let game = self.play(record, frames, &[0, 1])?;

        let (mut check, verdict) = (Command::new(&self.programs.synclab), self.file("check.json"));
        check.args(["check", "--json"]).arg(&recording).stdout(File::create(&verdict)?);
        let usage = run(check, &[0, 1])?;
        let verdict: Value = read_json(&verdict)?;
        let hazards = verdict["hazards"].as_array().ok_or("synclab check printed no list of hazards")?;
        let certain_hazards = hazards.iter().filter(|hazard| hazard["certain"] == true).count();
        let file_mib = fs::metadata(&recording)?.len() as f64 / f64::from(1 << 20);
        fs::remove_file(recording)?;
        Ok(Recorded {
            game,
            file_mib,
            check_cpu_ms: usage.cpu_ms,
            check_peak_mib: usage.peak_mib,
            certain_hazards,
            possible_hazards: hazards.len() - certain_hazards,
            coverage: verdict["coverage"].clone(),
        })
    }

    /// The command ends in the game's path.
    fn play(&self, mut command: Command, frames: u32, statuses: &[i32]) -> Result<GameReport> {
        let path = self.file("game.json");
        command.args(["--frames", &frames.to_string(), "--report"]).arg(&path);
        command.args(&self.programs.game_options).stdout(Stdio::null());
        run(command, statuses)?;
        let report = read_json(&path)?;
        fs::remove_file(path)?;
        Ok(report)
    }
}

fn has_validation(report: &GameReport) -> bool {
    report.tools.iter().any(|tool| tool.contains("Validation"))
}

fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path).map_err(|cause| format!("cannot read {}: {cause}", path.display()))?;
    Ok(serde_json::from_slice(&bytes)?)
}

fn run(mut command: Command, statuses: &[i32]) -> Result<ProcessUsage> {
    let child =
        command.spawn().map_err(|cause| format!("cannot start {}: {cause}", command.get_program().display()))?;
    let (usage, status) = ProcessUsage::of_child(child)?;
    let status = ExitStatus::from_raw(status);
    if !status.code().is_some_and(|code| statuses.contains(&code)) {
        return Err(format!("{command:?} failed with {status}").into());
    }
    Ok(usage)
}
