//! Copies, moves and tuples, which only compose entries of the map.

use super::known::{Known, ones};
use super::map::{Entry, Holds, Map, Reader, Source};
use super::{SpecialRegisters, Spot};
use crate::edit::{Draft, Editor, Rule};
use crate::mir::{Function, Operand, RegFlags, RegOperand, VReg};
use crate::target::Banks;

/// Notes that `result` holds a number.
#[inline(always)]
pub(super) fn record_number(function: &Function, map: &mut Map, spot: Spot, result: VReg, number: i64) {
    if let Some(mut entry) = Entry::blank(function, result, spot.site) {
        if entry.bits <= 64 {
            entry.known = Known::constant(number as u64).cut_to(entry.known);
        }
        map.set(result, entry);
    }
}

/// Notes that `result` holds what `operand` does. Returns the source, if that is a virtual register.
#[inline(always)]
pub(super) fn record(
    editor: &Editor,
    map: &mut Map,
    special: &SpecialRegisters,
    spot: Spot,
    result: VReg,
    operand: &Operand,
) -> Option<Source> {
    let function = &*editor.function;
    let mut entry = Entry::blank(function, result, spot.site)?;
    let source = map.source(&editor.uses, operand, Reader::per_lane(spot.site));
    // A wider result has bits that the copy leaves undefined.
    if let Some(mut source) = source.filter(|source| source.bits >= entry.bits) {
        (source.bits, source.known) = (entry.bits, source.known.slice(0, entry.bits));
        (entry.holds, entry.known) = (Holds::Copy(map.link_to(&source, entry.banks)), source.certain());
        map.set(result, entry);
        return Some(source);
    }
    match operand {
        &Operand::Imm(number) => record_number(function, map, spot, result, number),
        _ => record_outsider(function, map, special, result, entry, operand),
    }
    None
}

/// For a copy of what is no number and has no entry.
#[inline(never)]
fn record_outsider(
    function: &Function,
    map: &mut Map,
    special: &SpecialRegisters,
    result: VReg,
    mut entry: Entry,
    operand: &Operand,
) {
    let read = operand.as_reg().filter(|read| !read.is(RegFlags::UNDEF));
    match (operand, read.and_then(RegOperand::physical).filter(|reg| reg.bits() == entry.bits)) {
        (Operand::FrameIndex(_) | Operand::Global(_), _) => entry.holds = map.add_symbol(*operand),
        (_, Some(reg)) if function.target().registers().is_constant(reg) => {
            entry.holds = map.add_symbol(Operand::physical(reg, RegFlags::empty()));
        }
        (_, Some(reg)) if entry.banks == Banks::SCALAR => {
            (entry.known, entry.lanes) = special.value(function.target(), reg)
        }
        _ => {}
    }
    map.set(result, entry);
}

/// Makes a copy read the earliest register of its source's bank.
#[inline(always)]
pub(super) fn shorten(editor: &mut Editor, spot: Spot, old: &Operand, source: &Source) {
    if let Some(new) = source.home.operand(editor.function, source.bits).filter(|new| !new.same_value(old)) {
        redirect(editor, spot, new);
    }
}

#[inline(never)]
fn redirect(editor: &mut Editor, spot: Spot, new: Operand) {
    let mut draft = Draft::of(editor.function, spot.inst);
    draft.operands[1] = new;
    if let Some(encoding) = draft.encoding(editor.function) {
        editor.commit(spot.inst, &draft, &encoding, Rule::CopyOfCopy);
    }
}

#[inline(never)]
pub(super) fn record_sequence(editor: &Editor, map: &mut Map, spot: Spot, result: VReg) {
    let Some(blank) = Entry::blank(editor.function, result, spot.site) else { return };
    let (mut tuple, mut filled) = (map.start_tuple(blank), 0_u128);
    for pair in editor.function.operands(spot.inst)[1..].chunks_exact(2) {
        let Operand::SubRegIndex(sub) = pair[1] else { continue };
        let halves = u128::from(ones(sub.bits(0) / 16)).unbounded_shl(u32::from(sub.offset() / 16));
        if filled & halves != 0 {
            // Inputs overlap, and which one wins is not defined.
            tuple = map.start_tuple(blank);
            break;
        }
        filled |= halves;
        if let Some(source) = input(editor, map, spot, &pair[0], sub.bits(0)) {
            map.add_piece(&mut tuple, sub.offset(), &source);
        }
    }
    map.set(result, tuple);
}

#[inline(never)]
pub(super) fn record_insertion(editor: &Editor, map: &mut Map, spot: Spot, result: VReg) {
    let operands = editor.function.operands(spot.inst);
    let (Operand::SubRegIndex(sub), Some(blank)) = (operands[3], Entry::blank(editor.function, result, spot.site))
    else {
        return;
    };
    let (reader, inserted) = (Reader::per_lane(spot.site), sub.offset()..sub.offset() + sub.bits(0));
    let mut tuple = map.start_tuple(blank);
    if let Some(source) = input(editor, map, spot, &operands[2], sub.bits(0)) {
        map.add_piece(&mut tuple, sub.offset(), &source);
    }
    if let Some(base) = map.source(&editor.uses, &operands[1], reader) {
        // Word by word, so that a long chain of insertions leaves no chain in the map.
        let step = if (inserted.start | inserted.end).is_multiple_of(32) { 32 } else { 16 };
        for offset in (0..base.bits).step_by(step.into()).filter(|offset| !inserted.contains(offset)) {
            map.add_piece(&mut tuple, offset, &map.part(&editor.uses, base.home.plus(offset), step, reader));
        }
    }
    map.set(result, tuple);
}

/// Whether a copy, a tuple or a PHI names one of the registers.
pub(super) fn name_any(function: &Function, mut vregs: Vec<VReg>) -> bool {
    if vregs.is_empty() {
        return false;
    }
    vregs.sort_unstable();
    let transfers = function.all_insts().filter(|&inst| function.opcode(inst).passes_values_on());
    let mut named = transfers.flat_map(|inst| function.operands(inst)).filter_map(Operand::vreg);
    named.any(|vreg| vregs.binary_search(&vreg).is_ok())
}

/// The low `bits` of a tuple's input.
#[inline(always)]
fn input(editor: &Editor, map: &Map, spot: Spot, operand: &Operand, bits: u16) -> Option<Source> {
    let source = map.source(&editor.uses, operand, Reader::per_lane(spot.site)).filter(|source| source.bits >= bits)?;
    Some(Source { bits, known: source.known.slice(0, bits), ..source })
}
