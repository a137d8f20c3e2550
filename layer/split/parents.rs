//! Finds an instance's or a device's state from any of its dispatchable handles.

use crate::raw::dispatch_key;
use ash::vk::{self, Handle};
use std::sync::{Arc, PoisonError, RwLock};

/// Unlike the recording layer's registry, this reads each parent's key anew. Below the loader, where the test layer
/// runs, a device gets its key only after it has been made, and all instances share one: there the newest is found.
pub struct Parents<T>(RwLock<Vec<(u64, Arc<T>)>>);

impl<T> Parents<T> {
    pub const fn new() -> Self {
        Self(RwLock::new(Vec::new()))
    }

    pub fn insert(&self, parent: impl Handle, state: T) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).push((parent.as_raw(), Arc::new(state)));
    }

    pub unsafe fn get(&self, child: impl Handle) -> Option<Arc<T>> {
        let (key, all) = (dispatch_key(child), self.0.read().unwrap_or_else(PoisonError::into_inner));
        let found = all.iter().rfind(|(parent, _)| dispatch_key(vk::Device::from_raw(*parent)) == key);
        found.map(|(_, state)| state.clone())
    }

    /// Must come before the parent is destroyed.
    pub fn remove(&self, parent: impl Handle) -> Option<Arc<T>> {
        let (raw, mut all) = (parent.as_raw(), self.0.write().unwrap_or_else(PoisonError::into_inner));
        let index = all.iter().position(|(parent, _)| *parent == raw)?;
        Some(all.remove(index).1)
    }
}
