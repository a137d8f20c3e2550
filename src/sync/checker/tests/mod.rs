mod advice;
mod chains;
mod fixes;
mod generate;
mod images;
mod order;
mod properties;
mod queues;
mod reference;
mod size;
pub mod sketch;
mod streams;
mod switches;

use std::path::{Path, PathBuf};

/// The plan files of tests/cases and tests/khronos. The first line of each is its verdict.
pub fn samples() -> Vec<(PathBuf, String)> {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let entries = ["cases", "khronos"].into_iter().flat_map(|folder| tests.join(folder).read_dir().unwrap());
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    assert!(paths.len() > 60);
    paths.into_iter().map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}
