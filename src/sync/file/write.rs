//! Lays a plan out as TOML: one entry a line, under its reasons.

use super::document;
use crate::sync::plan::Plan;
use serde_json::Value;

pub fn to_toml(plan: &Plan) -> String {
    let document = document::tidy(plan);
    let mut text = assignments(&document, &["queues", "resources", "submit"]);
    for section in ["queues", "resources"] {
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

fn elements(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn pairs<'a>(table: &'a Value, except: &'a [&str]) -> impl Iterator<Item = String> {
    let fields = table.as_object().into_iter().flatten().filter(|(key, _)| !except.contains(&key.as_str()));
    fields.map(|(key, value)| {
        let is_bare =
            !key.is_empty() && key.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter));
        format!("{} = {}", if is_bare { key.clone() } else { inline(&key.as_str().into()) }, inline(value))
    })
}

fn assignments(table: &Value, except: &[&str]) -> String {
    pairs(table, except).map(|pair| pair + "\n").collect()
}

fn inline(value: &Value) -> String {
    match value {
        Value::Object(_) => format!("{{ {} }}", pairs(value, &["why"]).collect::<Vec<_>>().join(", ")),
        Value::Array(entries) => match &entries[..] {
            [] => "[]".into(),
            [only] if only.get("why").is_none() => format!("[{}]", inline(only)),
            _ => format!("[\n{}]", entries.iter().map(commented).collect::<String>()),
        },
        // JSON's strings are TOML's too, except that TOML also escapes DEL.
        scalar => scalar.to_string().replace('\x7f', "\\u007F"),
    }
}

fn commented(entry: &Value) -> String {
    let reasons = elements(&entry["why"]).iter().filter_map(Value::as_str);
    let comments: String = reasons.map(|why| format!("  # {}\n", why.replace(char::is_control, " "))).collect();
    format!("{comments}  {},\n", inline(entry))
}
