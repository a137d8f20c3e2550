//! Vulkan's C conventions, for this layer and for the test layer: entry points, counted arrays and `pNext` chains.

use ash::vk;
use std::ffi::c_void;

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
