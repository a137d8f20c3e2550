//! Every copy, blit, resolve and clear, and the parts of resources that they touch.

use crate::{expectation::*, program::Program, toolkit::*};

pub fn programs() -> Vec<Program> {
    let copies = [
        Program::new("copy_buffer", copy_buffer::<1>),
        Program::new("copy_buffer2", copy_buffer::<2>),
        Program::new("copy_image", copy_image::<1>),
        Program::new("copy_image2", copy_image::<2>),
        Program::new("copy_buffer_to_image", copy_buffer_to_image::<1>),
        Program::new("copy_buffer_to_image2", copy_buffer_to_image::<2>),
        Program::new("copy_image_to_buffer", copy_image_to_buffer::<1>),
        Program::new("copy_image_to_buffer2", copy_image_to_buffer::<2>),
        Program::new("blit_image", blit_image::<1>),
        Program::new("blit_image2", blit_image::<2>),
        Program::new("resolve_image", resolve_image::<1>),
        Program::new("resolve_image2", resolve_image::<2>),
    ];
    let copies =
        copies.map(|it| it.wrong(certain(READ_AFTER_WRITE, "source")).wrong(certain(WRITE_AFTER_READ, "target")));
    let writes = [
        program!(fill_buffer),
        program!(update_buffer),
        program!(clear_color_image),
        program!(clear_depth_image),
        program!(copy_query_results),
    ];
    let writes = writes.map(|it| it.wrong(certain(READ_AFTER_WRITE, "target")));
    let parts = [
        program!(buffer_ranges).wrong(certain(WRITE_AFTER_WRITE, "pool")),
        program!(fill_to_the_end).wrong(certain(WRITE_AFTER_WRITE, "pool")),
        program!(copy_rectangles).wrong(certain(WRITE_AFTER_WRITE, "atlas")),
        program!(array_layers).wrong(certain(READ_AFTER_WRITE, "cascades")),
        program!(mip_chain).wrong(certain(READ_AFTER_WRITE, "pyramid")),
    ];
    copies.into_iter().chain(writes).chain(parts).collect()
}

/// A buffer or an image.
trait Resource: Copy {
    unsafe fn overwrite(self, cmd: Commands);
    unsafe fn consume(self, cmd: Commands);
}

impl Resource for Buffer {
    unsafe fn overwrite(self, cmd: Commands) {
        cmd.fill("produce", self);
    }

    unsafe fn consume(self, cmd: Commands) {
        cmd.read("consume", self);
    }
}

impl Resource for Image {
    unsafe fn overwrite(self, cmd: Commands) {
        cmd.clear("produce", self);
    }

    unsafe fn consume(self, cmd: Commands) {
        cmd.sample("consume", self);
    }
}

/// One barrier guards both ends of the transfer: its source was just written, and its target is still being read.
unsafe fn transfer(
    gpu: &Gpu,
    right: bool,
    (source, target): (impl Resource, impl Resource),
    stage: Stage,
    command: impl FnOnce(vk::CommandBuffer),
) {
    gpu.run(|cmd| {
        source.overwrite(cmd);
        target.consume(cmd);
        if right {
            cmd.barrier(global(CLEAR_WRITE | COMPUTE_READ.stages(), Scope(stage, Access::TRANSFER_READ)));
        }
        command(cmd.raw);
    });
}

unsafe fn copy_buffer<const VERSION: u8>(gpu: &Gpu, right: bool) {
    let (from, to) = (gpu.buffer("source"), gpu.buffer("target"));
    let info = vk::CopyBufferInfo2::default().src_buffer(from.raw).dst_buffer(to.raw);
    transfer(gpu, right, (from, to), Stage::COPY, |cmd| match VERSION {
        1 => gpu.device.cmd_copy_buffer(cmd, from.raw, to.raw, &[vk::BufferCopy::default().size(BYTES)]),
        _ => gpu.device.cmd_copy_buffer2(cmd, &info.regions(&[vk::BufferCopy2::default().size(BYTES)])),
    });
    gpu.print_checksum(to);
}

/// A command between two images, in either version: their structures have the same setters.
macro_rules! between_images {
    ($gpu:ident, $right:ident, $from:expr, $stage:ident, $first:ident($region:ident $(, $filter:expr)?),
     $second:ident($info:ident, $region2:ident), |$image:ident| $(.$setter:ident($value:expr))+) => {{
        let (from, $image) = ($from, $gpu.image("target"));
        let (to, layers) = ($image, from.layers());
        let region = vk::$region::default().src_subresource(layers).dst_subresource(layers)$(.$setter($value))+;
        let region2 = vk::$region2::default().src_subresource(layers).dst_subresource(layers)$(.$setter($value))+;
        let info = vk::$info::default().src_image(from.raw).src_image_layout(from.layout);
        let info = info.dst_image(to.raw).dst_image_layout(to.layout);
        transfer($gpu, $right, (from, to), Stage::$stage, |cmd| match VERSION {
            1 => $gpu.device.$first(cmd, from.raw, from.layout, to.raw, to.layout, &[region] $(, $filter)?),
            _ => $gpu.device.$second(cmd, &info.regions(&[region2])),
        });
    }};
}

unsafe fn copy_image<const VERSION: u8>(gpu: &Gpu, right: bool) {
    between_images! {
        gpu, right, gpu.image("source"), COPY, cmd_copy_image(ImageCopy),
        cmd_copy_image2(CopyImageInfo2, ImageCopy2), |image| .extent(image.extent())
    }
}

unsafe fn blit_image<const VERSION: u8>(gpu: &Gpu, right: bool) {
    between_images! {
        gpu, right, gpu.image("source"), BLIT, cmd_blit_image(ImageBlit, vk::Filter::NEAREST),
        cmd_blit_image2(BlitImageInfo2, ImageBlit2), |image| .src_offsets(image.corners()).dst_offsets(image.corners())
    }
}

unsafe fn resolve_image<const VERSION: u8>(gpu: &Gpu, right: bool) {
    between_images! {
        gpu, right, gpu.multisampled_image("source"), RESOLVE, cmd_resolve_image(ImageResolve),
        cmd_resolve_image2(ResolveImageInfo2, ImageResolve2), |image| .extent(image.extent())
    }
}

fn all_texels(image: Image) -> ([vk::BufferImageCopy; 1], [vk::BufferImageCopy2<'static>; 1]) {
    let (layers, extent) = (image.layers(), image.extent());
    (
        [vk::BufferImageCopy::default().image_subresource(layers).image_extent(extent)],
        [vk::BufferImageCopy2::default().image_subresource(layers).image_extent(extent)],
    )
}

unsafe fn copy_buffer_to_image<const VERSION: u8>(gpu: &Gpu, right: bool) {
    let (from, to) = (gpu.buffer("source"), gpu.image("target"));
    let info = vk::CopyBufferToImageInfo2::default().src_buffer(from.raw).dst_image(to.raw).dst_image_layout(to.layout);
    transfer(gpu, right, (from, to), Stage::COPY, |cmd| match VERSION {
        1 => gpu.device.cmd_copy_buffer_to_image(cmd, from.raw, to.raw, to.layout, &all_texels(to).0),
        _ => gpu.device.cmd_copy_buffer_to_image2(cmd, &info.regions(&all_texels(to).1)),
    });
}

unsafe fn copy_image_to_buffer<const VERSION: u8>(gpu: &Gpu, right: bool) {
    let (from, to) = (gpu.image("source"), gpu.buffer("target"));
    let info =
        vk::CopyImageToBufferInfo2::default().src_image(from.raw).src_image_layout(from.layout).dst_buffer(to.raw);
    transfer(gpu, right, (from, to), Stage::COPY, |cmd| match VERSION {
        1 => gpu.device.cmd_copy_image_to_buffer(cmd, from.raw, from.layout, to.raw, &all_texels(from).0),
        _ => gpu.device.cmd_copy_image_to_buffer2(cmd, &info.regions(&all_texels(from).1)),
    });
}

unsafe fn write_then_consume(
    gpu: &Gpu,
    right: bool,
    target: impl Resource,
    barrier: Barrier,
    write: impl FnOnce(Commands),
) {
    gpu.run(|cmd| {
        write(cmd);
        if right {
            cmd.barrier(barrier);
        }
        target.consume(cmd);
    });
}

unsafe fn fill_buffer(gpu: &Gpu, right: bool) {
    let target = gpu.buffer("target");
    write_then_consume(gpu, right, target, global(CLEAR_WRITE, COMPUTE_READ), |cmd| target.overwrite(cmd));
}

unsafe fn update_buffer(gpu: &Gpu, right: bool) {
    let target = gpu.buffer("target");
    write_then_consume(gpu, right, target, global(CLEAR_WRITE, COMPUTE_READ), |cmd| {
        gpu.device.cmd_update_buffer(cmd.raw, target.raw, 0, &[1; BYTES as usize]);
    });
}

unsafe fn clear_color_image(gpu: &Gpu, right: bool) {
    let target = gpu.image("target");
    write_then_consume(gpu, right, target, global(CLEAR_WRITE, COMPUTE_SAMPLE), |cmd| target.overwrite(cmd));
}

unsafe fn clear_depth_image(gpu: &Gpu, right: bool) {
    let target = gpu.image_from("target", image_info(DEPTH_FORMAT));
    write_then_consume(gpu, right, target, global(CLEAR_WRITE, COMPUTE_SAMPLE), |cmd| target.overwrite(cmd));
}

unsafe fn copy_query_results(gpu: &Gpu, right: bool) {
    let target = gpu.buffer("target").part(16, 16);
    let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2);
    let pool = gpu.keep("timestamps", gpu.device.create_query_pool(&info, None), ash::Device::destroy_query_pool);
    write_then_consume(gpu, right, target, target.barrier(COPY_WRITE, COMPUTE_READ), |cmd| {
        gpu.device.cmd_reset_query_pool(cmd.raw, pool, 0, 2);
        (0..2).for_each(|query| gpu.device.cmd_write_timestamp2(cmd.raw, Stage::ALL_COMMANDS, pool, query));
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        gpu.device.cmd_copy_query_pool_results(cmd.raw, pool, 0, 2, target.raw, target.offset, 8, flags);
    });
}

unsafe fn buffer_ranges(gpu: &Gpu, right: bool) {
    let (staging, pool) = (gpu.buffer("staging"), gpu.buffer("pool"));
    gpu.run(|cmd| {
        cmd.copy("first", staging, pool.part(0, 100));
        cmd.copy("second", staging, pool.part(if right { 100 } else { 99 }, 100));
    });
}

unsafe fn fill_to_the_end(gpu: &Gpu, right: bool) {
    let pool = gpu.buffer("pool");
    gpu.run(|cmd| {
        cmd.fill("tail", pool.part(128, vk::WHOLE_SIZE));
        cmd.fill("word", pool.part(if right { 124 } else { BYTES - 4 }, 4));
    });
}

/// Glyphs that share rows and columns, but no texel.
unsafe fn copy_rectangles(gpu: &Gpu, right: bool) {
    let (glyphs, atlas) = (gpu.buffer("glyphs"), gpu.image("atlas"));
    let glyph = all_texels(atlas).0[0].image_extent(vk::Extent3D { width: 4, height: 4, depth: 1 });
    gpu.run(|cmd| {
        for (x, y) in [(0, 0), (4, 0), (0, 4), (4, if right { 4 } else { 3 })] {
            let regions = [glyph.image_offset(vk::Offset3D { x, y, z: 0 })];
            gpu.device.cmd_copy_buffer_to_image(cmd.raw, glyphs.raw, atlas.raw, atlas.layout, &regions);
        }
    });
}

/// A view reaches only its own layer.
unsafe fn array_layers(gpu: &Gpu, right: bool) {
    let near = gpu.image_from("cascades", image_info(COLOR_FORMAT).array_layers(2));
    let far = gpu.view(Image { layer: 1, ..near });
    gpu.run(|cmd| {
        cmd.clear("clear", far);
        cmd.sample("shade", if right { near } else { far });
    });
}

/// The wrong form's barrier names the level that is about to be written.
unsafe fn mip_chain(gpu: &Gpu, right: bool) {
    let pyramid = gpu.image_from("pyramid", image_info(COLOR_FORMAT).mip_levels(3));
    let [top, middle, bottom] = [0, 1, 2].map(|mip| Image { mip, ..pyramid });
    let shrink = |cmd: Commands, from: Image, to: Image| {
        let region = vk::ImageBlit::default().src_subresource(from.layers()).src_offsets(from.corners());
        let regions = [region.dst_subresource(to.layers()).dst_offsets(to.corners())];
        gpu.device.cmd_blit_image(cmd.raw, from.raw, from.layout, to.raw, to.layout, &regions, vk::Filter::LINEAR);
    };
    gpu.run(|cmd| {
        shrink(cmd, top, middle);
        let (written, read) = (Scope(Stage::BLIT, Access::TRANSFER_WRITE), Scope(Stage::BLIT, Access::TRANSFER_READ));
        cmd.barrier(if right { middle } else { bottom }.barrier(written, read));
        shrink(cmd, middle, bottom);
    });
}
