//! Reads inputs.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::{Failure, Streams};
use crate::MirFile;
use crate::text::MAX_FILE_BYTES;

pub(super) struct Input {
    /// For messages.
    pub name: String,
    pub text: String,
}

impl Input {
    pub fn parse(&self) -> Result<MirFile<'_>, Failure> {
        MirFile::parse(&self.text).map_err(|error| Failure::at(self, &error))
    }
}

pub(super) fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub(super) fn read(path: &Path) -> Result<Input, Failure> {
    let name = path.display().to_string();
    let opened = File::open(path).and_then(|file| Ok((file.metadata()?.len(), file)));
    let (size, mut file) = opened.map_err(|error| Failure::new(format!("{name}: {error}")))?;
    read_all(name, &mut file, size)
}

/// Reads a file, or standard input for `-`.
pub(super) fn read_input(path: &Path, streams: &mut Streams) -> Result<Input, Failure> {
    if is_dash(path) { read_all("<stdin>".to_owned(), streams.input, 0) } else { read(path) }
}

fn read_all(name: String, source: &mut dyn Read, size: u64) -> Result<Input, Failure> {
    let limit = MAX_FILE_BYTES as u64;
    let mut bytes = Vec::new();
    if size <= limit {
        bytes.reserve(size as usize + 1);
        source.take(limit + 1).read_to_end(&mut bytes).map_err(|error| Failure::new(format!("{name}: {error}")))?;
    }
    if size.max(bytes.len() as u64) > limit {
        return Err(Failure::new(format!("{name}: the file is larger than 1 GiB")));
    }
    let text = String::from_utf8(bytes).map_err(|error| {
        let line = 1 + memchr::memchr_iter(b'\n', &error.as_bytes()[..error.utf8_error().valid_up_to()]).count();
        Failure::new(format!("{name}:{line}: the text is not UTF-8"))
    })?;
    Ok(Input { name, text })
}
