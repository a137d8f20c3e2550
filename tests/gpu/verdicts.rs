//! compare, advise, sweep and report. Times here mean nothing, so these tests look at all that surrounds them.

use crate::support::{Hold, Layout, Outcome, Run, synclab, validation_available};
use serde_json::{Value, json};
use std::fs;
use tempfile::TempDir;

pub const VERSION_1: &str = include_str!("../results/version-1.json");
const TINY: &str = "--set size=32x32 --set particles=200 --set sim_work=1 --set lights=1 --json";

pub fn measuring(arguments: &str) -> Run {
    synclab().args(arguments.split(' ').chain(TINY.split(' ')))
}

/// The fewest rounds that give a verdict.
pub fn briefly(arguments: &str) -> Run {
    measuring(arguments).args(["--seconds", "0.01"])
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("not a list: {value}"))
}

#[track_caller]
pub fn assert_mentions(text: impl ToString, phrases: &[&str]) {
    let text = text.to_string();
    phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "no `{phrase}` in {text}"));
}

#[track_caller]
fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("not a count: {value}"))
}

pub fn path_in(folder: &TempDir, name: &str) -> String {
    folder.path().join(name).display().to_string()
}

/// The run, and the page that it made of these documents.
pub fn report(documents: &[&str]) -> (Outcome, String) {
    let folder = TempDir::new().unwrap();
    let paths: Vec<_> = (0..documents.len()).map(|index| path_in(&folder, &format!("{index}.json"))).collect();
    paths.iter().zip(documents).for_each(|(path, document)| fs::write(path, document).unwrap());
    let page = path_in(&folder, "report.html");
    let outcome = synclab().without_driver().args(["report", "--out", &page]).args(paths).run();
    (outcome, fs::read_to_string(page).unwrap_or_default())
}

#[test]
fn compare_judges_each_variant_after_the_first_and_saves_its_samples() {
    let folder = TempDir::new().unwrap();
    let [out, csv] = ["out.json", "out.csv"].map(|name| path_in(&folder, name));
    let run = briefly("compare async=off async=on sharing=concurrent,buffering=triple");
    let json = run.args(["--out", &out, "--csv", &csv]).run().exits(0).json;
    assert_eq!(serde_json::from_slice::<Value>(&fs::read(out).unwrap()).unwrap(), json);

    assert_eq!(list(&json["results"]).len(), 2);
    for result in list(&json["results"]) {
        let figures = [&result["interval_percent"][0], &result["change_percent"], &result["interval_percent"][1]];
        let ([low, change, high], noise) =
            (figures.map(|it| it.as_f64().unwrap()), result["noise_percent"].as_f64().unwrap());
        assert!(low <= change && change <= high, "{result}");
        let within_margin = [-low, high, noise].iter().all(|reach| *reach <= 1.0);
        let rules = [(high < -noise, "faster"), (low > noise, "slower"), (within_margin, "no-difference")];
        assert_eq!(result["verdict"], rules.iter().find(|rule| rule.0).map_or("inconclusive", |rule| rule.1));
        assert_mentions(&result["taints"], &["software device", "thin data"]);
    }
    let (comparison, variants) = (&json["comparisons"][0], list(&json["comparisons"][0]["variants"]));
    assert_eq!(comparison["reallocated"], true);
    assert_eq!(variants[0].get("validation_errors"), Some(&Value::Null));
    assert_eq!(comparison["control"]["settings"].as_object().unwrap(), variants[0]["settings"].as_object().unwrap());
    assert!(count(&variants[2]["scene_bytes"]) > count(&variants[1]["scene_bytes"]));
    let uses_compute = |variant: &Value| list(&variant["timeline"]).iter().any(|bar| count(&bar["queue"]) == 1);
    assert_eq!(variants.iter().map(uses_compute).collect::<Vec<_>>(), [false, true, true]);
    assert_eq!(fs::read_to_string(csv).unwrap().lines().count(), 1 + 4 * list(&variants[0]["samples_ms"]).len());
}

#[test]
fn a_fault_is_laid_at_its_own_variants_door_and_never_wins() {
    let run = briefly("compare break=none break=missing-semaphore break=drop=hdr,particles,trails barriers=full");
    let json = run.args(validation_available().then_some("--validate")).run().exits(1).json;
    let faulty: Vec<_> =
        list(&json["results"]).iter().map(|result| result["verdict"].as_str().unwrap() == "faulty").collect();
    assert_eq!(faulty, [true, true, false]);
    let variants = list(&json["comparisons"][0]["variants"]);
    let accused = |detector: fn(&Value) -> bool| variants.iter().map(detector).collect::<Vec<_>>();
    assert_eq!(accused(|variant| !list(&variant["hazards"]).is_empty()), [false, true, true, false]);
    if validation_available() {
        assert_eq!(accused(|variant| count(&variant["validation_errors"]) > 0), [false, true, true, false]);
        assert_mentions(&json["results"][2]["taints"], &["validation is on"]);
    }
}

#[test]
fn one_queue_is_stated_beside_a_verdict_on_async() {
    let json = briefly("compare async=off async=on").layout(Layout::One).run().exits(0).json;
    assert_mentions(&json["results"][0]["taints"], &["no compute family", "async=on runs as off", "identically"]);
    assert_eq!(json["comparisons"][0]["reallocated"], false);
}

#[test]
fn variants_that_ask_for_one_cost_get_one_amount_of_work() {
    let folder = TempDir::new().unwrap();
    let config = path_in(&folder, "frame.toml");
    fs::write(&config, "scene = 'none'\n[[pass]]\nname = 'p'\nkind = 'raster'\nbound = 'fill'\ncost_ms = 1\nwork = 1")
        .unwrap();
    let run = briefly("compare pass.p.cost_ms=3 pass.p.cost_ms=3,tags=off pass.p.work=7").args(["--config", &config]);
    let json = run.run().exits(0).json;
    let work = |index: usize| json["comparisons"][0]["variants"][index]["settings"]["pass.p.work"].as_u64().unwrap();
    assert_eq!([work(1), work(2)], [work(0), 7]);
}

#[test]
fn advise_accounts_for_every_switch_and_confirms_against_one_queue() {
    let outcome = briefly("advise").run().exits(0);
    let json = &outcome.json;
    let switches = "barriers events post_latency buffering release transfer semaphore_wait frames_in_flight batching \
                    schedule api rendering clear fetch";
    assert_mentions(&json["summary"], &switches.split(' ').collect::<Vec<_>>());
    assert_mentions(&json["summary"], &["a frame late", "change nothing", "critical path"]);
    let best = json["advice"]["best"].to_string();
    assert!(best.starts_with('[') && !best.contains("post_latency") && !best.contains("serialize"), "{best}");
    assert_mentions(&json["search"]["tried"], &["on_compute=", "gather lights", "order="]);

    let verdict = json["advice"]["verdict"].as_str().unwrap();
    assert_eq!(
        (verdict == "faster", verdict == "faster"),
        (best != "[]", json["advice"]["confirmed"].as_bool().unwrap())
    );
    assert_eq!(verdict == "inconclusive", json["summary"][0].as_str().unwrap().starts_with("No advice"));
    let last = &json["comparisons"][0];
    assert_eq!([&last["purpose"], &last["variants"][0]["settings"]["async"]], ["confirmation", "off"]);
    assert_mentions(report(&[&outcome.stdout]).1, &["class=\"schedule\"", "gather lights", "critical path"]);
}

#[test]
fn advice_fits_a_screen_and_is_saved_as_a_config_with_the_users_comments() {
    let folder = TempDir::new().unwrap();
    let [config, saved, out] = ["frame.toml", "advised.toml", "out.json"].map(|name| path_in(&folder, name));
    let pass = |name, reads| {
        format!(
            "[[pass]] # mine\nname = '{name}'\nkind = 'compute'\nwork = 1\nreads = [{reads}]\nwrites = ['{name}']\n"
        )
    };
    let passes = [pass("a+b, c=d", ""), pass("<auto>", "'a+b, c=d'"), pass("none", "'a+b, c=d'")].concat();
    fs::write(&config, format!("# My frame\nscene = 'none'\nsize = '32x32'\nserialize = true\n{passes}")).unwrap();
    let run = synclab().args([
        "advise",
        "--seconds",
        "1",
        "--audit",
        "0.2",
        "--config",
        &config,
        "--save",
        &saved,
        "--out",
        &out,
    ]);
    let screen = run.args(validation_available().then_some("--validate")).run().exits(0).stdout;
    assert!(screen.lines().count() <= 30 && !screen.contains("candidates"), "{screen}");
    assert_mentions(&screen, &["critical path", "a+b, c=d", "with no model"]);
    assert_mentions(fs::read_to_string(&saved).unwrap(), &["# My frame", "[[pass]] # mine"]);

    // The saved file, the assignments and any candidate's assignments are all taken as they are.
    let results: Value = serde_json::from_slice(&fs::read(out).unwrap()).unwrap();
    let assignments =
        |list_of: &Value| -> Vec<_> { list(list_of).iter().map(|it| it.as_str().unwrap().to_string()).collect() };
    let planned = |config: &str, assignments: Vec<String>| {
        let options = assignments.iter().map(|it| format!("--set={it}"));
        synclab().args(["plan", "--config", config]).args(options).run().exits(0).stdout
    };
    assert_eq!(planned(&saved, Vec::new()), planned(&config, assignments(&results["advice"]["best"])));
    let mut tried = list(&results["search"]["tried"]).iter().map(|it| assignments(&it["assignments"]).join(","));
    let moved = tried.find(|variant| variant.contains("on_compute=a%2Bb")).unwrap();
    synclab().args(["compare", "async=off", &moved, "--seconds", "0.01", "--config", &config]).run().exits(0);
}

#[test]
fn a_saved_schedule_outlives_a_switch_that_takes_its_passes_away_but_a_misspelt_one_does_not() {
    let folder = TempDir::new().unwrap();
    let config = path_in(&folder, "advised.toml");
    let plan = |lists: &str, assignments: &[&str]| {
        fs::write(&config, lists).unwrap();
        let options = assignments.iter().flat_map(|it| ["--set", it]);
        synclab().without_driver().args(["plan", "--config", &config]).args(options).run()
    };
    let lists = "on_compute = ['light 4', 'downsample 0']\norder = ['downsample 0']\nconcurrent = ['bloom down']";
    assert_mentions(plan(lists, &["bloom=off"]).exits(0).stdout, &["light 4"]);
    assert_mentions(
        plan(lists, &["bloom=off", "order=downsample 1"]).exits(2).stderr,
        &["unknown pass `downsample 1`"],
    );
    assert_mentions(plan("order = ['downsampel 0']", &["bloom=off"]).exits(2).stderr, &["unknown pass `downsampel 0`"]);
}

#[test]
fn plan_gives_the_ceiling_with_no_gpu() {
    let config = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/frames/hoisted-shadows.toml");
    let plan = |options: &[&str]| synclab().without_driver().args(["plan", "--config", config]).args(options).run();
    assert_mentions(
        plan(&[]).exits(0).stdout,
        &["6.00 ms: prepass > gbuffer > ssao > lighting", "No schedule can beat 7.0"],
    );
    assert_eq!(plan(&["--json"]).exits(0).json["ceiling"]["critical_path_ms"], 6.0);
    assert_mentions(plan(&["--set", "order=ssao+gbuffer"]).exits(2).stderr, &["`ssao` cannot come before `gbuffer`"]);
}

#[test]
fn sweep_sets_async_against_one_queue_at_each_value_unless_the_key_is_a_switch() {
    let costs = briefly("sweep backdrop=0,2").run().exits(0);
    for (index, backdrop) in [0, 2].into_iter().enumerate() {
        assert!(costs.json["sweep"]["points"][index]["compute_ms"].as_f64().unwrap() > 0.0);
        let variants = list(&costs.json["comparisons"][index]["variants"]).iter().map(|variant| &variant["settings"]);
        let sides: Vec<_> = variants.map(|settings| json!([settings["backdrop"], settings["async"]])).collect();
        assert_eq!(sides, [json!([backdrop, "off"]), json!([backdrop, "on"])]);
    }
    assert_mentions(&costs.json["summary"], &[" even", "ms of compute work"]);

    let switch = briefly("sweep barriers=precise,full").run().exits(0);
    assert_eq!(switch.json["results"][0]["baseline"], "barriers=precise");
    assert_mentions(report(&[&costs.stdout, &switch.stdout]).1, &["Frame time with async", "sweep barriers"]);
}

#[test]
fn a_sweep_whose_points_are_all_faulty_draws_no_conclusion() {
    let config = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/gpu/correctness/own-passes.toml");
    let run = briefly("sweep seed=1,2 --set scene=none").args(["--config", config]);
    let json = run.mock("DISPATCH_DROPPED", "1-").run().exits(1).json;
    let verdicts: Vec<_> = list(&json["sweep"]["points"]).iter().map(|point| &point["result"]["verdict"]).collect();
    assert_eq!(verdicts, ["faulty"; 2]);
    assert_eq!(json["sweep"]["break_even"], json!([]));
    assert_eq!(json["summary"][0], "No conclusion on where async breaks even.");
}

/// The dispatch is nearly all of the frame, and a timestamp that is taken late leaves it under a hundredth.
#[test]
fn the_timestamps_around_a_dispatch_enclose_it() {
    let folder = TempDir::new().unwrap();
    let config = path_in(&folder, "frame.toml");
    fs::write(&config, "scene = 'none'\n[[pass]]\nname = 'p'\nkind = 'compute'\ncost_ms = 5\nasync = true").unwrap();
    let json = briefly("sweep seed=1,2").args(["--config", &config]).run().exits(0).json;
    let ms = |value: &Value| value.as_f64().unwrap();
    let (point, with_async) = (&json["sweep"]["points"][0], &json["comparisons"][0]["variants"][1]);
    assert!(ms(&point["compute_ms"]) > ms(&with_async["frame_ms"]) / 20.0, "{point}");
    let bars = list(&with_async["timeline"]).iter().filter(|bar| bar["queue_name"] == "compute");
    let longest = bars.map(|bar| ms(&bar["end_ms"]) - ms(&bar["start_ms"])).fold(0.0, f64::max);
    assert!(longest > ms(&with_async["frame_ms"]) / 20.0, "{with_async}");
}

#[test]
fn verdicts_are_timed_without_instruments_and_proven_with_them_unless_they_are_the_question() {
    let comparison = |arguments| briefly(arguments).run().exits(0).json["comparisons"][0].take();
    let tags = |comparison: &Value, side: usize| count(&comparison["variants"][side]["tags_checked"]);
    let blocks_with_tags = |comparison: &Value, side, tags_a_frame: f64| {
        let frames: u64 = ["lead_in", "timed", "tail"].iter().map(|it| count(&comparison["block_frames"][it])).sum();
        tags(comparison, side) as f64 / tags_a_frame / frames as f64
    };
    let run = measuring("run --headless --frames 10").run().exits(0).json;
    let tags_a_frame = count(&run["tags"]["checked"]) as f64 / 10.0;

    let plain = comparison("compare barriers=precise barriers=full");
    assert_eq!(plain["timed_without_instruments"], true);
    assert_eq!(plain["variants"][0]["settings"]["tags"], "on");
    assert_eq!([0, 1].map(|side| blocks_with_tags(&plain, side, tags_a_frame).round()), [1.0, 1.0]);

    let costed = comparison("compare tags=off tags=on");
    assert_eq!(costed["timed_without_instruments"], false);
    assert_eq!(tags(&costed, 0), 0);
    assert!(blocks_with_tags(&costed, 1, tags_a_frame) > 6.0);
}

#[test]
fn the_proving_rounds_see_a_race() {
    let json = briefly("compare break=none break=missing-semaphore").hold(Hold::Compute).run().exits(1).json;
    let wrong = [0, 1].map(|side| count(&json["comparisons"][0]["variants"][side]["wrong_tags"]));
    assert!(wrong[0] == 0 && wrong[1] > 0, "{wrong:?}");
}

#[test]
fn bad_input_is_refused_before_a_device_is_opened() {
    for (arguments, phrase) in [
        ("compare async=off", "VARIANT"),
        ("compare async=off asnyc=on", "did you mean `async`"),
        ("compare async=off break=missing-semafore", "did you mean `missing-semaphore`"),
        ("compare async=off async=on --seconds nan", "above 0"),
        ("advise --out nowhere/out.json", "cannot write"),
        ("advise --csv nowhere/out.csv", "cannot write"),
        ("advise --save nowhere/out.toml", "cannot write"),
        ("advise --set order=a+b+a", "`a` twice"),
        ("sweep particles=5", "two values"),
        ("sweep particles=5,many", "`many`"),
    ] {
        assert_mentions(synclab().without_driver().args(arguments.split(' ')).run().exits(2).stderr, &[phrase]);
    }
}

#[test]
fn a_version_1_result_opens_and_its_names_stay_text() {
    let hostile = VERSION_1
        .replace("llvmpipe", "<script>'\\\"&")
        .replace("async=on", "<img src=x>")
        .replace("simulate", "</svg><script>");
    let (outcome, page) = report(&[VERSION_1, &hostile]);
    outcome.exits(0);
    assert_mentions(
        &page,
        &["llvmpipe", "&lt;script&gt;'&quot;&amp;", "&lt;img", "software device", "class=\"bar compute"],
    );
    for markup in ["<script", "<img", "http:", "https:", "url(", "NaN"] {
        assert!(!page.contains(markup), "{markup}");
    }
}

#[test]
fn report_says_why_it_cannot_read_a_file() {
    for (document, phrase) in
        [(r#"{"version": 2}"#, "use a newer one"), ("{}", "not a result"), (&VERSION_1[..99], "line")]
    {
        let (outcome, page) = report(&[document]);
        assert_mentions(outcome.exits(2).stderr, &["0.json", phrase]);
        assert_eq!(page, "");
    }
}
