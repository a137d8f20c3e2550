//! Where in its author's code a recorded program made a call.

use super::format::{Record, SourcePlace, StackId};
use super::function_names::short_name;
use crate::spelling::one_line;
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::hash::{Hash, Hasher};
use std::path::Path;

/// How many frames name a call site, in a summary and in a stable name.
const NAMING_FRAMES: usize = 3;

/// How the file names of the loader, of layers and of the C and C++ runtimes begin, in lower case.
#[rustfmt::skip]
const FOREIGN_MODULES: &[&str] = &[
    "libvulkan.", "vulkan-1.", "libvklayer", "vklayer", "libmangohud", "libc.so", "libc-2.", "libpthread", "ld-linux",
    "ld-musl", "libstdc++", "libc++", "libstd-", "libsystem_", "kernel32.", "kernelbase.", "ntdll.", "ucrtbase",
    "msvcrt.", "msvcp1", "vcruntime",
];
/// How the names of Vulkan's bindings and of the standard libraries begin. Engines call their own namespace `vk` too.
#[rustfmt::skip]
const FOREIGN_FUNCTIONS: &[&str] = &[
    "ash::", "vk::CommandBuffer::", "vk::Queue::", "vk::Device::", "vk::raii::", "vk::detail::", "vk::Dispatch",
    "std::", "core::", "alloc::", "__rust", "__gnu_cxx::", "__libc_start", "execute_native_thread_routine",
];
/// The functions with which a process or a thread starts.
#[rustfmt::skip]
const ENTRY_FUNCTIONS: &[&str] = &[
    "_start", "start_thread", "clone", "clone3", "__clone", "__clone3", "mainCRTStartup", "wmainCRTStartup",
    "WinMainCRTStartup", "wWinMainCRTStartup", "__tmainCRTStartup", "__scrt_common_main", "__scrt_common_main_seh",
    "invoke_main",
];
/// Parts of the paths of the same libraries' sources, for inlined functions that have no path in their name.
const FOREIGN_SOURCES: &[&str] = &[
    "/rustc/",
    "/rustlib/src/",
    "/include/c++/",
    "/vulkan_funcs.hpp",
    "/vulkan_raii.hpp",
    "/vulkan.hpp",
    "/volk.c",
    "/ash-0.",
];

/// The stacks of a recording, and what is known of their addresses.
#[derive(Default)]
pub struct CallSites {
    /// Each process's modules. A foreign one is absent.
    modules: FxHashMap<u64, Vec<Option<String>>>,
    stacks: FxHashMap<(u64, StackId), Vec<(u32, u64)>>,
    places: FxHashMap<String, FxHashMap<u64, Vec<SourcePlace>>>,
}

impl CallSites {
    pub fn note(&mut self, process: u64, record: &Record) {
        match record {
            Record::Module { path } => {
                let name = file_name(path).to_lowercase();
                let is_own = !FOREIGN_MODULES.iter().any(|start| name.starts_with(start));
                self.modules.entry(process).or_default().push(is_own.then(|| path.clone()));
            }
            Record::Stack { id, returns } => drop(self.stacks.insert((process, *id), returns.clone())),
            Record::Symbol { module, address, places } => {
                self.places.entry(module.to_string()).or_default().insert(*address, places.clone());
            }
            _ => {}
        }
    }

    /// Symbols come last in a recording, so ask once all of it has been noted.
    pub fn of(&self, process: u64, stack: StackId) -> CallSite {
        let mut frames = Vec::new();
        for (module, address) in self.returns(process, stack) {
            let places = self.places.get(module).and_then(|places| places.get(&address));
            let places = places.filter(|places| !places.is_empty()).cloned().unwrap_or(vec![SourcePlace::default()]);
            frames.extend(places.into_iter().map(|place| StackFrame { place, module: module.into(), address }));
        }
        // Beyond Rust's start-up lies only a `main` that the compiler wrote.
        let is_start_up = |frame: &StackFrame| frame.function().is_some_and(|it| it.starts_with("std::rt::lang_start"));
        frames.truncate(frames.iter().position(is_start_up).unwrap_or(frames.len()));
        frames.retain(|frame| !frame.is_foreign());
        CallSite(frames)
    }

    /// The module and the address of every frame that may be the program's own, with repeats.
    pub fn own_returns(&self) -> impl Iterator<Item = (&str, u64)> {
        self.stacks.keys().flat_map(|&(process, stack)| self.returns(process, stack))
    }

    fn returns(&self, process: u64, stack: StackId) -> impl Iterator<Item = (&str, u64)> {
        let modules = self.modules.get(&process);
        let returns = self.stacks.get(&(process, stack)).into_iter().flatten();
        returns.filter_map(move |&(module, address)| Some((modules?.get(module as usize)?.as_deref()?, address)))
    }
}

/// The recording may come from a system with other separators.
fn file_name(module: &str) -> &str {
    module.rsplit(['/', '\\']).next().unwrap_or_default()
}

/// The frames of a call that are the program's own, innermost first. Empty if they are not known.
///
/// Two are equal if they are the same lines of source, however often the compiler has copied those.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct CallSite(Vec<StackFrame>);

impl CallSite {
    /// One line, such as `draw_shadows (src/shadow.cpp:212), from render (src/frame.cpp:80)`.
    pub fn summary(&self) -> String {
        self.described().take(NAMING_FRAMES).collect::<Vec<_>>().join(", from ")
    }

    pub fn lines(&self) -> Vec<String> {
        self.described().collect()
    }

    /// The innermost functions, or their modules, with nothing that a rebuild changes.
    pub fn stable_name(&self) -> String {
        let name = |frame: &StackFrame| {
            let without_version = || file_name(&frame.module).split(".so").next().unwrap_or_default().into();
            frame.function().unwrap_or_else(without_version)
        };
        self.0.iter().take(NAMING_FRAMES).map(name).collect::<Vec<_>>().join(" < ")
    }

    fn described(&self) -> impl Iterator<Item = String> {
        let folder = std::env::current_dir().unwrap_or_default();
        self.0.iter().map(move |frame| one_line(&frame.describe(&folder)))
    }
}

/// One function of a call site, which may have been inlined in the next.
#[derive(Clone, Debug, Eq, Serialize)]
struct StackFrame {
    #[serde(flatten)]
    place: SourcePlace,
    module: String,
    address: u64,
}

impl StackFrame {
    fn function(&self) -> Option<String> {
        self.place.function.as_deref().map(short_name)
    }

    fn is_foreign(&self) -> bool {
        let function = self.function().unwrap_or_default();
        let file = self.place.file.as_deref().unwrap_or_default().replace('\\', "/");
        // A loader that is linked in has the commands' own names.
        let is_command = ["vkCmd", "vkQueue"].iter().any(|start| function.starts_with(start)) && file.is_empty();
        is_command
            || FOREIGN_FUNCTIONS.iter().any(|start| function.starts_with(start))
            || ENTRY_FUNCTIONS.contains(&&*function)
            || FOREIGN_SOURCES.iter().any(|part| file.contains(part))
    }

    fn describe(&self, folder: &Path) -> String {
        let source = self.place.file.as_deref().map(Path::new).map(|file| {
            let file = file.strip_prefix(folder).unwrap_or(file).display();
            self.place.line.map_or(file.to_string(), |line| format!("{file}:{line}"))
        });
        let position = source.unwrap_or_else(|| format!("{}+{:#x}", file_name(&self.module), self.address));
        self.function().map_or(position.clone(), |function| format!("{function} ({position})"))
    }

    fn identity(&self) -> (&SourcePlace, &str, Option<u64>) {
        (&self.place, &self.module, self.place.line.is_none().then_some(self.address))
    }
}

impl PartialEq for StackFrame {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Hash for StackFrame {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.identity().hash(hasher);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place(function: &str, file: &str, line: u32) -> SourcePlace {
        SourcePlace { function: Some(function.into()), file: Some(file.into()), line: Some(line) }
    }

    fn named(function: &str) -> Vec<SourcePlace> {
        vec![SourcePlace { function: Some(function.into()), ..SourcePlace::default() }]
    }

    /// The call site of a stack whose frames each have a module of their own, and addresses from `first` on.
    fn site(first: u64, frames: &[(&str, Vec<SourcePlace>)]) -> CallSite {
        let mut sites = CallSites::default();
        sites.note(7, &Record::Stack { id: 1, returns: (0..frames.len() as u32).zip(first..).collect() });
        for ((module, places), address) in frames.iter().zip(first..) {
            sites.note(7, &Record::Module { path: module.to_string() });
            sites.note(0, &Record::Symbol { module, address, places: places.clone() });
        }
        assert_eq!([sites.of(8, 1), sites.of(7, 0)], [CallSite::default(), CallSite::default()]);
        sites.of(7, 1)
    }

    #[test]
    fn a_call_site_is_the_programs_own_frames() {
        let shadow = std::env::current_dir().unwrap().join("shadow.cpp");
        let inlined = vec![
            place("pipelineBarrier<Loader>", "/usr/include/vulkan/vulkan_funcs.hpp", 9),
            place("vk::draw_shadows(Scene const&)", shadow.to_str().unwrap(), 212),
        ];
        let frames = [
            ("/usr/lib/libvulkan.so.1", vec![]),
            ("/opt/game", inlined),
            ("/opt/game", named("void std::__invoke<Job>(Job&&)")),
            ("/opt/libengine.so.2", vec![]),
            ("/opt/game", named("main")),
            ("/opt/game", named("start")),
            ("/usr/lib/libc.so.6", vec![]),
            ("/opt/game", named("_start")),
        ];
        let site = site(16, &frames);
        assert_eq!(
            site.summary(),
            "vk::draw_shadows (shadow.cpp:212), from libengine.so.2+0x13, from main (game+0x14)"
        );
        assert_eq!(site.lines().len(), 4);
        assert_eq!(site.stable_name(), "vk::draw_shadows < libengine < main");
        let json =
            serde_json::json!({"function": "main", "file": null, "line": null, "module": "/opt/game", "address": 20});
        assert_eq!(serde_json::to_value(&site).unwrap()[2], json);
    }

    #[test]
    fn rusts_start_up_and_ash_are_left_out() {
        let functions = ["<ash::device::Device>::queue_submit", "game::main", "std::rt::lang_start_internal", "main"];
        assert_eq!(site(1, &functions.map(|name| ("game", named(name)))).lines(), ["game::main (game+0x2)"]);
    }

    #[test]
    fn copies_of_one_line_are_one_call_site() {
        let (line, function) = ([("game", vec![place("f", "a.c", 3)])], [("game", named("f"))]);
        assert_eq!(site(1, &line), site(2, &line));
        assert_ne!(site(1, &function), site(2, &function));
    }
}
