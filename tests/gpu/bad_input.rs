//! Wrong command lines and files, and right ones as people really save them.

use std::{fs, io, process::Command};

use crate::support::synclab;

#[test]
fn a_mistake_is_named_before_any_device_is_opened() {
    let cases = [
        ("--set bariers=full", "--set bariers=full: unknown setting `bariers`; did you mean `barriers`?"),
        ("--set sharing=concurent", "did you mean `concurrent`?"),
        ("--set async", "expected KEY=VALUE"),
        ("--set particles=99999999999", "from 1 to 512000000"),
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
fn an_output_is_replaced_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ma scène.png");
    fs::write(&path, "precious").unwrap();
    let run = || synclab().args("--frames 2 --set size=8x8 --set scene=none --screenshot".split(' ')).args([&path]);
    run().stage("DEVICE_LOST", 1).run().exits(3);
    assert_eq!(fs::read(&path).unwrap(), b"precious");
    run().run().exits(0);
    assert!(fs::read(&path).unwrap().starts_with(b"\x89PNG"));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "no draft is left");
}

#[test]
fn a_closed_pipe_is_no_failure() {
    for line in ["plan", "settings --json", "--help"] {
        let (_, closed) = io::pipe().unwrap();
        let output = Command::new(env!("CARGO_BIN_EXE_synclab")).args(line.split(' ')).stdout(closed).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{line}: {output:?}");
    }
}
