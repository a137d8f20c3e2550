//! A window's swapchain. Going out of date, shrinking to nothing and being hidden are all routine.

use super::device::Device;
use super::failure::During;
use super::memory::{Format, ImageShape, create_view};
use super::owned::Owned;
use super::surface::Surface;
use crate::error::{Error, Result};
use crate::sync::masks::Aspects;
use crate::sync::plan::Range;
use crate::sync::strategy::{GRAPHICS, MAX_FRAMES_IN_FLIGHT};
use ash::vk;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// A hidden window may never give up an image, and must stay closable.
const ACQUIRE_TIMEOUT_NS: u64 = 100_000_000;
/// In order of preference. The panel's colours are already encoded, so UNORM spares them a conversion.
const FORMATS: [Format; 6] = [
    Format::B8G8R8A8_UNORM,
    Format::R8G8B8A8_UNORM,
    Format::B8G8R8A8_SRGB,
    Format::R8G8B8A8_SRGB,
    Format::A2B10G10R10_UNORM_PACK32,
    Format::A2R10G10B10_UNORM_PACK32,
];

/// A window's swapchain, which is remade whenever it goes out of date.
pub struct Swapchain {
    device: Arc<Device>,
    surface: Arc<Surface>,
    pub format: Format,
    chain: Option<Arc<Chain>>,
    /// Absent once the chain is out of date.
    made_for: Option<Wanted>,
    acquisitions: usize,
    /// Whether the last frame was told that the swapchain is suboptimal.
    was_suboptimal: bool,
}

#[derive(Clone, Copy, PartialEq)]
struct Wanted {
    window_size: [u32; 2],
    vsync: bool,
}

/// The fields drop in this order: what depends on the swapchain, the swapchain, its surface.
struct Chain {
    size: [u32; 2],
    format: Format,
    images: Vec<(vk::Image, Owned<vk::ImageView>)>,
    /// One more than the frames in flight, since an image is acquired before the host waits for an old frame.
    acquired: Vec<Arc<AcquireSemaphore>>,
    /// One for each image: only acquiring an image again proves that its present has stopped waiting.
    drawn: Vec<Owned<vk::Semaphore>>,
    raw: Owned<vk::SwapchainKHR>,
    surface: Arc<Surface>,
    device: Arc<Device>,
}

/// An image holds its semaphore, and a frame holds its image until it is complete.
struct AcquireSemaphore {
    raw: Owned<vk::Semaphore>,
    /// An acquisition has signalled it, and no frame that waits for it has been submitted.
    is_pending: AtomicBool,
}

/// An acquired image. It must be drawn to and presented.
#[derive(Clone)]
pub struct SwapchainImage {
    chain: Arc<Chain>,
    index: usize,
    acquired: Arc<AcquireSemaphore>,
    suboptimal: bool,
    /// A frame that draws to it has been submitted, and no present has followed. Its clones share this.
    is_drawn: Arc<AtomicBool>,
}

impl Swapchain {
    pub fn new(device: &Arc<Device>, surface: &Arc<Surface>, vsync: bool) -> Result<Self> {
        assert!(surface.suits(&device.adapter), "the device cannot present to this surface");
        // SAFETY: a query about a live surface.
        let offered = unsafe { surface.calls.get_physical_device_surface_formats(device.adapter.raw, surface.raw) };
        let offered = offered.during("listing the window's formats")?;
        let is_offered = |&format: &Format| {
            offered.contains(&vk::SurfaceFormatKHR { format, color_space: vk::ColorSpaceKHR::SRGB_NONLINEAR })
        };
        let format = FORMATS.into_iter().find(is_offered);
        let format =
            format.ok_or_else(|| Error::Machine(format!("the window offers no usable format: {offered:?}")))?;
        let (device, surface) = (device.clone(), surface.clone());
        let mut swapchain =
            Self { device, surface, format, chain: None, made_for: None, acquisitions: 0, was_suboptimal: false };
        swapchain.refresh(vsync)?;
        Ok(swapchain)
    }

    /// Brings the swapchain up to date with the window. Returns its size, or nothing while the window has none.
    pub fn refresh(&mut self, vsync: bool) -> Result<Option<[u32; 2]>> {
        let wanted = Wanted { window_size: self.surface.window.inner_size().into(), vsync };
        if self.made_for != Some(wanted) {
            self.made_for = None;
            let Some(chain) = self.create(wanted)? else { return Ok(None) };
            (self.chain, self.made_for) = (Some(Arc::new(chain)), Some(wanted));
        }
        Ok(self.chain.as_ref().map(|chain| chain.size))
    }

    /// Gives nothing if this frame is to be skipped.
    pub fn acquire(&mut self) -> Result<Option<SwapchainImage>> {
        let Some(chain) = self.chain.clone().filter(|_| self.made_for.is_some()) else { return Ok(None) };
        let acquired = chain.acquired[self.acquisitions % chain.acquired.len()].clone();
        // The chain and this function hold it, and so does any image that is still in use.
        if Arc::strong_count(&acquired) > 2 || acquired.is_pending.load(Ordering::Acquire) {
            self.made_for = None;
            return Ok(None);
        }
        // SAFETY: the frame that last waited for this semaphore is complete.
        let result = unsafe {
            self.device.swapchains.acquire_next_image(*chain.raw, ACQUIRE_TIMEOUT_NS, *acquired.raw, vk::Fence::null())
        };
        if matches!(result, Err(vk::Result::TIMEOUT | vk::Result::NOT_READY)) {
            return Ok(None);
        }
        let Some((index, suboptimal)) = self.unless_out_of_date(result, "acquiring an image")? else { return Ok(None) };
        self.acquisitions += 1;
        acquired.is_pending.store(true, Ordering::Release);
        Ok(Some(SwapchainImage { chain, index: index as usize, acquired, suboptimal, is_drawn: Arc::default() }))
    }

    /// # Panics
    /// If the image is another window's, no frame has drawn to it, or it has been presented already.
    pub fn present(&mut self, image: SwapchainImage) -> Result<()> {
        assert!(Arc::ptr_eq(&image.chain.surface, &self.surface), "the image is another window's");
        assert!(
            image.is_drawn.swap(false, Ordering::AcqRel),
            "nothing signals the semaphore that the present waits for"
        );
        let (drawn, chains, indices) = ([image.drawn()], [*image.chain.raw], [image.index as u32]);
        let info = vk::PresentInfoKHR::default().wait_semaphores(&drawn).swapchains(&chains).image_indices(&indices);
        // On Wayland this holds the next redraw back until the compositor wants a frame, which is vsync by another name.
        if self.made_for.is_some_and(|wanted| wanted.vsync) {
            self.surface.window.pre_present_notify();
        }
        // SAFETY: the queue is locked for the call, and the frame that signals the semaphore has been submitted.
        let result = unsafe { self.device.swapchains.queue_present(self.device.queues()[GRAPHICS], &info) };
        let suboptimal = self.unless_out_of_date(result, "presenting")? == Some(true) || image.suboptimal;
        // Some windows find every swapchain suboptimal, and a new one each frame would only stall the GPU.
        if suboptimal && !self.was_suboptimal {
            self.made_for = None;
        }
        self.was_suboptimal = suboptimal;
        Ok(())
    }

    fn unless_out_of_date<T>(&mut self, result: ash::prelude::VkResult<T>, activity: &str) -> Result<Option<T>> {
        if matches!(result, Err(vk::Result::ERROR_OUT_OF_DATE_KHR)) {
            self.made_for = None;
            return Ok(None);
        }
        result.during(activity).map(Some)
    }

    fn create(&mut self, Wanted { window_size, vsync }: Wanted) -> Result<Option<Chain>> {
        let (device, surface) = (&self.device, &self.surface);
        // SAFETY: queries about a live surface.
        let (limits, modes) = unsafe {
            (
                surface.calls.get_physical_device_surface_capabilities(device.adapter.raw, surface.raw),
                surface.calls.get_physical_device_surface_present_modes(device.adapter.raw, surface.raw),
            )
        };
        let (limits, modes) = (limits.during("asking the window's size")?, modes.during("listing present modes")?);
        // Where the surface has a size of its own, the limits are that size. On Wayland it has none.
        let (least, most) = (limits.min_image_extent, limits.max_image_extent);
        let size = [window_size[0].max(least.width).min(most.width), window_size[1].max(least.height).min(most.height)];
        if [window_size, size, [limits.current_extent.width, limits.current_extent.height]].as_flattened().contains(&0)
        {
            return Ok(None);
        }
        let free_running = [vk::PresentModeKHR::IMMEDIATE, vk::PresentModeKHR::MAILBOX];
        let mode = free_running.into_iter().find(|mode| !vsync && modes.contains(mode));
        let most_images = if limits.max_image_count == 0 { u32::MAX } else { limits.max_image_count };
        let first_alpha = 1 << limits.supported_composite_alpha.as_raw().trailing_zeros();
        // Nothing else tells when the old swapchain's presents have let go of their semaphores.
        let old = self.chain.take();
        if old.is_some() {
            device.wait_idle()?;
        }
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface.raw)
            .min_image_count((limits.min_image_count + 1).min(most_images))
            .image_format(self.format)
            .image_extent(vk::Extent2D { width: size[0], height: size[1] })
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::COLOR_ATTACHMENT)
            .pre_transform(limits.current_transform)
            .composite_alpha(vk::CompositeAlphaFlagsKHR::from_raw(first_alpha))
            .present_mode(mode.unwrap_or(vk::PresentModeKHR::FIFO))
            .clipped(true)
            .old_swapchain(old.as_ref().map(|chain| *chain.raw).unwrap_or_default());
        // SAFETY: every parameter is within what the surface has just reported.
        let raw = unsafe { device.own("the swapchain", device.swapchains.create_swapchain(&info, None)) }?;
        Chain::new(device, surface, raw, size, self.format).map(Some)
    }
}

impl Drop for Swapchain {
    fn drop(&mut self) {
        // Presents may still be waiting for their semaphores.
        let _ = self.device.wait_idle();
    }
}

impl Chain {
    fn new(
        device: &Arc<Device>,
        surface: &Arc<Surface>,
        raw: Owned<vk::SwapchainKHR>,
        size: [u32; 2],
        format: Format,
    ) -> Result<Self> {
        // SAFETY: a query about a live swapchain.
        let images = unsafe { device.swapchains.get_swapchain_images(*raw) }.during("listing swapchain images")?;
        let semaphores = |name: &str, count: usize| {
            // SAFETY: a call with no preconditions.
            let create =
                |name: String| unsafe { device.own(&name, device.raw.create_semaphore(&Default::default(), None)) };
            (0..count).map(|number| create(format!("{name} #{number}"))).collect::<Result<Vec<_>>>()
        };
        let whole = Range::Image { base_mip: 0, mip_count: 1, base_layer: 0, layer_count: 1, aspects: Aspects::COLOR };
        let with_view = |(number, &image)| {
            let name = format!("swapchain #{number}");
            // SAFETY: the image is the swapchain's.
            unsafe { device.name(image, &name) };
            // SAFETY: the image is the swapchain's, in its format, and the chain drops its views first.
            Ok((image, unsafe { create_view(device, &name, image, format, whole) }?))
        };
        Ok(Self {
            size,
            format,
            acquired: semaphores("image acquired", MAX_FRAMES_IN_FLIGHT as usize + 1)?
                .into_iter()
                .map(|raw| Arc::new(AcquireSemaphore { raw, is_pending: false.into() }))
                .collect(),
            drawn: semaphores("image drawn", images.len())?,
            images: images.iter().enumerate().map(with_view).collect::<Result<_>>()?,
            raw,
            surface: surface.clone(),
            device: device.clone(),
        })
    }
}

impl SwapchainImage {
    pub fn shape(&self) -> ImageShape {
        let Chain { size, format, .. } = *self.chain;
        ImageShape { usage: vk::ImageUsageFlags::COLOR_ATTACHMENT, ..ImageShape::plain(size, format) }
    }

    pub(super) fn image(&self) -> vk::Image {
        self.chain.images[self.index].0
    }

    pub(super) fn view(&self) -> vk::ImageView {
        *self.chain.images[self.index].1
    }

    pub(super) fn acquired(&self) -> vk::Semaphore {
        *self.acquired.raw
    }

    /// Whether it is this device's, and no frame has drawn to it yet.
    pub(super) fn can_be_drawn_on(&self, device: &Arc<Device>) -> bool {
        Arc::ptr_eq(&self.chain.device, device) && self.acquired.is_pending.load(Ordering::Acquire)
    }

    /// Allows the present, once the signal of [`Self::drawn`] has been submitted.
    pub(super) fn mark_drawn(&self) {
        self.acquired.is_pending.store(false, Ordering::Release);
        self.is_drawn.store(true, Ordering::Release);
    }

    pub(super) fn drawn(&self) -> vk::Semaphore {
        *self.chain.drawn[self.index]
    }
}
