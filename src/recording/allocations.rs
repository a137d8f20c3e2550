//! Finds the live resources whose memory a new one overlaps.

use super::format::RawHandle;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::Range;

/// The resources that are bound to each `VkDeviceMemory`.
pub struct Allocations<K>(FxHashMap<RawHandle, Tenants<K>>);

/// Nearly all resources overlap no other, and those can be searched by their starts.
struct Tenants<K> {
    apart: BTreeMap<u64, (u64, K)>,
    overlapping: Vec<(Range<u64>, K)>,
}

impl<K> Default for Allocations<K> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<K: Copy + PartialEq> Allocations<K> {
    /// Returns those that it overlaps.
    pub fn bind(&mut self, memory: RawHandle, bytes: Range<u64>, key: K) -> Vec<K> {
        let new = || Tenants { apart: BTreeMap::new(), overlapping: Vec::new() };
        let Tenants { apart, overlapping } = self.0.entry(memory).or_insert_with(new);
        while let Some((&start, &(end, other))) = apart.range(..bytes.end).next_back().filter(|it| it.1.0 > bytes.start)
        {
            apart.remove(&start);
            overlapping.push((start..end, other));
        }
        let overlaps = |other: &&(Range<u64>, K)| other.0.start < bytes.end && bytes.start < other.0.end;
        let others: Vec<_> = overlapping.iter().filter(overlaps).map(|other| other.1).collect();
        match others.is_empty() {
            true => drop(apart.insert(bytes.start, (bytes.end, key))),
            false => overlapping.push((bytes, key)),
        }
        others
    }

    pub fn unbind(&mut self, memory: RawHandle, start: u64, key: K) {
        let Some(Tenants { apart, overlapping }) = self.0.get_mut(&memory) else { return };
        if apart.get(&start).is_some_and(|tenant| tenant.1 == key) {
            apart.remove(&start);
        } else {
            overlapping.retain(|tenant| tenant.1 != key);
        }
    }

    pub fn free(&mut self, memory: RawHandle) {
        self.0.remove(&memory);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_exactly_the_live_resources_that_overlap() {
        let mut allocations = Allocations::default();
        for (key, bytes) in [0..10, 10..20, 30..40].into_iter().enumerate() {
            assert!(allocations.bind(1, bytes, key).is_empty());
        }
        assert!(allocations.bind(2, 0..40, 3).is_empty());
        assert_eq!(allocations.bind(1, 5..30, 4), [1, 0]);
        allocations.unbind(1, 10, 1);
        allocations.unbind(1, 30, 2);
        assert_eq!(allocations.bind(1, 12..40, 5), [4]);
    }
}
