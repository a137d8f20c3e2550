//! A checker that watches one plan follow another.

use super::sketch::plan;
use crate::sync::checker::Checker;
use crate::sync::plan::{Hazard, Plan};

const WRITE: &str = "buffer data\nsubmit graphics signal old\npass write data copy/transfer_write";

/// Each sketch numbers its semaphores from 0, so here they go by name.
fn by_name(plan: &Plan) -> Plan {
    let mut plan = plan.clone();
    plan.semaphores.iter_mut().for_each(|semaphore| semaphore.identity = semaphore.name.bytes().map(u64::from).sum());
    plan
}

fn last_verdict(plans: &[Plan]) -> Vec<Hazard> {
    let mut checker = Checker::default();
    let verdicts = plans.iter().map(|plan| checker.observe(&by_name(plan)).unwrap()).collect::<Vec<_>>();
    verdicts.last().unwrap().iter().map(|finding| finding.problem.hazard()).collect()
}

#[test]
fn a_wait_names_the_signal_of_the_plan_before() {
    let read = |wait: &str| plan(&format!("buffer data\nsubmit second {wait}\npass read data copy/transfer_read"));
    assert_eq!(last_verdict(&[plan(WRITE), read("wait old frames_ago=1")]), []);
    assert_eq!(last_verdict(&[plan(WRITE), read("")]), [Hazard::ReadAfterWrite]);
    assert_eq!(last_verdict(&[plan(WRITE), read("wait new frames_ago=1")]), [Hazard::Invalid, Hazard::ReadAfterWrite]);
}

#[test]
fn resources_go_by_identity_and_absent_ones_are_forgotten() {
    let mut moved = plan("buffer spare\nbuffer renamed\nsubmit graphics\npass read renamed copy/transfer_read");
    assert_eq!(last_verdict(&[plan(WRITE), moved.clone()]), []);
    (moved.resources[0].identity, moved.resources[1].identity) = (7, 0);
    assert_eq!(last_verdict(&[plan(WRITE), moved.clone()]), [Hazard::ReadAfterWrite]);
    assert_eq!(last_verdict(&[plan(WRITE), plan("submit graphics"), moved]), []);
}

#[test]
fn each_plan_brings_its_own_frames_in_flight() {
    let in_flight = |frames| Plan { frames_in_flight: Some(frames), ..plan(WRITE) };
    assert_eq!(last_verdict(&[in_flight(2), in_flight(1)]), []);
    assert_eq!(last_verdict(&[in_flight(1), in_flight(2)]), [Hazard::WriteAfterWrite]);
}

#[test]
fn a_new_image_is_undefined() {
    assert_eq!(
        last_verdict(&[plan("image new\nsubmit graphics\npass fill new clear/transfer_write general")]),
        [Hazard::Layout]
    );
}

#[test]
fn a_plan_beyond_the_limits_is_refused() {
    let mut absurd = plan(WRITE);
    absurd.resources[0].copies = u32::MAX;
    assert!(Checker::default().observe(&absurd).unwrap_err().cause.starts_with("copies is"));
}

#[test]
fn the_state_stops_growing() {
    let plan = plan(
        "buffer once
        buffer data
        submit graphics signal done
        barrier once all_commands/memory_write all_commands/memory_read; * all_commands/memory_write copy/transfer_write
        pass write data copy/transfer_write; once copy/transfer_read
        submit second wait done
        pass draw once vertex_shader/uniform_read < * copy vertex_shader",
    );
    let mut checker = Checker::default();
    let mut size_after = |frames| {
        (0..frames).for_each(|_| assert_eq!(checker.observe(&plan).unwrap(), []));
        format!("{checker:?}").replace(char::is_numeric, "").len()
    };
    assert_eq!(size_after(100), size_after(100));
}
