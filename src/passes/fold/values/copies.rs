//! Copies, moves and tuples, which only compose entries of the map.

use super::Values;
use super::facts::{Facts, Lanes};
use super::map::{Entry, Holds, Map, Reader, Source};
use super::special::{Contents, IndexValue};
use crate::analysis::Site;
use crate::edit::{Editor, Rule};
use crate::expr::{Width, ones};
use crate::mir::{Inst, Operand, RegFlags, RegOperand, VReg};
use crate::target::{Banks, PhysReg};

/// For a copy or a move, whose source is at `position`.
pub(super) fn record_move(editor: &mut Editor, values: &mut Values, inst: Inst, site: Site, position: usize) {
    let (function, operands) = (&*editor.function, editor.function.operands(inst));
    let (Operand::Reg(result), operand) = (operands[0], operands[position]) else { return };
    let source = values.map.source(&editor.uses, &operand, Reader::per_lane(site));
    let Some(vreg) = result.vreg() else { return record_physical(editor, values, inst, site, result, operand, source) };
    let Some(mut entry) = Entry::blank(function, vreg, site) else { return };
    let physical = operand.as_reg().filter(|read| !read.is(RegFlags::UNDEF)).and_then(RegOperand::physical);
    match (operand, source, physical.filter(|reg| reg.bits() == entry.bits)) {
        // A wider result has bits that the copy leaves undefined.
        (_, Some(source), _) if source.bits >= entry.bits => {
            let source = source.low_bits(entry.bits);
            (entry.holds, entry.facts.known) =
                (Holds::Copy(values.map.link_to(&source, entry.banks)), source.certain());
            entry.version = values.map.version(&operand);
        }
        (Operand::Imm(number), ..) if entry.bits <= 64 => {
            entry.facts = Facts::constant(Width::new(entry.bits), number as u64)
        }
        (Operand::FrameIndex(_) | Operand::Global(_), ..) => entry.holds = values.map.symbol_number(operand),
        (.., Some(reg)) if function.target().registers().is_constant(reg) => {
            entry.holds = values.map.symbol_number(Operand::physical(reg, RegFlags::empty()));
        }
        (.., Some(reg)) if entry.banks == Banks::SCALAR => {
            entry.facts = special_facts(editor, values, inst, reg).unwrap_or(entry.facts)
        }
        _ => {}
    }
    values.map.set(editor, vreg, entry);
}

/// What is known of exec or of the carry register where the instruction reads it.
fn special_facts(editor: &Editor, values: &Values, inst: Inst, reg: PhysReg) -> Option<Facts> {
    let roles = editor.function.target().roles();
    let exec =
        (roles.exec == Some(reg)).then(|| Facts::unknown(reg.bits()).with_lanes(values.map.as_written(Lanes::EXEC)));
    exec.or_else(|| values.special.before(inst).carry.filter(|_| roles.carry == Some(reg)))
}

/// Also removes a write of the index register that changes nothing.
fn record_physical(
    editor: &mut Editor,
    values: &mut Values,
    inst: Inst,
    site: Site,
    result: RegOperand,
    operand: Operand,
    source: Option<Source>,
) {
    let (Some(reg), roles) = (result.physical(), editor.function.target().roles()) else { return };
    let source = source.filter(|source| source.bits == reg.bits());
    let number = operand.as_imm().map(|value| value as u64 & ones(reg.bits())).or_else(|| source?.constant());
    let mut contents = Contents::default();
    if roles.carry == Some(reg) {
        let width = Width::new(reg.bits());
        let copied = |source: Source| Facts::new(width, source.known).with_lanes(values.map.lanes(&source, site));
        contents.carry = number.map(|number| Facts::constant(width, number)).or(source.map(copied));
    } else if roles.index == Some(reg) && !result.is(RegFlags::DEAD) {
        contents.index = number.map(IndexValue::Number).or(source.map(|source| IndexValue::Register(source.earliest)));
    }
    values.special.publish(editor, inst, contents);
    let is_repeated = contents.index.is_some() && contents.index == values.special.before(inst).index;
    if is_repeated && editor.begin(&[Rule::RepeatedIndex]).is_some() {
        editor.remove(inst);
        editor.extend_physical(reg);
    }
}

pub(super) fn record_sequence(editor: &mut Editor, map: &mut Map, inst: Inst, site: Site, result: VReg) {
    let Some(blank) = Entry::blank(editor.function, result, site) else { return };
    let (mut tuple, mut filled) = (map.start_tuple(blank), 0_u128);
    for pair in editor.function.operands(inst)[1..].chunks_exact(2) {
        let Operand::SubRegIndex(sub) = pair[1] else { continue };
        let halves = u128::from(ones(sub.bits(0) / 16)).unbounded_shl(u32::from(sub.offset() / 16));
        if filled & halves != 0 {
            // Inputs overlap, and which one wins is not defined.
            tuple = map.start_tuple(blank);
            break;
        }
        filled |= halves;
        add_input(editor, map, &mut tuple, &pair[0], sub.offset(), sub.bits(0));
    }
    map.set(editor, result, tuple);
}

pub(super) fn record_insertion(editor: &mut Editor, map: &mut Map, inst: Inst, site: Site, result: VReg) {
    let operands = editor.function.operands(inst);
    let (Operand::SubRegIndex(sub), Some(blank)) = (operands[3], Entry::blank(editor.function, result, site)) else {
        return;
    };
    let (reader, inserted) = (Reader::per_lane(site), sub.offset()..sub.offset() + sub.bits(0));
    let mut tuple = map.start_tuple(blank);
    add_input(editor, map, &mut tuple, &operands[2], sub.offset(), sub.bits(0));
    if let Some(base) = map.source(&editor.uses, &operands[1], reader) {
        tuple.version = tuple.version.max(map.version(&operands[1]));
        // Word by word, so that a long chain of insertions leaves no chain in the map.
        let step = if (inserted.start | inserted.end).is_multiple_of(32) { 32 } else { 16 };
        for offset in (0..base.bits).step_by(step.into()).filter(|offset| !inserted.contains(offset)) {
            map.add_piece(&mut tuple, offset, &map.follow(&editor.uses, base.same_bank.plus(offset), step, reader));
        }
    }
    map.set(editor, result, tuple);
}

/// Puts the low `bits` of an input into the tuple.
fn add_input(editor: &Editor, map: &mut Map, tuple: &mut Entry, input: &Operand, offset: u16, bits: u16) {
    if let Some(source) = map.source(&editor.uses, input, Reader::per_lane(tuple.site)).filter(|it| it.bits >= bits) {
        tuple.version = tuple.version.max(map.version(input));
        map.add_piece(tuple, offset, &source.low_bits(bits));
    }
}
