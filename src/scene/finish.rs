//! Derives from the declared passes all that no pass should have to say.

use super::frame::Frame;
use crate::error::{Error, Result};
use crate::gpu::memory::{Shape, image_usage};
use crate::gpu::work::{Fill, Work};
use crate::settings::{ClearMethod, Timing};
use crate::sync::masks::{Scope, Stages};
use crate::sync::usage::{Load, ShaderStage, Usage};

pub fn finish(mut frame: Frame) -> Result<Frame> {
    if frame.settings.clear == ClearMethod::Command {
        clear_by_commands(&mut frame);
    }
    describe_resources(&mut frame);
    connect_instruments(&mut frame);
    verify(&frame).map_err(Error::Input)?;
    Ok(frame)
}

fn clear_by_commands(frame: &mut Frame) {
    for mut job in std::mem::take(&mut frame.jobs) {
        for (index, (region, usage)) in job.task.uses.iter_mut().enumerate() {
            let declared = &frame.resources[region.resource];
            // A swapchain's images are made for drawing only.
            if let (Usage::Color(load @ Load::Clear) | Usage::Depth(load @ Load::Clear), false) =
                (usage, declared.is_swapchain())
            {
                *load = Load::Keep;
                let name = format!("clear {} for {}", declared.description.name, job.task.label.name);
                frame
                    .pass(job.task.label.derive("clear", index, name), Work::Clear(Fill::Blank))
                    .uses((*region, Usage::Clear));
            }
        }
        frame.jobs.push(job);
    }
}

fn describe_resources(frame: &mut Frame) {
    for job in &frame.jobs {
        for &(region, usage) in &job.task.uses {
            let description = &mut frame.resources[region.resource].description;
            description.copies = description.copies.max(region.frames_ago + 1);
            let sharing = match &mut description.shape {
                Shape::Buffer { .. } => frame.settings.sharing,
                Shape::Image(image) => {
                    // Only the usages that it needs: STORAGE, for one, can cost an image its compression.
                    image.usage |= image_usage(usage);
                    frame.settings.image_sharing
                }
            };
            if frame.movable.contains(&job.task.label.key) {
                description.sharing = sharing;
            }
        }
    }
}

fn connect_instruments(frame: &mut Frame) {
    let tags = frame.settings.tags;
    let clock = frame.settings.timing == Timing::Passes && frame.device.can_clock_passes();
    if !tags && !clock {
        return;
    }
    for job in &mut frame.jobs {
        let stages = match job.work {
            Work::Dispatch { .. } | Work::PerPixel { .. } => Stages::COMPUTE_SHADER,
            Work::Draw { .. } if frame.device.raster_stores => Stages::VERTEX_SHADER | Stages::FRAGMENT_SHADER,
            _ => continue,
        };
        (job.instrumentation.tags, job.instrumentation.clock) = (tags, clock);
        job.task.writes_for_host = Scope { stages, ..Usage::StorageWrite(ShaderStage::Compute).scope() };
    }
}

fn verify(frame: &Frame) -> Result<(), String> {
    match frame.resources.iter().find(|declared| !declared.description.shape.fits(&frame.device)) {
        Some(declared) => {
            let ([width, height], name) = (frame.settings.size, &declared.description.name);
            Err(format!("size={width}x{height} makes `{name}` larger than this device allows"))
        }
        None => Ok(()),
    }
}
