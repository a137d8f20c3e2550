//! Reads a plan file's submits, and all that is in them.

use super::Lines;
use super::names::{self, ACCESS, ASPECT, LAYOUT, STAGE};
use super::table::{Item, Table};
use crate::error::Result;
use crate::spelling;
use crate::sync::checker::Site;
use crate::sync::checker::limits::{MOST_FRAMES, lies_within};
use crate::sync::masks::{Layout, Scope, Stages, mask_names};
use crate::sync::plan::{
    Barrier, Command, Pass, Plan, Range, Region, Signal, Submit, SubpassDependencies, Transfer, Use, Wait,
};
use std::collections::HashMap;
use std::ops::RangeInclusive;

const BYTE_KEYS: &[&str] = &["offset", "size"];
const IMAGE_KEYS: &[&str] = &["base_mip", "mip_count", "base_layer", "layer_count", "aspect"];
const LAYOUT_KEYS: &[&str] = &["old_layout", "new_layout"];
const TRANSFER_KEYS: &[&str] = &["src_family", "dst_family", "use_all_stages"];
const PASS_KEYS: &[&str] = &["pass", "uses", "incoming", "outgoing"];
const BARRIER_KEYS: &[&str] = &["barrier", "set_event", "wait_event"];

struct Reader<'a> {
    plan: &'a Plan,
    resources: HashMap<&'a str, usize>,
    lines: Lines,
}

pub fn submits(plan: &Plan, top: &Table) -> Result<(Vec<Submit>, Lines)> {
    let resources = plan.resources.iter().map(|resource| &*resource.name).zip(0..).collect();
    let mut reader = Reader { plan, resources, lines: Lines::default() };
    top.need("submit")?;
    let submits = top.tables("submit")?.into_iter().enumerate().map(|(index, table)| reader.submit(index, &table));
    Ok((submits.collect::<Result<_>>()?, reader.lines))
}

impl Reader<'_> {
    fn note_lines(&mut self, site: Site, table: &Table, lists: &[&[Table]]) {
        self.lines.0.insert(site, table.line());
        let entries = lists.iter().copied().flatten().enumerate();
        self.lines.0.extend(entries.map(|(entry, table)| (site.at_entry(entry), table.line())));
    }

    fn submit(&mut self, index: usize, table: &Table) -> Result<Submit> {
        table.allow(&["queue", "wait", "signal", "command"])?;
        let site = Site { submit: index, ..Site::default() };
        let (waits, signals) = (table.tables("wait")?, table.tables("signal")?);
        self.note_lines(site, table, &[&waits, &signals]);
        let item = table.need("queue")?;
        let (name, queues) = (item.text()?, self.plan.queues.iter().map(|queue| &*queue.name));
        let queue = queues.clone().position(|queue| queue == name);
        let commands = table.tables("command")?.into_iter().enumerate();
        Ok(Submit {
            queue: queue.ok_or_else(|| item.error(spelling::unknown("queue", name, queues)))?,
            waits: waits.iter().map(wait).collect::<Result<_>>()?,
            signals: signals.iter().map(signal).collect::<Result<_>>()?,
            commands: commands
                .map(|(index, table)| self.command(Site { command: Some(index), ..site }, &table))
                .collect::<Result<_>>()?,
        })
    }

    fn command(&mut self, site: Site, table: &Table) -> Result<Command> {
        table.allow(&[PASS_KEYS, BARRIER_KEYS].concat())?;
        if let Some(name) = table.optional("pass", Item::name)? {
            table.forbid(BARRIER_KEYS, "a pass; begin another [[submit.command]]")?;
            let (uses, incoming, outgoing) =
                (table.tables("uses")?, table.tables("incoming")?, table.tables("outgoing")?);
            self.note_lines(site, table, &[&uses, &incoming, &outgoing]);
            let subpass =
                SubpassDependencies { incoming: self.barriers(&incoming)?, outgoing: self.barriers(&outgoing)? };
            return Ok(Command::Pass(Pass {
                name,
                uses: uses.iter().map(|table| self.usage(table)).collect::<Result<_>>()?,
                subpass: table.get("incoming").or(table.get("outgoing")).map(|_| subpass),
            }));
        }
        table.forbid(PASS_KEYS, "a command without `pass`")?;
        let entries = table.tables("barrier")?;
        self.note_lines(site, table, &[&entries]);
        let barriers = self.barriers(&entries)?;
        match (table.optional("set_event", Item::name)?, table.optional("wait_event", Item::name)?) {
            (Some(event), None) => Ok(Command::SetEvent { event, barriers }),
            (None, Some(event)) => Ok(Command::WaitEvent { event, barriers }),
            (None, None) if table.get("barrier").is_some() => Ok(Command::Barrier(barriers)),
            _ => Err(table.error("a command is one of `pass`, `barrier`, `set_event` and `wait_event`")),
        }
    }

    fn usage(&self, table: &Table) -> Result<Use> {
        table.allow(
            &[&["resource", "frames_ago", "stage", "access", "layout", "discard"], BYTE_KEYS, IMAGE_KEYS].concat(),
        )?;
        let region = self.region(table)?;
        let scope = Scope::new(STAGE.mask(table.need("stage")?)?, ACCESS.mask(table.need("access")?)?);
        let layout = match region.range {
            Range::Bytes { .. } => Layout::UNDEFINED,
            Range::Image { .. } => LAYOUT.one(table.need("layout")?)?,
        };
        Ok(Use { region, scope, layout, discard: table.flag("discard")? })
    }

    fn barriers(&self, tables: &[Table]) -> Result<Vec<Barrier>> {
        let regional = [&["frames_ago"], BYTE_KEYS, IMAGE_KEYS, LAYOUT_KEYS, TRANSFER_KEYS].concat();
        let keys = [&["resource", "src_stage", "src_access", "dst_stage", "dst_access"], &regional[..]].concat();
        let barrier = |table: &Table| {
            table.allow(&keys)?;
            let region = match table.get("resource") {
                Some(_) => Some(self.region(table)?),
                None => table.forbid(&regional, "a barrier without `resource`").map(|()| None)?,
            };
            let (src, dst) = (scope(table, "src_stage", "src_access")?, scope(table, "dst_stage", "dst_access")?);
            let layouts = both(table, ["old_layout", "new_layout"], |item| LAYOUT.one(item))?;
            let (old_layout, new_layout) = layouts.unwrap_or_default();
            Ok(Barrier { region, src, dst, old_layout, new_layout, transfer: transfer(table)?, reasons: Vec::new() })
        };
        tables.iter().map(barrier).collect()
    }

    fn region(&self, table: &Table) -> Result<Region> {
        let item = table.need("resource")?;
        let (name, known) = (item.text()?, self.plan.resources.iter().map(|resource| &resource.name));
        let &resource =
            self.resources.get(name).ok_or_else(|| item.error(spelling::unknown("resource", name, known)))?;
        let whole = self.plan.resources[resource].kind.whole();
        let range = match whole {
            Range::Bytes { size, .. } => {
                table.forbid(&[IMAGE_KEYS, LAYOUT_KEYS, &["layout"]].concat(), "a buffer")?;
                let (offset, size) = span(table, "offset", "size", size)?;
                Range::Bytes { offset, size }
            }
            Range::Image { mip_count, layer_count, aspects: all, .. } => {
                table.forbid(BYTE_KEYS, "an image")?;
                let (base_mip, mip_count) = span(table, "base_mip", "mip_count", mip_count.into())?;
                let (base_layer, layer_count) = span(table, "base_layer", "layer_count", layer_count.into())?;
                let [base_mip, mip_count, base_layer, layer_count] =
                    [base_mip, mip_count, base_layer, layer_count].map(|number| number as u32);
                let aspects = table.optional("aspect", |item| ASPECT.mask(item))?.unwrap_or(all);
                let range = Range::Image { base_mip, mip_count, base_layer, layer_count, aspects };
                if !lies_within(range, whole) {
                    let (aspects, all) = (mask_names(aspects), mask_names(all));
                    return Err(table.error(format!("`aspect` is {aspects}, but `{name}` has {all}")));
                }
                range
            }
        };
        Ok(Region { resource, frames_ago: frames_ago(table)?, range })
    }
}

/// A number, unless it is absent or one of Vulkan's names for "no particular number".
fn stated(item: Option<Item>, unstated: &[&str], range: RangeInclusive<u64>) -> Result<Option<u64>> {
    let is_unstated = |item: &Item| item.as_text().is_some_and(|text| unstated.contains(&&*names::core(text)));
    item.filter(|item| !is_unstated(item)).map(|item| item.number(range)).transpose()
}

fn span(table: &Table, first_key: &str, count_key: &str, all: u64) -> Result<(u64, u64)> {
    let first = stated(table.get(first_key), &[], 0..=all - 1)?.unwrap_or(0);
    let remaining = ["WHOLESIZE", "REMAININGMIPLEVELS", "REMAININGARRAYLAYERS"];
    Ok((first, stated(table.get(count_key), &remaining, 1..=all - first)?.unwrap_or(all - first)))
}

fn frames_ago(table: &Table) -> Result<u32> {
    Ok(table.optional("frames_ago", |item| item.number(0..=MOST_FRAMES))?.unwrap_or(0))
}

fn scope(table: &Table, stage_key: &str, access_key: &str) -> Result<Scope> {
    let stages = table.optional(stage_key, |item| STAGE.mask(item))?;
    let accesses = table.optional(access_key, |item| ACCESS.mask(item))?;
    Ok(Scope::new(stages.unwrap_or_default(), accesses.unwrap_or_default()))
}

/// Two keys that mean nothing without each other.
fn both<T>(table: &Table, keys: [&str; 2], read: impl Fn(Item) -> Result<T>) -> Result<Option<(T, T)>> {
    if keys.iter().all(|key| table.get(key).is_none()) {
        return Ok(None);
    }
    Ok(Some((read(table.need(keys[0])?)?, read(table.need(keys[1])?)?)))
}

fn transfer(table: &Table) -> Result<Option<Transfer>> {
    let family = |item: Item| stated(Some(item), &["QUEUEFAMILYIGNORED"], 0..=u32::MAX.into());
    let use_all_stages = table.flag("use_all_stages")?;
    match both(table, ["src_family", "dst_family"], family)? {
        Some((Some(src), Some(dst))) if src != dst => {
            Ok(Some(Transfer { src_family: src as u32, dst_family: dst as u32, use_all_stages }))
        }
        Some((Some(_), None) | (None, Some(_))) => Err(table.error("both families must be IGNORED, or neither")),
        _ => Ok(None),
    }
}

fn semaphore_stages(table: &Table) -> Result<Stages> {
    Ok(table.optional("stage", |item| STAGE.mask(item))?.unwrap_or(Stages::ALL_COMMANDS))
}

fn wait(table: &Table) -> Result<Wait> {
    table.allow(&["semaphore", "stage", "frames_ago"])?;
    let semaphore = table.need("semaphore")?.name()?;
    Ok(Wait { semaphore, frames_ago: frames_ago(table)?, stages: semaphore_stages(table)?, reasons: Vec::new() })
}

fn signal(table: &Table) -> Result<Signal> {
    table.forbid(&["frames_ago"], "a signal; put it on the wait")?;
    table.allow(&["semaphore", "stage"])?;
    Ok(Signal { semaphore: table.need("semaphore")?.name()?, stages: semaphore_stages(table)? })
}
