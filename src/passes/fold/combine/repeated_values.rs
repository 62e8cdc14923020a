//! Value numbering of operations: one that repeats an earlier instruction becomes a copy of that one's result.
//!
//! Two such instructions are among the users of any of their sources, so no table of values is needed. The earlier
//! result has to be live at the later instruction anyway, which keeps register pressure from rising.

use std::cell::LazyCell;

use smallvec::SmallVec;

use crate::analysis::Intervals;
use crate::edit::{Draft, Editor, FEW_USES, Rule};
use crate::mir::{Function, Inst, InstFlags, Operand, RegFlags, VReg};
use crate::passes::dead_code::needs_other_results;
use crate::passes::fold::analyses::Freedom;
use crate::passes::fold::values::Values;
use crate::target::{Banks, OpcodeFlags, SubReg};

pub(in crate::passes::fold) fn reuse_values(editor: &mut Editor, values: &Values) {
    let (function, mut repeats) = (&*editor.function, Vec::new());
    let intervals = LazyCell::new(|| Intervals::new(function, editor.cfg, &values.map.exec.loops));
    for source in function.regs.ids().filter(|&vreg| (2..=FEW_USES).contains(&editor.uses.count(vreg))) {
        let users: SmallVec<[Inst; 8]> = editor.uses.users(function, source).collect();
        for &later in &users {
            let twins = users.iter().copied().filter(|&other| other != later && are_alike(function, other, later));
            let reusable = twins.filter(|&earlier| may_reuse(editor, values, &intervals, earlier, later).is_some());
            let earliest = reusable.min_by_key(|&earlier| intervals.position(earlier));
            repeats.extend(earliest.and_then(|earlier| Some((later, result(function, earlier)?))));
        }
    }
    repeats.sort_unstable();
    repeats.dedup_by_key(|repeat| repeat.0);
    repeats.into_iter().for_each(|(later, earlier)| _ = copy_result(editor, later, earlier));
}

fn result(function: &Function, inst: Inst) -> Option<VReg> {
    function.operands(inst).first()?.defined_vreg()
}

fn are_alike(function: &Function, one: Inst, other: Inst) -> bool {
    let sources = |inst| &function.operands(inst)[function.desc(inst).def_count()..];
    function.opcode(one) == function.opcode(other)
        && function.desc(one).meaning().is_some()
        && function.inst(one).flags == function.inst(other).flags
        && sources(one).iter().zip(sources(other)).all(|(one, other)| one.same_value(other))
}

fn may_reuse(editor: &Editor, values: &Values, intervals: &Intervals, earlier: Inst, later: Inst) -> Option<()> {
    let (function, exec, roles) = (&*editor.function, values.map.exec, editor.function.target().roles());
    let (desc, value) = (function.desc(later), result(function, earlier)?);
    let [from, to] = [values.site(editor, earlier)?, values.site(editor, later)?];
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
    let is_live = editor.uses.count(value) <= FEW_USES
        && editor.uses.users(function, value).any(|user| intervals.position(user) > position);
    (is_pure
        && has_same_lanes
        && is_live
        && intervals.position(earlier) < position
        && editor.cfg.dominates(from.block, to.block)
        && (from.block == to.block || !function.has_asm_goto())
        && function.operands(later).iter().all(is_steady)
        && [earlier, later].iter().all(|&inst| values.analyses.freedom(inst) == Freedom::Free)
        && !needs_other_results(editor, later))
    .then_some(())
}

fn copy_result(editor: &mut Editor, inst: Inst, value: VReg) -> Option<()> {
    let result = *editor.function.operands(inst)[0].as_virtual()?.1;
    let (draft, encoding) = Draft::copy_or_move(editor.function, result, Operand::read(value, SubReg::WHOLE))?;
    editor.begin(&[Rule::RepeatedValue]).map(|()| editor.recompute(inst, &draft, &encoding, InstFlags::empty()))
}
