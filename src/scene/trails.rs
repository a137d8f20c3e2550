//! Blends the particles with a history image, which has to survive from one frame to the next.

use super::frame::{Frame, HDR};
use crate::sync::plan::Region;
use crate::sync::usage::{Load, ShaderStage::Fragment, Usage};

pub fn declare(frame: &mut Frame, particles: Region) -> Region {
    if !frame.settings.trails {
        return particles;
    }
    let history = frame.image("history", HDR);
    (frame.full_screen("trails", "trails.frag"))
        .uses(history, Usage::Color(Load::Overwrite))
        .binds("PARTICLES", particles, Usage::Sampled(Fragment))
        .binds("HISTORY", history.ago(1), Usage::Sampled(Fragment));
    history
}
