//! The image formats that a frame can have: their names, how shaders declare them, and where they keep a frame tag.

use crate::spelling;
use crate::sync::masks::Aspects;
use crate::texels::FormatFacts;
use ash::vk::Format;
use std::sync::LazyLock;

/// Vulkan 1.0 numbers its formats from 1 to this.
pub const LAST_FORMAT: i32 = Format::ASTC_12X12_SRGB_BLOCK.as_raw();

/// Short names that do not follow from a format's channels. The first two are also GLSL's.
const NICKNAMES: [(&str, Format); 13] = [
    ("r11f_g11f_b10f", Format::B10G11R11_UFLOAT_PACK32),
    ("rgb10_a2", Format::A2B10G10R10_UNORM_PACK32),
    ("d16", Format::D16_UNORM),
    ("d24s8", Format::D24_UNORM_S8_UINT),
    ("d32", Format::D32_SFLOAT),
    ("d32f", Format::D32_SFLOAT),
    ("d32s8", Format::D32_SFLOAT_S8_UINT),
    ("bc1", Format::BC1_RGBA_UNORM_BLOCK),
    ("bc3", Format::BC3_UNORM_BLOCK),
    ("bc4", Format::BC4_UNORM_BLOCK),
    ("bc5", Format::BC5_UNORM_BLOCK),
    ("bc6h", Format::BC6H_UFLOAT_BLOCK),
    ("bc7", Format::BC7_UNORM_BLOCK),
];

/// Where a texel holds the frame tag. shaders/texels.glsl has the other half of each.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum TagPlace {
    /// As tag / 255.
    Alpha,
    /// As tag / 255.
    Red,
    /// In the low byte of an integer red.
    Integer,
    /// Red and green, floats too short for a byte, hold four bits each.
    Nibbles,
    /// As (tag + 0.5) / 512.
    Depth,
    /// The format has no room for it.
    Nowhere,
}

/// What the lab needs to know of a format.
#[derive(Debug)]
pub struct TexelFormat {
    pub format: Format,
    /// Vulkan's, without `VK_FORMAT_`.
    pub name: String,
    pub facts: FormatFacts,
    /// Each channel's letter and bits, in the name's order. A compressed format has none.
    channels: Vec<(char, u32)>,
    /// As in the name: `UNORM`, `SFLOAT` and so on.
    numeric: String,
}

static FORMATS: LazyLock<Vec<Option<TexelFormat>>> =
    LazyLock::new(|| (0..=LAST_FORMAT).map(|raw| TexelFormat::describe(Format::from_raw(raw))).collect());

impl TexelFormat {
    /// Absent for a format that no frame can have: scaled, 64-bit and stencil-only ones, and those of extensions.
    pub fn of(format: Format) -> Option<&'static Self> {
        FORMATS.get(usize::try_from(format.as_raw()).ok()?)?.as_ref()
    }

    /// Takes Vulkan's name, with or without `VK_FORMAT_` and its last word, or a short one such as `rgba16f`.
    pub fn named(text: &str) -> Result<&'static Self, String> {
        let wanted = text.trim().to_lowercase();
        let wanted = wanted.strip_prefix("vk_format_").unwrap_or(&wanted);
        let spellings = || FORMATS.iter().flatten().flat_map(|it| it.spellings().map(move |name| (name, it)));
        let found = spellings().find(|(name, _)| name == wanted).map(|(_, format)| format);
        found.ok_or_else(|| spelling::unknown("format", text, spellings().map(|(name, _)| name)))
    }

    fn describe(format: Format) -> Option<Self> {
        let (facts, name) = (FormatFacts::of(format)?, format!("{format:?}"));
        let is_numeric = |word: &&str| ["UNORM", "SNORM", "UINT", "SINT", "UFLOAT", "SFLOAT", "SRGB"].contains(word);
        let numeric = name.split('_').find(is_numeric)?.to_string();
        let layout = name.split('_').next().filter(|_| facts.block_extent == [1, 1]).unwrap_or_default();
        let bits = layout.split(char::is_alphabetic).filter_map(|bits| bits.parse().ok());
        let channels: Vec<_> = layout.chars().filter(char::is_ascii_alphabetic).zip(bits).collect();
        let is_usable = facts.aspects != Aspects::STENCIL && channels.iter().all(|&(_, bits)| bits <= 32);
        is_usable.then_some(Self { format, name, facts, channels, numeric })
    }

    fn spellings(&self) -> impl Iterator<Item = String> {
        let name = self.name.to_lowercase();
        let stem = name.rsplit_once('_').filter(|(_, last)| last.starts_with("pack") || *last == "block");
        let stem = stem.map(|(stem, _)| stem.to_string());
        let nicknames = NICKNAMES.iter().filter(|(_, it)| *it == self.format).map(|(name, _)| name.to_string());
        [name].into_iter().chain(stem).chain(self.short_name()).chain(nicknames)
    }

    /// As GLSL spells formats, for one whose channels are alike.
    fn short_name(&self) -> Option<String> {
        let &(_, bits) = self.channels.first().filter(|_| !self.is_depth() && !self.name.contains("PACK"))?;
        let letters: String = self.channels.iter().map(|(letter, _)| letter.to_ascii_lowercase()).collect();
        let ending = match &*self.numeric {
            "SNORM" => "_snorm",
            "UINT" => "ui",
            "SINT" => "i",
            "SFLOAT" => "f",
            "SRGB" => "_srgb",
            _ => "",
        };
        Some(format!("{letters}{bits}{ending}"))
    }

    /// The layout qualifier of a storage image, if GLSL has one.
    pub fn qualifier(&self) -> Option<String> {
        let has_glsl_order = self.name.starts_with('R') && self.channels.len() != 3 && self.numeric != "SRGB";
        let packed = NICKNAMES[..2].iter().find(|(_, it)| *it == self.format).map(|(name, _)| name.to_string());
        self.short_name().filter(|_| has_glsl_order).or(packed)
    }

    /// What GLSL puts before `vec4`, `sampler2D` and `image2D`.
    pub fn type_prefix(&self) -> &'static str {
        match &*self.numeric {
            "UINT" => "u",
            "SINT" => "i",
            _ => "",
        }
    }

    pub fn is_depth(&self) -> bool {
        self.facts.aspects.contains(Aspects::DEPTH)
    }

    pub fn is_compressed(&self) -> bool {
        self.channels.is_empty()
    }

    /// The bytes of a texel or a compressed block in a buffer. Stencil is never copied to or from one.
    pub fn block_bytes(&self) -> u64 {
        self.facts.block_bytes(Aspects::COLOR).into()
    }

    /// Whether `vkCmdCopyImage` can copy between the two.
    pub fn is_copy_compatible(&self, other: &Self) -> bool {
        let block = |it: &Self| (it.block_bytes(), it.facts.block_extent);
        self.format == other.format || (!self.is_depth() && !other.is_depth() && block(self) == block(other))
    }

    pub fn tag_place(&self) -> TagPlace {
        let has = |wanted, least| self.channels.iter().any(|&(letter, bits)| letter == wanted && bits >= least);
        // A signed fraction spends a bit on its sign, and sRGB rounds all but alpha through its curve.
        let least = if self.numeric == "SNORM" { 9 } else { 8 };
        match &*self.numeric {
            _ if self.is_depth() => TagPlace::Depth,
            "UINT" | "SINT" => TagPlace::Integer,
            _ if self.format == Format::B10G11R11_UFLOAT_PACK32 => TagPlace::Nibbles,
            _ if has('A', least) => TagPlace::Alpha,
            "UNORM" | "SNORM" | "SFLOAT" if has('R', least) => TagPlace::Red,
            _ => TagPlace::Nowhere,
        }
    }

    /// The bytes of a colour texel that holds `tag`, in every channel that is wide enough. Zeros for any other format.
    pub fn tagged_texel(&self, tag: u8) -> Vec<u8> {
        /// A float that is 0, or normal and exact enough, with five bits of exponent and no sign.
        fn short_float(value: f32, mantissa_bits: u32) -> u32 {
            let dropped = 23 - mantissa_bits;
            (value.to_bits().saturating_sub((127 - 15) << 23) + (1 << (dropped - 1))) >> dropped
        }
        let fraction = f32::from(tag) / 255.0;
        let channel = |&(letter, bits): &(char, u32)| match (self.tag_place(), &*self.numeric) {
            (TagPlace::Depth | TagPlace::Nowhere, _) => 0,
            (TagPlace::Nibbles, _) => short_float(f32::from(if letter == 'R' { tag & 15 } else { tag >> 4 }), bits - 5),
            (TagPlace::Integer, _) => u32::from(tag) & (u32::MAX >> (32 - bits)),
            (_, "SFLOAT") if bits == 32 => fraction.to_bits(),
            (_, "SFLOAT") => short_float(fraction, 10),
            (_, numeric) => (fraction * ((1u32 << (bits - u32::from(numeric == "SNORM"))) - 1) as f32).round() as u32,
        };
        // A packed format names its highest bits first, and any other its lowest.
        let mut channels = self.channels.clone();
        if !self.name.contains("PACK") {
            channels.reverse();
        }
        let texel = channels.iter().fold(0u128, |texel, it| texel << it.1 | u128::from(channel(it)));
        texel.to_le_bytes()[..self.block_bytes() as usize].to_vec()
    }
}

/// `COLOR` for a swapchain's format that the lab knows nothing else of.
pub fn aspects(format: Format) -> Aspects {
    TexelFormat::of(format).map_or(Aspects::COLOR, |known| known.facts.aspects)
}

/// `Alpha` for a swapchain's format that the lab knows nothing else of.
pub fn tag_place(format: Format) -> TagPlace {
    TexelFormat::of(format).map_or(TagPlace::Alpha, TexelFormat::tag_place)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_format_goes_by_any_of_its_names_and_keeps_its_tag_where_there_is_room() {
        let rows: [(_, _, _, _, &[u8]); 9] = [
            ("rgba16f", Format::R16G16B16A16_SFLOAT, Some("rgba16f"), TagPlace::Alpha, &[0, 0x3c].repeat(4)),
            ("VK_FORMAT_B8G8R8A8_SRGB", Format::B8G8R8A8_SRGB, None, TagPlace::Alpha, &[255; 4]),
            ("rg16_snorm", Format::R16G16_SNORM, Some("rg16_snorm"), TagPlace::Red, &[255, 127, 255, 127]),
            ("r32_uint", Format::R32_UINT, Some("r32ui"), TagPlace::Integer, &[255, 0, 0, 0]),
            ("A2B10G10R10_UNORM", Format::A2B10G10R10_UNORM_PACK32, Some("rgb10_a2"), TagPlace::Red, &[255; 4]),
            (
                "b10g11r11_ufloat",
                Format::B10G11R11_UFLOAT_PACK32,
                Some("r11f_g11f_b10f"),
                TagPlace::Nibbles,
                &(0x4b8u32 | 0x4b8 << 11 | 0x25c << 22).to_le_bytes(),
            ),
            ("d24s8", Format::D24_UNORM_S8_UINT, None, TagPlace::Depth, &[0; 4]),
            ("r8_snorm", Format::R8_SNORM, Some("r8_snorm"), TagPlace::Nowhere, &[0]),
            ("BC7_SRGB", Format::BC7_SRGB_BLOCK, None, TagPlace::Nowhere, &[0; 16]),
        ];
        for (name, format, qualifier, place, last_tag) in rows {
            let found = TexelFormat::named(name).unwrap();
            assert_eq!((found.format, found.qualifier().as_deref(), found.tag_place()), (format, qualifier, place));
            assert_eq!(found.tagged_texel(255), last_tag, "{name}");
        }
        assert!(["s8_uint", "r64_uint", "r8_uscaled"].iter().all(|name| TexelFormat::named(name).is_err()));
    }
}
