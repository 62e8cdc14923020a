//! Prepares the bases of accesses to local memory for a later pass, which joins two accesses into one.
//!
//! The joined opcode has short offsets. For a pair that lies further from its base, that pass adds a new base, and
//! another pass hoists the add out of its loop. So:
//!
//! - Accesses that lie near each other get one new base here, and not one for each pair. `pairs.rs` does the same for
//!   those that are pairs already.
//! - Where the hoisted bases would cost the function a wave, the old base goes round the loop through a PHI. That takes
//!   no code, and keeps the adds in the loop.

mod pairs;

use std::collections::BTreeMap;

use super::values::Values;
use super::{emit, room};
use crate::analysis::Intervals;
use crate::edit::{Draft, Editor, Rule, Transaction};
use crate::expr::Op;
use crate::mir::{Block, Inst, InstFlags, Operand, Place, RegFlags, VReg};
use crate::target::{Bank, Opcode, OpcodeFlags, Role, SubReg, WORD};

const SHARED_BASE: Rule = Rule::Named("shared-base");
const BASE_IN_LOOP: Rule = Rule::Named("base-in-loop");
pub(super) const RULES: [Rule; 2] = [SHARED_BASE, BASE_IN_LOOP];

/// The short offsets of a pair count up to 255 elements, or up to 255 steps of this many.
const REACH: i64 = 256;
const LONG_STEP: i64 = 64;
/// Two pairs.
const LEAST_SHARERS: usize = 4;
/// Fewer hoisted bases are within the error of the estimate of pressure.
const LEAST_HOISTED: u32 = 12;

struct Access {
    inst: Inst,
    block: Block,
    base: VReg,
    offset: i64,
    /// Where the stretch of memory starts that one new base can reach, and that has the offset.
    window: i64,
}

/// Returns whether the function has changed.
pub(super) fn prepare(editor: &mut Editor, values: &Values) -> bool {
    let insts = &values.analyses.paired_accesses;
    if insts.len() < 2 || !values.exec().is_structured() || editor.function().has_asm_goto() {
        return false;
    }
    let edit_count = editor.edit_count();
    let accesses: Vec<Access> = insts.iter().filter_map(|&inst| far_access(editor, values, inst)).collect();
    keep_in_loops(editor, values, &accesses);
    // The map knows nothing yet of a base that is new.
    if editor.edit_count() == edit_count {
        share(editor, values, &accesses);
    }
    if editor.edit_count() == edit_count {
        pairs::share(editor, values, insts);
    }
    editor.edit_count() != edit_count
}

fn far_access(editor: &Editor, values: &Values, inst: Inst) -> Option<Access> {
    let block = values.site(editor, inst)?.block;
    let (data, desc, operands) = editor.function().contents(inst);
    let position = desc.position(Role::Offset)?;
    let offset = desc.read_field(position, operands[position].as_imm()?);
    let (base, read) = operands[desc.def_count()].as_virtual()?;
    let is_plain = desc.is(OpcodeFlags::PAIRS_UP)
        && data.memory.are_plain()
        && read.sub.is_whole()
        && !read.is(RegFlags::UNDEF)
        && values.analyses.may_recompute(inst);
    let bytes = i64::from(editor.function().bits(operands[usize::from(desc.def_count() == 0)].as_reg()?) / 8);
    let window = offset - offset % (REACH * bytes);
    (is_plain && window > 0 && offset % (LONG_STEP * bytes) != 0).then_some(Access {
        inst,
        block,
        base,
        offset,
        window,
    })
}

fn share(editor: &mut Editor, values: &Values, accesses: &[Access]) {
    // Loads pair with loads, and stores with stores.
    let mut windows: BTreeMap<(Block, VReg, Opcode, i64), Vec<&Access>> = BTreeMap::new();
    for access in accesses {
        let key = (access.block, access.base, editor.function().opcode(access.inst), access.window);
        windows.entry(key).or_default().push(access);
    }
    for sharers in windows.values().filter(|sharers| sharers.len() >= LEAST_SHARERS) {
        let site = values.site(editor, sharers[0].inst);
        if sharers.iter().all(|access| values.site(editor, access.inst) == site) {
            rebase(editor, sharers);
        }
    }
}

/// The accesses are in the order of their block.
fn rebase(editor: &mut Editor, accesses: &[&Access]) -> Option<()> {
    let Access { inst: first, base, window: start, .. } = *accesses[0];
    let mut edit = editor.transaction();
    let sum = new_base(&mut edit, first, base, start)?;
    for access in accesses {
        let desc = edit.function().desc(access.inst);
        let mut draft = Draft::of(edit.function(), access.inst);
        draft.operands[desc.def_count()] = sum;
        draft.operands[desc.position(Role::Offset)?] = Operand::Imm(access.offset - start);
        let new = draft.judge(edit.function()).ok()?;
        edit.replace_inst(access.inst, new, InstFlags::all());
    }
    edit.commit(&[SHARED_BASE]).ok()
}

fn new_base(edit: &mut Transaction, user: Inst, old: VReg, addend: i64) -> Option<Operand> {
    let sources = [emit::constant_word(edit, user, Bank::Scalar, addend as u32)?, Operand::read(old, SubReg::WHOLE)];
    emit::value(edit, user, (Bank::Vector, WORD), |target, result| {
        emit::operation(target, OpcodeFlags::VECTOR, Op::Add, result, &sources)
    })
}

fn keep_in_loops(editor: &mut Editor, values: &Values, accesses: &[Access]) {
    let loops = &values.exec().loops;
    let mut invariant: BTreeMap<(Block, VReg), Vec<i64>> = BTreeMap::new();
    for access in accesses {
        let Some(header) = loops.innermost(access.block) else { continue };
        if values.map.get(access.base).is_some_and(|entry| !loops.contains(header, entry.site.block)) {
            invariant.entry((header, access.base)).or_default().push(access.window);
        }
    }
    let mut hoisted = 0;
    for windows in invariant.values_mut() {
        windows.sort_unstable();
        hoisted += windows.chunk_by(i64::eq).filter(|sharers| sharers.len() > 1).count() as u32;
    }
    if hoisted < LEAST_HOISTED || loops.is_irreducible() {
        return;
    }
    let function = editor.function();
    let pressure = room::peak(editor, values, &Intervals::new(function, editor.cfg(), loops), Bank::Vector);
    // Both numbers are rough, so any step of occupancy near them counts.
    if room::waves(function, pressure + 2 * hoisted) < room::waves(function, pressure.saturating_sub(hoisted)) {
        for &(header, base) in invariant.keys() {
            pass_round_loop(editor, values, header, base);
        }
    }
}

fn pass_round_loop(editor: &mut Editor, values: &Values, header: Block, base: VReg) -> Option<()> {
    let loops = &values.exec().loops;
    let function = editor.function();
    let is_in_loop = |user: &Inst| function.block_of(*user).is_some_and(|block| loops.contains(header, block));
    let mut users: Vec<Inst> = editor.uses().users(function, base).filter(is_in_loop).collect();
    users.retain(|&user| function.is(user, OpcodeFlags::PAIRS_UP) && values.analyses.may_rewrite(user));
    let start = function.insts(header).find(|&inst| function.opcode(inst) != Opcode::PHI)?;
    if function.writes_exec(start) || function.inst(start).flags.intersects(InstFlags::BUNDLED) {
        return None;
    }
    let class = function.class(base)?;
    let predecessors = editor.cfg().predecessors(header);

    let mut edit = editor.transaction();
    let (carried, hidden) = (edit.new_vreg(class), edit.new_vreg(class));
    let mut operands = vec![Operand::def(carried)];
    for &from in predecessors {
        let input = if loops.contains(header, from) { hidden } else { base };
        operands.extend([Operand::read(input, SubReg::WHOLE), Operand::Block(from)]);
    }
    let phi = Draft::with_operands(Opcode::PHI, &operands).judge(edit.function()).ok()?;
    let copy = Draft::copy(Operand::def(hidden), Operand::read(carried, SubReg::WHOLE)).judge(edit.function()).ok()?;
    edit.insert_inst(Place::Before(start), phi, start);
    // The fold would see through a plain copy, and so through the PHI.
    edit.insert_inst_with_flags(Place::Before(start), copy, InstFlags::UNPREDICTABLE, start);
    for user in users {
        let position = edit.function().desc(user).def_count();
        if edit.function().operands(user)[position].vreg() == Some(base) {
            edit.replace_operand(user, position, Operand::read(hidden, SubReg::WHOLE));
        }
    }
    edit.commit(&[BASE_IN_LOOP]).ok()
}
