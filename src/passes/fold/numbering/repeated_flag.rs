//! Removes a scalar instruction that only sets a flag, such as SCC, to what the flag's last writer has left there.

use crate::analysis::Access;
use crate::edit::{Editor, Rule};
use crate::mir::{Function, Inst, Operand, RegFlags};
use crate::passes::fold::values::Values;
use crate::target::OpcodeFlags;

/// How many instructions back it looks for the last writer.
const REACH: usize = 8;

/// `None` if the instruction has to stay.
pub(super) fn remove(editor: &mut Editor, values: &Values, inst: Inst) -> Option<()> {
    let function = editor.function();
    let (_, desc, operands) = function.contents(inst);
    let &[flag] = desc.writes() else { return None };
    if !desc.is(OpcodeFlags::SCALAR) || !desc.has_formula || !desc.reads().is_empty() {
        return None;
    }
    let site = values.site(editor, inst)?;
    let written = Access::of(function, inst).changes;
    let results = &operands[..desc.def_count()];
    let is_unread = |result: &Operand| result.vreg().is_some_and(|vreg| editor.has_only_uses(vreg, 0));
    if !editor.flags().after(inst).intersects(written) || !results.iter().all(is_unread) {
        return None;
    }
    let before = std::iter::successors(function.previous(inst), |&later| function.previous(later));
    let mut near = before.filter(|&it| !function.opcode(it).is_debug()).take(REACH);
    let writer = near.find(|&it| Access::of(function, it).changes.intersects(written))?;
    if !leaves_same_flag(function, writer, inst)
        || ![writer, inst].into_iter().all(|it| values.analyses.may_recompute(it))
        || values.site(editor, writer)? != site
        || values.exec().is_widened_later
    {
        return None;
    }
    let mut edit = editor.transaction();
    edit.remove_inst(inst);
    edit.clear_physical_kill_flags(flag);
    edit.commit(&[Rule::REPEATED_VALUE]).ok()
}

/// Of physical registers, the two may only read exec, which their site tells apart.
fn leaves_same_flag(function: &Function, earlier: Inst, later: Inst) -> bool {
    let (_, desc, operands) = function.contents(later);
    let exec = function.target().roles().exec;
    let is_same = |(one, other): (&Operand, &Operand)| match one.as_reg() {
        Some(result) if result.is_def() => !result.is(RegFlags::DEAD),
        Some(read) if read.is(RegFlags::UNDEF) || (read.vreg().is_none() && read.physical() != exec) => false,
        _ => one.same_value(other),
    };
    function.opcode(earlier) == desc.opcode
        && function.operands(earlier).iter().zip(operands).skip(desc.def_count()).all(is_same)
}
