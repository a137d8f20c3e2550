//! The panel, driven by its labels.

mod controls;
mod editing;
mod support;
mod views;
