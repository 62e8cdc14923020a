//! Copies, moves and tuples, which only compose entries of the map.

use smallvec::SmallVec;

use super::known::{Known, ones};
use super::map::{Holds, Map, Reader, Source};
use super::{SpecialRegisters, Spot};
use crate::mir::{Operand, RegFlags, VReg};
use crate::passes::Rule;
use crate::passes::draft::Draft;
use crate::passes::editor::Editor;
use crate::target::Banks;

/// Notes that `result` holds what `operand` does. Returns the source, if that is a virtual register.
#[inline]
pub(super) fn record(
    editor: &Editor,
    map: &mut Map,
    special: &SpecialRegisters,
    spot: Spot,
    result: VReg,
    operand: &Operand,
) -> Option<Source> {
    let function = &*editor.function;
    let &mut mut entry = map.define(function, result, spot.site)?;
    let mut source = map.source(&editor.uses, operand, Reader::per_lane(spot.site));
    match (operand, &mut source) {
        // A wider result has bits that the copy leaves undefined.
        (_, Some(source)) if source.bits < entry.bits => return None,
        (_, Some(source)) => {
            (source.bits, source.known) = (entry.bits, source.known.slice(0, entry.bits));
            (entry.holds, entry.known) = (Holds::Copy(map.link_to(source, entry.banks)), source.certain());
        }
        (&Operand::Imm(value), _) if entry.bits <= 64 => entry.known = Known::constant(value as u64 & ones(entry.bits)),
        (Operand::FrameIndex(_) | Operand::Global(_), _) => entry.holds = map.add_symbol(*operand),
        (Operand::Reg(read), _) => {
            let reg = read.physical().filter(|reg| reg.bits() == entry.bits && !read.is(RegFlags::UNDEF))?;
            if function.target().registers().is_constant(reg) {
                entry.holds = map.add_symbol(Operand::physical(reg, RegFlags::empty()));
            } else if entry.banks == Banks::SCALAR {
                (entry.known, entry.lanes) = special.value(function.target(), reg);
            }
        }
        _ => {}
    }
    *map.define(function, result, spot.site)? = entry;
    source
}

/// Makes a copy read the earliest register of its source's bank.
#[inline]
pub(super) fn shorten(editor: &mut Editor, spot: Spot, source: &Source) {
    let old = editor.function.operands(spot.inst)[1];
    let Some(new) = source.home.operand(editor.function, source.bits).filter(|new| !new.same_value(&old)) else {
        return;
    };
    let mut draft = Draft::of(editor.function, spot.inst);
    draft.operands[1] = new;
    if let Ok(encoding) = draft.check(editor.function) {
        editor.commit(spot.inst, &draft, &encoding, Rule::CopyOfCopy);
    }
}

pub(super) fn record_sequence(editor: &Editor, map: &mut Map, spot: Spot, result: VReg) {
    let mut parts: SmallVec<[(u16, Source); 8]> = SmallVec::new();
    let mut filled = 0_u128;
    for pair in editor.function.operands(spot.inst)[1..].chunks_exact(2) {
        let Operand::SubRegIndex(sub) = pair[1] else { continue };
        let halves = u128::from(ones(sub.bits(0) / 16)).unbounded_shl(u32::from(sub.offset() / 16));
        if filled & halves != 0 {
            // Inputs overlap, and which one wins is not defined.
            parts.clear();
            break;
        }
        filled |= halves;
        parts.extend(input(editor, map, spot, &pair[0], sub.bits(0)).map(|source| (sub.offset(), source)));
    }
    map.define_tuple(editor.function, result, spot.site, &parts);
}

pub(super) fn record_insertion(editor: &Editor, map: &mut Map, spot: Spot, result: VReg) {
    let operands = editor.function.operands(spot.inst);
    let Operand::SubRegIndex(sub) = operands[3] else { return };
    let (reader, inserted) = (Reader::per_lane(spot.site), sub.offset()..sub.offset() + sub.bits(0));
    let mut parts: SmallVec<[(u16, Source); 8]> = SmallVec::new();
    parts.extend(input(editor, map, spot, &operands[2], sub.bits(0)).map(|source| (sub.offset(), source)));
    if let Some(base) = map.source(&editor.uses, &operands[1], reader) {
        // Word by word, so that a long chain of insertions leaves no chain in the map.
        let step = if (inserted.start | inserted.end).is_multiple_of(32) { 32 } else { 16 };
        let kept = (0..base.bits).step_by(step.into()).filter(|offset| !inserted.contains(offset));
        parts.extend(kept.map(|offset| (offset, map.part(&editor.uses, base.home.plus(offset), step, reader))));
    }
    map.define_tuple(editor.function, result, spot.site, &parts);
}

/// The low `bits` of a tuple's input.
#[inline]
fn input(editor: &Editor, map: &Map, spot: Spot, operand: &Operand, bits: u16) -> Option<Source> {
    let source = map.source(&editor.uses, operand, Reader::per_lane(spot.site)).filter(|source| source.bits >= bits)?;
    Some(Source { bits, known: source.known.slice(0, bits), ..source })
}
