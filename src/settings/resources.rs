//! The buffers and images that a config file declares, and the ways in which its passes use them.

use super::value::{Domain, Stored, count, parse_number};
use crate::gpu::formats::TexelFormat;
use crate::gpu::memory::{Format, MAX_LAYERS};
use crate::spelling;
use crate::sync::strategy::{MAX_FRAMES_IN_FLIGHT, choice};

choice!(
    /// The key under which a pass lists a resource. `Reads` and `Writes` stand for the usual way to do so.
    UseKey {
        Reads, Writes, Indirect, Vertex, Index, Uniform, Sampled, StorageRead, StorageWrite, Storage, Color, Depth,
        DepthTest, From, To
    }
);

pub const MAX_RESOURCES: usize = 5000;
/// Those of an image of the largest size.
pub const MAX_MIPS: u32 = 15;
const MAX_BYTES: u64 = 1 << 40;
/// A larger number was surely meant as pixels.
const MAX_SCALE: f64 = 4.0;
const UNITS: [(&str, u64); 3] = [("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)];

/// One `[[buffer]]` or `[[image]]` table of a config file.
#[derive(Clone, Debug, PartialEq)]
pub struct CustomResource {
    pub name: String,
    pub shape: CustomShape,
    /// Frames take turns among at least this many.
    pub copies: u32,
}

/// A buffer or an image, as a config file states it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CustomShape {
    Buffer {
        bytes: u64,
    },
    /// Without `mips`, it has as many as its size allows.
    Image {
        size: ImageSize,
        format: Format,
        mips: Option<u32>,
        layers: u32,
    },
}

/// The size of an image's first mip.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ImageSize {
    Pixels([u32; 2]),
    /// This multiple of each side of the frame.
    OfFrame(f64),
}

/// One entry in one of a pass's lists of resources.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CustomUse {
    pub key: UseKey,
    pub resource: String,
    pub mip: Option<u32>,
    pub layer: Option<u32>,
    /// It reads a second copy, which holds what the last frame left whatever this one has written.
    pub last_frame: bool,
    /// The vertex shader reads it, and not the fragment shader.
    pub in_vertex_shader: bool,
    /// The attachment is cleared, whatever it held.
    pub clear: bool,
}

impl CustomResource {
    pub fn new(name: impl Into<String>, shape: CustomShape) -> Self {
        Self { name: name.into(), shape, copies: 1 }
    }

    pub(super) fn set(&mut self, field: &str, value: &str) -> Result<(), String> {
        if field != "copies" {
            return self.shape.set(field, value);
        }
        count(1, MAX_FRAMES_IN_FLIGHT).normalize(field, value).map(|copies| self.copies = u32::from_text(&copies))
    }
}

impl CustomShape {
    /// An image that states nothing but its name, or is not declared at all.
    pub const PLAIN_IMAGE: Self =
        Self::Image { size: ImageSize::OfFrame(1.0), format: Format::R16G16B16A16_SFLOAT, mips: Some(1), layers: 1 };

    /// The name of the tables that declare one.
    pub fn table(self) -> &'static str {
        if matches!(self, Self::Buffer { .. }) { "buffer" } else { "image" }
    }

    /// Absent for a buffer.
    pub fn format(self) -> Option<&'static TexelFormat> {
        if let Self::Image { format, .. } = self { TexelFormat::of(format) } else { None }
    }

    pub fn is_depth(self) -> bool {
        self.format().is_some_and(TexelFormat::is_depth)
    }

    /// The most mips that its size allows, in a frame of any size.
    pub fn most_mips(self) -> u32 {
        match self {
            Self::Image { size: ImageSize::Pixels([width, height]), .. } => width.max(height).max(1).ilog2() + 1,
            _ => MAX_MIPS,
        }
    }

    fn set(&mut self, field: &str, value: &str) -> Result<(), String> {
        let up_to = |most| count(1, most).normalize(field, value).map(|count| u32::from_text(&count));
        match (field, &mut *self) {
            ("size", Self::Buffer { bytes }) => *bytes = parse_bytes(value)?,
            (_, Self::Buffer { .. }) => return Err(spelling::unknown("key", field, ["name", "size", "copies"])),
            ("size", Self::Image { size, .. }) => *size = ImageSize::parse(value)?,
            ("format", Self::Image { format, .. }) => *format = TexelFormat::named(value)?.format,
            ("mips", Self::Image { mips, .. }) if value.trim().eq_ignore_ascii_case("all") => *mips = None,
            ("mips", Self::Image { mips, .. }) => {
                *mips = Some(up_to(MAX_MIPS).map_err(|cause| format!("{cause}; `all` makes the whole chain"))?);
            }
            ("layers", Self::Image { layers, .. }) => *layers = up_to(MAX_LAYERS)?,
            _ => return Err(spelling::unknown("key", field, ["name", "size", "format", "mips", "layers", "copies"])),
        }
        Ok(())
    }

    /// Each key of its table but the name, with its value.
    pub(super) fn fields(self) -> Vec<(&'static str, String)> {
        match self {
            Self::Buffer { bytes } => vec![("size", bytes_text(bytes))],
            Self::Image { size, format, mips, layers } => {
                let size = match size {
                    ImageSize::Pixels(sides) => sides.to_text(),
                    ImageSize::OfFrame(scale) => scale.to_string(),
                };
                let mips = mips.map_or("all".into(), |mips| mips.to_text());
                vec![("size", size), ("format", format!("{format:?}")), ("mips", mips), ("layers", layers.to_text())]
            }
        }
    }
}

impl ImageSize {
    /// Reads `1024x512`, `0.5`, `1/2` and `50%`.
    fn parse(text: &str) -> Result<Self, String> {
        if text.contains(['x', 'X', '×']) {
            return Ok(Self::Pixels(Stored::from_text(&Domain::Size.normalize("size", text)?)));
        }
        let text = text.trim();
        let (above, below) =
            text.split_once('/').or(text.strip_suffix('%').map(|it| (it, "100"))).unwrap_or((text, "1"));
        let [above, below] = [above, below].map(|number| number.trim().parse().unwrap_or(f64::NAN));
        let scale = Some(above / below).filter(|scale| *scale > 0.0 && *scale <= MAX_SCALE);
        scale.map(Self::OfFrame).ok_or_else(|| {
            format!("an image's size is \"WIDTHxHEIGHT\", or a multiple of the frame's up to {MAX_SCALE}, not `{text}`")
        })
    }

    pub fn in_frame(self, frame: [u32; 2]) -> [u32; 2] {
        match self {
            Self::Pixels(sides) => sides,
            Self::OfFrame(scale) => frame.map(|side| ((f64::from(side) * scale).round() as u32).max(1)),
        }
    }
}

impl UseKey {
    pub fn writes(self) -> bool {
        matches!(self, Self::Writes | Self::StorageWrite | Self::Storage | Self::Color | Self::Depth | Self::To)
    }
}

impl CustomUse {
    /// A use of the whole resource.
    pub fn new(key: UseKey, resource: impl Into<String>) -> Self {
        Self { key, resource: resource.into(), ..Self::default() }
    }

    /// Whether the two have a mip of a layer in common, or are of one buffer.
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        let meet = |one: Option<u32>, other: Option<u32>| one.zip(other).is_none_or(|(one, other)| one == other);
        (&self.resource, self.last_frame) == (&other.resource, other.last_frame)
            && meet(self.mip, other.mip)
            && meet(self.layer, other.layer)
    }
}

/// Reads `4096`, `64k` and `1.5 MiB`. KB, MB and GB are powers of 1024 too, as in graphics tools.
pub(super) fn parse_bytes(text: &str) -> Result<u64, String> {
    let lowered = text.trim().to_lowercase();
    let with_unit = |&(unit, bytes): &(&str, u64)| {
        let unit = unit.to_lowercase();
        Some((lowered.strip_suffix(&unit).or_else(|| lowered.strip_suffix(&unit.replace('i', "")))?, bytes))
    };
    let bare = lowered.trim_end_matches("bytes").trim_end_matches('b');
    let (number, unit) = UNITS.iter().find_map(with_unit).unwrap_or((bare, 1));
    // In some countries 1.000 is a thousand.
    let bytes = parse_number(number).filter(|_| !number.trim().ends_with(".000")).map(|number| number * unit as f64);
    let bytes = bytes.filter(|bytes| (unit > 1 || bytes.fract() == 0.0) && (1.0..=MAX_BYTES as f64).contains(bytes));
    let refusal = || format!("size is a number of bytes, such as 4096 or \"1.5 MiB\", up to 1024 GiB, not `{text}`");
    bytes.map(|bytes| bytes.round() as u64).ok_or_else(refusal)
}

pub(super) fn bytes_text(bytes: u64) -> String {
    let unit = UNITS.iter().find(|(_, size)| bytes.is_multiple_of(*size));
    unit.map_or(bytes.to_string(), |(unit, size)| format!("{} {unit}", bytes / size))
}
