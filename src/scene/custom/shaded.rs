//! A config's draws and dispatches. Each use becomes a declaration and a macro call in shaders/load.glsl.

use super::commands::{self, Headers, INDEX_WORDS};
use super::instance::{InstanceUse, PassInstance};
use crate::gpu::formats::TexelFormat;
use crate::gpu::info::DeviceKind;
use crate::gpu::stamps::Stamp;
use crate::gpu::work::{Binding, Raster, descriptor_type};
use crate::scene::frame::{Frame, Origin};
use crate::settings::custom::{Bound, PassKind};
use crate::sync::masks::Stages;
use crate::sync::usage::{Load, ShaderStage, Usage};
use ash::vk::{CompareOp, FormatFeatureFlags2};
use std::collections::BTreeMap;

/// The lists that the shaders expand, by their macros' names.
struct ShaderLists(BTreeMap<&'static str, String>);

pub fn declare(frame: &mut Frame, mut instance: PassInstance, headers: &Headers) {
    let (pass, is_raster) = (instance.pass, instance.pass.kind == PassKind::Raster);
    let has_filler = pass.bound == Bound::Bandwidth;
    if has_filler {
        // Larger than any cache, so that reading it is bound by memory.
        let bytes = if frame.device.kind == DeviceKind::Software { 32 << 20 } else { 256 << 20 };
        let filler = frame.buffer(instance.private_resource("filler", 0), frame.device.max_storage_bytes.min(bytes));
        let stage = if is_raster { ShaderStage::Fragment } else { ShaderStage::Compute };
        instance.uses.insert(0, InstanceUse::new(filler.storage_read(stage)));
    }
    let (mut lists, mut bindings) = (ShaderLists::new(), Vec::new());
    for (place, used) in instance.uses.iter().enumerate().filter(|(_, used)| used.is_made) {
        let is_filler = has_filler && place == 0;
        if descriptor_type(used.region, used.usage).is_some() {
            bindings.push(Binding {
                macro_name: if is_filler { "FILLER".into() } else { format!("USE{place}") },
                used: place,
            });
        }
        if !is_filler {
            let alike_before = instance.uses[..place].iter().filter(|it| is_same_kind(it.usage, used.usage)).count();
            lists.add_use(frame, used, place, alike_before);
        }
    }
    let work = if is_raster { commands::draw(pass, raster(frame, &instance)) } else { commands::dispatch(frame, pass) };
    let [width, height] = commands::dispatch_size(frame, pass);
    let arguments = [pass.work.unwrap_or(1), width, height, (-1f32).to_bits()];
    let mut builder = frame.pass(instance.label, work).arguments(&arguments);
    let job = builder.job();
    // A render pass object has one layout change for each attachment, and layers may each need their own.
    job.task.needs_dynamic_rendering = instance.uses.iter().any(|it| it.usage.load().is_some() && it.counts()[1] > 1);
    job.task.uses = instance.uses.iter().map(|used| (used.region, used.usage)).collect();
    job.defines = lists.0.into_iter().map(|(name, list)| (name.into(), list)).collect();
    (job.bindings, job.indirect_offset) = (bindings, headers.offset_of(pass).unwrap_or(0));
    builder.define(&format!("BOUND_BY_{}", pass.bound.to_string().to_uppercase()), 1);
}

/// Whether two uses take their locations from one series.
fn is_same_kind(one: Usage, other: Usage) -> bool {
    std::mem::discriminant(&one) == std::mem::discriminant(&other)
}

fn raster(frame: &Frame, instance: &PassInstance) -> Raster {
    let made = || instance.uses.iter().filter(|used| used.is_made);
    let can_blend = |it: &TexelFormat| frame.device.supports(it.format, FormatFeatureFlags2::COLOR_ATTACHMENT_BLEND);
    let mut colors = made().filter(|used| matches!(used.usage, Usage::Color(_))).filter_map(|used| used.format(frame));
    // Every fragment must pass, since it carries the tags. Only depth that a pass has drawn is known to let it.
    let is_known = |used: &InstanceUse| match used.usage {
        Usage::Depth(Load::Keep) => used.tagged > 0 && used.age == 0,
        Usage::DepthTest => used.tagged > 0,
        _ => true,
    };
    Raster {
        additive: instance.pass.bound == Bound::Fill && colors.all(can_blend),
        constant_attributes: made().filter(|used| used.usage == Usage::VertexBuffer).count() as u32,
        depth_compare: if made().all(is_known) { CompareOp::LESS_OR_EQUAL } else { CompareOp::ALWAYS },
        ..Raster::triangles("load.vert", "load.frag")
    }
}

impl ShaderLists {
    fn new() -> Self {
        let names = ["DECLARATIONS", "READS", "UPDATES", "STAMPS", "WRITES", "VERTEX_DECLARATIONS", "VERTEX_READS"];
        Self(names.map(|name| (name, String::new())).into())
    }

    fn add(&mut self, list: &'static str, entry: impl AsRef<str>) {
        *self.0.entry(list).or_default() += entry.as_ref();
    }

    /// `place` is the use's among all of the pass's, and `location` among those of its kind.
    fn add_use(&mut self, frame: &Frame, used: &InstanceUse, place: usize, location: usize) {
        let name = format!("use{place}");
        let expectation = format!("{}u, Expected({place}u, {}u, false)", used.tagged, used.age);
        let (declarations, reads) = match used.usage {
            usage if usage.scope().stages == Stages::VERTEX_SHADER => ("VERTEX_DECLARATIONS", "VERTEX_READS"),
            usage => ("DECLARATIONS", if usage.writes() { "UPDATES" } else { "READS" }),
        };
        let access = match used.usage {
            Usage::StorageRead(_) => "readonly",
            Usage::StorageWrite(_) => "writeonly",
            _ => "",
        };
        match (used.usage, used.format(frame)) {
            (Usage::IndirectArguments, _) => self.add("INDIRECT", expectation),
            (Usage::IndexBuffer, _) => self.add("INDEXED", expectation),
            (Usage::VertexBuffer, _) => {
                self.add("VERTEX_DECLARATIONS", format!("layout(location = {location}) in uint {name};"));
                self.add("VERTEX_READS", format!("READ_WORD({name}, {expectation})"));
            }
            (Usage::Depth(_), _) => self.add("WRITES_DEPTH", "1"),
            (Usage::DepthTest, _) => self.add("TESTS_DEPTH", "1"),
            (Usage::Color(_), Some(format)) => {
                let (prefix, tag_place) = (format.type_prefix(), format.tag_place());
                self.add("DECLARATIONS", format!("layout(location = {location}) out {prefix}vec4 {name};"));
                self.add(
                    "WRITES",
                    format!("{name} = {prefix}vec4(with_tag_in_{tag_place}(result, stamp, {}));", is_signed(format)),
                );
                self.0.insert("WRITES_COLOR", "1".into());
            }
            (Usage::Uniform(_), _) => {
                self.add(
                    declarations,
                    format!("layout(binding = USE{place}) uniform Use{place} {{ uvec4 {name}[16]; }};"),
                );
                self.add(reads, format!("READ_WORD({name}[lane / 4u][lane % 4u], {expectation})"));
            }
            (usage, None) => {
                let block = format!("layout(binding = USE{place}) {access} buffer Use{place} {{ uint {name}[]; }};");
                self.add(declarations, block);
                if usage.needs_contents() {
                    self.add(reads, format!("READ_WORD({name}[lane], {expectation})"));
                }
                if usage.writes() {
                    self.add_buffer_writes(frame, used, &name);
                }
            }
            (usage, Some(format)) => {
                let (prefix, tag_place, [mips, layers]) = (format.type_prefix(), format.tag_place(), used.counts());
                let (array, axes) = if layers > 1 { ("Array", "xyz") } else { ("", "xy") };
                let [checked_mips, checked_layers] = if used.is_tagged_throughout { [mips, layers] } else { [1, 1] };
                let read =
                    format!("{name}, {axes}, tag_in_{tag_place}, {checked_mips}u, {checked_layers}u, {expectation}");
                if matches!(usage, Usage::Sampled(_) | Usage::SampledWhileTested(_)) {
                    self.add(
                        declarations,
                        format!("layout(binding = USE{place}) uniform {prefix}sampler2D{array} {name};"),
                    );
                    return self.add(reads, format!("READ_TEXTURE({read})"));
                }
                let qualifier = format.qualifier().map(|qualifier| format!(", {qualifier}"));
                if qualifier.is_none() && usage.needs_contents() {
                    self.0.insert("LOADS_WITHOUT_FORMAT", "1".into());
                }
                let layout = format!("layout(binding = USE{place}{})", qualifier.unwrap_or_default());
                self.add(declarations, format!("{layout} {access} uniform {prefix}image2D{array} {name};"));
                if usage.needs_contents() {
                    self.add(reads, format!("READ_IMAGE({read})"));
                }
                if usage.writes() {
                    let texel = format!("{prefix}vec4(with_tag_in_{tag_place}(result, stamp, {}))", is_signed(format));
                    self.add("STAMPS", format!("STAMP_IMAGE({name}, {axes}, {layers}, {texel})"));
                    self.add("WRITES", format!("WRITE_IMAGE({name}, {axes}, {texel})"));
                }
            }
        }
    }

    fn add_buffer_writes(&mut self, frame: &Frame, used: &InstanceUse, name: &str) {
        let Origin::Stamped(Stamp::Words(header)) = &frame.resources[used.region.resource].origin else {
            unreachable!("a config's buffers have headers")
        };
        self.add("STAMPS", format!("STAMP_INDICES({name})"));
        self.add("WRITES", format!("WRITE_BUFFER({name}, {}u)", header.len()));
        if header.len() > INDEX_WORDS {
            let terms =
                header[INDEX_WORDS..].iter().map(|[base, factor, mask]| format!("uvec3({base}u, {factor}u, {mask}u)"));
            self.0.insert("COMMAND_WORDS", terms.collect::<Vec<_>>().join(", "));
            self.add("STAMPS", format!("STAMP_COMMANDS({name})"));
        }
    }
}

fn is_signed(format: &TexelFormat) -> bool {
    format.type_prefix() == "i"
}
