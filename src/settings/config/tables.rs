//! Reads a config file's `[[pass]]`, `[[buffer]]` and `[[image]]` tables.

use crate::gpu::memory::MAX_LAYERS;
use crate::settings::custom::CustomPass;
use crate::settings::resources::{CustomResource, CustomShape, CustomUse, MAX_MIPS, UseKey};
use crate::settings::table::Declaration;
use crate::settings::value::{Domain, SWITCH, Stored, count};
use crate::spelling;
use strum::VariantNames;
use toml::Spanned;
use toml::de::DeValue;

/// The key beside a saved `work` that records the kind, bound and cost which it was calibrated for.
pub const WORK_FOR: &str = "work_for";

/// The byte of the file at which something is wrong, and what.
pub type Complaint = (usize, String);
type Node<'a> = Spanned<DeValue<'a>>;
type KeyedNodes<'a> = Vec<(String, &'a Node<'a>)>;

/// A pass, and the byte at which each of its uses begins.
pub fn read_pass(table: &Node, file_has_version: bool) -> Result<(CustomPass, Vec<usize>), Complaint> {
    let mut entries = entries_of(table, "pass")?;
    entries.sort_by_key(|(key, _)| key == "work");
    let (mut pass, mut work_for, mut uses) = (CustomPass::default(), None, Vec::new());
    for (key, value) in &entries {
        let here = |problem| (value.span().start, problem);
        match (key.as_str(), key.replace("colour", "color").parse()) {
            ("name", _) => pass.name = name(value)?,
            (WORK_FOR, _) => work_for = Some(scalar(value)?),
            (_, Ok(key)) => {
                let listed = value.get_ref().as_array().map_or(std::slice::from_ref(*value), |list| &list[..]);
                for entry in listed {
                    uses.push((read_use(key, entry)?, entry.span().start));
                }
            }
            (key, _) if CustomPass::FIELDS.contains(&key) => pass.set(key, &scalar(value)?).map_err(here)?,
            (key, _) => {
                let known = CustomPass::FIELDS.iter().chain(UseKey::VARIANTS).chain(&["name"]);
                return Err(here(misplaced(key).unwrap_or_else(|| spelling::unknown("key", key, known))));
            }
        }
    }
    require(table, "pass", &["name", "kind"])?;
    let states = |wanted: &&str| entries.iter().any(|(key, _)| key == wanted);
    if let Some((_, size)) = entries.iter().find(|(key, _)| key == "size")
        && (states(&"cost_ms") || pass.bytes.is_none())
    {
        let problem = "a copy pass may have a `size` in place of `cost_ms` or `work`, but no pass has both";
        return Err((size.span().start, problem.into()));
    }
    // Release 0.1 wrote no `work_for`. Its files are known by the version and by every key, even an empty list.
    let first_keys = ["kind", "bound", "cost_ms", "work", "async", "count", "reads", "writes"];
    let saved_by_first_release = file_has_version && first_keys.iter().all(states);
    if let Some(work) = pass.work.filter(|_| pass.has_cost()) {
        match work_for {
            Some(target) => pass.work = (target == pass.calibration_target()).then_some(work),
            None if saved_by_first_release => {}
            None => {
                pass.work = None;
                pass.notes.push(format!("its cost_ms stands over work = {work}; to fix the work, leave the cost out"));
            }
        }
    }
    uses.sort_by_key(|(used, _)| used.key as u8);
    let offsets;
    (pass.uses, offsets) = uses.into_iter().unzip();
    Ok((pass, offsets))
}

/// `kind` is `buffer` or `image`.
pub fn read_resource(kind: &str, table: &Node) -> Result<CustomResource, Complaint> {
    let (shape, needed) = match kind {
        "buffer" => (CustomShape::Buffer { bytes: 0 }, &["name", "size"][..]),
        _ => (CustomShape::PLAIN_IMAGE, &["name"][..]),
    };
    let mut resource = CustomResource::new("", shape);
    for (key, value) in entries_of(table, kind)? {
        let text = match (key.as_str(), value.get_ref()) {
            ("name", _) => {
                resource.name = name(value)?;
                continue;
            }
            ("size", DeValue::Array(sides)) if sides.len() == 2 => {
                format!("{}x{}", scalar(&sides[0])?, scalar(&sides[1])?)
            }
            _ => scalar(value)?,
        };
        let refusal = |problem| (value.span().start, misplaced(&key).filter(|_| key != "size").unwrap_or(problem));
        resource.set(&key, &text).map_err(refusal)?;
    }
    require(table, kind, needed).map(|()| resource)
}

/// A name alone, or a table that says more.
fn read_use(key: UseKey, entry: &Node) -> Result<CustomUse, Complaint> {
    if !entry.get_ref().is_table() {
        return Ok(CustomUse::new(key, name(entry)?));
    }
    let mut used = CustomUse::new(key, "");
    for (key, value) in entries_of(entry, "entry")? {
        let here = |problem| (value.span().start, problem);
        let normal = |domain: Domain| domain.normalize(&key, &scalar(value)?).map_err(here);
        match key.as_str() {
            "name" => used.resource = name(value)?,
            "mip" => used.mip = Stored::from_text(&normal(count(0, MAX_MIPS - 1))?),
            "layer" => used.layer = Stored::from_text(&normal(count(0, MAX_LAYERS - 1))?),
            "last_frame" => used.last_frame = Stored::from_text(&normal(SWITCH)?),
            "clear" => used.clear = Stored::from_text(&normal(SWITCH)?),
            "stage" => used.in_vertex_shader = normal(Domain::Choice(&["vertex", "fragment"]))? == "vertex",
            _ => {
                return Err(here(spelling::unknown(
                    "key",
                    &key,
                    ["name", "mip", "layer", "last_frame", "clear", "stage"],
                )));
            }
        }
    }
    require(entry, "entry", &["name"]).map(|()| used)
}

/// A table's values by their keys, in one spelling.
fn entries_of<'a>(table: &'a Node<'a>, what: &str) -> Result<KeyedNodes<'a>, Complaint> {
    let entries =
        table.get_ref().as_table().ok_or((table.span().start, format!("each {what} is a [[{what}]] table")))?;
    Ok(entries.iter().map(|(key, value)| (key.get_ref().trim().to_lowercase().replace('-', "_"), value)).collect())
}

/// This comes after the keys that are there, one of which may be a misspelling of what is missing.
fn require(table: &Node, what: &str, needed: &[&str]) -> Result<(), Complaint> {
    let entries = entries_of(table, what)?;
    let missing = needed.iter().find(|needed| entries.iter().all(|(key, _)| key != *needed));
    missing.map_or(Ok(()), |missing| Err((table.span().start, format!("this {what} has no `{missing}`"))))
}

fn misplaced(key: &str) -> Option<String> {
    (key == "break" || Declaration::find(key).is_ok())
        .then(|| format!("`{key}` is a setting, so it goes above the first [[pass]] or resource"))
}

pub fn name(value: &Node) -> Result<String, Complaint> {
    let name = scalar(value)?.trim().to_string();
    if name.is_empty() || name.contains(char::is_control) {
        return Err((value.span().start, format!("the name {name:?} is empty, or has a control character")));
    }
    Ok(name)
}

pub fn scalar(value: &Node) -> Result<String, Complaint> {
    let text = match value.get_ref() {
        DeValue::String(text) => Some(text.to_string()),
        DeValue::Boolean(on) => Some(on.to_string()),
        // The parser leaves it to its caller to find that a number, such as `0x` or `1e999`, has no value.
        DeValue::Float(number) => Some(number.to_string()).filter(|text| text.parse().is_ok_and(f64::is_finite)),
        DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix()).ok().map(|it| it.to_string()),
        other => return Err((value.span().start, format!("expected one value, found this {}", other.type_str()))),
    };
    text.ok_or((value.span().start, "this number is incomplete or out of range".into()))
}
