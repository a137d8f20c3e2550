//! Joins the panel to a running lab. It is the only code that knows both the panel and the engine.

mod ab_test;
mod editing;
mod host;
mod requests;

pub use host::PanelHost;
pub use requests::Requests;
