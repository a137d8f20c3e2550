//! The ids by which a user accepts a finding. They hold no line, address or handle, so they outlast a rebuild.

use rustc_hash::FxHashMap;

/// Gives out ids, and tells apart findings that are described alike.
#[derive(Default)]
pub struct FindingIds(FxHashMap<String, u32>);

impl FindingIds {
    /// Twelve hexadecimal digits. A second finding with the same description gets others, so that accepting the first
    /// does not hide it.
    pub fn next(&mut self, description: &str) -> String {
        let seen = self.0.entry(description.into()).or_default();
        *seen += 1;
        let text = format!("{description} {seen}");
        let backwards: Vec<_> = text.bytes().rev().collect();
        format!("{:08x}{:04x}", crc32fast::hash(text.as_bytes()), crc32fast::hash(&backwards) as u16)
    }
}

pub fn without_digits(text: &str) -> String {
    text.replace(|letter: char| letter.is_ascii_digit(), "")
}
