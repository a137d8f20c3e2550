//! Plans, findings, fixes and advice in words. Nothing else words them, so the terminal, the panel and JSON agree.

mod amendments;
mod calls;
mod chains;
mod findings;
mod plan;
mod violations;

pub use calls::{CallWording, sides_in_words, some_names, stream_advice};
pub use findings::{WordedAdvice, WordedFinding, Wording};
