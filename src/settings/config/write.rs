//! Writes config files: a new one whole, and a user's own with only the changed values touched.

use super::read::{VERSION, WORK_FOR};
use crate::settings::custom::CustomPass;
use crate::settings::names::NameList;
use crate::settings::table::{DECLARATIONS, Declaration, Settings};
use crate::settings::value::{Domain, Stored};
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, TableLike, Value};

/// A config file that gives these very settings on any device.
pub fn whole(settings: &Settings) -> String {
    let mut document = DocumentMut::new();
    set(document.as_table_mut(), "version", VERSION);
    DECLARATIONS.iter().for_each(|declared| set(document.as_table_mut(), declared.key, &declared.get(settings)));
    add_passes(&mut document, &settings.passes);
    document.to_string()
}

/// Adds `[[pass]]` tables to a document that has no passes yet.
pub fn add_passes(document: &mut DocumentMut, passes: &[CustomPass]) {
    let table = |pass: &CustomPass| {
        let mut table = Table::from_iter([("name", &pass.name)]);
        for (field, value) in pass.fields() {
            if field == "work" { set_work(&mut table, pass) } else { set(&mut table, field, &value) }
        }
        table.extend([("reads", Array::from_iter(&pass.reads)), ("writes", Array::from_iter(&pass.writes))]);
        table
    };
    if !passes.is_empty() {
        document.insert("pass", passes.iter().map(table).collect::<ArrayOfTables>().into());
    }
}

/// Turns the document's passes, which must have the same names, from `old` into `new`.
pub fn update_passes(document: &mut DocumentMut, old: &[CustomPass], new: &[CustomPass]) {
    for (table, (old, new)) in pass_tables(document).into_iter().zip(old.iter().zip(new)) {
        let changed = |(field, value): &(&str, String)| old.fields().all(|(key, was)| (key, &was) != (*field, value));
        for (field, value) in new.fields().filter(|(field, _)| *field != "work").filter(changed) {
            set(table, field, &value);
        }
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

/// A key that is there keeps its place, its spelling and its comments, and a switch that was a boolean stays one.
pub fn set(table: &mut dyn TableLike, key: &str, text: &str) {
    let is_key = |spelled: &str| spelled.trim().replace('-', "_").to_lowercase() == key;
    let old = table.iter_mut().filter(|(spelled, _)| is_key(spelled.get())).last();
    let (is_list, list) = (Declaration::find(key).is_ok_and(|it| it.domain == Domain::Names), NameList::parse(text));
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
            *new.decor_mut() = old.decor().clone();
            *old = new;
        }
        None => drop(table.insert(key, new.into())),
    }
}
