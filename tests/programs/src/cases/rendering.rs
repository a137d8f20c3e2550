//! Dynamic rendering: load and store operations, depth, resolves, render areas and suspending.

use ash::vk::{AttachmentLoadOp as Load, AttachmentStoreOp as Store};

use crate::{expectation::*, program::Program, toolkit::*};

pub fn programs() -> Vec<Program> {
    // Once the attachment is written, STORE_OP_NONE is the same as DONT_CARE.
    let written_unstored =
        |program: Program, name| program.wrong(certain(READ_AFTER_WRITE, name)).wrong(certain(LOST_CONTENTS, name));
    vec![
        program!(dynamic_rendering).wrong(certain(READ_AFTER_WRITE, "scene").between("draw", "bloom")),
        program!(load_op)
            .wrong(certain(READ_AFTER_WRITE, "scene"))
            .wrong(certain(WRITE_AFTER_WRITE, "scene").optional()),
        program!(store_op_dont_care).wrong(certain(LOST_CONTENTS, "scene")),
        program!(load_after_discard).wrong(possible(LOST_CONTENTS, "scene")),
        program!(depth_prepass).wrong(certain(READ_AFTER_WRITE, "depth")),
        written_unstored(program!(read_only_depth), "depth"),
        program!(stored_read_only_depth).wrong(certain(READ_AFTER_WRITE, "depth").fixed_by("depth STORE_OP_NONE")),
        program!(ring_read_by_two_stages)
            .wrong(certain(READ_AFTER_WRITE, "ring").fixed_by("guard FRAGMENT_SHADER"))
            .wrong(certain(READ_AFTER_WRITE, "ring").fixed_by("other ranges")),
        program!(written_by_two_stages).wrong(certain(READ_AFTER_WRITE, "log").fixed_by("wait for FRAGMENT_SHADER")),
        program!(sampled_after_a_store).wrong(certain(READ_AFTER_WRITE, "depth").fixed_by("last real write")),
        program!(rendering_resolve).wrong(certain(READ_AFTER_WRITE, "scene")),
        program!(depth_resolve_source).wrong(certain(WRITE_AFTER_READ, "samples")),
        program!(depth_resolve_target).wrong(certain(READ_AFTER_WRITE, "depth")),
        program!(suspend_and_resume).wrong(certain(READ_AFTER_WRITE, "scene")),
        program!(render_areas).wrong(certain(WRITE_AFTER_WRITE, "atlas")),
        program!(draws_in_one_rendering).wrong(certain(READ_AFTER_WRITE, "feedback")),
        written_unstored(program!(clear_attachments), "scene"),
    ]
}

const DEPTH_STAGES: Stage = Stage::from_raw(Stage::EARLY_FRAGMENT_TESTS.as_raw() | Stage::LATE_FRAGMENT_TESTS.as_raw());

unsafe fn dynamic_rendering(gpu: &Gpu, right: bool) {
    let scene = gpu.image("scene");
    gpu.run(|cmd| {
        cmd.paint("draw", scene);
        if right {
            cmd.barrier(scene.barrier(COLOR_WRITE, COMPUTE_SAMPLE));
        }
        cmd.sample("bloom", scene);
    });
}

/// Loading reads the attachment, which the wrong form's barrier leaves out.
unsafe fn load_op(gpu: &Gpu, right: bool) {
    let scene = gpu.image("scene");
    gpu.run(|cmd| {
        cmd.clear("background", scene);
        cmd.barrier(scene.barrier(CLEAR_WRITE, if right { COLOR_READ | COLOR_WRITE } else { COLOR_WRITE }));
        cmd.render("draw", rendering(&scene.attachment(Load::LOAD, Store::STORE)), || cmd.draw(TRIANGLE, &[]));
    });
}

unsafe fn store_op_dont_care(gpu: &Gpu, right: bool) {
    let scene = gpu.image("scene");
    let color = scene.attachment(Load::CLEAR, if right { Store::STORE } else { Store::DONT_CARE });
    gpu.run(|cmd| {
        cmd.render("draw", rendering(&color), || cmd.draw(TRIANGLE, &[]));
        cmd.barrier(scene.barrier(COLOR_WRITE, COPY_READ));
        cmd.download("save", scene);
    });
}

/// The draws may cover all that was lost, so this is only possible.
unsafe fn load_after_discard(gpu: &Gpu, right: bool) {
    let scene = gpu.image("scene");
    let target = scene.in_layout(Layout::COLOR_ATTACHMENT_OPTIMAL);
    gpu.run(|cmd| {
        cmd.clear("background", scene);
        let old = if right { scene } else { scene.in_layout(Layout::UNDEFINED) };
        cmd.barrier(old.barrier(CLEAR_WRITE, COLOR_READ | COLOR_WRITE).to_layout(target.layout));
        cmd.render("draw", rendering(&target.attachment(Load::LOAD, Store::STORE)), || cmd.draw(TRIANGLE, &[]));
    });
}

unsafe fn draw_with_depth(cmd: Commands, label: &str, color: Image, depth: vk::RenderingAttachmentInfo, write: bool) {
    let graphics = Graphics { depth_write: Some(write), ..TRIANGLE };
    cmd.render(label, rendering(&color.cleared()).depth_attachment(&depth), || cmd.draw(graphics, &[]));
}

unsafe fn depth_prepass(gpu: &Gpu, right: bool) {
    let (normals, scene, depth) =
        (gpu.image("normals"), gpu.image("scene"), gpu.image_from("depth", image_info(DEPTH_FORMAT)));
    gpu.run(|cmd| {
        draw_with_depth(cmd, "prepass", normals, depth.cleared(), true);
        if right {
            let written = Scope(DEPTH_STAGES, Access::DEPTH_STENCIL_ATTACHMENT_WRITE);
            cmd.barrier(depth.barrier(written, Scope(DEPTH_STAGES, Access::DEPTH_STENCIL_ATTACHMENT_READ)));
        }
        draw_with_depth(cmd, "opaque", scene, depth.attachment(Load::LOAD, Store::NONE), false);
    });
}

/// Whether depth is written here depends on the pipeline alone.
unsafe fn read_only_depth(gpu: &Gpu, right: bool) {
    let (scene, depth) = (gpu.image("scene"), gpu.image_from("depth", image_info(DEPTH_FORMAT)));
    gpu.run(|cmd| {
        draw_with_depth(cmd, "glass", scene, depth.attachment(Load::LOAD, Store::NONE), !right);
        cmd.sample("occlusion", depth);
    });
}

unsafe fn stored_read_only_depth(gpu: &Gpu, right: bool) {
    let depth = read_only_depth_image(gpu);
    gpu.run(|cmd| {
        for store in [if right { Store::NONE } else { Store::STORE }, Store::NONE] {
            cmd.render("glass", depth_rendering(&depth.attachment(Load::LOAD, store)), || ());
        }
    });
}

unsafe fn read_only_depth_image(gpu: &Gpu) -> Image {
    let (depth, layout) = (gpu.image_from("depth", image_info(DEPTH_FORMAT)), Layout::DEPTH_READ_ONLY_OPTIMAL);
    gpu.run(|cmd| cmd.barrier(depth.barrier(NOTHING, NOTHING).to_layout(layout)));
    gpu.device.device_wait_idle().unwrap();
    depth.in_layout(layout)
}

/// One finding stands for both halves and both stages, so its fix must too.
unsafe fn ring_read_by_two_stages(gpu: &Gpu, right: bool) {
    let fragment = "layout(binding = 0) readonly buffer B { uint from[]; }; layout(location = 0) out vec4 color;
        void main() { color = vec4(from[0]); }";
    let (ring, scene) = (gpu.buffer("ring"), gpu.image("scene"));
    for slot in [0, 1].map(|half| ring.half(half)) {
        gpu.run(|cmd| {
            cmd.write("update", slot);
            if right {
                let stages = Stage::VERTEX_SHADER | Stage::FRAGMENT_SHADER;
                cmd.barrier(slot.barrier(COMPUTE_WRITE, Scope(stages, Access::SHADER_STORAGE_READ)));
            }
            let draw = || cmd.draw(Graphics { fragment, ..PULLED_TRIANGLE }, &[slot.storage()]);
            cmd.render("draw", rendering(&scene.cleared()), draw);
        });
        gpu.device.device_wait_idle().unwrap();
    }
}

/// One call writes from another stage each time.
unsafe fn written_by_two_stages(gpu: &Gpu, right: bool) {
    let block = "layout(binding = 0) writeonly buffer B { uint to[]; };";
    let vertex = format!("{block} void main() {{ to[gl_VertexIndex] = 1; gl_Position = CORNER; }}");
    let fragment = format!(
        "{block} layout(location = 0) out vec4 color; void main() {{ to[int(gl_FragCoord.x)] = 1; color = vec4(1); }}"
    );
    let (log, saved, scene) = (gpu.buffer("log"), gpu.buffer("saved"), gpu.image("scene"));
    let geometry = (vk::ShaderStageFlags::VERTEX, &*vertex);
    for graphics in [Graphics { geometry, ..TRIANGLE }, Graphics { fragment: &fragment, ..TRIANGLE }] {
        gpu.run(|cmd| {
            cmd.render("draw", rendering(&scene.cleared()), || cmd.draw(graphics, &[log.storage()]));
            if right {
                let stages = Stage::VERTEX_SHADER | Stage::FRAGMENT_SHADER;
                cmd.barrier(log.barrier(Scope(stages, Access::SHADER_STORAGE_WRITE), COPY_READ));
            }
            cmd.copy("save", log, saved);
        });
        gpu.device.device_wait_idle().unwrap();
    }
}

/// STORE_OP_NONE is enough here only because the host has waited for the transition.
unsafe fn sampled_after_a_store(gpu: &Gpu, right: bool) {
    let depth = read_only_depth_image(gpu);
    gpu.run(|cmd| {
        let attachment = depth.attachment(Load::LOAD, if right { Store::NONE } else { Store::STORE });
        cmd.render("glass", depth_rendering(&attachment), || ());
        cmd.sample("fog", depth);
    });
}

unsafe fn rendering_resolve(gpu: &Gpu, right: bool) {
    let (samples, scene) = (gpu.multisampled_image("samples"), gpu.image("scene"));
    let color = samples.attachment(Load::CLEAR, Store::DONT_CARE).resolve_mode(vk::ResolveModeFlags::AVERAGE);
    let color = color.resolve_image_view(scene.view).resolve_image_layout(scene.layout);
    gpu.run(|cmd| {
        cmd.render("draw", rendering(&color), || cmd.draw(Graphics { samples: samples.samples, ..TRIANGLE }, &[]));
        if right {
            cmd.barrier(scene.barrier(COLOR_WRITE, COMPUTE_SAMPLE));
        }
        cmd.sample("bloom", scene);
    });
}

/// Resolves depth, and gives `then` both images. Nothing writes the samples.
unsafe fn resolve_depth(gpu: &Gpu, then: impl FnOnce(Commands, Image, Image)) {
    let samples = gpu.image_from("samples", image_info(DEPTH_FORMAT).samples(vk::SampleCountFlags::TYPE_4));
    let depth = gpu.image_from("depth", image_info(DEPTH_FORMAT));
    let attachment = samples.attachment(Load::LOAD, Store::NONE).resolve_mode(vk::ResolveModeFlags::SAMPLE_ZERO);
    let attachment = attachment.resolve_image_view(depth.view).resolve_image_layout(depth.layout);
    gpu.run(|cmd| {
        cmd.render("resolve", depth_rendering(&attachment), || ());
        then(cmd, samples, depth);
    });
}

/// Even depth is resolved in COLOR_ATTACHMENT_OUTPUT, which comes after the depth tests.
unsafe fn depth_resolve_source(gpu: &Gpu, right: bool) {
    resolve_depth(gpu, |cmd, samples, _| {
        cmd.barrier(samples.barrier(if right { COLOR_READ } else { DEPTH_WRITE }.stages(), CLEAR_WRITE.stages()));
        cmd.clear("reset", samples);
    });
}

unsafe fn depth_resolve_target(gpu: &Gpu, right: bool) {
    resolve_depth(gpu, |cmd, _, depth| {
        cmd.barrier(depth.barrier(if right { COLOR_WRITE } else { DEPTH_WRITE }, COMPUTE_SAMPLE));
        cmd.sample("occlusion", depth);
    });
}

/// The two halves are one render pass instance, so nothing is needed between them.
unsafe fn suspend_and_resume(gpu: &Gpu, right: bool) {
    let scene = gpu.image("scene");
    let half =
        |cmd: Commands, flags| cmd.render("draw", rendering(&scene.cleared()).flags(flags), || cmd.draw(TRIANGLE, &[]));
    let first = gpu.record(GRAPHICS, |cmd| half(cmd, vk::RenderingFlags::SUSPENDING));
    let second = gpu.record(GRAPHICS, |cmd| {
        half(cmd, vk::RenderingFlags::RESUMING);
        if right {
            cmd.barrier(scene.barrier(COLOR_WRITE, COMPUTE_SAMPLE));
        }
        cmd.sample("bloom", scene);
    });
    first.then(second).submit();
}

unsafe fn render_areas(gpu: &Gpu, right: bool) {
    let atlas = gpu.image("atlas");
    gpu.run(|cmd| {
        for area in [columns(0, 4), columns(if right { 4 } else { 3 }, 4)] {
            let draw = || cmd.draw(Graphics { area, ..TRIANGLE }, &[]);
            cmd.render("shadow", rendering(&atlas.cleared()).render_area(area), draw);
        }
    });
}

/// Draws are ordered on their attachments, and not on what they store.
unsafe fn draws_in_one_rendering(gpu: &Gpu, right: bool) {
    let fragment = "layout(binding = 0) writeonly buffer B { uint to[]; }; layout(location = 0) out vec4 color;
        void main() { to[int(gl_FragCoord.x)] = 2; color = vec4(1); }";
    let (scene, feedback, particles) = (gpu.image("scene"), gpu.buffer("feedback"), gpu.buffer("particles"));
    gpu.run(|cmd| {
        cmd.render("draw", rendering(&scene.cleared()), || {
            cmd.draw(TRIANGLE, &[]);
            cmd.draw(Graphics { fragment, ..TRIANGLE }, &[feedback.storage()]);
            cmd.draw(PULLED_TRIANGLE, &[if right { particles } else { feedback }.storage()]);
        });
    });
}

/// Nothing but the clear would write the attachment.
unsafe fn clear_attachments(gpu: &Gpu, right: bool) {
    let scene = gpu.image("scene");
    let color = vk::ClearAttachment::default().aspect_mask(vk::ImageAspectFlags::COLOR);
    let whole = vk::ClearRect::default().rect(WHOLE_AREA).layer_count(1);
    gpu.run(|cmd| {
        cmd.render("erase", rendering(&scene.attachment(Load::LOAD, Store::NONE)), || {
            if !right {
                gpu.device.cmd_clear_attachments(cmd.raw, &[color], &[whole]);
            }
        });
        cmd.sample("bloom", scene);
    });
}
