//! Liveness of the condition and carry registers (SCC and VCC), which instructions write in passing.

use crate::analysis::Cfg;
use crate::mir::{Block, Function, IdVec, Inst, Operand, RegFlags, RegOperand, leading_operands};
use crate::target::{Desc, Opcode, OpcodeFlags, PhysReg, Target};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Flags: u8 {
        const CONDITION = 1;
        const CARRY = 2;
    }
}

impl Flags {
    /// Those that share a bit with the register.
    pub fn overlapping(target: &Target, reg: PhysReg) -> Self {
        Self::matching(target, |flag| flag.overlaps(reg))
    }

    /// The flag that a result gives to its readers. `None` for any other register, whose readers are unknown.
    pub fn given_by(target: &Target, result: &RegOperand) -> Option<Self> {
        let reg = result.physical()?;
        if ![target.roles().condition, target.roles().carry].contains(&Some(reg)) {
            return None;
        }
        Some(if result.is(RegFlags::DEAD) { Self::empty() } else { Self::overlapping(target, reg) })
    }

    /// Those that an opcode writes in passing.
    pub fn written_by(target: &Target, desc: Desc) -> Self {
        desc.writes().iter().map(|&reg| Self::overlapping(target, reg)).collect()
    }

    /// Those among a block's live-ins.
    pub fn listed(function: &Function, block: Block) -> Self {
        function.block(block).live_ins.iter().map(|entry| Self::overlapping(function.target(), entry.0)).collect()
    }

    fn matching(target: &Target, test: impl Fn(PhysReg) -> bool) -> Self {
        let roles = target.roles();
        let bit = |role: Option<PhysReg>, flag| if role.is_some_and(&test) { flag } else { Self::empty() };
        bit(roles.condition, Self::CONDITION) | bit(roles.carry, Self::CARRY)
    }
}

/// What one instruction does to the flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Access {
    pub reads: Flags,
    /// In whole.
    pub overwrites: Flags,
    /// In whole, in part, or possibly.
    pub changes: Flags,
}

impl Access {
    pub fn of(function: &Function, inst: Inst) -> Self {
        let (_, desc, operands) = function.contents(inst);
        if desc.opcode == Opcode::INLINEASM_BR {
            // Whatever is live where it may jump to is live here.
            return Self { reads: Flags::all(), ..Self::of_operands(function.target(), desc, operands) };
        }
        let may_touch = desc.implies_flag
            || desc.is(OpcodeFlags::CALL)
            || leading_operands(desc, operands).iter().any(Operand::is_physical);
        if may_touch && !desc.opcode.is_debug() {
            Self::of_operands(function.target(), desc, operands)
        } else {
            Self::default()
        }
    }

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

/// It is found by walking back from each reader, and an edit repeats that walk only as far as something changes.
pub(crate) struct FlagLiveness {
    after: IdVec<Inst, Flags>,
    at_start: IdVec<Block, Flags>,
    at_end: IdVec<Block, Flags>,
}

impl FlagLiveness {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        Self::with_readers(function, cfg, function.all_insts())
    }

    /// `readers` include every instruction that reads a flag.
    pub fn with_readers(function: &Function, cfg: &Cfg, readers: impl Iterator<Item = Inst>) -> Self {
        let by_block = IdVec::filled(function.block_capacity(), Flags::empty());
        let after = IdVec::filled(function.inst_capacity(), Flags::empty());
        let mut this = Self { after, at_start: by_block.clone(), at_end: by_block };
        for block in function.blocks() {
            this.update(function, cfg, block, None, this.at_start[block]);
        }
        for reader in readers {
            if let Some(block) = function.block_of(reader) {
                let live = Access::of(function, reader).before(this.after[reader]);
                this.update(function, cfg, block, function.previous(reader), live);
            }
        }
        this
    }

    /// The flags that may be read after the instruction.
    pub fn after(&self, inst: Inst) -> Flags {
        self.after[inst]
    }

    /// The flags that it, or an instruction after it, may read.
    pub fn before(&self, function: &Function, inst: Inst) -> Flags {
        Access::of(function, inst).before(self.after[inst])
    }

    /// Makes room for an instruction that has just been inserted. `update` has to follow.
    pub fn add(&mut self, function: &Function, inst: Inst) {
        let live = match (function.next(inst), function.block_of(inst)) {
            (Some(next), _) => Access::of(function, next).before(self.after[next]),
            (None, block) => block.map_or(Flags::empty(), |block| self.at_end[block]),
        };
        self.after.grow(function.inst_capacity(), live);
    }

    /// Notes what is `live` after an instruction, or without one at the start of the block, and follows that upwards.
    /// Gives the instructions after which flags have stopped being live, each with those flags.
    pub fn update(
        &mut self,
        function: &Function,
        cfg: &Cfg,
        block: Block,
        after: Option<Inst>,
        live: Flags,
    ) -> Vec<(Inst, Flags)> {
        let mut freed = Vec::new();
        let mut blocks = Vec::new();
        let mut next = Some((block, after, live));
        while let Some((block, mut cursor, mut live)) = next {
            while let Some(inst) = cursor.filter(|&inst| self.after[inst] != live) {
                let lost = std::mem::replace(&mut self.after[inst], live) - live;
                if !lost.is_empty() {
                    freed.push((inst, lost));
                }
                cursor = function.previous(inst);
                live = Access::of(function, inst).before(live);
            }
            if cursor.is_none() {
                self.update_start(function, cfg, block, live, &mut blocks);
            }
            next = blocks.pop().map(|block| (block, function.last(block), self.at_end[block]));
        }
        freed
    }

    /// Adds the predecessors whose ends change with it to `changed`.
    fn update_start(&mut self, function: &Function, cfg: &Cfg, block: Block, live: Flags, changed: &mut Vec<Block>) {
        let live = live | Flags::listed(function, block);
        let before = std::mem::replace(&mut self.at_start[block], live);
        if live == before {
            return;
        }
        for &from in cfg.predecessors(block) {
            let at_end = if live.contains(before) {
                self.at_end[from] | live
            } else {
                function.successors(from).map(|successor| self.at_start[successor]).collect()
            };
            if self.at_end[from] != at_end {
                self.at_end[from] = at_end;
                changed.push(from);
            }
        }
    }

    /// Whether a flag that has lost its readers keeps itself live around a loop, which updates cannot see.
    pub fn is_overstated(&self, function: &Function, cfg: &Cfg) -> bool {
        self.at_start.values().iter().any(|live| !live.is_empty()) && Self::new(function, cfg).at_start != self.at_start
    }
}
