//! Changing a function: drafts of instructions, the editor that commits them, and the record of what it did.

mod debug_values;
mod draft;
mod editor;
mod report;
mod rule;

pub(crate) use draft::Draft;
pub(crate) use editor::Editor;
pub use report::{Leftover, Report};
pub(crate) use rule::Rule;
