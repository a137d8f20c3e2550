//! A nebula, drawn into a target of its own: raster work that depends on nothing, for other work to overlap.

use super::frame::{Frame, HDR};
use super::handles::Image;
use crate::sync::usage::Load;

pub fn declare(frame: &mut Frame) -> Option<Image> {
    let layers = Some(frame.settings.backdrop).filter(|&layers| layers > 0)?;
    let sky = frame.image("sky", HDR);
    frame.full_screen("backdrop", "backdrop.frag").uses(sky.color_attachment(Load::Overwrite)).arguments(&[layers]);
    Some(sky)
}
