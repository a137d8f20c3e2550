//! Semaphores and ownership.

use super::sketch::{check, plan, twins};

#[test]
fn a_semaphore_reaches_from_earlier_submits_to_later_ones() {
    twins(
        "top frames_in_flight=1
        buffer data sharing=concurrent
        submit compute
        pass write data compute_shader/shader_write
        submit compute signal done compute_shader
        submit graphics wait done vertex_shader
        submit graphics
        pass read data fragment_shader/shader_read",
        &[
            ("signal done compute_shader", "signal done copy", "read-after-write"),
            ("signal done compute_shader", "signal done vertex_shader", "invalid"),
            ("wait done vertex_shader", "wait done color_attachment_output", "read-after-write"),
            ("wait done vertex_shader", "wait done copy\nbarrier * copy fragment_shader", "clean"),
            ("wait done", "wait done frames_ago=1", "read-after-write"),
            ("wait done", "wait dome", "invalid"),
            ("wait done", "wait dome frames_ago=5", "invalid"),
            ("sharing=concurrent", "", "ownership"),
        ],
    );
}

#[test]
fn a_wait_may_be_submitted_before_its_signal_unless_that_deadlocks() {
    twins(
        "top frames_in_flight=1
        buffer data
        submit graphics wait done; signal drawn
        pass read data fragment_shader/shader_read
        submit second signal done
        pass write data compute_shader/shader_write",
        &[
            ("second signal done", "second wait drawn; signal done", "invalid"),
            ("second signal done", "graphics signal done", "invalid"),
            ("second signal done", "second signal done; signal drawn", "invalid"),
            ("frames_in_flight=1", "serialize=true", "invalid"),
        ],
    );
}

const ROUND_TRIP: &str = "buffer state
    submit compute wait drawn all_commands frames_ago=1; signal stepped all_commands
    barrier state none compute_shader/shader_read|shader_write src_family=0 dst_family=1
    pass step state compute_shader/shader_storage_read|shader_write
    barrier state compute_shader/shader_write none src_family=1 dst_family=0
    submit graphics wait stepped all_commands; signal drawn all_commands
    barrier state none vertex_input/memory_read src_family=1 dst_family=0
    pass draw state vertex_input/vertex_attribute_read
    barrier state vertex_input none src_family=0 dst_family=1";

#[test]
fn ownership_travels_in_matching_ordered_halves() {
    twins(
        ROUND_TRIP,
        &[
            ("signal stepped all_commands", "signal stepped compute_shader", "ownership"),
            ("wait stepped all_commands", "wait stepped vertex_input", "ownership"),
            ("none vertex_input/memory_read", "none vertex_input/memory_read size=64", "ownership"),
            ("none vertex_input/memory_read", "none vertex_shader/memory_read", "read-after-write"),
            ("shader_write none", "shader_write vertex_input/vertex_attribute_read", "clean"),
            ("compute_shader/shader_write none", "compute_shader none", "write-after-write"),
            ("vertex_input none", "none none", "write-after-read"),
            ("barrier state vertex_input none src_family=0 dst_family=1", "", "ownership"),
            ("barrier state none vertex_input/memory_read src_family=1 dst_family=0", "", "ownership"),
            ("none src_family=1 dst_family=0", "none src_family=2 dst_family=0", "invalid"),
        ],
    );
}

#[test]
fn an_acquire_may_be_released_again_at_once() {
    let sketch =
        ROUND_TRIP.replace("pass draw state vertex_input/vertex_attribute_read", "barrier * all_commands all_commands");
    twins(
        &sketch.replace("vertex_input none", "none none"),
        &[("barrier * all_commands all_commands", "", "write-after-write")],
    );
}

#[test]
fn maintenance8_gives_a_transfer_stages() {
    let sketch = ROUND_TRIP
        .replace("stepped all_commands\n", "stepped compute_shader\n")
        .replace("shader_write none", "shader_write compute_shader use_all_stages=true")
        .replace("wait stepped all_commands", "wait stepped vertex_input")
        .replace("none vertex_input/", "vertex_input use_all_stages=true vertex_input/");
    twins(
        &sketch,
        &[
            ("compute_shader use_all_stages=true", "compute_shader", "ownership"),
            ("vertex_input use_all_stages=true", "vertex_input", "ownership"),
        ],
    );
}

#[test]
fn maintenance9_needs_no_transfer_where_it_applies() {
    twins(
        "top frames_in_flight=1 maintenance9=true
        image glow implicit_transfer=true
        submit compute signal done compute_shader
        pass write glow compute_shader/shader_write general
        submit graphics wait done fragment_shader
        pass read glow fragment_shader/shader_read general",
        &[("maintenance9=true", "", "ownership"), ("implicit_transfer=true", "", "ownership")],
    );
}

#[test]
fn a_release_may_stay_unanswered() {
    twins(
        "image glow
        submit compute
        barrier glow all_commands compute_shader/shader_write undefined general
        pass write glow compute_shader/shader_write general
        barrier glow compute_shader/shader_write none general read_only_optimal src_family=1 dst_family=0",
        &[
            ("glow all_commands", "glow compute_shader", "write-after-write"),
            ("undefined general", "read_only_optimal general", "ownership"),
        ],
    );
}

#[test]
fn two_families_cannot_share_even_reads() {
    twins(
        "buffer table
        submit graphics
        pass draw table vertex_shader/uniform_read
        submit second
        pass step table compute_shader/uniform_read",
        &[("submit second", "submit compute", "ownership")],
    );
}

#[test]
fn a_misspelt_semaphore_gets_the_nearest_name() {
    let findings = check(&plan("submit compute signal stepped; signal drawn\nsubmit graphics wait steped"));
    assert!(matches!(&findings[..], [only] if only.message.ends_with("did you mean `stepped`?")), "{findings:?}");
}
