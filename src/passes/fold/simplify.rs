//! Replaces an instruction by a move, a copy or a plainer opcode, where its formula comes to that.

use super::constants::spell;
use super::evaluate::{Evaluation, Sources};
use super::forms::{self, Literal};
use super::known::ones;
use super::map::{Map, Reader, Source};
use super::{LiveFlags, Spot};
use crate::analysis::{Access, Flags};
use crate::edit::{Draft, Editor, Rule};
use crate::legality::{Encoding, canonical};
use crate::mir::{Function, Inst, InstFlags, Operand, RegFlags, RegOperand};
use crate::target::{Banks, Desc, Node, Op, Opcode, OpcodeFlags, Role};

/// What came of an attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Unchanged,
    Rewritten,
    /// It could be simpler, but something reads its flag or no opcode takes its operands.
    Held,
}

#[inline]
pub(super) fn simplify(editor: &mut Editor, live: &LiveFlags, inst: Inst, evaluation: &Evaluation) -> Outcome {
    let (function, meaning) = (&*editor.function, evaluation.meaning);
    let desc = function.desc(inst);
    let Some(&Operand::Reg(result)) = function.operands(inst).first().filter(|result| result.defined_vreg().is_some())
    else {
        return Outcome::Unchanged;
    };
    let has_spare_carry = desc.def_count() == 2 && meaning.flag.is_some() && !meaning.nodes.contains(&Node::Flag);
    let is_simpler = evaluation.is_simpler();
    if !is_simpler && !has_spare_carry {
        return Outcome::Unchanged;
    }
    let blocked = meaning.value.is_some() && needs_flag(editor, live, inst);
    let replacement = match meaning.value {
        None => decided_compare(function, result, evaluation),
        Some(value) => {
            let term = evaluation.terms.get(value);
            match (term.known.as_constant(), term.node) {
                (Some(number), _) if !blocked => {
                    with_rule(Draft::constant_move(function, result, Operand::Imm(number as i64)), Rule::Evaluate)
                }
                (None, Node::Source(source)) if !blocked => {
                    let is_select = matches!(meaning.nodes[usize::from(value)], Node::Apply(Op::Select, _));
                    let copy = evaluation
                        .operand(function.operands(inst), source)
                        .and_then(|source| copy_or_move(function, result, source));
                    with_rule(copy, if is_select { Rule::Select } else { Rule::Identity })
                }
                _ if blocked && !is_simpler => None,
                _ => with_rule(
                    plainer_opcode(
                        function,
                        inst,
                        evaluation,
                        meaning.flag.filter(|_| blocked).map_or(Needs::from(blocked), Needs::Formula),
                    ),
                    Rule::PlainerOpcode,
                ),
            }
        }
    };
    match replacement {
        Some((draft, encoding, rule)) => {
            replace(editor, inst, &draft, &encoding, rule);
            Outcome::Rewritten
        }
        None => Outcome::Held,
    }
}

fn with_rule(found: Option<(Draft, Encoding)>, rule: Rule) -> Option<(Draft, Encoding, Rule)> {
    found.map(|(draft, encoding)| (draft, encoding, rule))
}

/// Commits an instruction that computes the same in another way, so that flags such as `nuw` no longer apply.
pub(super) fn replace(editor: &mut Editor, inst: Inst, draft: &Draft, encoding: &Encoding, rule: Rule) {
    editor.commit(inst, draft, encoding, rule);
    editor.function.inst_mut(inst).flags &= InstFlags::PLACEMENT;
}

/// Whether anything reads a result of the instruction other than the first.
pub(super) fn needs_flag(editor: &Editor, live: &LiveFlags, inst: Inst) -> bool {
    let (function, roles) = (&*editor.function, editor.function.target().roles());
    let mut results = function.operands(inst)[1..].iter().filter_map(Operand::as_reg).filter(|reg| reg.is_def());
    results.any(|result| match (result.vreg(), result.physical()) {
        (Some(vreg), _) => editor.uses.count(vreg) > 0 || function.regs[vreg].tracked,
        (_, Some(reg)) if [roles.condition, roles.carry].contains(&Some(reg)) => {
            !result.is(RegFlags::DEAD) && live.any_after(function, inst, Flags::overlapping(function.target(), reg))
        }
        _ => true,
    })
}

/// A copy of a register, or a move of anything else.
pub(super) fn copy_or_move(function: &Function, result: RegOperand, source: Operand) -> Option<(Draft, Encoding)> {
    let result = RegOperand { flags: result.flags - RegFlags::EARLY_CLOBBER, ..result };
    let Operand::Reg(from) = source else { return Draft::constant_move(function, result, source) };
    if function.bits(&from) < function.bits(&result) {
        return None;
    }
    let mut draft = Draft::copy(Operand::Reg(result), source);
    if function.banks(from.reg) == Banks::SCALAR && function.banks(result.reg) != Banks::SCALAR {
        // This keeps later passes from moving the copy out of a loop.
        draft.operands.extend(function.target().roles().exec.map(|exec| Operand::physical(exec, RegFlags::IMPLICIT)));
    }
    let encoding = draft.encoding(function)?;
    Some((draft, encoding))
}

fn decided_compare(
    function: &Function,
    result: RegOperand,
    evaluation: &Evaluation,
) -> Option<(Draft, Encoding, Rule)> {
    let exec = function.target().roles().exec?;
    let mask = if evaluation.flag()? { Operand::physical(exec, RegFlags::empty()) } else { Operand::Imm(0) };
    with_rule(copy_or_move(function, result, mask), Rule::Compare)
}

/// What a replacement has to do about the flag.
#[derive(Clone, Copy)]
enum Needs {
    Nothing,
    /// Compute this node.
    Formula(u8),
    /// The flag is read, and the table doesn't say what it is.
    Impossible,
}

impl From<bool> for Needs {
    fn from(is_read: bool) -> Self {
        if is_read { Self::Impossible } else { Self::Nothing }
    }
}

fn plainer_opcode(function: &Function, inst: Inst, evaluation: &Evaluation, needs: Needs) -> Option<(Draft, Encoding)> {
    let (target, desc, own) = (function.target(), function.desc(inst), evaluation.meaning);
    let (value, terms) = (own.value?, &evaluation.terms);
    let (overwritten, operands) = (Access::of(function, inst).overwrites, function.operands(inst));
    let results = &operands[..desc.def_count()];
    let last = if let Node::Apply(op, _) = terms.get(value).node { Some(op) } else { None };
    let mut candidates = target.plainer_than(desc).iter().filter(|other| other.1.is_none() || other.1 == last);
    candidates.find_map(|&(opcode, _)| {
        let (other_desc, mut nodes) = (target.desc(opcode), [None; 3]);
        let other = other_desc.meaning()?;
        let writes = other_desc.writes().iter().map(|&reg| Flags::overlapping(target, reg));
        let keeps_flag = match needs {
            Needs::Nothing => true,
            Needs::Formula(flag) => {
                (other_desc.def_count(), other_desc.writes()) == (desc.def_count(), desc.writes())
                    && terms.matches(flag, other, other.flag?, &mut nodes)
            }
            Needs::Impossible => false,
        };
        if !(keeps_flag
            && terms.matches(value, other, other.value?, &mut nodes)
            && writes.into_iter().all(|flag| !flag.is_empty() && overwritten.contains(flag)))
        {
            return None;
        }
        let sources =
            nodes.iter().zip(Role::SOURCES).map_while(|(node, role)| Some(((*node)?, other_desc.position(role)?)));
        let sources = sources.map(|(node, position)| source_operand(evaluation, operands, node, other_desc, position));
        let mut draft = Draft::new(target, opcode, results, &sources.collect::<Option<Vec<_>>>()?)?;
        if let Needs::Nothing = needs {
            let implicit = draft.operands[other_desc.slots().len()..].iter_mut().filter_map(Operand::as_reg_mut);
            implicit.filter(|reg| reg.is_def()).for_each(|reg| reg.flags |= RegFlags::DEAD);
        }
        let encoding = draft.encoding(function)?;
        Some((draft, encoding))
    })
}

/// The operand for a node that is a source or a constant.
fn source_operand(
    evaluation: &Evaluation,
    operands: &[Operand],
    node: u8,
    desc: Desc,
    position: usize,
) -> Option<Operand> {
    let term = evaluation.terms.get(node);
    let bits = desc.slots()[position].element.map_or(evaluation.meaning.bits, |element| element.bits());
    // A narrower source is zero-extended, and a wider one cut short.
    if term.known.most() > ones(bits) {
        return None;
    }
    match (term.node, term.known.as_constant()) {
        (Node::Source(source), _) if evaluation.operand(operands, source)?.as_imm().is_none() => {
            evaluation.operand(operands, source)
        }
        (_, number) => Some(Operand::Imm(canonical(number?, bits))),
    }
}

/// A read of one lane of a value that all lanes share.
pub(super) fn lane_read(editor: &mut Editor, map: &Map, spot: Spot, desc: Desc) -> Option<()> {
    let function = &*editor.function;
    let operands = function.operands(spot.inst);
    // The first active lane is active, whereas a numbered one may not be.
    let reader = Reader { site: spot.site, sees_inactive_lanes: desc.position(Role::Src1).is_some() };
    let source = map.source(&editor.uses, &operands[desc.position(Role::Src0)?], reader)?;
    let is_scalar = |source: &Source| map.get(source.origin.reg).is_some_and(|entry| entry.banks == Banks::SCALAR);
    let value = match source.constant() {
        Some(number) => Operand::Imm(number as i64),
        None if is_scalar(&source) => source.origin.operand(function, source.bits)?,
        None => return None,
    };
    let (draft, encoding) = copy_or_move(function, *operands[0].as_reg()?, value)?;
    replace(editor, spot.inst, &draft, &encoding, Rule::LaneRead);
    Some(())
}

/// A quick test of whether `negate_constant` may succeed, now or once a flag has lost its readers.
#[inline(always)]
pub(super) fn may_negate_constant(desc: Desc, operands: &[Operand], sources: &Sources) -> bool {
    let is_constant = |index: usize| match &sources[index] {
        Some(source) => source.constant().is_some(),
        None => desc.position(Role::SOURCES[index]).is_some_and(|position| operands[position].as_imm().is_some()),
    };
    desc.negated_twin.is_some() && (is_constant(0) || is_constant(1) || !desc.writes().is_empty())
}

/// `x + -32` as `x - 32`, where only the negated constant is inline.
pub(super) fn negate_constant(
    editor: &mut Editor,
    live: &LiveFlags,
    inst: Inst,
    twin: Opcode,
    sources: &Sources,
) -> Option<()> {
    let function = &*editor.function;
    let (target, desc) = (function.target(), function.desc(inst));
    let written = |index: usize| function.operands(inst)[desc.position(Role::SOURCES[index])?].as_imm();
    let constant =
        |index: usize| written(index).map(|value| value as u64 & ones(32)).or_else(|| sources[index]?.constant());
    let index = [1, 0]
        .into_iter()
        .take(1 + usize::from(desc.is(OpcodeFlags::SYMMETRIC)))
        .find(|&index| constant(index).is_some())?;
    let (value, position) = (constant(index)?, desc.position(Role::SOURCES[index])?);
    let element = desc.slots()[desc.position(Role::Src0)?].element.filter(|element| element.bits() == 32)?;
    let bits = desc.modifiers_of(position).and_then(|position| function.operands(inst)[position].as_imm());
    let negated = match element.is_packed() {
        true => u64::from((value as u16).wrapping_neg()) | u64::from(((value >> 16) as u16).wrapping_neg()) << 16,
        false => value.wrapping_neg() & ones(32),
    };
    let inline = |value| spell(target, desc, element, value, bits).filter(|spelling| spelling.is_inline);
    let spelling = inline(negated).filter(|_| inline(value).is_none())?;
    let is_clamped = desc.position(Role::Clamp).is_some_and(|clamp| !function.operands(inst)[clamp].is_zero());
    if is_clamped
        || bits.is_some_and(|bits| bits & 3 != 0)
        || !target.desc(twin).is_creatable()
        || needs_flag(editor, live, inst)
    {
        return None;
    }
    let mut draft = Draft::of(function, inst);
    draft.operands[position] = Operand::Imm(spelling.value);
    desc.modifiers_of(position)
        .zip(spelling.modifiers)
        .into_iter()
        .for_each(|(position, bits)| draft.operands[position] = Operand::Imm(bits));
    if index == 0 {
        draft = forms::swapped(function, &draft)?;
    }
    draft.opcode = twin;
    let form = forms::first_legal(editor, live, inst, target.desc(twin), &mut draft, Literal::Unchanged);
    let form = form.filter(|form| form.mask_copy.is_none())?;
    replace(editor, inst, &draft, &form.encoding, Rule::NegatedConstant);
    Some(())
}
