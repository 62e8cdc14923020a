//! Tests in LLVM's form: RUN lines say what to run, and CHECK lines what it must print.

mod access;
mod expectations;
mod filecheck;
mod pipeline;
mod run;
mod script;
mod update;

pub(crate) use access::{Access, Trust};
pub(crate) use run::{Output, Problem, Tool, run};
pub(crate) use update::update;
