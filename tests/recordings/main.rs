//! `synclab check` on a saved recording, whole and damaged. It needs no GPU.
//!
//! version-1.rec is of ten of tests/programs, with its paths made relative. Every later synclab must read it as it is.

#[expect(dead_code, reason = "the layer's names are of no use here")]
#[path = "../../src/recording/format/mod.rs"]
mod format;
mod mutation;

use fastrand::Rng;
use format::{ChunkHeader, MAGIC, VERSION};
use serde_json::{Value, json};
use std::{env, fs, process::Command};

const SAVED: &[u8] = include_bytes!("version-1.rec");
const HEADER_BYTES: usize = MAGIC.len() + 4;

/// What `check` did with a file.
struct Checked {
    status: Option<i32>,
    report: Value,
    plans: Value,
    stderr: String,
}

/// A hang or a runaway allocation meets a limit, and ends the command by a signal.
fn check(recording: &[u8], saves_plans: bool) -> Checked {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("saved.rec"), recording).unwrap();
    let mut command = Command::new(if cfg!(target_os = "linux") { "sh" } else { env!("CARGO_BIN_EXE_synclab") });
    if cfg!(target_os = "linux") {
        command.args(["-c", "ulimit -t 30; ulimit -d 1000000; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_synclab")]);
    }
    command.args(["check", "saved.rec", "--json"]).args(saves_plans.then_some("--plans=plans.json"));
    let output = command.current_dir(&folder).output().unwrap();
    let [report, plans] = [output.stdout, fs::read(folder.path().join("plans.json")).unwrap_or_default()]
        .map(|bytes| serde_json::from_slice(&bytes).unwrap_or_default());
    Checked { status: output.status.code(), report, plans, stderr: String::from_utf8_lossy(&output.stderr).into() }
}

impl Checked {
    #[track_caller]
    fn assert_refused(&self, causes: &[&str], context: usize) {
        let is_clear = causes.iter().any(|cause| self.stderr.contains(cause));
        assert!(self.status == Some(2) && self.report.is_null() && is_clear, "at {context}: {}", self.stderr);
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// Each chunk's process and entries.
fn chunks(recording: &[u8]) -> Vec<(u64, &[u8])> {
    let (mut rest, mut chunks) = (&recording[HEADER_BYTES..], Vec::new());
    while let Some((header, later)) = rest.split_first_chunk() {
        let header = ChunkHeader::from_bytes(*header).unwrap();
        let (entries, later) = later.split_at(header.length as usize);
        chunks.push((header.process, entries));
        rest = later;
    }
    chunks
}

/// Where each chunk begins.
fn chunk_starts() -> Vec<usize> {
    let advance = |end: &mut usize, (_, entries): (u64, &[u8])| {
        Some(std::mem::replace(end, *end + ChunkHeader::BYTES + entries.len()))
    };
    chunks(SAVED).into_iter().scan(HEADER_BYTES, advance).collect()
}

#[test]
fn a_recording_of_version_1_is_read_whole() {
    let Checked { status, report, .. } = check(SAVED, false);
    assert_eq!((status, &report["file"]), (Some(1), &json!("saved.rec")));
    let brief = |finding: &Value| {
        let is_case = |place: &&Value| place["file"].as_str().unwrap().starts_with("tests/programs/src/cases/");
        let place = list(&finding["call_site"]).iter().find(is_case).unwrap();
        let file = place["file"].as_str().unwrap().rsplit('/').next();
        json!([finding["id"], finding["kind"], finding["certain"], finding["resource"], file, place["line"]])
    };
    let found: Value = list(&report["hazards"]).iter().chain(list(&report["advice"])).map(brief).collect();
    let expected = json!([
        ["12f1dd596bad", "read-after-write", true, "particles", "events.rs", 30],
        ["6282c81d7dc3", "ownership", true, "texture", "ownership.rs", 68],
        ["4a95752db441", "read-after-write", true, "albedo", "render_passes.rs", 46],
        ["100100742351", "read-after-write", true, "particles", "command_buffers.rs", 26],
        ["533dbe15c405", "read-after-write", true, "arguments", "draws.rs", 135],
        ["ad6bb3214956", "read-after-write", true, "source", "transfers.rs", 144],
        ["24c61536b60f", "write-after-read", true, "target", "transfers.rs", 144],
        ["079abe009c4b", "read-after-write", false, "particles", "descriptors.rs", 45],
        ["45cd79a2120f", "wider", null, "particles", "wasted_barriers.rs", 47],
        ["91eccb68a9be", "needless", null, null, "wasted_barriers.rs", 25],
    ]);
    assert_eq!(found, expected);
    let counts = ["complete", "processes", "devices", "submits", "commands", "barriers"];
    assert_eq!(json!(counts.map(|key| &report["coverage"][key])), json!([true, 10, 10, 18, 22, 10]));
}

#[test]
fn each_saved_plan_declares_what_it_names_and_no_more() {
    let Checked { report, plans, .. } = check(SAVED, true);
    assert_eq!(report, check(SAVED, false).report);
    fn values_of<'a>(value: &'a Value, keys: &[&str]) -> Vec<&'a str> {
        let inner =
            value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|it| it.values()));
        let own = keys.iter().filter_map(|key| value[key].as_str());
        let mut all: Vec<_> = inner.flat_map(|inner| values_of(inner, keys)).chain(own).collect();
        all.sort();
        all.dedup();
        all
    }
    let sections = [
        ("resources", &["resource"][..]),
        ("semaphores", &["semaphore"]),
        ("events", &["set_event", "wait_event", "reset_event"]),
    ];
    for (section, keys) in sections {
        for plan in list(&plans) {
            let mut declared: Vec<_> = plan[section].as_object().into_iter().flat_map(|all| all.keys()).collect();
            declared.sort();
            assert_eq!(declared, values_of(plan, keys));
        }
        assert!(!values_of(&plans, keys).is_empty(), "{section}");
    }
    assert_eq!(values_of(&plans, &["reach"]), ["all", "part", "perhaps"]);
    let submits: usize = list(&plans).iter().map(|plan| list(&plan["submit"]).len()).sum();
    assert_eq!(report["coverage"]["submits"], submits);
}

#[test]
fn a_recording_that_is_cut_is_read_up_to_there_and_is_never_complete() {
    let (mut rng, starts) = (Rng::with_seed(1), chunk_starts());
    let mut lengths: Vec<_> = (0..30).map(|_| rng.usize(..SAVED.len())).chain(0..HEADER_BYTES + 2).collect();
    lengths.extend(rng.choose_multiple(&starts, 10).into_iter().chain(&starts[starts.len() - 3..]));
    lengths.push(SAVED.len() - 1);
    lengths.sort();
    let (mut submits, mut called_complete) = (0, Vec::new());
    for length in lengths {
        let checked = check(&SAVED[..length], false);
        let Some(seen) = checked.report["coverage"]["submits"].as_u64() else {
            assert_eq!(submits, 0, "at {length}: {}", checked.stderr);
            checked.assert_refused(&["empty", "ends within its header", "no Vulkan device", "cut short"], length);
            continue;
        };
        assert!(seen >= std::mem::replace(&mut submits, seen), "at {length}");
        // The last chunk has only the names of call sites.
        let has_lost_calls = Some(&length) != starts.last();
        called_complete.extend((has_lost_calls && checked.report["coverage"]["complete"] != false).then_some(length));
    }
    assert_eq!(called_complete, [0; 0]);
    assert_eq!(check(SAVED, false).report["coverage"]["submits"], submits);
}

#[test]
fn any_changed_byte_is_refused() {
    let mut rng = Rng::with_seed(2);
    let anywhere: Vec<_> = (0..40).map(|_| rng.usize(..SAVED.len())).collect();
    let last_header = chunk_starts().pop().map(|start| start..start + ChunkHeader::BYTES).unwrap();
    for place in (0..HEADER_BYTES).chain(last_header).chain(anywhere) {
        let mut changed = SAVED.to_vec();
        changed[place] ^= rng.u8(1..);
        check(&changed, false).assert_refused(&["damaged", "format version"], place);
    }
}

#[test]
fn a_later_version_is_refused_by_its_number() {
    let later = [MAGIC, &(VERSION + 1).to_le_bytes()[..], &SAVED[HEADER_BYTES..]].concat();
    check(&later, false).assert_refused(&[&format!("format version {}", VERSION + 1)], 0);
}

#[test]
fn command_buffers_that_execute_themselves_are_not_followed_for_ever() {
    let endless = mutation::Mutator::new(&chunks(SAVED)).endless_chunks();
    let Checked { report, stderr, .. } = check(&[&SAVED[..HEADER_BYTES], &endless].concat(), false);
    assert_eq!(report["coverage"]["complete"], false, "{stderr}");
}

/// `SYNCLAB_FUZZ_CASES` asks for a longer run, and `SYNCLAB_FUZZ_RECORDING` for one on another file.
#[test]
fn nonsense_with_valid_checksums_is_judged_or_refused() {
    let cases = env::var("SYNCLAB_FUZZ_CASES").map_or(150, |cases| cases.parse().unwrap());
    let recording = env::var_os("SYNCLAB_FUZZ_RECORDING").map_or(SAVED.into(), |path| fs::read(path).unwrap());
    let (mutator, mut judged, mut crashes) = (mutation::Mutator::new(&chunks(&recording)), 0, 0);
    for seed in 0..cases {
        let mutant = [&recording[..HEADER_BYTES], &mutator.chunks(&mut Rng::with_seed(seed))].concat();
        let Checked { status, report, stderr, .. } = check(&mutant, seed % 4 == 0);
        judged += u64::from(report.is_object());
        if !matches!(status, Some(0..=3)) || stderr.contains("panicked") {
            let path = format!("{}/crash-{}-{seed}.rec", env!("CARGO_TARGET_TMPDIR"), recording.len());
            fs::write(&path, mutant).unwrap();
            eprintln!("{path}: {status:?} {}", stderr.trim());
            crashes += 1;
        }
    }
    assert_eq!(crashes, 0);
    assert!(judged > cases / 2, "only {judged} reached the decoder, which proves little");
}
