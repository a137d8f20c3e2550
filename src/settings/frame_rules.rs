//! What a config's passes and resources must be, whatever the device.

use super::custom::{Bound, CustomPass, MAX_PASSES, PassKind, QueuePin};
use super::resources::{CustomResource, CustomShape, CustomUse, MAX_RESOURCES, UseKey};
use crate::spelling;
use std::collections::{BTreeMap, HashSet};

const MAX_USES: usize = 256;
const MAX_COLOR_TARGETS: usize = 8;

/// The declaration that is at fault, by its place in its list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Culprit {
    Resource(usize),
    Pass(usize),
    /// A pass, and one of its uses.
    Use(usize, usize),
}

type Shapes<'a> = BTreeMap<&'a str, CustomShape>;

/// Fails with the first declaration that is wrong, and what is wrong with it.
pub(super) fn verify(passes: &[CustomPass], resources: &[CustomResource]) -> Result<(), (Culprit, String)> {
    let mut shapes = Shapes::new();
    for (index, CustomResource { name, shape, .. }) in resources.iter().enumerate() {
        let problem = match *shape {
            _ if index == MAX_RESOURCES => format!("a frame declares at most {MAX_RESOURCES} resources"),
            _ if shapes.insert(name, *shape).is_some() => "two resources have this name".into(),
            CustomShape::Image { mips: Some(mips), .. } if mips > shape.most_mips() => {
                format!("its size allows {}, not {mips}", spelling::counted(shape.most_mips().into(), "mip"))
            }
            _ => continue,
        };
        return Err((Culprit::Resource(index), format!("{} `{name}`: {problem}", shape.table())));
    }
    let written = passes.iter().flat_map(|pass| &pass.uses).filter(|used| used.key.writes());
    let all_names = || resources.iter().map(|it| &it.name).chain(written.clone().map(|used| &used.resource));
    let (known, mut names, mut total) = (all_names().collect::<HashSet<_>>(), HashSet::new(), 0);
    for (index, pass) in passes.iter().enumerate() {
        total += pass.count;
        let repeated = (!names.insert(&pass.name)).then(|| "two passes have this name".to_string());
        let unknown = || {
            let (place, used) = pass.uses.iter().enumerate().find(|(_, used)| !known.contains(&used.resource))?;
            let unknown = spelling::unknown("resource", &used.resource, all_names());
            Some((Some(place), format!("no pass writes what it reads, and no table declares it: {unknown}")))
        };
        let of_pass = repeated.or_else(|| too_many(total)).map(|problem| (None, problem));
        if let Some((place, problem)) = of_pass.or_else(unknown).or_else(|| problem(pass, &shapes)) {
            let culprit = place.map_or(Culprit::Pass(index), |place| Culprit::Use(index, place));
            return Err((culprit, refusal(pass, problem)));
        }
    }
    Ok(())
}

/// Sets `NAME.FIELD` of one of `passes`, or leaves them as they are.
pub(super) fn set(
    passes: &mut [CustomPass],
    resources: &[CustomResource],
    name_and_field: &str,
    value: &str,
) -> Result<(), String> {
    let (name, field) = name_and_field.rsplit_once('.').ok_or("expected pass.NAME.FIELD")?;
    let index = passes.iter().position(|pass| pass.name == name);
    let index = index.ok_or_else(|| spelling::unknown("pass", name, passes.iter().map(|pass| &pass.name)))?;
    if !CustomPass::FIELDS.contains(&field) {
        return Err(spelling::unknown("key", field, CustomPass::FIELDS));
    }
    let mut changed = passes[index].clone();
    changed.set(field, value)?;
    let total = || passes.iter().map(|pass| pass.count).sum::<u32>() - passes[index].count + changed.count;
    let grew_too_far = if changed.count > passes[index].count { too_many(total()) } else { None };
    let shapes = resources.iter().map(|resource| (&*resource.name, resource.shape)).collect();
    if let Some(problem) = grew_too_far.or_else(|| problem(&changed, &shapes).map(|(_, problem)| problem)) {
        return Err(refusal(&changed, problem));
    }
    passes[index] = changed;
    Ok(())
}

/// For a name that no table declares, a declared one that is spelled much like it.
fn nearest_declared<'a>(name: &str, shapes: &Shapes<'a>) -> Option<&'a str> {
    let declared = shapes.keys().filter(|_| !shapes.contains_key(name));
    spelling::nearest(name, declared.map(|&declared| (declared, declared)))
}

/// A slip in the name of what a pass writes is no error, since it makes an image, but it loses a dependency.
pub(super) fn note_likely_slips(passes: &mut [CustomPass], resources: &[CustomResource]) {
    /// Each takes a search of all names.
    const MOST_EXAMINED: usize = 100;
    let names = |writes: bool| -> HashSet<String> {
        let uses = passes.iter().flat_map(|pass| &pass.uses);
        uses.filter(|used| used.key.writes() == writes).map(|used| used.resource.clone()).collect()
    };
    let (written, read) = (names(true), names(false));
    let declared: HashSet<_> = resources.iter().map(|resource| &resource.name).collect();
    let unwritten = resources.iter().filter(|resource| !written.contains(&resource.name));
    let unwritten: Shapes = unwritten.map(|resource| (&*resource.name, resource.shape)).collect();
    let mut examined = 0;
    for pass in passes {
        for CustomUse { resource, .. } in
            pass.uses.iter().filter(|it| !read.contains(&it.resource) && !declared.contains(&it.resource))
        {
            examined += 1;
            if examined <= MOST_EXAMINED
                && let Some(meant) = nearest_declared(resource, &unwritten)
            {
                pass.notes.push(format!("nothing declares or reads its `{resource}`, and nothing writes `{meant}`"));
            }
        }
    }
}

fn refusal(pass: &CustomPass, problem: String) -> String {
    format!("pass `{}`: {problem}", pass.name)
}

fn too_many(passes: u32) -> Option<String> {
    (passes > MAX_PASSES).then(|| format!("a frame has at most {MAX_PASSES} passes of its own"))
}

/// A use, with its resource's shape and the key that says what it does.
#[derive(Clone, Copy)]
struct ShapedUse<'a> {
    used: &'a CustomUse,
    shape: CustomShape,
    role: UseKey,
}

/// What is wrong with a pass whatever the others are, and with which of its uses.
fn problem(pass: &CustomPass, shapes: &Shapes) -> Option<(Option<usize>, String)> {
    if let Some(problem) = problem_with_fields(pass) {
        return Some((None, problem));
    }
    let mut uses = Vec::new();
    for used in &pass.uses {
        let shape = shapes.get(used.resource.as_str()).copied().unwrap_or(CustomShape::PLAIN_IMAGE);
        uses.push(ShapedUse { used, shape, role: pass.role(used.key, shape) });
    }
    let of_use = |(place, one): (usize, &ShapedUse)| {
        let problem = problem_with_use(pass.kind, one).or_else(|| clash(one, &uses[..place]))?;
        let CustomUse { resource, key, .. } = one.used;
        let slip = nearest_declared(resource, shapes).map(|name| format!("; did you mean `{name}`?"));
        Some((Some(place), format!("`{resource}` in `{key}`: {problem}{}", slip.unwrap_or_default())))
    };
    let of_copies = || problem_with_copies(pass, &uses).map(|problem| (None, problem));
    uses.iter().enumerate().find_map(of_use).or_else(of_copies)
}

fn problem_with_fields(pass: &CustomPass) -> Option<String> {
    let (kind, queue) = (pass.kind, pass.queue);
    let has_amount = pass.has_cost() || pass.work.is_some();
    Some(if kind != PassKind::Copy && pass.bytes.is_some() {
        "only a copy pass has a `size`".into()
    } else if kind != PassKind::Copy && !has_amount {
        "it has no `cost_ms`, and no `work` in its place".into()
    } else if !has_amount && pass.bytes.is_none() && pass.uses.is_empty() {
        "it copies nothing: give it `from`, `to`, a `size` or a `cost_ms`".into()
    } else if kind != PassKind::Raster && matches!(pass.bound, Bound::Fill | Bound::Vertices) {
        format!("only a raster pass can be bound by {}", pass.bound)
    } else if kind == PassKind::Raster && pass.may_go_async {
        "a raster pass cannot go async: a compute queue cannot draw".into()
    } else if kind == PassKind::Raster && matches!(queue, QueuePin::Compute | QueuePin::Transfer) {
        format!("a raster pass cannot be pinned to the {queue} queue, which cannot draw")
    } else if kind == PassKind::Compute && queue == QueuePin::Transfer {
        "a compute pass cannot be pinned to the transfer queue, which only copies".into()
    } else if pass.uses.len() > MAX_USES {
        format!("a pass lists at most {MAX_USES} resources")
    } else {
        return None;
    })
}

fn problem_with_use(kind: PassKind, &ShapedUse { used, shape, role }: &ShapedUse) -> Option<String> {
    use UseKey::*;
    let (is_buffer, is_storage) = (shape.format().is_none(), matches!(role, StorageRead | StorageWrite | Storage));
    let (mips, layers) = match shape {
        CustomShape::Image { mips, layers, .. } => (mips.unwrap_or(shape.most_mips()), layers),
        CustomShape::Buffer { .. } => (0, 0),
    };
    let beyond = |what, chosen: Option<u32>, count: u32| {
        let chosen = chosen.filter(|&chosen| chosen >= count)?;
        Some(format!("there is no {what} {chosen} among its {}, counted from 0", spelling::counted(count.into(), what)))
    };
    let problem = match role {
        From | To if kind != PassKind::Copy => "only a copy pass has this key",
        _ if kind == PassKind::Copy && !matches!(role, From | To) => "a copy pass has only `from` and `to`",
        Vertex | Index | Color | Depth | DepthTest if kind != PassKind::Raster => "only a raster pass has this key",
        Indirect | Vertex | Index | Uniform if !is_buffer => {
            "this key takes a buffer, which a [[buffer]] table declares"
        }
        Sampled | Color if is_buffer => "this key takes an image",
        Depth | DepthTest if !shape.is_depth() => "this key takes an [[image]] with a depth format, such as `d32`",
        Color if shape.is_depth() => "a depth image goes in `depth` or `depth_test`",
        _ if is_storage && shape.is_depth() => "depth cannot be a storage image: a shader can only sample it",
        _ if (is_storage || role == Color) && shape.format().is_some_and(|it| it.is_compressed()) => {
            "a compressed image can only be sampled and copied"
        }
        _ if is_buffer && used.mip.or(used.layer).is_some() => "a buffer has no mips or layers",
        _ if used.last_frame && role.writes() => "the last frame's copy can only be read",
        _ if used.clear && !matches!(role, Color | Depth) => "only a colour or depth target can be cleared",
        _ if used.in_vertex_shader
            && (kind != PassKind::Raster || !matches!(role, Sampled | StorageRead | Uniform)) =>
        {
            "only what a raster pass's shaders read has a `stage`"
        }
        _ => return beyond("mip", used.mip, mips).or_else(|| beyond("layer", used.layer, layers)),
    };
    Some(problem.into())
}

/// What keeps one command from making a use together with the `earlier` ones.
fn clash(one: &ShapedUse, earlier: &[ShapedUse]) -> Option<String> {
    use UseKey::*;
    let alike = |roles: &[UseKey]| earlier.iter().filter(|it| roles.contains(&it.role)).count();
    let overlaps = |chosen: fn(UseKey) -> bool| earlier.iter().any(|it| chosen(it.role) && it.used.overlaps(one.used));
    Some(match one.role {
        _ if earlier.iter().any(|it| it.used == one.used && it.role != From) => "it is listed twice".into(),
        role if role.writes() && overlaps(UseKey::writes) => "the pass writes it twice".into(),
        From if overlaps(|role| role == To) => "a copy cannot write what it reads".into(),
        To if overlaps(|role| role == From) => "a copy cannot write what it reads".into(),
        Color if alike(&[Color]) == MAX_COLOR_TARGETS => {
            format!("a pass has at most {MAX_COLOR_TARGETS} colour targets")
        }
        Depth | DepthTest if alike(&[Depth, DepthTest]) > 0 => {
            "a pass has one depth attachment: `depth` tests and writes it, and `depth_test` only tests".into()
        }
        _ => return None,
    })
}

fn problem_with_copies(pass: &CustomPass, uses: &[ShapedUse]) -> Option<String> {
    let [from, to] = [UseKey::From, UseKey::To].map(|role| Vec::from_iter(uses.iter().filter(|it| it.role == role)));
    if from.len() > 1 && !to.is_empty() && from.len() != to.len() {
        return Some("`from` has one resource, or one for each of `to`".into());
    }
    let leaves_graphics = pass.may_go_async || matches!(pass.queue, QueuePin::Compute | QueuePin::Transfer);
    if leaves_graphics && from.iter().chain(&to).any(|end| end.shape.is_depth()) {
        return Some("only the graphics queue can copy depth".into());
    }
    from.iter().cycle().zip(&to).find_map(|(from, to)| {
        let why = match (from.shape.format(), to.shape.format()) {
            (Some(one), Some(other)) if !one.is_copy_compatible(other) => {
                format!("a copy cannot turn {} into {}; a raster or compute pass can", one.name, other.name)
            }
            (None, Some(other)) if other.is_depth() => "a buffer's contents need not be valid depths".into(),
            _ => return None,
        };
        Some(format!("`{}` cannot be copied to `{}`: {why}", from.used.resource, to.used.resource))
    })
}
