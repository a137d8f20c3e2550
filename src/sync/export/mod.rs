//! A plan's barrier calls, events and subpass dependencies, as code to paste.
//!
//! The code expects a command buffer `cmd`, a `device` in Rust, and a handle for each resource and event that it names.

mod cpp;
mod rust;
mod snippet;
#[cfg(test)]
mod tests;

use super::plan::{Command, Plan};
use snippet::Snippet;

/// C++20, against `vulkan/vulkan.h`.
pub fn cpp(plan: &Plan, command: &Command) -> String {
    cpp::print(&Snippet::new(plan, command))
}

/// Rust, against `ash::vk`.
pub fn ash(plan: &Plan, command: &Command) -> String {
    rust::print(&Snippet::new(plan, command))
}
