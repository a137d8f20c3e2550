//! Turns a recorded device's calls into plans, batch by batch, and has the checker follow them.
//!
//! - `objects` keeps what is alive, in `resources`, `views`, `descriptors`, `pipelines`, `swapchains`, `signals` and
//!   `queues`.
//! - `command_buffers` plays a submit's calls into a `batch`. `bindings`, `draws`, `renderings`, `transfers`,
//!   `structures` and `barriers` say what each kind of call must and may touch.
//! - `device` takes every record, and runs the queues into the `model`.

mod barriers;
mod batch;
mod bindings;
mod command_buffers;
mod descriptors;
mod device;
mod draws;
mod frame_draft;
mod idle_reads;
mod model;
mod objects;
mod pipelines;
mod queues;
mod renderings;
mod resources;
mod shapes;
mod signals;
mod structures;
mod swapchains;
mod transfers;
mod views;

pub use device::DeviceDecoder;
pub use frame_draft::FrameDraft;
