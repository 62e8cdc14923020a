//! What every pass relies on: one definition per register, which dominates its uses, and PHIs that match the edges.

use crate::mir::{Block, Cfg, Error, Function, IdVec, Inst, InstFlags, Operand, Reg, RegFlags, VReg};
use crate::target::Opcode;

pub(crate) fn check_ssa(function: &Function, cfg: &Cfg) -> Result<(), Error> {
    let not_ssa = |inst, vreg, cause: &str| {
        function.error_at(inst, format!("not in SSA form: {} {cause}", function.describe(Reg::Virtual(vreg))))
    };
    let mut homes: IdVec<VReg, Option<Block>> = IdVec::filled(function.regs.len(), None);
    // Uses whose definition comes later in the layout, each with the block at whose end it is needed.
    let mut early = Vec::new();
    let mut entries = IdVec::filled(function.block_ids(), None);
    for block in function.blocks() {
        let mut past_phis = false;
        for inst in function.insts(block) {
            let (data, operands) = (function.inst(inst), function.operands(inst));
            let is_phi = data.opcode == Opcode::PHI;
            if is_phi {
                if past_phis {
                    return Err(function.error_at(inst, "it comes after an instruction that is no PHI"));
                }
                check_phi_entries(function, cfg, inst, block, &mut entries)?;
            }
            past_phis |= !is_phi;
            if data.opcode.is_debug()
                || data.flags.contains(InstFlags::STARTS_BUNDLE) && operands.iter().all(Operand::is_implicit)
            {
                continue;
            }
            for (position, operand) in operands.iter().enumerate() {
                let Operand::Reg(reg) = operand else { continue };
                let Some(vreg) = reg.vreg().filter(|_| !reg.is(RegFlags::DEF | RegFlags::UNDEF)) else { continue };
                let from = operands.get(position + 1).filter(|_| is_phi).and_then(Operand::as_block);
                if !homes[vreg].is_some_and(|home| cfg.dominates(home, from.unwrap_or(block))) {
                    early.push((inst, vreg, from.unwrap_or(block), from.is_some()));
                }
            }
            for reg in operands.iter().filter_map(Operand::as_reg).filter(|reg| reg.is_def()) {
                let Some(vreg) = reg.vreg() else { continue };
                if homes[vreg].replace(block).is_some() {
                    return Err(not_ssa(inst, vreg, "is defined twice"));
                }
                if !reg.sub.is_whole() {
                    return Err(not_ssa(inst, vreg, "is defined in part"));
                }
            }
        }
    }
    for (inst, vreg, block, at_end) in early {
        match homes[vreg] {
            None => return Err(not_ssa(inst, vreg, "is never defined")),
            Some(home) if cfg.is_reachable(block) && !(cfg.dominates(home, block) && (home != block || at_end)) => {
                return Err(not_ssa(inst, vreg, "is read where its definition does not dominate"));
            }
            Some(_) => {}
        }
    }
    Ok(())
}

/// `entries` marks, for each block, the last PHI that expected it and whether that PHI named it.
fn check_phi_entries(
    function: &Function,
    cfg: &Cfg,
    phi: Inst,
    block: Block,
    entries: &mut IdVec<Block, Option<(Inst, bool)>>,
) -> Result<(), Error> {
    let predecessors = cfg.predecessors(block);
    predecessors.iter().for_each(|&from| entries[from] = Some((phi, false)));
    for from in function.operands(phi).iter().filter_map(Operand::as_block) {
        match &mut entries[from] {
            Some((owner, named)) if *owner == phi => *named = true,
            _ => return Err(function.error_at(phi, "it names a block that is no predecessor")),
        }
    }
    if cfg.is_reachable(block) && predecessors.iter().any(|&from| entries[from] != Some((phi, true))) {
        return Err(function.error_at(phi, "it has no value for one of the predecessors"));
    }
    Ok(())
}
