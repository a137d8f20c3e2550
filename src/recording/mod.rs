//! Recording another program, and judging what it did.

pub mod file;
pub mod format;
pub mod frames;
pub mod library;
pub mod texels;
