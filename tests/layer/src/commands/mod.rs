//! What each command buffer holds, kept for the line of the submit that runs it.

/// An entry point that logs a command and passes it on unchanged. The braces hold its fields, as for `json!`.
macro_rules! logged {
    ($table:ident.$function:ident($($argument:ident: $type:ty),*) as $name:literal $fields:tt) => {{
        unsafe extern "system" fn command(buffer: vk::CommandBuffer, $($argument: $type),*) {
            super::log(buffer, $name, || serde_json::json!($fields));
            (crate::driver::device().$table().$function)(buffer, $($argument),*);
        }
        command
    }};
}

pub mod attachments;
pub mod barriers;
mod dependency;
pub mod rendering;
pub mod work;

use std::{collections::BTreeMap, sync::Mutex};

use ash::vk;
use serde_json::{Value, json};

use crate::record;

static COMMANDS: Mutex<BTreeMap<vk::CommandBuffer, Vec<Value>>> = Mutex::new(BTreeMap::new());

fn log(buffer: vk::CommandBuffer, name: &str, fields: impl FnOnce() -> Value) {
    if record::enabled() {
        let command = record::merge(json!({"cmd": name}), fields());
        COMMANDS.lock().unwrap().entry(buffer).or_default().push(command);
    }
}

fn clear(buffer: vk::CommandBuffer) {
    COMMANDS.lock().unwrap().remove(&buffer);
}

pub fn recorded(buffers: &[vk::CommandBuffer]) -> Value {
    let commands = COMMANDS.lock().unwrap();
    buffers.iter().filter_map(|buffer| commands.get(buffer)).flatten().cloned().collect()
}

fn subresources(range: &vk::ImageSubresourceRange) -> Value {
    json!({
        "aspect": range.aspect_mask.as_raw(), "base_mip": range.base_mip_level, "mips": range.level_count,
        "base_layer": range.base_array_layer, "layers": range.layer_count,
    })
}
