//! Recording another program, and judging what it did.

pub mod accepted;
pub mod call_sites;
pub mod file;
pub mod format;
pub mod frames;
mod function_names;
pub mod launch;
pub mod library;
pub mod report;
mod symbols;
pub mod texels;
