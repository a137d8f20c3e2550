//! Draws the particles as additive points, with the count that the simulation left in the indirect arguments.

use super::frame::{Frame, numbered};
use super::handles::Image;
use super::simulate::{Chunk, RECORD_WORDS};
use crate::gpu::memory::Format;
use crate::gpu::work::{Raster, Work};
use crate::settings::{Fetch, Settings};
use crate::sync::usage::{Load, ShaderStage::Vertex};

/// Blended into half floats, fainter sprites are rounded away once a pixel is bright, and dense cores come out dim.
const FAINTEST_FOR_HALF_FLOATS: f32 = 3e-4;

pub fn declare(frame: &mut Frame, chunks: &[Chunk]) -> Image {
    let (sprite_px, gain) = (frame.settings.sprite_px, gain(&frame.settings));
    let needs_full_floats = gain < FAINTEST_FOR_HALF_FLOATS && frame.device.full_float_targets;
    let target = frame.image("hdr", if needs_full_floats { Format::R32G32B32A32_SFLOAT } else { frame.light_format() });
    for (index, chunk) in chunks.iter().enumerate() {
        let (records, attribute_words) = match frame.settings.fetch {
            Fetch::VertexBuffer => (chunk.records.vertex_buffer(), RECORD_WORDS),
            Fetch::StorageBuffer => (chunk.records.storage_read(Vertex), 0),
        };
        let raster =
            Raster { points: true, additive: true, attribute_words, ..Raster::triangles("sprite.vert", "sprite.frag") };
        (frame.pass(numbered("particles", index), Work::Draw { raster, vertices: None }))
            .uses(target.color_attachment(if index == 0 { Load::Clear } else { Load::Keep }))
            .binds("ARGUMENTS", chunk.arguments.indirect_arguments())
            .binds("RECORDS", records)
            .arguments(&[chunk.count, sprite_px, gain.to_bits()]);
    }
    target
}

/// The light in a sprite's centre for each unit of weight. The galaxy is as bright at any count, size and sprite size.
pub fn gain(settings: &Settings) -> f32 {
    const LIGHT_PER_SQUARED_HEIGHT: f32 = 0.06;
    let width = settings.sprite_px as f32;
    let kernel = |pixel: u32| (1.0 - ((2 * pixel + 1) as f32 / width - 1.0).powi(2)).powi(2);
    let area = (0..settings.sprite_px).map(kernel).sum::<f32>().powi(2);
    let gain = LIGHT_PER_SQUARED_HEIGHT * (settings.size[1] as f32).powi(2) / (settings.particles as f32 * area);
    // Eight bits would round a fainter sprite away.
    gain.clamp(if settings.hdr { 0.0 } else { 0.002 }, 0.5)
}
