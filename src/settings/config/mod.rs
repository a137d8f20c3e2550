//! Config files and the embedded presets: settings as top-level keys, and a `[[pass]]` table for each pass of their own.

mod read;
mod request;
mod save;
#[cfg(test)]
mod tests;
mod write;

pub use request::{Config, preset_names};
pub use save::ConfigSaver;
