//! Vulkan's C conventions: those that the recording layer needs too, and edits of `pNext` chains.

#[macro_use]
#[path = "../../../layer/raw.rs"]
mod shared;

use std::{ffi::c_void, ptr};

use ash::vk;

pub use shared::*;

pub unsafe fn find_mut<'a, T: vk::TaggedStructure>(chain: *mut c_void) -> Option<&'a mut T> {
    find_type::<T>(chain, T::STRUCTURE_TYPE).as_mut()
}

/// Runs `call` with the structures of some types unlinked from the chain of `head`, then links them in again.
pub unsafe fn without<Head, R>(head: &mut Head, types: &[vk::StructureType], call: impl FnOnce(&mut Head) -> R) -> R {
    let head = ptr::from_mut(head);
    let mut link = head.cast::<vk::BaseOutStructure>();
    let mut cuts = Vec::new();
    while !(*link).p_next.is_null() {
        let next = (*link).p_next;
        if types.contains(&(*next).s_type) {
            cuts.push((link, next));
            (*link).p_next = (*next).p_next;
        } else {
            link = next;
        }
    }
    let result = call(&mut *head);
    cuts.into_iter().rev().for_each(|(link, next)| (*link).p_next = next);
    result
}
