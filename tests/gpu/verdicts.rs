//! compare, advise, sweep and report. Times here mean nothing, so these tests look at all that surrounds them.

use crate::support::{Layout, Outcome, Run, synclab, validation_available};
use serde_json::{Value, json};
use std::fs;
use std::process::Command;
use tempfile::TempDir;

const VERSION_1: &str = include_str!("../results/version-1.json");
const TINY: &str = "--set size=32x32 --set particles=200 --set sim_work=1 --set lights=1 --json";

fn measuring(arguments: &str) -> Run {
    synclab().args(arguments.split(' ').chain(TINY.split(' ')))
}

/// The fewest rounds that give a verdict.
fn briefly(arguments: &str) -> Run {
    measuring(arguments).args(["--seconds", "0.01"])
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("not a list: {value}"))
}

#[track_caller]
fn assert_mentions(text: impl ToString, phrases: &[&str]) {
    let text = text.to_string();
    phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "no `{phrase}` in {text}"));
}

fn path_in(folder: &TempDir, name: &str) -> String {
    folder.path().join(name).display().to_string()
}

/// The run, and the page that it made of these documents.
fn report(documents: &[&str]) -> (Outcome, String) {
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
        assert_eq!((result["verdict"] == "faster", result["verdict"] == "slower"), (high < -noise, low > noise));
        assert_mentions(&result["taints"], &["software device", "thin data"]);
    }
    let (comparison, variants) = (&json["comparisons"][0], list(&json["comparisons"][0]["variants"]));
    assert_eq!(comparison["reallocated"], true);
    assert_eq!(comparison["control"]["settings"], variants[0]["settings"]);
    assert!(variants[2]["scene_bytes"].as_u64() > variants[1]["scene_bytes"].as_u64());
    let uses_compute = |variant: &Value| list(&variant["timeline"]).iter().any(|bar| bar["queue"] == 1);
    assert_eq!(variants.iter().map(uses_compute).collect::<Vec<_>>(), [false, true, true]);
    assert_eq!(fs::read_to_string(csv).unwrap().lines().count(), 1 + 4 * list(&variants[0]["samples_ms"]).len());
}

#[test]
fn a_fault_is_laid_at_its_own_variants_door_and_never_wins() {
    let run = briefly("compare break=none break=missing-semaphore break=drop=hdr,particles,trails barriers=full");
    let json = run.args(["--validate"]).run().exits(1).json;
    let faulty: Vec<_> = list(&json["results"]).iter().map(|result| result["verdict"] == "faulty").collect();
    assert_eq!(faulty, [true, true, false]);
    let variants = list(&json["comparisons"][0]["variants"]);
    let accused = |witness: fn(&Value) -> bool| variants.iter().map(witness).collect::<Vec<_>>();
    assert_eq!(accused(|variant| variant["hazards"] != json!([])), [false, true, true, false]);
    if validation_available() {
        assert_eq!(accused(|variant| variant["validation_errors"] != 0), [false, true, true, false]);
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
fn advise_accounts_for_every_switch_and_answers_for_particles_and_bloom() {
    let json = briefly("advise").run().exits(0).json;
    let switches = "sharing barriers events post_latency image_sharing buffering release transfer semaphore_wait \
                    frames_in_flight batching schedule api rendering clear fetch";
    assert_mentions(&json["summary"], &switches.split(' ').collect::<Vec<_>>());
    assert_mentions(&json["summary"], &["Moving the particles", "Moving bloom", "a frame late", "change nothing"]);
    let best = json["advice"]["best"].to_string();
    assert!(best.starts_with('[') && !best.contains("post_latency") && !best.contains("serialize"), "{best}");

    // What to move, and then the tuned winner: each stands against one queue that is equally buffered.
    for sides in [1, 3].map(|comparison| list(&json["comparisons"][comparison]["variants"])) {
        assert_eq!([&sides[0]["settings"]["async"], &sides[1]["settings"]["async"]], ["off", "on"]);
        for key in ["buffering", "frames_in_flight"] {
            assert_eq!(sides[0]["settings"][key], sides[1]["settings"][key]);
        }
    }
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
    assert_mentions(&costs.json["summary"], &[" even ", "ms of compute work"]);

    let switch = briefly("sweep barriers=precise,full").run().exits(0);
    assert_eq!(switch.json["results"][0]["baseline"], "barriers=precise");
    assert_mentions(report(&[&costs.stdout, &switch.stdout]).1, &["Frame time with async", "sweep barriers"]);
}

#[test]
fn ctrl_c_keeps_the_whole_rounds() {
    // Every block of these variants allocates its own particles: the warm-up has three blocks, and so has a round.
    let mut running = measuring("compare buffering=double buffering=triple --seconds 10000").record().spawn();
    let begins_block = |line: &&Value| line["call"] == "submit" && line.to_string().contains("poison positions");
    running.wait_for(|calls| calls.iter().filter(begins_block).count() > 6);
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", running.id())]).status().unwrap().success());
    let json = running.wait().exits(0).json;
    assert_eq!(json["interrupted"], true);
    let rounds = |arm: &Value| list(&arm["samples_ms"]).len();
    let comparison = &json["comparisons"][0];
    assert_eq!([0, 1].map(|side| rounds(&comparison["variants"][side])), [rounds(&comparison["control"]); 2]);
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
        &["llvmpipe", "&#60;script&#62;&#39;&#34;&#38;", "&#60;img", "software device", "class='bar compute"],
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
