//! Reading SPIR-V: what a shader needs of its pipeline, and what it does to memory.

pub mod accesses;
mod arithmetic;
mod effects;
mod entry_points;
pub mod interface;
mod live_code;
mod locals;
mod module;
mod pointers;
mod resources;
mod sizes;
#[cfg(test)]
mod tests;
mod values;
