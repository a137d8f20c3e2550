//! Layouts, subresources, attachments and the swapchain.

use super::sketch::twins;

#[test]
fn each_mip_and_layer_has_its_own_layout() {
    twins(
        "top frames_in_flight=1
        image chain mips=2 layers=3
        submit graphics
        barrier chain none blit/transfer_write undefined transfer_dst_optimal
        pass fill chain blit/transfer_write transfer_dst_optimal mip_count=1
        barrier chain blit/transfer_write blit/transfer_read transfer_dst_optimal transfer_src_optimal mip_count=1 \
            layer_count=2
        pass shrink chain blit/transfer_read transfer_src_optimal mip_count=1 base_layer=1 layer_count=1; chain \
            blit/transfer_write transfer_dst_optimal base_mip=1",
        &[
            ("base_layer=1", "base_layer=2", "layout"),
            (" base_mip=1", "", "layout"),
            ("transfer_dst_optimal transfer_src_optimal", "general transfer_src_optimal", "layout"),
            ("transfer_dst_optimal transfer_src_optimal", "undefined transfer_src_optimal", "lost-contents"),
            ("transfer_dst_optimal transfer_src_optimal", "transfer_dst_optimal undefined", "invalid"),
            ("none blit/transfer_write", "none blit", "write-after-write"),
        ],
    );
}

#[test]
fn depth_and_stencil_change_layout_apart() {
    twins(
        "top frames_in_flight=1
        image both aspects=depth|stencil
        submit graphics
        barrier both none all_graphics/memory_write undefined attachment_optimal
        pass draw both late_fragment_tests/depth_stencil_attachment_write depth_stencil_attachment_optimal
        barrier both all_graphics/memory_write fragment_shader/shader_read depth_attachment_optimal \
            depth_read_only_optimal aspect=depth
        pass light both fragment_shader/shader_sampled_read depth_read_only_stencil_attachment_optimal aspect=depth",
        &[
            ("depth_read_only_stencil_attachment_optimal aspect=depth", "read_only_optimal aspect=depth", "clean"),
            ("depth_read_only_stencil_attachment_optimal aspect=depth", "read_only_optimal", "layout"),
            ("stencil_attachment_optimal aspect=depth", "stencil_attachment_optimal", "read-after-write"),
            ("light both fragment_shader/shader_sampled_read", "light both fragment_shader/shader_write", "invalid"),
        ],
    );
}

#[test]
fn a_texture_that_nothing_writes_needs_no_start_up() {
    twins(
        "image texture
        submit graphics
        pass near texture fragment_shader/shader_sampled_read shader_read_only_optimal
        pass far texture vertex_shader/shader_sampled_read read_only_optimal",
        &[(" read_only_optimal", " general", "layout")],
    );
}

#[test]
fn a_use_needs_a_layout_and_a_queue_that_allow_it() {
    twins(
        "image texture
        submit graphics
        pass look texture compute_shader/shader_read shader_read_only_optimal",
        &[
            ("shader_read_only_optimal", "general", "clean"),
            ("shader_read_only_optimal", "color_attachment_optimal", "invalid"),
            ("shader_read_only_optimal", "transfer_src_optimal", "invalid"),
            ("shader_read_only_optimal", "undefined", "invalid"),
            ("/shader_read", "/shader_storage_read", "invalid"),
            ("compute_shader/shader_read", "copy/transfer_read", "invalid"),
        ],
    );
    twins(
        "image texture
        submit compute
        pass look texture copy/transfer_read transfer_src_optimal",
        &[("copy/", "transfer/", "clean"), ("copy/", "blit/", "invalid"), ("copy/", "resolve/", "invalid")],
    );
}

#[test]
fn presentation_is_reached_only_through_the_semaphores() {
    twins(
        "top frames_in_flight=1
        swapchain screen acquired=acquired presented=drawn
        submit graphics wait acquired color_attachment_output; signal drawn all_commands
        barrier screen color_attachment_output color_attachment_output/color_attachment_write undefined \
            attachment_optimal
        pass draw screen color_attachment_output/color_attachment_read|color_attachment_write \
            color_attachment_optimal discard=true
        barrier screen color_attachment_output/color_attachment_write none attachment_optimal present_src",
        &[
            ("barrier screen color_attachment_output", "barrier screen none", "write-after-read"),
            ("wait acquired color_attachment_output;", "", "write-after-read"),
            ("drawn all_commands", "drawn color_attachment_output", "read-after-write"),
            ("; signal drawn all_commands", "", "invalid"),
            ("present_src", "general", "layout"),
            ("discard=true", "", "lost-contents"),
        ],
    );
}

#[test]
fn two_swapchains_are_presented_after_one_semaphore() {
    let sketch = "swapchain left acquired=one presented=drawn
        swapchain right acquired=two presented=drawn
        submit graphics wait one all_commands; wait two all_commands; signal drawn all_commands
        barrier left all_commands none transfer_dst_optimal present_src; right all_commands none transfer_dst_optimal present_src
        ";
    let findings = super::sketch::check(&super::sketch::plan(sketch));
    assert!(findings.iter().all(|finding| finding.kind != crate::sync::plan::Hazard::Invalid), "{findings:?}");
}
