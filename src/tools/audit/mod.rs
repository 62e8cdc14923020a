//! Follows functions through llc's machine passes, and compares the stages that they go through.

mod compilation;
mod excerpt;
mod stages;

pub use compilation::{Compilation, Dumps, History, LAST_PASS, VERIFIER};
pub use excerpt::{Excerpt, Row};
pub(crate) use stages::parse;
pub use stages::{Audit, Invalid, Lines, Step, compare_stages, read_stages, undecided};
