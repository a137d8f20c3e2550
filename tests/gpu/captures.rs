//! What the lab gives to profilers: the commands that `compare` makes for them, and traces.

use crate::support::synclab;
use crate::verdicts::{assert_mentions, briefly, list};
use serde_json::Value;
use std::fs;
use std::os::unix::fs::PermissionsExt;

#[test]
fn each_tool_s_command_names_the_variant_without_instruments() {
    for tool in ["nsys", "ngfx", "rgp", "radv", "renderdoc"] {
        let json = briefly("compare async=off events=on").args(["--capture", tool]).run().exits(0).json;
        for (capture, variant) in list(&json["captures"]).iter().zip(["async=off", "events=on"]) {
            assert_mentions(&capture["command"], &[variant, "tags=off", "timing=off", "particles=200"]);
        }
        assert_eq!(list(&json["captures"]).len(), 2);
    }
}

#[test]
fn the_captures_are_run_into_a_folder_that_holds_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let (tool, into) = (folder.path().join("nsys"), folder.path().join("my captures"));
    let compare = || {
        let run = briefly("compare async=off async=on --set bloom=off --set backdrop=0 --capture nsys");
        run.args(["--capture-into"]).args([&into]).envs([("PATH", folder.path())])
    };
    let missing = compare().run().exits(3);
    assert_mentions(missing.stderr, &["nsys is not on PATH"]);
    assert_eq!(list(&missing.json["results"]).len(), 1);

    fs::write(&tool, "#!/bin/sh\n").unwrap();
    fs::set_permissions(&tool, fs::Permissions::from_mode(0o755)).unwrap();
    assert_mentions(compare().run().exits(3).stderr, &["left no file"]);

    // In the tool's place, this runs the lab and keeps its summary.
    fs::write(&tool, "#!/bin/sh\nout=${4#--output=}\nshift 4\nexec \"$@\" --json >\"$out\"\n").unwrap();
    compare().run().exits(0);
    for (file, value) in [("variant-1", "off"), ("variant-2", "on")] {
        let summary: Value = serde_json::from_slice(&fs::read(into.join(file)).unwrap()).unwrap();
        assert_eq!([&summary["settings"]["async"], &summary["settings"]["tags"]], [value, "off"]);
    }
    assert_mentions(compare().run().exits(2).stderr, &["not empty"]);
}

#[test]
fn a_trace_has_the_strategies_the_barriers_and_a_mark_at_each_switch() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("trace.json");
    let line =
        "--headless --frames 30 --set size=48x32 --set particles=600 --at 11:events=on --at 21:async=off --trace";
    synclab().args(line.split(' ')).args([&path]).run().exits(0);
    let trace: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    let of = |category: &str| Vec::from_iter(list(&trace["traceEvents"]).iter().filter(|it| it["cat"] == category));
    let [first, second] = of("switch")[..] else { panic!("{:?}", of("switch")) };
    assert_eq!([&first["args"]["frame"], &second["args"]["frame"]], [11, 21]);
    assert_mentions(&first["args"]["from"], &["events=off"]);
    assert_mentions(&second["args"]["to"], &["async=off", "events=on"]);
    let in_frame =
        |frame: u64| Value::from_iter(of("barrier").into_iter().filter(|it| it["args"]["frame"] == frame).cloned());
    assert_mentions(in_frame(9), &["release render copy", "acquire render copy", "src COMPUTE_SHADER"]);
    assert_mentions(in_frame(29), &["wait for event"]);
    assert!(!in_frame(29).to_string().contains("release"));
}
