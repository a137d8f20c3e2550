//! The calls on queues, recorded as the application makes them. `split` then runs them on the driver's one queue.

pub mod families;
pub mod loss;
pub mod submit;
pub mod waits;
