//! Splits a YAML stream into documents.

use std::ops::Range;

use memchr::memmem;

use super::mapping::{count_lines, is_blank, lines};

#[derive(Debug)]
pub(super) struct Document {
    /// From just after its `---`, if it has one.
    pub range: Range<usize>,
    pub line: u32,
    /// It ends with `...`.
    pub is_closed: bool,
}

/// Leaves out documents with nothing but comments and directives. The text has no carriage returns.
pub(super) fn split(text: &str) -> Vec<Document> {
    let bytes = text.as_bytes();
    let mut documents = Vec::new();
    let mut start = 0;
    let mut first_line = 1;
    let after_line_ends = ["\n---", "\n..."].into_iter().flat_map(|marker| memmem::find_iter(bytes, marker));
    let mut markers: Vec<usize> = std::iter::once(0).chain(after_line_ends.map(|end| end + 1)).collect();
    markers.sort_unstable();
    for at in markers.into_iter().filter(|&at| starts_with_marker(&bytes[at..])) {
        documents.push(Document { range: start..at, line: first_line, is_closed: bytes[at] == b'.' });
        first_line += count_lines(&text[start..at]);
        start = at + "---".len();
    }
    documents.push(Document { range: start..text.len(), line: first_line, is_closed: false });
    documents.retain(|document| !lines(&text[document.range.clone()]).all(is_filler));
    documents
}

fn starts_with_marker(bytes: &[u8]) -> bool {
    matches!(bytes.first_chunk(), Some(b"---" | b"...")) && bytes.get(3).is_none_or(u8::is_ascii_whitespace)
}

fn is_filler(line: &str) -> bool {
    is_blank(line) || line.starts_with("%YAML") || line.starts_with("%TAG")
}
