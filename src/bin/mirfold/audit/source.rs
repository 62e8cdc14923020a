//! Finds the line of source code behind a debug location.

use std::path::{Path, PathBuf};

use hashbrown::HashMap;
use serde::Serialize;

use crate::io::files;

/// The directories of a module's source files.
#[derive(Default)]
pub(crate) struct Sources {
    /// By the names in debug locations.
    directories: HashMap<String, PathBuf>,
    /// That of the audited file, for a module that was compiled elsewhere.
    neighbourhood: PathBuf,
}

#[derive(Serialize)]
pub(crate) struct SourceLine {
    pub file: String,
    pub line: usize,
    /// In bytes, from 1. It is 0 if it is not known.
    pub column: usize,
    /// `None` if the file cannot be read.
    pub text: Option<String>,
}

impl SourceLine {
    fn is_at_brace(&self) -> bool {
        let rest = self.text.as_ref().and_then(|text| text.get(self.column.checked_sub(1)?..));
        rest.is_some_and(|rest| rest.starts_with('{'))
    }
}

impl Sources {
    pub fn new(module: &str, audited: &Path) -> Self {
        let entries = module.lines().filter_map(|line| {
            let (name, rest) = line.split_once("!DIFile(filename: \"")?.1.split_once("\", directory: \"")?;
            Some((name.to_owned(), PathBuf::from(rest.split('"').next()?)))
        });
        Self { directories: entries.collect(), neighbourhood: audited.parent().unwrap_or(audited).to_owned() }
    }

    /// For a location such as `math.h:4:12 @[ kernel.cl:9:3 ]`: the line itself, and then each call that it was inlined at.
    pub fn lines(&self, location: &str) -> Vec<SourceLine> {
        let places = location.split(" @[ ").map(|place| place.trim_end_matches([' ', ']']));
        let mut lines: Vec<SourceLine> = places.filter_map(|place| self.line(place)).collect();
        // clang wraps an OpenCL kernel's body in a call, which it places at the opening brace.
        if lines.len() > 1 && lines.last().is_some_and(SourceLine::is_at_brace) {
            lines.pop();
        }
        lines
    }

    fn line(&self, place: &str) -> Option<SourceLine> {
        let split =
            |text: &'_ str| text.rsplit_once(':').and_then(|(rest, number)| Some((rest.len(), number.parse().ok()?)));
        let (end, last) = split(place)?;
        let (end, line, column) = split(&place[..end]).map_or((end, last, 0), |(end, line)| (end, line, last));
        let file = &place[..end];
        let recorded = self.directories.get(file).map(|directory| directory.join(file));
        let nearby = Path::new(file).file_name().map(|name| self.neighbourhood.join(name));
        let path = [recorded, Some(file.into()), nearby].into_iter().flatten().find(|path| path.is_file());
        let index = usize::checked_sub(line, 1)?;
        let contents = path.and_then(|path| files::read(&path).ok());
        // clang takes a lone carriage return for the end of a line too.
        let text =
            contents.and_then(|file| Some(file.text.lines().flat_map(|it| it.split('\r')).nth(index)?.to_owned()));
        Some(SourceLine { file: file.strip_prefix("./").unwrap_or(file).to_owned(), line, column, text })
    }
}
