//! Reads the PDB files in which Visual C++, clang-cl and Rust keep the debug information of a Windows program.

use crate::recording::format::SourcePlace;
use object::{Object, ReadCache};
use pdb_addr2line::pdb::PDB;
use pdb_addr2line::{ContextPdbData, TypeFormatterFlags};
use std::fs::File;
use std::path::Path;

/// What the PDB of `module` knows of each address, innermost function first. Absent if there is no such file.
pub fn places_at(module: &Path, addresses: impl Iterator<Item = u64>) -> Option<Vec<Vec<SourcePlace>>> {
    let data = ContextPdbData::try_from_pdb(open(module)?).ok()?;
    let context = data
        .make_context_with_formatter_flags(TypeFormatterFlags::default() | TypeFormatterFlags::NO_ARGUMENTS)
        .ok()?;
    let places = |address: u64| {
        let frames = context.find_frames(address.try_into().ok()?).ok()??.frames.into_iter();
        let place = |frame: pdb_addr2line::Frame| SourcePlace {
            function: frame.function,
            file: frame.file.map(Into::into),
            line: frame.line,
        };
        Some(frames.map(place).collect())
    };
    Some(addresses.map(|address| places(address).unwrap_or_default()).collect())
}

/// Looks beside the module, and then where the linker wrote it. A file of another build is passed over.
fn open(module: &Path) -> Option<PDB<'static, File>> {
    let bytes = ReadCache::new(File::open(module).ok()?);
    let object = object::File::parse(&bytes).ok()?;
    let linked = object.pdb_info().ok()??;
    let written = Path::new(str::from_utf8(linked.path()).ok()?);
    [module.with_file_name(written.file_name()?), written.into()].into_iter().find_map(|path| {
        let mut pdb = PDB::open(File::open(path).ok()?).ok()?;
        (pdb.pdb_information().ok()?.guid.to_bytes_le() == linked.guid()).then_some(pdb)
    })
}
