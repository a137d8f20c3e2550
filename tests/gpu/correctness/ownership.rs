//! Validation does not model ownership, so these tests follow it through the recording themselves.

use super::lab::{Trial, lab, list, trial};
use super::recording::{labelled, submits};
use serde_json::{Value, json};
use std::collections::HashMap;

enum Owner {
    Family(Value),
    /// With all that the acquire must repeat.
    Released(Value),
}

/// Each mip of an image goes its own way. The buffers and layers that cross families do so whole.
fn pieces(object: &Value, base_mip: &Value, mips: &Value) -> Vec<String> {
    let first = base_mip.as_u64().unwrap_or(0);
    (first..first + mips.as_u64().unwrap_or(1)).map(|mip| format!("{} mip {mip}", object.as_str().unwrap())).collect()
}

pub fn transfers(trial: &Trial) -> impl Iterator<Item = &Value> {
    trial.outcome.commands("barrier").flat_map(|call| list(&call["barriers"])).filter(is_transfer)
}

fn is_transfer(entry: &&Value) -> bool {
    entry["src_family"] != entry["dst_family"]
}

/// For a run that recreates nothing. Descriptors are not recorded, so what each pass uses comes from the plan.
pub fn violations(trial: &Trial) -> Vec<String> {
    let exclusive =
        |name: &Value| trial.outcome.calls.iter().any(|it| it["name"] == *name && it["sharing"] == "exclusive");
    let (mut owners, mut violations) = (HashMap::new(), Vec::new());
    for (frame, planned, recorded) in submits(trial) {
        let family = &recorded["family"];
        for (_, command) in labelled(recorded) {
            for entry in list(&command["barriers"]).iter().filter(is_transfer) {
                let stated = json!(
                    ["src_family", "dst_family", "offset", "size", "old_layout", "new_layout"].map(|key| &entry[key])
                );
                for piece in pieces(&entry["resource"], &entry["base_mip"], &entry["mips"]) {
                    let (owner, is_right) = match (owners.get(&piece), entry["src_family"] == *family) {
                        (Some(Owner::Family(owner)), true) => (Owner::Released(stated.clone()), owner == family),
                        (Some(Owner::Released(release)), false) => (Owner::Family(family.clone()), *release == stated),
                        _ => (Owner::Family(family.clone()), false),
                    };
                    violations.extend((!is_right).then(|| format!("frame {}: unmatched transfer of {piece}", frame.0)));
                    owners.insert(piece, owner);
                }
            }
            let pass =
                list(&planned["command"]).iter().find(|it| it["pass"].is_string() && it["pass"] == command["text"]);
            for used in pass.iter().flat_map(|pass| list(&pass["uses"])).filter(|used| exclusive(&frame.object(used))) {
                let reads = used["access"].as_str().unwrap().contains("READ") && used["discard"] == false;
                for piece in pieces(&frame.object(used), &used["base_mip"], &used["mip_count"]) {
                    let before = owners.insert(piece.clone(), Owner::Family(family.clone()));
                    if reads && !matches!(before, Some(Owner::Family(owner)) if owner == *family) {
                        violations.push(format!("frame {}: {} reads {piece} unowned", frame.0, command["text"]));
                    }
                }
            }
        }
    }
    violations
}

#[test]
fn exclusive_buffers_are_released_and_acquired_in_every_frame() {
    let tried = trial(lab().record(), 4, "");
    assert_eq!(violations(&tried), [""; 0]);
    let halves = |name: &str| transfers(&tried).filter(|it| it["resource"].as_str().unwrap().starts_with(name)).count();
    assert_eq!(["render copy", "draw arguments"].map(halves), [2 * 4; 2]);
}

#[test]
fn removing_either_or_both_halves_of_a_transfer_is_noticed() {
    for fault in ["missing-transfer", "missing-acquire"] {
        let violations = violations(&trial(lab().record(), 3, &format!("--break={fault}")));
        assert!(
            violations.contains(&"frame 3: \"particles\" reads render copy #1 mip 0 unowned".into()),
            "{violations:?}"
        );
    }
}

#[test]
fn a_switch_to_concurrent_recreates_the_buffers_and_ends_the_transfers_with_no_wait_for_idle() {
    let tried = trial(lab().record(), 12, "4:sharing=concurrent 7:async=off 8:events=on 9:barriers=full 10:async=on");
    let created = tried.outcome.calls_to("create_buffer").filter(|call| call["name"] == "render copy #0");
    let sharing: Vec<_> = created.map(|call| json!([call["sharing"], call["families"]])).collect();
    assert_eq!(sharing, [json!(["exclusive", []]), json!(["concurrent", [0, 1]])]);

    for (frame, _, recorded) in submits(&tried).into_iter().filter(|(frame, ..)| frame.0 >= 4) {
        let mut entries = list(&recorded["commands"]).iter().flat_map(|command| list(&command["barriers"]));
        assert_eq!(entries.find(is_transfer), None, "frame {}", frame.0);
    }
    let calls = &tried.outcome.calls;
    let running = &calls[..calls.iter().rposition(|call| call["call"] == "submit").unwrap()];
    let count = |suffix: &str| running.iter().filter(|call| call["call"].as_str().unwrap().ends_with(suffix)).count();
    // Nor does it drain the queues by their semaphores: each frame but the first two waits for one earlier frame.
    assert_eq!([count("wait_idle"), count("wait_semaphores")], [0, 12 - 2]);
}
