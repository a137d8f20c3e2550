//! Plan files: a frame's synchronization in TOML, as docs/plan-files.md describes it.
//!
//! `schema` is the format, as serde types. `read` and `write` convert between those and a Plan, and `layout` prints them.

mod layout;
mod names;
mod read;
mod schema;
#[cfg(test)]
mod tests;
mod values;
mod write;

pub use layout::{command_keys, inline_table, recorded_to_json, to_json, to_toml};
pub use names::Spelled;
pub use read::{Lines, PlanFile, admit_size, read};
pub use write::Writer;
