//! A recording's advice, by the places in the source that it is for.

use super::call_sites::{CallSite, CallSites};
use super::ids::{FindingIds, without_digits};
use crate::sync::checker::{EntryAdvice, EntryTallies};
use crate::sync::plan::Name;
use crate::sync::wording::{sides_in_words, stream_advice};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::cmp::Reverse;

/// What one call site could do without, in all the times that it ran.
#[derive(Debug, Serialize)]
pub struct AdviceGroup {
    pub id: String,
    pub kind: &'static str,
    pub accepted: bool,
    pub count: u64,
    /// The first of `resources`. Absent for a global barrier.
    pub resource: Option<Name>,
    pub resources: Vec<Name>,
    /// The places of the entries in their call, counted from 0: global ones first, then buffers', then images'.
    pub entries: Vec<u32>,
    pub message: String,
    pub narrower: Option<[String; 2]>,
    pub call_site: CallSite,
    /// How many frames of the call site tell it from other callers of the same code, for which the advice does not hold.
    pub telling_frames: usize,
    #[serde(skip)]
    waste: u64,
}

/// The tallies of all devices, with one origin for each place in the source.
#[derive(Default)]
pub struct SiteTallies {
    tallies: EntryTallies,
    sites: IndexSet<CallSite>,
}

impl SiteTallies {
    pub fn add(&mut self, call_sites: &CallSites, process: u64, tallies: EntryTallies) {
        let (mut origins, mut new_origin) =
            (FxHashMap::default(), |stack| self.sites.insert_full(call_sites.of(process, stack)).0 as u32);
        self.tallies.absorb(tallies, |stack| *origins.entry(stack).or_insert_with(|| new_origin(stack)));
    }

    pub fn withheld(&self) -> u64 {
        self.tallies.withheld() as u64
    }

    /// With the most that is held up in vain first.
    pub fn advice(&self) -> Vec<AdviceGroup> {
        let mut all = self.tallies.advice();
        let what = |it: &EntryAdvice| {
            (
                it.narrower.map(|both| both.map(|side| side.to_string())),
                it.resources.is_empty(),
                it.stated.map(|side| side.to_string()),
            )
        };
        all.sort_by_cached_key(|it| (it.origin, what(it)));
        let mut sites: Vec<_> = self.sites.iter().map(CallSite::lines).zip(0..).collect();
        sites.sort();
        let place_of: FxHashMap<u32, usize> = sites.iter().enumerate().map(|(place, site)| (site.1, place)).collect();
        let advice_of = |origin: u32| {
            let own = &all[all.partition_point(|it| it.origin < origin)..all.partition_point(|it| it.origin <= origin)];
            own.iter().map(|it| (it.entry, it.narrower)).collect::<Vec<_>>()
        };
        let (mut ids, mut groups) = (FindingIds::default(), Vec::new());
        for alike in all.chunk_by(|one, other| one.origin == other.origin && what(one) == what(other)) {
            let (first, place) = (&alike[0], place_of[&alike[0].origin]);
            // In their sorted order, the nearest sites with other advice share the most frames with this one.
            let differs = |site: &&(Vec<String>, u32)| advice_of(site.1) != advice_of(first.origin);
            let shared = |site: &(Vec<String>, u32)| {
                site.0.iter().zip(&sites[place].0).take_while(|(one, other)| one == other).count()
            };
            let is_related = |site: &&(Vec<String>, u32)| shared(site) > 0;
            let rivals = [
                sites[..place].iter().rev().take_while(is_related).find(differs),
                sites[place + 1..].iter().take_while(is_related).find(differs),
            ];
            let telling_frames = rivals.into_iter().flatten().map(shared).max().unwrap_or(0) + 1;
            let resources: IndexSet<_> = alike.iter().flat_map(|it| it.resources.clone()).collect();
            let (resources, call_site) = (Vec::from_iter(resources), self.sites[first.origin as usize].clone());
            let (kind, narrower) = (
                if first.narrower.is_some() { "wider" } else { "needless" },
                first.narrower.map(|masks| sides_in_words(masks, first.is_legacy)),
            );
            let name = without_digits(resources.first().map_or("", |name| name));
            groups.push(AdviceGroup {
                id: ids.next(&format!("{kind} {} {name}", call_site.stable_name())),
                kind,
                accepted: false,
                count: alike.iter().map(|it| it.count).sum(),
                message: stream_advice(first, &resources),
                resource: resources.first().cloned(),
                resources,
                entries: alike.iter().map(|it| it.entry).collect(),
                narrower,
                call_site,
                telling_frames,
                waste: alike.iter().map(|it| it.count * u64::from(it.waste)).sum(),
            });
        }
        groups.sort_by_key(|group| Reverse(group.waste));
        groups
    }
}
