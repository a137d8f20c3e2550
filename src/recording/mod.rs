//! Recording another program, and judging what it did.

pub mod accepted;
mod advice;
mod allocations;
pub mod call_sites;
mod coverage;
mod decode;
pub mod file;
mod findings;
pub mod format;
pub mod frames;
mod function_names;
mod ids;
pub mod judge;
pub mod launch;
pub mod library;
pub mod report;
mod survey;
mod symbols;
pub mod timing;
pub mod twin;
