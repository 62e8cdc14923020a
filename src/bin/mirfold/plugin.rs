//! Finds the LLVM plug-in, and sums up all that decides what it does.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::io::Failure;
use crate::io::diagnostics::failure_at;

const FILE_NAME: &str = "libmirfold_llvm.so";

/// The absolute path of the given file, or of the one that `MIRFOLD_PLUGIN` names, or of the one that was built or
/// installed with this program.
pub(crate) fn find(given: Option<&Path>) -> Result<PathBuf, Failure> {
    let named = env::var_os("MIRFOLD_PLUGIN").filter(|value| !value.is_empty()).map(PathBuf::from);
    if let Some(path) = given.or(named.as_deref()) {
        return fs::canonicalize(path).map_err(failure_at(path));
    }
    let program = env::current_exe().map_err(Failure::new)?;
    let places = [program.with_file_name(FILE_NAME), program.with_file_name("../lib").join(FILE_NAME)];
    places.iter().find_map(|place| fs::canonicalize(place).ok()).ok_or_else(|| {
        Failure::new(format!(
            "{FILE_NAME} is neither beside {} nor in its ../lib; \
             build it with `cargo build --release -p mirfold-llvm`, and name it with --plugin or MIRFOLD_PLUGIN",
            program.display()
        ))
    })
}

/// A hash of the plug-in, of its options in the environment, and of the files that those name.
pub(crate) fn fingerprint(plugin: &Path) -> Result<u64, Failure> {
    let is_option = |name: &OsStr| name.as_encoded_bytes().starts_with(b"MIRFOLD_") && name != "MIRFOLD_PLUGIN";
    let options: BTreeMap<OsString, OsString> = env::vars_os().filter(|(name, _)| is_option(name)).collect();
    let mut hasher = DefaultHasher::new();
    options.hash(&mut hasher);
    for file in [plugin.to_owned()].into_iter().chain(files_of_options()) {
        fs::read(&file).map_err(failure_at(&file))?.hash(&mut hasher);
    }
    Ok(hasher.finish())
}

/// The tables and the lists of patterns that the environment gives to the plug-in.
pub(crate) fn files_of_options() -> Vec<PathBuf> {
    let [tables, skipped] = ["MIRFOLD_EXTEND_TARGET", "MIRFOLD_SKIP"].map(|name| env::var_os(name).unwrap_or_default());
    let mut files: Vec<PathBuf> = env::split_paths(&tables).filter(|path| !path.as_os_str().is_empty()).collect();
    files.extend(
        skipped.to_string_lossy().split(',').filter_map(|item| item.trim().strip_prefix('@')).map(PathBuf::from),
    );
    files
}
