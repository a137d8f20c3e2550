//! Vulkan's C conventions, for this layer and for the test layer: entry points, counted arrays and `pNext` chains.

use ash::vk;
use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{iter, ptr};

/// Defines a module's `hook`, which finds its entry points by name. The `PFN` type checks each signature.
macro_rules! hooks {
    ($($pfn:ident => $function:expr,)*) => {
        pub fn hook(name: &str) -> ash::vk::PFN_vkVoidFunction {
            $(if stringify!($pfn).strip_prefix("PFN_") == Some(name) {
                let function: ash::vk::$pfn = $function;
                // SAFETY: Vulkan hands out entry points untyped, and callers cast back to the type of this name.
                return unsafe { std::mem::transmute::<ash::vk::$pfn, ash::vk::PFN_vkVoidFunction>(function) };
            })*
            None
        }
    };
}

/// Vulkan allows any pointer with a count of zero, and null for an optional array.
pub unsafe fn slice<'a, T>(first: *const T, count: u32) -> &'a [T] {
    if count == 0 || first.is_null() { &[] } else { std::slice::from_raw_parts(first, count as usize) }
}

pub unsafe fn find_type<T>(chain: *const c_void, s_type: vk::StructureType) -> *mut T {
    let mut link = chain.cast::<vk::BaseOutStructure>().cast_mut();
    while !link.is_null() && (*link).s_type != s_type {
        link = (*link).p_next;
    }
    link.cast()
}

pub unsafe fn find<'a, T: vk::TaggedStructure>(chain: *const c_void) -> Option<&'a T> {
    find_type::<T>(chain, T::STRUCTURE_TYPE).as_ref()
}

/// Answers either call of an enumeration; `write` fills one of the caller's elements.
pub unsafe fn enumerate<T, Out>(
    items: &[T],
    count: *mut u32,
    out: *mut Out,
    write: impl Fn(&mut Out, &T),
) -> vk::Result {
    let available = items.len() as u32;
    *count = if out.is_null() { available } else { available.min(*count) };
    if !out.is_null() {
        iter::zip(std::slice::from_raw_parts_mut(out, *count as usize), items).for_each(|(out, item)| write(out, item));
    }
    if *count < available { vk::Result::INCOMPLETE } else { vk::Result::SUCCESS }
}

/// The outcome as an entry point returns it.
pub fn status(outcome: ash::prelude::VkResult<()>) -> vk::Result {
    outcome.err().unwrap_or(vk::Result::SUCCESS)
}

/// The loader's dispatch table, which an object shares with its children.
pub unsafe fn dispatch_key(handle: impl vk::Handle) -> usize {
    *(handle.as_raw() as *const usize)
}

/// A core function for one of ash's tables. A program for an older Vulkan has it under its extension's name.
pub fn load_promoted(name: &CStr, get: impl Fn(*const c_char) -> vk::PFN_vkVoidFunction) -> *const c_void {
    let of_extension = || get(CString::new([name.to_bytes(), b"KHR"].concat()).ok()?.as_ptr());
    get(name.as_ptr()).or_else(of_extension).map_or(ptr::null(), |function| function as *const c_void)
}

/// A panic must not spread to the program's other threads. It stops a recording, so nothing half done is written.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
