//! A mend, pasted into the file where it says, leaves the frame clean.

use super::sketch::{plan, toml};
use crate::sync::checker::{Finding, check};
use crate::sync::file;

/// Pastes the first finding's barriers, in order, ahead of the commands that start with `places`.
#[track_caller]
fn mended(sketch: &str, places: &[&str]) -> Finding {
    let finding = check(&plan(sketch)).remove(0);
    let entries: Vec<_> = finding.mend.split("barrier = [").skip(1).filter_map(|rest| rest.split(']').next()).collect();
    assert_eq!(entries.len(), places.len(), "{finding}");
    let mut text = toml(sketch);
    for (entry, place) in entries.iter().zip(places) {
        text = text.replacen(place, &format!("barrier = [{entry}]\n[[submit.command]]\n{place}"), 1);
    }
    assert_eq!(check(&file::read(&text).unwrap().plan), [], "after {finding}");
    finding
}

#[test]
fn a_missed_layer_is_named_and_changed_alone() {
    let finding = mended(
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
    let finding = mended(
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
    mended(sketch, &["pass = \"draw\""]);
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
    mended(&sketch("", ""), &[rest, read]);
    mended(&sketch(release, ""), &[read]);
    mended(&sketch("", acquire), &[rest]);
    let mismatch = first_mend(&sketch(&format!("{release} size=64"), acquire));
    assert!(mismatch.contains("the release has { resource = \"data\", offset = 0, size = 64"), "{mismatch}");
}

fn first_mend(sketch: &str) -> String {
    check(&plan(sketch)).remove(0).mend
}

#[test]
fn a_swapchain_barrier_is_told_the_stage_of_its_wait() {
    let mend = first_mend(
        "swapchain screen acquired=acquired presented=drawn
        submit graphics wait acquired color_attachment_output; signal drawn all_commands
        barrier screen top_of_pipe blit/transfer_write undefined general
        pass draw screen blit/transfer_write general
        barrier screen blit/transfer_write none general present_src",
    );
    assert!(mend.starts_with("add to this entry src_stage = \"COLOR_ATTACHMENT_OUTPUT\""), "{mend}");
}

#[test]
fn no_mask_helps_an_event_that_is_set_before_the_access() {
    let mend = first_mend(
        "top frames_in_flight=1
        image target
        submit graphics
        set_event ready target compute_shader none undefined general
        pass fill target compute_shader/shader_write general
        wait_event ready target compute_shader none undefined general",
    );
    assert!(mend.starts_with("set the event after `fill`"), "{mend}");
}
