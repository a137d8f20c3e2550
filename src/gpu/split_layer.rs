//! Puts the layer that emulates a compute queue where the Vulkan loader finds it, while an instance is made.

use crate::error::Result;
use crate::recording::format::LATE_VARIABLE;
use crate::recording::launch::UnpackedLayer;
use std::env;
use std::ffi::OsString;

/// Calls `create` with the layer on offer, and returns its files too if they must outlive the instance.
///
/// The loader learns of a layer only from the environment, so this changes the process's, and then puts it back.
///
/// # Safety
/// No other thread may read the environment meanwhile, except through `std::env`.
pub(super) unsafe fn while_offered<T>(create: impl FnOnce() -> Result<T>) -> Result<(T, Option<UnpackedLayer>)> {
    let layer = UnpackedLayer::new()?;
    let exchange = |(name, value): (&'static str, Option<OsString>)| {
        let before = env::var_os(name);
        // SAFETY: the caller's promise.
        unsafe { value.map_or_else(|| env::remove_var(name), |value| env::set_var(name, value)) };
        (name, before)
    };
    let ours = layer.search_variables().into_iter().chain([(LATE_VARIABLE, "1".into())]);
    let theirs: Vec<_> = ours.map(|(name, value)| exchange((name, Some(value)))).collect();
    let created = create();
    theirs.into_iter().map(exchange).for_each(drop);
    // Linux keeps a loaded library whose file has gone, so there not even a crash leaves anything behind.
    Ok((created?, (!cfg!(target_os = "linux")).then_some(layer)))
}
