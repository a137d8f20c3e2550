//! Wrong command lines and files, and right ones as people really save them.

use std::{fs, io, process::Command};

use crate::support::{Layout, synclab};
use crate::verdicts::{VERSION_1, assert_mentions, path_in};

#[test]
fn a_mistake_is_named_before_any_device_is_opened() {
    let cases = [
        ("--set bariers=full", "--set bariers=full: unknown setting `bariers`; did you mean `barriers`?"),
        ("--set sharing=concurent", "did you mean `concurrent`?"),
        ("--set barriers=transfer", "unknown value `transfer`; expected `precise` or `coarse` or `full`."),
        ("--set async", "expected KEY=VALUE"),
        ("--set particles=99999999999", "from 1 to 1073741824"),
        ("--set particles=0", "from 1 to"),
        ("--set size=100000x100000", "each from 1 to 16384"),
        ("--at 3:evnts=on", "--at 3:evnts=on"),
        ("--at soon", "FRAME:KEY=VALUE"),
        ("--frames 5 --at 9:async=off", "frame 9 never comes"),
        ("--frames 0", "--frames"),
        ("--break missing-semafore", "did you mean `missing-semaphore`?"),
        ("--config balansed", "did you mean `balanced`?"),
        ("--config gone.toml", "cannot read gone.toml"),
        ("--shader-dir gone", "no such folder"),
        ("--screenshot gone/a.png", "cannot write gone/a.png"),
        ("--screenshot gone/", "folder"),
        ("--trace .", "folder"),
        ("soak --set particle=5", "did you mean `particles`?"),
        ("soak --seconds 0", "--seconds"),
    ];
    for (line, expected) in cases {
        let outcome = synclab().without_driver().args(line.split(' ')).run().exits(2);
        assert!(outcome.stderr.contains(expected) && outcome.stdout.is_empty(), "{line}: {}", outcome.stderr);
    }
    let outcome = synclab().args(["--headless", "--device", "lvmpip!"]).run().exits(2);
    assert!(outcome.stderr.contains("did you mean `llvmpipe"), "{}", outcome.stderr);
}

#[test]
fn a_config_from_windows_gives_the_same_settings_as_a_clean_one() {
    let folder = tempfile::tempdir().unwrap();
    let settings = |name: &str, bytes: &[u8]| {
        let path = folder.path().join(name);
        fs::write(&path, bytes).unwrap();
        synclab().args(["plan", "--json", "--config"]).args([path]).run().exits(0).json["settings"].take()
    };
    let clean = settings("clean.toml", b"events = \"on\"\nbarriers = \"full\"\nparticles = 2000000\n");
    assert_eq!(clean["barriers"], "full");
    let typed = "\u{feff}Events = true\r\nbarriers = 'FULL'\r\nparticles = \"2M\"\r\n";
    assert_eq!(settings("mes réglages.toml", typed.as_bytes()), clean);
    let utf16: Vec<_> = typed.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(settings("from PowerShell.toml", &utf16), clean);
}

#[test]
fn a_file_that_is_not_utf_8_is_refused_with_its_line() {
    let folder = tempfile::tempdir().unwrap();
    let [path, page] = ["latin", "page.html"].map(|name| path_in(&folder, name));
    // The replacement character of the first line is really there, and no fault.
    fs::write(&path, b"# \xef\xbf\xbd\r\n\r\n# caf\xe9\r\n").unwrap();
    for command in [&["plan", "--config"][..], &["check"], &["report", "--out", &page]] {
        let outcome = synclab().args(command).args([&path]).run().exits(2);
        assert_mentions(outcome.stderr, &["latin:3: this line is not UTF-8"]);
    }
    fs::write(&path, b"\xff\xfe#\0\n\0\x00\xd8#\0").unwrap();
    assert_mentions(synclab().args(["check", &path]).run().exits(2).stderr, &["latin:2: this line is not UTF-16"]);
}

#[test]
fn control_characters_reach_the_terminal_as_text() {
    const RAW: &str = "\u{1b}[2J\u{7}\u{9b}";
    const SHOWN: &str = r"\u001b[2J\u0007\u009b";
    let folder = tempfile::tempdir().unwrap();
    let [config, result, page] = ["config.toml", "result.json", RAW].map(|name| path_in(&folder, name));
    fs::write(&config, format!("scene = \"{SHOWN}\"")).unwrap();
    fs::write(&result, VERSION_1).unwrap();
    let spoilt = path_in(&folder, "spoilt.json");
    fs::write(&spoilt, VERSION_1.replace("\"software\"", &format!("\"{SHOWN}\""))).unwrap();
    let cases: [(&[&str], i32); 8] = [
        (&["plan", "--config", &config], 2),
        (&["check", RAW], 2),
        (&[RAW], 2),
        (&["--frames", RAW], 2),
        (&["compare", "async=on", RAW], 2),
        (&["report", &spoilt, "--out", "page.html"], 2),
        (&["report", &result, "--out", &page], 0),
        (&["report", &result, "--out", &page, "--json"], 0),
    ];
    for (arguments, status) in cases {
        let outcome = synclab().without_driver().args(arguments).run().exits(status);
        let said = outcome.stdout + &outcome.stderr;
        assert!(said.contains(SHOWN) && !said.contains(|it: char| it.is_control() && it != '\n'), "{said:?}");
        assert!(outcome.json.is_null() || outcome.json["report"] == page);
    }
}

#[test]
fn a_later_fault_that_cannot_apply_is_refused_before_the_first_frame() {
    for cue in ["19:break=missing-semaphore", "19:break=drop=hdr,nobody,trails"] {
        let run = synclab().layout(Layout::One).record().args(["--headless", "--frames", "20", "--at", cue]);
        let outcome = run.run().exits(2);
        assert_mentions(&outcome.stderr, &["--at 19:break="]);
        assert_eq!((outcome.calls_to("create_device").count(), outcome.calls_to("submit").count()), (1, 0));
    }
}

#[test]
fn a_closed_pipe_is_no_failure() {
    for line in ["plan", "settings --json", "--help"] {
        let (_, closed) = io::pipe().unwrap();
        let output = Command::new(env!("CARGO_BIN_EXE_synclab")).args(line.split(' ')).stdout(closed).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{line}: {output:?}");
    }
}

#[test]
fn a_line_break_in_a_file_or_its_name_forges_no_line_of_output() {
    let folder = tempfile::tempdir().unwrap();
    let forged = "x\\n\\tconclusion  correct";
    let result = crate::verdicts::VERSION_1.replacen("\"compare\"", &format!("\"{forged}\""), 1);
    for (command, text) in [
        ("plan --config", format!("particles = \"{forged}\"")),
        ("plan --config", format!("\"{forged}\" = 1")),
        ("plan --config", format!("version = \"{forged}\"")),
        ("plan --config", format!("[[pass]]\nname = \"{forged}\"")),
        ("plan --config", format!("[[pass]]\ncost_ms = \"{forged}\"")),
        ("report --out page.html", result),
    ] {
        let file = folder.path().join("my\nfile");
        std::fs::write(&file, text).unwrap();
        let words = command.split(' ').map(|word| word.replace("page", &crate::verdicts::path_in(&folder, "page")));
        let said = synclab().without_driver().args(words).args([&file]).run().exits(2).stderr;
        assert!(said.contains("conclusion  correct") && !said.trim_end().contains(['\n', '\t']), "{said}");
    }
}
