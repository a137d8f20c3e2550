//! The panel, driven by its labels.

mod answers;
mod controls;
mod editing;
mod support;
mod timeline;
mod views;
