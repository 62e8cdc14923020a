//! Replaces two duplicates, of which neither dominates the other, by one in their dominator.

use smallvec::SmallVec;

use super::computation::{Computation, Dependence};
use super::paths::Paths;
use super::reuse::{common_class, replace_results, results, shows_earlier_trips};
use crate::analysis::Access;
use crate::edit::{Draft, Editor, Rule};
use crate::mir::{Block, Inst, Operand, Place, RegFlags};
use crate::passes::fold::values::Values;
use crate::target::OpcodeFlags;

/// Gives the new instruction.
pub(super) fn hoist(
    editor: &mut Editor,
    values: &Values,
    paths: &mut Paths,
    one: Computation,
    other: Computation,
) -> Option<Inst> {
    let function = editor.function();
    if function.has_asm_goto() || !values.edges.are_all_live() {
        return None;
    }
    let top = paths.dominator_of(editor, values, [one.site.block, other.site.block])?;
    let branch = function.first_terminator(top)?;
    if !may_move(editor, values, one) || !may_move(editor, values, other) || !fits_before(editor, one.inst, top, branch)
    {
        return None;
    }

    let flags = function.inst(one.inst).flags & function.inst(other.inst).flags;
    let mut draft = Draft::of(function, one.inst);
    let (own, others) = (results(function, one.inst), results(function, other.inst));
    let mut edit = editor.transaction();
    let mut hoisted = SmallVec::<[_; 2]>::new();
    for reg in draft.operands.iter_mut().filter_map(Operand::as_reg_mut) {
        reg.flags -= RegFlags::KILLED;
        if reg.is_def() && reg.vreg().is_some() {
            let class = common_class(edit.function(), own[hoisted.len()], *others.get(hoisted.len())?)?;
            let result = edit.new_vreg(class);
            reg.reg = Operand::def(result).as_reg()?.reg;
            hoisted.push(result);
        }
    }
    let new = draft.judge(edit.function()).ok()?;
    let inst = edit.insert_inst_with_flags(Place::Before(branch), new, flags, branch);
    replace_results(&mut edit, one.inst, &hoisted)?;
    replace_results(&mut edit, other.inst, &hoisted)?;
    edit.commit(&[Rule::HOISTED_VALUE]).ok()?;
    Some(inst)
}

fn may_move(editor: &Editor, values: &Values, computation: Computation) -> bool {
    let function = editor.function();
    let has_fitting_lanes = match computation.lanes {
        Dependence::None => true,
        Dependence::PerLane => {
            values.exec().lanes_follow_graph
                && !values.exec().loops.is_irreducible()
                && !shows_earlier_trips(editor, values, computation)
        }
        Dependence::OnExec => false,
    };
    has_fitting_lanes
        && !function.is(computation.inst, OpcodeFlags::MAY_LOAD)
        && values.analyses.may_recompute(computation.inst)
}

/// Whether the instruction's sources are defined before the block's first branch, and it overwrites no flag that is
/// live there.
fn fits_before(editor: &Editor, inst: Inst, block: Block, branch: Inst) -> bool {
    let function = editor.function();
    let comes_before = |def: Inst| {
        function.block_of(def).is_some_and(|own| editor.cfg().dominates(own, block))
            && !function.is(def, OpcodeFlags::TERMINATOR)
    };
    let mut sources = function.operands(inst).iter().filter_map(Operand::used_vreg);
    sources.all(|source| editor.uses().def(source).is_some_and(comes_before))
        && !Access::of(function, inst).changes.intersects(editor.flags().before(function, branch))
}
