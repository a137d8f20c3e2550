//! Reading SPIR-V: what a shader needs of its pipeline, and what it does to memory.

pub mod accesses;
mod arithmetic;
mod effects;
mod execution;
pub mod interface;
mod module;
mod pointers;
mod resources;
mod sizes;
#[cfg(test)]
mod tests;
mod values;
