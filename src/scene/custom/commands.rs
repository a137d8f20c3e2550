//! The counts of each draw and dispatch, and the header with which every buffer of a config begins.
//!
//! A header is valid indices and then valid indirect commands, all of which carry the frame tag. Every writer writes
//! the same one, and new memory begins with it, so that no race can hand the GPU a wild count. shaders/load.glsl has
//! the other half.

use crate::gpu::work::{Raster, Work};
use crate::scene::frame::Frame;
use crate::settings::custom::{Bound, CustomPass, PassKind};
use crate::settings::resources::UseKey;
use std::collections::HashMap;
use std::sync::Arc;

/// As in shaders/load.glsl, which says what a unit of work is for each bound.
const STRIPS: u32 = 64;
const TRIANGLES_PER_WORK: u32 = 64;
const THIN_GROUPS: u32 = 4;
const GROUP_WIDTH: u32 = 64;
pub const INDEX_WORDS: usize = 256;
const INSTANCE_TAG_SHIFT: u32 = 22;
const WHOLE_TAG: u32 = 255;
/// A dispatch has no word to spare for the tag, so it tells two bits of it by as many rows of idle workgroups.
const DISPATCH_TAG_MASK: u32 = 3;

/// The two headers of a frame, in the terms of `Stamp::Words`.
pub struct Headers {
    pub plain: Arc<[[u32; 3]]>,
    /// It goes on with the command of every indirect pass.
    pub with_commands: Arc<[[u32; 3]]>,
    /// The byte at which each of those begins, by the pass's name.
    offsets: HashMap<String, u64>,
}

impl Headers {
    pub fn new(frame: &Frame, passes: &[CustomPass]) -> Self {
        let mut words: Vec<_> = (0..INDEX_WORDS as u32).map(|index| [index, INDEX_WORDS as u32, WHOLE_TAG]).collect();
        let (plain, mut offsets) = (words[..].into(), HashMap::new());
        for pass in passes.iter().filter(|pass| lists(pass, UseKey::Indirect)) {
            offsets.insert(pass.name.clone(), 4 * words.len() as u64);
            words.extend(indirect_command(frame, pass));
        }
        Self { plain, with_commands: words.into(), offsets }
    }

    /// Absent for a pass that is not indirect.
    pub fn offset_of(&self, pass: &CustomPass) -> Option<u64> {
        self.offsets.get(&pass.name).copied()
    }
}

pub fn lists(pass: &CustomPass, key: UseKey) -> bool {
    pass.uses.iter().any(|used| used.key == key)
}

/// The invocations of a dispatch, across and down.
pub fn dispatch_size(frame: &Frame, pass: &CustomPass) -> [u32; 2] {
    if pass.bound == Bound::Occupancy { [THIN_GROUPS * GROUP_WIDTH, 1] } else { frame.settings.size }
}

pub fn dispatch(frame: &Frame, pass: &CustomPass) -> Work {
    match lists(pass, UseKey::Indirect) {
        true => Work::Dispatch { shader: "load.comp", groups: None },
        false => Work::PerPixel { shader: "load.comp", size: dispatch_size(frame, pass) },
    }
}

pub fn draw(pass: &CustomPass, raster: Raster) -> Work {
    Work::Draw { raster, vertices: (!lists(pass, UseKey::Indirect)).then(|| vertices_and_instances(pass)) }
}

fn vertices_and_instances(pass: &CustomPass) -> [u32; 2] {
    let amount = pass.work.unwrap_or(1);
    match pass.bound {
        Bound::Occupancy => [6, 1],
        Bound::Fill => [6, amount],
        // The header has indices for only one unit of work.
        Bound::Vertices if lists(pass, UseKey::Index) => [6 + 3 * TRIANGLES_PER_WORK, amount],
        Bound::Vertices => [6 + 3 * TRIANGLES_PER_WORK * amount, 1],
        Bound::Arithmetic | Bound::Bandwidth => [6, amount.min(STRIPS)],
    }
}

fn indirect_command(frame: &Frame, pass: &CustomPass) -> Vec<[u32; 3]> {
    let fixed = |word| [word, 0, 0];
    if pass.kind == PassKind::Compute {
        let [width, height] = dispatch_size(frame, pass);
        return vec![fixed(width.div_ceil(GROUP_WIDTH)), [height, 1, DISPATCH_TAG_MASK], fixed(1)];
    }
    let offsets = vec![0; if lists(pass, UseKey::Index) { 2 } else { 1 }];
    let first_instance = [0, u32::from(frame.device.first_instance) << INSTANCE_TAG_SHIFT, WHOLE_TAG];
    vertices_and_instances(pass).into_iter().chain(offsets).map(fixed).chain([first_instance]).collect()
}
