//! What `--break` takes: a named fault, or any one dependency by its resource and passes.

use super::faults::{FAULTS, Fault};
use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::spelling;
use crate::sync::edit::{Change, Edit, Target};
use std::{fmt, str::FromStr};

const VERBS: [(&str, Change); 3] =
    [("drop", Change::DropBarrier), ("drop-wait", Change::DropWait), ("widen", Change::Widen)];

#[derive(Clone, Debug, PartialEq)]
pub enum Breakage {
    Named(&'static Fault),
    Picked(Edit),
}

impl Breakage {
    pub fn of(edit: &Edit) -> Self {
        FAULTS.iter().find(|fault| fault.edit() == *edit).map_or_else(|| Self::Picked(edit.clone()), Self::Named)
    }

    /// `settings` with all that the named faults among `breakages` need.
    pub fn prepare_all(breakages: &[Self], settings: Settings) -> Settings {
        breakages.iter().fold(settings, |settings, breakage| match breakage {
            Self::Named(fault) => fault.prepare(&settings),
            Self::Picked(_) => settings,
        })
    }

    pub fn edit(&self) -> Edit {
        match self {
            Self::Named(fault) => fault.edit(),
            Self::Picked(edit) => edit.clone(),
        }
    }
}

impl FromStr for Breakage {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Some((verb, names)) = text.split_once('=') else { return Fault::named(text).map(Self::Named) };
        let change = VERBS.iter().find(|(known, _)| known.eq_ignore_ascii_case(verb)).map(|(_, change)| *change);
        let change =
            change.ok_or_else(|| Error::Input(spelling::unknown("edit", verb, VERBS.map(|(verb, _)| verb))))?;
        let names = <[_; 3]>::try_from(names.split(',').map(|name| name.trim().into()).collect::<Vec<_>>());
        let [resource, after, before] =
            names.map_err(|_| Error::Input(format!("expected {verb}=RESOURCE,PASS,LATER_PASS")))?;
        Ok(Self::Picked(Edit { target: Target { resource, after, before }, change }))
    }
}

impl fmt::Display for Breakage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(fault) => out.write_str(fault.name),
            Self::Picked(Edit { target: Target { resource, after, before }, change }) => {
                let verb = VERBS.iter().find(|(_, known)| known == change).map_or("drop", |(verb, _)| verb);
                write!(out, "{verb}={resource},{after},{before}")
            }
        }
    }
}
