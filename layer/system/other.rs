//! A system whose stacks the layer cannot read. Its recordings have no call sites.

use super::types::{LoadedModule, StackFrame};

pub fn stay_loaded_and_watch_forks(_in_child: extern "C" fn()) {}

pub fn unwind(_each: impl FnMut(StackFrame) -> bool) {}

pub fn bias_at(_address: usize) -> Option<usize> {
    None
}

pub fn module_at(_address: usize) -> Option<LoadedModule> {
    None
}
