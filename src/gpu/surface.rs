//! A window's surface.

use super::adapter::Adapter;
use super::failure::During;
use super::instance::Instance;
use crate::error::{Error, Result};
use crate::sync::strategy::GRAPHICS;
use ash::{khr, vk};
use std::sync::Arc;
use winit::raw_window_handle::{HasDisplayHandle, HasWindowHandle};
use winit::window::Window;

/// A `VkSurfaceKHR`, which keeps its window and its instance alive.
pub struct Surface {
    pub(super) raw: vk::SurfaceKHR,
    pub(super) calls: khr::surface::Instance,
    instance: Arc<Instance>,
    pub(super) window: Arc<Window>,
}

impl Surface {
    pub fn new(instance: &Arc<Instance>, window: &Arc<Window>) -> Result<Arc<Self>> {
        let no_handle = |cause| Error::Machine(format!("the window has no handle: {cause}"));
        let (display, handle) =
            (window.display_handle().map_err(no_handle)?, window.window_handle().map_err(no_handle)?);
        // SAFETY: the surface keeps both the instance and the window alive.
        let raw = unsafe {
            ash_window::create_surface(&instance.entry, &instance.raw, display.as_raw(), handle.as_raw(), None)
        };
        Ok(Arc::new(Self {
            raw: raw.during("creating the window's surface")?,
            calls: khr::surface::Instance::new(&instance.entry, &instance.raw),
            instance: instance.clone(),
            window: window.clone(),
        }))
    }

    pub fn suits(&self, adapter: &Adapter) -> bool {
        if !adapter.is_usable_with(&self.instance) {
            return false;
        }
        let family = adapter.capabilities.queues[GRAPHICS].family;
        // SAFETY: a query about a live surface and a family of the device.
        unsafe { self.calls.get_physical_device_surface_support(adapter.raw, family, self.raw) }.unwrap_or(false)
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        // SAFETY: swapchains hold their surface, so none is left.
        unsafe { self.calls.destroy_surface(self.raw, None) }
    }
}
