//! How each Vulkan format lays out its texels in a buffer.

use ash::vk::{Format, ImageAspectFlags as Aspects};

const ASTC_EXTENTS: [[u32; 2]; 14] = [
    [4, 4],
    [5, 4],
    [5, 5],
    [6, 5],
    [6, 6],
    [8, 5],
    [8, 6],
    [8, 8],
    [10, 5],
    [10, 6],
    [10, 8],
    [10, 10],
    [12, 10],
    [12, 12],
];

/// What copies and vertex fetches need to know of a format.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FormatFacts {
    /// `COLOR` for any colour or multi-planar format, or else `DEPTH`, `STENCIL` or both.
    pub aspects: Aspects,
    /// The width and height of a texel block.
    pub block_extent: [u32; 2],
    /// The size of a colour block, of a texel of the first plane, or of the depth.
    bytes: u32,
    planes: u32,
    /// How much smaller the planes after the first are.
    chroma_divisor: [u32; 2],
}

impl FormatFacts {
    /// Absent for a format that is undefined or unknown here, such as those with three-dimensional blocks.
    pub fn of(format: Format) -> Option<Self> {
        let block = |bytes, block_extent| Self {
            aspects: Aspects::COLOR,
            block_extent,
            bytes,
            planes: 1,
            chroma_divisor: [1, 1],
        };
        let color = |bytes| block(bytes, [1, 1]);
        let depth = |bytes, aspects| Self { aspects, ..color(bytes) };
        let planar = |bytes, planes, chroma_divisor| Self { planes, chroma_divisor, ..color(bytes) };
        // Every bit depth lists its multi-planar formats in this order.
        let ycbcr = |bytes, nth: u32| planar(bytes, 3 - nth % 2, [[2, 2], [2, 1], [1, 1]][nth as usize / 2]);
        let value = format.as_raw() as u32;
        // An extension's formats are numbered from a thousand of its own.
        let nth = value % 1000;
        Some(match value {
            1 | 9..=15 => color(1),                               // R4G4, R8
            2..=8 | 16..=22 | 70..=76 => color(2),                // PACK16, R8G8, R16
            23..=36 => color(3),                                  // R8G8B8
            37..=69 | 77..=83 | 98..=100 | 122 | 123 => color(4), // R8G8B8A8, PACK32, R16G16, R32
            84..=90 => color(6),                                  // R16G16B16
            91..=97 | 101..=103 | 110..=112 => color(8),          // R16G16B16A16, R32G32, R64
            104..=106 => color(12),                               // R32G32B32
            107..=109 | 113..=115 => color(16),                   // R32G32B32A32, R64G64
            116..=118 => color(24),                               // R64G64B64
            119..=121 => color(32),                               // R64G64B64A64
            124 => depth(2, Aspects::DEPTH),
            125 | 126 => depth(4, Aspects::DEPTH),
            127 => depth(1, Aspects::STENCIL),
            128 => depth(2, Aspects::DEPTH | Aspects::STENCIL),
            129 | 130 => depth(4, Aspects::DEPTH | Aspects::STENCIL),
            131..=134 | 139 | 140 | 147..=150 | 153 | 154 => block(8, [4, 4]), // BC1, BC4, ETC2 RGB, EAC R11
            135..=138 | 141..=146 | 151 | 152 | 155 | 156 => block(16, [4, 4]), // the other BC, ETC2 and EAC
            157..=184 => block(16, ASTC_EXTENTS[(nth as usize - 157) / 2]),
            1000054000..=1000054007 => block(8, [[8, 4], [4, 4]][nth as usize % 2]), // PVRTC
            1000066000..=1000066013 => block(16, ASTC_EXTENTS[nth as usize]),        // ASTC HDR
            1000156000 | 1000156001 => block(4, [2, 1]),                             // 4:2:2 in one plane
            1000156010 | 1000156011 | 1000156020 | 1000156021 | 1000156027 | 1000156028 => block(8, [2, 1]),
            1000156002..=1000156006 => ycbcr(1, nth - 2),
            1000156012..=1000156016 | 1000156022..=1000156026 => ycbcr(2, nth % 10 - 2),
            1000156029..=1000156033 => ycbcr(2, nth - 29),
            1000156007..=1000156009 | 1000156017..=1000156019 => color(2 << (nth % 10 - 7)), // R10X6, R12X4
            1000330000..=1000330003 => planar(if nth == 0 { 1 } else { 2 }, 2, [1, 1]),      // 4:4:4 in two planes
            1000340000 | 1000340001 | 1000470000 => color(2), // A4R4G4B4, A4B4G4R4, A1B5G5R5
            1000464000 => color(4),                           // R16G16_SFIXED5
            1000470001 => color(1),                           // A8
            1000609000..=1000609011 => color(2 << (nth % 3)), // R10X6, R12X4 and R14X2 of Arm
            1000609012 | 1000609013 => planar(2, 2, [2, 14 - nth]),
            _ => return None,
        })
    }

    /// 1 unless the format is multi-planar.
    pub fn planes(&self) -> u32 {
        self.planes
    }

    /// What an image's width and height are divided by to give the plane's.
    pub fn plane_divisor(&self, plane: u32) -> [u32; 2] {
        if plane == 0 { [1, 1] } else { self.chroma_divisor }
    }

    /// The bytes of one texel block in a buffer-image copy of `aspect`. With `COLOR`, also a vertex attribute's size.
    pub fn block_bytes(&self, aspect: Aspects) -> u32 {
        match aspect {
            Aspects::STENCIL => 1,
            Aspects::PLANE_1 if self.planes == 2 => 2 * self.bytes,
            _ => self.bytes,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_have_the_sizes_that_the_specification_gives() {
        let rows = [
            (Format::R32G32B32_SFLOAT, Aspects::COLOR, 12, [1, 1], 1, [1, 1]),
            (Format::D24_UNORM_S8_UINT, Aspects::DEPTH, 4, [1, 1], 1, [1, 1]),
            (Format::D32_SFLOAT_S8_UINT, Aspects::STENCIL, 1, [1, 1], 1, [1, 1]),
            (Format::BC4_SNORM_BLOCK, Aspects::COLOR, 8, [4, 4], 1, [1, 1]),
            (Format::ASTC_10X6_SRGB_BLOCK, Aspects::COLOR, 16, [10, 6], 1, [1, 1]),
            (Format::G8_B8R8_2PLANE_420_UNORM, Aspects::PLANE_1, 2, [1, 1], 2, [2, 2]),
            (Format::G16_B16_R16_3PLANE_422_UNORM, Aspects::PLANE_1, 2, [1, 1], 3, [2, 1]),
        ];
        for (format, aspect, bytes, extent, planes, divisor) in rows {
            let facts = FormatFacts::of(format).unwrap();
            let found = (facts.block_bytes(aspect), facts.block_extent, facts.planes(), facts.plane_divisor(1));
            assert_eq!(found, (bytes, extent, planes, divisor), "{format:?}");
        }
        assert_eq!(FormatFacts::of(Format::UNDEFINED), None);
    }
}
