//! Recognizes a stack that a thread has had before, in a hundredth of the time that unwinding takes.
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
