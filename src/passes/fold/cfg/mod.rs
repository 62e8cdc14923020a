//! Changes to the control-flow graph. The analyses depend on it, so each of these ends a round of the fold.

mod branch_direction;
mod threading;
mod unreachable;

pub(super) use threading::{thread_jumps, way_on};
pub(super) use unreachable::remove_dead_edges;
