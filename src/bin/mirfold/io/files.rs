//! Reads inputs.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use mirfold::MirFile;
use mirfold::internals::MAX_FILE_BYTES;

use crate::io::{Failure, Streams};

pub(crate) struct Input {
    /// For messages.
    pub name: String,
    pub text: String,
}

impl Input {
    pub fn decode(name: String, bytes: Vec<u8>) -> Result<Self, Failure> {
        let text = String::from_utf8(bytes).map_err(|error| {
            let line = 1 + memchr::memchr_iter(b'\n', &error.as_bytes()[..error.utf8_error().valid_up_to()]).count();
            Failure::new(format!("{name}:{line}: the text is not UTF-8"))
        })?;
        Ok(Self { name, text })
    }

    pub fn parse(&self) -> Result<MirFile<'_>, Failure> {
        MirFile::parse(&self.text).map_err(|error| Failure::at(self, &error))
    }
}

pub(crate) fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub(crate) fn read(path: &Path) -> Result<Input, Failure> {
    let name = path.display().to_string();
    let opened = File::open(path).and_then(|file| Ok((file.metadata()?.len(), file)));
    let (size, mut file) = opened.map_err(|error| Failure::new(format!("{name}: {error}")))?;
    read_all(name, &mut file, size)
}

/// Reads a file, or standard input for `-`.
pub(crate) fn read_input(path: &Path, streams: &mut Streams) -> Result<Input, Failure> {
    if is_dash(path) { read_all("<stdin>".to_owned(), streams.input, 0) } else { read(path) }
}

/// Whether `output` is a name of the file that `input` is read from, which may be by way of standard input.
pub(crate) fn is_same_file(input: &Path, output: &Path) -> bool {
    let input = if is_dash(input) { Path::new("/dev/stdin") } else { input };
    match (fs::canonicalize(input), fs::canonicalize(output)) {
        (Ok(read), Ok(written)) => !is_dash(output) && read == written && read.is_file(),
        _ => false,
    }
}

/// For a command whose output is of another kind than its input.
pub(crate) fn refuse_same_file(input: &Path, output: &Path) -> Result<(), Failure> {
    if is_same_file(input, output) {
        return Err(Failure::new(format!("{} is the input too; name another file to write", output.display())));
    }
    Ok(())
}

/// Reads to the end, or refuses input that is too long. `size` is 0 if it is not known.
pub(crate) fn read_bytes(name: &str, source: &mut dyn Read, size: u64) -> Result<Vec<u8>, Failure> {
    let limit = MAX_FILE_BYTES as u64;
    let mut bytes = Vec::new();
    if size <= limit {
        bytes.reserve(size as usize + 1);
        source.take(limit + 1).read_to_end(&mut bytes).map_err(|error| Failure::new(format!("{name}: {error}")))?;
    }
    if size.max(bytes.len() as u64) > limit {
        return Err(Failure::new(format!("{name}: the file is larger than 1 GiB")));
    }
    Ok(bytes)
}

fn read_all(name: String, source: &mut dyn Read, size: u64) -> Result<Input, Failure> {
    let bytes = read_bytes(&name, source, size)?;
    Input::decode(name, bytes)
}
