//! Joins the panel to a running lab. It is the only code that knows both the panel and the engine.

mod answering;
mod editing;
mod host;
mod requests;
mod scenes;
#[cfg(test)]
mod tests;
mod worker;

#[cfg(test)]
pub use editing::{EditBench, Surroundings};
pub use host::PanelHost;
pub use requests::Requests;
