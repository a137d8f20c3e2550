//! A town of boxes, drawn as games draw it: a G-buffer, a layered shadow map, ambient occlusion and lighting.

use super::frame::{Frame, HDR, LDR};
use super::handles::Image;
use crate::gpu::memory::{Format, ImageShape};
use crate::gpu::work::{Raster, Work};
use crate::sync::usage::{Load, ShaderStage::Compute};

/// As in shaders/town.glsl: the corners of a box, for each plot and for the ground.
const BOXES: Option<[u32; 2]> = Some([36, 40 * 40 + 1]);
const CASCADES: u32 = 4;

pub fn declare(frame: &mut Frame) -> Image {
    let size = frame.settings.size;
    let (albedo, normals) = (frame.image("albedo", LDR), frame.image("normals", HDR));
    let depth = frame.image("depth", Format::D32_SFLOAT);
    (frame.pass("g-buffer", Work::Draw { raster: Raster::triangles("town.vert", "gbuffer.frag"), vertices: BOXES }))
        .uses(albedo.color_attachment(Load::Clear))
        .uses(normals.color_attachment(Load::Clear))
        .uses(depth.depth_attachment(Load::Clear));

    // Occlusion needs only the G-buffer, so on the second queue it can hide behind the shadow map.
    let occlusion = frame.image("occlusion", LDR);
    (frame.per_pixel("ssao", "ssao.comp", size))
        .binds("DEPTH", depth.sampled(Compute))
        .binds("NORMALS", normals.sampled(Compute))
        .binds("TARGET", occlusion.storage_write(Compute))
        .movable(true);

    let shape =
        ImageShape { layers: CASCADES, ..ImageShape::plain([size[1].next_power_of_two(); 2], Format::D32_SFLOAT) };
    let shadows = frame.shaped_image("shadow map", shape);
    for cascade in 0..CASCADES {
        let draw = Work::Draw { raster: Raster::triangles("town.vert", "shadow.frag"), vertices: BOXES };
        (frame.pass(format!("shadow {cascade}"), draw))
            .uses(shadows.layer(cascade).depth_attachment(Load::Clear))
            .define("SHADOW", 1)
            .arguments(&[cascade]);
    }

    let lit = frame.image("hdr", frame.light_format());
    (frame.per_pixel("lighting", "lighting.comp", size))
        .binds("ALBEDO", albedo.sampled(Compute))
        .binds("NORMALS", normals.sampled(Compute))
        .binds("DEPTH", depth.sampled(Compute))
        .binds("OCCLUSION", occlusion.sampled(Compute))
        .binds("SHADOWS", shadows.sampled(Compute))
        .binds("TARGET", lit.storage_write(Compute));
    lit
}
