//! Reads a plan file's queues and resources.

use super::names::{self, ASPECT};
use super::table::{Item, Table};
use crate::error::Result;
use crate::sync::checker::limits::{MOST_FRAMES, MOST_LAYERS, MOST_MIPS};
use crate::sync::masks::Aspects;
use crate::sync::plan::{Queue, Resource, ResourceKind};
use std::collections::HashMap;

const BUFFER_KEYS: &[&str] = &["size"];
const IMAGE_KEYS: &[&str] = &["mips", "layers", "aspects", "implicit_transfer"];
const SWAPCHAIN_KEYS: &[&str] = &["acquired", "presented"];

#[derive(strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
enum Kind {
    Buffer,
    Image,
    Swapchain,
}

pub fn queues(top: &Table) -> Result<Vec<Queue>> {
    let queue = |item: Item| {
        let table = item.table()?;
        table.allow(&["kind", "family"])?;
        let (kind, family) = (table.need("kind")?.choice()?, table.need("family")?.number(0..=u32::MAX)?);
        Ok(Queue { name: item.key.into(), kind, family })
    };
    top.need("queues")?.table()?.items().map(queue).collect()
}

pub fn resources(top: &Table) -> Result<Vec<Resource>> {
    let mut mentioned = HashMap::new();
    note_aspects(*top, &mut mentioned);
    let keys = [&["kind", "sharing", "copies"], BUFFER_KEYS, IMAGE_KEYS, SWAPCHAIN_KEYS].concat();
    let resource = |(item, identity): (Item, u64)| {
        let table = item.table()?;
        table.allow(&keys)?;
        Ok(Resource {
            name: item.key.into(),
            identity,
            kind: kind(&table, mentioned.get(item.key).copied().unwrap_or(Aspects::COLOR))?,
            sharing: table.optional("sharing", Item::choice)?.unwrap_or_default(),
            copies: count(&table, "copies", MOST_FRAMES)?,
        })
    };
    top.optional("resources", Item::table)?.into_iter().flat_map(Table::items).zip(0..).map(resource).collect()
}

fn count(table: &Table, key: &str, limit: u32) -> Result<u32> {
    Ok(table.optional(key, |item| item.number(1..=limit))?.unwrap_or(1))
}

fn kind(table: &Table, mentioned: Aspects) -> Result<ResourceKind> {
    Ok(match table.need("kind")?.choice()? {
        Kind::Buffer => {
            table.forbid(&[IMAGE_KEYS, SWAPCHAIN_KEYS].concat(), "a buffer")?;
            ResourceKind::Buffer { size: table.optional("size", |item| item.number(1..=u64::MAX))?.unwrap_or(u64::MAX) }
        }
        Kind::Image => {
            table.forbid(&[BUFFER_KEYS, SWAPCHAIN_KEYS].concat(), "an image")?;
            ResourceKind::Image {
                mips: count(table, "mips", MOST_MIPS)?,
                layers: count(table, "layers", MOST_LAYERS)?,
                aspects: table.optional("aspects", |item| ASPECT.mask(item))?.unwrap_or(mentioned),
                implicit_transfer: table.flag("implicit_transfer")?,
            }
        }
        Kind::Swapchain => {
            table.forbid(&[BUFFER_KEYS, IMAGE_KEYS].concat(), "a swapchain")?;
            ResourceKind::Swapchain {
                acquired: table.need("acquired")?.name()?,
                presented: table.need("presented")?.name()?,
            }
        }
    })
}

/// Finds the depth and stencil aspects that the file speaks of, for images that do not state theirs.
fn note_aspects<'a>(table: Table<'a>, mentioned: &mut HashMap<&'a str, Aspects>) {
    let resource = table.get("resource").and_then(Item::as_text);
    for item in table.items() {
        match (resource, item.key) {
            (None, "submit" | "command" | "uses" | "barrier" | "incoming" | "outgoing") => {
                item.list().filter_map(|item| item.table().ok()).for_each(|inner| note_aspects(inner, mentioned));
            }
            (Some(resource), "aspect" | "access" | "layout" | "old_layout" | "new_layout") => {
                for name in item.list().filter_map(Item::as_text).flat_map(|text| text.split('|')).map(names::core) {
                    // The combined names serve depth-only formats too, so they do not prove a stencil aspect.
                    let name = if item.key == "aspect" { name } else { name.replace("DEPTHSTENCIL", "DEPTH") };
                    for (word, aspect) in [("DEPTH", Aspects::DEPTH), ("STENCIL", Aspects::STENCIL)] {
                        if name.contains(word) {
                            *mentioned.entry(resource).or_default() |= aspect;
                        }
                    }
                }
            }
            _ => {}
        }
    }
}
