//! Reading SPIR-V: what a shader needs of its pipeline, and what it does to memory.

pub mod accesses;
pub mod interface;
