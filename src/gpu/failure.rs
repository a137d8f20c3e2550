//! Turns Vulkan's result codes into errors that say what was going on.

use crate::error::{Error, Result};
use ash::{prelude::VkResult, vk};
use std::fmt::Display;

/// Turns a Vulkan result into an error that says what was being done.
pub(super) trait During<T> {
    fn during(self, activity: impl Display) -> Result<T>;
}

impl<T> During<T> for VkResult<T> {
    fn during(self, activity: impl Display) -> Result<T> {
        self.map_err(|code| explain(code, activity))
    }
}

pub(super) fn explain(code: vk::Result, activity: impl Display) -> Error {
    match code {
        vk::Result::ERROR_OUT_OF_HOST_MEMORY | vk::Result::ERROR_OUT_OF_DEVICE_MEMORY => {
            Error::OutOfMemory(activity.to_string())
        }
        vk::Result::ERROR_DEVICE_LOST => Error::Machine(format!("the device was lost while {activity}")),
        _ => Error::Machine(format!("Vulkan failed with {code:?} while {activity}")),
    }
}
