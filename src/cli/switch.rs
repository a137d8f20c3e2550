//! Switches as `--at` and a comparison's variants spell them: `KEY=VALUE[,KEY=VALUE]`, where a key may also be `break`.

use crate::error::Result;
use crate::scene::breakage::Breakage;

/// One change: an assignment, a fault to plant, or the end of all faults.
pub enum Switch {
    Set(String),
    Break(Option<Breakage>),
}

impl Switch {
    /// An assignment is checked by whoever knows the settings that it applies to.
    pub fn parse_list(text: &str) -> Result<Vec<Self>> {
        let mut parts: Vec<String> = Vec::new();
        for piece in text.split(',').map(str::trim) {
            match parts.last_mut() {
                // As in break=drop=RESOURCE,PASS,LATER_PASS.
                Some(last) if last.starts_with("break=") && !piece.contains('=') => *last += &format!(",{piece}"),
                _ => parts.push(piece.into()),
            }
        }
        let parse = |part: String| match part.strip_prefix("break=") {
            Some("none") => Ok(Self::Break(None)),
            Some(fault) => fault.parse().map(|fault| Self::Break(Some(fault))),
            None => Ok(Self::Set(part)),
        };
        parts.into_iter().map(parse).collect()
    }

    pub fn assignment(&self) -> Option<&str> {
        if let Self::Set(assignment) = self { Some(assignment) } else { None }
    }
}
