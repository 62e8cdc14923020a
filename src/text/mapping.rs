//! Splits a YAML block mapping into entries by indentation, which is far quicker than parsing it.

use std::borrow::Cow;

use serde::de::DeserializeOwned;

use super::cursor::Cursor;

use crate::mir::Error;
use crate::yaml;

#[derive(Clone, Copy, Debug)]
pub(super) struct Entry<'a> {
    pub key: &'a str,
    /// From the start of the key's line to the next key's.
    pub text: &'a str,
    /// What follows the colon, with the lines below.
    pub value: &'a str,
    pub indent: usize,
    pub line: u32,
}

pub(super) fn count_lines(text: &str) -> u32 {
    memchr::memchr_iter(b'\n', text.as_bytes()).count() as u32
}

/// The first line, and what follows its end.
pub(super) fn split_line(text: &str) -> (&str, &str) {
    memchr::memchr(b'\n', text.as_bytes()).map_or((text, ""), |end| (&text[..end], &text[end + 1..]))
}

/// As `str::lines`, but quicker, for text without carriage returns.
pub(super) fn lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        if text.is_empty() {
            return None;
        }
        let (line, rest) = split_line(text);
        text = rest;
        Some(line)
    })
}

/// Whether a line is empty or a comment.
pub(super) fn is_blank(line: &str) -> bool {
    matches!(line.trim_ascii_start().as_bytes(), [] | [b'#', ..])
}

pub(super) fn indentation(line: &str) -> usize {
    line.bytes().take_while(|&byte| byte == b' ').count()
}

/// The line up to a `#` that starts a comment.
pub(super) fn without_comment(line: &str) -> &str {
    let mut quote = None;
    let mut previous = b' ';
    for (index, byte) in line.bytes().enumerate() {
        match (quote, byte) {
            (None, b'#') if previous.is_ascii_whitespace() => return &line[..index],
            (None, b'\'' | b'"') if matches!(previous, b' ' | b'[' | b'{' | b',' | b'\'') => quote = Some(byte),
            (Some(open), _) if byte == open && (open == b'\'' || previous != b'\\') => quote = None,
            _ => {}
        }
        previous = byte;
    }
    line
}

/// The entries, or the number of the first line that doesn't fit a block mapping.
pub(super) fn entries(text: &str, first_line: u32) -> Result<Vec<Entry<'_>>, u32> {
    let mut entries: Vec<Entry> = Vec::with_capacity((text.len() / 16).min(64));
    let mut key_indent = usize::MAX;
    let mut entry_start = 0;
    let mut value_start = 0;
    let mut next_start = 0;
    for (content, line) in lines(text).zip(first_line..) {
        let start = next_start;
        next_start += content.len() + 1;
        // Most lines of a document are within its body or its lists.
        if key_indent == 0 && content.starts_with(' ') {
            continue;
        }
        let indent = indentation(content);
        // A sequence, or the end of a flow collection, may stand at its key's indentation.
        let continues = !entries.is_empty() && content[indent..].starts_with(['-', ']', '}']);
        if is_blank(content) || indent > key_indent || continues {
            continue;
        }
        if !entries.is_empty() && indent != key_indent {
            return Err(line);
        }
        let (key, colon) = read_key(&content[indent..]).ok_or(line)?;
        if let Some(last) = entries.last_mut() {
            last.text = &text[entry_start..start];
            last.value = &text[value_start..start];
        }
        key_indent = indent;
        entry_start = start;
        value_start = start + indent + colon + 1;
        entries.push(Entry { key, text: &text[start..], value: &text[value_start..], indent, line });
    }
    Ok(entries)
}

/// The key without its quotes, and the position of its colon.
fn read_key(line: &str) -> Option<(&str, usize)> {
    // A literal "" points at no memory, which makes comparing with it slow on some CPUs.
    let (quote, inside) = line.split_at(usize::from(line.starts_with(['\'', '"'])));
    let key = Cursor::new(inside).word();
    let after = inside[key.len()..].strip_prefix(quote)?.trim_ascii_start().strip_prefix(':')?;
    let is_word = key.as_bytes().first().is_some_and(u8::is_ascii_alphanumeric);
    if !is_word || !after.as_bytes().first().is_none_or(u8::is_ascii_whitespace) {
        return None;
    }
    Some((key, line.len() - after.len() - 1))
}

impl<'a> Entry<'a> {
    /// The value as a full YAML parser reads it.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Error> {
        let fail = |line: usize, cause: &str| Error::new(self.line + line.saturating_sub(1) as u32, cause);
        let mut map: std::collections::BTreeMap<String, T> =
            yaml::parse(self.text).map_err(|error| fail(error.line, &error.cause))?;
        map.remove(self.key).ok_or_else(|| fail(1, "malformed field"))
    }

    pub fn scalar(&self) -> Result<Cow<'a, str>, Error> {
        let value = self.value.trim_ascii();
        let word = value.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')).unwrap_or(value);
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$');
        if !word.is_empty() && word.bytes().all(is_plain) {
            Ok(word.into())
        } else {
            self.parse::<String>().map(Cow::Owned)
        }
    }

    /// A value of one word, without its quotes.
    pub fn word(&self) -> &'a str {
        without_comment(self.value).trim_ascii().trim_matches(['\'', '"'])
    }

    /// llc reads the booleans of YAML 1.1.
    pub fn boolean(&self) -> Option<bool> {
        let word = self.word();
        let is_among = |words: [&str; 4]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
        if is_among(["true", "yes", "on", "y"]) {
            Some(true)
        } else if is_among(["false", "no", "off", "n"]) {
            Some(false)
        } else {
            None
        }
    }

    /// The lines of a literal block scalar, if the value is one.
    pub fn literal_block(&self) -> Option<&'a str> {
        literal_block(self.value)
    }

    /// Appends the entry without its indentation, its comments, trailing spaces and the quotes of its key.
    pub fn copy_to(&self, out: &mut String) {
        out.push_str(self.key);
        out.push(':');
        if self.indent == 0 && is_tidy(self.value) {
            out.push_str(self.value);
            return;
        }
        let has_comments = memchr::memchr(b'#', self.value.as_bytes()).is_some();
        for (index, line) in lines(self.value).enumerate() {
            let line = if index == 0 { line } else { &line[indentation(line).min(self.indent)..] };
            let line = if has_comments { without_comment(line) } else { line }.trim_ascii_end();
            if index > 0 && !line.is_empty() {
                out.push('\n');
            }
            out.push_str(line);
        }
        out.push('\n');
    }
}

/// Whether the text ends its last line, and has no comment, no empty line and no trailing space.
fn is_tidy(text: &str) -> bool {
    let bytes = text.as_bytes();
    let is_flaw = |at: usize| bytes[at] == b'#' || (at > 0 && bytes[at - 1] <= b' ');
    text.ends_with('\n') && !memchr::memchr2_iter(b'#', b'\n', bytes).any(is_flaw)
}

/// The lines after a header such as `|` or `|-`.
pub(super) fn literal_block(value: &str) -> Option<&str> {
    let (header, lines) = split_line(value);
    let indicators = without_comment(header).trim_ascii().strip_prefix('|')?;
    indicators.bytes().all(|byte| matches!(byte, b'+' | b'-' | b'1'..=b'9')).then_some(lines)
}
