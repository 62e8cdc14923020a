//! Liveness of the condition and carry registers (SCC and VCC), which instructions write in passing.

use crate::analysis::Cfg;
use crate::mir::{Block, Function, IdVec, Inst, Operand, RegFlags, leading_operands};
use crate::target::{Desc, OpcodeFlags, PhysReg, Target};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Flags: u8 {
        const CONDITION = 1;
        const CARRY = 2;
    }
}

impl Flags {
    /// Those that share a bit with the register.
    #[inline]
    pub fn overlapping(target: &Target, reg: PhysReg) -> Self {
        Self::matching(target, |flag| flag.overlaps(reg))
    }

    /// Those among a block's live-ins.
    pub fn listed(function: &Function, block: Block) -> Self {
        function.block(block).live_ins.iter().map(|entry| Self::overlapping(function.target(), entry.0)).collect()
    }

    #[inline]
    fn matching(target: &Target, test: impl Fn(PhysReg) -> bool) -> Self {
        let roles = target.roles();
        let bit = |role: Option<PhysReg>, flag| if role.is_some_and(&test) { flag } else { Self::empty() };
        bit(roles.condition, Self::CONDITION) | bit(roles.carry, Self::CARRY)
    }
}

/// What one instruction does to the flags.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Access {
    pub reads: Flags,
    /// In whole.
    pub overwrites: Flags,
    /// In whole, in part, or possibly.
    pub changes: Flags,
}

impl Access {
    #[inline(always)]
    pub fn of(function: &Function, inst: Inst) -> Self {
        let (_, desc, operands) = function.contents(inst);
        let may_touch = desc.implies_flag
            || desc.is(OpcodeFlags::CALL)
            || leading_operands(desc, operands).iter().any(Operand::is_physical);
        if may_touch && !desc.opcode.is_debug() {
            Self::of_operands(function.target(), desc, operands)
        } else {
            Self::default()
        }
    }

    #[inline(never)]
    fn of_operands(target: &Target, desc: Desc, operands: &[Operand]) -> Self {
        let mut access = Self::default();
        for operand in operands.iter().filter_map(Operand::as_reg) {
            let Some(reg) = operand.physical().filter(|&reg| target.registers().is_special(reg)) else { continue };
            let flags = Flags::overlapping(target, reg);
            if operand.is_def() {
                access.changes |= flags;
                access.overwrites |= Flags::matching(target, |flag| reg.covers(flag));
            } else if flags.is_empty() && !operand.is(RegFlags::IMPLICIT) && is_volatile(target, reg) {
                access.reads = Flags::all();
            } else {
                access.reads |= flags;
            }
        }
        if desc.is(OpcodeFlags::CALL) {
            access.changes = Flags::all();
        }
        access
    }

    /// The flags that are live before the instruction.
    #[inline]
    pub fn before(self, after: Flags) -> Flags {
        (after - self.overwrites) | self.reads
    }
}

/// Whether it is a special source such as `$src_scc`, which may show a flag or change by itself.
pub(crate) fn is_volatile(target: &Target, reg: PhysReg) -> bool {
    let (roles, registers) = (target.roles(), target.registers());
    registers.is_special(reg)
        && ![roles.exec, roles.index, roles.carry].iter().flatten().any(|role| role.overlaps(reg))
        && !registers.is_constant(reg)
}

pub(crate) struct FlagLiveness {
    after: IdVec<Inst, Flags>,
    at_end: IdVec<Block, Flags>,
}

impl FlagLiveness {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let mut this = Self {
            after: IdVec::filled(function.inst_ids(), Flags::empty()),
            at_end: IdVec::filled(function.block_ids(), Flags::empty()),
        };
        // A block is walked again only when its set grows, which happens twice at most.
        let mut work: Vec<Block> = function.blocks().collect();
        while let Some(block) = work.pop() {
            let mut live = this.at_end[block];
            for inst in function.insts_backwards(block) {
                this.after[inst] = live;
                live = Access::of(function, inst).before(live);
            }
            live |= Flags::listed(function, block);
            for &from in cfg.predecessors(block) {
                if !this.at_end[from].contains(live) {
                    this.at_end[from] |= live;
                    work.push(from);
                }
            }
        }
        this
    }

    /// All of them, for an instruction that is newer than this table.
    #[inline]
    pub fn after(&self, inst: Inst) -> Flags {
        self.after.get(inst).copied().unwrap_or(Flags::all())
    }

    pub fn at_end(&self, block: Block) -> Flags {
        self.at_end[block]
    }
}
