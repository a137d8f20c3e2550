//! The values that settings take, and the ways in which people spell them.

use super::{AsyncWork, Buffering, ClearMethod, Fetch, Renderer, Scene, Timing};
use crate::spelling;
use crate::sync::plan::Sharing;
use crate::sync::strategy::{Api, Precision, ReleaseTime, Rendering, Schedule, TransferMode, WaitStage};

const MAX_SIDE: u32 = 16384;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Domain {
    Choice(&'static [&'static str]),
    Count { least: u32, most: u32, auto: bool },
    Size,
}

impl Domain {
    /// The one spelling of `text` that output uses, or what is wrong with it.
    pub fn normalize(self, key: &str, text: &str) -> Result<String, String> {
        let text = text.trim();
        let lowered = text.to_lowercase();
        match self {
            Self::Choice(choices) => {
                let spelled = match lowered.as_str() {
                    "true" | "yes" | "1" if choices.contains(&"on") => "on".into(),
                    "false" | "no" | "0" if choices.contains(&"off") => "off".into(),
                    other => other.replace(['-', ' '], "_"),
                };
                let unknown =
                    || format!("{} {key} is one of: {}", spelling::unknown("value", text, choices), choices.join(", "));
                choices.contains(&spelled.as_str()).then_some(spelled).ok_or_else(unknown)
            }
            Self::Count { auto: true, .. } if lowered == "auto" => Ok(lowered),
            Self::Count { least, most, auto } => {
                let or_auto = if auto { ", or auto" } else { "" };
                let count = parse_count(&lowered).filter(|count| (least..=most).contains(count));
                let refusal = || format!("{key} is a whole number from {least} to {most}{or_auto}, not `{text}`");
                count.map(|count| count.to_string()).ok_or_else(refusal)
            }
            Self::Size => {
                let side = |side: &str| side.trim().parse().ok().filter(|side| (1..=MAX_SIDE).contains(side));
                let sides =
                    lowered.split_once(['x', '×']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
                let refusal = || format!("{key} is WIDTHxHEIGHT, each from 1 to {MAX_SIDE}, not `{text}`");
                sides.map(|sides: [u32; 2]| sides.to_text()).ok_or_else(refusal)
            }
        }
    }
}

/// Reads `1000000`, `1_000_000`, `1m`, `1.5m` and `256k`, where k is 1000.
fn parse_count(text: &str) -> Option<u32> {
    let (digits, power) = match (text.strip_suffix('k'), text.strip_suffix('m')) {
        (Some(digits), _) => (digits, "e3"),
        (_, Some(digits)) => (digits, "e6"),
        // In some countries this is a thousand.
        _ if text.split_once('.').is_some_and(|(_, decimals)| decimals.len() == 3) => return None,
        _ => (text, ""),
    };
    let count: f64 = format!("{}{power}", digits.trim().replace('_', "")).parse().ok()?;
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

stored_as_displayed!(u32, Api, AsyncWork, Buffering, ClearMethod, Fetch, Precision, ReleaseTime, Renderer, Rendering);
stored_as_displayed!(Scene, Schedule, Sharing, Timing, TransferMode, WaitStage);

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
