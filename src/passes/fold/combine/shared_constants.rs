//! Value numbering of scalar constants: one register serves all uses of a constant that no operand could take in.
//!
//! Which constants fit into the spare registers depends only on where their uses are. Sharing does not change that, so
//! a second run chooses the same.

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::analysis::{Interval, Intervals};
use crate::edit::{Draft, Editor, Rule};
use crate::mir::{Block, Function, Inst, InstFlags, Operand, Place, VReg};
use crate::passes::fold::values::{Holds, Reader, Slice, Values};
use crate::target::{Banks, ClassId, OpcodeFlags, WORD};

/// For the constants that are used just once, and for what the function keeps in physical registers.
const MARGIN: u32 = 8;
/// How many earlier definitions of a constant are asked whether they dominate the next.
const MAX_RIVALS: usize = 8;

type Words = SmallVec<[u32; 8]>;

/// The registers of one class that hold one constant.
struct Constant {
    class: ClassId,
    words: Words,
    registers: SmallVec<[VReg; 2]>,
}

pub(in crate::passes::fold) fn share_constants(editor: &mut Editor, values: &Values) {
    if editor.function.has_asm_goto() {
        return;
    }
    let constants = constants(editor, values);
    if constants.iter().all(|constant| constant.registers.len() == 1) || !values.edges.are_all_live() {
        return;
    }
    let intervals = Intervals::new(editor.function, editor.cfg, &values.map.exec.loops);
    let spare = spare_registers(editor, values, &intervals);
    let mut wanted: Vec<(Interval, &Constant)> =
        constants.iter().filter_map(|constant| Some((interval(editor, &intervals, constant)?, constant))).collect();
    wanted.sort_unstable_by_key(|(interval, constant)| (interval.start, &constant.words, constant.class.0));
    let mut live: Vec<(u32, u32)> = Vec::new();
    for (Interval { start, end }, constant) in wanted {
        live.retain(|&(until, _)| until > start);
        let words = constant.words.len() as u32;
        if live.iter().map(|it| it.1).sum::<u32>() + words <= spare {
            live.push((end, words));
            share(editor, values, &intervals, constant);
        }
    }
}

fn constants(editor: &Editor, values: &Values) -> Vec<Constant> {
    let (mut constants, mut numbers) = (Vec::new(), HashMap::new());
    for vreg in editor.function.regs.ids().filter(|&vreg| editor.uses.count(vreg) > 0) {
        let Some((words, class)) = words(editor, values, vreg).zip(editor.function.class(vreg)) else { continue };
        // A tuple, a PHI or a copy would need a move of its own in place of the one that goes.
        let reads_in_place = |user: Inst| {
            !editor.function.opcode(user).is_copy_like()
                && values.analyses.may_rewrite(user)
                && values.site(editor, user).is_some()
        };
        if !editor.function.regs[vreg].tracked && editor.uses.users(editor.function, vreg).all(reads_in_place) {
            let number = *numbers.entry((class, words.clone())).or_insert(constants.len());
            constants.extend((number == constants.len()).then(|| Constant {
                class,
                words,
                registers: SmallVec::new(),
            }));
            constants[number].registers.push(vreg);
        }
    }
    constants
}

/// What a scalar register holds, if that is a constant.
fn words(editor: &Editor, values: &Values, vreg: VReg) -> Option<Words> {
    let info = Some(&editor.function.regs[vreg]).filter(|it| it.banks() == Banks::SCALAR && it.bits() >= WORD)?;
    let entry = values.map.get(vreg)?;
    let may_be_constant =
        entry.facts.known.as_constant().is_some() && (info.bits() <= 64 || matches!(entry.holds, Holds::Tuple(..)));
    let offsets = 0..Some(info.bits() / WORD).filter(|_| may_be_constant)?;
    let word =
        |index| values.map.follow(&editor.uses, Slice::new(vreg, index * WORD), WORD, Reader::per_lane(entry.site));
    offsets.map(|index| word(index).constant().map(|number| number as u32)).collect()
}

/// How many more scalar registers can be live throughout, at no cost in occupancy and without any being saved.
fn spare_registers(editor: &Editor, values: &Values, intervals: &Intervals) -> u32 {
    let (function, limits) = (&*editor.function, editor.function.target().limits());
    let limit_of = |inst| match function.target().flags(function.opcode(inst)) {
        flags if flags.contains(OpcodeFlags::CALL) => 0,
        flags if flags.contains(OpcodeFlags::RETURN) && !flags.contains(OpcodeFlags::ENDS_PROGRAM) => {
            limits.caller_saved_scalars
        }
        _ => limits.ample_scalars,
    };
    let weight = |vreg: VReg| {
        let is_counted = function.regs[vreg].banks() == Banks::SCALAR && words(editor, values, vreg).is_none();
        if is_counted { function.regs[vreg].bits().div_ceil(WORD).into() } else { 0 }
    };
    let limit = u32::from(function.all_insts().map(limit_of).min().unwrap_or(0));
    limit.saturating_sub(MARGIN + intervals.peak(function, editor.cfg, weight))
}

/// Where the constant would be live. `None` if one instruction alone reads it.
fn interval(editor: &Editor, intervals: &Intervals, constant: &Constant) -> Option<Interval> {
    let users = || constant.registers.iter().flat_map(|&vreg| editor.uses.users(editor.function, vreg));
    let first = users().next()?;
    users().any(|user| user != first).then_some(())?;
    users().map(|user| intervals.needed_by(editor.function, user)).reduce(Interval::hull)
}

fn share(editor: &mut Editor, values: &Values, intervals: &Intervals, constant: &Constant) {
    let with_place = |&vreg: &VReg| {
        let def = editor.uses.def(vreg)?;
        Some((intervals.position(def), editor.function.block_of(def)?, vreg))
    };
    let mut definitions: Vec<(u32, Block, VReg)> = constant.registers.iter().filter_map(with_place).collect();
    definitions.sort_unstable();
    if let Some(hoisted) = hoist(editor, values, constant, &definitions) {
        return definitions.iter().for_each(|it| editor.replace_uses(it.2, |sub| Operand::read(hoisted, sub)));
    }
    let mut kept: Vec<(Block, VReg)> = Vec::new();
    for (_, block, vreg) in definitions {
        let earlier = kept.iter().rev().take(MAX_RIVALS).find(|it| editor.cfg.dominates(it.0, block));
        match earlier.filter(|_| editor.begin(&[Rule::SharedConstant]).is_some()) {
            Some(&(_, earlier)) => editor.replace_uses(vreg, |sub| Operand::read(earlier, sub)),
            None => kept.push((block, vreg)),
        }
    }
}

/// Starts a rewrite with a new move that dominates all the definitions, unless one of them does or that would be in a
/// deeper loop than one of them.
fn hoist(
    editor: &mut Editor,
    values: &Values,
    constant: &Constant,
    definitions: &[(u32, Block, VReg)],
) -> Option<VReg> {
    let (&(_, first_block, first), loops) = (definitions.first()?, &values.map.exec.loops);
    let top = definitions.iter().try_fold(first_block, |top, it| editor.cfg.common_dominator(top, it.1))?;
    let is_no_deeper =
        loops.innermost(top).is_none_or(|header| definitions.iter().all(|it| loops.contains(header, it.1)));
    let number = match constant.words[..] {
        _ if top == first_block || !is_no_deeper || !editor.log.allows(&[Rule::SharedConstant]) => return None,
        [word] => word.into(),
        [low, high] => (u64::from(high) << WORD | u64::from(low)) as i64,
        _ => return None,
    };
    let (place, neighbour) = (before_terminators(editor.function, top)?, editor.uses.def(first)?);
    let old = *editor.function.operands(neighbour)[0].as_reg().filter(|it| it.vreg() == Some(first))?;
    let (mut draft, _) =
        Draft::constant_move(editor.function, old, Operand::Imm(number)).filter(|it| it.1.narrowings.is_empty())?;
    editor.begin(&[Rule::SharedConstant])?;
    let hoisted = editor.new_vreg(constant.class);
    draft.operands[0] = Operand::def(hoisted);
    editor.insert(place, &draft, &Default::default(), neighbour);
    Some(hoisted)
}

fn before_terminators(function: &Function, block: Block) -> Option<Place> {
    let is_last = |&inst: &Inst| function.is(inst, OpcodeFlags::TERMINATOR) || function.opcode(inst).is_debug();
    match function.insts_backwards(block).take_while(is_last).last() {
        Some(inst) => (!function.inst(inst).flags.intersects(InstFlags::BUNDLED)).then_some(Place::Before(inst)),
        None => Some(Place::End(block)),
    }
}
