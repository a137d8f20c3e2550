//! The Plan: one frame's submits, semaphores, barriers and events, as plain data.
//!
//! Everything in it is relative to its own frame, so a steady state is the same plan again and again. Its parts refer
//! to each other by typed ids. Names are only labels, and need not be unique.

mod command;
mod frame;
mod ids;
mod keys;
pub mod limits;
mod partners;
mod reason;
mod rendering;
mod resource;
mod site;
mod submit;

pub use command::{Barrier, Command, Event, ExternalDependencies, Pass, Reach, Transfer, Use};
pub use frame::Plan;
pub use ids::{AllocationId, EventId, FenceId, Name, QueueId, ResourceId, SemaphoreId};
pub use keys::{DependencyKey, Key, Label, PassKey, PassLabel, ResourceKey, ResourceLabel};
pub use partners::SignalIndex;
pub use reason::{Hazard, Reason};
pub use rendering::{Attachment, LoadOp, Rendering, StoreOp, SubpassDependency};
pub use resource::{MemoryBinding, Range, Rect, Region, Resource, ResourceKind, Sharing};
pub use site::{Item, Site};
pub use submit::{HostWait, Queue, QueueKind, Queues, Semaphore, SemaphoreKind, Signal, Submit, Wait};
