//! TOML values that know their line, so that every error can name it.

use crate::error::{Error, Result};
use crate::spelling;
use crate::sync::plan::Name;
use std::{fmt::Display, ops::RangeInclusive, str::FromStr};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub struct Source<'a> {
    text: &'a str,
    line_ends: Vec<usize>,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, line_ends: text.match_indices('\n').map(|(offset, _)| offset).collect() }
    }

    pub fn parse(&self) -> Result<DeTable<'a>> {
        let parsed = DeTable::parse(self.text).map(Spanned::into_inner);
        parsed.map_err(|cause| {
            self.error(cause.span().map_or(0, |span| span.start), format!("not valid TOML: {}", cause.message()))
        })
    }

    fn line(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|&end| end < offset) + 1
    }

    fn error(&self, offset: usize, message: impl Display) -> Error {
        Error::Input(format!("line {}: {message}", self.line(offset)))
    }
}

#[derive(Clone, Copy)]
pub struct Table<'a> {
    source: &'a Source<'a>,
    entries: &'a DeTable<'a>,
    offset: usize,
}

/// A value, with the key that it stands under.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    source: &'a Source<'a>,
    pub key: &'a str,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Table<'a> {
    pub fn root(source: &'a Source<'a>, entries: &'a DeTable<'a>) -> Self {
        Self { source, entries, offset: 0 }
    }

    pub fn line(&self) -> usize {
        self.source.line(self.offset)
    }

    pub fn error(&self, message: impl Display) -> Error {
        self.source.error(self.offset, message)
    }

    pub fn items(self) -> impl Iterator<Item = Item<'a>> {
        self.entries.iter().map(move |(key, value)| Item { source: self.source, key: key.get_ref(), value })
    }

    pub fn allow(&self, keys: &[&str]) -> Result<()> {
        match self.items().find(|item| !keys.contains(&item.key)) {
            Some(item) => Err(item.error(spelling::unknown("key", item.key, keys))),
            None => Ok(()),
        }
    }

    /// Refuses keys that are known, but make no sense here.
    pub fn forbid(&self, keys: &[&str], place: &str) -> Result<()> {
        match self.items().find(|item| keys.contains(&item.key)) {
            Some(item) => Err(item.error(format!("`{}` does not apply to {place}", item.key))),
            None => Ok(()),
        }
    }

    pub fn get(&self, key: &str) -> Option<Item<'a>> {
        self.items().find(|item| item.key == key)
    }

    pub fn need(&self, key: &str) -> Result<Item<'a>> {
        self.get(key).ok_or_else(|| self.error(format!("`{key}` is missing")))
    }

    pub fn optional<T>(&self, key: &str, read: impl FnOnce(Item<'a>) -> Result<T>) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    pub fn flag(&self, key: &str) -> Result<bool> {
        let read = |item: Item| item.value.get_ref().as_bool().ok_or_else(|| item.mistyped("true or false"));
        Ok(self.optional(key, read)?.unwrap_or(false))
    }

    /// A list of tables. An absent list is empty, and a lone table is a list of one.
    pub fn tables(&self, key: &str) -> Result<Vec<Self>> {
        self.get(key).into_iter().flat_map(Item::list).map(Item::table).collect()
    }
}

impl<'a> Item<'a> {
    pub fn error(&self, message: impl Display) -> Error {
        self.source.error(self.value.span().start, message)
    }

    fn mistyped(&self, expected: impl Display) -> Error {
        let given = self.source.text.get(self.value.span()).and_then(|text| text.lines().next()).unwrap_or_default();
        self.error(format!("`{}` must be {expected}, not {given:.60}", self.key))
    }

    pub fn list(self) -> impl Iterator<Item = Self> {
        let values = self.value.get_ref().as_array().map_or(std::slice::from_ref(self.value), |array| array);
        values.iter().map(move |value| Self { value, ..self })
    }

    pub fn table(self) -> Result<Table<'a>> {
        let entries = self.value.get_ref().as_table().ok_or_else(|| self.mistyped("a table"))?;
        Ok(Table { source: self.source, entries, offset: self.value.span().start })
    }

    pub fn as_text(self) -> Option<&'a str> {
        self.value.get_ref().as_str()
    }

    pub fn text(self) -> Result<&'a str> {
        self.as_text().ok_or_else(|| self.mistyped("text in quotes"))
    }

    pub fn name(self) -> Result<Name> {
        self.text().map(Name::from)
    }

    pub fn number<T: TryFrom<u64> + PartialOrd + Display>(self, range: RangeInclusive<T>) -> Result<T> {
        let integer = self.value.get_ref().as_integer();
        let number = integer.and_then(|integer| u64::from_str_radix(integer.as_str(), integer.radix()).ok());
        number.and_then(|number| T::try_from(number).ok()).filter(|number| range.contains(number)).ok_or_else(
            || match (range.start(), range.end()) {
                (only, last) if only == last => self.mistyped(only),
                (first, last) => self.mistyped(format!("a whole number from {first} to the limit of {last}")),
            },
        )
    }

    pub fn choice<T: FromStr + strum::VariantNames>(self) -> Result<T> {
        let text = self.text()?;
        text.trim().parse().map_err(|_| self.error(spelling::unknown(self.key, text, T::VARIANTS)))
    }
}
