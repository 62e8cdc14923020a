//! Value numbering of operations: one that repeats an earlier instruction becomes a copy of that one's result.
//!
//! Two such instructions are among the users of any of their sources, so no table of values is needed. The earlier
//! result has to be live at the later instruction anyway, which keeps register pressure from rising.

use std::cell::LazyCell;

use smallvec::SmallVec;

use crate::analysis::Intervals;
use crate::edit::{Draft, Editor, Rule};
use crate::mir::{Function, Inst, Operand, RegFlags, VReg};
use crate::passes::fold::peephole::FEW_USES;
use crate::passes::fold::values::Values;
use crate::target::{Banks, Opcode, OpcodeFlags, SubReg};

/// Returns whether the function has changed.
pub(crate) fn reuse_values(editor: &mut Editor, values: &Values) -> bool {
    let mut has_changed = false;
    for (inst, value) in find_repeats(editor, values) {
        if let Some((_, &result)) = editor.function().operands(inst)[0].as_virtual()
            && let Some(copy) = Draft::copy_or_move(editor.function(), result, Operand::read(value, SubReg::WHOLE))
        {
            has_changed |= editor.recompute(inst, copy, &[Rule::REPEATED_VALUE]).is_ok();
        }
    }
    has_changed
}

/// Each instruction that computes what a register has already, with that register.
fn find_repeats(editor: &Editor, values: &Values) -> Vec<(Inst, VReg)> {
    let function = editor.function();
    let intervals = LazyCell::new(|| Intervals::new(function, editor.cfg(), &values.exec().loops));
    let mut repeats = Vec::new();
    for source in function.regs.ids().filter(|&vreg| (2..=FEW_USES).contains(&editor.uses().count(vreg))) {
        let users = editor.uses().users(function, source);
        let users: SmallVec<[(Inst, Opcode); 8]> = users.map(|user| (user, function.opcode(user))).collect();
        for &(later, opcode) in &users {
            let others = users.iter().filter(|other| other.1 == opcode && other.0 != later).map(|other| other.0);
            let twins = others.filter(|&other| are_alike(function, other, later));
            let reusable = twins.filter(|&earlier| may_reuse(editor, values, &intervals, earlier, later));
            if let Some(earliest) = reusable.min_by_key(|&earlier| intervals.position(earlier)) {
                repeats.extend(result(function, earliest).map(|value| (later, value)));
            }
        }
    }
    repeats.sort_unstable();
    repeats.dedup_by_key(|repeat| repeat.0);
    repeats
}

fn result(function: &Function, inst: Inst) -> Option<VReg> {
    function.operands(inst).first()?.defined_vreg()
}

/// Both have one opcode.
fn are_alike(function: &Function, one: Inst, other: Inst) -> bool {
    let sources = |inst| &function.operands(inst)[function.desc(inst).def_count()..];
    function.desc(one).meaning().is_some()
        && function.inst(one).flags == function.inst(other).flags
        && sources(one).iter().zip(sources(other)).all(|(one, other)| one.same_value(other))
}

fn may_reuse(editor: &Editor, values: &Values, intervals: &Intervals, earlier: Inst, later: Inst) -> bool {
    let function = editor.function();
    let exec = values.exec();
    let roles = function.target().roles();
    let desc = function.desc(later);
    let (Some(value), Some(from), Some(to)) =
        (result(function, earlier), values.site(editor, earlier), values.site(editor, later))
    else {
        return false;
    };
    let is_steady = |operand: &Operand| match operand.as_reg().filter(|reg| !reg.is_def()) {
        Some(reg) if reg.covers(roles.float_mode) => values.analyses.knows_float_mode(to.block),
        Some(reg) if reg.vreg().is_some() => !reg.is(RegFlags::UNDEF),
        Some(reg) => reg.covers(roles.exec) && operand.is_implicit(),
        None => true,
    };
    let is_pure = !desc.is_move && !desc.is_lane_read && !function.may_trap(later);
    let has_same_lanes = match function.regs[value].banks() {
        _ if !desc.is(OpcodeFlags::VECTOR) => true,
        _ if exec.is_widened_later => false,
        Banks::SCALAR => from.region == to.region,
        _ => from.region == to.region || (exec.is_structured() && !exec.may_be_stale(from.block)),
    };
    let position = intervals.position(later);
    let is_live = editor.uses().count(value) <= FEW_USES
        && editor.uses().users(function, value).any(|user| intervals.position(user) > position);
    is_pure
        && has_same_lanes
        && is_live
        && intervals.position(earlier) < position
        && editor.cfg().dominates(from.block, to.block)
        && (from.block == to.block || !function.has_asm_goto())
        && function.operands(later).iter().all(is_steady)
        && values.analyses.may_recompute(earlier)
        && values.analyses.may_recompute(later)
        && !editor.needs_other_results(later)
}
