//! Bloom: down one mip chain and up another, a dispatch for each mip.

use super::frame::{Frame, HDR};
use super::handles::Image;
use crate::gpu::memory::ImageShape;
use crate::settings::AsyncWork;
use crate::sync::usage::ShaderStage::Compute;

const MOST_MIPS: u32 = 6;

pub fn declare(frame: &mut Frame, scene: Image) -> Option<Image> {
    if !frame.settings.bloom {
        return None;
    }
    let chosen = frame.settings.async_work != AsyncWork::Particles;
    let size = frame.settings.size.map(|side| side.div_ceil(2).max(2));
    let mips = MOST_MIPS.min(size[0].max(size[1]).ilog2() + 1);
    let shape = ImageShape { mips, ..ImageShape::plain(size, HDR) };
    // With two chains each mip is written once a frame, so its tag tells whether that write has landed.
    let down = frame.shaped_image("bloom down", shape);
    let up = frame.shaped_image("bloom up", ImageShape { mips: mips - 1, ..shape });

    // A late bloom works on the last frame's image during this frame, so the simulation is never queued behind it.
    let mut source = scene.ago(frame.settings.post_latency);
    for mip in 0..mips {
        (frame.per_pixel(format!("downsample {mip}"), "downsample.comp", shape.mip_size(mip)))
            .binds("SOURCE", source.sampled(Compute))
            .binds("TARGET", down.mip(mip).storage_write(Compute))
            .movable(chosen);
        source = down.mip(mip);
    }
    for mip in (0..mips - 1).rev() {
        (frame.per_pixel(format!("upsample {mip}"), "upsample.comp", shape.mip_size(mip)))
            .binds("WIDER", source.sampled(Compute))
            .binds("SHARPER", down.mip(mip).sampled(Compute))
            .binds("TARGET", up.mip(mip).storage_write(Compute))
            .movable(chosen);
        source = up.mip(mip);
    }
    Some(source)
}
