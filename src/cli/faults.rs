//! `synclab faults`: the named faults, listed or tried.

use super::options::{DeviceOptions, Json, QueueSource};
use super::terminal::Outcome;
use crate::error::Result;
use crate::experiment::fault_table::FaultTable;
use crate::gpu::shaders::ShaderSource;
use crate::scene::faults::{FAULTS, Fault, Lesson};
use crate::sync::edit::Change;
use clap::Args;
use serde_json::json;
use strum::VariantArray;

/// The command line of `synclab faults`.
#[derive(Args)]
pub struct FaultsOptions {
    /// Run each fault, and print a table of which detectors saw it: the checker, Khronos validation, the frame tags
    #[arg(long = "try")]
    tries: bool,
    /// The GPU to try them on, by its index or a part of its name; by default the best one
    #[arg(long, value_name = "INDEX_OR_NAME", requires = "tries")]
    device: Option<String>,
    /// The queue families to try them on [default: native]
    #[arg(long, value_name = "QUEUES", requires = "tries")]
    queues: Option<QueueSource>,
    #[command(flatten)]
    json: Json,
}

/// Hazards are what was asked for here, so they are no failure.
pub fn run(options: &FaultsOptions) -> Result<Outcome> {
    if options.tries {
        let device = |validate| DeviceOptions { device: options.device.clone(), validate, queues: options.queues };
        let table = FaultTable::measure(|validate| device(validate).open_headless(ShaderSource::default()))?;
        options.json.print(&table, &table)?;
    } else {
        let entry = |fault: &Fault| format!("  {}\n      {}\n", fault.name, fault.about);
        let lesson = |lesson: &Lesson| format!("{lesson}\n{}", lesson.faults().map(entry).collect::<String>());
        let edits = format!("Edits of any dependency\n  {}", Change::forms().collect::<Vec<_>>().join("\n  "));
        let text: Vec<_> = Lesson::VARIANTS.iter().map(lesson).chain([edits]).collect();
        options.json.print(&json!({"faults": FAULTS}), text.join("\n"))?;
    }
    Ok(Outcome::Clean)
}
