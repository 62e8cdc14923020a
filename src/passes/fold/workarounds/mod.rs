//! Mends the shapes that LLVM's later passes mishandle, as `targets/amdgpu/later-passes.yaml` lists them.
//!
//! This looks at the finished function, so it does not matter which rewrite has made a shape, and no rewrite has to know
//! of one. The code would be wrong without it, so the limit on rewrites does not hold it back.

mod barriers;
mod scalar_moves;
mod split_moves;

pub(super) use barriers::is_barrier_copy;

use crate::analysis::Exec;
use crate::edit::{Editor, Rule};
use crate::mir::{Function, Inst, Operand};
use crate::target::{Opcode, OpcodeFlags, PhysReg, Remedy, Workaround};

/// Returns whether the function has changed.
pub(super) fn apply(editor: &mut Editor, exec: &Exec) -> bool {
    let edit_count = editor.edit_count();
    let function = editor.function();
    let target = function.target().clone();
    let roles = target.roles();
    let may_start_shape = |&inst: &Inst| {
        function.desc(inst).has_workaround
            || [roles.exec, roles.carry, roles.index].into_iter().any(|reg| is_copy_of(function, inst, reg))
    };
    let insts: Vec<Inst> = function.all_insts().filter(may_start_shape).collect();
    for (number, workaround) in target.workarounds() {
        let rule = Rule::Workaround(number);
        if !editor.log().is_enabled(rule) {
            continue;
        }
        match workaround.remedy {
            Remedy::Copy => barriers::hide_results(editor, exec, &insts, workaround, rule),
            Remedy::MoveExec => scalar_moves::move_exec(editor, &insts, rule),
            Remedy::MoveIntoTuple => scalar_moves::move_into_tuples(editor, &insts, rule),
            Remedy::SplitMove => split_moves::split_moves(editor, &insts, workaround, rule),
            Remedy::DropDebugValues => drop_debug_values(editor, workaround, rule),
            // These keep a shape from being made.
            Remedy::NeverCreate | Remedy::KeepCarry | Remedy::KeepAndWithExec | Remedy::WholeDebugValues => {}
        }
    }
    editor.edit_count() != edit_count
}

fn is_read_of(operand: &Operand, reg: Option<PhysReg>) -> bool {
    reg.is_some() && operand.as_reg().is_some_and(|read| !read.is_def() && read.physical() == reg)
}

fn reads_exec(function: &Function, inst: Inst) -> bool {
    function.operands(inst).iter().any(|operand| is_read_of(operand, function.target().roles().exec))
}

fn is_copy_of(function: &Function, inst: Inst, reg: Option<PhysReg>) -> bool {
    function.opcode(inst) == Opcode::COPY && is_read_of(&function.operands(inst)[1], reg)
}

fn drop_debug_values(editor: &mut Editor, workaround: &Workaround, rule: Rule) {
    let function = editor.function();
    // A return only counts as widening exec for the sake of an attribute that few shaders have.
    let switches_mode = |inst: Inst| {
        workaround.starts_at(function.opcode(inst))
            || (function.widens_exec(inst) && !function.is(inst, OpcodeFlags::RETURN))
    };
    if !function.has_debug_insts() || !function.all_insts().any(switches_mode) {
        return;
    }
    let debug_values: Vec<Inst> = function.all_insts().filter(|&inst| function.opcode(inst).is_debug()).collect();
    if debug_values.is_empty() {
        return;
    }
    let mut edit = editor.transaction();
    for inst in debug_values {
        edit.remove_inst(inst);
    }
    edit.commit_required(rule);
}
