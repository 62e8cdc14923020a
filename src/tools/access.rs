//! Opens a few of the library's private items to the command.
//!
//! A public method of a public type would be part of the API, so such methods are repeated here in traits.

use std::ops::Range;

use serde::de::DeserializeOwned;

pub use crate::check::{CompareOptions, Comparison, NewValues, Verdict, compare};
use crate::edit::Rule;
use crate::target::OpcodeFlags;
pub use crate::text::Finished;
use crate::{Architecture, Error, Function, MirFile, Run, Target};

pub const DEFAULT_FUEL: u64 = crate::interp::DEFAULT_FUEL;
pub const LLVM_VERSIONS: [u32; crate::target::LLVM_VERSIONS.len()] = crate::target::LLVM_VERSIONS;
pub const MAIN_LLVM_VERSION: u32 = crate::target::MAIN_LLVM_VERSION;
pub const MAX_FILE_BYTES: usize = crate::text::MAX_FILE_BYTES;

pub fn check_runnable(function: &Function) -> Result<(), Error> {
    crate::legality::check_runnable(function)
}

pub fn cpu_of_triple(triple: &str) -> Option<String> {
    crate::text::cpu_of_triple(triple)
}

pub fn global_name(text: &str) -> Option<(String, &str)> {
    crate::text::global_name(text)
}

pub fn shortened(message: &str) -> String {
    crate::message::shortened(message)
}

pub fn parse_yaml<T: DeserializeOwned>(text: &str) -> Option<T> {
    crate::yaml::parse(text).ok()
}

/// How wide the register of this name is.
pub fn register_bits(run: &Run, name: &str) -> Result<u32, Error> {
    run.register(name).map(|(_, bits)| bits)
}

pub trait ArchitectureInternals: Sized {
    fn version_hint(&self, fits: impl Fn(&Self) -> bool) -> String;
}

impl ArchitectureInternals for Architecture {
    fn version_hint(&self, fits: impl Fn(&Self) -> bool) -> String {
        self.version_hint(fits)
    }
}

pub trait TargetInternals {
    fn architecture(&self) -> &Architecture;
    fn attributes(&self) -> &str;
    fn is_default_cpu(&self) -> bool;
    /// The names of the vector and matrix opcodes, whether or not the CPU has them.
    fn vector_opcodes(&self) -> Vec<&str>;
    /// `None` if the CPU lacks the opcode.
    fn issue_cost(&self, opcode: &str) -> Option<u8>;
    fn rule_names(&self) -> Vec<String>;
}

impl TargetInternals for Target {
    fn architecture(&self) -> &Architecture {
        self.architecture()
    }

    fn attributes(&self) -> &str {
        self.attributes()
    }

    fn is_default_cpu(&self) -> bool {
        self.is_default_cpu()
    }

    fn vector_opcodes(&self) -> Vec<&str> {
        self.opcodes().map(|opcode| self.opcode_name(opcode)).filter(|name| name.starts_with("V_")).collect()
    }

    fn issue_cost(&self, opcode: &str) -> Option<u8> {
        let desc = self.desc(self.find_opcode(opcode)?);
        desc.is(OpcodeFlags::AVAILABLE).then_some(desc.issue_cost)
    }

    fn rule_names(&self) -> Vec<String> {
        Rule::all(self).map(|rule| rule.name(self).to_owned()).collect()
    }
}

pub trait FunctionInternals {
    fn body_text(&self) -> String;
    fn dot(&self) -> String;
    /// An error at the function's first line.
    fn error(&self, message: String) -> Error;
    fn line(&self) -> u32;
    fn write_bytes(&self, out: &mut Vec<u8>);
}

impl FunctionInternals for Function {
    fn body_text(&self) -> String {
        self.body_text()
    }

    fn dot(&self) -> String {
        self.dot()
    }

    fn error(&self, message: String) -> Error {
        Error::new(self.line, message)
    }

    fn line(&self) -> u32 {
        self.line
    }

    fn write_bytes(&self, out: &mut Vec<u8>) {
        self.write_bytes(out);
    }
}

pub trait FileInternals {
    fn finished(&self, index: usize, target: &Target) -> Result<Finished, Error>;
    fn function_size(&self, index: usize) -> usize;
    fn missing_functions(&self) -> Option<Error>;
    fn module_pieces(&self, size: usize) -> Vec<Range<usize>>;
    fn text_before_functions(&self) -> String;
    fn with_comments(&self, index: usize, printed: &str) -> String;
    fn write_module_piece(&self, piece: Range<usize>, out: &mut String);
}

impl FileInternals for MirFile<'_> {
    fn finished(&self, index: usize, target: &Target) -> Result<Finished, Error> {
        self.finished(index, target)
    }

    fn function_size(&self, index: usize) -> usize {
        self.function_size(index)
    }

    fn missing_functions(&self) -> Option<Error> {
        self.missing_functions()
    }

    fn module_pieces(&self, size: usize) -> Vec<Range<usize>> {
        self.module_pieces(size)
    }

    fn text_before_functions(&self) -> String {
        self.text_before_functions()
    }

    fn with_comments(&self, index: usize, printed: &str) -> String {
        self.with_comments(index, printed)
    }

    fn write_module_piece(&self, piece: Range<usize>, out: &mut String) {
        self.write_module_piece(piece, out);
    }
}
