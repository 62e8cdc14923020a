//! Changing a function: drafts of instructions, the editor that commits them, its worklist, and the record of edits.

mod debug_values;
mod draft;
mod editor;
mod log;
mod report;
mod rule;
mod trace;
mod worklist;

pub(crate) use debug_values::forget_early_debug_values;
pub(crate) use draft::Draft;
pub(crate) use editor::{Editor, FEW_USES, LOOK_THROUGH};
pub(crate) use log::Log;
pub use log::Options;
pub use report::{Leftover, Report};
pub(crate) use rule::Rule;
pub use trace::Rewrite;
pub(crate) use worklist::{Stage, Worklist};
