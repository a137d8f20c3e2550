//! A config's passes and images may be called anything, and are never taken for something else.

use super::lab::{clean_trial, lab, list, trial};
use crate::support::{Run, synclab, validation_available};

const CONFIG: &str = concat!("--config=", env!("CARGO_MANIFEST_DIR"), "/tests/gpu/correctness/awkward-names.toml");

fn plan_broken(fault: &str) -> Run {
    synclab().args(["plan", "--json", CONFIG, "--set=schedule=declared", "--break", fault])
}

#[test]
fn they_change_nothing_in_the_lab_s_own_frame_and_keep_their_own_times() {
    if validation_available() {
        let named = clean_trial(lab(), 5, &format!("{CONFIG} timing=passes 3:image_sharing=concurrent"));
        let plain = trial(lab(), 5, "");
        named.assert_same_state(&plain);
        named.assert_same_picture(&plain);
        for pass in ["ui", "poison a #0", "p,q=r", "trails", "trails #2", "present 2", "present 2 #2", "host"] {
            assert!(named.outcome.json["pass_ms"][pass].is_number(), "{pass}: {}", named.outcome.json["pass_ms"]);
        }
    }
}

#[test]
fn a_switch_can_name_them() {
    let at = "--at=2:pass.p,q=r.work=3,break=drop=x,y=z,poison a #0,p,q=r,batching=off";
    let outcome =
        lab().args(["--headless", "--json", "--frames=4", "--set=size=48x32", "--set=scene=none", CONFIG, at]).run();
    let json = outcome.exits(1).json;
    assert!(json["settings"]["pass.p,q=r.work"] == 3 && json["settings"]["batching"] == "off", "{json}");
    assert_eq!(json["edits"][0], "x,y=z: poison a #0 -> p,q=r (barrier dropped)");
}

#[test]
fn names_that_fit_two_dependencies_need_a_number() {
    let refusal = plan_broken("drop=hdr,particles,trails").run().exits(2).stderr;
    assert!(
        refusal.contains("`,1` for the config's `hdr`") && refusal.contains("`,2` for the lab's `hdr`"),
        "{refusal}"
    );
    let [own, of_lab] = [1, 2].map(|number| {
        let hazards = plan_broken(&format!("drop=hdr,particles,trails,{number}")).run().exits(0).json["hazards"].take();
        list(&hazards)[0]["site"].clone()
    });
    assert_ne!(own, of_lab);
}

#[test]
fn a_run_keeps_hazards_apart_that_share_every_name() {
    let hazards = |numbers: &[u8]| {
        let faults = numbers.iter().map(|number| format!("--break=drop=hdr,particles,trails,{number}"));
        let json = trial(lab().args(faults), 5, &format!("{CONFIG} schedule=declared")).outcome.exits(1).json;
        list(&json["checker"]["hazards"]).len()
    };
    assert_eq!(hazards(&[1, 2]), hazards(&[1]) + hazards(&[2]));
}

#[test]
fn a_comparison_and_a_sweep_can_name_them() {
    let measure = |question: &[&str]| {
        let small = ["--json", "--seconds=0.3", "--set=size=16x16", "--set=scene=none", CONFIG];
        synclab().args(question).args(small).run().exits(0).json.to_string()
    };
    let compared = measure(&["compare", "batching=on", "pass.p,q=r.count=2,batching=off"]);
    assert!(compared.contains(r#""pass.p,q=r.count":2"#), "{compared}");
    assert!(measure(&["sweep", "pass.p,q=r.count=1,3"]).contains("pass.p,q=r.count=3"));
}
