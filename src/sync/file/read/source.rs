//! The text of a plan file, and the small checks that all of its tables share.

use crate::error::{Error, Result};
use crate::spelling;
use crate::sync::file::names::stem;
use crate::sync::file::schema::Keys;
use crate::sync::file::values::Amount;
use crate::sync::plan::limits::{MOST_FRAMES, Refusal};
use crate::sync::plan::{Item, Site};
use rustc_hash::FxHashMap;
use std::{fmt::Display, ops::RangeInclusive};
use toml::Spanned;

/// A value, or what is wrong with it. Its table adds the line.
pub type Read<T> = Result<T, String>;

/// Where each part of a plan stands in its file.
#[derive(Debug, Default)]
pub struct Lines(FxHashMap<Site, usize>);

impl Lines {
    /// Counts from 1.
    pub fn of(&self, site: Site) -> usize {
        self.0.get(&site).copied().unwrap_or(1)
    }

    pub fn explain(&self, refusal: &Refusal) -> Error {
        Error::Input(refusal.site.map_or(refusal.to_string(), |site| format!("line {}: {refusal}", self.of(site))))
    }
}

/// The text that is being read.
pub struct Source<'a> {
    text: &'a str,
    line_ends: Vec<usize>,
    pub lines: Lines,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, line_ends: text.match_indices('\n').map(|(offset, _)| offset).collect(), lines: Lines::default() }
    }

    pub fn parse<T: serde::Deserialize<'a>>(&self) -> Result<T> {
        let offset = |cause: &toml::de::Error| cause.span().map_or(0, |span| span.start);
        let syntax = |cause| self.error(offset(&cause), format!("not valid TOML: {}", cause.message()));
        T::deserialize(toml::de::Deserializer::parse(self.text).map_err(syntax)?).map_err(|cause| {
            let before = self.text.get(..offset(&cause)).unwrap_or_default().trim_end().strip_suffix('=');
            let key = before.and_then(|before| before.trim_end().rsplit([' ', '\t', '\n', '{', ',']).next());
            let message = spelling::of_serde_message(cause.message());
            self.error(offset(&cause), key.map_or(message.clone(), |key| format!("`{key}`: {message}")))
        })
    }

    fn line(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|&end| end < offset) + 1
    }

    fn error(&self, offset: usize, message: impl Display) -> Error {
        Error::Input(format!("line {}: {message}", self.line(offset)))
    }

    /// Reads a value, and gives any error its line.
    pub fn at<'v, T, U>(&self, value: &'v Spanned<T>, read: impl FnOnce(&'v T) -> Read<U>) -> Result<U> {
        read(value.get_ref()).map_err(|message| self.error(value.span().start, message))
    }

    pub fn note<T>(&mut self, site: Site, table: &Spanned<T>) {
        self.lines.0.insert(site, self.line(table.span().start));
    }

    /// Reads a list that `holder` has, and notes the line of each item.
    pub fn list<'v, T, U>(
        &mut self,
        holder: Site,
        item: fn(usize) -> Item,
        tables: &'v [Spanned<T>],
        mut read: impl FnMut(&'v T) -> Read<U>,
    ) -> Result<Vec<U>> {
        let one = |(index, table)| {
            self.note(holder.at(item(index)), table);
            self.at(table, &mut read)
        };
        tables.iter().enumerate().map(one).collect()
    }
}

pub fn need<T>(key: &str, value: Option<T>) -> Read<T> {
    value.ok_or_else(|| format!("`{key}` is missing"))
}

/// Refuses keys that are known, but make no sense here.
pub fn forbid(table: &impl Keys, is_forbidden: impl Fn(&str) -> bool, place: &str) -> Read<()> {
    table.stated().find(|key| is_forbidden(key)).map_or(Ok(()), |key| Err(format!("`{key}` does not apply to {place}")))
}

/// Refuses all keys but these.
pub fn only(table: &impl Keys, keys: &[&str], place: &str) -> Read<()> {
    forbid(table, |key| !keys.contains(&key), place)
}

pub fn within<T: TryFrom<u64> + PartialOrd + Display>(key: &str, number: u64, range: RangeInclusive<T>) -> Read<T> {
    T::try_from(number).ok().filter(|number| range.contains(number)).ok_or_else(|| match (range.start(), range.end()) {
        (only, last) if only == last => format!("`{key}` must be {only}, not {number}"),
        (first, last) => format!("`{key}` must be a whole number from {first} to the limit of {last}, not {number}"),
    })
}

/// A number, unless it is absent or one of Vulkan's names for "no particular number".
pub fn amount(key: &str, amount: Option<&Amount>, unstated: &[&str], range: RangeInclusive<u64>) -> Read<Option<u64>> {
    match amount {
        Some(Amount::Number(number)) => within(key, *number, range).map(Some),
        Some(Amount::Name(name)) if !unstated.contains(&&*stem(name)) => {
            Err(format!("`{key}` must be a whole number, not {name:?}"))
        }
        _ => Ok(None),
    }
}

pub fn frames_ago(stated: Option<u64>) -> Read<u32> {
    within("frames_ago", stated.unwrap_or(0), 0..=MOST_FRAMES)
}
