//! Mends the shapes that LLVM's later passes mishandle, as `targets/amdgpu/later-passes.yaml` lists them.
//!
//! This looks at the finished function, so it does not matter which rewrite has made a shape, and no rewrite has to know
//! of one. The code would be wrong without it, so the limit on rewrites does not hold it back.

mod barriers;
mod moves;
mod shaders;
mod split_moves;

pub(super) use barriers::is_barrier_copy;

use crate::analysis::Exec;
use crate::edit::{Draft, Editor, Rule};
use crate::mir::{Function, Inst, InstFlags, Operand, RegFlags, RegOperand};
use crate::target::{Banks, Opcode, PhysReg, Remedy, Role, SubReg};

/// The instructions at which a shape may start, in layout order.
struct Starts {
    /// For each workaround, those that have one of its opcodes. An earlier remedy may change one.
    listed: Vec<Vec<Inst>>,
    physical_copies: Vec<Inst>,
    copies_to_lanes: Vec<Inst>,
    tuples: Vec<Inst>,
}

impl Starts {
    fn new(function: &Function) -> Self {
        let listed = vec![Vec::new(); function.target().all_workarounds().len()];
        let mut starts = Self { listed, physical_copies: Vec::new(), copies_to_lanes: Vec::new(), tuples: Vec::new() };
        for block in function.blocks() {
            for inst in function.insts(block) {
                match function.opcode(inst) {
                    Opcode::COPY => starts.add_copy(function, inst),
                    Opcode::REG_SEQUENCE | Opcode::INSERT_SUBREG => starts.tuples.push(inst),
                    opcode => {
                        for &number in &function.target().desc(opcode).workarounds {
                            starts.listed[usize::from(number)].push(inst);
                        }
                    }
                }
            }
        }
        starts
    }

    fn add_copy(&mut self, function: &Function, copy: Inst) {
        let [Operand::Reg(result), Operand::Reg(source), ..] = *function.operands(copy) else { return };
        if source.physical().is_some() {
            self.physical_copies.push(copy);
        }
        if function.banks(source.reg) == Banks::SCALAR && function.banks(result.reg) == Banks::VECTOR {
            self.copies_to_lanes.push(copy);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mended {
    Nothing,
    Shapes,
    /// A user of a constant no longer sees it, so the map knows more than a later run would.
    HiddenConstant,
}

pub(super) fn apply(editor: &mut Editor, exec: &Exec) -> Mended {
    let mut mended = Mended::Nothing;
    let function = editor.function();
    let target = function.target().clone();
    let starts = Starts::new(function);
    for (number, workaround) in target.workarounds() {
        let rule = Rule::Workaround(number);
        if !editor.log().is_enabled(rule) {
            continue;
        }
        let insts = &starts.listed[usize::from(number)];
        let hides_constants =
            workaround.remedy == Remedy::Copy && insts.iter().any(|&inst| editor.function().desc(inst).is_move);
        let edit_count = editor.edit_count();
        match workaround.remedy {
            Remedy::Copy => barriers::hide_results(editor, exec, insts, workaround, rule),
            Remedy::MoveExec => moves::move_exec(editor, &starts.physical_copies, rule),
            Remedy::MoveIntoTuple => moves::move_into_tuples(editor, &starts.physical_copies, rule),
            Remedy::MoveIntoPhi => moves::move_into_phis(editor, insts, rule),
            Remedy::CopyForMove => moves::copy_for_move(editor, insts, rule),
            Remedy::MoveForCopy => moves::move_for_copy(editor, &starts.copies_to_lanes, rule),
            Remedy::MoveOutOfAccumulator => moves::move_out_of_accumulators(editor, insts, rule),
            Remedy::DropKillFlags => drop_kill_flags(editor, exec, insts, rule),
            Remedy::ReadExec => read_exec_in_loops(editor, exec, insts, rule),
            Remedy::SplitMove => split_moves::split_moves(editor, insts, rule),
            Remedy::CompareBeforeKill => shaders::compare_before_kills(editor, insts, workaround, rule),
            Remedy::PadEntry => shaders::pad_entry(editor, exec, workaround, rule),
            Remedy::DropDebugValues => shaders::drop_debug_values(editor, workaround, rule),
            Remedy::NameLowHalf => name_low_halves(editor, &starts.tuples, rule),
            Remedy::FenceExports => shaders::fence_exports(editor, insts, workaround, rule),
            // These keep a shape from being made.
            Remedy::NeverCreate | Remedy::KeepAndWithExec | Remedy::WholeDebugValues => {}
        }
        if editor.edit_count() != edit_count {
            mended = mended.max(if hides_constants { Mended::HiddenConstant } else { Mended::Shapes });
        }
    }
    mended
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

/// For shifts by whole bytes in a loop, of a value from outside it.
fn drop_kill_flags(editor: &mut Editor, exec: &Exec, insts: &[Inst], rule: Rule) {
    for &inst in insts {
        let function = editor.function();
        let (_, desc, operands) = function.contents(inst);
        let source = |role| desc.position(role).map(|position| operands[position]);
        let kills = |user: Inst| {
            let mut reads = function.operands(user).iter().filter_map(Operand::as_reg);
            reads.any(|read| read.vreg() == operands[0].vreg() && read.is(RegFlags::KILLED))
        };
        if matches!(source(Role::Src0), Some(Operand::Imm(8 | 16 | 24)))
            && let Some(result) = operands[0].vreg()
            && let Some(header) = function.block_of(inst).and_then(|block| exec.loops.innermost(block))
            && let Some(def) = source(Role::Src1).and_then(|shifted| editor.uses().def(shifted.vreg()?))
            && function.block_of(def).is_some_and(|block| !exec.loops.contains(header, block))
            && editor.uses().users(function, result).any(kills)
        {
            let mut edit = editor.transaction();
            edit.clear_kill_flags(result);
            edit.commit_required(rule);
        }
    }
}

/// LLVM takes a read of the whole of exec to say only which lanes an instruction writes, but not a read of a part.
fn read_exec_in_loops(editor: &mut Editor, exec: &Exec, insts: &[Inst], rule: Rule) {
    let Some(low_word) = editor.target().roles().exec.map(PhysReg::low_word) else { return };
    for &inst in insts {
        let function = editor.function();
        let (_, desc, operands) = function.contents(inst);
        let is_in_loop = function.block_of(inst).is_some_and(|block| exec.loops.innermost(block).is_some());
        if !is_in_loop || !desc.is_regular(operands.len()) {
            continue;
        }
        let mut draft = Draft::of(function, inst);
        draft.operands.push(Operand::physical(low_word, RegFlags::IMPLICIT));
        if let Ok(new) = draft.judge(function) {
            let mut edit = editor.transaction();
            edit.replace_inst(inst, new, InstFlags::all());
            edit.commit_required(rule);
        }
    }
}

/// For the inputs of 16 bits that name a wider vector register, which a copy or a tuple defines.
fn name_low_halves(editor: &mut Editor, tuples: &[Inst], rule: Rule) {
    for &inst in tuples {
        for position in 1..editor.function().operands(inst).len() {
            let function = editor.function();
            if let [Operand::Reg(input), Operand::SubRegIndex(place)] = function.operands(inst)[position - 1..=position]
                && place.bits(0) == 16
                && function.bits(&input) > 16
                && function.banks(input.reg) == Banks::VECTOR
                && let Some(vreg) = input.vreg()
                && editor.uses().def(vreg).is_some_and(|def| function.opcode(def).is_copy_like())
                && let Some(sub) = SubReg::new(input.sub.offset(), 16)
            {
                let mut edit = editor.transaction();
                edit.replace_operand(inst, position - 1, Operand::Reg(RegOperand { sub, ..input }));
                edit.commit_required(rule);
            }
        }
    }
}
