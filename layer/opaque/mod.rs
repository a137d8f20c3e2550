//! Notices the commands that may touch memory and have no hook, even those that are newer than the layer.

mod harmless;
#[cfg(all(target_arch = "x86_64", any(target_os = "linux", windows)))]
mod thunks;

use crate::device::Device;
use crate::format::Record;
use crate::hook::Function;

#[cfg(all(target_arch = "x86_64", any(target_os = "linux", windows)))]
use thunks::thunk;

#[cfg(not(all(target_arch = "x86_64", any(target_os = "linux", windows))))]
fn thunk(_device: &Device, _name: &str, _next: Function) -> Option<Function> {
    None
}

/// What to hand out for a function that has no hook.
pub fn watch(device: &Device, name: &str, next: Function) -> Function {
    if name.strip_prefix("vkCmd").is_none_or(harmless::is_harmless) {
        return next;
    }
    thunk(device, name, next).unwrap_or_else(|| {
        device.write(Record::Unwatched { function: name.into() });
        next
    })
}
