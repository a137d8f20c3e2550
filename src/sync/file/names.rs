//! Vulkan's names, as people paste them from C, C++ and Rust.

use crate::spelling;
use crate::sync::checker::{knows_access, knows_stage};
use crate::sync::masks::{Accesses, Aspects, Layout, Stages, mask_names};
use crate::sync::plan::{LoadOp, StoreOp};
use std::collections::HashMap;
use std::{ops::BitOr, sync::LazyLock};
use strum::VariantArray;

const PREFIXES: &[&str] = &[
    "VK_",
    "PIPELINE_STAGE_",
    "ACCESS_",
    "IMAGE_LAYOUT_",
    "IMAGE_ASPECT_",
    "ATTACHMENT_LOAD_OP_",
    "ATTACHMENT_STORE_OP_",
    "2_",
];
const SUFFIXES: &[&str] = &["KHR", "EXT", "NV", "BIT"];

const LAYOUTS: &[Layout] = &[
    Layout::UNDEFINED,
    Layout::GENERAL,
    Layout::PREINITIALIZED,
    Layout::ATTACHMENT_OPTIMAL,
    Layout::READ_ONLY_OPTIMAL,
    Layout::COLOR_ATTACHMENT_OPTIMAL,
    Layout::SHADER_READ_ONLY_OPTIMAL,
    Layout::TRANSFER_SRC_OPTIMAL,
    Layout::TRANSFER_DST_OPTIMAL,
    Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
    Layout::DEPTH_STENCIL_READ_ONLY_OPTIMAL,
    Layout::DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL,
    Layout::DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL,
    Layout::DEPTH_ATTACHMENT_OPTIMAL,
    Layout::DEPTH_READ_ONLY_OPTIMAL,
    Layout::STENCIL_ATTACHMENT_OPTIMAL,
    Layout::STENCIL_READ_ONLY_OPTIMAL,
    Layout::PRESENT_SRC_KHR,
    Layout::FRAGMENT_DENSITY_MAP_OPTIMAL_EXT,
    Layout::FRAGMENT_SHADING_RATE_ATTACHMENT_OPTIMAL_KHR,
    Layout::ATTACHMENT_FEEDBACK_LOOP_OPTIMAL_EXT,
    Layout::RENDERING_LOCAL_READ_KHR,
];

/// One of Vulkan's enumerations or masks.
pub trait Spelled: Copy + 'static {
    fn vocabulary() -> &'static Vocabulary<Self>;

    fn name(self) -> String;

    /// Both values together, if this is a mask.
    fn join(self, _other: Self) -> Option<Self> {
        None
    }
}

macro_rules! spelled {
    ($type:ty, $what:literal, $values:expr, $aliases:expr, $name:expr $(, $join:expr)?) => {
        impl Spelled for $type {
            fn vocabulary() -> &'static Vocabulary<Self> {
                static VOCABULARY: LazyLock<Vocabulary<$type>> = LazyLock::new(|| Vocabulary::new($what, $values, &$aliases));
                &VOCABULARY
            }

            fn name(self) -> String {
                $name(self)
            }

            $(fn join(self, other: Self) -> Option<Self> {
                Some($join(self, other))
            })?
        }
    };
}

spelled!(
    Stages,
    "stage",
    (0..64).map(|bit| Stages::from_raw(1 << bit)).filter(|&stage| knows_stage(stage)),
    [("NONE", Stages::NONE), ("0", Stages::NONE), ("TRANSFER", Stages::ALL_TRANSFER)],
    mask_names,
    BitOr::bitor
);
spelled!(
    Accesses,
    "access",
    (0..64).map(|bit| Accesses::from_raw(1 << bit)).filter(|&access| knows_access(access)),
    [("NONE", Accesses::NONE), ("0", Accesses::NONE)],
    mask_names,
    BitOr::bitor
);
spelled!(
    Aspects,
    "aspect",
    [Aspects::COLOR, Aspects::DEPTH, Aspects::STENCIL],
    [("DEPTH_STENCIL", Aspects::DEPTH | Aspects::STENCIL)],
    mask_names,
    BitOr::bitor
);
spelled!(Layout, "layout", LAYOUTS.iter().copied(), [], mask_names);
// An attachment's layout in a subpass, which may not use it.
spelled!(Option<Layout>, "layout", LAYOUTS.iter().copied().map(Some).chain([None]), [], |layout: Option<Layout>| {
    layout.map_or("UNUSED".into(), mask_names)
});
spelled!(LoadOp, "load operation", LoadOp::VARIANTS.iter().copied(), [], |op: LoadOp| op.to_string());
spelled!(StoreOp, "store operation", StoreOp::VARIANTS.iter().copied(), [], |op: StoreOp| op.to_string());

/// The names of one type's values.
pub struct Vocabulary<T> {
    what: &'static str,
    names: Vec<String>,
    /// By name, and by what [`stem`] leaves of it.
    values: HashMap<String, T>,
}

/// What is left of a name without its prefixes, suffixes, case and underscores.
pub fn stem(name: &str) -> String {
    let name = name.rsplit(':').next().unwrap_or(name).trim();
    // Vulkan-Hpp writes `eComputeShader`.
    let is_hpp = |rest: &&str| rest.starts_with(char::is_uppercase) && rest.contains(char::is_lowercase);
    let upper = name.strip_prefix('e').filter(is_hpp).unwrap_or(name).to_ascii_uppercase();
    let mut rest = PREFIXES.iter().fold(upper.as_str(), |rest, prefix| rest.strip_prefix(prefix).unwrap_or(rest));
    while let Some(shorter) = SUFFIXES.iter().find_map(|suffix| rest.strip_suffix(suffix)) {
        rest = shorter.trim_end_matches('_');
    }
    rest.replace('_', "")
}

/// Whether the stem `given` is `name` without a run of its words, as INDIRECT_READ is of INDIRECT_COMMAND_READ.
fn abbreviates(given: &str, name: &str) -> bool {
    let words: Vec<_> = name.split('_').collect();
    let mut runs = (0..words.len()).flat_map(|start| (start + 1..=words.len()).map(move |end| start..end));
    runs.any(|run| words.len() - run.len() > 1 && words[..run.start].concat() + &words[run.end..].concat() == given)
}

impl<T: Spelled> Vocabulary<T> {
    fn new(what: &'static str, values: impl IntoIterator<Item = T>, aliases: &[(&str, T)]) -> Self {
        let aliases = aliases.iter().map(|&(name, value)| (name.to_owned(), value));
        let named: Vec<_> = values.into_iter().map(|value| (value.name(), value)).chain(aliases).collect();
        let values = named.iter().flat_map(|(name, value)| [(name.clone(), *value), (stem(name), *value)]).collect();
        Self { what, names: named.into_iter().map(|(name, _)| name).filter(|name| name != "0").collect(), values }
    }

    fn look_up(&self, name: &str) -> Result<T, String> {
        self.values.get(name).or_else(|| self.values.get(&stem(name))).copied().ok_or_else(|| {
            // The nearest is sought without the prefixes, which would otherwise favour the longest name.
            let given = stem(name);
            let nearest = (self.names.iter().find(|known| abbreviates(&given, known)))
                .or_else(|| spelling::nearest(&given, self.names.iter().map(|known| (stem(known), known))));
            spelling::unknown_with(self.what, name.trim(), nearest.map(String::as_str), &self.names)
        })
    }

    /// One name or, for a mask, names joined by `|`.
    pub fn parse<'a>(&self, texts: impl Iterator<Item = &'a str>) -> Result<Option<T>, String> {
        texts.flat_map(|text| text.split('|')).try_fold(None, |so_far: Option<T>, name| {
            let value = self.look_up(name)?;
            so_far
                .map_or(Some(value), |so_far| so_far.join(value))
                .map(Some)
                .ok_or_else(|| format!("expected one {}", self.what))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_lacks_words_is_told_the_whole_one_and_not_one_with_like_letters() {
        for (given, meant) in [
            ("INDIRECT_READ", "INDIRECT_COMMAND_READ"),
            ("VK_ACCESS_2_DEPTH_WRITE_BIT", "DEPTH_STENCIL_ATTACHMENT_WRITE"),
            ("INDEX_RAED", "INDEX_READ"),
        ] {
            let refusal = Accesses::vocabulary().look_up(given).unwrap_err();
            assert!(refusal.ends_with(&format!("did you mean `{meant}`?")), "{refusal}");
        }
    }
}
