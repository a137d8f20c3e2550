//! Whatever goes wrong, the user's files stay whole, and what was measured is saved.

use crate::support::{Outcome, Run, Running, synclab};
use crate::verdicts::{VERSION_1, assert_mentions, briefly, list, measuring, path_in, report};
use serde_json::Value;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;
use tempfile::TempDir;

fn saved(path: &str) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn is_submit(call: &&Value) -> bool {
    call["call"] == "submit"
}

/// Sends the signal twice, as `timeout` does, once `count` submits have mentioned `text`.
fn signalled(run: Run, signal: &str, text: &str, count: usize) -> Outcome {
    let mut running = run.record().spawn();
    running
        .wait_for(|calls| calls.iter().filter(is_submit).filter(|it| it.to_string().contains(text)).count() >= count);
    let kill = format!("kill -{signal} {0} && (kill -{signal} {0} || true)", running.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    running.wait()
}

#[test]
fn an_output_that_is_an_input_or_another_output_is_refused_under_any_name() {
    let folder = TempDir::new().unwrap();
    let path = |name| folder.path().join(name);
    let files = [("my.toml", "bloom = 'off'"), ("a.json", VERSION_1), ("b.json", VERSION_1), ("sub/show.frag", "mine")];
    fs::create_dir(path("sub")).unwrap();
    files.iter().for_each(|(name, text)| fs::write(path(name), text).unwrap());
    fs::hard_link(path("my.toml"), path("hard")).unwrap();
    [("my.toml", "soft"), ("new", "dangling"), (".", "here")]
        .iter()
        .for_each(|(to, name)| symlink(to, path(name)).unwrap());
    for line in [
        "compare async=off async=on --config @my.toml --out @my.toml",
        "advise --config @soft --csv @sub/../my.toml",
        "sweep lights=1,2 --config @my.toml --out @hard",
        "advise --out @new --csv @here/new",
        "--config @my.toml --trace @soft",
        "--headless --config @hard --plans @./my.toml",
        "--config @my.toml --screenshot @here/my.toml",
        "--screenshot @new --trace @dangling",
        "--headless --trace @new --plans @new",
        "--shader-dir @sub --screenshot @sub/show.frag",
        "report @a.json --out @here/a.json",
        // What the shell makes of `report --out *.json`.
        "report --out @a.json @b.json",
    ] {
        let arguments = line.split(' ').map(|word| word.replace('@', &path_in(&folder, "")));
        assert_mentions(synclab().without_driver().args(arguments).run().exits(2).stderr, &["would replace"]);
    }
    files.iter().for_each(|(name, text)| assert_eq!(fs::read_to_string(path(name)).unwrap(), *text));
    assert!(!path("new").exists());
}

#[test]
fn an_output_replaces_neither_a_read_only_file_nor_one_of_another_format() {
    let folder = TempDir::new().unwrap();
    let names = ["a.json", "my.toml", "B.JSON", "locked.json"];
    names.iter().for_each(|name| fs::write(path_in(&folder, name), "old").unwrap());
    fs::set_permissions(path_in(&folder, "locked.json"), fs::Permissions::from_mode(0o444)).unwrap();
    symlink("my.toml", path_in(&folder, "link.csv")).unwrap();
    for (line, status, phrase) in [
        ("report @a.json --out @my.toml", 2, "a TOML file with HTML"),
        ("advise --csv @B.JSON", 2, "a JSON file with CSV"),
        ("advise --csv @link.csv", 2, "a TOML file with CSV"),
        ("advise --out @my.toml", 2, "a TOML file with JSON"),
        ("--screenshot @a.json", 2, "a JSON file with PNG"),
        ("--headless --plans @locked.json", 2, "read-only"),
        ("advise --out @B.JSON --csv @new.json", 3, "driver"),
    ] {
        let arguments = line.split(' ').map(|word| word.replace('@', &path_in(&folder, "")));
        assert_mentions(synclab().without_driver().args(arguments).run().exits(status).stderr, &[phrase]);
    }
    names.iter().for_each(|name| assert_eq!(fs::read(path_in(&folder, name)).unwrap(), b"old"));
}

#[test]
fn an_output_does_not_replace_the_log_that_the_shell_appends_to() {
    let folder = TempDir::new().unwrap();
    let log = folder.path().join("log");
    fs::write(&log, "old").unwrap();
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_synclab"));
    command.args(["--headless", "--trace", "/dev/stdout"]).stdout(fs::File::options().append(true).open(&log).unwrap());
    assert_eq!(command.output().unwrap().status.code(), Some(2));
    assert_eq!(fs::read(&log).unwrap(), b"old");
}

#[test]
fn an_output_is_replaced_whole_or_not_at_all_and_keeps_its_mode_and_its_link() {
    let folder = TempDir::new().unwrap();
    let [path, link] = ["ma scène.png", "link"].map(|name| folder.path().join(name));
    fs::write(&path, "precious").unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&path, &link).unwrap();
    let run = || synclab().args("--frames 2 --set size=8x8 --set scene=none --screenshot".split(' ')).args([&link]);
    run().mock("DEVICE_LOST", 1).run().exits(3);
    assert_eq!(fs::read(&path).unwrap(), b"precious");
    run().run().exits(0);
    assert!(fs::read(&path).unwrap().starts_with(b"\x89PNG") && link.is_symlink());
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2, "no draft is left");
}

#[test]
fn a_full_disk_under_one_output_spares_the_others() {
    let folder = TempDir::new().unwrap();
    let [large, small] = ["large", "small"].map(|name| path_in(&folder, name));
    for (line, options) in [
        ("compare async=off async=on --seconds 0.01", ["--out", "--csv"]),
        ("--frames 20", ["--plans", "--screenshot"]),
        ("--frames 20", ["--trace", "--screenshot"]),
    ] {
        [&large, &small].iter().for_each(|path| fs::write(path, "old").unwrap());
        // A limit of 6 KiB on a file's size makes a write fail halfway, as a full disk does.
        let limited = ["-c", "trap '' XFSZ; ulimit -f 6; exec \"$@\"", "bash", env!("CARGO_BIN_EXE_synclab")];
        let run = Run::new("bash").envs([("MESA_SHADER_CACHE_DISABLE", "true")]).args(limited).args(line.split(' '));
        let run =
            run.args("--set size=8x8 --set particles=10".split(' ')).args([options[0], &large, options[1], &small]);
        let outcome = run.run().exits(3);
        assert_mentions(&outcome.stderr, &[&format!("cannot write {large}")]);
        assert_eq!(outcome.stderr.matches(&path_in(&folder, "")).count(), 1, "it names a draft: {}", outcome.stderr);
        assert_mentions(&outcome.stdout, &["llvmpipe"]);
        assert_eq!([&large, &small].map(|path| fs::read(path).unwrap() == b"old"), [true, false], "{line}");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2, "no draft is left");
    }
}

#[test]
fn each_signal_keeps_the_whole_rounds() {
    let folder = TempDir::new().unwrap();
    for signal in ["INT", "TERM", "HUP"] {
        let out = path_in(&folder, signal);
        let run = measuring("compare buffering=double buffering=triple --seconds 20").args(["--out", &out]);
        // Every block of these variants allocates its own particles. Warming up, proving and timing take three each.
        let json = signalled(run, signal, "poison positions", 10).exits(0).json;
        assert_eq!((&json["interrupted"], json.get("failure")), (&Value::Bool(true), Some(&Value::Null)));
        let rounds = |arm: &Value| list(&arm["samples_ms"]).len();
        let comparison = &json["comparisons"][0];
        assert_eq!([0, 1].map(|side| rounds(&comparison["variants"][side])), [rounds(&comparison["control"]); 2]);
        assert_eq!(saved(&out), json);
    }
}

fn send(signal: &str, to: &Running) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{signal} {}", to.id())]).status().unwrap().success());
}

#[test]
fn a_signal_that_was_ignored_at_the_start_stays_ignored() {
    let ignoring = ["-c", "trap '' HUP INT; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_synclab")];
    let line = "--headless --json --frames 1M --set size=8x8 --set scene=none";
    let mut running = Run::new("sh").args(ignoring).args(line.split(' ')).record().spawn();
    let submits = |calls: &[Value]| calls.iter().filter(is_submit).count();
    running.wait_for(|calls| submits(calls) > 0);
    ["HUP", "INT"].iter().for_each(|signal| send(signal, &running));
    let so_far = submits(&running.calls());
    running.wait_for(|calls| submits(calls) > so_far + 200);
    send("TERM", &running);
    assert!(running.wait().exits(0).json["frames"].as_u64().unwrap() > 200);
}

#[test]
fn a_forced_exit_leaves_no_draft() {
    let [folder, shaders] = [(); 2].map(|()| TempDir::new().unwrap());
    let line = "--headless --frames 1M --set size=8x8 --set scene=none --shader-dir";
    let run = synclab().args(line.split(' ')).args([shaders.path()]).args(["--plans", &path_in(&folder, "plans")]);
    let mut running = run.record().spawn();
    running.wait_for(|calls| calls.iter().filter(is_submit).count() > 3);
    // A shader that is a pipe hangs the run when it is reloaded, which opening the other end waits for.
    let pipe = shaders.path().join("show.frag");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let _writer = fs::File::options().write(true).open(pipe).unwrap();
    let files = || fs::read_dir(&folder).unwrap().count();
    assert_eq!(files(), 1, "the draft");
    let id = running.id();
    running.wait_for(|_| {
        // The last of these may find the process gone.
        Command::new("sh").args(["-c", &format!("kill -TERM {id}")]).output().unwrap();
        files() == 0
    });
    running.wait().exits(130);
}

#[test]
fn a_signal_during_calibration_ends_every_command_and_spares_the_old_file() {
    let folder = TempDir::new().unwrap();
    let [config, out] = ["slow.toml", "out"].map(|name| path_in(&folder, name));
    let pass = |index| format!("[[pass]]\nname = 'p{index}'\nkind = 'compute'\ncost_ms = {}\n", 10 + index);
    fs::write(&config, format!("scene = 'none'\n{}", (0..10).map(pass).collect::<String>())).unwrap();
    fs::write(&out, "old").unwrap();
    for command in ["advise", "soak", "--headless"] {
        let output = [("advise", "--out"), ("--headless", "--plans")].into_iter().filter(|it| it.0 == command);
        let run = measuring(command).args(["--config", &config]).args(output.flat_map(|it| [it.1, &out]));
        let outcome = signalled(run, "INT", "", 1).exits(130);
        assert!(!outcome.calls_to("submit").any(|submit| submit.to_string().contains("p9")), "{command}");
        assert_eq!(fs::read(&out).unwrap(), b"old");
    }
}

#[test]
fn a_signal_during_a_search_says_that_no_advice_was_saved_and_shows_the_best_so_far() {
    let folder = TempDir::new().unwrap();
    let [config, saved] = ["frame.toml", "advised.toml"].map(|name| path_in(&folder, name));
    let pass = |index| format!("[[pass]]\nname = 'p{index}'\nkind = 'compute'\nwork = 1\n");
    fs::write(&config, format!("scene = 'none'\nsize = '32x32'\n{}", (0..8).map(pass).collect::<String>())).unwrap();
    let run = synclab().args(["advise", "--seconds", "600", "--config", &config, "--save", &saved]);
    let outcome = signalled(run, "INT", "", 2000).exits(0);
    assert_mentions(&outcome.stderr, &["nothing was written to", "advised.toml"]);
    assert_mentions(&outcome.stdout, &["The fastest of", "unconfirmed"]);
    assert!(!fs::exists(saved).unwrap());
}

#[test]
fn a_lost_device_keeps_what_was_measured_and_names_the_variant() {
    let folder = TempDir::new().unwrap();
    for (command, first_try) in [("compare async=off async=on", 150), ("sweep lights=1,2,3", 400), ("advise", 1500)] {
        let [out, csv] = ["json", "csv"].map(|ending| path_in(&folder, &format!("{}.{ending}", &command[..5])));
        let lose_at = |submit| briefly(command).args(["--out", &out, "--csv", &csv]).mock("DEVICE_LOST", submit).run();
        // How many submits make the first whole round depends on the machine's speed.
        let submits = std::iter::successors(Some(first_try), |submit| Some(submit * 4 / 3));
        let outcome = submits.map(lose_at).map(|it| it.exits(3)).find(|it| !it.stdout.is_empty()).unwrap();
        assert_eq!((saved(&out), &outcome.json["interrupted"]), (outcome.json.clone(), &Value::Bool(true)));
        for said in [&outcome.stderr, outcome.json["failure"].as_str().unwrap()] {
            assert_mentions(said, &["device was lost"]);
            assert!(
                said.contains("variant `") || said.contains("lights=") && said.contains("isolated timing"),
                "{said}"
            );
        }
        assert!(fs::read_to_string(csv).unwrap().lines().count() > 3);
        assert_mentions(report(&[&outcome.stdout]).1, &["device was lost"]);
    }
}

#[test]
fn a_run_that_is_cut_short_saves_its_trace_and_its_plans() {
    let folder = TempDir::new().unwrap();
    for ending in ["lost", "TERM", "HUP"] {
        let [trace, plans] = ["trace", "plans"].map(|name| path_in(&folder, &format!("{name} {ending}")));
        let run = measuring("--headless --frames 1M").args(["--trace", &trace, "--plans", &plans]);
        match ending {
            "lost" => drop(run.mock("DEVICE_LOST", 30).run().exits(3)),
            signal => assert_eq!(signalled(run, signal, "", 30).exits(0).json["frames"], list(&saved(&plans)).len()),
        }
        assert!(list(&saved(&plans)).len() >= 5);
        assert!(list(&saved(&trace)["traceEvents"]).iter().any(|event| event["name"] == "frame 5"));
    }
}

#[test]
fn a_run_that_loses_its_device_prints_what_it_found_and_is_never_called_correct() {
    let lost = |line| measuring(line).mock("DEVICE_LOST", 30).run().exits(3).json;
    let [sound, broken] = ["--headless", "--headless --break missing-barrier"].map(lost);
    assert_mentions(&sound["failure"], &["device was lost"]);
    assert_eq!(sound.get("conclusion"), Some(&Value::Null));
    assert_eq!(broken["checker"]["hazards"][0]["kind"], "read-after-write");
    assert_mentions(&broken["conclusion"], &["illegal"]);
}

#[test]
fn plans_go_to_the_disk_while_the_run_goes_on() {
    let folder = TempDir::new().unwrap();
    let mut running = measuring("--headless --frames 1M").args(["--plans", &path_in(&folder, "plans")]).spawn();
    let written =
        || fs::read_dir(&folder).unwrap().filter_map(|file| Some(file.ok()?.metadata().ok()?.len())).sum::<u64>();
    running.wait_for(|_| written() > 100_000);
}

#[test]
fn a_sweep_refuses_a_point_that_cannot_run_at_once_or_else_keeps_the_others() {
    let folder = TempDir::new().unwrap();
    let out = path_in(&folder, "out.json");
    let foreseen = briefly("sweep particles=10,20,1G --set buffering=triple").record().run().exits(3);
    assert_mentions(&foreseen.stderr, &["particles=1G", "out of memory"]);
    assert_eq!(foreseen.calls_to("submit").count(), 0);

    let unforeseen = briefly("sweep particles=10,20,10M").args(["--out", &out]).mock("MEMORY_BUDGET", 200 << 20);
    assert_mentions(unforeseen.run().exits(3).stderr, &["particles=10M", "out of memory"]);
    let values: Vec<_> = list(&saved(&out)["sweep"]["points"]).iter().map(|point| point["value"].clone()).collect();
    assert_eq!(values, ["10", "20"]);
}
