//! Render pass objects: subpasses, their dependencies, and the implicit ones.

use crate::{expectation::*, program::Program, toolkit::*};

pub fn programs() -> Vec<Program> {
    // The attachment is stored in the second subpass, which races with the first one's writes too.
    let unordered_subpasses = |program: Program| {
        program.wrong(certain(READ_AFTER_WRITE, "albedo")).wrong(certain(WRITE_AFTER_WRITE, "albedo").optional())
    };
    vec![
        unordered_subpasses(program!(input_attachment)),
        unordered_subpasses(program!(input_attachment2)),
        program!(implicit_dependency_before).wrong(certain(WRITE_AFTER_READ, "scene")),
        program!(implicit_dependency_after).wrong(certain(READ_AFTER_WRITE, "scene")),
        program!(final_layout).wrong(certain(LAYOUT, "scene")).breaks("09600"),
        program!(subpass_resolve).wrong(certain(READ_AFTER_WRITE, "scene")),
        program!(imageless_framebuffer).wrong(certain(READ_AFTER_WRITE, "scene")),
        program!(dependency_guards_buffer).wrong(certain(READ_AFTER_WRITE, "particles")),
    ]
}

const BEFORE_COPY: &[(u32, Scope, u32, Scope)] = &[(0, COLOR_WRITE, EXTERNAL, COPY_READ)];

unsafe fn draw_triangle(cmd: Commands, pass: RenderPass) {
    let samples = pass.attachments[0].image.samples;
    cmd.render_pass("draw", pass, |subpass| cmd.draw(Graphics { subpass, samples, ..TRIANGLE }, &[]));
}

unsafe fn deferred_shading(gpu: &Gpu, right: bool, version2: bool) {
    let fragment = "layout(input_attachment_index = 0, binding = 0) uniform subpassInput albedo;
        layout(location = 0) out vec4 color; void main() { color = subpassLoad(albedo); }";
    let (albedo, scene) = (gpu.image("albedo"), gpu.image("scene"));
    let input_read = Scope(Stage::FRAGMENT_SHADER, Access::INPUT_ATTACHMENT_READ);
    let dependencies = [(0, COLOR_WRITE, 1, input_read | COLOR_WRITE)];
    let pass = RenderPass {
        attachments: &[albedo.into(), scene.into()],
        subpasses: &[Subpass::default(), Subpass { color: 1, input: Some(0), resolve: None }],
        dependencies: if right { &dependencies } else { &[] },
        version2,
        ..Default::default()
    };
    let input = [albedo.descriptor(vk::DescriptorType::INPUT_ATTACHMENT)];
    gpu.run(|cmd| {
        cmd.render_pass("deferred", pass, |subpass| match subpass.1 {
            0 => cmd.draw(Graphics { subpass, ..TRIANGLE }, &[]),
            _ => cmd.draw(Graphics { subpass, fragment, ..TRIANGLE }, &input),
        });
    });
}

unsafe fn input_attachment(gpu: &Gpu, right: bool) {
    deferred_shading(gpu, right, false);
}

unsafe fn input_attachment2(gpu: &Gpu, right: bool) {
    deferred_shading(gpu, right, true);
}

/// The implicit dependency waits for nothing, so the transition races with an earlier reader.
unsafe fn implicit_dependency_before(gpu: &Gpu, right: bool) {
    let scene = gpu.image("scene");
    let attachments = &[Attachment { layout: Layout::COLOR_ATTACHMENT_OPTIMAL, ..scene.into() }];
    let after_shading = [(EXTERNAL, COMPUTE_SAMPLE.stages(), 0, COLOR_WRITE)];
    let dependencies = if right { &after_shading[..] } else { &[] };
    gpu.run(|cmd| {
        cmd.sample("shade", scene);
        draw_triangle(cmd, RenderPass { attachments, subpasses: ONE_SUBPASS, dependencies, ..Default::default() });
    });
}

/// Nothing waits for the implicit dependency, so a reader races with the final transition.
unsafe fn implicit_dependency_after(gpu: &Gpu, right: bool) {
    let (scene, final_layout) = (gpu.image("scene"), Layout::TRANSFER_SRC_OPTIMAL);
    let attachments = &[Attachment { final_layout, ..scene.into() }];
    let dependencies = if right { BEFORE_COPY } else { &[] };
    gpu.run(|cmd| {
        draw_triangle(cmd, RenderPass { attachments, subpasses: ONE_SUBPASS, dependencies, ..Default::default() });
        cmd.download("save", scene.in_layout(final_layout));
    });
}

/// The wrong form forgets that the render pass changed the layout.
unsafe fn final_layout(gpu: &Gpu, right: bool) {
    let (scene, final_layout) = (gpu.image("scene"), Layout::TRANSFER_SRC_OPTIMAL);
    let attachments = &[Attachment { final_layout, ..scene.into() }];
    let pass = RenderPass {
        attachments,
        subpasses: ONE_SUBPASS,
        dependencies: BEFORE_COPY,
        version2: true,
        ..Default::default()
    };
    gpu.run(|cmd| draw_triangle(cmd, pass));
    gpu.run(|cmd| _ = cmd.download("save", if right { scene.in_layout(final_layout) } else { scene }));
}

unsafe fn subpass_resolve(gpu: &Gpu, right: bool) {
    let (samples, scene) = (gpu.multisampled_image("samples"), gpu.image("scene"));
    let pass = RenderPass {
        attachments: &[samples.into(), Attachment { load: vk::AttachmentLoadOp::DONT_CARE, ..scene.into() }],
        subpasses: &[Subpass { color: 0, input: None, resolve: Some(1) }],
        dependencies: if right { BEFORE_COPY } else { &[] },
        ..Default::default()
    };
    let mut saved = None;
    gpu.run(|cmd| {
        draw_triangle(cmd, pass);
        saved = Some(cmd.download("save", scene));
    });
    gpu.print_checksum(saved.unwrap());
}

unsafe fn imageless_framebuffer(gpu: &Gpu, right: bool) {
    let scene = gpu.image("scene");
    let attachments = &[scene.into()];
    gpu.run(|cmd| {
        draw_triangle(cmd, RenderPass { attachments, subpasses: ONE_SUBPASS, imageless: true, ..Default::default() });
        if right {
            cmd.barrier(scene.barrier(COLOR_WRITE, COPY_READ));
        }
        cmd.download("save", scene);
    });
}

/// A subpass dependency covers all memory, and not only attachments.
unsafe fn dependency_guards_buffer(gpu: &Gpu, right: bool) {
    let (scene, particles) = (gpu.image("scene"), gpu.buffer("particles"));
    let dependencies = if right { &[(EXTERNAL, COMPUTE_WRITE, 0, VERTEX_READ)][..] } else { &[] };
    let pass = RenderPass {
        attachments: &[scene.into()],
        subpasses: ONE_SUBPASS,
        dependencies,
        version2: true,
        ..Default::default()
    };
    gpu.run(|cmd| {
        cmd.write("simulate", particles);
        cmd.render_pass("draw", pass, |subpass| {
            cmd.draw(Graphics { subpass, ..PULLED_TRIANGLE }, &[particles.storage()])
        });
    });
}
