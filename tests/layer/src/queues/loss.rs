//! A device that is lost.

use std::sync::atomic::{AtomicBool, Ordering};

use ash::vk;

use crate::driver;

static IS_LOST: AtomicBool = AtomicBool::new(false);

/// A new device is not lost.
pub fn forget() {
    IS_LOST.store(false, Ordering::Relaxed);
}

/// The application may now destroy anything, so the driver must really have stopped.
pub unsafe fn lose_device() -> vk::Result {
    IS_LOST.store(true, Ordering::Relaxed);
    driver::device().device_wait_idle().err().unwrap_or(vk::Result::ERROR_DEVICE_LOST)
}

pub fn unless_lost(call: impl FnOnce() -> vk::Result) -> vk::Result {
    if IS_LOST.load(Ordering::Relaxed) { vk::Result::ERROR_DEVICE_LOST } else { call() }
}
