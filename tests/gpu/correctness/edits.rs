//! Edits by hand: they are valid calls, and a config carries them to every command.

use super::faults::{assert_only_races, edits_of};
use super::lab::{lab, list, trial};
use crate::support::{Outcome, synclab, validation_available};
use fastrand::Rng;
use serde_json::json;

const STAGES: &str = "NONE TOP_OF_PIPE DRAW_INDIRECT VERTEX_ATTRIBUTE_INPUT VERTEX_SHADER GEOMETRY_SHADER \
    FRAGMENT_SHADER LATE_FRAGMENT_TESTS COLOR_ATTACHMENT_OUTPUT COMPUTE_SHADER CLEAR HOST ALL_GRAPHICS ALL_COMMANDS";
const ACCESSES: &str =
    "NONE NONE NONE SHADER_SAMPLED_READ SHADER_WRITE COLOR_ATTACHMENT_WRITE MEMORY_READ MEMORY_WRITE";

/// An edit that may well be invalid, of one of the dependencies that these `drop-wait=` and `drop=` name.
fn any_edit(waits: &[String], barriers: &[String], rng: &mut Rng) -> String {
    let mut any = |names: &'static str| rng.choice(names.split_whitespace().collect::<Vec<_>>()).unwrap();
    let [src, dst] = [(); 2].map(|()| format!("{}/{}", any(STAGES), any(ACCESSES)));
    let (stage, passes, verb) = (any(STAGES), any("-2 -1 +1"), any("drop drop-release drop-acquire discard set-early"));
    let [wait, names] = [waits, barriers].map(|all| rng.choice(all).unwrap().split_once('=').unwrap().1);
    let (resource, consumer) = (names.split(',').next().unwrap(), names.rsplit(',').next().unwrap());
    match rng.u8(..8) {
        0 => format!("src={names}:{src}"),
        1 => format!("dst={names}:{dst}"),
        2 => format!("wait-at={wait}:{stage}"),
        3 => format!("move={names}:{passes}"),
        4 => format!("move-first={names}:{passes}"),
        5 => format!("insert={resource},{consumer}:{src}:{dst}"),
        6 => format!("insert=all memory,{consumer}:{src}:{dst}:{passes}"),
        _ => format!("{verb}={names}"),
    }
}

#[test]
fn whatever_edits_are_accepted_raise_nothing_but_races_in_validation() {
    if !validation_available() {
        return;
    }
    let (mut rng, mut accepted, mut refused) = (Rng::with_seed(5), 0, 0);
    for settings in [
        "async_work=all events=on schedule=declared clear=command",
        "async_work=bloom rendering=render_pass api=legacy events=on",
        "scene=deferred rendering=render_pass transfer=maintenance8",
    ] {
        let [waits, barriers] = edits_of(&trial(lab(), 5, settings).plans[4]).map(Vec::from_iter);
        let assignments = format!("size=48x32 particles=1000 backdrop=1 {settings}");
        let mut edits = Vec::new();
        for _ in 0..25 {
            edits.push(format!("--break={}", any_edit(&waits, &barriers, &mut rng)));
            let plan = synclab().args(["plan"]).args(assignments.split(' ').map(|it| format!("--set={it}")));
            if plan.args(&edits).run().status == 2 {
                (_, refused) = (edits.pop(), refused + 1);
            }
        }
        accepted += edits.len();
        assert_only_races(&trial(lab().args(["--validate"]).args(&edits), 6, settings).outcome.json["validation"]);
    }
    assert!(accepted >= 20 && refused >= 10, "{accepted} edits were accepted and {refused} refused");
}

fn with_config(edit: &str, command: &str) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my.toml");
    let settings = "size = '32x32'\nparticles = 500\nsim_work = 1\nbackdrop = 0\nlights = 0\nbloom = false";
    std::fs::write(&path, format!("{settings}\nbreak = [\n  '{edit}',\n]")).unwrap();
    synclab().args(command.split(' ')).args(["--json".as_ref(), "--config".as_ref(), path.as_os_str()]).run()
}

const COMMANDS: [&str; 5] = [
    "run --headless --frames 4",
    "plan",
    "soak --frames 4 --seed 1",
    "compare break=none events=on --seconds 0.01",
    "sweep events=off,on --seconds 0.01",
];

#[test]
fn a_configs_edits_reach_every_command() {
    let racy = "src=hdr,particles,trails:FRAGMENT_SHADER";
    let [run, plan, soak, compare, sweep] = COMMANDS.map(|command| with_config(racy, command).json);
    for hazards in [&run["checker"]["hazards"], &plan["hazards"], &soak["checker"]["hazards"]] {
        assert_eq!(hazards[0]["resource"], "hdr");
    }
    let edited = |results: &serde_json::Value| {
        assert!(results["frame"].as_str().unwrap().contains(racy), "{results:#}");
        json!(
            list(&results["comparisons"][0]["variants"]).iter().map(|it| list(&it["edits"]).len()).collect::<Vec<_>>()
        )
    };
    assert_eq!([edited(&compare), edited(&sweep)], [json!([0, 1]), json!([1, 1])]);
    with_config(racy, "run --headless --frames 4 --break none").exits(0);
}

#[test]
fn a_configs_edit_that_does_not_apply_is_refused_with_its_line_and_the_cause() {
    let gone = COMMANDS.map(|command| ("drop=scattered light,light,gather lights", command, "no such dependency"));
    let others = [
        ("move=hdr,particles,trails:-1", "plan", "`particles` uses hdr"),
        ("src=render copy,simulate,particles:VERTEX_SHADER", "plan", "a compute queue has no VERTEX_SHADER"),
        ("mvoe=a,b,c:1", "advise", "did you mean `move`?"),
    ];
    for (edit, command, cause) in gone.into_iter().chain(others) {
        let stderr = with_config(edit, command).exits(2).stderr;
        assert!(stderr.contains("my.toml:8: ") && stderr.contains(cause), "{command}: {stderr}");
    }
}
