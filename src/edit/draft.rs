//! An instruction that is in no function yet, so that trying it out costs nothing to undo.

use std::ops::Deref;

use crate::legality::{ClassConstraints, Fault, Illegal, canonical, check};
use crate::mir::{Block, Function, Inst, Operand, Operands, RegFlags, RegOperand, VReg, implicit_operands};
use crate::target::{Banks, ClassId, Desc, Opcode, Takes, Target};

#[derive(Debug)]
pub(crate) struct Draft {
    pub opcode: Opcode,
    pub operands: Operands,
}

/// A draft that the judge has accepted. Only `Draft::judge` makes one, and it cannot be changed afterwards.
/// It is boxed because it is large, and is handed on several times.
#[derive(Clone, Debug)]
pub(crate) struct Legal<T>(Box<(T, ClassConstraints)>);

impl<T> Deref for Legal<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.0
    }
}

impl<T> Legal<T> {
    /// The registers whose classes have to be narrowed for it, each with its new class.
    pub fn narrowings(&self) -> impl Iterator<Item = (VReg, ClassId)> {
        let (_, constraints) = &*self.0;
        constraints.narrowings.iter().map(|&(vreg, class, _)| (vreg, class))
    }

    pub fn narrows_a_class(&self) -> bool {
        self.narrowings().next().is_some()
    }
}

impl Clone for Draft {
    /// The derived one would copy operand by operand.
    fn clone(&self) -> Self {
        Self::with_operands(self.opcode, &self.operands)
    }
}

impl Draft {
    /// `operands` include the implicit ones.
    pub fn with_operands(opcode: Opcode, operands: &[Operand]) -> Self {
        Self { opcode, operands: Operands::from_slice(operands) }
    }

    pub fn of(function: &Function, inst: Inst) -> Self {
        Self::with_operands(function.opcode(inst), function.operands(inst))
    }

    pub fn copy(result: Operand, source: Operand) -> Self {
        Self::with_operands(Opcode::COPY, &[result, source])
    }

    /// Puts results and sources into an opcode's slots, with 0 in every field. `None` if they are too few.
    pub fn new(target: &Target, opcode: Opcode, results: &[Operand], sources: &[Operand]) -> Option<Self> {
        let desc = target.desc(opcode);
        let mut draft = Self::with_operands(opcode, results.get(..desc.def_count())?);
        for slot in &desc.slots()[desc.def_count()..] {
            draft.operands.push(match slot.source {
                Some(source) => *sources.get(usize::from(source))?,
                None if slot.takes == Takes::Field => Operand::Imm(0),
                None => return None,
            });
        }
        draft.operands.extend(implicit_operands(target, opcode));
        draft.mark_early_clobbers(desc);
        Some(draft)
    }

    /// The same for one result and operands with these names.
    pub fn by_names(target: &Target, desc: Desc, result: Operand, named: &[(&str, Operand)]) -> Option<Self> {
        let mut draft = Self::with_operands(desc.opcode, &[result]);
        for (position, slot) in desc.slots().iter().enumerate().skip(1) {
            let given = named.iter().find(|entry| entry.0 == desc.slot_name(position)).map(|entry| entry.1);
            draft.operands.push(given.or((slot.takes == Takes::Field).then_some(Operand::Imm(0)))?);
        }
        draft.operands.extend(implicit_operands(target, desc.opcode));
        Some(draft)
    }

    /// The move of a number, a frame index or a global into a register, if one instruction can do that.
    /// It narrows the register's class only where no move fits the class as it is.
    pub fn constant_move(function: &Function, result: RegOperand, constant: Operand) -> Option<Legal<Self>> {
        let target = function.target();
        let bits = function.bits(&result);
        let banks = function.banks(result.reg);
        let constant = match constant {
            Operand::Imm(value) => Operand::Imm(canonical(value as u64, bits)),
            symbol => symbol,
        };
        let mut first_that_narrows = None;
        for &opcode in target.moves() {
            let class = target.desc(opcode).class(0).map(|class| target.class(class));
            if class.is_some_and(|class| class.bits == bits && class.banks.intersects(banks))
                && let Some(draft) = Self::new(target, opcode, &[Operand::Reg(result)], &[constant])
                && let Ok(legal) = draft.judge(function)
            {
                if !legal.narrows_a_class() {
                    return Some(legal);
                }
                first_that_narrows.get_or_insert(legal);
            }
        }
        first_that_narrows
    }

    /// A copy of a register, or a move of anything else.
    pub fn copy_or_move(function: &Function, result: RegOperand, source: Operand) -> Option<Legal<Self>> {
        let result = RegOperand { flags: result.flags - RegFlags::EARLY_CLOBBER, ..result };
        let Operand::Reg(from) = source else { return Self::constant_move(function, result, source) };
        if function.bits(&from) < function.bits(&result) {
            return None;
        }
        let mut draft = Self::copy(Operand::Reg(result), source);
        if function.banks(from.reg) == Banks::SCALAR
            && function.banks(result.reg) != Banks::SCALAR
            && let Some(exec) = function.target().roles().exec
        {
            // This keeps later passes from moving the copy out of a loop.
            draft.operands.push(Operand::physical(exec, RegFlags::IMPLICIT));
        }
        draft.judge(function).ok()
    }

    pub fn jump(function: &Function, to: Block) -> Option<Legal<Self>> {
        Self::with_operands(function.target().jump()?, &[Operand::Block(to)]).judge(function).ok()
    }

    /// Marks every result but the first as dead.
    pub fn mark_other_results_dead(&mut self) {
        let results = self.operands.iter_mut().filter_map(Operand::as_reg_mut).filter(|reg| reg.is_def());
        for result in results.skip(1) {
            result.flags |= RegFlags::DEAD;
        }
    }

    pub(super) fn mark_early_clobbers(&mut self, desc: Desc) {
        for (slot, result) in desc.slots()[..desc.def_count()].iter().zip(&mut self.operands) {
            if let Operand::Reg(result) = result {
                result.flags.set(RegFlags::EARLY_CLOBBER, slot.early_clobber);
            }
        }
    }

    /// Besides what cannot be encoded, this refuses to narrow a class so far that the register allocator would suffer.
    pub fn judge(&self, function: &Function) -> Result<Legal<Self>, Illegal> {
        let constraints = check(function, self.opcode, &self.operands)?;
        let members = |class| function.target().class(class).member_count();
        for &(vreg, class, position) in &constraints.narrowings {
            if function.class(vreg).is_some_and(|own| 3 * members(class) < members(own)) {
                return Err(Fault::WrongClass(class).at(position as usize));
            }
        }
        Ok(Legal(Box::new((self.clone(), constraints))))
    }
}
