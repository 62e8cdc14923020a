//! Makes one PHI of two that only a pair reads, so that one 64-bit move can give both their first value.

use super::Rewrite;
use crate::analysis::{Region, Site};
use crate::edit::{Draft, Rule, Transaction};
use crate::mir::{Block, Inst, InstFlags, Operand, Place, RegFlags};
use crate::passes::fold::values::Reader;
use crate::passes::fold::{Attempt, Context, Skip, Stage, emit};
use crate::target::{Banks, Opcode, SubReg, WORD};

const PHI_PAIR: Rule = Rule::Named("phi-pair");

pub(super) const REWRITE: Rewrite = Rewrite {
    rules: &[PHI_PAIR],
    stage: Stage::Copies,
    applies_to: |desc| desc.opcode == Opcode::REG_SEQUENCE,
    looks_through: 1,
    looks_at_users: false,
    run,
};

/// For the head of a loop.
const INPUTS: usize = 2;

#[derive(Clone, Copy)]
enum Input {
    Zero,
    Pair(Operand),
}

fn run(context: &mut Context) -> Attempt {
    let (phi, inputs) = find(context).ok_or(Skip::NoMatch)?;
    let mut edit = context.editor.transaction();
    rewrite(&mut edit, context.inst, phi, inputs).ok_or(Skip::NoMatch)?;
    Ok(edit.commit(&[PHI_PAIR])?)
}

/// The PHI of the low word, and what both have from each predecessor.
fn find(context: &Context) -> Option<(Inst, [(Input, Block); INPUTS])> {
    let function = context.editor.function();
    let &[result, low, Operand::SubRegIndex(first), high, Operand::SubRegIndex(second)] =
        function.operands(context.inst)
    else {
        return None;
    };
    if !function.target().limits().moves_pairs
        || [Some(first), Some(second)] != [SubReg::new(0, WORD), SubReg::new(WORD, WORD)]
        || function.regs[result.vreg()?].banks() != Banks::VECTOR
        || function.bits(result.as_reg()?) != 64
        || !context.values.exec().is_structured()
        || function.has_asm_goto()
    {
        return None;
    }
    let phi = |word: &Operand| {
        let (vreg, read) = word.as_virtual()?;
        let def = context.editor.uses().def(vreg)?;
        let (_, desc, operands) = function.contents(def);
        let is_fit = desc.opcode == Opcode::PHI
            && operands.len() == 1 + 2 * INPUTS
            && function.regs[vreg].bits() == WORD
            && !read.is(RegFlags::UNDEF)
            && function.block_of(def) == Some(context.site.block)
            && context.editor.has_only_uses(vreg, 1);
        is_fit.then_some(def)
    };
    let phis = [phi(&low)?, phi(&high)?];
    let inputs = [input(context, phis, 1)?, input(context, phis, 3)?];
    inputs.iter().any(|input| matches!(input.0, Input::Zero)).then_some((phis[0], inputs))
}

fn input(context: &Context, phis: [Inst; 2], position: usize) -> Option<(Input, Block)> {
    let editor = &*context.editor;
    let function = editor.function();
    let [low, high] = phis.map(|phi| &function.operands(phi)[position..position + 2]);
    let from = low[1].as_block().filter(|&from| low[1] == high[1] && editor.cfg().is_reachable(from))?;
    // The copy is made at the end of the predecessor, whose region is not at hand; this one matches no other.
    let reader = Reader::per_lane(Site { block: from, region: Region::after(phis[0]) });
    let [low, high] = [low, high].map(|input| context.values.map.source(editor.uses(), &input[0], reader));
    let (low, high) = (low?, high?);
    if low.constant() == Some(0) && high.constant() == Some(0) {
        return Some((Input::Zero, from));
    }
    let is_pair = low.same_bank.plus(WORD) == high.same_bank
        && low.same_bank.offset().is_multiple_of(64)
        && function.regs[low.same_bank.reg].banks().contains(Banks::VECTOR);
    Some((Input::Pair(low.same_bank.operand(function, 64).filter(|_| is_pair)?), from))
}

fn rewrite(edit: &mut Transaction, tuple: Inst, phi: Inst, inputs: [(Input, Block); INPUTS]) -> Option<()> {
    let result = *edit.function().operands(tuple)[0].as_reg()?;
    let class = edit.function().class(result.vreg()?)?;
    let joined = edit.new_vreg(class);
    let mut operands = vec![Operand::def(joined)];
    for (input, from) in inputs {
        let value = match input {
            Input::Pair(pair) => pair,
            Input::Zero => {
                let zero = edit.new_vreg(class);
                let new = Draft::constant_move(edit.function(), *Operand::def(zero).as_reg()?, Operand::Imm(0))?;
                emit::before_branches(edit, from, new)?;
                Operand::read(zero, SubReg::WHOLE)
            }
        };
        operands.extend([value, Operand::Block(from)]);
    }
    let new = Draft::with_operands(Opcode::PHI, &operands).judge(edit.function()).ok()?;
    edit.insert_inst(Place::Before(phi), new, phi);
    let copy = Draft::copy_or_move(edit.function(), result, Operand::read(joined, SubReg::WHOLE))?;
    edit.replace_inst(tuple, copy, InstFlags::empty());
    Some(())
}
