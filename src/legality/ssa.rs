//! What every pass relies on: one definition per register, which dominates its uses, and PHIs that match the edges.

use crate::analysis::Cfg;
use crate::mir::{
    Block, Error, ErrorKind, Function, IdVec, Inst, InstFlags, Operand, Reg, RegFlags, Uses, VReg, leading_operands,
};
use crate::target::Opcode;

/// Gives the definitions and uses, which it has to find anyway.
pub(crate) fn check_ssa(function: &Function, cfg: &Cfg) -> Result<Uses, Error> {
    let mut checker =
        SsaChecker { function, cfg, uses: Uses::none(function), early: Vec::new(), entries: IdVec::default() };
    let mut has_bundle_headers = false;
    for block in function.blocks() {
        let mut cursor = function.first(block);
        while let Some(phi) = cursor.filter(|&inst| function.opcode(inst) == Opcode::PHI) {
            checker.phi(phi, block)?;
            cursor = function.next(phi);
        }
        while let Some(inst) = cursor {
            let data = function.inst(inst);
            let operands = function.operands(inst);
            cursor = function.next(inst);
            if data.opcode == Opcode::PHI {
                return Err(not_ssa(function, inst, "it comes after an instruction that is no PHI"));
            }
            if data.opcode.is_debug() {
                continue;
            }
            let desc = function.target().desc(data.opcode);
            if data.flags.contains(InstFlags::STARTS_BUNDLE) && operands.iter().all(Operand::is_implicit) {
                has_bundle_headers = true;
            } else {
                for (position, operand) in leading_operands(desc, operands).iter().enumerate() {
                    checker.operand(inst, block, position, operand)?;
                }
            }
        }
    }
    checker.check_early_uses()?;
    if let Some((false, line)) = function.declared_ssa {
        let cause = format!("`{}` is not in SSA form: it comes from after PHI elimination", function.name());
        return Err(Error::new(line, cause).of_kind(ErrorKind::NotSsa));
    }
    // A header repeats the operands of its bundle, which are no second definitions but do count as uses.
    Ok(if has_bundle_headers { Uses::new(function) } else { checker.uses })
}

/// What the interpreter relies on: SSA form where a function claims it or has a PHI, and otherwise only that each virtual
/// register is defined somewhere.
pub(crate) fn check_runnable(function: &Function) -> Result<(), Error> {
    let Err(error) = check_ssa(function, &Cfg::new(function)) else { return Ok(()) };
    if matches!(function.declared_ssa, Some((true, _))) || function.has_opcode("PHI") {
        return Err(error);
    }
    let uses = Uses::new(function);
    for inst in function.all_insts() {
        let mut read = function.counted_operands(inst).iter().filter_map(Operand::as_virtual);
        if let Some((vreg, _)) = read.find(|(vreg, reg)| uses.def(*vreg).is_none() && !reg.is(RegFlags::UNDEF)) {
            return Err(not_ssa(function, inst, format!("{} is never defined", function.describe(Reg::Virtual(vreg)))));
        }
    }
    Ok(())
}

/// A use whose definition was not found above it.
struct EarlyUse {
    inst: Inst,
    vreg: VReg,
    /// Where the value is needed.
    block: Block,
    is_at_end: bool,
}

struct SsaChecker<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    uses: Uses,
    early: Vec<EarlyUse>,
    /// For each block, the last PHI that expected it and whether that PHI named it.
    entries: IdVec<Block, Option<(Inst, bool)>>,
}

impl SsaChecker<'_> {
    #[inline(always)]
    fn operand(&mut self, inst: Inst, block: Block, position: usize, operand: &Operand) -> Result<(), Error> {
        let Some((vreg, reg)) = operand.as_virtual() else { return Ok(()) };
        if reg.is_def() {
            return self.define(inst, vreg, reg.sub.is_whole());
        }
        self.uses.note_use(vreg, inst, position);
        let def_block = self.uses.def(vreg).filter(|&def| def != inst).and_then(|def| self.function.block_of(def));
        if !def_block.is_some_and(|it| it == block || self.cfg.dominates(it, block)) && !reg.is(RegFlags::UNDEF) {
            self.early.push(EarlyUse { inst, vreg, block, is_at_end: false });
        }
        Ok(())
    }

    fn define(&mut self, inst: Inst, vreg: VReg, is_whole: bool) -> Result<(), Error> {
        match self.uses.note_def(vreg, inst) {
            Some(_) => Err(self.register_fault(inst, vreg, "is defined twice")),
            None if is_whole => Ok(()),
            None => Err(self.register_fault(inst, vreg, "is defined in part")),
        }
    }

    fn phi(&mut self, phi: Inst, block: Block) -> Result<(), Error> {
        self.check_entries(phi, block)?;
        let operands = self.function.operands(phi);
        for (position, operand) in operands.iter().enumerate() {
            let from = operands.get(position + 1).and_then(Operand::as_block);
            match operand.as_virtual().zip(from) {
                Some(((vreg, reg), from)) if !reg.is_def() => {
                    self.uses.note_use(vreg, phi, position);
                    let def_block = self.uses.def(vreg).and_then(|def| self.function.block_of(def));
                    if !def_block.is_some_and(|def_block| self.cfg.dominates(def_block, from))
                        && !reg.is(RegFlags::UNDEF)
                    {
                        self.early.push(EarlyUse { inst: phi, vreg, block: from, is_at_end: true });
                    }
                }
                _ => self.operand(phi, block, position, operand)?,
            }
        }
        Ok(())
    }

    fn check_entries(&mut self, phi: Inst, block: Block) -> Result<(), Error> {
        let function = self.function;
        let entries = &mut self.entries;
        let predecessors = self.cfg.predecessors(block);
        entries.grow(function.block_capacity(), None);
        for &from in predecessors {
            entries[from] = Some((phi, false));
        }
        for from in function.operands(phi).iter().filter_map(Operand::as_block) {
            match &mut entries[from] {
                Some((owner, named)) if *owner == phi => *named = true,
                _ => return Err(not_ssa(function, phi, "it names a block that is no predecessor")),
            }
        }
        if self.cfg.is_reachable(block) && predecessors.iter().any(|&from| entries[from] != Some((phi, true))) {
            return Err(not_ssa(function, phi, "it has no value for one of the predecessors"));
        }
        Ok(())
    }

    fn check_early_uses(&self) -> Result<(), Error> {
        for &EarlyUse { inst, vreg, block, is_at_end } in &self.early {
            let Some(def_block) = self.uses.def(vreg).and_then(|def| self.function.block_of(def)) else {
                return Err(self.register_fault(inst, vreg, "is never defined"));
            };
            if self.cfg.is_reachable(block)
                && !(self.cfg.dominates(def_block, block) && (def_block != block || is_at_end))
            {
                return Err(self.register_fault(inst, vreg, "is read where its definition does not dominate"));
            }
        }
        Ok(())
    }

    #[cold]
    fn register_fault(&self, inst: Inst, vreg: VReg, cause: &str) -> Error {
        let name = self.function.describe(Reg::Virtual(vreg));
        not_ssa(self.function, inst, format!("not in SSA form: {name} {cause}"))
    }
}

fn not_ssa(function: &Function, inst: Inst, cause: impl std::fmt::Display) -> Error {
    function.error_at(inst, cause).of_kind(ErrorKind::NotSsa)
}
