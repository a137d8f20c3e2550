//! Reads the text of a config file.
//!
//! It takes the parser's own tables and no serde types. Those lose how a number was written, and `particles = 1.000`
//! must be refused as ambiguous, not read as 1.

use super::tables::{self, Complaint, read_pass, read_resource, scalar};
use crate::settings::custom::CustomPass;
use crate::settings::frame_rules::{self, Culprit};
use crate::settings::names::NameList;
use crate::settings::resources::CustomResource;
use crate::settings::table::{DECLARATIONS, Declaration, Settings};
use crate::settings::value::Domain;
use crate::spelling;
use std::collections::HashMap;
use toml::de::{DeTable, DeValue};

pub const VERSION: &str = "1";
pub const EDITS: &str = "break";

/// What a config file states.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ConfigFile {
    /// Keys with their normalized values.
    pub values: Vec<(&'static str, String)>,
    pub passes: Vec<CustomPass>,
    /// The buffers, and then the images.
    pub resources: Vec<CustomResource>,
    /// The list under `break`, each as `--break` takes it, with its line.
    pub edits: Vec<(usize, String)>,
}

impl ConfigFile {
    /// Fails with a message that starts with `origin` and the line.
    pub fn parse(origin: &str, text: &str) -> Result<Self, String> {
        Self::read(text)
            .map_err(|(offset, problem)| spelling::one_line(&format!("{origin}:{}: {problem}", line_at(text, offset))))
    }

    pub fn value(&self, key: &str) -> Option<&String> {
        self.values.iter().find(|(stated, _)| *stated == key).map(|(_, value)| value)
    }

    pub fn over(&self, defaults: Settings) -> Settings {
        let mut settings = Settings { passes: self.passes.clone(), resources: self.resources.clone(), ..defaults };
        for (key, value) in &self.values {
            settings.set(key, value).expect("each value was normalized when it was read");
        }
        settings
    }

    fn read(text: &str) -> Result<Self, Complaint> {
        let syntax = |error: toml::de::Error| (error.span().map_or(0, |span| span.start), error.message().into());
        let document = DeTable::parse(text).map_err(syntax)?.into_inner();
        let has_version = document.keys().any(|key| key.get_ref() == "version");
        let (mut file, mut resources, mut offsets) = (Self::default(), Vec::new(), HashMap::new());
        for (key, value) in &document {
            let here = |problem| (key.span().start, problem);
            match (key.get_ref().to_lowercase().as_str(), value.get_ref()) {
                ("version", _) if scalar(value)? == VERSION => {}
                ("version", _) => {
                    return Err(here(format!("this synclab reads version {VERSION}, not {}", scalar(value)?)));
                }
                (EDITS, listed) => {
                    for edit in listed.as_array().map_or(std::slice::from_ref(value), |list| &list[..]) {
                        file.edits.push((line_at(text, edit.span().start), scalar(edit)?));
                    }
                }
                (kind @ ("pass" | "buffer" | "image"), tables) => {
                    let refusal = || here(format!("each {kind} is a [[{kind}]] table, with double brackets"));
                    for table in tables.as_array().ok_or_else(refusal)?.iter() {
                        if kind == "pass" {
                            let ((pass, uses), index) = (read_pass(table, has_version)?, file.passes.len());
                            offsets.extend((0..).map(|place| Culprit::Use(index, place)).zip(uses));
                            offsets.insert(Culprit::Pass(index), table.span().start);
                            file.passes.push(pass);
                        } else {
                            resources.push((read_resource(kind, table)?, table.span().start));
                        }
                    }
                }
                (name, _) => {
                    let others = DECLARATIONS
                        .iter()
                        .map(|declared| declared.key)
                        .chain(["pass", "buffer", "image", "version", EDITS]);
                    let declared = Declaration::find(name).map_err(|_| here(spelling::unknown("key", name, others)))?;
                    let text = match (declared.domain, value.get_ref()) {
                        (Domain::Names, DeValue::Array(names)) => {
                            names.iter().map(tables::name).collect::<Result<NameList, _>>()?.to_string()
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
        resources.sort_by_key(|(resource, _)| resource.shape.table());
        for (resource, offset) in resources {
            offsets.insert(Culprit::Resource(file.resources.len()), offset);
            file.resources.push(resource);
        }
        frame_rules::verify(&file.passes, &file.resources)
            .map_err(|(culprit, problem)| (offsets[&culprit], problem))?;
        frame_rules::note_likely_slips(&mut file.passes, &file.resources);
        Ok(file)
    }
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}
