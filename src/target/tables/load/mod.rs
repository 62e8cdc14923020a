//! Reads table files and compiles them into `Tables`.

#[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "the command and the build read dumps"))]
pub(super) mod amdgpu;
mod cpus;
mod later_passes;
mod meanings;
mod opcodes;
mod patterns;
mod registers;
mod rules;
mod schema;
mod twins;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::{Names, Tables};
use crate::yaml;
use opcodes::OpcodeLoader;
use rules::RuleFile;
use schema::TableFile;

const FORMAT: u32 = 1;
const MAX_FILE_BYTES: usize = 32 << 20;
/// What every target starts from.
const GENERIC: [(&str, &str); 2] = [
    ("generic.yaml", include_str!("../../../../targets/generic.yaml")),
    ("rules.yaml", include_str!("../../../../targets/rules.yaml")),
];

/// A mistake in a target table. It displays as `file:line: cause`.
///
/// ```
/// let table = "format: 1\nopcodes: [{names: [NOP], flags: [quick]}]";
/// let error = mirfold::Architecture::from_yaml(&[("mine.yaml", table)]).unwrap_err();
/// assert_eq!(error.to_string(), "mine.yaml:2: unknown flag `quick`");
/// ```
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
    /// The top-level list that has it, and the position there.
    item: Option<(&'static str, usize)>,
}

type Loaded<T = ()> = Result<T, Mistake>;

fn mistake(word: &str, cause: impl Into<String>) -> Mistake {
    Mistake { word: word.to_owned(), cause: cause.into(), item: None }
}

fn unknown(kind: &str, word: &str) -> Mistake {
    mistake(word, format!("unknown {kind} `{word}`"))
}

fn declared_twice(kind: &str, name: &str) -> Mistake {
    mistake(name, format!("{kind} `{name}` is declared twice"))
}

/// Loads the items of the top-level list `key`, and notes which one has a mistake.
fn each<T>(key: &'static str, items: &[T], mut add: impl FnMut(&T) -> Loaded) -> Loaded {
    for (index, item) in items.iter().enumerate() {
        add(item).map_err(|mistake| Mistake { item: Some((key, index)), ..mistake })?;
    }
    Ok(())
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

/// serde keeps no positions, so a line is found by looking for a word, from the start of a list's item on.
fn line_of(word: &str, item: Option<(&str, usize)>, text: &str) -> usize {
    let has_word = |line: &str| {
        let code = line.split(" #").next().unwrap_or(line);
        let is_boundary = |byte: Option<&u8>| !byte.copied().is_some_and(is_name_byte);
        !code.starts_with('#')
            && code.match_indices(word).any(|(at, word)| {
                is_boundary(code.as_bytes()[..at].last()) && is_boundary(code.as_bytes().get(at + word.len()))
            })
    };
    let start = item.and_then(|(key, index)| item_start(text, key, index)).unwrap_or(0);
    start + text.lines().skip(start).position(has_word).unwrap_or(0) + 1
}

/// How many lines come before an item of a top-level list, or before the list if that is in flow style.
fn item_start(text: &str, key: &str, index: usize) -> Option<usize> {
    let start = text.lines().position(|line| line.split(':').next() == Some(key))?;
    let is_inside = |line: &&str| !line.starts_with(|first: char| first.is_ascii_alphabetic());
    let lines = text.lines().skip(start + 1).take_while(is_inside).zip(start + 1..);
    let mut dashes = lines.filter(|(line, _)| line.trim_start().starts_with('-')).peekable();
    let column = dashes.peek().and_then(|(line, _)| line.find('-'));
    Some(dashes.filter(|(line, _)| line.find('-') == column).nth(index).map_or(start, |item| item.1))
}

/// Whose a table file is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Generic,
    /// It was written for another LLVM than the one that the earlier files are from.
    Borrowed,
    Given,
}

impl Tables {
    /// Compiles files, given as name and text, on top of `base` or of the generic opcodes.
    pub fn load(base: Option<&Self>, files: &[(&str, &str)]) -> Result<Self, TableError> {
        let generic = if base.is_none() { &GENERIC[..] } else { &[] };
        load(base.cloned().unwrap_or_default(), &[(Origin::Generic, generic), (Origin::Given, files)])
    }

    /// Compiles a dump of LLVM's tables, and the written ones, which are `Given` for it or `Borrowed`.
    pub fn read_dump(directory: &Path, written: Origin) -> Result<Self, TableError> {
        let mut files = Vec::new();
        for name in amdgpu::DUMPED_FILES {
            let path = directory.join(name);
            let file = path.display().to_string();
            let mut text = String::new();
            // Loading refuses what is longer than the limit.
            let read = File::open(&path).and_then(|it| it.take(MAX_FILE_BYTES as u64 + 1).read_to_string(&mut text));
            read.map_err(|error| TableError { file: file.clone(), line: 1, cause: error.to_string() })?;
            files.push((file, text));
        }
        let dump: Vec<(&str, &str)> = files.iter().map(|(file, text)| (&**file, &**text)).collect();
        let groups = [(Origin::Generic, &GENERIC[..]), (Origin::Given, &dump), (written, &amdgpu::WRITTEN_FILES)];
        load(Self::default(), &groups)
    }
}

fn load(base: Tables, groups: &[(Origin, &[(&str, &str)])]) -> Result<Tables, TableError> {
    let mut loader = OpcodeLoader::new(base);
    let mut last = GENERIC[0].0;
    for &(origin, files) in groups {
        for &(name, text) in files {
            load_file(&mut loader, origin, name, text)?;
            last = name;
        }
    }
    loader.finish().map_err(|bad| TableError { file: last.to_owned(), line: 1, cause: bad.cause })
}

fn load_file(loader: &mut OpcodeLoader, origin: Origin, name: &str, text: &str) -> Result<(), TableError> {
    let error = |line, cause| TableError { file: name.to_owned(), line, cause };
    if text.len() > MAX_FILE_BYTES {
        return Err(error(1, format!("a table file may have {} MiB at most", MAX_FILE_BYTES >> 20)));
    }
    let text = text.trim_start_matches('\u{feff}');
    let mut file: TableFile = yaml::parse(text).map_err(|bad| error(bad.line, bad.cause))?;
    if origin == Origin::Borrowed {
        amdgpu::adapt(&mut file, loader);
    }
    let mut rule_file = RuleFile { name, rules: Vec::new() };
    let add_rule = |loader: &mut OpcodeLoader, file: &mut RuleFile, rule: &schema::Rule| {
        let line = line_of(&rule.name, Some(("rules", file.rules.len())), text);
        rules::add(&mut loader.tables, file, rule, line)
    };
    add_file(loader, &file)
        .and_then(|()| each("rules", &file.rules, |rule| add_rule(loader, &mut rule_file, rule)))
        .map_err(|bad| error(line_of(&bad.word, bad.item, text), bad.cause))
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
    loader.tables.llvm_version = file.llvm_version.or(loader.tables.llvm_version);
    registers::add(&mut loader.tables.registers, file)?;
    cpus::add(&mut loader.tables, file)?;
    loader.add(file)?;
    each("twins", &file.twins, |entry| twins::add(&mut loader.tables, entry))?;
    each("later_passes", &file.later_passes, |entry| later_passes::add(loader, entry))?;
    each("meanings", &file.meanings, |entry| meanings::add(loader, entry))
}
