//! Draws the particles in compute: one atomic add each, and then the sprite's kernel once over the sums.

use super::frame::{Frame, numbered};
use super::handles::Image;
use super::simulate::{Chunk, WORKGROUP};
use super::sprites;
use crate::gpu::info::DeviceKind;
use crate::gpu::work::{Fill, Work};
use crate::sync::usage::ShaderStage::Compute;

/// A counter for each of the palette's four colours.
const BYTES_PER_PIXEL: u64 = 16;
/// The pixels that one invocation spreads on a CPU.
const STRIP: [u32; 2] = [8, 68];

pub fn declare(frame: &mut Frame, chunks: &[Chunk]) -> Image {
    let [width, height] = frame.settings.size;
    let (sprite_px, gain) = (frame.settings.sprite_px, sprites::gain(&frame.settings));
    // One more pixel holds the frame tag.
    let sums = frame.buffer("splat sums", (u64::from(width) * u64::from(height) + 1) * BYTES_PER_PIXEL);
    frame.pass("clear sums", Work::Clear(Fill::Blank)).uses(sums.cleared());
    // A GPU's memory takes long to answer, so an invocation asks for several particles at once.
    let loads = if frame.device.kind == DeviceKind::Software { 1 } else { 4u32 };
    for (index, chunk) in chunks.iter().enumerate() {
        (frame.pass(numbered("particles", index), Work::Dispatch { shader: "splat.comp", groups: None }))
            .uses(chunk.arguments.indirect_arguments())
            .binds("ARGUMENTS", chunk.arguments.storage_read(Compute))
            .binds("RECORDS", chunk.records.storage_read(Compute))
            .binds("SUMS", sums.storage_read_write(Compute))
            .define("WORKGROUP", WORKGROUP)
            .define("LOADS", loads)
            .arguments(&[chunk.count, sprite_px]);
    }
    let target = frame.image("hdr", frame.light_format());
    let spread = match frame.device.kind {
        DeviceKind::Software => {
            let strips = [width.div_ceil(STRIP[0]), height.div_ceil(STRIP[1])];
            frame
                .per_pixel("spread", "spread_strips.comp", strips)
                .define("STRIP_WIDTH", STRIP[0])
                .define("STRIP_HEIGHT", STRIP[1])
        }
        _ => frame.per_pixel("spread", "spread.comp", [width, height]),
    };
    spread
        .binds("SUMS", sums.storage_read(Compute))
        .binds("TARGET", target.storage_write(Compute))
        .define("SPRITE_PX", sprite_px)
        .arguments(&[gain.to_bits()]);
    target
}
