//! What commands have found, as text and as JSON.

pub(crate) mod audit;
pub(crate) mod fold;
pub(crate) mod verdicts;
