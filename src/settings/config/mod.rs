//! Config files and the embedded presets: settings as top-level keys, and tables for their own passes and resources.

mod from_result;
mod read;
mod request;
mod save;
mod tables;
#[cfg(test)]
mod tests;
mod write;

pub use request::{Config, preset_names};
pub use save::ConfigSaver;
pub use write::{to_toml, to_toml_with_edits};
