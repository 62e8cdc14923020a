//! Follows functions through llc's machine passes, and compares the stages that they go through.

mod compilation;
mod stages;

pub(crate) use compilation::{Compilation, Dumps, FIRST_PASSES, History};
pub(crate) use stages::{Step, compare_stages, parse, read_stages, undecided};
