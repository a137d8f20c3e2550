//! Adds up the frame's layers, and maps them to the display.

use super::frame::{Frame, LDR};
use super::handles::Image;
use crate::gpu::memory::is_srgb;
use crate::gpu::work::{Raster, Work};
use crate::sync::usage::{Load, ShaderStage};

/// The images that add up to the picture.
pub struct Layers {
    pub scene: Image,
    pub bloom: Option<Image>,
    pub backdrop: Option<Image>,
    pub haze: Option<Image>,
    /// Where the rest of the frame avoids the rasterizer, so does this pass.
    pub in_compute: bool,
}

pub fn declare(frame: &mut Frame, layers: Option<Layers>, target: Image) {
    let Some(layers) = layers else {
        let raster = Raster::triangles("full_screen.vert", "show.frag");
        frame.pass("blank", Work::Draw { raster, vertices: Some([0, 0]) }).uses(target.color_attachment(Load::Clear));
        return;
    };
    let target_encodes = u32::from(is_srgb(frame.declared(target).description.shape.format()));
    // Shaders cannot store to a swapchain image everywhere, so there the picture takes one more step.
    let picture = (layers.in_compute && frame.declared(target).is_swapchain()).then(|| frame.image("mapped", LDR));
    let (pass, stage) = if layers.in_compute {
        let pass = frame.per_pixel("tonemap", "tonemap.comp", frame.settings.size);
        let stage = ShaderStage::Compute;
        (pass.binds("TARGET", picture.unwrap_or(target).storage_write(stage)), stage)
    } else {
        let pass = frame.full_screen("tonemap", "tonemap.frag").uses(target.color_attachment(Load::Overwrite));
        (pass.define("TARGET_ENCODES", target_encodes), ShaderStage::Fragment)
    };
    pass.binds("SCENE", layers.scene.sampled(stage))
        .binds_if("BLOOM", layers.bloom.map(|it| it.sampled(stage)))
        .binds_if("BACKDROP", layers.backdrop.map(|it| it.sampled(stage)))
        .binds_if("HAZE", layers.haze.map(|it| it.sampled(stage)));
    if let Some(picture) = picture {
        (frame.full_screen("show", "show.frag"))
            .uses(target.color_attachment(Load::Overwrite))
            .binds("PICTURE", picture.sampled(ShaderStage::Fragment))
            .define("TARGET_ENCODES", target_encodes);
    }
}
