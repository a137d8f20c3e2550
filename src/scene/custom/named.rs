//! Makes the resources that go by each name in a config, and says which of them each pass of a counted table means.

use super::commands::Headers;
use crate::gpu::memory::ImageShape;
use crate::gpu::stamps::Stamp;
use crate::scene::frame::{Frame, Origin};
use crate::settings::custom::{CustomPass, PassKind};
use crate::settings::resources::{CustomShape, UseKey};
use crate::sync::plan::{Region, ResourceLabel};
use indexmap::IndexMap;
use std::collections::HashMap;

/// What a buffer has at least beyond its header, for a copy from an image.
const LEAST_BODY_BYTES: u64 = 1024;

/// The resources of each name that some pass uses.
pub struct NamedResources<'a>(IndexMap<&'a str, ResourcesOfName>);

/// The resources that go by one name: one for each instance of its most numerous writer.
pub struct ResourcesOfName {
    pub shape: CustomShape,
    pub all: Vec<Region>,
    /// Each has a second copy, which holds the last frame's contents.
    pub has_history: bool,
    /// How many of them, from the first, the passes so far have written in this frame.
    written: usize,
}

/// What all uses of a name ask of it.
#[derive(Default)]
struct NameDemand {
    mips: u32,
    has_history: bool,
    has_commands: bool,
}

impl<'a> NamedResources<'a> {
    pub fn new(frame: &mut Frame, passes: &'a [CustomPass], headers: &Headers) -> Self {
        let declared: HashMap<_, _> = frame.settings.resources.iter().map(|it| (it.name.clone(), it.clone())).collect();
        let uses = || passes.iter().flat_map(|pass| pass.uses.iter().map(move |used| (pass, used)));
        let mut demands: HashMap<&str, NameDemand> = HashMap::new();
        for (pass, used) in uses() {
            let demand = demands.entry(&used.resource).or_default();
            demand.mips = demand.mips.max(used.mip.unwrap_or(0) + 1);
            demand.has_history |= used.last_frame;
            // What is copied may end up as indirect arguments.
            demand.has_commands |= used.key == UseKey::Indirect || (pass.kind == PassKind::Copy && !used.key.writes());
        }
        let mut named = IndexMap::new();
        let written = uses().filter(|(_, used)| used.key.writes()).map(|(pass, used)| (used, pass.count, true));
        for (used, count, is_written) in written.chain(uses().map(|(_, used)| (used, 1, false))) {
            let (name, shape) = (used.resource.as_str(), declared.get(&used.resource).map(|it| it.shape));
            let copies = declared.get(name).filter(|_| is_written).map_or(1, |it| it.copies);
            let of_name = named.entry(name).or_insert_with(|| ResourcesOfName {
                shape: shape.unwrap_or(CustomShape::PLAIN_IMAGE),
                all: Vec::new(),
                has_history: is_written && (shape.is_none() || copies > 1 || demands[name].has_history),
                written: 0,
            });
            for index in of_name.all.len()..count as usize {
                let label = ResourceLabel::of_config(name).instance(index);
                let region = make(frame, label, of_name.shape, &demands[name], headers);
                frame.resources[region.resource].description.copies = copies;
                of_name.all.push(region);
            }
        }
        Self(named)
    }

    pub fn get(&self, name: &str) -> &ResourcesOfName {
        &self.0[name]
    }

    /// All instances of `pass` have run.
    pub fn note_writes(&mut self, pass: &CustomPass) {
        for used in pass.uses.iter().filter(|used| used.key.writes()) {
            let of_name = &mut self.0[used.resource.as_str()];
            of_name.written = of_name.written.max(pass.count as usize);
        }
    }
}

impl ResourcesOfName {
    /// What instance `index` of `pass` reads under this `name`.
    pub fn read_by(&self, pass: &CustomPass, index: usize, name: &str) -> Vec<Region> {
        let count = pass.count as usize;
        // A reader finds those of this frame, or before any is written, all of the last frame's.
        let visible = if self.written > 0 { self.written } else { self.all.len() };
        let chosen: Vec<_> = if pass.uses.iter().any(|used| used.key.writes() && used.resource == name) {
            // The instances stay independent, so none reads what another one writes.
            [index].into_iter().chain(count..visible).collect()
        } else if count == visible || count == self.all.len() {
            vec![index]
        } else {
            (0..visible).collect()
        };
        chosen.into_iter().map(|place| self.all[place]).collect()
    }
}

fn make(frame: &mut Frame, label: ResourceLabel, shape: CustomShape, demand: &NameDemand, headers: &Headers) -> Region {
    let resource = match shape {
        CustomShape::Buffer { bytes } => {
            let header = if demand.has_commands { &headers.with_commands } else { &headers.plain };
            let buffer = frame.buffer(label, bytes.next_multiple_of(4).max(4 * header.len() as u64 + LEAST_BODY_BYTES));
            frame.declared(buffer).origin = Origin::Stamped(Stamp::Words(header.clone()));
            buffer.id()
        }
        CustomShape::Image { size, format, mips, layers } => {
            let [mut width, height] = size.in_frame(frame.settings.size);
            let mips = mips.unwrap_or((width.max(height).ilog2() + 1).max(demand.mips));
            // A small window must not take away a mip that a pass uses.
            if width.max(height) >> (mips - 1) == 0 {
                width = 1 << (mips - 1);
            }
            frame.shaped_image(label, ImageShape { mips, layers, ..ImageShape::plain([width, height], format) }).id()
        }
    };
    frame.region(resource)
}
