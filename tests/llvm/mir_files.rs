//! The files of `mir-tests/`.

use std::path::PathBuf;

pub const DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/mir-tests");

pub fn all() -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(DIRECTORY).sort_by_file_name().into_iter();
    let paths = entries.map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "mir")).collect()
}
