//! Derives from the declared passes all that no pass should have to say.

use super::frame::{DeclaredResource, Frame};
use super::placement;
use crate::error::{Error, Result};
use crate::gpu::memory::{MemoryLocation, Shape, image_usage};
use crate::gpu::work::{Fill, Work};
use crate::settings::{ClearMethod, Timing};
use crate::sync::graph::Task;
use crate::sync::masks::{Scope, Stages};
use crate::sync::plan::{Key, Range, Region};
use crate::sync::usage::{Load, ShaderStage, Usage};
use std::collections::HashSet;

pub fn finish(mut frame: Frame) -> Result<Frame> {
    if frame.settings.clear == ClearMethod::Command {
        clear_by_commands(&mut frame);
    }
    placement::place_passes(&mut frame);
    describe_resources(&mut frame);
    placement::share_resources(&mut frame);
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
    let declared_twice = |kind: &str, name: &str| {
        Err(format!("the {kind} `{name}` is declared twice; give each a name of its own, or use `numbered`"))
    };
    let (mut resources, mut passes) = (HashSet::new(), HashSet::new());
    for DeclaredResource { key, description, .. } in &frame.resources {
        let ([width, height], name) = (frame.settings.size, &description.name);
        if !resources.insert(key) {
            return declared_twice("resource", name);
        }
        // The lab's own shaders reach all of a buffer, and a config's only as much as they can bind.
        let is_the_labs = matches!(key.0.root(), Key::Lab(_));
        let is_out_of_reach = matches!(description.shape,
            Shape::Buffer { size, location: MemoryLocation::Device } if size > frame.device.max_storage_bytes);
        if !description.shape.fits(&frame.device) || (is_the_labs && is_out_of_reach) {
            return Err(match is_the_labs {
                true => format!("size={width}x{height} makes `{name}` larger than this device allows"),
                false => format!("`{name}` is larger than this device allows, in a frame of size={width}x{height}"),
            });
        }
    }
    for Task { label, uses, .. } in frame.jobs.iter().map(|job| &job.task) {
        if !passes.insert(&label.key) {
            return declared_twice("pass", &label.name);
        }
        if let Some((region, _)) = uses.iter().find(|(region, _)| !is_made_of_parts(frame, *region)) {
            let resource = &frame.resources[region.resource].description.name;
            return Err(format!("`{}` uses a part, a mip or a layer that `{resource}` does not have", label.name));
        }
    }
    Ok(())
}

/// The planner would take a write to less than a buffer's part for one that overwrites all of the part.
fn is_made_of_parts(frame: &Frame, region: Region) -> bool {
    let whole = frame.region(region.resource).range;
    let is_aligned = match (region.range, whole) {
        (Range::Bytes { offset, size }, Range::Bytes { size: all, .. }) => {
            let part = all.checked_div(frame.resources[region.resource].parts.into()).unwrap_or(0);
            [offset, size, all].iter().all(|bytes| bytes.is_multiple_of(part))
        }
        _ => true,
    };
    is_aligned && whole.contains(region.range)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::info::Capabilities;
    use crate::scene::frame::{HDR, numbered};
    use crate::settings::Settings;
    use crate::sync::plan::ResourceLabel;
    use crate::sync::strategy::QueueLayout;

    #[test]
    fn a_key_that_is_declared_twice_or_a_part_that_is_not_there_is_refused() {
        let refusal = |declare: fn(&mut Frame)| {
            let mut frame = Frame::new(&Settings::default(), &Capabilities::imagined(QueueLayout::Split));
            let data = frame.buffer("data", 64);
            frame.declared(data).parts = 2;
            frame.pass("fill", Work::Clear(Fill::Blank)).uses(data.part(1, 32).cleared());
            declare(&mut frame);
            finish(frame).err().map(|refusal| refusal.to_string()).unwrap_or_default()
        };
        assert_eq!(refusal(|frame| _ = frame.image(numbered("data", 1), HDR)), "");
        assert_eq!(refusal(|frame| _ = frame.image(ResourceLabel::of_config("data"), HDR)), "");
        assert!(refusal(|frame| _ = frame.image("data", HDR)).contains("resource `data` is declared twice"));
        assert!(refusal(|frame| _ = frame.pass("fill", Work::Copy)).contains("pass `fill` is declared twice"));
        assert!(refusal(|frame| frame.resources[0].parts = 1).contains("`data` does not have"));
        let second_mip = |frame: &mut Frame| {
            let image = frame.image("image", HDR);
            frame.pass("clear", Work::Clear(Fill::Blank)).uses(image.mip(1).cleared());
        };
        assert!(refusal(second_mip).contains("`image` does not have"));
    }
}
