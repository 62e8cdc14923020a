//! What the walk knows of SCC, VCC and M0 within a block.

use super::known::Known;
use super::map::{Lanes, Part};
use crate::analysis::Flags;
use crate::mir::{Function, Inst, Operand};
use crate::target::{OpcodeFlags, PhysReg, Target};

/// A value by which two writes of the index register can be told to be the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Identity {
    Number(u64),
    Register(Part),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct SpecialRegisters {
    pub condition: Option<bool>,
    pub carry: Option<(Known, Lanes)>,
    pub index: Option<Identity>,
    condition_writer: Option<Inst>,
    carry_writer: Option<Inst>,
}

impl SpecialRegisters {
    pub const UNKNOWN: Self =
        Self { condition: None, carry: None, index: None, condition_writer: None, carry_writer: None };

    /// The instructions of this block that last wrote the flags.
    pub fn writers(&self, flags: Flags) -> impl Iterator<Item = Inst> + use<> {
        let condition = self.condition_writer.filter(|_| flags.contains(Flags::CONDITION));
        condition.into_iter().chain(self.carry_writer.filter(|_| flags.contains(Flags::CARRY)))
    }

    /// Whether something is known of what one of the flags holds.
    pub fn knows_any(&self, flags: Flags) -> bool {
        (flags.contains(Flags::CONDITION) && self.condition.is_some())
            || (flags.contains(Flags::CARRY) && self.carry.is_some())
    }

    pub fn carry_is_written(&self) -> bool {
        self.carry_writer.is_some()
    }

    pub fn value(&self, target: &Target, reg: PhysReg) -> (Known, Lanes) {
        let unknown = Known::unknown(reg.bits());
        match self.carry {
            _ if target.roles().exec == Some(reg) => (unknown, Lanes::AllActive),
            Some(carry) if target.roles().carry == Some(reg) => carry,
            _ => (unknown, Lanes::Any),
        }
    }

    /// Forgets what the instruction overwrites, and returns whether that includes exec.
    #[inline]
    pub fn forget(&mut self, function: &Function, inst: Inst) -> bool {
        let roles = function.target().roles();
        let mut writes_exec = false;
        for operand in function.operands(inst).iter().filter_map(Operand::as_reg) {
            let Some(reg) = operand.physical().filter(|_| operand.is_def()) else {
                continue;
            };
            let is = |role: Option<PhysReg>| role.is_some_and(|role| role.overlaps(reg));
            writes_exec |= is(roles.exec);
            let writer = Some(inst);
            if is(roles.condition) {
                (self.condition, self.condition_writer) = (None, writer);
            }
            if is(roles.carry) {
                (self.carry, self.carry_writer) = (None, writer);
            }
            self.index.take_if(|_| is(roles.index));
        }
        if writes_exec {
            self.carry = self.carry.map(|(known, _)| (known, Lanes::Any));
        }
        if function.is(inst, OpcodeFlags::CALL) {
            *self = Self::UNKNOWN;
        }
        writes_exec
    }
}
