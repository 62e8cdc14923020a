//! Splits a YAML stream into documents.

use std::ops::Range;

use super::mapping::{is_blank, lines};
use super::scan::find_counting_lines;

#[derive(Debug)]
pub(super) struct Document {
    /// From just after its `---`, if it has one.
    pub range: Range<usize>,
    pub line: u32,
    /// It ends with `...`.
    pub is_closed: bool,
}

/// Leaves out documents with nothing but comments and directives. `None` if the text has a carriage return.
pub(super) fn split(text: &str) -> Option<Vec<Document>> {
    let bytes = text.as_bytes();
    let is_marker = |at: usize| {
        matches!(bytes[at..].first_chunk(), Some(b"---" | b"..."))
            && bytes.get(at + 3).is_none_or(u8::is_ascii_whitespace)
    };
    let mut documents = Vec::new();
    let (mut start, mut first_line) = (0, 1);
    // The start of a line that may be a marker.
    let (mut at, mut line) = (0, 1);
    loop {
        if at == text.len() || is_marker(at) {
            let is_filler = |line: &str| is_blank(line) || line.starts_with("%YAML") || line.starts_with("%TAG");
            if !lines(&text[start..at]).all(is_filler) {
                documents.push(Document { range: start..at, line: first_line, is_closed: text[at..].starts_with('.') });
            }
            (start, first_line) = (at + 3, line);
        }
        if at == text.len() {
            return Some(documents);
        }
        let stops = |byte, next| (byte == b'\r') | ((byte == b'\n') & ((next == b'-') | (next == b'.')));
        let (end, count) = find_counting_lines(text, at, stops);
        if bytes.get(end) == Some(&b'\r') {
            return None;
        }
        (at, line) = (text.len().min(end + 1), line + count + 1);
    }
}
