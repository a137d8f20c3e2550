//! Entry points for commands whose signatures are not known. Each saves the argument registers, notes the call, and
//! jumps to the next layer with the stack as it found it.

use crate::device::{Device, OPAQUE_COMMANDS};
use crate::format::CommandCall;
use crate::hook::Function;
use ash::vk;
use std::arch::naked_asm;
use std::sync::OnceLock;

/// The command that each thunk has been given to.
static NAMES: [OnceLock<String>; OPAQUE_COMMANDS] = [const { OnceLock::new() }; _];

macro_rules! thunks {
    ($($digit:literal)*) => { thunks!(@rows [$($digit)*] $($digit)*) };
    (@rows $digits:tt $($high:literal)*) => { [$(thunks!(@row $high $digits)),*] };
    (@row $high:literal [$($low:literal)*]) => { [$(numbered::<{ $high * 16 + $low }>),*] };
}

static THUNKS: [[Function; 16]; OPAQUE_COMMANDS / 16] = thunks!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);

/// Absent once all are taken.
pub fn thunk(device: &Device, name: &str, next: Function) -> Option<Function> {
    let number = NAMES.iter().position(|taken| taken.get_or_init(|| name.into()) == name)?;
    device.opaque[number].get_or_init(|| next);
    Some(THUNKS.as_flattened()[number])
}

/// Returns the function to jump to.
unsafe extern "system" fn note(command_buffer: vk::CommandBuffer, number: usize) -> Option<Function> {
    let device = Device::of(command_buffer);
    device.process.note(|| {
        let function = NAMES[number].get().map_or("", String::as_str).into();
        // On Windows the thunk has no unwind information.
        let stack = if cfg!(windows) { 0 } else { device.stack() };
        device.calls(command_buffer).push(CommandCall::Opaque { function, stack });
    });
    device.opaque[number].get().copied()
}

/// Neither calling convention passes anything in r11, or expects it to be kept.
#[unsafe(naked)]
unsafe extern "system" fn numbered<const NUMBER: usize>() {
    naked_asm!("mov r11d, {number}", "jmp {forward}", number = const NUMBER, forward = sym forward)
}

#[cfg(not(windows))]
#[unsafe(naked)]
unsafe extern "system" fn forward() {
    naked_asm!(
        ".cfi_startproc",
        ".irp register, rdi, rsi, rdx, rcx, r8, r9",
        r"push \register",
        ".cfi_adjust_cfa_offset 8",
        ".endr",
        "sub rsp, 136",
        ".cfi_adjust_cfa_offset 136",
        ".irp index, 0, 1, 2, 3, 4, 5, 6, 7",
        r"movups [rsp + 16 * \index], xmm\index",
        ".endr",
        "mov rsi, r11",
        "call {note}",
        ".irp index, 0, 1, 2, 3, 4, 5, 6, 7",
        r"movups xmm\index, [rsp + 16 * \index]",
        ".endr",
        "add rsp, 136",
        ".cfi_adjust_cfa_offset -136",
        ".irp register, r9, r8, rcx, rdx, rsi, rdi",
        r"pop \register",
        ".cfi_adjust_cfa_offset -8",
        ".endr",
        "jmp rax",
        ".cfi_endproc",
        note = sym note,
    )
}

/// The lowest 32 bytes are the callee's shadow space.
#[cfg(windows)]
#[unsafe(naked)]
unsafe extern "system" fn forward() {
    naked_asm!(
        ".irp register, rcx, rdx, r8, r9",
        r"push \register",
        ".endr",
        "sub rsp, 104",
        ".irp index, 0, 1, 2, 3",
        r"movups [rsp + 32 + 16 * \index], xmm\index",
        ".endr",
        "mov rdx, r11",
        "call {note}",
        ".irp index, 0, 1, 2, 3",
        r"movups xmm\index, [rsp + 32 + 16 * \index]",
        ".endr",
        "add rsp, 104",
        ".irp register, r9, r8, rdx, rcx",
        r"pop \register",
        ".endr",
        "jmp rax",
        note = sym note,
    )
}
