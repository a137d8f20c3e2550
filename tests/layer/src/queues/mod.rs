//! Two queues over the driver's one.

pub mod families;
pub mod funnel;
pub mod submit;
pub mod waits;
