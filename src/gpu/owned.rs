//! Vulkan handles that have a name and destroy themselves.

use super::device::Device;
use super::failure::During;
use crate::error::Result;
use ash::{prelude::VkResult, vk};
use std::{ops::Deref, sync::Arc};

/// A kind of handle that a device destroys.
pub(super) trait Destroy: vk::Handle + Copy {
    /// # Safety
    /// The handle must belong to `device`, and nothing may use it now or later.
    unsafe fn destroy(self, device: &Device);
}

macro_rules! destroyed_by {
    ($($handle:ident => $table:ident.$function:ident,)*) => {$(
        impl Destroy for vk::$handle {
            unsafe fn destroy(self, device: &Device) {
                // SAFETY: the caller's promise is all that the call needs.
                unsafe { device.$table.$function(self, None) }
            }
        }
    )*};
}

destroyed_by! {
    Buffer => raw.destroy_buffer,
    CommandPool => raw.destroy_command_pool,
    DescriptorPool => raw.destroy_descriptor_pool,
    DescriptorSetLayout => raw.destroy_descriptor_set_layout,
    Event => raw.destroy_event,
    Framebuffer => raw.destroy_framebuffer,
    Image => raw.destroy_image,
    ImageView => raw.destroy_image_view,
    Pipeline => raw.destroy_pipeline,
    PipelineLayout => raw.destroy_pipeline_layout,
    QueryPool => raw.destroy_query_pool,
    RenderPass => raw.destroy_render_pass,
    Sampler => raw.destroy_sampler,
    Semaphore => raw.destroy_semaphore,
    ShaderModule => raw.destroy_shader_module,
    SwapchainKHR => swapchains.destroy_swapchain,
}

/// A handle that is destroyed when it is dropped, and keeps its device alive until then.
pub(super) struct Owned<T: Destroy> {
    handle: T,
    device: Arc<Device>,
}

impl Device {
    /// Names and takes over the result of one of this device's `create_*` calls.
    ///
    /// # Safety
    /// A handle in `created` must be this device's, and have no other owner.
    pub(super) unsafe fn own<T: Destroy>(self: &Arc<Self>, name: &str, created: VkResult<T>) -> Result<Owned<T>> {
        let handle = created.during(format_args!("creating {name}"))?;
        // SAFETY: the caller's promise.
        unsafe { self.name(handle, name) };
        Ok(Owned { handle, device: self.clone() })
    }
}

impl<T: Destroy> Deref for Owned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.handle
    }
}

impl<T: Destroy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: this is the only owner, and frames in flight keep their owners alive.
        unsafe { self.handle.destroy(&self.device) }
    }
}
