//! Follows functions through llc's machine passes, and compares the stages that they go through.

mod compilation;
mod stages;

pub(crate) use compilation::FIRST_PASSES;
pub use compilation::{Compilation, Dumps, History};
pub(crate) use stages::parse;
pub use stages::{Step, compare_stages, read_stages, undecided};
