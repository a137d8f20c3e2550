//! Records the programs of tests/programs, right and wrong, and holds each report to what its program expects.
//!
//! `SYNCLAB_PROGRAMS=barrier2,copy_` runs only those whose names start so.

use std::{collections::BTreeSet, env, fs, path::Path, sync::Mutex, thread};

use serde_json::{Value, json};
use synclab_programs::{Expectation, List, Machine, Program};

use crate::support::{Display, Hold, Outcome, PROGRAMS, RecentLavapipe, Run, synclab, validation_available};

/// One form of one program, and what it runs on.
struct Trial<'a> {
    program: &'a Program,
    right: bool,
    lavapipe: &'a RecentLavapipe,
    display: &'a Display,
}

impl Trial<'_> {
    fn arguments(&self) -> [&str; 2] {
        [self.program.name, if self.right { "right" } else { "wrong" }]
    }

    /// Runs a command that the program's arguments complete.
    fn run(&self, run: Run) -> Outcome {
        let run = match self.program.machine {
            Machine::TwoFamilies => self.lavapipe.below_test_layer(run),
            Machine::LateCompute => self.lavapipe.below_test_layer(run).hold(Hold::Compute),
            Machine::Driver | Machine::Maintenance9 => self.lavapipe.alone(run),
        };
        run.envs(self.display.variables()).args(self.arguments()).run()
    }
}

/// Has `judge` list what is amiss in every trial, several at a time, and then fails with all of it.
fn judge_all(judge: impl Fn(&Trial) -> Vec<String> + Sync) {
    let (Some(lavapipe), Some(display)) = (RecentLavapipe::find(), Display::x11(64, 64)) else { return };
    let wanted = env::var("SYNCLAB_PROGRAMS").unwrap_or_default();
    let mut programs = synclab_programs::all();
    programs.retain(|program| wanted.split(',').any(|start| program.name.starts_with(start)));
    assert!(!programs.is_empty(), "no program's name starts with any of `{wanted}`");
    let forms = Mutex::new(programs.iter().flat_map(|program| [(program, true), (program, false)]));
    let next = || forms.lock().unwrap().next();
    let mismatches = Mutex::new(BTreeSet::new());
    let work = || {
        while let Some((program, right)) = next() {
            let trial = Trial { program, right, lavapipe: &lavapipe, display: &display };
            // The harness panics on a crash or a hang, and has then said why.
            let found = thread::scope(|scope| scope.spawn(|| judge(&trial)).join());
            let found = found.unwrap_or_else(|_| vec!["crashed or hung".into()]);
            let name = trial.arguments().join(" ");
            mismatches.lock().unwrap().extend(found.iter().map(|mismatch| format!("{name}: {mismatch}\n")));
        }
    };
    // A trial is short, and spends much of its time asleep between one poll and the next.
    let workers = 3 * thread::available_parallelism().unwrap().get().min(4);
    thread::scope(|scope| (0..workers).for_each(|_| _ = scope.spawn(work)));
    let mismatches = mismatches.into_inner().unwrap();
    assert!(mismatches.is_empty(), "{} mismatches:\n{}", mismatches.len(), String::from_iter(mismatches.clone()));
}

/// The lines of the programs' source that a call site's frames point at.
fn source_lines(call_site: &Value) -> Vec<String> {
    let line = |frame: &Value| {
        let file = frame["file"].as_str().filter(|file| file.contains("tests/programs/src/"))?;
        let text = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(file)).ok()?;
        Some(text.lines().nth(frame["line"].as_u64()?.checked_sub(1)? as usize)?.trim().to_owned())
    };
    call_site.as_array().into_iter().flatten().filter_map(line).collect()
}

fn meets(entry: &Value, expected: &Expectation) -> bool {
    let has_field = |(name, values): &(&str, String)| {
        let found = entry.get(name).map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        values.split('|').any(|value| Some(value) == found.as_deref())
    };
    let has_site = |&(name, text): &(&str, &str)| source_lines(&entry[name]).iter().any(|line| line.contains(text));
    let has_masks = expected.narrower.is_none_or(|masks| entry["narrower"] == json!(masks));
    let has_fix = entry["mend"].as_str().unwrap_or_default().contains(expected.in_fix);
    has_masks && has_fix && expected.fields.iter().all(has_field) && expected.call_sites.iter().all(has_site)
}

/// An entry, with its call sites as lines of source.
fn brief(entry: &Value) -> Value {
    let mut entry = entry.clone();
    for (name, value) in entry.as_object_mut().unwrap() {
        if name.ends_with("call_site") {
            *value = source_lines(value).into();
        }
    }
    entry
}

/// A hazard may stand for several resources. This gives each an entry of its own.
fn by_resource(hazard: &Value) -> impl Iterator<Item = Value> {
    let others = hazard["resources"].as_array().into_iter().flatten().filter(|&name| *name != hazard["resource"]);
    others.chain([&hazard["resource"]]).map(|name| {
        let mut entry = hazard.clone();
        entry["resource"] = name.clone();
        entry
    })
}

/// How a report differs from what is expected of it.
fn differences(report: &Value, expected: &[Expectation]) -> Vec<String> {
    let causes = report["coverage"]["unseen"].as_object().unwrap().iter().filter(|(_, count)| **count != 0);
    let causes = Vec::from_iter(causes.map(|(cause, _)| json!({"cause": cause})));
    let mut found = Vec::new();
    if report["coverage"]["complete"] != causes.is_empty() {
        found.push(format!("`complete` disagrees with `unseen` in {}", report["coverage"]));
    }
    let lists = [
        (List::Hazards, &Vec::from_iter(report["hazards"].as_array().unwrap().iter().flat_map(by_resource))),
        (List::Advice, report["advice"].as_array().unwrap()),
        (List::Unseen, &causes),
        (List::Totals, &vec![report["coverage"].clone()]),
    ];
    for (list, entries) in lists {
        let expected = Vec::from_iter(expected.iter().filter(|it| it.list == list));
        for missing in expected.iter().filter(|it| it.required && !entries.iter().any(|entry| meets(entry, it))) {
            let totals = if list == List::Totals { format!(" in {}", entries[0]) } else { String::new() };
            let Expectation { fields, call_sites, narrower, in_fix, .. } = missing;
            found.push(format!("{list:?} lack {fields:?} {call_sites:?} {narrower:?} {in_fix:?}{totals}"));
        }
        let unexpected =
            entries.iter().filter(|entry| list != List::Totals && !expected.iter().any(|it| meets(entry, it)));
        found.extend(unexpected.map(|entry| format!("{list:?} should not have {}", brief(entry))));
        // Two pieces of advice that are each safe can be unsafe together.
        if list == List::Advice && !expected.is_empty() && entries.len() > expected.len() {
            found.push(format!("{} pieces of advice, for at most {}", entries.len(), expected.len()));
        }
    }
    found
}

fn checksum(output: &str) -> Option<&str> {
    output.lines().find(|line| line.starts_with("checksum "))
}

#[test]
fn each_report_is_what_its_program_expects() {
    judge_all(|trial| {
        let outcome = trial.run(synclab().args(["record", "--json", "--", &PROGRAMS]));
        if outcome.json.is_null() {
            return vec![format!("status {} and no report: {}", outcome.status, outcome.stderr)];
        }
        let mut found =
            differences(&outcome.json, if trial.right { &trial.program.right } else { &trial.program.wrong });
        let any_certain = outcome.json["hazards"].as_array().unwrap().iter().any(|hazard| hazard["certain"] == true);
        if outcome.status != i32::from(any_certain) {
            found.push(format!("status {}: {}", outcome.status, outcome.stderr));
        }
        found
    });
}

#[test]
fn recording_changes_no_result() {
    let Some(lavapipe) = RecentLavapipe::find() else { return };
    for name in ["barrier2", "subpass_resolve", "recorded_on_threads", "atomics", "device_addresses", "unknown_command"]
    {
        let run = |run: Run| lavapipe.below_test_layer(run).args([name, "right"]).run().exits(0);
        let plain = run(Run::new(&PROGRAMS));
        let recorded = run(synclab().args(["record", "--json", "--", &PROGRAMS]));
        assert_eq!(checksum(&recorded.stderr), Some(checksum(&plain.stdout).unwrap()), "{name}");
    }
}

#[test]
fn vkcube_has_no_certain_hazard_and_nothing_unseen() {
    let Some(display) = Display::x11(640, 640) else { return };
    let record = synclab().envs(display.variables()).args(["record", "--json", "--", "vkcube", "--c", "10"]);
    let report = record.run().exits(0).json;
    assert!(report["hazards"].as_array().unwrap().iter().all(|hazard| hazard["certain"] == false), "{report:#}");
    assert_eq!(report["coverage"]["complete"], true, "{report:#}");
    assert_eq!(report["coverage"]["frames"], 10);
}

/// A right form raises no message, and a wrong one only those about its mistake.
#[test]
fn the_programs_are_valid_but_for_their_mistakes() {
    if !validation_available() {
        return;
    }
    judge_all(|trial| {
        let run = Run::new(&PROGRAMS).validated_from_outside().shader_accesses(true);
        let outcome = trial.run(run);
        let is_clean = trial.right && !trial.program.is_misjudged;
        let rules = if is_clean { Vec::new() } else { [&["SYNC-HAZARD"][..], &trial.program.broken_rules].concat() };
        let is_foreseen = |message: &&str| rules.iter().any(|rule| message.lines().next().unwrap().contains(rule));
        let messages = outcome.validation_log.split("Validation ").skip(1);
        let mut found = Vec::from_iter(messages.filter(|message| !is_foreseen(message)).map(str::to_owned));
        if trial.arguments() == ["barrier2", "wrong"] && !outcome.validation_log.contains("SYNC-HAZARD") {
            found.push("validation missed the plainest hazard, so its silence proves nothing".into());
        }
        if outcome.status != 0 {
            found.push(format!("status {}: {}", outcome.status, outcome.stderr));
        }
        found
    });
}

/// Every kind of command buffer and of wait, with the layer's timestamps in it.
#[test]
fn timing_a_right_program_is_valid_changes_no_result_and_misses_no_pass() {
    if !validation_available() {
        return;
    }
    judge_all(|trial| {
        if !trial.right || trial.program.is_misjudged {
            return Vec::new();
        }
        let plain = trial.run(Run::new(&PROGRAMS));
        let validated = synclab().validated_from_outside().shader_accesses(true);
        let timed = trial.run(validated.args(["record", "--time", "--json", "--", &PROGRAMS]));
        let untimed = &timed.json["timing"]["untimed"];
        let overwrites_its_times = trial.program.name == "resubmitted";
        let faults = [
            (timed.status != 0).then(|| format!("status {}: {}", timed.status, timed.stderr)),
            (!timed.validation_log.is_empty()).then(|| timed.validation_log.clone()),
            (checksum(&timed.stderr) != checksum(&plain.stdout)).then(|| "another result".into()),
            (*untimed != json!({}) && !overwrites_its_times).then(|| format!("not timed: {untimed}")),
        ];
        faults.into_iter().flatten().collect()
    });
}
