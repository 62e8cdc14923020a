//! Small instructions that rewrites are made of. One that has a `user` goes before that, and gives a read of its result.

use crate::edit::{Draft, Legal, Transaction};
use crate::expr::Op;
use crate::mir::{Block, Inst, InstFlags, Operand, Place};
use crate::target::{Bank, Opcode, OpcodeFlags, SubReg, Target, WORD};

/// `draft` gets the definition of the new register.
pub(super) fn value(
    edit: &mut Transaction,
    user: Inst,
    (bank, bits): (Bank, u16),
    draft: impl FnOnce(&Target, Operand) -> Option<Draft>,
) -> Option<Operand> {
    let vreg = edit.new_vreg(edit.target().plain_class(bank, bits)?);
    let mut draft = draft(edit.target(), Operand::def(vreg))?;
    draft.mark_other_results_dead();
    // Drafts are judged one by one, so two of them must not narrow one class.
    let new = draft.judge(edit.function()).ok().filter(|new| new.narrowings().all(|narrowed| narrowed.0 == vreg))?;
    edit.insert_inst(Place::Before(user), new, user);
    Some(Operand::read(vreg, SubReg::WHOLE))
}

pub(super) fn undefined_word(edit: &mut Transaction, user: Inst) -> Option<Operand> {
    value(edit, user, (Bank::Vector, WORD), |_, result| Some(Draft::with_operands(Opcode::IMPLICIT_DEF, &[result])))
}

/// The move is folded later if its user has room for the number.
pub(super) fn constant_word(edit: &mut Transaction, user: Inst, bank: Bank, number: u32) -> Option<Operand> {
    let vreg = edit.new_vreg(edit.target().plain_class(bank, WORD)?);
    let new = Draft::constant_move(edit.function(), *Operand::def(vreg).as_reg()?, Operand::Imm(number.into()))?;
    edit.insert_inst(Place::Before(user), new, user);
    Some(Operand::read(vreg, SubReg::WHOLE))
}

/// A tuple of two parts of `bits` each, the low one first.
pub(super) fn pair(result: Operand, [low, high]: [Operand; 2], bits: u16) -> Option<Draft> {
    let index = |offset| SubReg::new(offset, bits).map(Operand::SubRegIndex);
    Some(Draft::with_operands(Opcode::REG_SEQUENCE, &[result, low, index(0)?, high, index(bits)?]))
}

/// The first opcode of the unit that does just this operation on words. `operands` are in the operation's order.
pub(super) fn operation(
    target: &Target,
    unit: OpcodeFlags,
    op: Op,
    result: Operand,
    operands: &[Operand],
) -> Option<Draft> {
    for candidate in target.selectable(op).iter().filter(|it| (it.unit, it.bits) == (unit, WORD)) {
        let desc = target.desc(candidate.opcode);
        if desc.def_count() == 1
            && let Some(order) = desc.meaning()?.order_of_sources()
        {
            let mut sources = [operands[0]; 3];
            for (&index, &operand) in order.iter().zip(operands) {
                sources[index] = operand;
            }
            return Draft::new(target, desc.opcode, &[result], &sources);
        }
    }
    None
}

/// `None` if the block is empty, or ends in a bundle or in a write of exec that is no branch.
pub(super) fn before_branches(edit: &mut Transaction, block: Block, new: Legal<Draft>) -> Option<()> {
    let function = edit.function();
    let last = function.insts_backwards(block).find(|&inst| !function.opcode(inst).is_debug())?;
    match function.first_terminator(block) {
        Some(branch) => edit.insert_inst(Place::Before(branch), new, branch),
        None if function.writes_exec(last) || function.inst(last).flags.intersects(InstFlags::BUNDLED) => return None,
        None => edit.insert_inst(Place::After(last), new, last),
    };
    Some(())
}
