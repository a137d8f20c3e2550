//! Ties an object to the one executor whose frames use it, so that this executor's waits cover every use.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

/// Tells one executor from all others.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct ExecutorId(u64);

/// The executor that an object belongs to, once one has used it.
#[derive(Default)]
pub(super) struct Claim(OnceLock<ExecutorId>);

impl ExecutorId {
    pub fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Claim {
    /// # Panics
    /// If another executor has claimed the object.
    pub fn assert_for(&self, executor: ExecutorId) {
        assert!(*self.0.get_or_init(|| executor) == executor, "another executor's frames use this");
    }
}
