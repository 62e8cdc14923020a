//! Lets one scalar register serve all uses of a constant that no operand could take in, however far apart they are.
//!
//! Which constants fit into the spare registers depends only on where their uses are. Sharing does not change that, so
//! a second run chooses the same.

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::analysis::{Interval, Intervals};
use crate::edit::{Draft, Editor, Rule};
use crate::mir::{Block, Inst, Operand, Place, VReg};
use crate::passes::fold::room;
use crate::passes::fold::values::{Holds, Reader, Slice, Values};
use crate::target::{Bank, Banks, ClassId, OpcodeFlags, WORD};

/// For the constants that are used just once, and for what the function keeps in physical registers.
const MARGIN: u32 = 8;
/// How many earlier definitions of a constant are asked whether they dominate the next.
const MAX_DOMINATORS_TRIED: usize = 8;

type Words = SmallVec<[u32; 8]>;

/// The registers of one class that hold one constant.
struct Constant {
    class: ClassId,
    words: Words,
    registers: SmallVec<[VReg; 2]>,
}

#[derive(Clone, Copy)]
struct Definition {
    inst: Inst,
    block: Block,
    vreg: VReg,
}

/// Returns whether the function has changed.
pub(super) fn share(editor: &mut Editor, values: &Values, registers: &[VReg]) -> bool {
    if registers.len() < 2 || editor.function().has_asm_goto() || !values.edges.are_all_live() {
        return false;
    }
    let constants = constants(editor, values, registers);
    if constants.iter().all(|constant| constant.registers.len() == 1) {
        return false;
    }
    let intervals = Intervals::new(editor.function(), editor.cfg(), &values.exec().loops);
    let spare = spare_registers(editor, values, &intervals);
    if spare == 0 {
        return false;
    }
    let mut wanted: Vec<(Interval, &Constant)> =
        constants.iter().filter_map(|constant| Some((interval(editor, &intervals, constant)?, constant))).collect();
    wanted.sort_unstable_by_key(|(interval, constant)| (interval.start, &constant.words, constant.class.0));

    // A linear scan, in which each live constant has its end and its number of words.
    let edit_count = editor.edit_count();
    let mut live: Vec<(u32, u32)> = Vec::new();
    for (Interval { start, end }, constant) in wanted {
        live.retain(|&(until, _)| until > start);
        let words = constant.words.len() as u32;
        if live.iter().map(|&(_, words)| words).sum::<u32>() + words <= spare {
            live.push((end, words));
            share_constant(editor, values, &intervals, constant);
        }
    }
    editor.edit_count() != edit_count
}

fn constants(editor: &Editor, values: &Values, registers: &[VReg]) -> Vec<Constant> {
    let function = editor.function();
    // A tuple, a PHI or a copy would need a move of its own in place of the one that goes.
    let reads_in_place = |user: Inst| {
        !function.opcode(user).is_copy_like()
            && values.analyses.may_rewrite(user)
            && values.site(editor, user).is_some()
    };
    let mut constants = Vec::with_capacity(registers.len());
    let mut numbers = HashMap::with_capacity(registers.len());
    for &vreg in registers.iter().filter(|&&vreg| editor.uses().count(vreg) > 0) {
        let (Some(words), Some(class)) = (words(editor, values, vreg), function.class(vreg)) else { continue };
        if function.regs[vreg].tracked || !editor.uses().users(function, vreg).all(reads_in_place) {
            continue;
        }
        let number = *numbers.entry((class, words.clone())).or_insert(constants.len());
        if number == constants.len() {
            constants.push(Constant { class, words, registers: SmallVec::new() });
        }
        constants[number].registers.push(vreg);
    }
    constants
}

/// What a scalar register holds, if that is a constant.
fn words(editor: &Editor, values: &Values, vreg: VReg) -> Option<Words> {
    let info = &editor.function().regs[vreg];
    if info.banks() != Banks::SCALAR || info.bits() < WORD {
        return None;
    }
    let entry = values.map.get(vreg)?;
    let low_bits = entry.facts.known.as_constant()?;
    if info.bits() <= 64 {
        return Some(Words::from_slice(
            &[low_bits as u32, (low_bits >> WORD) as u32][..usize::from(info.bits() / WORD)],
        ));
    }
    if !matches!(entry.holds, Holds::Tuple(..)) {
        return None;
    }
    let mut words = Words::new();
    for index in 0..info.bits() / WORD {
        let word = values.map.follow(editor.uses(), Slice::new(vreg, index * WORD), WORD, Reader::per_lane(entry.site));
        words.push(word.constant()? as u32);
    }
    Some(words)
}

/// How many more scalar registers can be live throughout, at no cost in occupancy and without any being saved.
fn spare_registers(editor: &Editor, values: &Values, intervals: &Intervals) -> u32 {
    let function = editor.function();
    let limits = function.target().limits();
    let limit_at = |inst| {
        if function.is(inst, OpcodeFlags::CALL) {
            0
        } else if function.is(inst, OpcodeFlags::RETURN) && !function.is(inst, OpcodeFlags::ENDS_PROGRAM) {
            limits.caller_saved_scalars.into()
        } else {
            room::budget(function, Bank::Scalar)
        }
    };
    let weight = |vreg: VReg| {
        let is_counted = function.regs[vreg].banks() == Banks::SCALAR && words(editor, values, vreg).is_none();
        if is_counted { function.regs[vreg].bits().div_ceil(WORD).into() } else { 0 }
    };
    let limit = function.all_insts().map(limit_at).min().unwrap_or(0);
    if limit == 0 {
        return 0;
    }
    limit.saturating_sub(MARGIN + intervals.peak(function, editor.cfg(), weight))
}

/// Where the constant would be live. `None` if one instruction alone reads it.
fn interval(editor: &Editor, intervals: &Intervals, constant: &Constant) -> Option<Interval> {
    let users = || constant.registers.iter().flat_map(|&vreg| editor.uses().users(editor.function(), vreg));
    let first = users().next()?;
    if users().all(|user| user == first) {
        return None;
    }
    users().map(|user| intervals.needed_by(editor.function(), user)).reduce(Interval::hull)
}

fn share_constant(editor: &mut Editor, values: &Values, intervals: &Intervals, constant: &Constant) {
    let definition = |&vreg: &VReg| {
        let inst = editor.uses().def(vreg)?;
        Some(Definition { inst, block: editor.function().block_of(inst)?, vreg })
    };
    let mut definitions: Vec<Definition> = constant.registers.iter().filter_map(definition).collect();
    definitions.sort_by_key(|definition| intervals.position(definition.inst));
    if hoist(editor, values, constant, &definitions).is_some() {
        return;
    }
    let mut kept: Vec<Definition> = Vec::new();
    for definition in definitions {
        let mut tried = kept.iter().rev().take(MAX_DOMINATORS_TRIED);
        if let Some(earlier) = tried.find(|earlier| editor.cfg().dominates(earlier.block, definition.block)) {
            let mut edit = editor.transaction();
            edit.replace_uses(definition.vreg, earlier.vreg);
            if edit.commit(&[Rule::SHARED_CONSTANT]).is_ok() {
                continue;
            }
        }
        kept.push(definition);
    }
}

/// Replaces all the definitions by a new move that dominates them, and gives its result. `None` if one of them
/// dominates the others, or if the move would be in a deeper loop than one of them.
fn hoist(editor: &mut Editor, values: &Values, constant: &Constant, definitions: &[Definition]) -> Option<VReg> {
    let loops = &values.exec().loops;
    let first = definitions.first()?;
    let mut top = first.block;
    for definition in definitions {
        top = editor.cfg().common_dominator(top, definition.block)?;
    }
    let is_outside = |header| definitions.iter().any(|definition| !loops.contains(header, definition.block));
    if top == first.block || loops.innermost(top).is_some_and(is_outside) {
        return None;
    }
    let number = match constant.words[..] {
        [word] => word.into(),
        [low, high] => (u64::from(high) << WORD | u64::from(low)) as i64,
        _ => return None,
    };
    let branch = editor.function().first_terminator(top)?;

    let mut edit = editor.transaction();
    let hoisted = edit.new_vreg(constant.class);
    let new = Draft::constant_move(edit.function(), *Operand::def(hoisted).as_reg()?, Operand::Imm(number))?;
    if new.narrows_a_class() {
        return None;
    }
    edit.insert_inst(Place::Before(branch), new, branch);
    for definition in definitions {
        edit.replace_uses(definition.vreg, hoisted);
    }
    edit.commit(&[Rule::SHARED_CONSTANT]).ok()?;
    Some(hoisted)
}
