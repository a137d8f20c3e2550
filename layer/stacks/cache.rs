//! Recognizes a stack that a thread has had before, without unwinding it.
//!
//! A return address names a function, and so the size of its frame, and so the slot that holds the next return address.
//! The stacks that have been seen form a tree, which is followed by reading those slots, innermost first.

use crate::format::StackId;
use rustc_hash::FxHashMap;
use std::ptr;

/// The tree starts again at this size, which recursion could pass.
const MOST_NODES: usize = 1 << 16;
const ROOT: u32 = 0;

/// One thread's stacks.
#[derive(Default)]
pub struct StackCache {
    process: u64,
    nodes: Vec<Node>,
    /// From a node and what its slot holds, to the next node. From the root, the way is the stack's depth.
    edges: FxHashMap<(u32, usize), u32>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    /// 0 at the end of a stack.
    slot: usize,
    id: StackId,
    /// The edge that was taken last, which saves looking it up.
    last: (usize, u32),
}

impl StackCache {
    /// `depth` must be the end of the calling thread's stack. A slot is read only if all the inner ones have matched,
    /// so it lies in a live frame.
    #[inline(always)]
    pub unsafe fn find(&mut self, process: u64, depth: usize) -> Option<StackId> {
        if self.process != process {
            *self = Self { process, ..Self::default() };
        }
        let (mut at, mut value) = (ROOT, depth);
        loop {
            let node = self.nodes.get_mut(at as usize)?;
            if at != ROOT {
                if node.slot == 0 {
                    return Some(node.id);
                }
                value = ptr::with_exposed_provenance::<usize>(node.slot).read_volatile();
            }
            if node.last.0 != value {
                node.last = (value, *self.edges.get(&(at, value))?);
            }
            at = node.last.1;
        }
    }

    /// Each of `slots` is an address on the stack, and the return address in it.
    pub fn insert(&mut self, depth: usize, slots: &[(usize, usize)], id: StackId) {
        if !(1..MOST_NODES).contains(&self.nodes.len()) {
            self.nodes = vec![Node::default()];
            self.edges.clear();
        }
        let (mut at, mut value) = (ROOT, depth);
        for &(slot, return_address) in slots.iter().chain(&[(0, 0)]) {
            // A function that calls `alloca` may have another size than before.
            let known = self.edges.get(&(at, value)).copied().filter(|&next| self.nodes[next as usize].slot == slot);
            let next = known.unwrap_or_else(|| {
                self.nodes.push(Node { slot, ..Node::default() });
                self.nodes.len() as u32 - 1
            });
            self.edges.insert((at, value), next);
            self.nodes[at as usize].last = (value, next);
            (at, value) = (next, return_address);
        }
        self.nodes[at as usize].id = id;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::Cell;

    #[test]
    fn two_callers_of_one_wrapper_keep_their_own_stacks() {
        const WRAPPER: usize = 100;
        let (stack, mut cache) = ([Cell::new(WRAPPER), Cell::new(0)], StackCache::default());
        let [inner, outer] = stack.each_ref().map(|slot| slot.as_ptr().expose_provenance());
        let find = |cache: &mut StackCache, process, caller| {
            stack[1].set(caller);
            // SAFETY: the only slots are those of `stack`.
            unsafe { cache.find(process, 8) }
        };
        for (caller, id) in [(201, 1), (202, 2)] {
            assert_eq!(find(&mut cache, 1, caller), None);
            cache.insert(8, &[(inner, WRAPPER), (outer, caller)], id);
        }
        let found = [201, 202, 202, 203, 201].map(|caller| find(&mut cache, 1, caller));
        assert_eq!(found, [Some(1), Some(2), Some(2), None, Some(1)]);
        assert_eq!(find(&mut cache, 2, 201), None, "the child of a fork numbers its stacks anew");
    }
}
