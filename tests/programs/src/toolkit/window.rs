//! An X11 window and its swapchain.

use std::ffi::{c_char, c_int, c_uint, c_ulong};

use ash::{khr, vk};
use libloading::Library;

use super::{
    gpu::Gpu,
    resources::{Image, SIDE, WHOLE_AREA, image_info},
    submit::Point,
};

pub struct Window<'a> {
    gpu: &'a Gpu,
    functions: khr::swapchain::Device,
    surface: vk::SurfaceKHR,
    swapchain: vk::SwapchainKHR,
    images: Vec<(Image, Point)>,
}

/// An acquired image, whose layout is given as UNDEFINED.
#[derive(Clone, Copy)]
pub struct Frame {
    index: u32,
    pub image: Image,
    /// A new semaphore, which the acquire signals.
    pub acquired: Point,
    /// The image's own semaphore, for its present to wait for.
    pub rendered: Point,
}

/// The connection and the window last as long as the process.
unsafe fn open_window() -> vk::XlibSurfaceCreateInfoKHR<'static> {
    type Display = *mut vk::Display;
    type Create = extern "C" fn(Display, c_ulong, c_int, c_int, c_uint, c_uint, c_uint, c_ulong, c_ulong) -> c_ulong;
    let xlib = Box::leak(Box::new(Library::new("libX11.so.6").unwrap()));
    let display = xlib.get::<extern "C" fn(*const c_char) -> Display>(b"XOpenDisplay").unwrap()(std::ptr::null());
    assert!(!display.is_null(), "this program needs an X server");
    let root = xlib.get::<extern "C" fn(Display) -> c_ulong>(b"XDefaultRootWindow").unwrap()(display);
    let window = xlib.get::<Create>(b"XCreateSimpleWindow").unwrap()(display, root, 0, 0, SIDE, SIDE, 0, 0, 0);
    xlib.get::<extern "C" fn(Display, c_int) -> c_int>(b"XSync").unwrap()(display, 0);
    vk::XlibSurfaceCreateInfoKHR::default().dpy(display).window(window)
}

impl Gpu {
    /// The caller destroys it.
    pub unsafe fn surface(&self) -> (khr::surface::Instance, vk::SurfaceKHR) {
        let xlib = khr::xlib_surface::Instance::new(&self.entry, &self.instance);
        (
            khr::surface::Instance::new(&self.entry, &self.instance),
            xlib.create_xlib_surface(&open_window(), None).unwrap(),
        )
    }
}

impl<'a> Window<'a> {
    pub unsafe fn new(gpu: &'a Gpu) -> Self {
        let (surfaces, surface) = gpu.surface();
        gpu.on_drop(move |_| surfaces.destroy_surface(surface, None));
        Self::on(gpu, surface, vk::SwapchainKHR::null())
    }

    /// The old swapchain is retired by the new one, and then destroyed.
    pub unsafe fn recreate(self) -> Self {
        Self::on(self.gpu, self.surface, self.swapchain)
    }

    unsafe fn on(gpu: &'a Gpu, surface: vk::SurfaceKHR, old: vk::SwapchainKHR) -> Self {
        let surfaces = khr::surface::Instance::new(&gpu.entry, &gpu.instance);
        let capabilities = surfaces.get_physical_device_surface_capabilities(gpu.physical, surface).unwrap();
        let format = surfaces.get_physical_device_surface_formats(gpu.physical, surface).unwrap()[0].format;
        let usage = vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_DST;
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface)
            .old_swapchain(old)
            .min_image_count(capabilities.min_image_count + 1)
            .image_format(format)
            .image_extent(WHOLE_AREA.extent)
            .image_array_layers(1)
            .image_usage(usage)
            .pre_transform(capabilities.current_transform)
            .composite_alpha(vk::CompositeAlphaFlagsKHR::OPAQUE)
            .present_mode(vk::PresentModeKHR::FIFO);
        let functions = gpu.load(khr::swapchain::Device::new);
        let swapchain = functions.create_swapchain(&info, None).unwrap();
        let images = functions.get_swapchain_images(swapchain).unwrap().into_iter().map(|raw| {
            gpu.name(raw, "backbuffer");
            (gpu.wrap_image(raw, image_info(format).usage(usage)), gpu.binary("rendered"))
        });
        Self { gpu, images: images.collect(), functions, surface, swapchain }
    }

    pub unsafe fn acquire(&self) -> Frame {
        let acquired = self.gpu.binary("acquired");
        let (index, _) =
            self.functions.acquire_next_image(self.swapchain, u64::MAX, acquired.0, vk::Fence::null()).unwrap();
        let (image, rendered) = self.images[index as usize];
        Frame { index, image, acquired, rendered }
    }

    /// The acquire signals the fence, and `acquired` is null.
    pub unsafe fn acquire_with_fence(&self, fence: vk::Fence) -> Frame {
        let (index, _) =
            self.functions.acquire_next_image(self.swapchain, u64::MAX, vk::Semaphore::null(), fence).unwrap();
        let (image, rendered) = self.images[index as usize];
        Frame { index, image, acquired: Point::default(), rendered }
    }

    pub unsafe fn present(&self, frame: Frame, wait: Option<Point>) {
        let wait = wait.map(|(semaphore, _)| semaphore);
        let (swapchains, indices) = ([self.swapchain], [frame.index]);
        let info = vk::PresentInfoKHR::default()
            .wait_semaphores(wait.as_slice())
            .swapchains(&swapchains)
            .image_indices(&indices);
        self.functions.queue_present(self.gpu.queues[0], &info).unwrap();
    }
}

impl Drop for Window<'_> {
    fn drop(&mut self) {
        // SAFETY: the device is idle, so no work uses the images.
        unsafe {
            self.gpu.device.device_wait_idle().unwrap();
            self.functions.destroy_swapchain(self.swapchain, None);
        }
    }
}
