//! Splits a YAML stream into documents.

use std::ops::Range;

use memchr::memmem;

use super::mapping::{count_lines, is_blank};

#[derive(Debug)]
pub(super) struct Document {
    /// From just after its `---`, if it has one.
    pub range: Range<usize>,
    pub line: u32,
    /// It ends with `...`.
    pub is_closed: bool,
}

/// Leaves out documents with nothing but comments and directives.
pub(super) fn split(text: &str) -> Vec<Document> {
    let bytes = text.as_bytes();
    let mut markers = Vec::new();
    for marker in ["\n---", "\n..."] {
        markers.extend(text.starts_with(&marker[1..]).then_some(0));
        markers.extend(memmem::find_iter(bytes, marker).map(|newline| newline + 1));
    }
    markers.retain(|&start| bytes.get(start + 3).is_none_or(u8::is_ascii_whitespace));
    markers.sort_unstable();
    let mut documents = Vec::new();
    let (mut start, mut line) = (0, 1);
    for end in markers.into_iter().chain([text.len()]) {
        let content = &text[start..end];
        if !content.lines().all(|line| is_blank(line) || line.starts_with("%YAML") || line.starts_with("%TAG")) {
            documents.push(Document { range: start..end, line, is_closed: text[end..].starts_with("...") });
        }
        line += count_lines(content);
        start = end + 3;
    }
    documents
}
