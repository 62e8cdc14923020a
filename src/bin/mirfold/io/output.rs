//! Writes outputs whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use mirfold::internals::cleanup::{self, Guarded};
use tempfile::NamedTempFile;

use crate::io::files::is_dash;
use crate::io::{Failure, Streams};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

#[derive(PartialEq)]
enum Destination {
    StandardOutput,
    StandardError,
    /// A device, a pipe or an open descriptor, which is written to and never replaced.
    Stream,
    /// A regular or new file, at the end of any links.
    File(PathBuf),
}

impl Destination {
    fn of(path: &Path) -> io::Result<Self> {
        if is_dash(path) {
            return Ok(Self::StandardOutput);
        }
        let descriptors = fs::canonicalize("/dev/fd").ok();
        let mut path = std::path::absolute(path)?;
        for _ in 0..MAX_LINKS {
            let directory = fs::canonicalize(path.parent().unwrap_or(&path))?;
            if Some(&directory) == descriptors.as_ref() {
                return Ok(match path.file_name().and_then(|name| name.to_str()) {
                    Some("1") => Self::StandardOutput,
                    Some("2") => Self::StandardError,
                    _ => Self::Stream,
                });
            }
            match fs::symlink_metadata(&path) {
                Ok(found) if found.is_symlink() => path = directory.join(fs::read_link(&path)?),
                Ok(found) if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
                Ok(found) if !found.is_file() => return Ok(Self::Stream),
                _ => return Ok(Self::File(path)),
            }
        }
        Err(io::Error::other("too many levels of symbolic links"))
    }
}

/// Whether the path is `-`, or another name for standard output.
pub(crate) fn is_standard_output(path: &Path) -> bool {
    Destination::of(path).is_ok_and(|destination| destination == Destination::StandardOutput)
}

/// Nothing reaches the destination before `finish`.
pub(crate) struct Output {
    /// As it was given.
    path: PathBuf,
    destination: Destination,
    /// Beside a regular file, whose place it takes.
    draft: Option<Guarded<NamedTempFile>>,
    /// For any other destination.
    held: Vec<u8>,
}

impl Output {
    pub fn create(path: &Path) -> Result<Self, Failure> {
        let destination = Destination::of(path).map_err(unwritable(path))?;
        let draft = match &destination {
            Destination::File(file) => Some(start_draft(file).map_err(unwritable(path))?),
            _ => None,
        };
        Ok(Self { path: path.to_owned(), destination, draft, held: Vec::new() })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        let written = match &mut self.draft {
            Some(draft) => draft.as_file_mut().write_all(bytes),
            None => self.held.write_all(bytes),
        };
        written.map_err(unwritable(&self.path))
    }

    pub fn finish(self, streams: &mut Streams) -> Result<(), Failure> {
        let written = match (self.destination, self.draft) {
            (Destination::File(file), Some(draft)) => replace(&file, draft),
            (Destination::StandardOutput, _) => {
                let out = streams.raw_out.as_mut().map_or(&mut *streams.out, |raw| &mut **raw);
                return Ok(out.write_all(&self.held).and_then(|()| out.flush())?);
            }
            (Destination::StandardError, _) => streams.err.write_all(&self.held),
            _ => File::options().append(true).open(&self.path).and_then(|stream| Pipe(stream).write_all(&self.held)),
        };
        written.map_err(unwritable(&self.path))
    }
}

/// Writes a file that has a name of our choosing, and so is none of the command's streams.
pub(crate) fn write_file(path: &Path, text: &str) -> Result<(), Failure> {
    let mut output = Output::create(path)?;
    output.write(text.as_bytes())?;
    output.finish(&mut Streams { input: &mut io::empty(), out: &mut io::sink(), err: &mut io::sink(), raw_out: None })
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> Failure {
    move |error| Failure::new(format!("cannot write {}: {error}", path.display()))
}

fn start_draft(file: &Path) -> io::Result<Guarded<NamedTempFile>> {
    let existing = fs::metadata(file).ok();
    if let Some(existing) = &existing {
        // Replacing a file asks only its directory for permission.
        if existing.permissions().readonly() {
            return Err(io::Error::other("the file is read-only"));
        }
        File::options().append(true).open(file)?;
    }
    let directory = file.parent().unwrap_or(file);
    let make = || tempfile::Builder::new().prefix(".mirfold").make_in(directory, |path| File::create_new(path));
    let draft = cleanup::temporary(make)?;
    if let Some(existing) = existing {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Not everyone may give a file away.
            _ = fchown(draft.as_file(), Some(existing.uid()), Some(existing.gid()));
        }
        draft.as_file().set_permissions(existing.permissions())?;
    }
    Ok(draft)
}

/// The draft reaches the disk first, so that a crash leaves the old file or the new one.
fn replace(file: &Path, draft: Guarded<NamedTempFile>) -> io::Result<()> {
    draft.as_file().sync_all()?;
    draft.value.persist(file)?;
    Ok(())
}

/// Drops what it is given once its reader has gone, so that a closed pipe changes neither the work nor the status.
pub(crate) struct Pipe<W>(pub W);

impl<W: Write> Write for Pipe<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_closed(self.0.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(self.0.flush(), ())
    }
}

fn unless_closed<T>(result: io::Result<T>, otherwise: T) -> io::Result<T> {
    result.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(otherwise) } else { Err(error) })
}
