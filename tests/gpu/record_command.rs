//! `synclab record` as a launcher: the program's environment, its ending, its children, and the user's files.

use crate::support::{Display, Outcome, Run, Running, skip, synclab, validation_available};
use crate::verdicts::{assert_mentions, path_in};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

/// The lab as a small Vulkan program, in a script. The count of frames follows.
const LAB: &str =
    "\"$LAB\" run --headless --set size=32x32 --set particles=200 --set sim_work=1 --set lights=1 --frames";
const ENDLESS: &str = "4000000000";

/// A folder for a run's files, which its script knows as `$HERE`. Its `tmp` is the run's temporary folder.
struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        fs::create_dir(folder.path().join("tmp")).unwrap();
        Self(folder)
    }

    fn path(&self, name: &str) -> String {
        path_in(&self.0, name)
    }

    /// `@` in a word stands for the folder.
    fn synclab(&self, line: &str) -> Run {
        let variables =
            [("LAB", env!("CARGO_BIN_EXE_synclab")), ("HERE", &self.path("")), ("TMPDIR", &self.path("tmp"))];
        synclab().envs(variables).args(line.split_whitespace().map(|word| word.replace('@', &self.path(""))))
    }

    fn record(&self, options: &str, script: &str) -> Run {
        self.synclab(&format!("record --json {options} -- sh -c")).args([script])
    }

    fn names(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Whether the process whose id the script has written to this file still runs.
    fn runs(&self, name: &str) -> bool {
        fs::read(format!("/proc/{}/cmdline", self.read(name).trim())).is_ok_and(|line| !line.is_empty())
    }

    fn kill(&self, name: &str) {
        send("KILL", self.read(name).trim().parse().unwrap());
    }
}

fn send(signal: &str, process: u32) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{signal} {process}")]).status().unwrap().success());
}

/// Starts a run, and waits until the lab in it is under way.
fn under_way(run: Run) -> Running {
    let mut running = run.record().spawn();
    running.wait_for(|calls| calls.iter().filter(|call| call["call"] == "submit").count() >= 20);
    running
}

#[track_caller]
fn covered(outcome: &Outcome, what: &str) -> u64 {
    outcome.json["coverage"][what].as_u64().unwrap_or_else(|| panic!("{}\n{}", outcome.stdout, outcome.stderr))
}

#[test]
fn the_program_gets_its_arguments_and_standard_output_is_the_report_alone() {
    let scratch = Scratch::new();
    let script = format!("echo chatter; printf %s \"$0\" > $HERE/argument; cd / && {LAB} 2");
    let outcome = scratch.record("--out @out", &script).args([OsStr::from_bytes(b"caf\xe9 --json")]).run().exits(0);
    assert_eq!(fs::read(scratch.path("argument")).unwrap(), b"caf\xe9 --json");
    assert_eq!(outcome.json["file"], scratch.path("out"));
    assert!(covered(&outcome, "submits") >= 2);
    assert_mentions(&outcome.stderr, &["chatter"]);
    assert_eq!(scratch.names("tmp"), [""; 0]);
    assert_eq!(scratch.synclab("check @out --json").run().exits(0).json, outcome.json);

    fs::write(scratch.path("accepted"), "# ours\nshadows").unwrap();
    for line in ["check @out --accept @accepted", "record --accept @accepted -- touch @ran"] {
        assert_mentions(scratch.synclab(line).run().exits(2).stderr, &["accepted:2: `shadows`"]);
    }
    assert_eq!(scratch.names(""), ["accepted", "argument", "out", "tmp"]);
}

#[test]
fn the_layer_loads_whatever_the_loaders_variables_say() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("a:b")).unwrap();
    for (name, value) in
        [("VK_LAYER_PATH", ""), ("VK_LOADER_LAYERS_DISABLE", "~all~"), ("TMPDIR", &scratch.path("a:b"))]
    {
        let outcome = scratch.record("", &format!("{LAB} 1")).envs([(name, value)]).run().exits(0);
        assert!(covered(&outcome, "devices") > 0 && outcome.json["file"].is_null(), "{name}");
    }
    let script = format!("unset VK_LAYER_PATH; stat -c %a $(dirname $VK_ADD_LAYER_PATH) > $HERE/mode; cd / && {LAB} 1");
    assert!(covered(&scratch.record("--out relative", &script).envs([("TMPDIR", ".")]).run().exits(0), "devices") > 0);
    assert_eq!(scratch.read("mode"), "700\n");
}

#[test]
fn the_users_layers_stay_and_come_after_ours() {
    if !validation_available() {
        return;
    }
    let run = Scratch::new();
    let outcome = run
        .record("", &format!("{LAB} 1"))
        .validated_from_outside()
        .envs([("VK_LOADER_DEBUG", "layer")])
        .run()
        .exits(0);
    let chain = outcome.stderr.split("vkCreateDevice layer callstack").nth(1).unwrap();
    let [ours, theirs] =
        ["VK_LAYER_SYNCLAB_record", "VK_LAYER_KHRONOS_validation"].map(|name| chain.find(name).unwrap());
    assert!(ours < theirs, "{chain}");
}

#[test]
fn a_run_that_records_nothing_says_why_and_spares_the_earlier_file() {
    let scratch = Scratch::new();
    fs::write(scratch.path("out"), "earlier").unwrap();
    fs::write(scratch.path("script"), "#!/no/such/shell\n").unwrap();
    fs::copy("/bin/true", scratch.path("setuid")).unwrap();
    for (name, mode) in [("script", 0o755), ("setuid", 0o4755)] {
        fs::set_permissions(scratch.path(name), PermissionsExt::from_mode(mode)).unwrap();
    }
    let lab = env!("CARGO_BIN_EXE_synclab");
    for (command, expected) in [
        ("false", "false made no Vulkan instance under the layer, and exited with status 1"),
        (&format!("env -u VK_LAYER_PATH -u VK_ADD_LAYER_PATH {lab} devices"), "clears the environment"),
        (&format!("{lab} devices"), "no Vulkan device"),
        ("no-such-program", "no such program"),
        ("@tmp", "it is a folder"),
        ("@script", "interpreter"),
        ("@setuid", "It is setuid"),
    ] {
        for out in ["@out", "@new"] {
            let outcome = scratch.synclab(&format!("record --json --out {out} -- {command}")).run().exits(2);
            assert_mentions(outcome.stderr, &[expected]);
            assert_eq!(outcome.stdout, "");
        }
    }
    assert_eq!(scratch.read("out"), "earlier");
    assert_eq!(scratch.names(""), ["out", "script", "setuid", "tmp"]);
    assert_eq!(scratch.names("tmp"), [""; 0]);
}

#[test]
fn an_output_that_would_lose_a_file_is_refused_before_the_program_starts() {
    let scratch = Scratch::new();
    fs::write(scratch.path("mine"), "# mine").unwrap();
    for line in ["-- @mine", "-- mine", "-- cat @./mine", "-- cat --scene=@mine", "--accept @mine -- true"] {
        let run = scratch.synclab(&format!("record --out @mine {line}")).envs([("PATH", scratch.path(""))]);
        assert_mentions(run.run().exits(2).stderr, &["would replace"]);
    }
    assert_mentions(scratch.synclab("record --out @no/out -- touch @ran").run().exits(2).stderr, &["cannot write"]);
    assert_eq!(scratch.read("mine"), "# mine");
    assert_eq!(scratch.names(""), ["mine", "tmp"]);
}

#[test]
fn plans_replace_no_other_file_of_the_command_line() {
    let scratch = Scratch::new();
    fs::write(scratch.path("mine"), "# mine").unwrap();
    for line in ["-- cat @mine", "--out @mine -- true", "--accept @mine -- true"] {
        let run = scratch.synclab(&format!("record --plans @mine {line}"));
        assert_mentions(run.run().exits(2).stderr, &["would replace"]);
    }
    assert_eq!(scratch.read("mine"), "# mine");
}

#[test]
fn a_crash_that_tears_a_chunk_leaves_a_recording_in_the_earlier_files_place() {
    let scratch = Scratch::new();
    fs::write(scratch.path("out"), "earlier").unwrap();
    let script = format!("{LAB} 2; printf torn >> $SYNCLAB_RECORDING; kill -KILL $$");
    let outcome = scratch.record("--out @out", &script).run().exits(3);
    assert!(covered(&outcome, "submits") >= 2);
    assert_eq!(scratch.synclab("check @out --json").run().exits(3).json, outcome.json);
    assert_eq!(scratch.names(""), ["out", "tmp"]);
}

#[test]
fn calls_that_were_not_written_whole_make_the_coverage_incomplete() {
    let outcome = Scratch::new().record("", &format!("{LAB} 2; printf torn >> $SYNCLAB_RECORDING")).run().exits(0);
    assert_mentions(&outcome.stderr, &["not written whole"]);
    assert_eq!(outcome.json["coverage"]["unseen"]["unwatched_functions"], 1);
}

#[test]
fn a_signal_reaches_the_program_and_one_that_hangs_is_killed() {
    for (signal, on_signal) in [("INT", ":"), ("TERM", "exit"), ("HUP", "exit")] {
        let scratch = Scratch::new();
        let script = format!(
            "trap 'echo {signal} > $HERE/got; {on_signal}' {signal}; echo $$ > $HERE/shell
            {LAB} {ENDLESS} & echo $! > $HERE/lab; while :; do sleep 1; done"
        );
        let running = under_way(scratch.record("", &script));
        send(signal, running.id());
        assert!(covered(&running.wait().exits(0), "submits") > 0);
        assert_eq!(scratch.read("got").trim(), signal);
        assert!(!scratch.runs("shell") && !scratch.runs("lab"));
        assert_eq!(scratch.names("tmp"), [""; 0]);
    }
}

#[test]
fn what_was_recorded_can_be_checked_after_synclab_was_killed() {
    let scratch = Scratch::new();
    drop(under_way(scratch.record("--out @out", &format!("echo $$ > $HERE/lab; exec {LAB} {ENDLESS}"))));
    scratch.kill("lab");
    assert!(covered(&scratch.synclab("check @out --json").run(), "submits") > 0);
}

#[test]
fn frames_ends_a_script_and_its_children_but_no_bystander() {
    let scratch = Scratch::new();
    let script =
        format!("(sleep 600 & echo $! > $HERE/orphan); {LAB} {ENDLESS} & echo $! > $HERE/lab; wait; : > $HERE/next");
    // The bystander is a child of synclab's, and in its process group.
    let outer =
        "sleep 600 & echo $! > $HERE/bystander; exec \"$LAB\" record --json --skip 2 --frames 3 -- sh -c \"$0\"";
    let variables = [("LAB", env!("CARGO_BIN_EXE_synclab")), ("HERE", &scratch.path(""))];
    let outcome = Run::new("sh").envs(variables).args(["-c", outer, &script]).run();
    assert!(scratch.runs("bystander"));
    scratch.kill("bystander");
    assert_eq!(covered(&outcome.exits(0), "frames"), 3);
    assert!(!scratch.runs("lab") && !scratch.runs("orphan") && !Path::new(&scratch.path("next")).exists());
}

#[test]
fn a_recording_that_ends_before_the_host_has_waited_counts_the_advice_that_it_withholds() {
    let Some(display) = Display::x11(640, 640) else { return };
    let lab = format!("{} 20 --set barriers=full", LAB.replace(" --headless", ""));
    let outcome = Scratch::new().record("--frames 1", &lab).envs(display.variables()).run().exits(0);
    assert!(covered(&outcome, "advice_withheld") > 0, "{}", outcome.stdout);
}

#[test]
fn frames_ends_vkcube() {
    if Command::new("vkcube").arg("--help").output().is_err() {
        return skip("vkcube is not installed");
    }
    let Some(display) = Display::x11(640, 640) else { return };
    let outcome = Scratch::new().synclab("record --json --frames 5 -- vkcube").envs(display.variables()).run();
    assert_eq!(covered(&outcome.exits(0), "frames"), 5);
}

#[test]
fn a_launchers_recorded_children_are_waited_for_and_its_server_is_left() {
    let scratch = Scratch::new();
    let child = format!("({LAB} 3 && echo done >> $HERE/done) &");
    let outcome = scratch.record("", &format!("sleep 600 & echo $! > $HERE/server; {child} {child}")).run();
    assert!(scratch.runs("server"));
    scratch.kill("server");
    assert_mentions(&outcome.stderr, &["runs on unrecorded"]);
    assert_eq!(covered(&outcome.exits(0), "processes"), 2);
    assert_eq!(scratch.read("done"), "done\ndone\n");
}

#[test]
fn check_says_what_a_file_is_not() {
    let scratch = Scratch::new();
    let plan = fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/atomics.good.toml")).unwrap();
    fs::write(scratch.path("accepted"), "").unwrap();
    for (bytes, expected) in [
        (&b""[..], "the file is empty"),
        (b"\x89sync", "ends within its header"),
        (b"\x89synclab\r\n\x1a\n\x01", "ends within its header"),
        (b"\x89synclab\n\x1a\n\x01\0\0\0", "its start is damaged"),
        (&[0; 64], "its start is damaged"),
        (b"\x89synclab\r\n\x1a\n\x01\0\0\0 and then some other bytes", "damaged at byte 16"),
        (&plan, "--accept is for recordings"),
    ] {
        fs::write(scratch.path("file"), bytes).unwrap();
        assert_mentions(scratch.synclab("check @file --accept @accepted").run().exits(2).stderr, &[expected]);
    }
}
