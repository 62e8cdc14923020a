//! The text of one check: fixed text, `{{regex}}` and `[[VARIABLE]]`.

use std::collections::BTreeMap;

use super::search::{RegexId, Searcher};
use super::{CheckError, posix};

/// FileCheck makes a pattern one regex, in which only this many groups can be referred back to.
const NUMBERED_GROUPS: usize = 9;

pub(super) enum Piece {
    Text(String),
    Regex(RegexId),
    /// The value that an earlier line, or `-D`, gave a variable.
    Variable(String),
    /// What the piece with this index matched: a variable used on the line that defines it.
    Repeat(usize),
    /// `[[@LINE]]`, already worked out.
    Line(String),
}

impl Piece {
    pub fn regex(posix: &str, searcher: &mut Searcher) -> Result<Self, CheckError> {
        searcher.compile(posix).map(Self::Regex)
    }
}

#[derive(Default)]
pub(super) struct Pattern {
    pub pieces: Vec<Piece>,
    /// For each variable that the pattern defines, the index of its piece.
    pub definitions: BTreeMap<String, usize>,
    /// The groups so far, as FileCheck counts them.
    groups: usize,
    /// Definitions from this piece on cannot be referred back to.
    repeatable: usize,
}

impl Pattern {
    pub fn new(pieces: Vec<Piece>) -> Self {
        Self { pieces, ..Self::default() }
    }

    pub fn has_variables(&self) -> bool {
        !self.definitions.is_empty()
            || self.pieces.iter().any(|piece| matches!(piece, Piece::Variable(_) | Piece::Line(_)))
    }

    pub fn append(&mut self, mut text: &str, line: Option<usize>, searcher: &mut Searcher) -> Result<(), CheckError> {
        while !text.is_empty() {
            let piece;
            if let Some(rest) = text.strip_prefix("{{") {
                let regex;
                (regex, text) = rest.split_once("}}").ok_or_else(|| CheckError::new("`{{` has no `}}`"))?;
                piece = Piece::regex(regex, searcher)?;
                self.groups += usize::from(regex.contains('|')) + posix::groups(regex);
            } else if let Some(rest) = text.strip_prefix("[[").filter(|rest| !rest.starts_with('[')) {
                let end = variable_end(rest.as_bytes())?;
                piece = self.variable(&rest[..end], line, searcher)?;
                text = &rest[end + 2..];
            } else {
                let opening = text.as_bytes().windows(2).skip(1).position(|pair| pair == b"{{" || pair == b"[[");
                let fixed;
                (fixed, text) = text.split_at(opening.map_or(text.len(), |at| at + 1));
                piece = Piece::Text(fixed.to_owned());
            }
            self.pieces.push(piece);
        }
        Ok(())
    }

    fn variable(&mut self, block: &str, line: Option<usize>, searcher: &mut Searcher) -> Result<Piece, CheckError> {
        if block.starts_with('#') {
            return Err(CheckError::unsupported("FileCheck's numeric variables"));
        }
        if let Some(offset) = block.strip_prefix("@LINE") {
            return line_number(offset, line).map(|number| Piece::Line(number.to_string()));
        }
        let (name, regex) = block.split_once(':').map_or((block, None), |(name, regex)| (name, Some(regex)));
        if !is_variable_name(name) {
            return Err(CheckError::new(format!("`{name}` is not a variable name")));
        }
        let Some(regex) = regex else { return self.use_of(name) };
        if self.groups < NUMBERED_GROUPS {
            self.repeatable = self.pieces.len() + 1;
        }
        self.groups += 1 + posix::groups(regex);
        self.definitions.insert(name.to_owned(), self.pieces.len());
        if regex.is_empty() { Ok(Piece::Text(String::new())) } else { Piece::regex(regex, searcher) }
    }

    fn use_of(&self, name: &str) -> Result<Piece, CheckError> {
        match self.definitions.get(name) {
            None => Ok(Piece::Variable(name.to_owned())),
            Some(&index) if index < self.repeatable => Ok(Piece::Repeat(index)),
            Some(_) => {
                Err(CheckError::new(format!("too many groups precede {name} for it to be used on the same line")))
            }
        }
    }
}

pub(super) fn is_variable_name(name: &str) -> bool {
    let name = name.strip_prefix('$').unwrap_or(name);
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// The place of the `]]` that closes a variable, whose regex may have brackets of its own.
fn variable_end(text: &[u8]) -> Result<usize, CheckError> {
    let mut at = 0;
    let mut depth = 0_usize;
    while let Some(byte) = text.get(at) {
        match byte {
            b']' if depth == 0 && text.get(at + 1) == Some(&b']') => return Ok(at),
            b']' if depth == 0 => return Err(CheckError::new("a variable has a `]` without a `[`")),
            b']' => depth -= 1,
            b'[' => depth += 1,
            b'\\' => at += 1,
            _ => {}
        }
        at += 1;
    }
    Err(CheckError::new("`[[` has no `]]`"))
}

fn line_number(offset: &str, line: Option<usize>) -> Result<usize, CheckError> {
    let line = line.ok_or_else(|| CheckError::new("@LINE has no value on the command line"))?;
    let offset = if offset.is_empty() { "+0" } else { offset };
    let offset = offset.parse().ok().filter(|_| offset.starts_with(['+', '-']));
    offset
        .and_then(|offset| line.checked_add_signed(offset))
        .ok_or_else(|| CheckError::new("expected @LINE, @LINE+N or @LINE-N, with a result that is not negative"))
}
