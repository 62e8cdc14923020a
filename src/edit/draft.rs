//! An instruction that is in no function yet, so that trying it out costs nothing to undo.

use crate::legality::{Encoding, Fault, Illegal, canonical, check};
use crate::mir::{Function, Inst, Operand, Operands, RegFlags, RegOperand, implicit_operands};
use crate::target::{Banks, Desc, Opcode, Takes, Target};

#[derive(Debug)]
pub(crate) struct Draft {
    pub opcode: Opcode,
    pub operands: Operands,
}

impl Clone for Draft {
    /// The derived one would copy operand by operand.
    fn clone(&self) -> Self {
        Self { opcode: self.opcode, operands: Operands::from_slice(&self.operands) }
    }
}

impl Draft {
    pub fn of(function: &Function, inst: Inst) -> Self {
        Self { opcode: function.opcode(inst), operands: Operands::from_slice(function.operands(inst)) }
    }

    pub fn copy(result: Operand, source: Operand) -> Self {
        Self { opcode: Opcode::COPY, operands: Operands::from_slice(&[result, source]) }
    }

    /// Puts results and sources into an opcode's slots, with 0 in every field. `None` if they are too few.
    pub fn new(target: &Target, opcode: Opcode, results: &[Operand], sources: &[Operand]) -> Option<Self> {
        let desc = target.desc(opcode);
        let mut operands = Operands::from_slice(results.get(..desc.def_count())?);
        for slot in &desc.slots()[desc.def_count()..] {
            operands.push(match slot.source.map(usize::from) {
                Some(source) => *sources.get(source)?,
                None if slot.takes == Takes::Field => Operand::Imm(0),
                None => return None,
            });
        }
        operands.extend(implicit_operands(target, opcode));
        let mut draft = Self { opcode, operands };
        draft.mark_early_clobbers(desc);
        Some(draft)
    }

    /// The move of a number, a frame index or a global into a register, if one instruction can do that.
    /// It narrows the register's class only where no move fits the class as it is.
    pub fn constant_move(function: &Function, result: RegOperand, constant: Operand) -> Option<(Self, Encoding)> {
        let (target, bits, banks) = (function.target(), function.bits(&result), function.banks(result.reg));
        let constant = constant.as_imm().map_or(constant, |value| Operand::Imm(canonical(value as u64, bits)));
        let mut narrowing = None;
        for &opcode in target.moves() {
            let class = target.desc(opcode).class(0).map(|class| target.class(class));
            if class.is_some_and(|class| class.bits == bits && class.banks.intersects(banks))
                && let Some(draft) = Self::new(target, opcode, &[Operand::Reg(result)], &[constant])
                && let Some(encoding) = draft.encoding(function)
            {
                if encoding.narrowings.is_empty() {
                    return Some((draft, encoding));
                }
                narrowing.get_or_insert((draft, encoding));
            }
        }
        narrowing
    }

    /// A copy of a register, or a move of anything else.
    pub fn copy_or_move(function: &Function, result: RegOperand, source: Operand) -> Option<(Self, Encoding)> {
        let result = RegOperand { flags: result.flags - RegFlags::EARLY_CLOBBER, ..result };
        let Operand::Reg(from) = source else { return Self::constant_move(function, result, source) };
        if function.bits(&from) < function.bits(&result) {
            return None;
        }
        let mut draft = Self::copy(Operand::Reg(result), source);
        if function.banks(from.reg) == Banks::SCALAR && function.banks(result.reg) != Banks::SCALAR {
            // This keeps later passes from moving the copy out of a loop.
            let exec = function.target().roles().exec;
            draft.operands.extend(exec.map(|exec| Operand::physical(exec, RegFlags::IMPLICIT)));
        }
        let encoding = draft.encoding(function)?;
        Some((draft, encoding))
    }

    /// Marks every result but the first as dead.
    pub fn kill_other_results(&mut self) {
        let results = self.operands.iter_mut().filter_map(Operand::as_reg_mut).filter(|reg| reg.is_def());
        results.skip(1).for_each(|result| result.flags |= RegFlags::DEAD);
    }

    /// Gives it an opcode, and 0 in place of each operand.
    pub fn reset(&mut self, desc: Desc) {
        (self.opcode, self.operands) = (desc.opcode, Operands::from_elem(Operand::Imm(0), desc.operand_count));
    }

    pub fn mark_early_clobbers(&mut self, desc: Desc) {
        for (slot, result) in desc.slots()[..desc.def_count()].iter().zip(&mut self.operands) {
            if let Operand::Reg(result) = result {
                result.flags.set(RegFlags::EARLY_CLOBBER, slot.early_clobber);
            }
        }
    }

    /// Judges it, and refuses to narrow a class so far that the register allocator would suffer.
    pub fn check(&self, function: &Function) -> Result<Encoding, Illegal> {
        let encoding = check(function, self.opcode, &self.operands)?;
        overly_narrow(function, &encoding).map_or(Ok(encoding), Err)
    }

    pub fn encoding(&self, function: &Function) -> Option<Encoding> {
        self.check(function).ok()
    }
}

fn overly_narrow(function: &Function, encoding: &Encoding) -> Option<Illegal> {
    let members = |class| function.target().class(class).member_count();
    encoding.narrowings.iter().find_map(|&(vreg, class, position)| {
        (3 * members(class) < members(function.class(vreg)?)).then(|| Fault::WrongClass(class).at(position as usize))
    })
}
