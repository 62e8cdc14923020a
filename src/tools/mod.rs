//! The tools that work on the insides of functions and tables. They parse no arguments and print nothing: that is for
//! the command, in `src/bin/mirfold/`, which reaches them through `internals`.

#![allow(missing_docs, reason = "these items are public only to the command")]

pub mod access;
pub mod audit;
pub mod cleanup;
pub mod encodings;
pub mod fuzz;
pub mod program;
pub mod prove;
mod shrink;
