//! Follows the frame tags through a config's passes, so that a reader checks just the texels that hold one.

use super::instance::{InstanceUse, PassInstance, size_of_region, subresources};
use crate::gpu::copies::CopyCommand;
use crate::gpu::formats::TagPlace;
use crate::gpu::stamps::CHECKED_TEXELS;
use crate::scene::frame::{Frame, Origin};
use crate::sync::plan::{Range, Region};
use std::collections::HashMap;

/// How many of its first texels or words hold this frame's tag, for each subresource that the frame has written.
#[derive(Default)]
struct TaggedTexels(HashMap<Region, u32>);

/// Fills in what each use finds.
pub fn follow(frame: &Frame, instances: &mut [PassInstance]) {
    let mut tagged = TaggedTexels::default();
    for instance in instances.iter_mut() {
        instance.uses.iter_mut().filter(|used| used.age == 0).for_each(|used| tagged.tell(frame, used));
        tagged.note_writes(frame, instance);
    }
    // What this frame leaves is what the last one left.
    for instance in instances {
        instance.uses.iter_mut().filter(|used| used.age > 0).for_each(|used| tagged.tell(frame, used));
        // A command that writes its own indices or arguments may find either frame's tag in them.
        let written: Vec<_> = instance.uses.iter().filter(|used| used.usage.writes()).map(|used| used.region).collect();
        for used in instance.uses.iter_mut().filter(|used| !used.usage.writes() && written.contains(&used.region)) {
            used.tagged = 0;
        }
    }
}

/// The most texels or words of a subresource that anything stamps.
fn room(frame: &Frame, region: Region) -> u32 {
    size_of_region(frame, region).map_or(CHECKED_TEXELS, |[width, _]| width.min(CHECKED_TEXELS))
}

impl TaggedTexels {
    fn of(&self, one: Region) -> u32 {
        self.0.get(&Region { frames_ago: 0, ..one }).copied().unwrap_or(0)
    }

    fn tell(&self, frame: &Frame, used: &mut InstanceUse) {
        let all = subresources(used.region);
        used.tagged = self.of(all[0]);
        used.is_tagged_throughout = all.iter().all(|&one| self.of(one) >= used.tagged.min(room(frame, one)));
    }

    fn note_writes(&mut self, frame: &Frame, instance: &PassInstance) {
        let mut stamped: HashMap<_, _> =
            instance.copies.iter().flat_map(|it| self.copied(frame, instance, it)).collect();
        let attachments = instance.uses.iter().filter(|used| used.usage.load().is_some());
        let drawn = attachments.map(|used| room(frame, used.region)).min().unwrap_or(0);
        for used in instance.uses.iter().filter(|used| used.usage.writes()) {
            let has_room = used.format(frame).is_none_or(|format| format.tag_place() != TagPlace::Nowhere);
            for (place, one) in subresources(used.region).into_iter().enumerate() {
                let texels = match used.usage.load() {
                    _ if !has_room || !used.is_made => 0,
                    _ if !instance.copies.is_empty() => stamped.remove(&one).unwrap_or(0),
                    // A draw goes to the first layer.
                    Some(_) => {
                        if place == 0 {
                            drawn
                        } else {
                            0
                        }
                    }
                    None => room(frame, one),
                };
                self.0.insert(one, texels);
            }
        }
    }

    /// The subresources to which a copy brings this frame's tag.
    fn copied(&self, frame: &Frame, instance: &PassInstance, copy: &CopyCommand) -> Vec<(Region, u32)> {
        let [from, to] = copy.ends.map(|end| instance.uses[end]);
        let is_upload = copy.portion.tag_stride > 0;
        let format = |used: InstanceUse| used.format(frame).map(|it| it.format);
        let keeps_tags = from.age == 0 && format(from) == format(to);
        if matches!(to.region.range, Range::Bytes { .. }) {
            let has_header = matches!(frame.resources[to.region.resource].origin, Origin::Stamped(_));
            let words = if is_upload { CHECKED_TEXELS } else { self.of(from.region) * u32::from(keeps_tags) };
            return Vec::from_iter(has_header.then_some((to.region, words)));
        }
        let is_depth = to.format(frame).is_some_and(|format| format.is_depth());
        let [sources, targets] = [from, to].map(|used| (subresources(used.region), used.counts()[1]));
        let mut stamped = Vec::new();
        for piece in copy.portion.pieces([from.end(frame), to.end(frame)]) {
            for layer in 0..piece.layers {
                let pick = |(all, layers): &(Vec<Region>, u32)| all[(piece.mip_step * layers + layer) as usize];
                let texels = match (is_upload, keeps_tags) {
                    (true, _) if layer == 0 && !is_depth => CHECKED_TEXELS,
                    // A depth test relies on tagged depth being defined all over.
                    (false, true) if !is_depth || Some(piece.extent) == size_of_region(frame, pick(&targets)) => {
                        self.of(pick(&sources))
                    }
                    _ => 0,
                };
                stamped.push((pick(&targets), texels.min(piece.extent[0])));
            }
        }
        stamped
    }
}
