//! Inputs, outputs and error messages.

pub(crate) mod diagnostics;
pub(crate) mod files;
pub(crate) mod output;

use std::io::{Read, Write};

pub(crate) use diagnostics::Failure;

/// Those of the process, or buffers where a test runs a command.
pub(crate) struct Streams<'a> {
    pub input: &'a mut dyn Read,
    pub out: &'a mut dyn Write,
    pub err: &'a mut dyn Write,
    /// For the main output, which is never coloured and can be large.
    pub raw_out: Option<&'a mut dyn Write>,
}
