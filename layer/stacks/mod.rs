//! Tells where the program made a call.

mod cache;
mod table;

use crate::format::StackId;
use crate::process::Process;
use crate::system::{self, StackFrame};
use cache::StackCache;
use std::cell::RefCell;
use std::ptr;

const PROGRAM_FRAMES: usize = 12;

thread_local!(static CACHE: RefCell<StackCache> = RefCell::default());

/// The calling thread's stack, which has been written down by the time that this returns.
#[inline(never)]
pub fn current(process: &Process) -> StackId {
    let marker = 0_u8;
    let depth = ptr::from_ref(std::hint::black_box(&marker)).expose_provenance();
    // SAFETY: the cache is this thread's, and `depth` is where its stack now ends.
    let cached = CACHE.try_with(|cache| unsafe { cache.borrow_mut().find(process.id, depth) });
    cached.ok().flatten().unwrap_or_else(|| unwind(process, depth))
}

#[cold]
#[inline(never)]
fn unwind(process: &Process, depth: usize) -> StackId {
    let (mut frames, mut returns) = (Vec::<StackFrame>::new(), Vec::new());
    let layer = system::bias_at(current as *const () as usize);
    system::unwind(|frame| {
        frames.push(frame);
        if !returns.is_empty() || system::bias_at(frame.return_address) != layer {
            returns.push(frame.return_address);
        }
        returns.len() < PROGRAM_FRAMES
    });
    let id = table::intern(process, &returns);
    // The layer's own frames tell its hooks apart. Those below `depth` are gone by the next look.
    let slots = frames.iter().map(|frame| Some((frame.slot?, frame.return_address)));
    if let Some(mut slots) = slots.collect::<Option<Vec<_>>>() {
        slots.retain(|&(slot, _)| slot > depth);
        CACHE.try_with(|cache| cache.borrow_mut().insert(depth, &slots, id)).ok();
    }
    id
}
