//! Reads inputs, and writes outputs whole or not at all.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::ops::{Deref, RangeInclusive};
use std::path::{Path, PathBuf};

use memmap2::{Mmap, MmapOptions};
use tempfile::NamedTempFile;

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

/// Nothing reaches the destination before `finish`.
pub(super) struct Output {
    path: PathBuf,
    /// Beside a regular file, whose place it takes.
    draft: Option<NamedTempFile>,
    /// For a stream or a device.
    held: Vec<u8>,
    /// This spares the wait of file systems that write all of a draft to the disk before it replaces a file. The wait
    /// is kept where it is short, and where it guards the input.
    sets_room_aside: bool,
}

impl Output {
    /// `-` is standard output.
    pub fn create(path: &Path) -> Result<Self, Failure> {
        let mut output = Self { path: path.to_owned(), draft: None, held: Vec::new(), sets_room_aside: false };
        let existing = fs::metadata(path).ok();
        if !is_dash(path) && existing.as_ref().is_none_or(fs::Metadata::is_file) {
            output.start_draft(existing).map_err(|error| output.failure(&error))?;
        }
        Ok(output)
    }

    /// The same for a result that is made from the input.
    pub fn made_from(input: &Input, path: &Path) -> Result<Self, Failure> {
        let mut output = Self::create(path)?;
        output.sets_room_aside = input.is_large() && fs::canonicalize(&input.name).is_ok_and(|it| it != output.path);
        Ok(output)
    }

    fn start_draft(&mut self, existing: Option<fs::Metadata>) -> io::Result<()> {
        if existing.is_some() {
            // A link stays a link.
            self.path = fs::canonicalize(&self.path)?;
        }
        let directory = self.path.parent().unwrap_or(Path::new("."));
        let draft = tempfile::Builder::new().prefix(".mirfold").make_in(directory, |path| File::create_new(path))?;
        existing.map(|existing| draft.as_file().set_permissions(existing.permissions())).transpose()?;
        self.draft = Some(draft);
        Ok(())
    }

    fn failure(&self, error: &io::Error) -> Failure {
        Failure::new(format!("cannot write {}: {error}", self.path.display()))
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        let written = match &mut self.draft {
            Some(draft) if self.sets_room_aside => append_in_own_room(draft.as_file_mut(), bytes),
            Some(draft) => draft.as_file_mut().write_all(bytes),
            None => self.held.write_all(bytes),
        };
        written.map_err(|error| self.failure(&error))
    }

    pub fn finish(mut self, streams: &mut Streams) -> Result<(), Failure> {
        let written = match self.draft.take() {
            Some(draft) => draft.persist(&self.path).map(drop).map_err(|error| error.error),
            None if is_dash(&self.path) => {
                let out = streams.raw_out.as_mut().map_or(&mut *streams.out, |raw| &mut **raw);
                return Ok(out.write_all(&self.held).and_then(|()| out.flush())?);
            }
            None => fs::write(&self.path, &self.held),
        };
        written.map_err(|error| self.failure(&error))
    }
}

fn append_in_own_room(file: &mut File, bytes: &[u8]) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{FallocateFlags, fallocate, tell};
        // If there is no room, the write will say so.
        _ = tell(&*file).and_then(|end| fallocate(&*file, FallocateFlags::empty(), end, bytes.len() as u64));
    }
    file.write_all(bytes)
}
