//! Small Vulkan programs for `synclab record` to judge. See docs/testing.md.
//!
//! Each has a right form, and a wrong one with a single mistake or waste in its synchronization. The table at the top
//! of each file in `cases` says what the report must hold. It comes from the specification and the rules in
//! docs/recording.md: change it for their sake, and never to suit what synclab prints.
//!
//! # Safety
//!
//! Every `unsafe fn` here calls Vulkan, and they share one contract: the valid usage of those commands. The tests hold
//! both forms of each program to it, under Khronos validation. A wrong form races only on data that steers nothing.
#![allow(unsafe_op_in_unsafe_fn, reason = "the contract above covers every Vulkan call")]

/// The `Program` that runs this function, and has its name.
macro_rules! program {
    ($function:ident) => {
        $crate::Program::new(stringify!($function), $function)
    };
}

mod cases;
mod expectation;
mod program;
mod toolkit;

pub use cases::all;
pub use expectation::{Expectation, List};
pub use program::{Machine, Program};
