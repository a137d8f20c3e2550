//! Asks RenderDoc for a capture, if the program was started from it.

use renderdoc::{RenderDoc, V112};

/// RenderDoc, where it has been loaded into the program.
pub struct Capturer(RenderDoc<V112>);

impl Capturer {
    pub fn attached() -> Option<Self> {
        RenderDoc::new().ok().map(Self)
    }

    /// Captures all that `frame` submits. Null pointers mean whichever device and window there are.
    pub fn capture<T>(&mut self, frame: impl FnOnce() -> T) -> T {
        let any = std::ptr::null::<std::ffi::c_void>();
        self.0.start_frame_capture(any, any);
        let outcome = frame();
        self.0.end_frame_capture(any, any);
        outcome
    }
}
