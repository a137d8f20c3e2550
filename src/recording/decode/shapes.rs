//! Turns the ranges, boxes and areas that calls state into a plan's ranges and rectangles.
//!
//! A plan knows mips, layers and rectangles. So the slices of a 3D image count as its layers, and each plane of a
//! multi-planar one as further mips.

use crate::recording::format::{Area, ImageBox, ImageInfo, ImageRange};
use crate::sync::masks::Aspects;
use crate::sync::plan::limits::{MOST_LAYERS, MOST_MIPS};
use crate::sync::plan::{Range, Rect};
use crate::texels::FormatFacts;
use ash::vk;

const PLANES: [Aspects; 3] = [Aspects::PLANE_0, Aspects::PLANE_1, Aspects::PLANE_2];

/// The size and format of an image.
#[derive(Clone, Copy, PartialEq)]
pub struct ImageGeometry {
    pub format: vk::Format,
    pub extent: [u32; 3],
    mips: u32,
    layers: u32,
    planes: u32,
    pub aspects: Aspects,
    /// With maintenance9, the slices of a 3D image that can have 2D views change their layouts one by one.
    pub has_sliced_layouts: bool,
}

/// Some texels of an image.
pub struct Texels {
    pub range: Range,
    pub rect: Option<Rect>,
}

/// The part of `size` bytes from `offset` that lies in `whole`, unless it is empty. The size may be VK_WHOLE_SIZE.
pub fn bytes_within(whole: Range, offset: u64, size: u64) -> Option<Range> {
    let Range::Bytes { offset: base, size: all } = whole else { return None };
    let size = size.min(all.checked_sub(offset)?);
    (size > 0).then_some(Range::Bytes { offset: base + offset, size })
}

impl ImageGeometry {
    pub fn of(info: &ImageInfo, has_maintenance9: bool) -> Self {
        let has_sliced_layouts =
            has_maintenance9 && info.flags & vk::ImageCreateFlags::TYPE_2D_ARRAY_COMPATIBLE.as_raw() != 0;
        let format = vk::Format::from_raw(info.format);
        let (aspects, planes) = FormatFacts::of(format).map_or((Aspects::COLOR, 1), |it| (it.aspects, it.planes()));
        let (mips, layers) = (info.mips.clamp(1, MOST_MIPS), info.layers.max(info.extent[2]).clamp(1, MOST_LAYERS));
        Self { format, extent: info.extent, mips, layers, planes, aspects, has_sliced_layouts }
    }

    pub fn whole(&self) -> Range {
        let (mip_count, layer_count) = (self.mips * self.planes, self.layers);
        Range::Image { base_mip: 0, mip_count, base_layer: 0, layer_count, aspects: self.aspects }
    }

    pub fn is_volume(&self) -> bool {
        self.extent[2] > 1
    }

    pub fn transitioned(&self, stated: ImageRange) -> Option<Range> {
        if self.has_sliced_layouts { self.slices(stated) } else { self.subresources(stated) }
    }

    /// As a clear or a 3D view means it: a 3D image has one layer, which is all of its slices.
    pub fn subresources(&self, stated: ImageRange) -> Option<Range> {
        self.slices(if self.is_volume() {
            ImageRange { base_layer: 0, layer_count: u32::MAX, ..stated }
        } else {
            stated
        })
    }

    /// As a 2D view means it: the layers of a 3D image are its slices.
    pub fn slices(&self, stated: ImageRange) -> Option<Range> {
        let ImageRange { mut base_mip, base_layer, .. } = stated;
        let mut mip_count = stated.mip_count.min(self.mips.checked_sub(base_mip)?);
        let layer_count = stated.layer_count.min(self.layers.checked_sub(base_layer)?);
        let mut aspects = Aspects::from_raw(stated.aspects) & self.aspects;
        if self.planes > 1 {
            let named = (0..self.planes).filter(|&plane| stated.aspects & PLANES[plane as usize].as_raw() != 0);
            let (first, last) = named.clone().min().zip(named.max()).unwrap_or((0, self.planes - 1));
            (base_mip, mip_count) = (base_mip + first * self.mips, mip_count + (last - first) * self.mips);
            aspects = Aspects::COLOR;
        }
        let range = Range::Image { base_mip, mip_count, base_layer, layer_count, aspects };
        self.whole().contains(range).then_some(range)
    }

    /// Of the first mip of a range.
    pub fn extent_of(&self, range: Range) -> [u32; 3] {
        let Range::Image { base_mip, .. } = range else { return self.extent };
        let divisor = FormatFacts::of(self.format).map_or([1; 2], |facts| facts.plane_divisor(base_mip / self.mips));
        let [width, height, depth] = self.extent;
        [width / divisor[0], height / divisor[1], depth].map(|size| (size >> (base_mip % self.mips)).max(1))
    }

    pub fn texels(&self, stated: ImageBox) -> Option<Texels> {
        let ImageBox { mut range, offset: [x, y, z], extent: [width, height, depth] } = stated;
        if self.is_volume() {
            let is_to_end = z.saturating_add(depth) >= self.extent_of(self.subresources(range)?)[2];
            (range.base_layer, range.layer_count) = (z, if is_to_end { u32::MAX } else { depth });
        }
        let range = self.slices(range).filter(|_| width > 0 && height > 0)?;
        Some(Texels { range, rect: self.rect(range, Area { offset: [x, y], extent: [width, height] }) })
    }

    /// Absent if the area is all of the mip, or empty. One that reaches an edge goes on beyond it, so that rectangles
    /// which fill the mip leave nothing.
    pub fn rect(&self, range: Range, Area { offset: min, extent }: Area) -> Option<Rect> {
        let size = self.extent_of(range);
        let max = [0, 1].map(|axis| {
            Some(min[axis].saturating_add(extent[axis])).filter(|&end| end < size[axis]).unwrap_or(u32::MAX)
        });
        let is_part = (min, max) != ([0; 2], [u32::MAX; 2]);
        (is_part && min[0] < max[0] && min[1] < max[1]).then_some(Rect { min, max })
    }
}
