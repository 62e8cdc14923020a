//! Why a text did not pass its checks.

const LINES_AROUND: usize = 2;
const LINES_AFTER: usize = 12;
const LONGEST_LINE: usize = 300;

/// A check that did not hold, or could not be read.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct CheckError {
    line: Option<usize>,
    message: String,
    unsupported: bool,
}

impl CheckError {
    /// The line of the check at fault, counted from 1.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// Whether there is no verdict, because the checks need a part of FileCheck that is missing here.
    pub fn is_unsupported(&self) -> bool {
        self.unsupported
    }

    pub(super) fn new(message: impl Into<String>) -> Self {
        Self { line: None, message: message.into(), unsupported: false }
    }

    pub(super) fn unsupported(message: impl Into<String>) -> Self {
        Self { unsupported: true, ..Self::new(message) }
    }

    pub(super) fn in_check(self, line: Option<usize>, source: &str) -> Self {
        Self { line, ..self.note(&shortened(source.as_bytes())) }
    }

    pub(super) fn note(mut self, note: &str) -> Self {
        self.message += &format!("\n  {note}");
        self
    }

    /// Adds the lines of `input` around `offset`.
    pub(super) fn showing(mut self, heading: &str, input: &[u8], offset: usize) -> Self {
        let input = input.strip_suffix(b"\n").unwrap_or(input);
        let marked = memchr::memchr_iter(b'\n', &input[..offset.min(input.len())]).count();
        self.message += &format!("\n{heading} the marked line of the output:");
        let lines = || input.split(|&byte| byte == b'\n').enumerate();
        // A function's fields would fill the excerpt, and a check is nearly always about its body.
        let mut document = lines().skip(marked).take_while(|(_, line)| *line != b"...");
        let body = document.find(|(_, line)| line.starts_with(b"body:")).map_or(marked, |(index, _)| index);
        for (index, line) in lines().take(body + LINES_AFTER + 1).skip(marked.saturating_sub(LINES_AROUND)) {
            if index <= marked + LINES_AROUND || index >= body {
                let mark = if index == marked { '>' } else { ' ' };
                self.message += &format!("\n  {mark}{:4} | {}", index + 1, shortened(line));
            } else if index + 1 == body {
                self.message += "\n    ...";
            }
        }
        self
    }
}

pub(super) fn shortened(text: &[u8]) -> String {
    let ellipsis = if text.len() > LONGEST_LINE { "..." } else { "" };
    format!("{}{ellipsis}", String::from_utf8_lossy(&text[..text.len().min(LONGEST_LINE)]))
}
