//! Errors as values.

use std::ffi::{c_char, CString};

use mirfold::{Error, ErrorKind, TableError, TargetError};

use crate::boundary::c_string;

/// What sort of fault an error is. Later versions may add kinds.
#[repr(u32)]
#[derive(Clone, Copy, Debug)]
pub enum MirfoldErrorKind {
    /// The text is no MIR for the target, or is past a limit.
    Syntax,
    /// The function is not in SSA form.
    NotSsa,
    /// The function breaks another rule of the verifier, or has an operand that cannot be made legal.
    Illegal,
    /// A pointer is NULL, or the call named something that the function or the target lacks.
    InvalidArgument,
    /// Rules of the tables rewrite an instruction without end.
    EndlessRule,
    /// A table file is malformed.
    Table,
    /// The architecture has no such CPU or feature.
    Target,
    /// The interpreter found that the passes changed what the function does.
    Different,
    /// A fault in mirfold. The handles that the call could change are good only to be freed.
    Internal,
}

/// Why a call failed.
pub struct MirfoldError {
    kind: MirfoldErrorKind,
    line: usize,
    message: CString,
}

impl MirfoldError {
    pub(crate) fn new(kind: MirfoldErrorKind, message: impl Into<String>) -> Self {
        Self { kind, line: 0, message: c_string(message) }
    }

    #[cold]
    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(MirfoldErrorKind::InvalidArgument, message)
    }
}

impl From<Error> for MirfoldError {
    fn from(error: Error) -> Self {
        let kind = match error.kind() {
            ErrorKind::Syntax => MirfoldErrorKind::Syntax,
            ErrorKind::NotSsa => MirfoldErrorKind::NotSsa,
            ErrorKind::Illegal => MirfoldErrorKind::Illegal,
            ErrorKind::InvalidArgument => MirfoldErrorKind::InvalidArgument,
            ErrorKind::EndlessRule => MirfoldErrorKind::EndlessRule,
            _ => MirfoldErrorKind::Internal,
        };
        Self { line: error.line().unwrap_or(0), ..Self::new(kind, error.message()) }
    }
}

impl From<TableError> for MirfoldError {
    fn from(error: TableError) -> Self {
        Self::new(MirfoldErrorKind::Table, error.to_string())
    }
}

impl From<TargetError> for MirfoldError {
    fn from(error: TargetError) -> Self {
        Self::new(MirfoldErrorKind::Target, error.to_string())
    }
}

#[no_mangle]
pub extern "C" fn mirfold_error_kind(error: Option<&MirfoldError>) -> MirfoldErrorKind {
    error.map_or(MirfoldErrorKind::InvalidArgument, |error| error.kind)
}

/// The cause, without the line.
#[no_mangle]
pub extern "C" fn mirfold_error_message(error: Option<&MirfoldError>) -> *const c_char {
    error.map_or(std::ptr::null(), |error| error.message.as_ptr())
}

/// The line of the text, or the one that the instruction was built with; 0 if there is none.
#[no_mangle]
pub extern "C" fn mirfold_error_line(error: Option<&MirfoldError>) -> usize {
    error.map_or(0, |error| error.line)
}

/// Like every call that frees, it accepts NULL.
#[no_mangle]
pub extern "C" fn mirfold_error_free(error: Option<Box<MirfoldError>>) {
    drop(error);
}
