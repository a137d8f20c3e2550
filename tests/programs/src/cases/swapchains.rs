//! Acquiring and presenting.

use crate::{expectation::*, program::Program, toolkit::*};

/// More than the swapchain has images, so that each comes round again.
const FRAMES: u32 = 8;

pub fn programs() -> Vec<Program> {
    let still_shown = || certain(WRITE_AFTER_READ, "backbuffer");
    vec![
        program!(acquire_stage).wrong(still_shown()).both(total("frames", FRAMES)),
        program!(acquire_with_fence).wrong(still_shown()).breaks("MissingAcquireWait"),
        program!(present_layout).wrong(certain(LAYOUT, "backbuffer")).breaks("01430"),
        program!(present_without_wait).wrong(certain(READ_AFTER_WRITE, "backbuffer")),
        program!(present_semaphore_reused).wrong(possible(INVALID, "shared|backbuffer")).breaks("03868"),
        program!(render_pass_to_swapchain).wrong(still_shown()),
        program!(surface_only_asked_about).wrong(certain(READ_AFTER_WRITE, "counts")).both(total("frames", FRAMES)),
        program!(recreated_swapchain)
            .wrong(certain(LAYOUT, "backbuffer"))
            .both(total("frames", 3 * FRAMES))
            .breaks("09600"),
    ]
}

/// Its first barrier chains to a wait at the CLEAR stage.
unsafe fn clear(gpu: &Gpu, frame: Frame, last_layout: Layout) -> Batch<'_> {
    let target = frame.image.in_layout(Layout::TRANSFER_DST_OPTIMAL);
    gpu.record(GRAPHICS, |cmd| {
        cmd.barrier(frame.image.barrier(CLEAR_WRITE.stages(), CLEAR_WRITE).to_layout(target.layout));
        cmd.clear("clear", target);
        if last_layout != target.layout {
            cmd.barrier(target.barrier(CLEAR_WRITE, NOTHING).to_layout(last_layout));
        }
    })
}

unsafe fn each_frame(gpu: &Gpu, draw: impl Fn(Frame) -> Option<Point>) {
    let window = Window::new(gpu);
    for _ in 0..FRAMES {
        let frame = window.acquire();
        window.present(frame, draw(frame));
    }
}

/// A compute program that could present, and never does. Its waits end its frames once the surface is gone.
unsafe fn surface_only_asked_about(gpu: &Gpu, right: bool) {
    let (counts, (surfaces, surface)) = (gpu.buffer("counts"), gpu.surface());
    surfaces.get_physical_device_surface_support(gpu.physical, GRAPHICS, surface).unwrap();
    gpu.run(|cmd| cmd.fill("load", counts));
    gpu.device.device_wait_idle().unwrap();
    surfaces.destroy_surface(surface, None);
    for _ in 0..FRAMES {
        gpu.run(|cmd| {
            cmd.write("count", counts);
            if right {
                cmd.barrier(counts.barrier(COMPUTE_WRITE, COMPUTE_READ));
            }
            cmd.read("sum", counts);
        });
        gpu.device.device_wait_idle().unwrap();
    }
}

unsafe fn acquire_stage(gpu: &Gpu, right: bool) {
    let stage = if right { Stage::CLEAR } else { Stage::COLOR_ATTACHMENT_OUTPUT };
    each_frame(gpu, |frame| {
        clear(gpu, frame, Layout::PRESENT_SRC_KHR).wait(frame.acquired, stage).signal(frame.rendered).submit();
        Some(frame.rendered)
    });
}

unsafe fn acquire_with_fence(gpu: &Gpu, right: bool) {
    let window = Window::new(gpu);
    for _ in 0..FRAMES {
        let (acquired, rendered) = (gpu.fence("acquired"), gpu.binary("rendered"));
        let frame = window.acquire_with_fence(acquired);
        if right {
            gpu.wait_for_fence(acquired);
        }
        let ready = frame.image.barrier(NOTHING, NOTHING).to_layout(Layout::PRESENT_SRC_KHR);
        gpu.record(GRAPHICS, |cmd| cmd.barrier(ready)).signal(rendered).submit();
        window.present(frame, Some(rendered));
        gpu.wait_for_fence(acquired);
    }
}

unsafe fn present_layout(gpu: &Gpu, right: bool) {
    let layout = if right { Layout::PRESENT_SRC_KHR } else { Layout::TRANSFER_DST_OPTIMAL };
    each_frame(gpu, |frame| {
        clear(gpu, frame, layout).wait(frame.acquired, Stage::CLEAR).signal(frame.rendered).submit();
        Some(frame.rendered)
    });
}

unsafe fn present_without_wait(gpu: &Gpu, right: bool) {
    each_frame(gpu, |frame| {
        let batch = clear(gpu, frame, Layout::PRESENT_SRC_KHR).wait(frame.acquired, Stage::CLEAR);
        if right { batch.signal(frame.rendered) } else { batch }.submit();
        right.then_some(frame.rendered)
    });
}

/// Only acquiring the same image again shows that a present has finished with its semaphore. Holding two images makes
/// sure that they differ.
unsafe fn present_semaphore_reused(gpu: &Gpu, right: bool) {
    let (window, shared) = (Window::new(gpu), gpu.binary("shared"));
    for frame in [window.acquire(), window.acquire()] {
        let rendered = if right { frame.rendered } else { shared };
        clear(gpu, frame, Layout::PRESENT_SRC_KHR).wait(frame.acquired, Stage::CLEAR).signal(rendered).submit();
        window.present(frame, Some(rendered));
    }
}

/// The implicit dependency starts at TOP_OF_PIPE, so it lets the transition run before the acquire's wait.
unsafe fn render_pass_to_swapchain(gpu: &Gpu, right: bool) {
    let after_acquire = [(EXTERNAL, COLOR_WRITE.stages(), 0, COLOR_WRITE)];
    let dependencies = if right { &after_acquire[..] } else { &[] };
    each_frame(gpu, |frame| {
        let (layout, final_layout) = (Layout::COLOR_ATTACHMENT_OPTIMAL, Layout::PRESENT_SRC_KHR);
        let attachments = &[Attachment { layout, final_layout, ..frame.image.into() }];
        let pass = RenderPass { attachments, subpasses: ONE_SUBPASS, dependencies, ..Default::default() };
        let batch = gpu.record(GRAPHICS, |cmd| {
            cmd.render_pass("scene", pass, |subpass| cmd.draw(Graphics { subpass, ..TRIANGLE }, &[]))
        });
        batch.wait(frame.acquired, Stage::COLOR_ATTACHMENT_OUTPUT).signal(frame.rendered).legacy_submit();
        Some(frame.rendered)
    });
}

/// The wrong form takes the last swapchain's images to be as it left those before, whose handles they may have.
unsafe fn recreated_swapchain(gpu: &Gpu, right: bool) {
    let mut window = Window::new(gpu);
    for index in 0..3 * FRAMES {
        if index > 0 && index % FRAMES == 0 {
            window = window.recreate();
        }
        let mut frame = window.acquire();
        if !right && index == 2 * FRAMES {
            frame.image.layout = Layout::PRESENT_SRC_KHR;
        }
        clear(gpu, frame, Layout::PRESENT_SRC_KHR).wait(frame.acquired, Stage::CLEAR).signal(frame.rendered).submit();
        window.present(frame, Some(frame.rendered));
    }
}
