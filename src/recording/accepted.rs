//! The findings that a user has looked at and decided to live with.

use crate::error::{Error, Result};
use crate::files;
use crate::spelling::one_line;
use indexmap::IndexSet;
use std::path::Path;

const ID_DIGITS: usize = 12;
/// A longer word is cut short in a message.
const MOST_LETTERS_SHOWN: usize = 40;

/// The ids of a file of accepted findings. Each line has an id and then any remark; `#` begins a comment.
#[derive(Debug, Default)]
pub struct Accepted(IndexSet<String>);

impl Accepted {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&files::read_text(path)?).map_err(|cause| Error::Input(format!("{}:{cause}", files::shown(path))))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let id_of = |(line, number): (&str, usize)| {
            let word = line.split('#').next()?.split_whitespace().next()?;
            if word.len() == ID_DIGITS && word.bytes().all(|digit| digit.is_ascii_hexdigit()) {
                return Some(Ok(word.to_ascii_lowercase()));
            }
            let word = one_line(&word.chars().take(MOST_LETTERS_SHOWN).collect::<String>());
            Some(Err(format!(
                "{number}: `{word}` is not a finding's id; begin each line with the {ID_DIGITS} hexadecimal digits \
                 that the report shows, or with # for a comment"
            )))
        };
        text.lines().zip(1..).filter_map(id_of).collect::<Result<_, _>>().map(Self)
    }

    pub fn contains(&self, id: &str) -> bool {
        self.0.contains(id)
    }

    /// In the file's order and in lower case, each once.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_ids_among_remarks_comments_and_blank_lines() {
        let text = "# ours\r\n\r\n0123456789ab the driver's\r\n  FEDCBA987654# later\n0123456789ab\n#aaaaaaaaaaaa";
        let accepted = Accepted::parse(text).unwrap();
        assert_eq!(accepted.ids().collect::<Vec<_>>(), ["0123456789ab", "fedcba987654"]);
        assert!(accepted.contains("fedcba987654") && !accepted.contains("aaaaaaaaaaaa"));
    }

    #[test]
    fn any_other_line_is_refused_with_its_number() {
        for word in ["0123456789a", "0123456789abc", "0123456789ag", "shadow", "éééééé"] {
            let refusal = Accepted::parse(&format!("0123456789ab\n\n{word} 0123456789ab")).unwrap_err();
            assert!(refusal.starts_with(&format!("3: `{word}` is not a finding's id")), "{refusal}");
        }
    }
}
