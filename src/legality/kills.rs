//! Checks that `killed` and `dead` flags tell the truth.

use crate::analysis::{Cfg, Loops};
use crate::mir::{Block, Error, Function, Groups, IdVec, Inst, InstFlags, Operand, Reg, RegFlags, Uses, VReg};
use crate::target::{Opcode, PhysReg};

pub(super) fn check_kills(function: &Function, cfg: &Cfg) -> Result<(), Error> {
    let (ends, reads) = check_within_blocks(function, cfg)?;
    let count = function.regs.len();
    check_across_blocks(function, cfg, &Groups::new(count, &ends), &Groups::new(count, &reads))
}

fn stale_read(function: &Function, inst: Inst, reg: Reg) -> Error {
    function.error_at(inst, format!("{} is read after its killed or dead flag", function.describe(reg)))
}

type ByRegister<T> = Vec<(VReg, T)>;

/// Also gives the blocks in which a flag ends each virtual register, and the reads of each.
fn check_within_blocks(function: &Function, cfg: &Cfg) -> Result<(ByRegister<Block>, ByRegister<VirtualRead>), Error> {
    let mut ended_in: IdVec<VReg, Option<Block>> = IdVec::filled(function.regs.len(), None);
    let mut ends = Vec::new();
    let mut reads = Vec::new();
    for &block in cfg.order() {
        let mut ended_physical: Vec<PhysReg> = Vec::new();
        for inst in function.insts(block) {
            let data = function.inst(inst);
            let operands = function.operands(inst);
            if data.opcode.is_debug() || data.flags.contains(InstFlags::IN_BUNDLE) {
                continue;
            }
            let is_phi = data.opcode == Opcode::PHI;
            for (position, operand) in operands.iter().enumerate() {
                let Some(reg) = operand.as_reg().filter(|reg| !reg.is(RegFlags::DEF | RegFlags::UNDEF)) else {
                    continue;
                };
                let from = if is_phi { operands.get(position + 1).and_then(Operand::as_block) } else { None };
                match reg.reg {
                    Reg::Virtual(vreg) if from.is_none() && ended_in[vreg] == Some(block) => {
                        return Err(stale_read(function, inst, reg.reg));
                    }
                    Reg::Virtual(vreg) => reads.push((vreg, VirtualRead { inst, block, from })),
                    Reg::Physical(read) if ended_physical.iter().any(|ended| ended.covers(read)) => {
                        return Err(stale_read(function, inst, reg.reg));
                    }
                    _ => {}
                }
            }
            let regs = || operands.iter().filter_map(Operand::as_reg);
            for reg in regs().filter(|reg| !reg.is_def()).chain(regs().filter(|reg| reg.is_def())) {
                let ends_here = reg.is(RegFlags::DEAD) || (reg.is(RegFlags::KILLED) && !is_phi);
                match reg.reg {
                    Reg::Virtual(vreg) if ends_here => {
                        ended_in[vreg] = Some(block);
                        ends.push((vreg, block));
                    }
                    Reg::Physical(physical) if ends_here || reg.is_def() => {
                        ended_physical.retain(|ended| !ended.overlaps(physical));
                        // Flags on reserved registers such as exec mean nothing.
                        let roles = function.target().roles();
                        if ends_here && [roles.condition, roles.carry].contains(&Some(physical)) {
                            ended_physical.push(physical);
                        }
                    }
                    _ => {}
                }
            }
        }
    }
    Ok((ends, reads))
}

fn check_across_blocks(
    function: &Function,
    cfg: &Cfg,
    ends: &Groups<VReg, Block>,
    reads: &Groups<VReg, VirtualRead>,
) -> Result<(), Error> {
    let uses = Uses::new(function);
    let mut search = PathSearch {
        ends: IdVec::filled(function.block_capacity(), None),
        seen: IdVec::filled(function.block_capacity(), None),
    };
    let loops = Loops::new(function, cfg);
    for vreg in function.regs.ids().filter(|&vreg| !ends[vreg].is_empty()) {
        let def_block = uses.def(vreg).and_then(|def| function.block_of(def));
        for &block in &ends[vreg] {
            search.ends[block] = Some(vreg);
        }
        // A path leads to earlier blocks without passing the definition only round a loop that lacks the definition.
        let goes_back = |block| {
            loops.innermost(block).is_some_and(|header| !def_block.is_some_and(|it| loops.contains(header, it)))
        };
        let earliest = |&block: &Block| if goes_back(block) { 0 } else { cfg.rank(block) };
        let leads_on = |&&block: &&Block| function.successors(block).next().is_some();
        let Some(first_rank) = ends[vreg].iter().filter(leads_on).map(earliest).min() else { continue };
        if let Some(read) = reads[vreg].iter().find(|read| search.passes_an_end(cfg, vreg, def_block, first_rank, read))
        {
            return Err(stale_read(function, read.inst, Reg::Virtual(vreg)));
        }
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct VirtualRead {
    inst: Inst,
    block: Block,
    /// The predecessor, for a PHI.
    from: Option<Block>,
}

/// Both tables mark a block with the register that they hold for.
struct PathSearch {
    ends: IdVec<Block, Option<VReg>>,
    seen: IdVec<Block, Option<VReg>>,
}

impl PathSearch {
    /// Whether some path from the definition in `def_block` to the read leaves a block that ends the register.
    /// After such a block, a path has no block whose rank is below `first_rank`.
    fn passes_an_end(
        &mut self,
        cfg: &Cfg,
        vreg: VReg,
        def_block: Option<Block>,
        first_rank: u32,
        read: &VirtualRead,
    ) -> bool {
        let mut work = match read.from {
            Some(from) => vec![from],
            None if def_block == Some(read.block) => return false,
            None => cfg.predecessors(read.block).to_vec(),
        };
        while let Some(block) = work.pop() {
            if self.ends[block] == Some(vreg) {
                return true;
            }
            if self.seen[block].replace(vreg) != Some(vreg) && def_block != Some(block) && cfg.rank(block) >= first_rank
            {
                work.extend(cfg.predecessors(block));
            }
        }
        false
    }
}
