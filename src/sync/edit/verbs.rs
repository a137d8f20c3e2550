//! A change as `--break` and a config spell it: `VERB=NAMES`, and then its arguments, each after a colon.

use super::change::Change;
use crate::spelling;
use crate::sync::file::Spelled;
use crate::sync::masks::{Accesses, Scope, Stages, mask_names};
use std::mem::discriminant;

/// Each verb, a change of its kind, and the form of its arguments.
const VERBS: [(&str, Change, &str); 14] = [
    ("drop", Change::DropBarrier, ""),
    ("drop-wait", Change::DropWait, ""),
    ("drop-release", Change::DropRelease, ""),
    ("drop-acquire", Change::DropAcquire, ""),
    ("drop-accesses", Change::ExecutionOnly, ""),
    ("widen", Change::Widen, ""),
    ("discard", Change::DiscardContents, ""),
    ("set-early", Change::SetEventEarly, ""),
    ("src", Change::Source(Scope::NONE), ":STAGES/ACCESSES"),
    ("dst", Change::Destination(Scope::NONE), ":STAGES/ACCESSES"),
    ("wait-at", Change::WaitAt(Stages::NONE), ":STAGES"),
    ("move", Change::Move(0), ":PASSES"),
    ("move-first", Change::MoveFirstHalf(0), ":PASSES"),
    (
        "insert",
        Change::Insert { src: Scope::NONE, dst: Scope::NONE, moved: 0 },
        ":STAGES/ACCESSES:STAGES/ACCESSES[:PASSES]",
    ),
];

impl Change {
    /// The change, and the names that are left of `text`. Those may hold colons, so arguments are taken from the end.
    pub fn parse<'a>(verb: &str, text: &'a str) -> Result<(Self, &'a str), String> {
        let known = VERBS.iter().find(|(known, ..)| known.eq_ignore_ascii_case(verb.trim()));
        let &(verb, kind, arguments) = known.ok_or_else(|| spelling::unknown("edit", verb, VERBS.map(|it| it.0)))?;
        let names_form = kind.names_form();
        let malformed = || format!("expected {verb}={names_form}{arguments}");
        let mut names = text;
        let mut last = || {
            let argument;
            (names, argument) = names.rsplit_once(':').ok_or_else(malformed)?;
            Ok::<_, String>(argument.trim())
        };
        let change = match kind {
            Self::Source(_) => Self::Source(scope(last()?)?),
            Self::Destination(_) => Self::Destination(scope(last()?)?),
            Self::WaitAt(_) => Self::WaitAt(mask(last()?)?),
            Self::Move(_) => Self::Move(last()?.parse().map_err(|_| malformed())?),
            Self::MoveFirstHalf(_) => Self::MoveFirstHalf(last()?.parse().map_err(|_| malformed())?),
            Self::Insert { .. } => {
                let argument = last()?;
                let (moved, dst) = if let Ok(moved) = argument.parse() { (moved, last()?) } else { (0, argument) };
                Self::Insert { src: scope(last()?)?, dst: scope(dst)?, moved }
            }
            plain => plain,
        };
        if names.split(',').count() < names_form.split(',').count() { Err(malformed()) } else { Ok((change, names)) }
    }

    /// How each kind of edit is spelled.
    pub fn forms() -> impl Iterator<Item = String> {
        VERBS.iter().map(|(verb, kind, arguments)| format!("{verb}={}{arguments}", kind.names_form()))
    }

    fn names_form(self) -> &'static str {
        if matches!(self, Self::Insert { .. }) { "RESOURCE,PASS" } else { "RESOURCE,PASS,LATER_PASS" }
    }

    pub fn spelled(self, names: &str) -> String {
        let (verb, ..) = VERBS.iter().find(|it| discriminant(&it.1) == discriminant(&self)).expect("each has a verb");
        let side = |scope: Scope| format!(":{}/{}", mask_names(scope.stages), mask_names(scope.accesses));
        let arguments = match self {
            Self::Source(scope) | Self::Destination(scope) => side(scope),
            Self::WaitAt(stages) => format!(":{}", mask_names(stages)),
            Self::Move(passes) | Self::MoveFirstHalf(passes) => format!(":{passes:+}"),
            Self::Insert { src, dst, moved: 0 } => side(src) + &side(dst),
            Self::Insert { src, dst, moved } => format!("{}{}:{moved:+}", side(src), side(dst)),
            _ => String::new(),
        };
        format!("{verb}={names}{arguments}")
    }
}

/// The accesses may be left out.
fn scope(text: &str) -> Result<Scope, String> {
    let (stages, accesses) = text.split_once('/').unwrap_or((text, "NONE"));
    Ok(Scope::new(mask(stages)?, mask::<Accesses>(accesses)?))
}

fn mask<T: Spelled + Default>(text: &str) -> Result<T, String> {
    T::vocabulary().parse([text].into_iter()).map(Option::unwrap_or_default)
}
