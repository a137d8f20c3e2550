//! What a caller gives the executor for one frame.

use crate::gpu::overlay::Overlay;
use crate::gpu::swapchain::SwapchainImage;
use crate::gpu::work::Constants;
use crate::sync::plan::PassKey;
use std::collections::HashSet;

/// All that differs from one frame of a program to the next.
pub struct FrameInput<'a> {
    /// Counts the executor's frames from 1. It labels the frame, and picks the resources' copies.
    pub number: u64,
    pub constants: Constants,
    /// The passes that get `Constants::FRESH`.
    pub fresh: &'a HashSet<PassKey>,
    pub timestamps: Timestamps,
    pub swapchain_image: Option<&'a SwapchainImage>,
    pub overlay: Option<&'a mut Overlay>,
    /// Tell capture tools where the frame ends, which otherwise they learn from its present.
    pub delimit: bool,
}

/// What a frame puts timestamps around.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Timestamps {
    None,
    Submits,
    /// A config's copy passes have no shader to read the clock.
    SubmitsAndCopies,
    SubmitsAndPasses,
}
