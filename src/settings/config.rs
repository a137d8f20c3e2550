//! Config files and the embedded presets: settings as top-level keys, and a `[[pass]]` table for each pass of their own.

use super::custom::CustomPass;
use super::{DECLARATIONS, Declaration, Settings};
use crate::error::{Error, Result};
use crate::{files, spelling};
use include_dir::{Dir, include_dir};
use std::path::Path;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

static PRESETS: Dir = include_dir!("$CARGO_MANIFEST_DIR/config");
const VERSION: &str = "1";

/// What a user asked for. It is checked at once, and applied when the device and so the defaults are known.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config {
    /// The file or preset as the user named it.
    pub origin: Option<String>,
    /// The file's, and then the command line's.
    assignments: Vec<String>,
    from_file: usize,
    passes: Vec<CustomPass>,
}

/// A problem, and the byte of the file where it is.
type Problem = (usize, String);

pub fn preset_names() -> impl Iterator<Item = &'static str> {
    PRESETS.files().filter_map(|file| file.path().file_stem()?.to_str())
}

impl Config {
    pub fn load(file_or_preset: &Path) -> Result<Self> {
        let origin = file_or_preset.display().to_string();
        let preset = PRESETS.get_file(format!("{}.toml", origin.to_lowercase())).and_then(|file| file.contents_utf8());
        let text = match preset {
            Some(text) if !file_or_preset.is_file() => text.into(),
            _ if file_or_preset.exists() || origin.contains(['.', '/', '\\']) => files::read_text(file_or_preset)?,
            _ => return Err(Error::Input(spelling::unknown("file or preset", &origin, preset_names()))),
        };
        Self::parse(&origin, &text)
    }

    pub fn parse(origin: &str, text: &str) -> Result<Self> {
        let config = Self::read(text).map_err(|(offset, problem)| {
            let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
            Error::Input(format!("{origin}:{line}: {problem}"))
        })?;
        Ok(Self { origin: Some(origin.into()), from_file: config.assignments.len(), ..config })
    }

    /// Adds `KEY=VALUE`, which overrides all that came before.
    pub fn assign(&mut self, assignment: &str) -> Result<()> {
        self.over(Settings::default()).assign(assignment)?;
        self.assignments.push(assignment.into());
        Ok(())
    }

    pub fn over(&self, defaults: Settings) -> Settings {
        let mut settings = Settings { passes: self.passes.clone(), ..defaults };
        for assignment in &self.assignments {
            settings.assign(assignment).expect("each assignment was tried when it was added");
        }
        settings
    }

    /// As [`Self::over`], but without the command line's assignments.
    pub fn file_over(&self, defaults: Settings) -> Settings {
        Self { assignments: self.assignments[..self.from_file].to_vec(), ..self.clone() }.over(defaults)
    }

    fn read(text: &str) -> Result<Self, Problem> {
        let syntax = |error: toml::de::Error| (error.span().map_or(0, |span| span.start), error.message().into());
        let mut config = Self::default();
        let mut pass_offsets = Vec::new();
        for (key, value) in DeTable::parse(text).map_err(syntax)?.get_ref() {
            let here = |problem| (key.span().start, problem);
            match (key.get_ref().to_lowercase().as_str(), value.get_ref()) {
                ("version", _) if scalar(value)? == VERSION => {}
                ("version", _) => {
                    return Err(here(format!("this synclab reads version {VERSION}, not {}", scalar(value)?)));
                }
                ("pass", DeValue::Array(tables)) => {
                    for table in tables.iter() {
                        config.passes.push(read_pass(table)?);
                        pass_offsets.push(table.span().start);
                    }
                }
                ("pass", _) => return Err(here("each pass is a [[pass]] table, with double brackets".into())),
                (name, _) => {
                    let others = DECLARATIONS.iter().map(|declared| declared.key).chain(["pass", "version"]);
                    let declared = Declaration::find(name).map_err(|_| here(spelling::unknown("key", name, others)))?;
                    let value = declared.domain.normalize(declared.key, &scalar(value)?).map_err(here)?;
                    // TOML's own check misses another letter case.
                    let start = format!("{}=", declared.key);
                    if config.assignments.iter().any(|earlier| earlier.starts_with(&start)) {
                        return Err(here(format!("`{}` is given twice", declared.key)));
                    }
                    config.assignments.push(start + &value);
                }
            }
        }
        for (pass, offset) in config.passes.iter().zip(pass_offsets) {
            pass.verify(&config.passes).map_err(|problem| (offset, problem))?;
        }
        Ok(config)
    }
}

fn read_pass(table: &Spanned<DeValue>) -> Result<CustomPass, Problem> {
    let start = table.span().start;
    let entries = table.get_ref().as_table().ok_or((start, "each pass is a [[pass]] table".into()))?;
    let mut entries: Vec<_> = entries.iter().map(|(key, value)| (key.get_ref().to_lowercase(), value)).collect();
    entries.sort_by_key(|(key, _)| key == "work");
    let mut pass = CustomPass { count: 1, ..CustomPass::default() };
    for (key, value) in &entries {
        let names = || match value.get_ref() {
            DeValue::Array(names) => names.iter().map(name).collect(),
            _ => name(value).map(|name| vec![name]),
        };
        match key.as_str() {
            "name" => pass.name = name(value)?,
            "reads" => pass.reads = names()?,
            "writes" => pass.writes = names()?,
            key if !CustomPass::FIELDS.contains(&key) && Declaration::find(key).is_ok() => {
                return Err((value.span().start, format!("`{key}` is a setting, so it goes above the first [[pass]]")));
            }
            key => pass.set(key, &scalar(value)?).map_err(|problem| (value.span().start, problem))?,
        }
    }
    match ["name", "kind", "cost_ms"].into_iter().find(|needed| entries.iter().all(|(key, _)| key != needed)) {
        Some(missing) => Err((start, format!("this pass has no `{missing}`"))),
        None => Ok(pass),
    }
}

/// A name has to fit in `pass.NAME.cost_ms=1`, and in a list of such assignments.
fn name(value: &Spanned<DeValue>) -> Result<String, Problem> {
    let name = scalar(value)?.trim().to_string();
    if name.is_empty() || name.contains(|letter: char| letter.is_control() || "=,".contains(letter)) {
        return Err((
            value.span().start,
            format!("the name {name:?} is empty, or has `=`, `,` or a control character"),
        ));
    }
    Ok(name)
}

fn scalar(value: &Spanned<DeValue>) -> Result<String, Problem> {
    match value.get_ref() {
        DeValue::String(text) => Ok(text.to_string()),
        DeValue::Boolean(on) => Ok(on.to_string()),
        DeValue::Float(number) => Ok(number.to_string()),
        DeValue::Integer(number) => {
            Ok(i64::from_str_radix(number.as_str(), number.radix()).map_or(number.to_string(), |it| it.to_string()))
        }
        other => Err((value.span().start, format!("expected one value, found this {}", other.type_str()))),
    }
}

impl Settings {
    /// A config file that gives these very settings on any device.
    pub fn to_toml(&self) -> String {
        let typed = |text: String| match (text.parse(), text.parse()) {
            (Ok(count), _) => toml::Value::Integer(count),
            (_, Ok(number)) => toml::Value::Float(number),
            _ => toml::Value::String(text),
        };
        let pass = |pass: &CustomPass| {
            let mut table = toml::Table::from_iter([("name".into(), pass.name.clone().into())]);
            table.extend(CustomPass::FIELDS.map(String::from).into_iter().zip(pass.values().map(typed)));
            table.extend([("reads".into(), pass.reads.clone().into()), ("writes".into(), pass.writes.clone().into())]);
            table
        };
        let mut file = toml::Table::from_iter([("version".into(), typed(VERSION.into()))]);
        file.extend(DECLARATIONS.iter().map(|declared| (declared.key.into(), typed(declared.get(self)))));
        if !self.passes.is_empty() {
            file.insert("pass".into(), self.passes.iter().map(pass).collect::<Vec<_>>().into());
        }
        file.to_string()
    }
}
