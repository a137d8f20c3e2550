//! The lab's own copies on a third queue, of a transfer-only family.

use super::lab::{Trial, clean_trial, lab, list, trial};
use super::strategies::random_strategy_tour;
use crate::support::{Hold, Layout, validation_available};
use serde_json::Value;

/// The passes that were recorded for the transfer queue.
fn copies(trial: &Trial) -> Vec<&str> {
    let submits = trial.outcome.calls_to("submit").filter(|submit| submit["queue"] == "transfer");
    let commands = submits.flat_map(|submit| list(&submit["commands"]).windows(2));
    let is_copy = |command: &Value| command["cmd"].as_str().unwrap().starts_with("copy");
    commands.filter(|pair| is_copy(&pair[1])).map(|pair| pair[0]["text"].as_str().unwrap()).collect()
}

#[test]
fn nothing_runs_on_the_transfer_queue_by_default() {
    let submits = |layout| {
        let tried = trial(lab().layout(layout).record(), 4, "3:sharing=concurrent");
        tried.outcome.calls_to("submit").cloned().collect::<Vec<_>>()
    };
    assert!(submits(Layout::Transfer) == submits(Layout::Split));
}

#[test]
fn uploads_carry_overs_and_read_backs_move_to_it() {
    if validation_available() {
        let settings = "--panel uploads=transfer 3:sharing=concurrent 5:sharing=exclusive";
        let tried = clean_trial(lab().layout(Layout::Transfer).hold(Hold::Transfer).record(), 6, settings);
        for pass in ["upload font atlas", "carry over positions #0", "copy to host"] {
            assert!(copies(&tried).contains(&pass), "{pass} is not among {:?}", copies(&tried));
        }
    }
}

#[test]
fn three_queues_are_clean_through_random_switches() {
    if validation_available() {
        for (seed, hold) in (0..).zip([Hold::Graphics, Hold::Compute, Hold::Transfer]) {
            let (frames, switches) = random_strategy_tour(seed);
            let run = lab().layout(Layout::Transfer).hold(hold).record();
            let toured = clean_trial(run, frames, &format!("uploads=transfer {switches}"));
            let reference = trial(lab().layout(Layout::One), frames, "");
            toured.assert_same_state(&reference);
            toured.assert_same_picture(&reference);
            assert!(copies(&toured).len() > 1);
        }
    }
}
