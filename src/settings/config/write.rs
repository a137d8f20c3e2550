//! Writes config files: a new one whole, and a user's own with only the changed values touched.

use super::read::{EDITS, VERSION};
use super::tables::WORK_FOR;
use crate::settings::custom::CustomPass;
use crate::settings::names::NameList;
use crate::settings::resources::{CustomResource, CustomUse, UseKey};
use crate::settings::table::{DECLARATIONS, Declaration, Settings};
use crate::settings::value::{Domain, Stored};
use strum::VariantNames;
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike, Value};

/// A config file that gives these very settings on any device.
pub fn to_toml(settings: &Settings) -> String {
    to_toml_with_edits(settings, &[])
}

/// As [`to_toml`], with edits that are spelled as `--break` takes them.
pub fn to_toml_with_edits(settings: &Settings, edits: &[String]) -> String {
    let mut document = DocumentMut::new();
    set(document.as_table_mut(), "version", VERSION);
    DECLARATIONS.iter().for_each(|declared| set(document.as_table_mut(), declared.key, &declared.get(settings)));
    set_edits(&mut document, edits);
    add_tables(&mut document, &settings.passes, &settings.resources);
    document.to_string()
}

/// A list that is there keeps its place and its comments, even if nothing is left in it.
pub fn set_edits(document: &mut DocumentMut, edits: &[String]) {
    let old = document.iter_mut().find(|(key, _)| spells(key.get(), EDITS)).and_then(|(_, item)| item.as_value_mut());
    match old {
        Some(old) => replace(old, list_of(edits)),
        None if edits.is_empty() => {}
        None => drop(document.insert(EDITS, list_of(edits).into())),
    }
}

/// Adds the tables of these passes and resources to a document that has none yet.
pub fn add_tables(document: &mut DocumentMut, passes: &[CustomPass], resources: &[CustomResource]) {
    let of_kind = |kind| resources.iter().filter(|it| it.shape.table() == kind).map(resource_table).collect();
    let passes: ArrayOfTables = passes.iter().map(pass_table).collect();
    for (key, tables) in [("buffer", of_kind("buffer")), ("image", of_kind("image")), ("pass", passes)] {
        if !tables.is_empty() {
            document.insert(key, tables.into());
        }
    }
}

fn resource_table(resource: &CustomResource) -> Table {
    let mut table = Table::from_iter([("name", &resource.name)]);
    resource.shape.fields().iter().for_each(|(field, value)| set(&mut table, field, value));
    if resource.copies > 1 {
        set(&mut table, "copies", &resource.copies.to_text());
    }
    table
}

fn pass_table(pass: &CustomPass) -> Table {
    let mut table = Table::from_iter([("name", &pass.name)]);
    for (field, value) in pass.fields() {
        if field == "work" { set_work(&mut table, pass) } else { set(&mut table, field, &value) }
    }
    for &key in UseKey::VARIANTS {
        let list: Array = pass.uses.iter().filter(|used| key.parse() == Ok(used.key)).map(use_value).collect();
        if !list.is_empty() || ["reads", "writes"].contains(&key) {
            table.insert(key, list.into());
        }
    }
    table
}

/// A name alone, or a table if there is more to say.
fn use_value(used: &CustomUse) -> Value {
    let index = |index: Option<u32>| index.map(|index| Value::from(i64::from(index)));
    let details = [
        ("name", Some(Value::from(&used.resource))),
        ("mip", index(used.mip)),
        ("layer", index(used.layer)),
        ("last_frame", used.last_frame.then(|| true.into())),
        ("clear", used.clear.then(|| true.into())),
        ("stage", used.in_vertex_shader.then(|| "vertex".into())),
    ];
    let table: InlineTable = details.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
    if table.len() > 1 { table.into() } else { Value::from(&used.resource) }
}

/// Turns the document's passes, which must have the same names, from `old` into `new`.
pub fn update_passes(document: &mut DocumentMut, old: &[CustomPass], new: &[CustomPass]) {
    for (table, (old, new)) in pass_tables(document).into_iter().zip(old.iter().zip(new)) {
        let changed = |(field, value): &(&str, String)| old.fields().all(|(key, was)| (key, &was) != (*field, value));
        for (field, value) in new.fields().filter(|(field, _)| *field != "work").filter(changed) {
            set(table, field, &value);
        }
        // A copy's size and its cost take each other's place.
        let is_gone =
            |key: &str| old.fields().any(|(it, _)| spells(key, it)) && new.fields().all(|(it, _)| !spells(key, it));
        let gone: Vec<_> = table.iter().map(|(key, _)| key.to_string()).filter(|key| is_gone(key)).collect();
        gone.iter().for_each(|key| drop(table.remove(key)));
        // Work that the first release saved gains its `work_for` here, so that a later edit of the cost takes effect.
        if new.work.is_some() || old.work.is_some() {
            set_work(table, new);
        }
    }
}

/// The tables of the passes, in the order in which the reader finds them.
fn pass_tables(document: &mut DocumentMut) -> Vec<&mut dyn TableLike> {
    let mut tables: Vec<&mut dyn TableLike> = Vec::new();
    for (_, passes) in document.iter_mut().filter(|(key, _)| key.get().to_lowercase() == "pass") {
        match passes {
            Item::ArrayOfTables(passes) => tables.extend(passes.iter_mut().map(|table| table as &mut dyn TableLike)),
            Item::Value(Value::Array(passes)) => {
                let inline = passes.iter_mut().filter_map(Value::as_inline_table_mut);
                tables.extend(inline.map(|table| table as &mut dyn TableLike));
            }
            _ => {}
        }
    }
    tables
}

fn set_work(table: &mut dyn TableLike, pass: &CustomPass) {
    set(table, "work", &pass.work.to_text());
    if pass.work.is_some() && pass.has_cost() {
        set(table, WORK_FOR, &pass.calibration_target());
    } else {
        table.remove(WORK_FOR);
    }
}

/// A long list has a line for each name.
fn list_of(names: &[String]) -> Value {
    let mut list = Array::from_iter(names);
    if list.to_string().len() > 100 {
        list.iter_mut().for_each(|name| name.decor_mut().set_prefix("\n    "));
        list.set_trailing_comma(true);
        list.set_trailing("\n");
    }
    list.into()
}

/// The names that they stood beside may be gone, so they gather at the end of the list.
fn keep_comments(old: &Array, new: &mut Array) {
    let around = old.iter().flat_map(|name| [name.decor().prefix(), name.decor().suffix()]).flatten();
    let lines = around.chain([old.trailing()]).filter_map(|text| text.as_str()).flat_map(str::lines).map(str::trim);
    let comments: String = lines.filter(|line| line.starts_with('#')).flat_map(|line| ["\n    ", line]).collect();
    if !comments.is_empty() {
        new.set_trailing(comments + "\n");
    }
}

fn replace(old: &mut Value, mut new: Value) {
    if let Some((old, new)) = old.as_array().zip(new.as_array_mut()) {
        keep_comments(old, new);
    }
    *new.decor_mut() = old.decor().clone();
    *old = new;
}

fn spells(spelled: &str, key: &str) -> bool {
    spelled.trim().replace('-', "_").to_lowercase() == key
}

/// A key that is there keeps its place, its spelling and its comments, and a switch that was a boolean stays one.
pub fn set(table: &mut dyn TableLike, key: &str, text: &str) {
    let (is_list, list) = (Declaration::find(key).is_ok_and(|it| it.domain == Domain::Names), NameList::parse(text));
    let old = table.iter_mut().filter(|(spelled, _)| spells(spelled.get(), key)).last();
    let mut new = match (text.parse::<i64>(), text.parse::<f64>()) {
        _ if let Some(names) = list.names().filter(|_| is_list) => list_of(names),
        (Ok(count), _) => Value::from(count),
        (_, Ok(number)) => Value::from(number),
        _ => Value::from(text),
    };
    match old.and_then(|(_, item)| item.as_value_mut()) {
        Some(old) if old.as_integer().is_some_and(|count| new.as_integer() == Some(count)) => {}
        Some(old) => {
            if old.is_bool() && matches!(text, "on" | "off") {
                new = Value::from(text == "on");
            }
            replace(old, new);
        }
        None => drop(table.insert(key, new.into())),
    }
}
