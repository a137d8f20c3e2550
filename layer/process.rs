//! One process's part of the recording.

use crate::format::{FILE_VARIABLE, Record, StackId};
use crate::output::Output;
use crate::raw::lock;
use crate::system;
use ash::vk::{self, Handle};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::Cell;
use std::fmt::Display;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};
use std::{env, fs, ptr, time::SystemTime};

/// Null until the first instance, and again in the child of a `fork`. What it points to is never freed.
static CURRENT: AtomicPtr<Process> = AtomicPtr::new(ptr::null_mut());

/// Where a process's records go.
#[derive(Default)]
pub struct Process {
    /// No other process has it, not even one that gets the same id from the system.
    pub id: u64,
    is_recording: AtomicBool,
    output: Mutex<Option<Output>>,
    pub stacks: Mutex<StackTable>,
    devices: AtomicU32,
    threads: AtomicU32,
    /// Those that have been asked about, and still exist.
    surfaces: Mutex<FxHashSet<vk::SurfaceKHR>>,
}

/// The stacks and modules that have been written down.
#[derive(Default)]
pub struct StackTable {
    pub stacks: FxHashMap<Vec<usize>, StackId>,
    pub modules: FxHashMap<PathBuf, u32>,
}

/// The parent's locks may be held by threads that the child lacks, and its unwritten entries are the parent's to write.
extern "C" fn forget_parent() {
    // SAFETY: a process's state is never freed.
    if let Some(parent) = unsafe { CURRENT.swap(ptr::null_mut(), AcqRel).as_ref() } {
        parent.is_recording.store(false, Relaxed);
    }
}

impl Process {
    pub fn current() -> &'static Self {
        // SAFETY: a process's state is never freed.
        if let Some(process) = unsafe { CURRENT.load(Acquire).as_ref() } {
            return process;
        }
        let id = RandomState::new().hash_one((std::process::id(), SystemTime::now())).max(1);
        let process = Box::leak(Box::new(Self { id, ..Self::default() }));
        let path = env::var_os(FILE_VARIABLE).filter(|path| !path.is_empty());
        *process.is_recording.get_mut() = path.is_some();
        let process: &'static Self = process;
        // Held from before other threads can see it, so that the first entry is this one.
        let mut output = lock(&process.output);
        if CURRENT.compare_exchange(ptr::null_mut(), ptr::from_ref(process).cast_mut(), AcqRel, Acquire).is_err() {
            return Self::current();
        }
        system::stay_loaded_and_watch_forks(forget_parent);
        match path.map(|path| fs::File::options().append(true).open(path)) {
            Some(Ok(file)) => {
                let executable = env::current_exe().unwrap_or_default().to_string_lossy().into_owned();
                output.insert(Output::new(file, id)).push(0, Record::Process { id: std::process::id(), executable });
                process.flush_locked(&mut output);
            }
            Some(Err(cause)) => process.stop(format_args!("cannot open the recording: {cause}")),
            None => {}
        }
        process
    }

    pub fn is_recording(&self) -> bool {
        self.is_recording.load(Relaxed)
    }

    /// Runs what writes a call down, unless nothing is being recorded. No panic gets from there into the program.
    #[inline(always)]
    pub fn note(&self, write: impl FnOnce()) {
        if self.is_recording() && catch_unwind(AssertUnwindSafe(write)).is_err() {
            self.give_up();
        }
    }

    #[cold]
    fn give_up(&self) {
        self.write(0, Record::Unwatched { function: "every call after a fault in the layer".into() });
        self.flush();
        self.stop("a fault in the layer");
    }

    fn stop(&self, cause: impl Display) {
        if self.is_recording.swap(false, Relaxed) {
            writeln!(io::stderr(), "synclab: {cause}. This process goes on unrecorded").ok();
        }
    }

    pub fn write(&self, device: u32, record: Record) {
        let mut output = lock(&self.output);
        if let Some(open) = &mut *output {
            open.push(device, record);
            if open.is_full() {
                self.flush_locked(&mut output);
            }
        }
    }

    pub fn flush(&self) {
        self.flush_locked(&mut lock(&self.output));
    }

    fn flush_locked(&self, output: &mut Option<Output>) {
        if let Some(Err(cause)) = output.as_mut().map(Output::flush) {
            *output = None;
            self.stop(format_args!("cannot write the recording: {cause}"));
        }
    }

    /// How many frames have ended.
    pub fn frame(&self) -> u64 {
        lock(&self.output).as_ref().map_or(0, |output| output.frames.ended)
    }

    pub fn count_device(&self) -> u32 {
        self.devices.fetch_add(1, Relaxed) + 1
    }

    /// The calling thread's number.
    pub fn thread(&self) -> u32 {
        thread_local!(static NUMBER: Cell<(u64, u32)> = const { Cell::new((0, 0)) });
        if NUMBER.get().0 != self.id {
            NUMBER.set((self.id, self.threads.fetch_add(1, Relaxed)));
        }
        NUMBER.get().1
    }

    pub fn asked_about_surface(&self, surface: vk::SurfaceKHR) {
        let mut surfaces = lock(&self.surfaces);
        if !surface.is_null() && surfaces.insert(surface) {
            self.write(0, Record::Surface);
            self.flush();
        }
    }

    /// Only the last is written down.
    pub fn destroyed_surface(&self, surface: vk::SurfaceKHR) {
        let mut surfaces = lock(&self.surfaces);
        if surfaces.remove(&surface) && surfaces.is_empty() {
            self.write(0, Record::Destroy { kind: vk::ObjectType::SURFACE_KHR.as_raw(), handle: surface.as_raw() });
            self.flush();
        }
    }
}
