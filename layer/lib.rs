//! The Vulkan layer that writes a program's calls into a recording. It judges nothing.
//!
//! `build/layer.rs` builds it for the command to embed. `calls` and `commands` hold the hooks, `loader` hands them out,
//! and `process` writes what they note. Only `timing` adds anything to the program's calls, and only if it is asked to.
//! The library holds a second layer, `split_layer`, which emulates a compute queue.
//!
//! # Safety
//!
//! Every `unsafe fn` here is a Vulkan entry point or reads the arguments of one. They share one contract, the valid
//! usage of that command: handles are live and externally synchronized, and pointers lead to as many valid elements as
//! their counts say. A pointer that Vulkan says is ignored may dangle, and is never read.
#![allow(unsafe_code, unsafe_op_in_unsafe_fn, reason = "the contract above covers every operation in an entry point")]

#[macro_use]
mod raw;
#[macro_use]
mod hook;

mod calls;
mod chain;
mod command_buffers;
mod commands;
mod convert;
mod device;
#[path = "../src/recording/format/mod.rs"]
#[allow(dead_code, reason = "some of the format is only for reading")]
mod format;
#[path = "../src/recording/frames.rs"]
mod frames;
mod loader;
mod newer;
mod opaque;
mod output;
mod process;
mod registry;
mod split;
mod split_layer;
mod stacks;
mod system;
#[cfg(test)]
mod tests;
mod timing;
mod tracked;
