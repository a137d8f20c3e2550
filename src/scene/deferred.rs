//! A town of boxes, drawn as games draw it: a G-buffer, a layered shadow map, ambient occlusion and lighting.

use super::frame::{Frame, HDR, LDR};
use crate::gpu::memory::{Format, ImageShape, Shape};
use crate::gpu::work::{Raster, Work};
use crate::sync::plan::Region;
use crate::sync::usage::{Load, ShaderStage::Compute, Usage};

/// As in shaders/town.glsl: the corners of a box, for each plot and for the ground.
const BOXES: Option<[u32; 2]> = Some([36, 40 * 40 + 1]);
const CASCADES: u32 = 4;

pub fn declare(frame: &mut Frame) -> Region {
    let size = frame.settings.size;
    let (albedo, normals) = (frame.image("albedo", LDR), frame.image("normals", HDR));
    let depth = frame.image("depth", Format::D32_SFLOAT);
    (frame.pass("g-buffer", Work::Draw { raster: Raster::triangles("town.vert", "gbuffer.frag"), vertices: BOXES }))
        .uses(albedo, Usage::Color(Load::Clear))
        .uses(normals, Usage::Color(Load::Clear))
        .uses(depth, Usage::Depth(Load::Clear));

    // Occlusion needs only the G-buffer, so on the second queue it can hide behind the shadow map.
    let occlusion = frame.image("occlusion", LDR);
    (frame.per_pixel("ssao", "ssao.comp", size))
        .binds("DEPTH", depth, Usage::Sampled(Compute))
        .binds("NORMALS", normals, Usage::Sampled(Compute))
        .binds("TARGET", occlusion, Usage::StorageWrite(Compute))
        .movable(true);

    let shape =
        ImageShape { layers: CASCADES, ..ImageShape::plain([size[1].next_power_of_two(); 2], Format::D32_SFLOAT) };
    let shadows = frame.resource("shadow map", Shape::Image(shape));
    for cascade in 0..CASCADES {
        let draw = Work::Draw { raster: Raster::triangles("town.vert", "shadow.frag"), vertices: BOXES };
        (frame.pass(format!("shadow {cascade}"), draw))
            .uses(shadows.layer(cascade), Usage::Depth(Load::Clear))
            .define("SHADOW", 1)
            .arguments(&[cascade]);
    }

    let lit = frame.image("hdr", frame.light_format());
    (frame.per_pixel("lighting", "lighting.comp", size))
        .binds("ALBEDO", albedo, Usage::Sampled(Compute))
        .binds("NORMALS", normals, Usage::Sampled(Compute))
        .binds("DEPTH", depth, Usage::Sampled(Compute))
        .binds("OCCLUSION", occlusion, Usage::Sampled(Compute))
        .binds("SHADOWS", shadows, Usage::Sampled(Compute))
        .binds("TARGET", lit, Usage::StorageWrite(Compute));
    lit
}
