//! Finds an instance's or a device's state from any of its dispatchable handles.

use crate::raw::dispatch_key;
use ash::vk::Handle;
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

/// A list that takes no lock, since every call reads it, and a lock could be held at a `fork`. Its links are reused,
/// and never freed.
pub struct Registry<T> {
    first: AtomicPtr<Link<T>>,
}

struct Link<T> {
    /// 0 while the link is free.
    key: AtomicUsize,
    value: AtomicPtr<T>,
    next: *const Link<T>,
}

impl<T: Send + Sync + 'static> Registry<T> {
    pub const fn new() -> Self {
        Self { first: AtomicPtr::new(ptr::null_mut()) }
    }

    unsafe fn links(&self) -> impl Iterator<Item = &'static Link<T>> {
        std::iter::successors(self.first.load(Acquire).as_ref(), |link| link.next.as_ref())
    }

    pub unsafe fn insert(&self, handle: impl Handle, value: T) {
        let (key, value) = (dispatch_key(handle), Box::into_raw(Box::new(value)));
        if let Some(link) = self.links().find(|link| link.key.compare_exchange(0, key, AcqRel, Relaxed).is_ok()) {
            return link.value.store(value, Release);
        }
        let link = Box::into_raw(Box::new(Link { key: key.into(), value: value.into(), next: ptr::null() }));
        self.first.update(AcqRel, Acquire, |first| {
            (*link).next = first;
            link
        });
    }

    /// The state lives until the program destroys the object, which it may not do during another call on it.
    pub unsafe fn get<'a>(&self, handle: impl Handle) -> Option<&'a T> {
        let key = dispatch_key(handle);
        self.links().find(|link| link.key.load(Acquire) == key)?.value.load(Acquire).as_ref()
    }

    pub unsafe fn remove(&self, handle: impl Handle) -> Option<Box<T>> {
        let key = dispatch_key(handle);
        let link = self.links().find(|link| link.key.load(Acquire) == key)?;
        let value = Box::from_raw(link.value.swap(ptr::null_mut(), AcqRel));
        link.key.store(0, Release);
        Some(value)
    }
}
