//! Lists of passes or resources as the value of one setting, in the user's own names.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

const SEPARATOR: &str = "+";
/// What a name cannot hold as it is: a variant is cut at commas, and a sweep at `=`.
const ESCAPES: [(&str, &str); 4] = [("%", "%25"), ("+", "%2B"), (",", "%2C"), ("=", "%3D")];

/// Names in order, or `auto`, which leaves the choice to the other settings.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NameList(Option<Arc<[String]>>);

impl NameList {
    pub const AUTO: Self = Self(None);

    /// Nothing for `auto`.
    pub fn names(&self) -> Option<&[String]> {
        self.0.as_deref()
    }

    /// Reads `auto`, `none` or `NAME+NAME`.
    pub fn parse(text: &str) -> Self {
        let unescaped = |name: &str| {
            ESCAPES.iter().rev().fold(name.to_string(), |name, (plain, escaped)| name.replace(escaped, plain))
        };
        match text.trim() {
            "auto" => Self::AUTO,
            "none" => Self(Some([].into())),
            list => list.split(SEPARATOR).map(str::trim).filter(|name| !name.is_empty()).map(unescaped).collect(),
        }
    }

    /// The one spelling of `text` that output uses, or what is wrong with it.
    pub(super) fn normalize(key: &str, text: &str) -> Result<String, String> {
        let (list, mut seen) = (Self::parse(text), HashSet::new());
        match list.names().into_iter().flatten().find(|name| !seen.insert(*name)) {
            Some(name) => Err(format!("{key} names `{name}` twice")),
            None if text.trim().is_empty() => Err(format!("{key} is empty; write auto, none or NAME+NAME")),
            None => Ok(list.to_string()),
        }
    }
}

impl<S: Into<String>> FromIterator<S> for NameList {
    fn from_iter<I: IntoIterator<Item = S>>(names: I) -> Self {
        Self(Some(names.into_iter().map(Into::into).collect()))
    }
}

impl fmt::Display for NameList {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let escaped =
            |name: &String| ESCAPES.iter().fold(name.clone(), |name, (plain, escaped)| name.replace(plain, escaped));
        match self.names() {
            None => out.write_str("auto"),
            Some([]) => out.write_str("none"),
            // The separator tells a name from the word.
            Some([name]) if ["auto", "none"].contains(&name.as_str()) => write!(out, "{SEPARATOR}{name}"),
            Some(names) => out.write_str(&names.iter().map(escaped).collect::<Vec<_>>().join(SEPARATOR)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_names_come_back_from_a_text_that_has_no_comma_and_no_equals_sign() {
        let awkward = ["a+b", "x, y", "k=v", "50%", "%2B", "%252C", "auto", "none", "007", "ü \"q\""];
        let lists = awkward.iter().map(|name| NameList::from_iter([*name]));
        for list in lists.chain([awkward.into_iter().collect(), NameList::AUTO, NameList::parse("none")]) {
            let text = list.to_string();
            assert!(!text.contains([',', '=']), "{text}");
            assert_eq!((NameList::parse(&text), NameList::normalize("order", &text)), (list, Ok(text.clone())));
        }
        assert_eq!(NameList::parse(" ssao blur + 50% "), NameList::from_iter(["ssao blur", "50%"]));
        assert_eq!(NameList::normalize("order", "a+b+a"), Err("order names `a` twice".into()));
    }
}
