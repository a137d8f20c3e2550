//! Reads a submit's commands: passes, barriers, events and renderings.

use super::declarations::Names;
use super::source::{Read, Source, amount, forbid, frames_ago, need, only};
use crate::error::Result;
use crate::sync::file::schema::{AttachmentTable, BarrierTable, CommandTable, DependencyTable, HasRegion, UseTable};
use crate::sync::file::values::{Amount, Named, items};
use crate::sync::masks::{Accesses, Layout, Scope, Stages, mask_names};
use crate::sync::plan::limits::MOST_IN_RENDER_PASS;
use crate::sync::plan::{
    Attachment, Barrier, Command, ExternalDependencies, Item, Pass, Range, Rect, Region, Rendering, Site,
    SubpassDependency, Transfer, Use,
};
use toml::Spanned;

const IMAGE_KEYS: &[&str] =
    &["base_mip", "mip_count", "base_layer", "layer_count", "aspect", "rect", "layout", "old_layout", "new_layout"];

pub fn read<'a>(
    names: &mut Names<'a>,
    submit: usize,
    tables: &'a [Spanned<CommandTable>],
    source: &mut Source,
) -> Result<Vec<Command>> {
    let (mut commands, mut begun) = (Vec::with_capacity(tables.len()), None);
    for (place, table) in tables.iter().enumerate() {
        let site = Site::of_command(submit, place);
        source.note(site, table);
        commands.push(command(names, site, table, source)?);
        match commands[place] {
            Command::BeginRendering(_) => begun = Some(place),
            Command::EndRendering => {
                begun.take().into_iter().for_each(|begun| repeat_lone_layouts(&mut commands[begun..]))
            }
            _ => {}
        }
    }
    Ok(commands)
}

/// An attachment that states one layout has it in every subpass.
fn repeat_lone_layouts(commands: &mut [Command]) {
    let subpasses = 1 + commands.iter().filter(|&command| *command == Command::NextSubpass).count();
    if let Command::BeginRendering(rendering) = &mut commands[0] {
        for attachment in rendering.attachments.iter_mut().filter(|attachment| attachment.layouts.len() == 1) {
            attachment.layouts = attachment.layouts.repeat(subpasses.min(MOST_IN_RENDER_PASS));
        }
    }
}

fn command<'a>(
    names: &mut Names<'a>,
    site: Site,
    spanned: &'a Spanned<CommandTable>,
    source: &mut Source,
) -> Result<Command> {
    let table = spanned.get_ref();
    let allow = |source: &Source, keys: &[&str]| {
        source.at(spanned, |table| {
            only(table, keys, &format!("a command with `{}`; begin another [[submit.command]]", keys[0]))
        })
    };
    let entries =
        |names: &Names, source: &mut Source, item, list| source.list(site, item, items(list), |it| barrier(names, it));
    if let Some(name) = &table.pass {
        allow(source, &["pass", "uses", "incoming", "outgoing"])?;
        let incoming = entries(names, source, Item::Incoming, &table.incoming)?;
        let outgoing = entries(names, source, Item::Outgoing, &table.outgoing)?;
        Ok(Command::Pass(Pass {
            key: None,
            name: name.as_str().into(),
            uses: source.list(site, Item::Use, items(&table.uses), |table| usage(names, table))?,
            subpass: table
                .incoming
                .as_ref()
                .or(table.outgoing.as_ref())
                .map(|_| ExternalDependencies { incoming, outgoing }),
        }))
    } else if let Some(name) = &table.set_event {
        allow(source, &["set_event", "barrier"])?;
        Ok(Command::SetEvent {
            event: names.event(name),
            barriers: entries(names, source, Item::Barrier, &table.barrier)?,
        })
    } else if let Some(name) = &table.wait_event {
        allow(source, &["wait_event", "barrier"])?;
        Ok(Command::WaitEvent {
            event: names.event(name),
            barriers: entries(names, source, Item::Barrier, &table.barrier)?,
        })
    } else if table.barrier.is_some() {
        allow(source, &["barrier"])?;
        entries(names, source, Item::Barrier, &table.barrier).map(Command::Barrier)
    } else if let Some(name) = &table.reset_event {
        allow(source, &["reset_event", "stage"])?;
        Ok(Command::ResetEvent {
            event: names.event(name),
            stages: table.stage.map_or(Stages::ALL_COMMANDS, |it| it.0),
        })
    } else if let Some(name) = table.begin_render_pass.as_ref().or(table.begin_rendering.as_ref()) {
        let is_object = table.begin_render_pass.is_some();
        allow(
            source,
            if is_object {
                &["begin_render_pass", "attachments", "dependencies"]
            } else {
                &["begin_rendering", "attachments"]
            },
        )?;
        Ok(Command::BeginRendering(Rendering {
            name: name.as_str().into(),
            attachments: source
                .list(site, Item::Attachment, items(&table.attachments), |table| attachment(names, table))?,
            dependencies: Some(source.list(site, Item::Dependency, items(&table.dependencies), dependency)?)
                .filter(|_| is_object),
        }))
    } else if table.next_subpass == Some(true) {
        allow(source, &["next_subpass"]).map(|()| Command::NextSubpass)
    } else if table.end_rendering == Some(true) {
        allow(source, &["end_rendering"]).map(|()| Command::EndRendering)
    } else if table.end_render_pass == Some(true) {
        allow(source, &["end_render_pass"]).map(|()| Command::EndRendering)
    } else {
        let kinds = "`pass`, `barrier`, `set_event`, `wait_event`, `reset_event`, `begin_rendering`, `begin_render_pass`, \
                     `next_subpass = true`, `end_rendering = true` and `end_render_pass = true`";
        source.at(spanned, |_| Err(format!("a command is one of {kinds}")))
    }
}

fn usage(names: &Names, table: &UseTable) -> Read<Use> {
    let region = region(names, table)?;
    let scope = Scope::new(need("stage", table.stage)?.0, need("access", table.access)?.0);
    let layout = match region.range {
        Range::Bytes { .. } => Layout::UNDEFINED,
        Range::Image { .. } => need("layout", table.layout)?.0,
    };
    let [discard, partial, atomic] = [table.discard, table.partial, table.atomic].map(Option::unwrap_or_default);
    Ok(Use { rect: rect(table.rect)?, discard, partial, atomic, ..Use::new(region, scope, layout) })
}

fn barrier(names: &Names, table: &BarrierTable) -> Read<Barrier> {
    let region = match table.resource {
        Some(_) => Some(region(names, table)?),
        None => only(table, &["src_stage", "src_access", "dst_stage", "dst_access"], "a barrier without `resource`")
            .map(|()| None)?,
    };
    let (src, dst) = (scope(table.src_stage, table.src_access), scope(table.dst_stage, table.dst_access));
    let layouts = both(["old_layout", "new_layout"], [table.old_layout, table.new_layout])?;
    let [old_layout, new_layout] = layouts.map(|layouts| layouts.map(|layout| layout.0)).unwrap_or_default();
    Ok(Barrier { region, src, dst, old_layout, new_layout, transfer: transfer(table)?, reasons: Vec::new() })
}

fn attachment(names: &Names, table: &AttachmentTable) -> Read<Attachment> {
    let region = region(names, table)?;
    let layouts: Vec<_> = items(&table.layout).iter().map(|layout| layout.get_ref().0).collect();
    let (first, last) = (layouts.iter().flatten().next(), layouts.iter().flatten().next_back());
    Ok(Attachment {
        is_depth_resolve: false,
        region,
        rect: rect(table.rect)?,
        load: need("load", table.load)?.0,
        store: need("store", table.store)?.0,
        initial_layout: table.initial_layout.map_or(*need("layout", first)?, |layout| layout.0),
        final_layout: table.final_layout.map_or(*need("layout", last)?, |layout| layout.0),
        layouts,
    })
}

fn dependency(table: &DependencyTable) -> Read<SubpassDependency> {
    let subpass = |key, stated: &Option<Amount>| {
        let number =
            amount(key, Some(need(key, stated.as_ref())?), &["EXTERNAL", "SUBPASSEXTERNAL"], 0..=u32::MAX.into());
        Read::Ok(number.map_err(|cause| format!("{cause}; or it is \"EXTERNAL\""))?.map(|number| number as usize))
    };
    Ok(SubpassDependency {
        src_subpass: subpass("src_subpass", &table.src_subpass)?,
        dst_subpass: subpass("dst_subpass", &table.dst_subpass)?,
        src: scope(table.src_stage, table.src_access),
        dst: scope(table.dst_stage, table.dst_access),
    })
}

fn region(names: &Names, table: &impl HasRegion) -> Read<Region> {
    let keys = table.region();
    let name = need("resource", keys.resource)?;
    let resource = names.resource(name)?;
    let range = match names.plan.resources[resource].kind.whole() {
        Range::Bytes { size, .. } => {
            forbid(table, |key| IMAGE_KEYS.contains(&key), "a buffer")?;
            let (offset, size) = span(["offset", "size"], keys.bytes, size)?;
            Range::Bytes { offset, size }
        }
        Range::Image { mip_count, layer_count, aspects: all, .. } => {
            forbid(table, |key| matches!(key, "offset" | "size"), "an image")?;
            let (base_mip, mip_count) = span(["base_mip", "mip_count"], keys.mips, mip_count.into())?;
            let (base_layer, layer_count) = span(["base_layer", "layer_count"], keys.layers, layer_count.into())?;
            let [base_mip, mip_count, base_layer, layer_count] =
                [base_mip, mip_count, base_layer, layer_count].map(|it| it as u32);
            let aspects = keys.aspect.map_or(all, |aspects| aspects.0);
            if !all.contains(aspects) {
                return Err(format!("`aspect` is {}, but `{name}` has {}", mask_names(aspects), mask_names(all)));
            }
            Range::Image { base_mip, mip_count, base_layer, layer_count, aspects }
        }
    };
    Ok(Region { resource, frames_ago: frames_ago(keys.frames_ago)?, range })
}

fn span([first_key, count_key]: [&str; 2], [first, count]: [Option<&Amount>; 2], all: u64) -> Read<(u64, u64)> {
    let first = amount(first_key, first, &[], 0..=all - 1)?.unwrap_or(0);
    let remaining = ["WHOLESIZE", "REMAININGMIPLEVELS", "REMAININGARRAYLAYERS"];
    Ok((first, amount(count_key, count, &remaining, 1..=all - first)?.unwrap_or(all - first)))
}

fn rect(stated: Option<[u32; 4]>) -> Read<Option<Rect>> {
    let rect = |[x, y, width, height]: [u32; 4]| {
        let max = [x.checked_add(width)?, y.checked_add(height)?];
        (width > 0 && height > 0).then_some(Rect { min: [x, y], max })
    };
    stated.map(|stated| rect(stated).ok_or("`rect` is [x, y, width, height], and must not be empty".into())).transpose()
}

fn scope(stages: Option<Named<Stages>>, accesses: Option<Named<Accesses>>) -> Scope {
    Scope::new(stages.map_or(Stages::NONE, |it| it.0), accesses.map_or(Accesses::NONE, |it| it.0))
}

/// Two keys that mean nothing without each other.
fn both<T>(keys: [&str; 2], values: [Option<T>; 2]) -> Read<Option<[T; 2]>> {
    match values {
        [None, None] => Ok(None),
        [first, second] => Ok(Some([need(keys[0], first)?, need(keys[1], second)?])),
    }
}

fn transfer(table: &BarrierTable) -> Read<Option<Transfer>> {
    let keys = ["src_family", "dst_family"];
    let Some([src, dst]) = both(keys, [table.src_family.as_ref(), table.dst_family.as_ref()])? else { return Ok(None) };
    let family = |key, stated| amount(key, Some(stated), &["QUEUEFAMILYIGNORED"], 0..=u32::MAX.into());
    let use_all_stages = table.use_all_stages.unwrap_or_default();
    match (family(keys[0], src)?, family(keys[1], dst)?) {
        (Some(src), Some(dst)) if src != dst => {
            Ok(Some(Transfer { src_family: src as u32, dst_family: dst as u32, use_all_stages }))
        }
        (Some(_), None) | (None, Some(_)) => Err("both families must be IGNORED, or neither".into()),
        _ => Ok(None),
    }
}
