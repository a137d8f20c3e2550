//! The unwinder and the module loader of Windows.

use super::types::{LoadedModule, StackFrame};
use std::ffi::OsString;
use std::os::windows::ffi::OsStringExt;
use std::ptr;

const PIN: u32 = 1;
const UNCHANGED_REFCOUNT: u32 = 2;
const FROM_ADDRESS: u32 = 4;

#[link(name = "kernel32")]
unsafe extern "system" {
    fn RtlCaptureStackBackTrace(skip: u32, count: u32, addresses: *mut usize, hash: *mut u32) -> u16;
    fn GetModuleHandleExW(flags: u32, address: usize, module: *mut usize) -> i32;
    fn GetModuleFileNameW(module: usize, name: *mut u16, size: u32) -> u32;
}

/// Windows has no `fork`, but its loader would unload the layer with the last instance.
pub fn stay_loaded_and_watch_forks(in_child: extern "C" fn()) {
    // SAFETY: the address only names this library.
    unsafe { GetModuleHandleExW(PIN | FROM_ADDRESS, in_child as usize, &mut 0) };
}

/// Gives `each` the frames of this thread, innermost first, until it returns false.
pub fn unwind(each: impl FnMut(StackFrame) -> bool) {
    let mut addresses = [0; 32];
    // SAFETY: there is room for that many addresses.
    let count = unsafe { RtlCaptureStackBackTrace(0, 32, addresses.as_mut_ptr(), ptr::null_mut()) };
    // A stack may end in zeros, which the loader would take for the executable.
    let returns = addresses[..count.into()].iter().take_while(|&&address| address != 0);
    returns.map(|&return_address| StackFrame { return_address, slot: None }).all(each);
}

/// Addresses count from the module's base, which is also its handle.
pub fn bias_at(address: usize) -> Option<usize> {
    let mut module = 0;
    // SAFETY: the address is only looked up.
    (unsafe { GetModuleHandleExW(UNCHANGED_REFCOUNT | FROM_ADDRESS, address, &mut module) } != 0).then_some(module)
}

pub fn module_at(address: usize) -> Option<LoadedModule> {
    let (bias, mut name) = (bias_at(address)?, vec![0; 1 << 15]);
    // SAFETY: the name has the room that is stated.
    let length = unsafe { GetModuleFileNameW(bias, name.as_mut_ptr(), name.len() as u32) };
    Some(LoadedModule { path: OsString::from_wide(&name[..length as usize]).into(), bias })
}
