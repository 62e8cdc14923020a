//! Weighs a selection against the instructions that it replaces.

use super::selection::{Selection, without_signs};
use super::{ExprBuilder, Expression};
use crate::expr::{BitVectors, Op, OpSet, Term, TermSet};
use crate::mir::VReg;
use crate::passes::fold::cost::{HOISTED_MOVE, LITERAL, MOVE_OF_LITERAL};
use crate::passes::fold::immediate::encode_immediate;
use crate::passes::fold::outcome::{Code, Reason};
use crate::target::{Cost, Desc, Element, OpcodeFlags, Role};

pub(super) struct Gain {
    pub saved: Cost,
    /// A definition goes with the root.
    pub is_fusion: bool,
}

/// What the selection saves, or why it is not worth making.
pub(super) fn weigh(
    builder: &ExprBuilder,
    root: &Expression,
    selection: &Selection,
    may_break_even: bool,
) -> Result<Gain, Reason> {
    let refuse = |text| Err(Reason::new(Code::Cost, text));
    let freed = cost_of_freed_definitions(builder, root, selection.operands());
    let saved = cost_of(builder, root) + freed - selection.cost;
    let is_fusion = freed != Cost::default();
    // The same rule might put the operations back in their old order.
    let new_op = builder.editor.target().desc(selection.opcode).op;
    let may_only_reorder = !selection.is_one_instruction() && new_op == builder.editor.function().desc(root.inst).op;
    if saved < Cost::default() || (saved == Cost::default() && (!may_break_even || may_only_reorder)) {
        return refuse("the result would be slower or longer");
    }
    if is_fusion && selection.operands().any(|term| is_shuffled(builder, term)) {
        return refuse("a later pass merges a lane shuffle only into an instruction with two sources");
    }
    if is_fusion && masks_for_free(builder, root) {
        return refuse("a later pass merges the mask into the instruction, and needs no constant for it");
    }
    Ok(Gain { saved, is_fusion })
}

fn cost_of(builder: &ExprBuilder, expression: &Expression) -> Cost {
    let desc = builder.editor.function().desc(expression.inst);
    builder.editor.target().cost(desc) + constants(builder, desc, expression.sources).cost
}

/// The sources of an instruction that are constants, and not inline.
#[derive(Default)]
pub(super) struct Constants {
    /// What they will add, once its operands have been chosen.
    pub cost: Cost,
    pub count: i32,
    pub hoisted_moves: i32,
}

pub(super) fn constants(builder: &ExprBuilder, desc: Desc, sources: [Option<Term>; 3]) -> Constants {
    let target = builder.editor.target();
    let terms = &*builder.terms;
    let mut constants = Constants::default();
    for (index, &source) in sources.iter().enumerate() {
        let Some(term) = source else { continue };
        let Some(value) = terms.as_constant(term) else { continue };
        if sources[..index].contains(&source) {
            continue;
        }
        let position = desc.position(Role::SOURCES[index]).or(desc.position(Role::Src0));
        let element = position.and_then(|position| desc.slots()[position].element);
        let element = element.unwrap_or(Element::integer(terms.width.bits()));
        if encode_immediate(target, desc, element, value, None).is_some_and(|immediate| immediate.is_inline) {
            continue;
        }
        let has_room = constants.count == 0 && (target.limits().long_literal || may_be_short(builder, desc));
        // The move of a shared constant may have to stay anyway.
        let register = terms[term].operand.and_then(|operand| operand.vreg());
        let is_shared = register.is_some_and(|vreg| builder.editor.uses().count(vreg) > 1);
        let cost = if has_room || is_shared {
            LITERAL
        } else if builder.values.exec().loops.innermost(builder.site.block).is_some() {
            constants.hoisted_moves += 1;
            HOISTED_MOVE
        } else {
            MOVE_OF_LITERAL
        };
        constants.cost = constants.cost + cost;
        constants.count += 1;
    }
    constants
}

/// What the reader of the instruction's result is likely to wait. Each other use of its first source is work that the
/// scheduler can put in between.
pub(super) fn wait_states(builder: &ExprBuilder, desc: Desc, sources: [Option<Term>; 3]) -> i32 {
    if !desc.is(OpcodeFlags::DOT) {
        return 0;
    }
    let terms = &*builder.terms;
    let factor = sources[..2].iter().flatten().find(|&&term| terms.as_constant(term).is_none());
    let uses = factor.and_then(|&term| terms[term].operand?.vreg()).map_or(1, |vreg| builder.editor.uses().count(vreg));
    (u32::from(builder.editor.target().limits().dot_wait_states) + 1).saturating_sub(uses.max(1)) as i32
}

/// Of the definitions that only this instruction uses, beside it and under its exec, unless their values are `kept`.
fn cost_of_freed_definitions(builder: &ExprBuilder, user: &Expression, kept: TermSet) -> Cost {
    let editor = builder.editor;
    let terms = &*builder.terms;
    let mut cost = Cost::default();
    let sources: TermSet = user.sources.iter().flatten().map(|&source| without_signs(terms, source).0).collect();
    for term in sources.filter(|&term| !kept.contains(term)) {
        if let Some(definition) = terms.definition(term)
            && let Some((vreg, _)) = terms.defining_op(term)
            && terms[term].operand.is_some_and(|operand| operand.vreg() == Some(vreg))
            && is_private(builder, vreg)
            && !editor.needs_other_results(definition.inst)
        {
            cost = cost + cost_of(builder, definition) + cost_of_freed_definitions(builder, definition, kept);
        }
    }
    cost
}

/// Of the definitions that a match has looked through, and that would go if these terms were not read.
pub(super) fn cost_of_kept_definitions(builder: &ExprBuilder, read: TermSet) -> Cost {
    let terms = &*builder.terms;
    let private = read.filter(|&term| terms.defining_op(term).is_some_and(|(vreg, _)| is_private(builder, vreg)));
    let definitions = private.filter_map(|term| terms.definition(term));
    definitions.fold(Cost::default(), |cost, definition| cost + cost_of(builder, definition))
}

/// The outermost operations of the definitions that `cost_of_freed_definitions` may count, before any has been built.
pub(super) fn ops_of_private_definitions(builder: &ExprBuilder, user: &Expression) -> OpSet {
    let mut ops = OpSet::default();
    for &source in user.sources.iter().flatten() {
        if let Some((vreg, op)) = builder.terms.defining_op(without_signs(builder.terms, source).0)
            && is_private(builder, vreg)
        {
            ops.insert(op);
        }
    }
    ops
}

fn is_private(builder: &ExprBuilder, vreg: VReg) -> bool {
    builder.editor.has_only_uses(vreg, 1)
        && builder.values.map.get(vreg).is_some_and(|entry| entry.site == builder.site)
}

fn may_be_short(builder: &ExprBuilder, desc: Desc) -> bool {
    !desc.is(OpcodeFlags::LONG) || builder.editor.target().family(desc, desc).has_short_twin
}

fn is_shuffled(builder: &ExprBuilder, term: Term) -> bool {
    let def = builder.terms[term].operand.and_then(|operand| builder.editor.uses().def(operand.vreg()?));
    def.is_some_and(|def| builder.editor.function().is(def, OpcodeFlags::DPP))
}

/// Whether a source is the low byte or half of a value, which the instruction can come to read in place.
fn masks_for_free(builder: &ExprBuilder, root: &Expression) -> bool {
    let terms = &*builder.terms;
    let desc = builder.editor.function().desc(root.inst);
    let is_mask = |&operand: &Term| matches!(terms.as_constant(operand), Some(0xFF | 0xFFFF));
    let is_masked = |&source: &Term| {
        let operation = terms.definition(source).and_then(|definition| terms.operation(definition.value?));
        matches!(operation, Some((Op::And, operands)) if operands.iter().any(is_mask))
    };
    builder.editor.target().limits().selects_bytes
        && desc.is(OpcodeFlags::VECTOR)
        && may_be_short(builder, desc)
        && root.sources.iter().flatten().any(is_masked)
}
