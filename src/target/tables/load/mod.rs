//! Reads table files and compiles them into `Tables`.

mod cpus;
mod meanings;
mod opcodes;
mod patterns;
mod registers;
mod schema;
mod twins;

use super::{Names, Tables};
use crate::yaml;
use opcodes::OpcodeLoader;
use schema::TableFile;

const FORMAT: u32 = 1;
const MAX_FILE_BYTES: usize = 32 << 20;
const GENERIC: (&str, &str) = ("generic.yaml", include_str!("../../../../targets/generic.yaml"));

/// A mistake in a target table. It displays as `file:line: cause`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}:{line}: {cause}")]
pub struct TableError {
    file: String,
    line: usize,
    cause: String,
}

/// A mistake, and the word of the file that shows where it is.
struct Mistake {
    word: String,
    cause: String,
    /// The word is given twice, and the later one is to blame.
    repeated: bool,
}

type Loaded<T = ()> = Result<T, Mistake>;

fn mistake(word: &str, cause: impl Into<String>) -> Mistake {
    Mistake { word: word.to_owned(), cause: cause.into(), repeated: false }
}

fn unknown(kind: &str, word: &str) -> Mistake {
    mistake(word, format!("unknown {kind} `{word}`"))
}

fn declared_twice(kind: &str, name: &str) -> Mistake {
    Mistake { repeated: true, ..mistake(name, format!("{kind} `{name}` is declared twice")) }
}

fn intern(names: &mut Names, name: &str) -> Loaded<u16> {
    names.intern(name).ok_or_else(|| mistake(name, format!("more than {} names of one kind", Names::CAPACITY)))
}

fn declare(names: &mut Names, kind: &str, name: &str) -> Loaded<u16> {
    if name.is_empty() || !name.bytes().all(is_name_byte) {
        return Err(mistake(name, format!("{kind} name `{name}` needs letters, digits and `_` only")));
    }
    if names.find(name).is_some() {
        return Err(declared_twice(kind, name));
    }
    intern(names, name)
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

impl Mistake {
    /// serde keeps no positions, so the line is found by looking for the word.
    fn line_in(&self, text: &str) -> usize {
        let has_word = |line: &str| {
            let code = line.split(" #").next().unwrap_or(line);
            let is_boundary = |byte: Option<&u8>| !byte.copied().is_some_and(is_name_byte);
            !code.starts_with('#')
                && code.match_indices(&self.word).any(|(at, word)| {
                    is_boundary(code.as_bytes()[..at].last()) && is_boundary(code.as_bytes().get(at + word.len()))
                })
        };
        let mut lines = text.lines().zip(1..).filter(|(line, _)| has_word(line)).map(|(_, number)| number);
        let first = lines.next().unwrap_or(1);
        if self.repeated { lines.next().unwrap_or(first) } else { first }
    }
}

impl Tables {
    /// Compiles files, given as name and text, on top of `base` or of the generic opcodes.
    pub fn load(base: Option<&Self>, files: &[(&str, &str)]) -> Result<Self, TableError> {
        let mut loader = OpcodeLoader::new(base.cloned().unwrap_or_default());
        let generic = base.is_none().then_some(&GENERIC);
        for &(name, text) in generic.into_iter().chain(files) {
            let error = |line, cause| TableError { file: name.to_owned(), line, cause };
            if text.len() > MAX_FILE_BYTES {
                return Err(error(1, format!("a table file may have {} MiB at most", MAX_FILE_BYTES >> 20)));
            }
            let text = text.trim_start_matches('\u{feff}');
            let file: TableFile = yaml::parse(text).map_err(|bad| error(bad.line, bad.cause))?;
            add_file(&mut loader, &file).map_err(|bad| error(bad.line_in(text), bad.cause))?;
        }
        let last = files.last().unwrap_or(&GENERIC).0;
        loader.finish().map_err(|bad| TableError { file: last.to_owned(), line: 1, cause: bad.cause })
    }
}

fn add_file(loader: &mut OpcodeLoader, file: &TableFile) -> Loaded {
    match file.format {
        Some(FORMAT) => {}
        Some(other) => {
            return Err(mistake("format", format!("format {other} is unknown; this version reads {FORMAT}")));
        }
        None => return Err(mistake("format", format!("the file must say `format: {FORMAT}`"))),
    }
    if let Some(name) = &file.name {
        loader.tables.name.clone_from(name);
    }
    registers::add(&mut loader.tables.registers, file)?;
    cpus::add(&mut loader.tables, file)?;
    loader.add(file)?;
    twins::add(&mut loader.tables, &file.twins)?;
    meanings::add(loader, &file.meanings)
}
