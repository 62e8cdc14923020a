//! Reads inputs.

use std::fs::File;
use std::io::Read;
use std::ops::{Deref, RangeInclusive};
use std::path::Path;

use memmap2::{Mmap, MmapOptions};

use super::{Failure, Streams};
use crate::MirFile;
use crate::text::MAX_FILE_BYTES;

const MAPPED_SIZES: RangeInclusive<u64> = 256 << 10..=MAX_FILE_BYTES as u64;

pub(super) struct Input {
    /// For messages.
    pub name: String,
    pub text: Text,
}

/// A large file is mapped, as llc maps it: copying it would take as long as parsing it.
pub(super) struct Text(Storage);

enum Storage {
    Read(Vec<u8>),
    Mapped(Mmap),
}

impl Storage {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Read(bytes) => bytes,
            Self::Mapped(map) => map,
        }
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        // SAFETY: `Input::new` has checked the bytes.
        unsafe { str::from_utf8_unchecked(self.0.bytes()) }
    }
}

impl Input {
    fn new(name: String, storage: Storage) -> Result<Self, Failure> {
        let bytes = storage.bytes();
        if !bytes.is_ascii()
            && let Err(error) = str::from_utf8(bytes)
        {
            let line = 1 + memchr::memchr_iter(b'\n', &bytes[..error.valid_up_to()]).count();
            return Err(Failure::new(format!("{name}:{line}: the text is not UTF-8")));
        }
        Ok(Self { name, text: Text(storage) })
    }

    pub fn is_large(&self) -> bool {
        MAPPED_SIZES.contains(&(self.text.len() as u64))
    }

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
    if !MAPPED_SIZES.contains(&size) {
        return read_all(name, &mut file, size);
    }
    // SAFETY: as for any compiler, the input must not change while it is compiled. An output of the same name is a
    // new file.
    match unsafe { MmapOptions::new().populate().map(&file) } {
        Ok(map) => Input::new(name, Storage::Mapped(map)),
        Err(_) => read_all(name, &mut file, size),
    }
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
    Input::new(name, Storage::Read(bytes))
}
