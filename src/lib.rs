//! A Vulkan synchronization lab: which strategy is faster on your GPU, why, and whether it is correct.
//!
//! The product is the `synclab` command, and its interface is the command line and the JSON that it prints. This
//! library only lets another program run it.

mod answers;
mod cli;
mod engine;
mod error;
mod experiment;
mod file_kind;
mod files;
mod gpu;
mod inspection;
mod interrupt;
mod measure;
mod panel_host;
mod recording;
mod scene;
mod settings;
mod shader;
mod spelling;
mod sync;
mod texels;
mod ui;

pub use cli::run;
