//! Vulkan's names, as people paste them from C, C++ and Rust.

use super::table::Item;
use crate::error::Result;
use crate::spelling;
use crate::sync::checker::{knows_access, knows_stage};
use crate::sync::masks::{Accesses, Aspects, Layout, Stages};
use std::collections::HashMap;
use std::{fmt::Debug, ops::BitOr, sync::LazyLock};

const PREFIXES: &[&str] = &["VK_", "PIPELINE_STAGE_", "ACCESS_", "IMAGE_LAYOUT_", "IMAGE_ASPECT_", "2_"];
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

pub static STAGE: LazyLock<Vocabulary<Stages>> = LazyLock::new(|| {
    let stages = (0..64).map(|bit| Stages::from_raw(1 << bit)).filter(|&stage| knows_stage(stage));
    Vocabulary::new("stage", stages, &[("NONE", Stages::NONE), ("0", Stages::NONE), ("TRANSFER", Stages::ALL_TRANSFER)])
});
pub static ACCESS: LazyLock<Vocabulary<Accesses>> = LazyLock::new(|| {
    let accesses = (0..64).map(|bit| Accesses::from_raw(1 << bit)).filter(|&access| knows_access(access));
    Vocabulary::new("access", accesses, &[("NONE", Accesses::NONE), ("0", Accesses::NONE)])
});
pub static LAYOUT: LazyLock<Vocabulary<Layout>> =
    LazyLock::new(|| Vocabulary::new("layout", LAYOUTS.iter().copied(), &[]));
pub static ASPECT: LazyLock<Vocabulary<Aspects>> = LazyLock::new(|| {
    let both = ("DEPTH_STENCIL", Aspects::DEPTH | Aspects::STENCIL);
    Vocabulary::new("aspect", [Aspects::COLOR, Aspects::DEPTH, Aspects::STENCIL].into_iter(), &[both])
});

pub struct Vocabulary<T> {
    what: &'static str,
    names: Vec<String>,
    values: HashMap<String, T>,
}

/// What is left of a name without its prefixes, suffixes, case and underscores.
pub fn core(name: &str) -> String {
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

impl<T: Copy + Debug> Vocabulary<T> {
    fn new(what: &'static str, values: impl Iterator<Item = T>, aliases: &[(&str, T)]) -> Self {
        let aliases = aliases.iter().map(|&(name, value)| (name.to_owned(), value));
        let named: Vec<_> = values.map(|value| (format!("{value:?}"), value)).chain(aliases).collect();
        let values = named.iter().map(|(name, value)| (core(name), *value)).collect();
        Self { what, names: named.into_iter().map(|(name, _)| name).filter(|name| name != "0").collect(), values }
    }

    fn look_up(&self, item: Item, name: &str) -> Result<T> {
        let given = core(name);
        self.values.get(&given).copied().ok_or_else(|| {
            // The nearest is sought without the prefixes, which would otherwise favour the longest name.
            let nearest = self.names.iter().min_by_key(|known| strsim::damerau_levenshtein(&given, &core(known)));
            item.error(spelling::unknown(self.what, name.trim(), nearest))
        })
    }

    pub fn one(&self, item: Item) -> Result<T> {
        self.look_up(item, item.text()?)
    }

    /// Names joined by `|`, or a list of them.
    pub fn mask(&self, item: Item) -> Result<T>
    where
        T: Default + BitOr<Output = T>,
    {
        item.list().try_fold(T::default(), |mask, item| {
            item.text()?.split('|').try_fold(mask, |mask, name| Ok(mask | self.look_up(item, name)?))
        })
    }
}
