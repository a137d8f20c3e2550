//! Keeps each command buffer's encoded calls until it ends.

use crate::format::{CommandCall, RawHandle};
use crate::output::encode;
use crate::raw::lock;
use crate::timing::PassMarker;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::{Cell, UnsafeCell};
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// Counts the times that command buffers were freed, after which their handles may mean others. A program orders a free
/// before any use of a handle that comes of it, so a relaxed load sees the new count.
static FREES: AtomicU64 = AtomicU64::new(0);

/// A handle, [`FREES`] at the time, and the calls.
type LookUp = (RawHandle, u64, *const EncodedCalls);

thread_local! {
    /// The command buffers that this thread has used last.
    static RECENT: [Cell<LookUp>; 16] = const { [const { Cell::new((0, 0, ptr::null())) }; 16] };
}

/// One command buffer's calls. It has cache lines to itself, since its neighbours are other threads'.
#[derive(Default)]
#[repr(align(128))]
pub struct EncodedCalls(UnsafeCell<Vec<u8>>, UnsafeCell<PassMarker>);

// SAFETY: Vulkan lets only one thread at a time use a command buffer.
unsafe impl Sync for EncodedCalls {}

impl EncodedCalls {
    #[inline(always)]
    pub unsafe fn push(&self, call: &CommandCall) {
        encode(call, &mut *self.0.get());
    }

    pub unsafe fn bytes(&self) -> &[u8] {
        &*self.0.get()
    }

    /// Several threads may read it, while the command buffer is not being recorded.
    pub fn marker(&self) -> *mut PassMarker {
        self.1.get()
    }

    pub unsafe fn clear(&self) {
        (*self.0.get()).clear();
    }
}

/// A device's command buffers.
#[derive(Default)]
pub struct CommandBuffers {
    calls: Mutex<FxHashMap<RawHandle, Arc<EncodedCalls>>>,
    pools: Mutex<FxHashMap<RawHandle, FxHashSet<RawHandle>>>,
}

impl CommandBuffers {
    /// The command buffer must not be freed while the result is in use.
    #[inline(always)]
    pub unsafe fn calls(&self, handle: RawHandle) -> &EncodedCalls {
        let frees = FREES.load(Relaxed);
        &*RECENT.with(|recent| {
            let place = &recent[(handle.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 60) as usize];
            if (place.get().0, place.get().1) != (handle, frees) {
                place.set((handle, frees, self.look_up(handle)));
            }
            place.get().2
        })
    }

    #[cold]
    fn look_up(&self, handle: RawHandle) -> *const EncodedCalls {
        Arc::as_ptr(lock(&self.calls).entry(handle).or_default())
    }

    pub fn allocate(&self, pool: RawHandle, handles: &[RawHandle]) {
        lock(&self.pools).entry(pool).or_default().extend(handles);
    }

    pub fn free(&self, pool: RawHandle, handle: RawHandle) {
        lock(&self.pools).entry(pool).or_default().remove(&handle);
        self.forget(handle);
    }

    pub fn destroy_pool(&self, pool: RawHandle) {
        let handles = lock(&self.pools).remove(&pool);
        handles.into_iter().flatten().for_each(|handle| self.forget(handle));
    }

    fn forget(&self, handle: RawHandle) {
        FREES.fetch_add(1, Relaxed);
        lock(&self.calls).remove(&handle);
    }
}

impl Drop for CommandBuffers {
    fn drop(&mut self) {
        FREES.fetch_add(1, Relaxed);
    }
}
