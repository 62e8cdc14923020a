//! Changing a function. It knows no rewrite and no order of work.
//!
//! A pass makes a [`Draft`] of each new instruction and has it judged, which gives a [`Legal`] one. It puts those into a
//! [`Transaction`], and commits that under the name of a [`Rule`]. The [`Editor`] then makes the changes, and reports
//! each as an [`Event`].
//!
//! Two things rest on the caller. A register that replaces another one is not judged, since a PHI may have very many
//! operands. And changes that only complete a rewrite, such as removing the blocks behind a folded branch, are committed
//! as a follow-up that counts for the rule of that rewrite.

mod debug_values;
mod draft;
mod editor;
mod log;
mod report;
mod rule;
mod trace;
mod transaction;
mod twins;

pub(crate) use draft::{Draft, Legal};
pub(crate) use editor::{Editor, Event};
pub(crate) use log::Log;
pub use log::Options;
pub use report::{Leftover, Report};
pub(crate) use rule::Rule;
pub use trace::Rewrite;
pub(crate) use transaction::{Forbidden, Transaction};
