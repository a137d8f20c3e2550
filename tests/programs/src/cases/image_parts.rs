//! Which layers, slices, aspects and texels of an image are touched.

use crate::{
    expectation::*,
    program::{Machine, Program},
    toolkit::*,
};

pub fn programs() -> Vec<Program> {
    // Validation takes a render pass to transition every layer of the view.
    let unchanged = |program: Program| program.misjudged_by_validation().wrong(certain(LAYOUT, "eyes")).breaks("09600");
    vec![
        program!(multiview).wrong(certain(READ_AFTER_WRITE, "eyes")),
        program!(view_mask_with_a_gap).wrong(certain(WRITE_AFTER_WRITE, "eyes")),
        unchanged(program!(transition_of_framebuffer_layers)),
        unchanged(program!(transition_of_views)),
        program!(transition_of_slices).on(Machine::Maintenance9).wrong(certain(WRITE_AFTER_WRITE, "volume")),
        program!(unguarded_cascades).wrong(certain(READ_AFTER_WRITE, "eyes")),
        program!(unstored_cascades).wrong(certain(LOST_CONTENTS, "eyes")),
        program!(some_unguarded_cascades).wrong(possible(READ_AFTER_WRITE, "eyes")),
        // Validation takes a copy to touch the gaps between its rows too.
        program!(copies_with_gaps)
            .misjudged_by_validation()
            .right(possible(READ_AFTER_WRITE, "rows"))
            .wrong(certain(READ_AFTER_WRITE, "rows")),
        program!(beside_the_render_area).wrong(needless(GLOBAL)),
        program!(beside_the_depth_aspect).wrong(needless(GLOBAL)),
    ]
}

/// The first of three layers, with a view of them all.
unsafe fn eyes(gpu: &Gpu) -> Image {
    gpu.view_of_layers(gpu.image_from("eyes", image_info(COLOR_FORMAT).array_layers(3)), 3)
}

/// The view mask, and not the layer count, says which layers are written.
unsafe fn multiview(gpu: &Gpu, right: bool) {
    let eyes = eyes(gpu);
    gpu.run(|cmd| {
        cmd.render("draw", rendering(&eyes.cleared()).view_mask(0b10), || ());
        cmd.barrier(Image { layer: right.into(), ..eyes }.barrier(COLOR_WRITE, COPY_READ));
        cmd.download("save", Image { layer: 1, ..eyes });
    });
}

unsafe fn view_mask_with_a_gap(gpu: &Gpu, right: bool) {
    let eyes = eyes(gpu);
    gpu.run(|cmd| {
        for mask in [0b101, if right { 0b010 } else { 0b100 }] {
            cmd.render("draw", rendering(&eyes.cleared()).view_mask(mask), || ());
        }
    });
}

/// Each layer has a rendering of its own, and one binding holds them all. The barrier guards those that are listed.
unsafe fn draw_and_sample_layers(gpu: &Gpu, store: vk::AttachmentStoreOp, guarded: &[u32]) {
    const SAMPLE: &str = "layout(binding = 0) uniform texture2DArray from;
        void main() { sink = uint(texelFetch(from, ivec3(TEXEL, 0), 0).x); }";
    let eyes = eyes(gpu);
    let layers = [0, 1, 2].map(|layer| gpu.view(Image { layer, ..eyes }));
    gpu.run(|cmd| {
        for layer in layers {
            cmd.render("draw", rendering(&layer.cleared().store_op(store)), || ());
        }
        cmd.barriers(&Vec::from_iter(
            guarded.iter().map(|&it| layers[it as usize].barrier(COLOR_WRITE, COMPUTE_SAMPLE)),
        ));
        cmd.compute("light", SAMPLE, &[eyes.descriptor(vk::DescriptorType::SAMPLED_IMAGE)]);
    });
}

unsafe fn unguarded_cascades(gpu: &Gpu, right: bool) {
    draw_and_sample_layers(gpu, vk::AttachmentStoreOp::STORE, if right { &[0, 1, 2] } else { &[] });
}

unsafe fn unstored_cascades(gpu: &Gpu, right: bool) {
    let store = if right { vk::AttachmentStoreOp::STORE } else { vk::AttachmentStoreOp::DONT_CARE };
    draw_and_sample_layers(gpu, store, &[0, 1, 2]);
}

/// The shader may keep to the one that is guarded.
unsafe fn some_unguarded_cascades(gpu: &Gpu, right: bool) {
    draw_and_sample_layers(gpu, vk::AttachmentStoreOp::STORE, if right { &[0, 1, 2] } else { &[1] });
}

/// The right form reads a column that lies within the span of the written one, and shares no byte with it.
unsafe fn copies_with_gaps(gpu: &Gpu, right: bool) {
    let (rows, from, to) = (gpu.buffer("rows"), gpu.image("from"), gpu.image("to"));
    let written = from.region().buffer_row_length(2).image_extent(from.extent().width(1));
    let read = written.buffer_offset(if right { 4 } else { 0 }).image_extent(written.image_extent.height(2));
    gpu.run(|cmd| {
        gpu.device.cmd_copy_image_to_buffer(cmd.raw, from.raw, from.layout, rows.raw, &[written]);
        gpu.device.cmd_copy_buffer_to_image(cmd.raw, rows.raw, to.raw, to.layout, &[read]);
    });
}

/// The middle layer is in the attachment's view, but is not rendered to, and so keeps its layout.
unsafe fn copy_the_middle_layer(gpu: &Gpu, right: bool, view_mask: u32) {
    let (eyes, final_layout) = (eyes(gpu), Layout::TRANSFER_SRC_OPTIMAL);
    let (attachments, middle) = (&[Attachment { final_layout, ..eyes.into() }], Image { layer: 1, ..eyes });
    let pass = RenderPass { attachments, subpasses: ONE_SUBPASS, version2: true, view_mask, ..Default::default() };
    gpu.run(|cmd| cmd.render_pass("draw", pass, |_| ()));
    gpu.run(|cmd| _ = cmd.download("save", if right { middle } else { middle.in_layout(final_layout) }));
}

unsafe fn transition_of_framebuffer_layers(gpu: &Gpu, right: bool) {
    copy_the_middle_layer(gpu, right, 0);
}

unsafe fn transition_of_views(gpu: &Gpu, right: bool) {
    copy_the_middle_layer(gpu, right, 0b101);
}

/// With maintenance9, a barrier's layers are the slices of such a 3D image.
unsafe fn transition_of_slices(gpu: &Gpu, right: bool) {
    let info = image_info(COLOR_FORMAT).image_type(vk::ImageType::TYPE_3D);
    let info = info.flags(vk::ImageCreateFlags::TYPE_2D_ARRAY_COMPATIBLE).extent(info.extent.depth(4));
    let (volume, layout) = (gpu.undefined_image("volume", info), Layout::TRANSFER_DST_OPTIMAL);
    let slices = [0, 1, 2, 3].map(|layer| Image { layer, ..volume });
    gpu.run(|cmd| {
        cmd.barriers(&slices.map(|slice| slice.barrier(NOTHING, COPY_WRITE).to_layout(layout)));
        for slice in slices.map(|slice| slice.in_layout(layout)) {
            cmd.upload("upload", slice, volume.region().image_offset(vk::Offset3D::default().z(slice.layer as i32)));
            let src = if right { COPY_WRITE } else { NOTHING };
            cmd.barrier(slice.barrier(src, NOTHING).to_layout(Layout::TRANSFER_SRC_OPTIMAL));
        }
    });
}

/// A store may write back what lies around its area. In the wrong form the copy goes to another layer.
unsafe fn beside_the_render_area(gpu: &Gpu, right: bool) {
    let atlas = gpu.image_from("atlas", image_info(COLOR_FORMAT).array_layers(2));
    let rest = Image { layer: (!right).into(), ..atlas }.region().image_offset(vk::Offset3D::default().x(3));
    gpu.run(|cmd| {
        cmd.render("draw", rendering(&atlas.cleared()).render_area(columns(0, 3)), || ());
        cmd.barrier(global(COLOR_WRITE, COPY_WRITE)); // needless
        cmd.upload("upload", atlas, rest.image_extent(atlas.extent().width(SIDE - 3)));
    });
}

/// So may it the other aspect.
unsafe fn beside_the_depth_aspect(gpu: &Gpu, right: bool) {
    let depth = gpu.image_from("depth", image_info(DEPTH_STENCIL_FORMAT).array_layers(2));
    let stencil = Image { layer: (!right).into(), ..depth }.layers().aspect_mask(vk::ImageAspectFlags::STENCIL);
    gpu.run(|cmd| {
        cmd.render("draw", depth_rendering(&depth.cleared()), || ());
        cmd.barrier(global(DEPTH_WRITE, COPY_WRITE)); // needless
        cmd.upload("upload", depth, depth.region().image_subresource(stencil));
    });
}
