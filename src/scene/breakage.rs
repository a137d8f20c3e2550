//! What `--break` takes: a named fault, or an edit of any one dependency by its resource and passes.

use super::faults::{FAULTS, Fault};
use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::sync::edit::{Change, Edit, EditTarget};
use crate::sync::plan::{Key, Name, Plan};
use std::{fmt, str::FromStr};

/// A fault as the user spells it.
#[derive(Clone, Debug, PartialEq)]
pub enum Breakage {
    /// `none`, which stands over a config's edits as any other does.
    Nothing,
    Named(&'static Fault),
    /// `names` is `RESOURCE,PASS,LATER_PASS`, or `RESOURCE,PASS` for an inserted barrier. A name may hold commas, so
    /// only a plan can say where each ends.
    Picked {
        change: Change,
        names: String,
    },
}

impl Breakage {
    pub fn of(edit: &Edit) -> Self {
        let picked = || Self::Picked { change: edit.change, names: names_of(&edit.target) };
        FAULTS.iter().find(|fault| fault.edit() == *edit).map_or_else(picked, Self::Named)
    }

    /// Never a named fault, which would bring settings. It has the number that chooses `edit` where other
    /// dependencies of `plan` have the same names.
    pub fn picked(edit: &Edit, plan: &Plan) -> Self {
        let mut names = names_of(&edit.target);
        let alike = spelled(&targets_for(edit.change, plan), &names);
        if let Some(index) = alike.iter().position(|target| *target == edit.target).filter(|_| alike.len() > 1) {
            names += &format!(",{}", index + 1);
        }
        Self::Picked { change: edit.change, names }
    }

    /// `settings` with all that the named faults among `breakages` need.
    pub fn prepare_all(breakages: &[Self], settings: Settings) -> Settings {
        breakages.iter().fold(settings, |settings, breakage| match breakage {
            Self::Named(fault) => fault.prepare(&settings),
            Self::Nothing | Self::Picked { .. } => settings,
        })
    }

    /// The edit that this means, unless `plan` has nothing of these names. The edit may still meet an obstacle.
    pub fn resolve(&self, plan: &Plan) -> Result<Option<Edit>> {
        match *self {
            Self::Nothing => Ok(None),
            Self::Named(fault) => Ok(Some(fault.edit())),
            Self::Picked { change, ref names } => {
                Ok(pick(&targets_for(change, plan), names)?.map(|target| Edit { target, change }))
            }
        }
    }
}

fn targets_for(change: Change, plan: &Plan) -> Vec<EditTarget> {
    match change {
        Change::Insert { .. } => {
            plan.passes().flat_map(|pass| EditTarget::insertions_before(plan, pass)).map(|(target, _)| target).collect()
        }
        _ => EditTarget::all_in(plan).into_iter().collect(),
    }
}

fn names_of(target: &EditTarget) -> String {
    match &target.names {
        [resource, _, consumer] if target.is_inserted() => format!("{resource},{consumer}"),
        names => names.join(","),
    }
}

fn spelled(targets: &[EditTarget], names: &str) -> Vec<EditTarget> {
    let has_them =
        |target: &&EditTarget| names_of(target).split(',').map(str::trim).eq(names.split(',').map(str::trim));
    targets.iter().filter(has_them).cloned().collect()
}

/// The one of `targets` whose names are these. Where several have them, a number after the names chooses.
fn pick(targets: &[EditTarget], names: &str) -> Result<Option<EditTarget>> {
    match &spelled(targets, names)[..] {
        [only] => Ok(Some(only.clone())),
        [] => {
            let numbered = |(names, number): (&str, &str)| {
                spelled(targets, names).get(number.trim().parse::<usize>().ok()?.checked_sub(1)?).cloned()
            };
            Ok(names.rsplit_once(',').and_then(numbered))
        }
        several => {
            let choices: Vec<_> =
                (1..).zip(several).map(|(number, it)| format!("`,{number}` for {}", describe(it))).collect();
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
        match text.split_once('=') {
            None if text.trim().eq_ignore_ascii_case("none") => Ok(Self::Nothing),
            None => Fault::named(text).map(Self::Named),
            Some((verb, rest)) => {
                let (change, names) = Change::parse(verb, rest).map_err(Error::Input)?;
                Ok(Self::Picked { change, names: names.into() })
            }
        }
    }
}

impl fmt::Display for Breakage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nothing => out.write_str("none"),
            Self::Named(fault) => out.write_str(fault.name),
            Self::Picked { change, names } => out.write_str(&change.spelled(names)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_may_be_pasted_from_c_and_names_may_hold_the_separators() {
        let pasted = "SRC=a:b,c/d,e=f:VK_PIPELINE_STAGE_2_COPY_BIT | clear/VK_ACCESS_2_TRANSFER_WRITE_BIT";
        assert_eq!(pasted.parse::<Breakage>().unwrap().to_string(), "src=a:b,c/d,e=f:COPY|CLEAR/TRANSFER_WRITE");
        assert_eq!(
            "insert=a,b:7:copy:none".parse::<Breakage>().unwrap().to_string(),
            "insert=a,b:7:COPY/NONE:NONE/NONE"
        );
    }

    #[test]
    fn a_malformed_edit_is_told_its_form_or_the_nearest_name() {
        for (text, told) in [
            ("src=a,b,c", "expected src=RESOURCE,PASS,LATER_PASS:STAGES/ACCESSES"),
            ("drop=a,b", "expected drop=RESOURCE,PASS,LATER_PASS"),
            ("move=a,b,c:up", "expected move=RESOURCE,PASS,LATER_PASS:PASSES"),
            ("insert=a,b:COPY", "expected insert=RESOURCE,PASS:"),
            ("wait-at=a,b,c:COMPUTE_SHADR", "COMPUTE_SHADER"),
            ("isnert=a,b", "insert"),
        ] {
            let refusal = text.parse::<Breakage>().unwrap_err().to_string();
            assert!(refusal.contains(told), "{text}: {refusal}");
        }
    }
}
