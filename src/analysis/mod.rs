//! Facts about a function that passes share: its graph, its loops, exec, and what is live where.

mod cfg;
pub(crate) mod copies;
mod exec;
mod flags;
mod graph;
mod intervals;
mod liveness;
mod loops;
mod placement;

pub(crate) use cfg::Cfg;
pub(crate) use exec::{Exec, Region, Site};
pub(crate) use flags::{Access, FlagLiveness, Flags, is_volatile};
pub(crate) use graph::FlowGraph;
pub(crate) use intervals::{Interval, Intervals};
pub(crate) use liveness::Footprint;
pub use liveness::{Liveness, Pressure};
pub(crate) use loops::Loops;
pub(crate) use placement::{Placement, Read, sees_inactive_lanes};
