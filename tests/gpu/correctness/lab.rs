//! Short headless runs of a tiny scene, with all that they leave behind.

use crate::support::{Outcome, Run, synclab};
use serde_json::Value;
use std::{fs, io::Cursor};

/// Runs on a device that has every optional kind of transfer.
pub fn lab() -> Run {
    synclab().mock("EMULATE", "VK_KHR_maintenance8,VK_KHR_maintenance9,VK_EXT_frame_boundary").shader_accesses(true)
}

pub struct Trial {
    pub outcome: Outcome,
    /// One for each frame.
    pub plans: Vec<Value>,
    pub picture: Vec<u8>,
}

/// `settings` have spaces between them. `FRAME:KEY=VALUE` is a live switch, and `--OPTION` passes through.
pub fn tiny_scene(run: Run, frames: usize, settings: &str) -> Run {
    let argument = |word: &str| match word {
        "own-passes" | "every-use" => {
            format!("--config={}/tests/gpu/correctness/{word}.toml", env!("CARGO_MANIFEST_DIR"))
        }
        _ if word.starts_with("--") => word.into(),
        _ if word.contains(':') => format!("--at={word}"),
        _ => format!("--set={word}"),
    };
    let settings = ["size=48x32", "particles=1000", "backdrop=1"].into_iter().chain(settings.split_whitespace());
    run.args(["--json", "--frames", &frames.to_string()]).args(settings.map(argument))
}

pub fn trial(run: Run, frames: usize, settings: &str) -> Trial {
    let folder = tempfile::tempdir().unwrap();
    let [plans, picture] = ["plans.json", "picture.png"].map(|name| folder.path().join(name));
    let outcome = tiny_scene(run, frames, settings)
        .args(["--plans".as_ref(), plans.as_os_str(), "--screenshot".as_ref(), picture.as_os_str()])
        .run();
    let read = |path| fs::read(path).unwrap_or_else(|_| panic!("{}\n{}", outcome.command, outcome.stderr));
    let plans = serde_json::from_slice(&read(plans)).unwrap();
    let mut png = png::Decoder::new(Cursor::new(read(picture))).read_info().unwrap();
    let mut picture = vec![0; png.output_buffer_size().unwrap()];
    png.next_frame(&mut picture).unwrap();
    Trial { outcome, plans, picture }
}

/// A trial in which no detector has anything to say, with validation turned on from outside.
#[track_caller]
pub fn clean_trial(run: Run, frames: usize, settings: &str) -> Trial {
    let trial = trial(run.validated_from_outside(), frames, settings);
    let Outcome { json, command, stderr, status, validation_log, .. } = &trial.outcome;
    let context =
        format!("{command}\n{stderr}\n{validation_log}\n{}\n{}\n{}", json["checker"], json["tags"], json["notes"]);
    assert!(*status == 0 && json["validation"]["available"] == true && validation_log.is_empty(), "{context}");
    let reads_nothing = json["settings"]["scene"] == "none";
    assert!(json["tags"]["stale"] == 0 && (reads_nothing || json["tags"]["checked"].as_u64() > Some(0)), "{context}");
    assert!(!stderr.contains("refused") && !json["notes"].to_string().contains("illegal"), "{context}");
    trial
}

impl Trial {
    #[track_caller]
    pub fn assert_same_state(&self, reference: &Self) {
        let [own, expected] = [self, reference].map(|trial| &trial.outcome.json["state_hash"]);
        assert!(own.is_string() || self.outcome.json["settings"]["scene"] != "particles");
        assert_eq!(own, expected, "{}", self.outcome.command);
    }

    #[track_caller]
    pub fn assert_same_picture(&self, reference: &Self) {
        assert!(reference.picture.iter().any(|&channel| channel > 64), "the picture is blank");
        let worst = self.differences(reference).max().unwrap();
        assert!(worst <= 1, "a channel differs by {worst}: {}", self.outcome.command);
    }

    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = u8> + 'a {
        assert_eq!(self.picture.len(), other.picture.len());
        self.picture.iter().zip(&other.picture).map(|(own, other)| own.abs_diff(*other))
    }
}

/// Anything that is not a list counts as an empty one.
pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Switches to each of `stations` in turn, `stay` frames apart.
pub fn tour(stations: impl IntoIterator<Item = String>, stay: usize) -> (usize, String) {
    let (mut frames, mut switches) = (0, String::new());
    for station in stations {
        switches.extend(station.split_whitespace().map(|setting| format!("{}:{setting} ", frames + 1)));
        frames += stay;
    }
    (frames, switches)
}
