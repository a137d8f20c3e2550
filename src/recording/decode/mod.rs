//! Turns a recorded device's calls into plans, batch by batch, and has the checker follow them.
//!
//! - `resources`, `views`, `descriptors`, `pipelines`, `swapchains` and `signals` keep the objects that are alive.
//! - `command_buffers` plays a submit's calls into a `batch`. `bindings`, `draws`, `renderings`, `transfers`,
//!   `structures` and `barriers` say what each kind of call must and may touch.
//! - `device` takes every record, and runs the queues.

mod barriers;
mod batch;
mod bindings;
mod command_buffers;
mod descriptors;
mod device;
mod draws;
mod model;
mod pipelines;
mod renderings;
mod resources;
mod shapes;
mod signals;
mod structures;
mod swapchains;
mod transfers;
mod views;

pub use device::DeviceDecoder;
