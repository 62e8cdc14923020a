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
    kind: ErrorKind,
    line: u32,
    message: String,
}

/// What sort of fault an [`Error`] is, for programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text is no MIR for the target, or is past a limit.
    Syntax,
    /// The function is not in SSA form.
    NotSsa,
    /// The function breaks another rule of the verifier, or has an operand that cannot be made legal.
    Illegal,
    /// A call named something that the function or the target lacks, or asked for something impossible.
    InvalidArgument,
    /// Rules of the target's tables rewrite an instruction without end.
    EndlessRule,
}

impl Error {
    /// A syntax error, unless `of_kind` follows. `line` is 0 for what was not read from text.
    #[cold]
    pub(crate) fn new(line: u32, message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Syntax, line, message: crate::message::shortened(&message.into()) }
    }

    pub(crate) fn of_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    pub(crate) fn followed_by(self, more: &str) -> Self {
        Self { message: self.message + more, ..self }
    }

    #[cold]
    pub(crate) fn invalid_argument(message: impl Into<String>) -> Self {
        Self::new(0, message).of_kind(ErrorKind::InvalidArgument)
    }

    /// What sort of fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The line of the `.mir` text, counted from 1, if the fault was read from one.
    pub fn line(&self) -> Option<usize> {
        (self.line > 0).then_some(self.line as usize)
    }

    /// The cause, without the place.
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
