//! Execution and memory dependencies on one queue.

use super::sketch::{check, plan, twins};

#[test]
fn access_scopes_do_not_spread_to_other_stages() {
    twins(
        "top frames_in_flight=1
        buffer data
        submit graphics
        pass write data vertex_shader/shader_storage_write
        barrier data vertex_shader/shader_write fragment_shader/shader_read
        pass read data fragment_shader/shader_storage_read",
        &[
            ("vertex_shader/shader_write", "fragment_shader/shader_write", "read-after-write"),
            ("vertex_shader/shader_write", "bottom_of_pipe/memory_write", "read-after-write"),
            ("vertex_shader/shader_write", "pre_rasterization_shaders/memory_write", "clean"),
            ("vertex_shader/shader_write", "none/shader_write", "invalid"),
            ("fragment_shader/shader_read", "vertex_shader/shader_read", "read-after-write"),
            ("fragment_shader/shader_read", "fragment_shader/uniform_read", "read-after-write"),
            ("fragment_shader/shader_read", "all_graphics/memory_read", "clean"),
            ("fragment_shader/shader_read", "all_commands", "read-after-write"),
        ],
    );
}

#[test]
fn availability_and_visibility_chain_where_stages_meet() {
    twins(
        "top frames_in_flight=1
        buffer data
        buffer other
        submit graphics
        pass write data copy/transfer_write
        barrier data transfer/transfer_write vertex_shader
        barrier * fragment_shader compute_shader/shader_read
        pass read data compute_shader/shader_storage_read",
        &[
            ("* fragment_shader", "* vertex_input", "read-after-write"),
            ("barrier data transfer", "barrier other transfer", "read-after-write"),
            ("barrier data transfer", "barrier * transfer", "clean"),
            ("barrier *", "barrier other", "read-after-write"),
            ("\n        barrier *", "; *", "read-after-write"),
        ],
    );
}

#[test]
fn after_a_read_execution_order_is_enough() {
    twins(
        "buffer data
        submit graphics
        pass write data compute_shader/shader_write
        barrier data compute_shader/shader_write draw_indirect|vertex_shader/memory_read
        pass read data draw_indirect/indirect_command_read; data vertex_shader/shader_storage_read
        barrier * fragment_shader compute_shader",
        &[
            ("* fragment_shader", "* draw_indirect", "write-after-read"),
            ("fragment_shader compute_shader", "fragment_shader draw_indirect", "clean"),
            ("fragment_shader compute_shader", "fragment_shader bottom_of_pipe", "write-after-read"),
            (
                "pass read data draw_indirect/indirect_command_read; data vertex_shader/shader_storage_read",
                "",
                "write-after-write",
            ),
        ],
    );
}

#[test]
fn only_overlapping_bytes_conflict() {
    twins(
        "top frames_in_flight=1
        buffer data size=300
        submit graphics
        pass low data copy/transfer_write size=100
        pass high data copy/transfer_write offset=100
        barrier data copy/transfer_write index_input/index_read offset=50 size=100
        pass read data index_input/index_read offset=60 size=90",
        &[("offset=100", "offset=99", "write-after-write"), ("size=90", "size=91", "read-after-write")],
    );
}

#[test]
fn copies_keep_frames_in_flight_apart() {
    twins(
        "top frames_in_flight=2
        buffer data copies=3
        submit graphics
        pass read data copy/transfer_read frames_ago=1
        pass write data compute_shader/shader_write
        barrier data compute_shader/shader_write copy/transfer_read",
        &[
            ("copies=3", "copies=2", "write-after-read"),
            ("frames_in_flight=2", "frames_in_flight=3", "write-after-read"),
            ("frames_in_flight=2", "serialize=true", "clean"),
            ("barrier data", "barrier data frames_ago=1", "read-after-write"),
        ],
    );
}

#[test]
fn an_event_covers_what_comes_before_its_set_and_after_its_wait() {
    twins(
        "top frames_in_flight=1
        buffer data
        submit graphics
        pass write data copy/transfer_write
        set_event ready data copy/transfer_write index_input/index_read
        submit graphics signal done
        wait_event ready data copy/transfer_write index_input/index_read
        pass read data index_input/index_read",
        &[
            ("wait_event", "pass early data index_input/index_read\nwait_event", "read-after-write"),
            ("wait_event", "pass late data copy/transfer_write\nwait_event", "read-after-write"),
            ("wait_event ready data copy", "wait_event ready data transfer", "invalid"),
            ("wait_event ready", "wait_event other", "invalid"),
            ("graphics signal", "second signal", "invalid"),
        ],
    );
}

#[test]
fn a_legacy_call_has_one_pair_of_stage_masks() {
    twins(
        "top frames_in_flight=1 legacy=true
        buffer data
        submit graphics
        pass write data copy/transfer_write
        barrier data clear/transfer_write vertex_shader/shader_sampled_read; * none fragment_shader
        pass read data fragment_shader/shader_storage_read",
        &[("legacy=true", "", "read-after-write"), ("; * none fragment_shader", "", "read-after-write")],
    );
}

#[test]
fn the_host_needs_a_barrier_and_a_wait() {
    twins(
        "top frames_in_flight=2
        buffer staging copies=2
        buffer result copies=2
        submit graphics
        pass fill staging host/host_write
        pass copy staging copy/transfer_read; result copy/transfer_write
        barrier * copy/transfer_write host/host_read
        pass look result host/host_read",
        &[
            ("write host/host_read", "write all_commands/memory_read", "read-after-write"),
            ("top frames_in_flight=2", "", "read-after-write"),
            ("staging copies=2", "staging copies=1", "write-after-read"),
            ("result copies=2", "result copies=1", "write-after-read"),
        ],
    );
}

#[test]
fn subpass_dependencies_speak_of_their_own_pass_alone() {
    twins(
        "top frames_in_flight=1
        buffer mesh
        buffer counts
        submit graphics
        pass write mesh copy/transfer_write
        pass draw mesh index_input/index_read; counts fragment_shader/shader_write < * copy/transfer_write \
            index_input/index_read > * fragment_shader/shader_write copy/transfer_read
        pass read counts copy/transfer_read",
        &[
            ("pass read", "pass next mesh index_input/index_read\npass read", "read-after-write"),
            (
                "pass draw mesh index_input/index_read; counts fragment_shader/shader_write",
                "pass before counts \
            fragment_shader/shader_write\npass draw mesh index_input/index_read",
                "read-after-write",
            ),
            ("> * fragment_shader/shader_write", "> * fragment_shader", "read-after-write"),
        ],
    );
}

#[test]
fn extension_stages_have_their_place() {
    twins(
        "buffer scene
        submit graphics
        pass build scene acceleration_structure_build/acceleration_structure_write
        barrier * acceleration_structure_build/acceleration_structure_write \
            ray_tracing_shader|task_shader/acceleration_structure_read
        pass trace scene ray_tracing_shader|task_shader/acceleration_structure_read
        barrier * ray_tracing_shader|mesh_shader acceleration_structure_build",
        &[
            ("|mesh_shader", "|vertex_shader", "write-after-read"),
            ("* ray_tracing_shader|", "* compute_shader|", "write-after-read"),
        ],
    );
}

#[test]
fn a_finding_names_both_passes_and_the_barrier_that_fixes_it() {
    let findings = check(&plan(
        "top frames_in_flight=1
        buffer data
        submit graphics
        pass fill data copy/transfer_write
        pass draw data index_input/index_read",
    ));
    let [finding] = &findings[..] else { panic!("{findings:#?}") };
    assert_eq!((finding.producer.as_deref(), finding.consumer.as_deref()), (Some("fill"), Some("draw")));
    assert!(finding.fix.contains(r#"src_stage = "COPY", src_access = "TRANSFER_WRITE", dst_stage = "INDEX_INPUT""#));
}

#[test]
fn a_read_that_the_host_puts_off_races_with_the_next_turn_of_its_copy() {
    let frame = |in_flight: u32| {
        plan(&format!(
            "top frames_in_flight={in_flight}
            buffer result copies=2
            submit graphics
            pass both result host/host_read; result copy/transfer_write
            barrier * copy/transfer_write host|copy/host_read|transfer_write"
        ))
    };
    let kinds = |in_flight| check(&frame(in_flight)).iter().map(|it| it.kind.to_string()).collect::<Vec<_>>();
    assert_eq!((kinds(2), kinds(3)), (vec![], vec!["write-after-read".to_string()]));
}
