//! Blends the particles with a history image, which has to survive from one frame to the next.

use super::frame::{Frame, HDR};
use super::handles::Image;
use crate::sync::usage::{Load, ShaderStage::Fragment};

pub fn declare(frame: &mut Frame, particles: Image) -> Image {
    if !frame.settings.trails {
        return particles;
    }
    let history = frame.image("history", HDR);
    (frame.full_screen("trails", "trails.frag"))
        .uses(history.color_attachment(Load::Overwrite))
        .binds("PARTICLES", particles.sampled(Fragment))
        .binds("HISTORY", history.ago(1).sampled(Fragment));
    history
}
