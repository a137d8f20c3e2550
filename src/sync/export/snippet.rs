//! The Vulkan structures and the call that a command stands for, in no particular language.

use crate::sync::legacy;
use crate::sync::masks::{Layout, Scope, Stages, mask_names};
use crate::sync::plan::{Barrier, Command, EventId, Pass, Plan, Range, Region};
use ash::vk;

/// maintenance8's flag goes by number, since older headers and ash lack its name.
pub const USE_ALL_STAGES: &str = "0x20 /* VK_DEPENDENCY_QUEUE_FAMILY_OWNERSHIP_TRANSFER_USE_ALL_STAGES_BIT_KHR */";

/// One command, as structures and a call.
pub struct Snippet {
    pub legacy: bool,
    pub comments: Vec<String>,
    /// None is empty.
    pub arrays: Vec<Array>,
    pub call: Option<SnippetCall>,
    pub stages: [FieldValue; 2],
    pub use_all_stages: bool,
}

/// The call that ends a snippet, with the identifier of its event.
pub enum SnippetCall {
    Barrier,
    SetEvent(String),
    WaitEvent(String),
}

/// The arrays of a dependency, in the order of a legacy call's parameters.
pub const BARRIER_ARRAYS: [&str; 3] = ["memory_barriers", "buffer_memory_barriers", "image_memory_barriers"];

/// A named array of structures.
pub struct Array {
    pub name: &'static str,
    pub elements: Vec<Struct>,
}

/// A Vulkan structure.
pub struct Struct {
    /// Without `Vk`.
    pub name: String,
    /// The structure's fields, in snake case and in the order of their declaration.
    pub fields: Vec<(&'static str, FieldValue)>,
}

/// What a structure's field holds.
pub enum FieldValue {
    /// Reads the same in both languages.
    Plain(String),
    /// A macro's name without `VK_`.
    Constant(&'static str),
    Layout(Layout),
    /// ash's type, C's prefix, and the bits' names joined by `|`.
    Flags(&'static str, &'static str, String),
    Struct(Struct),
    /// Points to an element of `memory_barriers`.
    Chained(usize),
}

impl Snippet {
    pub fn new(plan: &Plan, command: &Command) -> Self {
        let reasons = command.barriers().flat_map(|barrier| &barrier.reasons);
        let mut comments: Vec<_> = reasons.map(ToString::to_string).collect();
        let event = |event: &EventId| identifier("event", &plan.events[*event].name, event.index());
        let (call, barriers) = match command {
            Command::Barrier(barriers) => (Some(SnippetCall::Barrier), &barriers[..]),
            Command::SetEvent { event: id, barriers } => (Some(SnippetCall::SetEvent(event(id))), &barriers[..]),
            Command::WaitEvent { event: id, barriers } => (Some(SnippetCall::WaitEvent(event(id))), &barriers[..]),
            _ => (None, &[][..]),
        };
        let mut arrays = match command {
            Command::Pass(pass) => subpass_arrays(plan, pass, &mut comments),
            // A legacy event is set with a stage mask alone.
            Command::SetEvent { .. } if plan.legacy => Vec::new(),
            _ => barrier_arrays(plan, barriers),
        };
        arrays.retain(|array| !array.elements.is_empty());
        Self {
            legacy: plan.legacy,
            comments: comments.iter().map(|comment| harmless(comment)).collect(),
            arrays,
            call,
            stages: <[Stages; 2]>::from(legacy::call_stages(barriers)).map(|mask| stages(mask, true)),
            use_all_stages: barriers.iter().any(|barrier| barrier.transfer.is_some_and(|half| half.use_all_stages)),
        }
    }

    pub fn length_of(&self, name: &str) -> Option<usize> {
        self.arrays.iter().find(|array| array.name == name).map(|array| array.elements.len())
    }
}

/// Keeps only what cannot end a line comment, or continue it on the next line.
fn harmless(text: &str) -> String {
    text.replace(|letter: char| !letter.is_ascii_alphanumeric() && !" -_>:.,()=".contains(letter), "_")
}

/// The prefix keeps clear of keywords and macros, and `index` tells apart names that are cleaned to the same.
fn identifier(prefix: &str, name: &str, index: usize) -> String {
    let cleaned = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    if cleaned == name { format!("{prefix}_{name}") } else { format!("{prefix}{index}_{cleaned}") }
}

fn stages(mask: Stages, legacy: bool) -> FieldValue {
    match legacy {
        true => FieldValue::Flags(
            "PipelineStageFlags",
            "PIPELINE_STAGE",
            mask_names(vk::PipelineStageFlags::from_raw(mask.as_raw() as u32)),
        ),
        false => FieldValue::Flags("PipelineStageFlags2", "PIPELINE_STAGE_2", mask_names(mask)),
    }
}

fn accesses(scope: Scope, legacy: bool) -> FieldValue {
    match legacy {
        true => FieldValue::Flags("AccessFlags", "ACCESS", mask_names(legacy::scope(scope).accesses)),
        false => FieldValue::Flags("AccessFlags2", "ACCESS_2", mask_names(scope.accesses)),
    }
}

fn number(number: impl ToString) -> FieldValue {
    FieldValue::Plain(number.to_string())
}

fn masks(barrier: &Barrier, legacy: bool) -> Vec<(&'static str, FieldValue)> {
    let mut fields = vec![
        ("src_stage_mask", stages(barrier.src.stages, false)),
        ("src_access_mask", accesses(barrier.src, legacy)),
        ("dst_stage_mask", stages(barrier.dst.stages, false)),
        ("dst_access_mask", accesses(barrier.dst, legacy)),
    ];
    fields.retain(|(name, _)| !legacy || name.contains("access"));
    fields
}

fn barrier_arrays(plan: &Plan, barriers: &[Barrier]) -> Vec<Array> {
    let mut arrays = BARRIER_ARRAYS.map(|name| Array { name, elements: Vec::new() });
    for barrier in barriers {
        let mut fields = masks(barrier, plan.legacy);
        let (array, kind) = match barrier.region.map(|region| region.range) {
            None => (0, ""),
            Some(Range::Bytes { .. }) => (1, "Buffer"),
            Some(Range::Image { .. }) => (2, "Image"),
        };
        fields.extend(barrier.region.into_iter().flat_map(|region| region_fields(plan, barrier, region)));
        let name = format!("{kind}MemoryBarrier{}", if plan.legacy { "" } else { "2" });
        arrays[array].elements.push(Struct { name, fields });
    }
    arrays.into()
}

fn region_fields(plan: &Plan, barrier: &Barrier, region: Region) -> Vec<(&'static str, FieldValue)> {
    let family = |index: Option<u32>| index.map_or(FieldValue::Constant("QUEUE_FAMILY_IGNORED"), number);
    let src = ("src_queue_family_index", family(barrier.transfer.map(|transfer| transfer.src_family)));
    let dst = ("dst_queue_family_index", family(barrier.transfer.map(|transfer| transfer.dst_family)));
    let handle = |kind: &'static str| {
        let prefix = if region.frames_ago == 0 { kind.into() } else { format!("ago{}_{kind}", region.frames_ago) };
        (kind, FieldValue::Plain(identifier(&prefix, &plan.resources[region.resource].name, region.resource.index())))
    };
    match region.range {
        Range::Bytes { offset, size } => {
            let size =
                if offset.saturating_add(size) == u64::MAX { FieldValue::Constant("WHOLE_SIZE") } else { number(size) };
            vec![src, dst, handle("buffer"), ("offset", number(offset)), ("size", size)]
        }
        Range::Image { base_mip, mip_count, base_layer, layer_count, aspects } => {
            let fields = vec![
                ("aspect_mask", FieldValue::Flags("ImageAspectFlags", "IMAGE_ASPECT", mask_names(aspects))),
                ("base_mip_level", number(base_mip)),
                ("level_count", number(mip_count)),
                ("base_array_layer", number(base_layer)),
                ("layer_count", number(layer_count)),
            ];
            let range =
                ("subresource_range", FieldValue::Struct(Struct { name: "ImageSubresourceRange".into(), fields }));
            let old = ("old_layout", FieldValue::Layout(barrier.old_layout));
            vec![old, ("new_layout", FieldValue::Layout(barrier.new_layout)), src, dst, handle("image"), range]
        }
    }
}

/// A subpass dependency's own masks have 32 bits, so synchronization2's travel in a chained barrier.
fn subpass_arrays(plan: &Plan, pass: &Pass, comments: &mut Vec<String>) -> Vec<Array> {
    let Some(subpass) = &pass.subpass else {
        comments.push(format!("{} has no subpass dependencies", pass.name));
        return Vec::new();
    };
    let (mut chained, mut dependencies) = (Vec::new(), Vec::new());
    let incoming = subpass.incoming.iter().map(|barrier| (barrier, true));
    for (barrier, is_incoming) in incoming.chain(subpass.outgoing.iter().map(|barrier| (barrier, false))) {
        if let Some(region) = barrier.region.filter(|_| barrier.changes_layout()) {
            let (key, layout) =
                if is_incoming { ("initial", barrier.old_layout) } else { ("final", barrier.new_layout) };
            comments.push(format!("attachment {}: {key} layout {layout:?}", plan.describe(&region)));
        }
        let subpass = |external| if external { FieldValue::Constant("SUBPASS_EXTERNAL") } else { number(0) };
        let mut fields = vec![("src_subpass", subpass(is_incoming)), ("dst_subpass", subpass(!is_incoming))];
        if plan.legacy {
            let (src, dst) = legacy::call_stages(std::slice::from_ref(barrier));
            fields.extend([("src_stage_mask", stages(src, true)), ("dst_stage_mask", stages(dst, true))]);
            fields.extend(masks(barrier, true));
        } else {
            fields.insert(0, ("p_next", FieldValue::Chained(chained.len())));
            chained.push(Struct { name: "MemoryBarrier2".into(), fields: masks(barrier, false) });
        }
        dependencies.push(Struct { name: format!("SubpassDependency{}", if plan.legacy { "" } else { "2" }), fields });
    }
    vec![Array { name: BARRIER_ARRAYS[0], elements: chained }, Array { name: "dependencies", elements: dependencies }]
}

/// Puts each item on an indented line of its own, with a comma after it.
pub fn block(open: &str, items: impl IntoIterator<Item = String>, close: &str) -> String {
    let lines: String = items.into_iter().map(|item| format!("    {},\n", item.replace('\n', "\n    "))).collect();
    format!("{open}\n{lines}{close}")
}
