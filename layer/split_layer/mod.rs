//! The second layer in this library, behind `--queues split`: it adds a compute-only family to a device that has none.
//!
//! Validation sees two queues only from above it, but the loader puts the layers that a program asks for below those
//! from the environment. So wherever the loader has put this one, it passes every call straight on from there, and adds
//! a link for itself at the bottom of the chain, where the work is done.

mod bottom;
mod top;

use crate::chain::Negotiation;
use ash::vk;

/// The manifest names this in place of `vkNegotiateLoaderLayerInterfaceVersion`.
#[unsafe(no_mangle)]
unsafe extern "system" fn synclab_negotiate_split(negotiation: *mut Negotiation) -> vk::Result {
    (*negotiation).answer(top::get_instance_proc_addr, top::get_device_proc_addr)
}
