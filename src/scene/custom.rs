//! A config file's own passes: real work of a chosen kind, which reads and writes tagged images.

#[cfg(test)]
mod tests;

use super::frame::{Frame, HDR};
use super::handles::Image;
use crate::gpu::info::DeviceKind;
use crate::gpu::work::{Raster, Work};
use crate::settings::custom::{Bound, CustomPass, PassKind, QueuePin};
use crate::sync::plan::{PassLabel, QueueId, ResourceLabel};
use crate::sync::strategy::{COMPUTE, GRAPHICS};
use crate::sync::usage::{Load, ShaderStage};
use std::collections::{HashMap, HashSet};

/// As in shaders/load.glsl, which says what a unit of work is for each bound.
const STRIPS: u32 = 64;
const TRIANGLES_PER_WORK: u32 = 64;
const THIN_GROUPS: u32 = 4;
/// Every device lets a shader sample this many images. A pass depends on any further ones without sampling them.
const MAX_SAMPLED: usize = 16;

/// The images that go by one name in the config: one for each instance of its most numerous writer.
#[derive(Default)]
struct NamedImages {
    all: Vec<Image>,
    /// How many of them, from the first, the passes so far have written in this frame.
    written: usize,
}

/// One of the passes that a `[[pass]]` table stands for.
struct PassInstance {
    label: PassLabel,
    reads: Vec<Image>,
    writes: Vec<Image>,
}

pub fn declare(frame: &mut Frame) {
    let passes = frame.settings.passes.clone();
    let mut images: HashMap<&str, NamedImages> = HashMap::new();
    for (pass, name) in passes.iter().flat_map(|pass| pass.writes.iter().map(move |name| (pass, name))) {
        let known = &mut images.entry(name).or_default().all;
        for index in known.len()..pass.count as usize {
            known.push(frame.image(ResourceLabel::of_config(name).instance(index), HDR));
        }
    }
    let mut instances = Vec::new();
    for pass in &passes {
        for index in 0..pass.count as usize {
            let writes = pass.writes.iter().map(|name| images[name.as_str()].all[index]).collect();
            let reads = pass.reads.iter().map(|name| images[name.as_str()].read_by(pass, index, name)).collect();
            let label = PassLabel::of_config(&pass.name).instance(index);
            instances.push((pass, PassInstance { label, reads: interleaved(reads), writes }));
        }
        for name in &pass.writes {
            images.entry(name).and_modify(|named| named.written = named.written.max(pass.count as usize));
        }
    }
    let fills = instances.iter().filter(|(pass, _)| pass.bound == Bound::Fill);
    let blended_onto: HashSet<Image> = fills.flat_map(|(_, instance)| instance.writes.clone()).collect();
    for (pass, instance) in instances {
        declare_instance(frame, pass, instance, &blended_onto);
    }
}

impl NamedImages {
    /// What instance `index` of `pass` reads under this `name`.
    fn read_by(&self, pass: &CustomPass, index: usize, name: &String) -> Vec<Image> {
        let count = pass.count as usize;
        let chosen: Vec<_> = if pass.writes.contains(name) {
            // The instances stay independent, so none reads an image that another one writes.
            [index].into_iter().chain(count..self.visible()).collect()
        } else if count == self.visible() || count == self.all.len() {
            vec![index]
        } else {
            (0..self.visible()).collect()
        };
        chosen.into_iter().map(|place| self.all[place].ago(u32::from(place >= self.written))).collect()
    }

    /// How many images a reader finds: those of this frame, or before any is written, all of the last frame's.
    fn visible(&self) -> usize {
        if self.written > 0 { self.written } else { self.all.len() }
    }
}

/// The first of each list, then the second of each, so that every name has an image among those that are sampled.
fn interleaved(lists: Vec<Vec<Image>>) -> Vec<Image> {
    let longest = lists.iter().map(Vec::len).max().unwrap_or(0);
    (0..longest).flat_map(|place| lists.iter().filter_map(move |list| list.get(place).copied())).collect()
}

fn declare_instance(
    frame: &mut Frame,
    pass: &CustomPass,
    PassInstance { label, reads, mut writes }: PassInstance,
    blended_onto: &HashSet<Image>,
) {
    let amount = pass.work.unwrap_or(1);
    let stage = if pass.kind == PassKind::Compute { ShaderStage::Compute } else { ShaderStage::Fragment };
    let private_resource = |purpose| -> ResourceLabel { label.derive(purpose, 0, format!("{} {purpose}", label.name)) };
    if writes.is_empty() {
        writes.push(frame.image(private_resource("output"), HDR));
    }
    let filler = (pass.bound == Bound::Bandwidth).then(|| {
        // Larger than any cache, so that reading it is bound by memory.
        let bytes = if frame.device.kind == DeviceKind::Software { 32 << 20 } else { 256 << 20 };
        frame.buffer(private_resource("filler"), frame.device.max_storage_bytes.min(bytes))
    });
    let work = work(frame, pass, amount);
    let pinned = pinned_queue(frame, pass.queue);
    let mut builder = (frame.pass(label, work))
        .define(&format!("BOUND_BY_{}", pass.bound.to_string().to_uppercase()), 1)
        .binds_if("FILLER", filler.map(|it| it.storage_read(stage)))
        .arguments(&[amount]);

    // The shaders repeat their declarations and checks through these lists.
    let (mut inputs, mut outputs, mut updated) = (String::new(), String::new(), String::new());
    let mut only_read = reads.iter().filter(|image| !writes.contains(image));
    for (number, &image) in only_read.by_ref().take(MAX_SAMPLED).enumerate() {
        builder = builder.binds(&format!("INPUT{number}"), image.sampled(stage));
        inputs += &format!("X(input{number}, INPUT{number}, INPUT{number}_TAG) ");
    }
    for (number, &image) in writes.iter().enumerate() {
        let (name, keeps) = (format!("OUTPUT{number}"), reads.contains(&image));
        let entry = format!("X(output{number}, {number}, {name}, {name}_TAG) ");
        // Most passes write only a part of an image, and readers look only there. Blending looks at the rest too.
        let must_be_defined = pass.bound == Bound::Fill || blended_onto.contains(&image);
        if pass.kind == PassKind::Raster {
            // A clear puts a floor under the pass's cost, so it is made only where it is needed.
            let unread = if must_be_defined { Load::Clear } else { Load::Overwrite };
            // Not through `uses`, after which readers would accept a blank tag: the checked texels are always drawn.
            builder.job().task.uses.push(image.color_attachment(if keeps { Load::Keep } else { unread }));
        } else if keeps || (must_be_defined && pass.bound == Bound::Occupancy) {
            builder = builder.binds(&name, image.storage_read_write(stage));
        } else {
            builder = builder.binds(&name, image.storage_write(stage));
        }
        let list = if keeps && pass.kind == PassKind::Compute { &mut updated } else { &mut outputs };
        list.push_str(&entry);
    }
    // These come last, since a shader reports on a use by its index, which must stay small.
    builder = only_read.fold(builder, |builder, &image| builder.uses(image.sampled(stage)));
    builder = builder.define("INPUTS(X)", inputs).define("OUTPUTS(X)", outputs).define("UPDATED(X)", updated);
    match pinned {
        Some(GRAPHICS) if pass.queue == QueuePin::Graphics => {}
        // Its resources follow the sharing settings, as those of any pass that can leave the graphics queue.
        Some(queue) => _ = builder.movable(true).on(queue),
        None if pass.may_go_async => _ = builder.movable(true),
        None => {}
    }
}

/// Where a pinned pass runs: on its queue if async is on and the device has one, and else on the graphics queue.
fn pinned_queue(frame: &Frame, pin: QueuePin) -> Option<QueueId> {
    let queue = match pin {
        QueuePin::Auto => return None,
        QueuePin::Graphics => None,
        QueuePin::Compute => frame.device.has_async_queue().then_some(COMPUTE),
        QueuePin::Transfer => frame.device.transfer_queue(),
    };
    Some(queue.filter(|_| frame.settings.use_async).unwrap_or(GRAPHICS))
}

fn work(frame: &Frame, pass: &CustomPass, amount: u32) -> Work {
    let draw = |vertices, instances| Work::Draw {
        raster: Raster { additive: pass.bound == Bound::Fill, ..Raster::triangles("load.vert", "load.frag") },
        vertices: Some([vertices, instances]),
    };
    match (pass.kind, pass.bound) {
        (PassKind::Compute, Bound::Occupancy) => {
            Work::Dispatch { shader: "load.comp", groups: Some([THIN_GROUPS, 1, 1]) }
        }
        (PassKind::Compute | PassKind::Copy, _) => Work::PerPixel { shader: "load.comp", size: frame.settings.size },
        (PassKind::Raster, Bound::Occupancy) => draw(6, 1),
        (PassKind::Raster, Bound::Fill) => draw(6, amount),
        (PassKind::Raster, Bound::Vertices) => draw(6 + 3 * TRIANGLES_PER_WORK * amount, 1),
        (PassKind::Raster, _) => draw(6, amount.min(STRIPS)),
    }
}
