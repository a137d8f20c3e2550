//! The values that settings take, and the ways in which people spell them.

use super::names::NameList;
use crate::spelling;
use std::fmt;
use strum::VariantNames;

const MAX_SIDE: u32 = 16384;

/// The values that a setting takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Domain {
    Choice(&'static [&'static str]),
    Count {
        least: u32,
        most: u32,
        auto: bool,
    },
    Size,
    /// A [`NameList`].
    Names,
}

pub(super) const SWITCH: Domain = Domain::Choice(&["on", "off"]);

pub(super) const fn one_of<T: VariantNames>() -> Domain {
    Domain::Choice(T::VARIANTS)
}

pub(super) const fn count(least: u32, most: u32) -> Domain {
    Domain::Count { least, most, auto: false }
}

impl Domain {
    pub fn choices(self) -> &'static [&'static str] {
        if let Self::Choice(choices) = self { choices } else { &[] }
    }

    /// The one spelling of `text` that output uses, or what is wrong with it.
    pub fn normalize(self, key: &str, text: &str) -> Result<String, String> {
        let (text, lowered) = (text.trim(), text.trim().to_lowercase());
        let normal = match self {
            Self::Choice(choices) => {
                let spelled = match lowered.as_str() {
                    "true" | "yes" | "1" if choices.contains(&"on") => "on".into(),
                    "false" | "no" | "0" if choices.contains(&"off") => "off".into(),
                    other => other.replace(['-', ' '], "_"),
                };
                let unknown = || spelling::unknown("value", text, choices);
                return choices.contains(&spelled.as_str()).then_some(spelled).ok_or_else(unknown);
            }
            Self::Count { auto: true, .. } if lowered == "auto" => Some(lowered),
            Self::Count { least, most, .. } => {
                parse_count(text).filter(|count| (least..=most).contains(count)).map(|count| count.to_text())
            }
            Self::Names => return NameList::normalize(key, text),
            Self::Size => {
                let side = |side: &str| side.trim().parse().ok().filter(|side| (1..=MAX_SIDE).contains(side));
                lowered.split_once(['x', '×']).and_then(|(width, height)| Some([side(width)?, side(height)?].to_text()))
            }
        };
        normal.ok_or_else(|| format!("{key} is {self}, not `{text}`"))
    }
}

impl fmt::Display for Domain {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Choice(choices) => write!(out, "one of {}", choices.join(", ")),
            Self::Count { least, most, auto } => {
                write!(out, "a whole number from {least} to {most}{}", if *auto { ", or auto" } else { "" })
            }
            Self::Names => write!(out, "auto, none, or names joined by +"),
            Self::Size => write!(out, "WIDTHxHEIGHT, each from 1 to {MAX_SIDE}"),
        }
    }
}

/// Reads `1000000`, `1_000_000`, `256k`, `1.5M` and `1G`, where k is 1000.
pub fn parse_number(text: &str) -> Option<f64> {
    let text = text.trim().replace('_', "");
    let scaled = |unit, power| text.strip_suffix(unit).map(|digits| format!("{}e{power}", digits.trim()));
    scaled(['k', 'K'], 3).or(scaled(['m', 'M'], 6)).or(scaled(['g', 'G'], 9)).unwrap_or(text).parse().ok()
}

fn parse_count(text: &str) -> Option<u32> {
    // In some countries 1.000 is a thousand.
    let ambiguous = text.ends_with(".000");
    let count = parse_number(text).filter(|_| !ambiguous)?;
    (count.fract() == 0.0 && (0.0..=f64::from(u32::MAX)).contains(&count)).then_some(count as u32)
}

/// A field's type. It is read only from text that its domain has normalized.
pub(super) trait Stored {
    fn to_text(&self) -> String;
    fn from_text(text: &str) -> Self;
}

macro_rules! stored_as_displayed {
    ($($type:ty),+) => {$(
        impl Stored for $type {
            fn to_text(&self) -> String {
                self.to_string()
            }

            fn from_text(text: &str) -> Self {
                text.parse().unwrap_or_default()
            }
        }
    )+};
}

pub(super) use stored_as_displayed;

stored_as_displayed!(u32);

impl Stored for NameList {
    fn to_text(&self) -> String {
        self.to_string()
    }

    fn from_text(text: &str) -> Self {
        Self::parse(text)
    }
}

impl Stored for bool {
    fn to_text(&self) -> String {
        if *self { "on" } else { "off" }.into()
    }

    fn from_text(text: &str) -> Self {
        text == "on"
    }
}

impl Stored for Option<u32> {
    fn to_text(&self) -> String {
        self.map_or("auto".into(), |count| count.to_string())
    }

    fn from_text(text: &str) -> Self {
        text.parse().ok()
    }
}

impl Stored for [u32; 2] {
    fn to_text(&self) -> String {
        format!("{}x{}", self[0], self[1])
    }

    fn from_text(text: &str) -> Self {
        <[&str; 2]>::from(text.split_once('x').unwrap_or_default()).map(u32::from_text)
    }
}
