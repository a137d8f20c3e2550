//! The unwinder and the dynamic linker of Linux.

use super::types::{LoadedModule, StackFrame};
use crate::raw::slice;
use std::ffi::{CStr, OsStr, OsString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::{env, ptr};

/// The start of a `dl_phdr_info`.
#[repr(C)]
struct SharedObject {
    bias: usize,
    name: *const c_char,
    segments: *const Segment,
    segment_count: u16,
}

/// An `Elf32_Phdr` or an `Elf64_Phdr`.
#[repr(C)]
struct Segment {
    kind: u32,
    #[cfg(target_pointer_width = "64")]
    flags: u32,
    offset: usize,
    address: usize,
    physical_address: usize,
    file_size: usize,
    memory_size: usize,
    #[cfg(target_pointer_width = "32")]
    flags: u32,
    alignment: usize,
}

const PT_LOAD: u32 = 1;

type Visitor<'a> = &'a mut dyn FnMut(*mut c_void) -> bool;

unsafe extern "C" {
    fn _Unwind_Backtrace(each: unsafe extern "C" fn(*mut c_void, *mut c_void) -> c_int, data: *mut c_void) -> c_int;
    fn _Unwind_GetIP(context: *mut c_void) -> usize;
    fn _Unwind_GetCFA(context: *mut c_void) -> usize;
    fn dl_iterate_phdr(
        each: unsafe extern "C" fn(*mut c_void, usize, *mut c_void) -> c_int,
        data: *mut c_void,
    ) -> c_int;
    fn pthread_atfork(
        prepare: Option<extern "C" fn()>,
        parent: Option<extern "C" fn()>,
        child: extern "C" fn(),
    ) -> c_int;
}

/// Returns zero to go on.
unsafe extern "C" fn visit(item: *mut c_void, visitor: *mut c_void) -> c_int {
    c_int::from(!(*visitor.cast::<Visitor>())(item))
}

unsafe extern "C" fn visit_object(object: *mut c_void, _size: usize, visitor: *mut c_void) -> c_int {
    visit(object, visitor)
}

/// The library is linked with `-z nodelete`, so only forks are left to see to.
pub fn stay_loaded_and_watch_forks(in_child: extern "C" fn()) {
    // SAFETY: the handler stays loaded.
    unsafe { pthread_atfork(None, None, in_child) };
}

/// Gives `each` the frames of this thread, innermost first, until it returns false.
pub fn unwind(mut each: impl FnMut(StackFrame) -> bool) {
    // SAFETY: the context is the unwinder's. On x86 a call pushes its return address just below the frame's address.
    let mut visitor: Visitor = &mut |context| unsafe {
        let return_address = _Unwind_GetIP(context);
        let pushed = _Unwind_GetCFA(context).checked_sub(size_of::<usize>());
        let pushed = pushed.filter(|_| cfg!(any(target_arch = "x86_64", target_arch = "x86")));
        let holds_it = |&slot: &usize| ptr::with_exposed_provenance::<usize>(slot).read_volatile() == return_address;
        return_address != 0 && each(StackFrame { return_address, slot: pushed.filter(holds_it) })
    };
    // SAFETY: `visit` is given the visitor that it expects.
    unsafe { _Unwind_Backtrace(visit, (&raw mut visitor).cast()) };
}

/// The name and the bias of the module that has an address. The executable has no name.
fn find_module(address: usize) -> Option<(OsString, usize)> {
    let mut found = None;
    // SAFETY: the dynamic linker passes a `dl_phdr_info`, which is valid during the call.
    let mut visitor: Visitor = &mut |object| unsafe {
        let object = &*object.cast::<SharedObject>();
        let in_file = address.wrapping_sub(object.bias);
        let mut loaded = slice(object.segments, object.segment_count.into()).iter().filter(|it| it.kind == PT_LOAD);
        if loaded.any(|segment| in_file.wrapping_sub(segment.address) < segment.memory_size) {
            found = Some((OsStr::from_bytes(CStr::from_ptr(object.name).to_bytes()).to_owned(), object.bias));
        }
        found.is_none()
    };
    // SAFETY: `visit_object` is given the visitor that it expects.
    unsafe { dl_iterate_phdr(visit_object, (&raw mut visitor).cast()) };
    found
}

pub fn bias_at(address: usize) -> Option<usize> {
    Some(find_module(address)?.1)
}

pub fn module_at(address: usize) -> Option<LoadedModule> {
    let (name, bias) = find_module(address)?;
    let path = if name.is_empty() { env::current_exe() } else { std::path::absolute(name) };
    Some(LoadedModule { path: path.ok()?, bias })
}
