//! A config file's own passes: real work of a chosen kind, which reads and writes tagged images.

use super::frame::{Frame, HDR};
use super::numbered;
use crate::gpu::info::DeviceKind;
use crate::gpu::work::{Raster, Work};
use crate::settings::custom::{Bound, CustomPass, PassKind};
use crate::sync::plan::Region;
use crate::sync::usage::{Load, ShaderStage, Usage};
use std::collections::{HashMap, HashSet};

/// As in shaders/load.glsl, which says what a unit of work is for each bound.
const STRIPS: u32 = 64;
const TRIANGLES_PER_WORK: u32 = 64;
const THIN_GROUPS: u32 = 4;

pub fn declare(frame: &mut Frame) {
    let passes = frame.settings.passes.clone();
    // A pass that stands for several has as many images of each name.
    let mut images: HashMap<&str, Vec<Region>> = HashMap::new();
    for (pass, name) in passes.iter().flat_map(|pass| pass.writes.iter().map(move |name| (pass, name))) {
        let known = images.entry(name).or_default();
        for index in known.len()..pass.count as usize {
            known.push(frame.image(numbered(name, index), HDR));
        }
    }
    let mut written = HashSet::new();
    for (pass, index) in passes.iter().flat_map(|pass| (0..pass.count as usize).map(move |index| (pass, index))) {
        let image = |name: &String| images[name.as_str()][index % images[name.as_str()].len()];
        let mut writes: Vec<_> = pass.writes.iter().map(image).collect();
        if writes.is_empty() {
            writes.push(frame.image(numbered(&format!("{} output", pass.name), index), HDR));
        }
        // What no pass has written yet in this frame is the last frame's.
        let reads: Vec<_> = pass.reads.iter().map(image).map(|it| it.ago(u32::from(!written.contains(&it)))).collect();
        declare_one(frame, pass, index, &reads, &writes);
        written.extend(writes);
    }
}

fn declare_one(frame: &mut Frame, pass: &CustomPass, index: usize, reads: &[Region], writes: &[Region]) {
    let (name, amount) = (numbered(&pass.name, index), pass.work.unwrap_or(1));
    let stage = if pass.kind == PassKind::Compute { ShaderStage::Compute } else { ShaderStage::Fragment };
    let ballast = (pass.bound == Bound::Bandwidth).then(|| {
        // Larger than any cache, so that reading it is bound by memory.
        let bytes = if frame.device.kind == DeviceKind::Software { 32 << 20 } else { 256 << 20 };
        frame.buffer(format!("{name} ballast"), frame.device.max_storage_bytes.min(bytes))
    });
    let work = work(frame, pass, amount);
    let mut builder = (frame.pass(name, work))
        .define(&format!("BOUND_BY_{}", pass.bound.to_string().to_uppercase()), 1)
        .binds_if("BALLAST", ballast, Usage::StorageRead(stage))
        .arguments(&[amount]);

    // The shaders repeat their declarations and checks through these lists.
    let (mut inputs, mut outputs, mut updated) = (String::new(), String::new(), String::new());
    for (number, &image) in reads.iter().filter(|image| !writes.contains(image)).enumerate() {
        builder = builder.binds(&format!("INPUT{number}"), image, Usage::Sampled(stage));
        inputs += &format!("X(input{number}, INPUT{number}, INPUT{number}_TAG) ");
    }
    for (number, &image) in writes.iter().enumerate() {
        let (name, keeps) = (format!("OUTPUT{number}"), reads.contains(&image));
        let entry = format!("X(output{number}, {number}, {name}, {name}_TAG) ");
        builder = match (pass.kind, keeps) {
            // Readers look only at what it draws, and a clear would put a floor under its cost.
            (PassKind::Raster, _) => {
                builder.uses(image, Usage::Color(if keeps { Load::Keep } else { Load::Overwrite }))
            }
            (PassKind::Compute, false) => builder.binds(&name, image, Usage::StorageWrite(stage)),
            (PassKind::Compute, true) => builder.binds(&name, image, Usage::StorageReadWrite(stage)),
        };
        let list = if keeps && pass.kind == PassKind::Compute { &mut updated } else { &mut outputs };
        list.push_str(&entry);
    }
    builder = builder.define("INPUTS(X)", inputs).define("OUTPUTS(X)", outputs).define("UPDATED(X)", updated);
    if pass.may_go_async {
        builder.movable(true);
    }
}

fn work(frame: &Frame, pass: &CustomPass, amount: u32) -> Work {
    let [width, height] = frame.settings.size;
    let dispatch = |groups| Work::Dispatch { shader: "load.comp", groups: Some(groups) };
    let draw = |vertices, instances| Work::Draw {
        raster: Raster { additive: pass.bound == Bound::Fill, ..Raster::triangles("load.vert", "load.frag") },
        vertices: Some([vertices, instances]),
    };
    match (pass.kind, pass.bound) {
        (PassKind::Compute, Bound::Occupancy) => dispatch([THIN_GROUPS, 1, 1]),
        (PassKind::Compute, _) => dispatch([width.div_ceil(64), height, 1]),
        (PassKind::Raster, Bound::Occupancy) => draw(6, 1),
        (PassKind::Raster, Bound::Fill) => draw(6, amount),
        (PassKind::Raster, Bound::Vertices) => draw(6 + 3 * TRIANGLES_PER_WORK * amount, 1),
        (PassKind::Raster, _) => draw(6, amount.min(STRIPS)),
    }
}
