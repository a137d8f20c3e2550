//! How a device's function is intercepted. Each macro takes its `PFN` type and its other spellings, and then a closure.

use std::sync::atomic::AtomicUsize;

/// An entry point without its type, as Vulkan hands it out.
pub type Function = unsafe extern "system" fn();

/// One intercepted function. Each spelling has an entry point of its own, which calls the same spelling below.
pub struct Hook {
    /// The first has `PFN_` ahead of it.
    pub spellings: &'static [&'static str],
    pub entries: [Function; 3],
    /// Where its spellings begin in each device's table of the next layer's functions.
    pub first_slot: AtomicUsize,
}

/// The closure gets the device, a closure that calls the next layer, and the arguments.
macro_rules! around {
    ($pfn:ident $(| $alias:ident)*,
     |$device:ident, $next:ident, $first:ident: $dispatchable:ty $(, $name:ident: $type:ty)* $(,)?|
     -> $result:ty $body:block
    ) => {{
        use $crate::hook::{Function, Hook};
        type Typed = $crate::newer::$pfn;
        #[allow(clippy::too_many_arguments, reason = "they are Vulkan's")]
        unsafe extern "system" fn entry<const SPELLING: usize>($first: $dispatchable $(, $name: $type)*) -> $result {
            let $device = $crate::device::Device::of($first);
            let below = std::mem::transmute::<Option<Function>, Typed>($device.next(&HOOK, SPELLING));
            let $next = || below($first $(, $name)*);
            $body
        }
        const SPELLINGS: &[&str] = &[stringify!($pfn) $(, stringify!($alias))*];
        // The entries that are not needed repeat another, so that they are not compiled.
        const ENTRIES: [Typed; 3] = [entry::<0>, entry::<{ 1 % SPELLINGS.len() }>, entry::<{ 2 % SPELLINGS.len() }>];
        static HOOK: Hook = Hook {
            spellings: SPELLINGS,
            // SAFETY: Vulkan hands out entry points untyped, and callers cast back to the type of this name.
            entries: unsafe { std::mem::transmute::<[Typed; 3], [Function; 3]>(ENTRIES) },
            first_slot: std::sync::atomic::AtomicUsize::new(0),
        };
        &HOOK
    }};
}

/// Notes a call before the driver gets it. The first argument is the function's result type.
macro_rules! before {
    ($result:ty, $($spelling:ident)|+, |$device:ident $(, $name:ident: $type:ty)* $(,)?| $body:expr) => {
        around!($($spelling)|+, |$device, next $(, $name: $type)*| -> $result {
            $device.process.note(|| $body);
            next()
        })
    };
}

/// Notes a call on a `VkDevice` once it has returned `VK_SUCCESS`.
macro_rules! succeeded {
    ($($spelling:ident)|+, |$device:ident $(, $name:ident: $type:ty)* $(,)?| $body:expr) => {
        around!($($spelling)|+, |$device, next, raw: ash::vk::Device $(, $name: $type)*| -> ash::vk::Result {
            let result = next();
            if result == ash::vk::Result::SUCCESS {
                $device.process.note(|| $body);
            }
            result
        })
    };
}

/// Notes a `vkDestroy*` or `vkFreeMemory`.
macro_rules! destroy {
    ($($spelling:ident)|+, $type:ty) => {
        before!((), $($spelling)|+, |device,
                                      _raw: ash::vk::Device,
                                      handle: $type,
                                      _allocator: $crate::convert::Allocator| {
            device.destroy(handle)
        })
    };
}

/// Notes a `vkCmd*`. The closure gets the command buffer's `Calls`, and the other arguments.
macro_rules! command {
    ($($spelling:ident)|+, |$calls:ident $(, $name:ident: $type:ty)* $(,)?| $body:expr) => {
        before!((), $($spelling)|+, |device, command_buffer: ash::vk::CommandBuffer $(, $name: $type)*| {
            let $calls = device.calls(command_buffer);
            $body
        })
    };
}
