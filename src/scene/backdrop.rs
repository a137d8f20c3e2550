//! A nebula, drawn into a target of its own: raster work that depends on nothing, for other work to overlap.

use super::frame::{Frame, HDR};
use crate::sync::plan::Region;
use crate::sync::usage::{Load, Usage};

pub fn declare(frame: &mut Frame) -> Option<Region> {
    let layers = Some(frame.settings.backdrop).filter(|&layers| layers > 0)?;
    let sky = frame.image("sky", HDR);
    frame.full_screen("backdrop", "backdrop.frag").uses(sky, Usage::Color(Load::Overwrite)).arguments(&[layers]);
    Some(sky)
}
