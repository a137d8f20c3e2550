//! What `--break` takes: a named fault, or any one dependency by its resource and passes.

use super::faults::{FAULTS, Fault};
use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::spelling;
use crate::sync::edit::{Change, Edit, EditTarget};
use crate::sync::plan::{Key, Name, Plan};
use std::{fmt, str::FromStr};

const VERBS: [(&str, Change); 3] =
    [("drop", Change::DropBarrier), ("drop-wait", Change::DropWait), ("widen", Change::Widen)];

/// A fault as the user spells it.
#[derive(Clone, Debug, PartialEq)]
pub enum Breakage {
    Named(&'static Fault),
    /// `names` is `RESOURCE,PASS,LATER_PASS`. A name may hold commas, so only a plan can say where each ends.
    Picked {
        change: Change,
        names: String,
    },
}

impl Breakage {
    pub fn of(edit: &Edit) -> Self {
        let picked = || Self::Picked { change: edit.change, names: edit.target.names.join(",") };
        FAULTS.iter().find(|fault| fault.edit() == *edit).map_or_else(picked, Self::Named)
    }

    /// As [`Self::of`], with the number that chooses `edit` where other dependencies of `plan` have the same names.
    pub fn in_plan(edit: &Edit, plan: &Plan) -> Self {
        let mut breakage = Self::of(edit);
        if let Self::Picked { names, .. } = &mut breakage {
            let targets = EditTarget::all_in(plan);
            let alike: Vec<_> = targets.iter().filter(|target| is_spelled(target, names)).collect();
            if let Some(index) = alike.iter().position(|target| **target == edit.target).filter(|_| alike.len() > 1) {
                *names += &format!(",{}", index + 1);
            }
        }
        breakage
    }

    /// `settings` with all that the named faults among `breakages` need.
    pub fn prepare_all(breakages: &[Self], settings: Settings) -> Settings {
        breakages.iter().fold(settings, |settings, breakage| match breakage {
            Self::Named(fault) => fault.prepare(&settings),
            Self::Picked { .. } => settings,
        })
    }

    /// The edit that this means in `plan`, if the plan has such a dependency.
    pub fn resolve(&self, plan: &Plan) -> Result<Option<Edit>> {
        let edit = match self {
            Self::Named(fault) => Some(fault.edit()),
            &Self::Picked { change, ref names } => {
                let edits = EditTarget::all_in(plan).into_iter().map(|target| Edit { target, change });
                pick(&edits.collect::<Vec<_>>(), names)
                    .map_err(|cause| cause.concerning(format_args!("--break {self}")))?
            }
        };
        Ok(edit.filter(|edit| edit.applies_to(plan)))
    }
}

fn is_spelled(target: &EditTarget, names: &str) -> bool {
    target.names.join(",").split(',').map(str::trim).eq(names.split(',').map(str::trim))
}

/// The one of `edits` whose names are these. Where several have them, a number after the names chooses.
fn pick(edits: &[Edit], names: &str) -> Result<Option<Edit>> {
    let spelled = |names: &str| edits.iter().filter(|edit| is_spelled(&edit.target, names)).collect::<Vec<_>>();
    match spelled(names)[..] {
        [only] => Ok(Some(only.clone())),
        [] => {
            let numbered = |(names, number): (&str, &str)| {
                spelled(names).get(number.trim().parse::<usize>().ok()?.checked_sub(1)?).map(|&edit| edit.clone())
            };
            Ok(names.rsplit_once(',').and_then(numbered))
        }
        ref several => {
            let choices: Vec<_> =
                (1..).zip(several).map(|(number, it)| format!("`,{number}` for {}", describe(&it.target))).collect();
            Err(Error::Input(format!("{} dependencies have these names; add {}", several.len(), choices.join(", or "))))
        }
    }
}

/// Says whose each of a dependency's three parts is.
fn describe(EditTarget { key, names }: &EditTarget) -> String {
    let part = |key: &Key, name: &Name| match (key, key.root()) {
        (Key::Derived { purpose, .. }, Key::Config(root) | Key::Lab(root)) => {
            format!("`{name}` ({purpose} of `{root}`)")
        }
        (Key::Config(_), _) => format!("the config's `{name}`"),
        _ => format!("the lab's `{name}`"),
    };
    format!(
        "{} from {} to {}",
        part(&key.resource.0, &names[0]),
        part(&key.producer.0, &names[1]),
        part(&key.consumer.0, &names[2])
    )
}

impl FromStr for Breakage {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Some((verb, names)) = text.split_once('=') else { return Fault::named(text).map(Self::Named) };
        let change = VERBS.iter().find(|(known, _)| known.eq_ignore_ascii_case(verb)).map(|(_, change)| *change);
        let change =
            change.ok_or_else(|| Error::Input(spelling::unknown("edit", verb, VERBS.map(|(verb, _)| verb))))?;
        if names.split(',').count() < 3 {
            return Err(Error::Input(format!("expected {verb}=RESOURCE,PASS,LATER_PASS")));
        }
        Ok(Self::Picked { change, names: names.into() })
    }
}

impl fmt::Display for Breakage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(fault) => out.write_str(fault.name),
            Self::Picked { change, names } => {
                let verb = VERBS.iter().find(|(_, known)| known == change).map_or("drop", |(verb, _)| verb);
                write!(out, "{verb}={names}")
            }
        }
    }
}
