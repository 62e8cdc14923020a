//! A fault in a function or in its text.

use std::fmt;

/// What is wrong with a function, and where.
#[doc = example!(
    r#"let text = text.replace("S_MOV_B32", "S_MOVE");"#
    "let error = mirfold::MirFile::parse(&text)?.function(0, &target).unwrap_err();"
    r#"assert_eq!(error.to_string(), "line 6: unknown opcode `S_MOVE`");"#
)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    line: u32,
    message: String,
}

impl Error {
    /// `line` is 0 for what was not read from text.
    #[cold]
    pub(crate) fn new(line: u32, message: impl Into<String>) -> Self {
        Self { line, message: crate::message::shortened(&message.into()) }
    }

    /// The line of the `.mir` text, counted from 1, if the fault was read from one.
    #[doc = example!(
        r#"let text = text.replace("S_MOV_B32", "S_MOVE");"#
        "let error = mirfold::MirFile::parse(&text)?.function(0, &target).unwrap_err();"
        "assert_eq!(error.line(), Some(6));"
    )]
    pub fn line(&self) -> Option<usize> {
        (self.line > 0).then_some(self.line as usize)
    }

    /// The cause, without the place.
    #[doc = example!(
        r#"let text = text.replace("S_MOV_B32", "S_MOVE");"#
        "let error = mirfold::MirFile::parse(&text)?.function(0, &target).unwrap_err();"
        r#"assert_eq!(error.message(), "unknown opcode `S_MOVE`");"#
    )]
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line() {
            Some(line) => write!(f, "line {line}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}
