//! Replaces an instruction by a duplicate that dominates it.

use smallvec::SmallVec;

use super::computation::{Computation, Dependence};
use crate::edit::{Draft, Editor, Rule, Transaction};
use crate::mir::{Block, Function, Inst, InstFlags, Operand, VReg};
use crate::passes::fold::values::Values;
use crate::target::{Banks, ClassId, Opcode, OpcodeFlags, SubReg};

/// `None` if the later one has to stay.
pub(super) fn reuse(editor: &mut Editor, values: &Values, earlier: Computation, later: Computation) -> Option<()> {
    let function = editor.function();
    if (earlier.site.block != later.site.block && function.has_asm_goto())
        || !has_same_lanes(editor, values, earlier, later)
        || !is_worth_removing(editor, values, earlier, later)
    {
        return None;
    }
    let is_constant = values.map.get(later.result)?.facts.known.as_constant().is_some();
    let rule = if is_constant { Rule::SHARED_CONSTANT } else { Rule::REPEATED_VALUE };

    let mut edit = editor.transaction();
    // A flag such as `nuw` may make a result poison, so it stays only if both have it.
    let flags = edit.function().inst(later.inst).flags;
    if !flags.contains(edit.function().inst(earlier.inst).flags) {
        let same = Draft::of(edit.function(), earlier.inst).judge(edit.function()).ok()?;
        edit.replace_inst(earlier.inst, same, flags);
    }
    let results = results(edit.function(), earlier.inst);
    replace_results(&mut edit, later.inst, &results)?;
    edit.commit(&[rule]).ok()
}

pub(super) fn results(function: &Function, inst: Inst) -> SmallVec<[VReg; 2]> {
    function.operands(inst).iter().filter_map(Operand::defined_vreg).collect()
}

/// Lets the users of the instruction read these registers in place of its results, and removes it.
pub(super) fn replace_results(edit: &mut Transaction, inst: Inst, registers: &[VReg]) -> Option<()> {
    let own = results(edit.function(), inst);
    if own.len() != registers.len() {
        return None;
    }
    for (&old, &new) in own.iter().zip(registers) {
        if edit.function().regs[old].tracked {
            return None;
        }
        let class = common_class(edit.function(), old, new)?;
        edit.narrow_class(new, class);
        edit.replace_uses(old, new);
    }
    // Debug values find the new register by way of the removed copy.
    let copy = Draft::copy(Operand::def(own[0]), Operand::read(registers[0], SubReg::WHOLE));
    let copy = copy.judge(edit.function()).ok()?;
    edit.replace_inst(inst, copy, InstFlags::empty());
    edit.remove_inst(inst);
    Some(())
}

/// A class that serves the users of both.
pub(super) fn common_class(function: &Function, one: VReg, other: VReg) -> Option<ClassId> {
    let (own, others) = (&function.regs[one], &function.regs[other]);
    if (own.banks(), own.bits()) != (others.banks(), others.bits()) {
        return None;
    }
    function.target().constrain(own.class()?, SubReg::WHOLE, Some(others.class()?))
}

/// Whether the earlier one has computed, in every lane in which it matters, what the later one would.
fn has_same_lanes(editor: &Editor, values: &Values, earlier: Computation, later: Computation) -> bool {
    let exec = values.exec();
    let feeds_wider_lanes = values.analyses.feeds_wider_lanes(later.inst);
    if feeds_wider_lanes != values.analyses.feeds_wider_lanes(earlier.inst) {
        return false;
    }
    let is_same_region = earlier.site.region == later.site.region;
    match later.lanes {
        Dependence::None => true,
        Dependence::OnExec => is_same_region && !exec.is_widened_later && !shows_earlier_trips(editor, values, later),
        Dependence::PerLane if shows_earlier_trips(editor, values, later) => false,
        Dependence::PerLane if is_same_region => true,
        // A lane that has left a loop keeps the value of its own last trip, while a scalar source moves on.
        Dependence::PerLane => {
            exec.lanes_follow_graph
                && !feeds_wider_lanes
                && exec.scalar_reaches(earlier.site.block, earlier.site, later.site)
        }
    }
}

/// Whether a user may look at a lane that is off, and find there what an earlier trip of a loop has left.
pub(super) fn shows_earlier_trips(editor: &Editor, values: &Values, computation: Computation) -> bool {
    let function = editor.function();
    values.exec().may_be_stale(computation.site.block)
        && function.regs[computation.result].banks() != Banks::SCALAR
        && editor.uses().users(function, computation.result).any(|user| function.is(user, OpcodeFlags::CROSS_LANE))
}

/// Whether a block is near enough for its result of a move or a tuple to be kept for the duplicate.
pub(super) fn is_near(editor: &Editor, block: Block, computation: Computation) -> bool {
    const FEW_PREDECESSORS: usize = 8;
    block == computation.site.block
        || editor.cfg().predecessors(computation.site.block).iter().take(FEW_PREDECESSORS).any(|&from| from == block)
}

/// Whether the final code has an instruction less without it.
fn is_worth_removing(editor: &Editor, values: &Values, earlier: Computation, computation: Computation) -> bool {
    let function = editor.function();
    if !computation.is_cheap(function) {
        return true;
    }
    // The coalescer removes a copy within a bank anyway, and a move beside whole-wave code may be a workaround's.
    let banks =
        |position: usize| function.operands(computation.inst)[position].as_reg().map(|reg| function.banks(reg.reg));
    if (function.opcode(computation.inst) == Opcode::COPY && banks(0) == banks(1))
        || values.analyses.feeds_wider_lanes(computation.inst)
    {
        return false;
    }
    // A PHI or a copy would need a move of its own in place of the one that goes. So may a tuple, but within a block the
    // coalescer often lets tuples share the register that has a constant.
    let may_share = function.desc(computation.inst).is_move
        && banks(0) == Some(Banks::VECTOR)
        && earlier.site.block == computation.site.block;
    let reads_in_place = |user: Inst| match function.opcode(user) {
        Opcode::REG_SEQUENCE | Opcode::INSERT_SUBREG => may_share,
        opcode => !opcode.is_copy_like(),
    };
    editor.uses().users(function, computation.result).any(reads_in_place)
}
