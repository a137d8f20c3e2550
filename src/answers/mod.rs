//! What the window answers to a click: the change in the calls, a verdict, and why.
//!
//! The `log` notices each `switchover`, reads its `calls` off the plans, and hands out an `errand` to measure it. The
//! result becomes a `reply`, with `reasons` where nothing changed and one of the `scenes` in which something can. Only
//! an errand needs a GPU.

mod calls;
mod errand;
mod frame_times;
mod inquiry;
mod log;
mod reasons;
mod reply;
mod scenes;
mod switchover;

pub use calls::{CallChange, DiffSign};
pub use errand::{Errand, ErrandResult};
pub use frame_times::{FrameTimes, POINTS_PLOTTED};
pub use inquiry::{Ask, Inquiry, InquiryId, Standing};
pub use log::{AnswerLog, LabMoment};
pub use reply::{NextStep, Reply, Tone};
pub use scenes::{SHOWCASES, SceneRequest};
