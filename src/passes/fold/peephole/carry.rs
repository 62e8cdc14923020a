//! Lets an add take a lane mask as its carry, where the mask has been made a 0 or a 1 only to be added.

use smallvec::SmallVec;

use super::Rewrite;
use super::wide_sum::{is_add_with_carry_in, is_add_with_carry_out};
use crate::edit::{Draft, Rule, Transaction};
use crate::expr::{Node, Op};
use crate::mir::{Inst, InstFlags, Operand, Place, has_blank_fields};
use crate::passes::fold::algebra::new_result;
use crate::passes::fold::{Attempt, Context, Skip, Stage};
use crate::target::{Desc, OpcodeFlags, Role, SubReg, Target, WORD};

const CARRY_IN: Rule = Rule::Named("carry-in");
const CARRY_CHAIN: Rule = Rule::Named("carry-chain");

pub(super) const REWRITE: Rewrite = Rewrite {
    rules: &[CARRY_IN, CARRY_CHAIN],
    stage: Stage::Combine,
    applies_to: |desc| is_add_with_carry_in(desc) || number_of_addends(desc).is_some(),
    looks_through: 2,
    looks_at_users: false,
    run,
};

const ZERO: Operand = Operand::Imm(0);

/// For a vector opcode that does nothing but add its sources.
fn number_of_addends(desc: Desc) -> Option<usize> {
    let meaning = desc.meaning()?;
    let nodes = &meaning.formula.nodes()[..=meaning.value?.index()];
    let is_sum = desc.is(OpcodeFlags::VECTOR)
        && meaning.bits == WORD
        && desc.writes().is_empty()
        && nodes.iter().all(|node| matches!(node, Node::Variable(_) | Node::Apply(Op::Add, _)))
        && (meaning.flag.is_none() || is_add_with_carry_out(desc));
    let count = nodes.iter().filter(|node| matches!(node, Node::Variable(_))).count();
    (is_sum && count > 1 && nodes.len() == 2 * count - 1).then_some(count)
}

fn run(context: &mut Context) -> Attempt {
    context.expression.ok_or(Skip::NoMatch)?;
    let inst = context.inst;
    let desc = context.editor.function().desc(inst);
    let count = number_of_addends(desc);
    let addends = Role::SOURCES[..count.unwrap_or(2)].iter().map(|&role| context.operand(inst, role));
    let mut addends: SmallVec<[Operand; 3]> = addends.collect::<Option<_>>().ok_or(Skip::NoMatch)?;
    let mut masks =
        addends.iter().enumerate().filter_map(|(index, addend)| Some((index, mask_of_bit(context, addend)?)));
    let (index, mask) = masks.next().ok_or(Skip::NoMatch)?;
    addends.remove(index);
    addends.resize(2, ZERO);
    let [a, b] = [addends[0], addends[1]];
    if count.is_some() {
        let mut edit = context.editor.transaction();
        replace(&mut edit, inst, [a, b, mask]).ok_or(Skip::NoMatch)?;
        return Ok(edit.commit(&[CARRY_IN])?);
    }
    let chain = Chain::find(context, mask).ok_or(Skip::NoMatch)?;
    let mut edit = context.editor.transaction();
    let carry = chain.merge(&mut edit).ok_or(Skip::NoMatch)?;
    replace(&mut edit, inst, [a, ZERO, carry]).ok_or(Skip::NoMatch)?;
    Ok(edit.commit(&[CARRY_CHAIN])?)
}

/// The mask of the lanes in which the operand is 1, if it is 0 in the others and has no other use.
fn mask_of_bit(context: &Context, operand: &Operand) -> Option<Operand> {
    let entry = context.values.map.get(operand.vreg()?)?;
    if entry.facts.known.max != 1 {
        return None;
    }
    let def = context.local_producer(operand)?;
    if let Some((mask, [0, 1])) = context.select_of_constants(def) {
        return Some(mask);
    }
    let [a, b, mask] = sources_with_carry(context, def)?;
    let is_bit = a.is_zero() && b.is_zero() && context.editor.function().operands(def)[0].vreg() == operand.vreg();
    (is_bit && !context.editor.needs_other_results(def)).then_some(mask)
}

fn sources_with_carry(context: &Context, inst: Inst) -> Option<[Operand; 3]> {
    let (_, desc, operands) = context.editor.function().contents(inst);
    if !is_add_with_carry_in(desc) || !has_blank_fields(desc, operands) {
        return None;
    }
    let [a, b, mask] = Role::SOURCES.map(|role| context.operand(inst, role));
    Some([a?, b?, mask.filter(|mask| mask.vreg().is_some())?])
}

/// `(a + b) + carry` in two steps. At most one of them carries, so the sum of their carries is that of one step.
struct Chain {
    second: Inst,
    sources: [Operand; 3],
}

impl Chain {
    /// The instruction at hand adds both carries: that of the first step as a number, and the other as its own.
    fn find(context: &Context, first_carry: Operand) -> Option<Self> {
        let function = context.editor.function();
        let first = context.local_producer(&first_carry)?;
        let second_carry = context.operand(context.inst, Role::Src2)?;
        let second = context.local_producer(&second_carry)?;
        let [x, y, carry] = sources_with_carry(context, second)?;
        let (sum, _) = [(x, y), (y, x)].into_iter().find(|pair| pair.1.is_zero())?;
        let (_, desc, operands) = function.contents(first);
        let is_chain = is_add_with_carry_out(desc)
            && has_blank_fields(desc, operands)
            && context.local_producer(&sum) == Some(first)
            && [operands[0].vreg(), operands[1].vreg()] == [sum.vreg(), first_carry.vreg()]
            && function.operands(second)[1].vreg() == second_carry.vreg();
        let sources = [context.operand(first, Role::Src0)?, context.operand(first, Role::Src1)?, carry];
        is_chain.then_some(Self { second, sources })
    }

    /// Gives the carry of the one step.
    fn merge(&self, edit: &mut Transaction) -> Option<Operand> {
        let target = edit.target().clone();
        let desc = add_with_carry(&target)?;
        let results = [new_result(edit, desc, 0)?, new_result(edit, desc, 1)?];
        let new = Draft::new(&target, desc.opcode, &results, &self.sources)?.judge(edit.function()).ok()?;
        edit.insert_inst(Place::Before(self.second), new, self.second);
        let [sum, carry] = results.map(|result| Some(Operand::read(result.vreg()?, SubReg::WHOLE)));
        let copy = Draft::copy_or_move(edit.function(), *edit.function().operands(self.second)[0].as_reg()?, sum?)?;
        edit.replace_inst(self.second, copy, InstFlags::empty());
        carry
    }
}

fn add_with_carry(target: &Target) -> Option<Desc<'_>> {
    let adds = target.selectable(Op::Add).iter().map(|add| target.desc(add.opcode));
    adds.filter(|desc| is_add_with_carry_in(desc)).find(|desc| desc.writes().is_empty())
}

/// Keeps the instruction's results.
fn replace(edit: &mut Transaction, inst: Inst, sources: [Operand; 3]) -> Option<()> {
    let target = edit.target().clone();
    let desc = add_with_carry(&target)?;
    let (_, own, operands) = edit.function().contents(inst);
    let mut results = operands[..own.def_count()].to_vec();
    let has_carry = results.len() == 2;
    if !has_carry {
        results.push(new_result(edit, desc, 1)?);
    }
    let mut draft = Draft::new(&target, desc.opcode, &results, &sources)?;
    if !has_carry {
        draft.mark_other_results_dead();
    }
    let new = draft.judge(edit.function()).ok()?;
    edit.replace_inst(inst, new, InstFlags::empty());
    Some(())
}
