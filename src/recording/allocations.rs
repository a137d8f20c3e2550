//! Finds the live resources whose memory a new one overlaps.

use super::format::RawHandle;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::Range;

/// Each resource's end, by the logarithm of its size, its start and its key. One of a size class can overlap a range only
/// if it starts near that, so a search is short even beside a buffer that spans all the memory.
type Tenants<K> = BTreeMap<u32, BTreeMap<(u64, K), u64>>;

/// The resources that are bound to each `VkDeviceMemory`.
pub struct Allocations<K>(FxHashMap<RawHandle, Tenants<K>>);

impl<K> Default for Allocations<K> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

fn size_class(bytes: &Range<u64>) -> u32 {
    bytes.end.saturating_sub(bytes.start).max(1).ilog2()
}

impl<K: Copy + Ord + Default> Allocations<K> {
    /// Returns those that it overlaps. The default key is the least.
    pub fn bind(&mut self, memory: RawHandle, bytes: Range<u64>, key: K) -> Vec<K> {
        let (classes, mut others) = (self.0.entry(memory).or_default(), Vec::new());
        for (&class, tenants) in classes.iter() {
            let earliest = bytes.start.saturating_sub(u64::MAX >> (63 - class));
            let near = tenants.range((earliest, K::default())..).take_while(|((start, _), _)| *start < bytes.end);
            others.extend(near.filter(|(_, end)| **end > bytes.start).map(|((_, other), _)| *other));
        }
        classes.entry(size_class(&bytes)).or_default().insert((bytes.start, key), bytes.end);
        others
    }

    pub fn unbind(&mut self, memory: RawHandle, bytes: &Range<u64>, key: K) {
        if let Some(tenants) = self.0.get_mut(&memory).and_then(|classes| classes.get_mut(&size_class(bytes))) {
            tenants.remove(&(bytes.start, key));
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
        assert_eq!(allocations.bind(1, 5..30, 4), [0, 1]);
        allocations.unbind(1, &(10..20), 1);
        allocations.unbind(1, &(30..40), 2);
        assert_eq!(allocations.bind(1, 12..40, 5), [4]);
    }
}
