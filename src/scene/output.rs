//! Where a frame goes: to a window or an image, with or without the panel, and perhaps back to the host.

use super::frame::{Frame, LDR, Origin, Pixels};
use super::handles::Image;
use crate::gpu::memory::{Format, ImageShape, MemoryLocation};
use crate::gpu::work::Work;
use crate::sync::plan::ResourceLabel;
use crate::sync::usage::{Load, ShaderStage::Fragment, Usage};

/// The image that stands in for the swapchain when there is no window.
pub const PICTURE: &str = "picture";
pub const READ_BACK: &str = "host copy";

/// What is wanted of a frame besides its scene.
#[derive(Clone, Default, PartialEq)]
pub struct Output {
    /// The swapchain's format, if the frame is presented.
    pub window: Option<Format>,
    /// The panel's font atlas, if the panel is drawn.
    pub atlas: Option<Pixels>,
    pub hash_state: bool,
    /// The picture or a buffer, to be copied to the host.
    pub read_back: Option<&'static str>,
}

pub fn target(frame: &mut Frame, output: &Output) -> Image {
    let Some(format) = output.window else { return frame.image(PICTURE, LDR) };
    let swapchain = frame.image("swapchain", format);
    frame.declared(swapchain).origin = Origin::Swapchain;
    swapchain
}

pub fn panel(frame: &mut Frame, output: &Output, target: Image) {
    let Some(pixels) = &output.atlas else { return };
    let shape = ImageShape::plain(pixels.0.size.map(|side| side as u32), Format::R8G8B8A8_SRGB);
    let atlas = frame.shaped_image("font atlas", shape);
    frame.declared(atlas).origin = Origin::Pixels(pixels.clone());
    let pass = frame.pass("ui", Work::Overlay).uses(target.color_attachment(Load::Keep));
    pass.binds("ATLAS", atlas.sampled(Fragment)).job().task.needs_dynamic_rendering = true;
}

pub fn read_back(frame: &mut Frame, output: &Output) {
    let Some(wanted) = output.read_back.map(ResourceLabel::from) else { return };
    let Some(index) = frame.resources.position(|declared| declared.key == wanted.key) else { return };
    let size = frame.resources[index].description.shape.least_bytes();
    let (source, copy) = (frame.whole(index), frame.buffer_in(MemoryLocation::Host, READ_BACK, size));
    (frame.pass("copy to host", Work::Copy))
        .uses(source.copy_source())
        .uses(copy.copy_destination())
        .writes_for_host(Usage::CopyDestination.scope())
        .once();
}
