//! Looks up a recording's return addresses in the program's files, so that the recording needs them no more.

#[cfg(windows)]
mod pdb;

use super::format::{Record, SourcePlace};
use addr2line::Loader;
use object::{Object, ReadCache};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};

/// Where distributions install debug information.
const DEBUG_FOLDER: &str = "/usr/lib/debug";

/// A [`Record::Symbol`] for each distinct module and address of which anything is known.
pub fn resolve<'a>(returns: impl Iterator<Item = (&'a str, u64)>) -> Vec<Record<'a>> {
    let mut modules = BTreeMap::<_, BTreeSet<_>>::new();
    for (module, address) in returns {
        modules.entry(module).or_default().insert(address);
    }
    let mut symbols = Vec::new();
    for (module, addresses) in modules {
        // A return address is that of the instruction after the call, which may be on another line.
        let calls = addresses.iter().map(|address| address.wrapping_sub(1));
        for (&address, places) in addresses.iter().zip(look_up(Path::new(module), calls).unwrap_or_default()) {
            symbols.extend((!places.is_empty()).then_some(Record::Symbol { module, address, places }));
        }
    }
    symbols
}

/// The places of each address, which counts from the module's base.
fn look_up(module: &Path, addresses: impl Iterator<Item = u64> + Clone) -> Option<Vec<Vec<SourcePlace>>> {
    #[cfg(windows)]
    if let Some(places) = pdb::places_at(module, addresses.clone()) {
        return Some(places);
    }
    let loader = load(module)?;
    Some(addresses.map(|address| places_at(&loader, loader.relative_address_base().wrapping_add(address))).collect())
}

fn load(module: &Path) -> Option<Loader> {
    let module = Some(module).filter(|module| module.is_file())?;
    separate_debug_file(module).and_then(|file| Loader::new(file).ok()).or_else(|| Loader::new(module).ok())
}

/// Looks where gdb does, for a module that has no debug information of its own. A file of another build is passed over.
fn separate_debug_file(module: &Path) -> Option<PathBuf> {
    let bytes = ReadCache::new(File::open(module).ok()?);
    let object = object::File::parse(&bytes).ok().filter(|object| !object.has_debug_symbols())?;
    let by_build_id = object.build_id().ok().flatten().and_then(|id| {
        let digits: String = id.iter().map(|byte| format!("{byte:02x}")).collect();
        let (folder, name) = digits.split_at_checked(2)?;
        Some(PathBuf::from(format!("{DEBUG_FOLDER}/.build-id/{folder}/{name}.debug"))).filter(|file| file.is_file())
    });
    by_build_id.or_else(|| {
        let (name, checksum) = object.gnu_debuglink().ok()??;
        let (name, folder) = (str::from_utf8(name).ok()?, module.parent()?);
        let installed = Path::new(DEBUG_FOLDER).join(folder.strip_prefix("/").unwrap_or(folder));
        let mut files = [folder.into(), folder.join(".debug"), installed].into_iter().map(|folder| folder.join(name));
        files.find(|file| file.is_file() && fs::read(file).is_ok_and(|bytes| crc32fast::hash(&bytes) == checksum))
    })
}

/// The innermost function first, and then those that it is inlined in.
fn places_at(loader: &Loader, address: u64) -> Vec<SourcePlace> {
    let mut places = Vec::new();
    if let Ok(mut frames) = loader.find_frames(address) {
        while let Ok(Some(frame)) = frames.next() {
            let location = frame.location.as_ref();
            places.push(SourcePlace {
                function: frame.function.and_then(|name| Some(name.demangle().ok()?.into())),
                file: location.and_then(|location| location.file).map(without_detours),
                line: location.and_then(|location| location.line),
            });
        }
    }
    // Debug information may have a bare name, such as a lambda's `operator()`, where the symbol table has its path.
    if let Some(symbol) = loader.find_symbol(address) {
        let mut outermost = places.pop().unwrap_or_default();
        let symbol = addr2line::demangle_auto(symbol.into(), None);
        if outermost.function.as_ref().is_none_or(|name| !name.contains("::") && symbol.contains("::")) {
            outermost.function = Some(symbol.into());
        }
        places.push(outermost);
    }
    places
}

/// A build in a folder of its own names its sources as `build/../src/frame.cpp`.
fn without_detours(file: &str) -> String {
    let has_detour = Path::new(file).components().any(|part| part == Component::ParentDir);
    let direct = has_detour.then(|| dunce::canonicalize(file).ok()).flatten();
    direct.map_or(file.into(), |direct| direct.to_string_lossy().into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::process::Command;

    const SOURCE: &str = r#"#include <cstdio>
__attribute__((noinline)) void call() { std::printf("%lu", (unsigned long)__builtin_return_address(0)); }
namespace gfx {
inline __attribute__((always_inline)) void barrier() { call(); }
__attribute__((noinline)) int draw(int count) {
    barrier();
    return count - 1;
}
}
int main(int count, char**) { return gfx::draw(count); }
"#;

    /// The functions and lines of the program's one call, after `script` has had its way with the program.
    fn frames_after(script: &str) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("a.cpp"), SOURCE).unwrap();
        let script = format!("mkdir build && cd build && g++ -g -O1 -no-pie ../a.cpp -o a && ./a && {script}");
        let output = Command::new("sh").args(["-c", &script]).current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        let (module, address) =
            (folder.path().join("build/a"), str::from_utf8(&output.stdout).unwrap().parse().unwrap());
        let symbols = resolve([(module.to_str().unwrap(), address); 2].into_iter());
        let [Record::Symbol { address: noted, places, .. }] = &symbols[..] else {
            assert_eq!(symbols, []);
            return Vec::new();
        };
        assert_eq!(*noted, address);
        let source = folder.path().join("a.cpp").canonicalize().unwrap();
        assert!(places.iter().flat_map(|place| &place.file).all(|file| Path::new(file) == source), "{places:?}");
        places.iter().map(|place| format!("{} {}", place.function.as_ref().unwrap(), place.line.unwrap_or(0))).collect()
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_call_is_named_as_well_as_its_module_allows() {
        let whole = ["gfx::barrier() 4", "gfx::draw(int) 6"];
        let split = "objcopy --only-keep-debug a a.debug && objcopy --strip-all --add-gnu-debuglink=a.debug a";
        assert_eq!(frames_after("true"), whole);
        assert_eq!(frames_after(split), whole);
        assert_eq!(frames_after("strip --strip-debug a"), ["gfx::draw(int) 0"]);
        for unknown in [&format!("{split} && echo stale >> a.debug"), "rm a", "echo text > a"] {
            assert_eq!(frames_after(unknown), [""; 0], "{unknown}");
        }
    }
}
