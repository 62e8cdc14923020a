//! Where an instruction that feeds an operand can go, and under which exec it runs there.

use super::exec::{Exec, Region, Site};
use crate::analysis::Cfg;
use crate::mir::{Block, Function, Groups, Id, IdVec, Inst, InstFlags, Operand, Place, RegOperand, VReg};
use crate::target::{Opcode, OpcodeFlags};

/// An operand that reads a virtual register.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Read {
    pub inst: Inst,
    position: u32,
}

impl Read {
    pub fn new(inst: Inst, position: usize) -> Self {
        Self { inst, position: position as u32 }
    }

    /// Each register's reads, in layout order and without those of debug instructions.
    pub fn all(function: &Function) -> Groups<VReg, Self> {
        let mut reads = Vec::new();
        for inst in function.all_insts().filter(|&inst| !function.opcode(inst).is_debug()) {
            let operands = function.operands(inst).iter().enumerate();
            reads.extend(operands.filter_map(|(at, operand)| Some((operand.used_vreg()?, Self::new(inst, at)))));
        }
        Groups::new(function.regs.len(), &reads)
    }

    pub fn position(self) -> usize {
        self.position as usize
    }

    pub fn operand(self, function: &Function) -> RegOperand {
        *function.operands(self.inst)[self.position()].as_reg().expect("a read is of a register")
    }

    /// For a PHI, the predecessor at whose end the value is needed.
    pub fn edge(self, function: &Function) -> Option<Block> {
        if function.opcode(self.inst) != Opcode::PHI {
            return None;
        }
        function.operands(self.inst).get(self.position() + 1).and_then(Operand::as_block)
    }
}

/// Whether the instruction may look at lanes that are not active, which a move before it would not write.
pub(crate) fn sees_inactive_lanes(function: &Function, inst: Inst) -> bool {
    function.is(inst, OpcodeFlags::CROSS_LANE | OpcodeFlags::CONVERGENT | OpcodeFlags::FIXED_OPERANDS)
}

/// The places at which instructions can be inserted. They stay valid unless a write of exec or a terminator changes.
pub(crate) struct Placement {
    pub exec: Exec,
    before: IdVec<Inst, Region>,
    /// The place before the first instruction at which control may leave a block.
    end: IdVec<Block, (Place, Region)>,
    /// The region at the very end of a block, after its terminators.
    exit: IdVec<Block, Region>,
    /// The last of a block's PHIs, or of the instructions right after those that let lanes join again.
    prologue: IdVec<Block, Option<(Inst, Region)>>,
}

impl Placement {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let exec = Exec::new(function, cfg);
        let mut before = IdVec::filled(function.inst_capacity(), Region::default());
        let mut end = IdVec::default();
        let mut exit = IdVec::default();
        let mut prologue = IdVec::default();
        for block in (0..function.block_capacity()).map(Block::new) {
            let mut region = exec.entry(block).region;
            let mut terminator = None;
            for inst in function.insts(block) {
                before[inst] = region;
                if function.is_exit(inst) {
                    terminator.get_or_insert((Place::Before(inst), region));
                }
                if function.writes_exec(inst) {
                    region = Region::after(inst);
                }
            }
            let rejoins =
                |inst| function.is(inst, OpcodeFlags::STRUCTURED_EXEC) && !function.is(inst, OpcodeFlags::TERMINATOR);
            let code = function.insts(block).filter(|&inst| !function.opcode(inst).is_debug());
            let last = code.take_while(|&inst| function.opcode(inst) == Opcode::PHI || rejoins(inst)).last();
            prologue.push(
                last.map(|last| (last, if function.writes_exec(last) { Region::after(last) } else { before[last] })),
            );
            end.push(terminator.unwrap_or((Place::End(block), region)));
            exit.push(region);
        }
        Self { exec, before, end, exit, prologue }
    }

    /// Where an instruction runs that was there when this was made.
    pub fn site(&self, function: &Function, inst: Inst) -> Site {
        Site { block: function.block_of(inst).expect("it is in a block"), region: self.before[inst] }
    }

    /// The last place from which an instruction can feed the operand.
    pub fn feeding(&self, function: &Function, read: Read) -> (Place, Site) {
        let site = self.site(function, read.inst);
        let block = match read.edge(function) {
            Some(predecessor) => predecessor,
            None if function.is(read.inst, OpcodeFlags::TERMINATOR) => site.block,
            None => return (Place::Before(read.inst), site),
        };
        let (place, region) = self.end[block];
        (place, Site { block, region })
    }

    /// Whether the operand is read under the exec of the place that `feeding` gives.
    pub fn is_fed_in_step(&self, function: &Function, read: Read) -> bool {
        read.edge(function).is_some() || self.feeding(function, read).1.region == self.before[read.inst]
    }

    /// The first place after a definition that is not among PHIs, terminators or the members of a bundle.
    pub fn after(&self, function: &Function, def: Inst) -> Option<(Place, Site)> {
        let block = function.block_of(def)?;
        let (last, region) = match function.opcode(def) {
            Opcode::PHI => self.prologue[block]?,
            _ if function.writes_exec(def) => (def, Region::after(def)),
            _ => (def, *self.before.get(def)?),
        };
        let is_free =
            !function.is(last, OpcodeFlags::TERMINATOR) && !function.inst(last).flags.intersects(InstFlags::BUNDLED);
        is_free.then_some((Place::After(last), Site { block, region }))
    }

    /// Whether a PHI's input comes under the PHI's own exec. If all do, all lanes come by one edge.
    pub fn joins_in_step(&self, function: &Function, read: Read) -> bool {
        let region = self.before[read.inst];
        read.edge(function).is_some_and(|from| self.end[from].1 == region && self.exit[from] == region)
    }
}
