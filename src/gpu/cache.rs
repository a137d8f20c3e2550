//! A map whose values are made once, on whichever thread asks first.

use crate::error::Result;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard};

/// Values are made outside the map's lock, so that several can be made at once. Failures are not kept.
pub(super) struct Cache<K, V>(Mutex<HashMap<K, Entry<V>>>);
type Entry<V> = Arc<Mutex<Option<Arc<V>>>>;

impl<K: Clone + Eq + Hash, V> Cache<K, V> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    pub fn get(&self, key: &K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        let entry = self.entries().entry(key.clone()).or_default().clone();
        let mut entry = entry.lock().expect("making a value does not panic");
        match &*entry {
            Some(value) => Ok(value.clone()),
            None => Ok(entry.insert(Arc::new(make()?)).clone()),
        }
    }

    /// A value that is still being made does not count.
    pub fn contains(&self, key: &K) -> bool {
        self.entries().get(key).is_some_and(|entry| entry.try_lock().is_ok_and(|value| value.is_some()))
    }

    pub fn count(&self) -> usize {
        self.entries().len()
    }

    /// Forgets all of a kind, if there are more than `most` of them.
    pub fn forget_excess(&self, most: usize, is_of_kind: impl Fn(&K) -> bool) {
        let mut entries = self.entries();
        if entries.keys().filter(|key| is_of_kind(key)).count() > most {
            entries.retain(|key, _| !is_of_kind(key));
        }
    }

    fn entries(&self) -> MutexGuard<'_, HashMap<K, Entry<V>>> {
        self.0.lock().expect("nothing panics while it holds the map")
    }
}
