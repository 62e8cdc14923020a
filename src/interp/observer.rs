//! What a run tells whoever watches it, beyond its trace.

use super::lanes::Value;
use super::program::{Access, OperandWord, ResultWord};
use crate::mir::Inst;

/// What an operation is given, in the lanes of a mask that isn't empty.
#[derive(Clone, Copy)]
pub(crate) struct Computation<'a> {
    pub inst: Option<Inst>,
    pub operands: &'a [Value],
    /// Clamp and omod.
    pub setting: u64,
    /// The lanes whose carry or condition is set.
    pub flags: u64,
    pub mask: u64,
    /// The key of the operation and its result, except for an output modifier.
    pub outcome: Option<(u64, &'a Value)>,
}

/// The unit type ignores everything.
pub(crate) trait Observer {
    fn enter_block(&mut self) {}

    /// A word of a result. A vector result has an active lane.
    fn result(&mut self, _: &ResultWord, _: Option<Inst>, _: &Value, _exec: u64) {}

    /// An instruction begins. Its sources follow, and then its results.
    fn instruction(&mut self, _: Inst) {}

    /// A vector operand has an active lane.
    fn operand(&mut self, _: OperandWord, _: &Value, _exec: u64) {}

    fn computation(&mut self, _: Computation) {}

    /// A comparison holds in these lanes.
    fn comparison(&mut self, _: Option<Inst>, _holds: u64, _exec: u64) {}

    fn load(&mut self, _: Option<Inst>, _: &Access, _address: &Value, _mask: u64) {}
}

impl Observer for () {}
