//! Prints the tables of a plan file: as TOML, with one entry a line under its reasons, or as JSON for scripts.

use super::names::Spelled;
use super::write::Writer;
use crate::sync::masks::{Accesses, Aspects, Layout, Stages};
use crate::sync::plan::Plan;
use serde::Serialize;
use serde_json::{Map, Value};

const SECTIONS: [&str; 4] = ["queues", "resources", "semaphores", "events"];

fn value_of(table: &impl Serialize) -> Value {
    serde_json::to_value(table).expect("a plan file's tables are plain data")
}

pub fn to_toml(plan: &Plan) -> String {
    let document = value_of(&Writer::new(plan).document());
    let mut text = assignments(&document, &[&SECTIONS[..], &["submit"]].concat());
    if plan.submits.is_empty() {
        text += "submit = []\n";
    }
    for section in SECTIONS.into_iter().filter(|&section| !document[section].is_null()) {
        text += &format!("\n[{section}]\n{}", assignments(&document[section], &[]));
    }
    for submit in elements(&document["submit"]) {
        text += &format!("\n[[submit]]\n{}", assignments(submit, &["command"]));
        for command in elements(&submit["command"]) {
            text += &format!("\n[[submit.command]]\n{}", assignments(command, &[]));
        }
    }
    text
}

/// One table on one line, to be pasted into a list.
pub fn inline_table(table: &impl Serialize) -> String {
    inline(&value_of(table), false)
}

/// The keys of a command on one line, to be pasted under `[[submit.command]]`.
pub fn command_keys(table: &impl Serialize) -> String {
    pairs(&value_of(table), &[], false).collect::<Vec<_>>().join(" and ")
}

fn elements(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn pairs<'a>(table: &'a Value, except: &'a [&str], may_break: bool) -> impl Iterator<Item = String> {
    let fields = table.as_object().into_iter().flatten();
    fields.filter(|(key, value)| !value.is_null() && !except.contains(&key.as_str())).map(move |(key, value)| {
        let is_bare =
            !key.is_empty() && key.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter));
        format!(
            "{} = {}",
            if is_bare { key.clone() } else { inline(&key.as_str().into(), false) },
            inline(value, may_break)
        )
    })
}

fn assignments(table: &Value, except: &[&str]) -> String {
    pairs(table, except, true).map(|pair| pair + "\n").collect()
}

fn inline(value: &Value, may_break: bool) -> String {
    match value {
        Value::Object(_) => format!("{{ {} }}", pairs(value, &["why"], false).collect::<Vec<_>>().join(", ")),
        Value::Array(entries) if may_break && (entries.len() > 1 || entries.iter().any(|it| !it["why"].is_null())) => {
            format!("[\n{}]", entries.iter().map(commented).collect::<String>())
        }
        Value::Array(entries) => {
            format!("[{}]", entries.iter().map(|it| inline(it, false)).collect::<Vec<_>>().join(", "))
        }
        // JSON's strings are TOML's too, except that TOML also escapes DEL.
        scalar => scalar.to_string().replace('\x7f', "\\u007F"),
    }
}

fn commented(entry: &Value) -> String {
    let reasons = elements(&entry["why"]).iter().filter_map(Value::as_str);
    let comments: String = reasons.map(|why| format!("  # {}\n", why.replace(char::is_control, " "))).collect();
    format!("{comments}  {},\n", inline(entry, false))
}

/// States what a reader would assume, and each mask or layout also as a number, under its key with `_bits` appended.
pub fn to_json(plan: &Plan) -> Value {
    for_scripts(value_of(&Writer::explicit(plan).document()))
}

/// As [`to_json`], for one frame of a recording: with each use's reach, and without the objects that it does not name.
pub fn recorded_to_json(plan: &Plan) -> Value {
    for_scripts(value_of(&Writer::recorded(plan).document()))
}

fn for_scripts(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(for_scripts).collect(),
        Value::Object(fields) => {
            let (is_pass, mut kept) = (fields.get("pass").is_some_and(Value::is_string), Map::new());
            for (key, value) in fields {
                let is_null_when_absent =
                    matches!(&*key, "frames_in_flight" | "resource" | "src_family" | "dst_family")
                        || (is_pass && matches!(&*key, "incoming" | "outgoing"));
                let bits = value.as_str().and_then(|names| bits(&key, names)).map(|bits| (format!("{key}_bits"), bits));
                if !value.is_null() || is_null_when_absent {
                    kept.insert(key, for_scripts(value));
                }
                kept.extend(bits);
            }
            kept.into()
        }
        scalar => scalar,
    }
}

fn bits(key: &str, names: &str) -> Option<Value> {
    fn parse<T: Spelled>(names: &str) -> Option<T> {
        T::vocabulary().parse([names].into_iter()).ok()?
    }
    Some(match key.rsplit('_').next()? {
        "stage" => parse::<Stages>(names)?.as_raw().into(),
        "access" => parse::<Accesses>(names)?.as_raw().into(),
        "layout" => parse::<Layout>(names)?.as_raw().into(),
        "aspect" | "aspects" => parse::<Aspects>(names)?.as_raw().into(),
        _ => return None,
    })
}
