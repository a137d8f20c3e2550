//! What fixes say. That they work is a property, held against the reference.

use super::sketch::{check, plan, toml};
use crate::sync::amendment::apply;
use crate::sync::wording::WordedFinding;
use crate::sync::{checker, file};

/// Pastes the first finding's barriers, in order, ahead of the commands that start with `places`. That must leave the
/// frame clean, and so must the same fix as data.
#[track_caller]
fn pasted(sketch: &str, places: &[&str]) -> WordedFinding {
    let broken = plan(sketch);
    assert_eq!(check(&apply(&broken, &checker::check(&broken).unwrap()[0].fix)), []);
    let finding = check(&broken).remove(0);
    let entries: Vec<_> = finding.fix.split("barrier = [").skip(1).filter_map(|rest| rest.split(']').next()).collect();
    assert_eq!(entries.len(), places.len(), "{finding}");
    let mut text = toml(sketch);
    for (entry, place) in entries.iter().zip(places) {
        text = text.replacen(place, &format!("barrier = [{entry}]\n[[submit.command]]\n{place}"), 1);
    }
    assert_eq!(check(&file::read(&text).unwrap().plan), [], "after {finding}");
    finding
}

fn first_fix(sketch: &str) -> String {
    check(&plan(sketch)).remove(0).fix
}

#[test]
fn a_missed_layer_is_named_and_changed_alone() {
    let finding = pasted(
        "top frames_in_flight=1
        image map mips=3 layers=4 aspects=depth|stencil
        submit graphics
        barrier map none clear/transfer_write undefined transfer_dst_optimal
        pass fill map clear/transfer_write transfer_dst_optimal
        barrier map clear/transfer_write compute_shader/shader_read transfer_dst_optimal general layer_count=3
        pass light map compute_shader/shader_read general",
        &["pass = \"light\""],
    );
    assert!(finding.message.ends_with("map layer 3"), "{finding}");
}

#[test]
fn the_last_mip_of_a_chain_is_brought_into_line() {
    let finding = pasted(
        "top frames_in_flight=1
        image chain mips=3
        submit graphics
        barrier chain none blit/transfer_write undefined transfer_dst_optimal
        pass fill chain blit/transfer_write transfer_dst_optimal
        barrier chain blit/transfer_write blit transfer_dst_optimal transfer_src_optimal mip_count=2
        pass shrink
        barrier chain blit none transfer_src_optimal general",
        &["pass = \"shrink\""],
    );
    assert!(finding.message.ends_with("chain mip 2"), "{finding}");
}

#[test]
fn a_forgotten_change_back_is_one_finding() {
    let sketch = "top frames_in_flight=1
        image target
        submit graphics
        pass draw target color_attachment_output/color_attachment_write attachment_optimal
        barrier target all_graphics/memory_write fragment_shader/shader_read attachment_optimal read_only_optimal
        pass sample target fragment_shader/shader_read read_only_optimal";
    pasted(sketch, &["pass = \"draw\""]);
    assert_eq!(check(&plan(sketch)).len(), 1);
}

#[test]
fn a_transfer_is_written_out_with_whatever_half_is_missing() {
    let sketch = |release: &str, acquire: &str| {
        format!(
            "top frames_in_flight=1
            buffer data copies=2
            submit compute signal done all_commands
            pass write data compute_shader/shader_write
            {release}
            pass rest
            submit graphics wait done all_commands
            {acquire}
            pass read data index_input/index_read frames_ago=1"
        )
    };
    let release = "barrier data compute_shader/shader_write none src_family=1 dst_family=0";
    let acquire = "barrier data none index_input/index_read src_family=1 dst_family=0 frames_ago=1";
    let (rest, read) = ("pass = \"rest\"", "pass = \"read\"");
    pasted(&sketch("", ""), &[rest, read]);
    pasted(&sketch(release, ""), &[read]);
    pasted(&sketch("", acquire), &[rest]);
    let mismatch = first_fix(&sketch(release, &format!("{acquire} size=64")));
    assert!(mismatch.starts_with("make this entry { resource = \"data\", frames_ago = 1, src_stage"), "{mismatch}");
}

#[test]
fn a_swapchain_barrier_is_told_the_stage_of_its_wait() {
    let fix = first_fix(
        "swapchain screen acquired=acquired presented=drawn
        submit graphics wait acquired color_attachment_output; signal drawn all_commands
        barrier screen top_of_pipe blit/transfer_write undefined general
        pass draw screen blit/transfer_write general
        barrier screen blit/transfer_write none general present_src",
    );
    assert!(fix.starts_with("make this entry") && fix.contains("TOP_OF_PIPE|COLOR_ATTACHMENT_OUTPUT"), "{fix}");
}

#[test]
fn a_transition_leaves_an_event_that_is_set_before_the_access() {
    let fix = first_fix(
        "top frames_in_flight=1
        image target
        submit graphics
        set_event ready target compute_shader none undefined general
        pass fill target compute_shader/shader_write general
        wait_event ready target compute_shader none undefined general",
    );
    assert!(fix.contains("at the end of this submit, barrier = [") && fix.contains("SHADER_STORAGE_WRITE"), "{fix}");
}

fn report_on(case: &str) -> String {
    let path = format!("{}/tests/cases/{case}.bad.toml", env!("CARGO_MANIFEST_DIR"));
    crate::sync::report::check_file(path.as_ref()).unwrap().to_string()
}

#[test]
fn the_cure_fits_the_cause() {
    for (case, expected) in [
        ("initial-layout", "prepare it before that frame"),
        ("initial-owner", "prepare it before that frame"),
        ("load-dont-care", "load = \"CLEAR\""),
        ("event-never-reset", "`culled` between them is never reset"),
        ("timeline-value", "value = 2"),
        ("aliasing", "the layout transition on line 31 writes bloom"),
    ] {
        assert!(report_on(case).contains(expected), "{}", report_on(case));
    }
}

#[test]
fn a_name_cannot_forge_a_line_of_the_report() {
    let text = include_str!("../../../../tests/cases/indirect-args.bad.toml").replace("pass = \"", "pass = \"a\\nb");
    let report = crate::sync::report::check_text("frame", &text).unwrap().to_string();
    assert!(report.contains("`a\\u000ab") && !report.contains("a\nb"), "{report}");
}

#[test]
fn without_a_file_a_semaphore_is_asked_for_in_words() {
    let fix = first_fix(
        "top frames_in_flight=1
        buffer data sharing=concurrent
        submit compute
        pass write data compute_shader/shader_write
        submit graphics
        pass read data index_input/index_read",
    );
    assert_eq!(
        fix,
        "signal a semaphore in submit 1 (compute) at COMPUTE_SHADER, and wait for it in submit 2 (graphics) at INDEX_INPUT"
    );
}
