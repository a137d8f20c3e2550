//! Reads the text of a config file.
//!
//! It takes the parser's own tables and no serde types. Those lose how a number was written, and `particles = 1.000`
//! must be refused as ambiguous, not read as 1.

use crate::settings::custom::{self, CustomPass};
use crate::settings::names::NameList;
use crate::settings::table::{DECLARATIONS, Declaration, Settings};
use crate::settings::value::Domain;
use crate::spelling;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub const VERSION: &str = "1";
/// The key beside a saved `work` that records the kind, bound and cost which it was calibrated for.
pub const WORK_FOR: &str = "work_for";

/// What a config file states.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ConfigFile {
    /// Keys with their normalized values.
    pub values: Vec<(&'static str, String)>,
    pub passes: Vec<CustomPass>,
}

/// The byte of the file at which something is wrong, and what.
type Complaint = (usize, String);

impl ConfigFile {
    /// Fails with a message that starts with `origin` and the line.
    pub fn parse(origin: &str, text: &str) -> Result<Self, String> {
        Self::read(text).map_err(|(offset, problem)| {
            let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
            spelling::one_line(&format!("{origin}:{line}: {problem}"))
        })
    }

    pub fn value(&self, key: &str) -> Option<&String> {
        self.values.iter().find(|(stated, _)| *stated == key).map(|(_, value)| value)
    }

    pub fn over(&self, defaults: Settings) -> Settings {
        let mut settings = Settings { passes: self.passes.clone(), ..defaults };
        for (key, value) in &self.values {
            settings.set(key, value).expect("each value was normalized when it was read");
        }
        settings
    }

    fn read(text: &str) -> Result<Self, Complaint> {
        let syntax = |error: toml::de::Error| (error.span().map_or(0, |span| span.start), error.message().into());
        let document = DeTable::parse(text).map_err(syntax)?.into_inner();
        let has_version = document.keys().any(|key| key.get_ref() == "version");
        let (mut file, mut pass_offsets) = (Self::default(), Vec::new());
        for (key, value) in &document {
            let here = |problem| (key.span().start, problem);
            match (key.get_ref().to_lowercase().as_str(), value.get_ref()) {
                ("version", _) if scalar(value)? == VERSION => {}
                ("version", _) => {
                    return Err(here(format!("this synclab reads version {VERSION}, not {}", scalar(value)?)));
                }
                ("pass", DeValue::Array(tables)) => {
                    for table in tables.iter() {
                        file.passes.push(read_pass(table, has_version)?);
                        pass_offsets.push(table.span().start);
                    }
                }
                ("pass", _) => return Err(here("each pass is a [[pass]] table, with double brackets".into())),
                (name, _) => {
                    let others = DECLARATIONS.iter().map(|declared| declared.key).chain(["pass", "version"]);
                    let declared = Declaration::find(name).map_err(|_| here(spelling::unknown("key", name, others)))?;
                    let text = match (declared.domain, value.get_ref()) {
                        (Domain::Names, DeValue::Array(names)) => {
                            names.iter().map(self::name).collect::<Result<NameList, _>>()?.to_string()
                        }
                        _ => scalar(value)?,
                    };
                    let value = declared.domain.normalize(declared.key, &text).map_err(here)?;
                    // TOML's own check misses another letter case.
                    if file.value(declared.key).is_some() {
                        return Err(here(format!("`{}` is given twice", declared.key)));
                    }
                    file.values.push((declared.key, value));
                }
            }
        }
        custom::verify(&file.passes).map_err(|(index, problem)| (pass_offsets[index], problem))?;
        Ok(file)
    }
}

fn read_pass(table: &Spanned<DeValue>, file_has_version: bool) -> Result<CustomPass, Complaint> {
    let start = table.span().start;
    let entries = table.get_ref().as_table().ok_or((start, "each pass is a [[pass]] table".into()))?;
    let mut entries: Vec<_> = entries.iter().map(|(key, value)| (key.get_ref().to_lowercase(), value)).collect();
    entries.sort_by_key(|(key, _)| key == "work");
    let (mut pass, mut work_for) = (CustomPass { count: 1, ..CustomPass::default() }, None);
    for (key, value) in &entries {
        let names = || match value.get_ref() {
            DeValue::Array(names) => names.iter().map(name).collect(),
            _ => name(value).map(|name| vec![name]),
        };
        match key.as_str() {
            "name" => pass.name = name(value)?,
            "reads" => pass.reads = names()?,
            "writes" => pass.writes = names()?,
            WORK_FOR => work_for = Some(scalar(value)?),
            key if !CustomPass::FIELDS.contains(&key) && Declaration::find(key).is_ok() => {
                return Err((value.span().start, format!("`{key}` is a setting, so it goes above the first [[pass]]")));
            }
            key => pass.set(key, &scalar(value)?).map_err(|problem| (value.span().start, problem))?,
        }
    }
    let states = |wanted: &&str| entries.iter().any(|(key, _)| key == wanted);
    if let Some(missing) = ["name", "kind"].into_iter().find(|needed| !states(needed)) {
        return Err((start, format!("this pass has no `{missing}`")));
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
    Ok(pass)
}

fn name(value: &Spanned<DeValue>) -> Result<String, Complaint> {
    let name = scalar(value)?.trim().to_string();
    if name.is_empty() || name.contains(char::is_control) {
        return Err((value.span().start, format!("the name {name:?} is empty, or has a control character")));
    }
    Ok(name)
}

fn scalar(value: &Spanned<DeValue>) -> Result<String, Complaint> {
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
