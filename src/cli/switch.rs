//! Switches as `--at` and a comparison's variants spell them: `KEY=VALUE[,KEY=VALUE]`, where a key may also be `break`.

use crate::error::Result;
use crate::scene::breakage::Breakage;
use crate::settings::custom::CustomPass;

/// One change: an assignment, a fault to plant, or the end of all faults.
pub enum Switch {
    Set(String),
    Break(Breakage),
}

impl Switch {
    /// An assignment is checked by whoever knows the settings that it applies to.
    /// The names in `passes` may hold commas and `=` themselves.
    pub fn parse_list(text: &str, passes: &[CustomPass]) -> Result<Vec<Self>> {
        let (mut parts, pieces) = (Vec::new(), text.split(',').collect::<Vec<_>>());
        let mut rest = &pieces[..];
        while !rest.is_empty() {
            let (part, after) = rest.split_at(pieces_in_first_switch(rest, passes));
            parts.push(part.join(",").trim().to_string());
            rest = after;
        }
        let parse = |part: String| match part.strip_prefix("break=") {
            Some(fault) => fault.parse().map(Self::Break),
            None => Ok(Self::Set(part)),
        };
        parts.into_iter().map(parse).collect()
    }

    pub fn assignment(&self) -> Option<&str> {
        if let Self::Set(assignment) = self { Some(assignment) } else { None }
    }
}

/// How many of the `pieces` between commas the first switch takes up.
fn pieces_in_first_switch(pieces: &[&str], passes: &[CustomPass]) -> usize {
    let first = pieces[0].trim_start();
    if first.strip_prefix("break=").is_some_and(|fault| fault.contains('=')) {
        // As in break=drop=RESOURCE,PASS,LATER_PASS. Beyond the names, an assignment ends it.
        let least = if first.starts_with("break=insert=") { 2 } else { 3 };
        let names = passes.iter().flat_map(|pass| pass.uses.iter().map(|used| &used.resource).chain([&pass.name]));
        let within_names: Vec<_> = names.flat_map(|name| name.split(',')).filter(|it| it.contains('=')).collect();
        let belongs = |piece: &str| {
            !piece.contains('=')
                || pass_key_length(&[piece], passes).is_none() && within_names.iter().any(|it| piece.starts_with(it))
        };
        return 1 + (1..pieces.len()).take_while(|&at| at < least || belongs(pieces[at])).count();
    }
    pass_key_length(pieces, passes).unwrap_or(1)
}

/// How many pieces `pass.NAME.FIELD=VALUE` takes up, if they begin with that.
fn pass_key_length(pieces: &[&str], passes: &[CustomPass]) -> Option<usize> {
    let text = pieces.join(",");
    let key = text.trim_start().strip_prefix("pass.")?;
    let is_named = |pass: &&CustomPass| {
        let field = key.strip_prefix(&pass.name).and_then(|rest| rest.strip_prefix('.')?.split_once('='));
        field.is_some_and(|(field, _)| CustomPass::FIELDS.contains(&field.trim()))
    };
    passes.iter().filter(is_named).map(|pass| pass.name.split(',').count()).max()
}
