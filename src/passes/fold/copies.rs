//! Copies, moves, tuples and PHIs, which only compose entries of the map.

use smallvec::SmallVec;

use super::known::{Known, ones};
use super::map::{Holds, Map, Part, Reader, Source};
use super::{SpecialRegisters, Spot};
use crate::legality::check_as_it_is;
use crate::mir::{Block, Operand, RegFlags, VReg};
use crate::passes::Rule;
use crate::passes::draft::Draft;
use crate::passes::editor::Editor;
use crate::passes::exec::{Region, Site};
use crate::target::{Banks, Opcode, Role};

/// How far a PHI looks through copies that the walk has yet to reach.
const LOOK_AHEAD: usize = 8;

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
            (entry.holds, entry.known) = (Holds::Copy(map.link_to(source, entry.banks)), source.known);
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

/// Notes what all inputs of a PHI have in common, and returns whether that is a constant.
pub(super) fn record_phi(
    editor: &Editor,
    map: &mut Map,
    spot: Spot,
    result: VReg,
    is_live_edge: impl Fn(Block) -> bool,
) -> bool {
    let Some(&mut mut entry) = map.define(editor.function, result, spot.site) else { return false };
    let mut known: Option<Known> = None;
    let mut shared: Option<Option<Source>> = None;
    for pair in editor.function.operands(spot.inst)[1..].chunks_exact(2) {
        let Some(from) = pair[1].as_block().filter(|&from| is_live_edge(from)) else { continue };
        let (value, source) = phi_input(editor, map, spot, pair[0], from);
        let source = source.filter(|source| source.bits == entry.bits);
        if source.is_some_and(|source| source.home == Part { reg: result, offset: 0 }) {
            continue;
        }
        let value = source
            .map(|source| source.known)
            .or(value)
            .map_or(Known::unknown(entry.bits), |value| value.slice(0, entry.bits));
        known = Some(known.map_or(value, |known| known.either(value)));
        shared = Some(
            source.filter(|source| shared.is_none_or(|shared| shared.is_some_and(|shared| shared.home == source.home))),
        );
    }
    entry.known = known.unwrap_or(entry.known);
    let is_alike = |source: &Source| {
        map.get(source.home.reg).is_some_and(|home| home.banks == entry.banks && home.site.block != spot.site.block)
    };
    // Within a loop that lanes leave at different times, a vector PHI also remembers when each lane passed.
    if let Some(source) = shared.flatten().filter(is_alike)
        && (entry.banks == Banks::SCALAR
            || map.get(source.home.reg).is_some_and(|home| !map.exec.may_be_stale(home.site.block)))
    {
        entry.holds = Holds::Copy(map.link_to(&Source { origin: source.home, ..source }, entry.banks));
    }
    map.define(editor.function, result, spot.site).into_iter().for_each(|slot| *slot = entry);
    entry.known.as_constant().is_some() && entry.bits <= 64
}

/// A PHI's input as a constant or as a source, though it may come round a loop from code that is not visited yet.
fn phi_input(
    editor: &Editor,
    map: &Map,
    spot: Spot,
    mut operand: Operand,
    from: Block,
) -> (Option<Known>, Option<Source>) {
    let function = &*editor.function;
    // The copy is made at the end of the predecessor, whose region is not at hand; this one matches no other.
    let reader = Reader::per_lane(Site { block: from, region: Region::after(spot.inst) });
    for _ in 0..LOOK_AHEAD {
        if let Some(source) = map.source(&editor.uses, &operand, reader) {
            return (None, Some(source));
        }
        let whole = operand.as_reg().filter(|reg| reg.sub.is_whole() && !reg.is(RegFlags::UNDEF));
        let Some(def) = whole.and_then(|reg| editor.uses.def(reg.vreg()?)) else { break };
        let (desc, operands) = (function.desc(def), function.operands(def));
        let is_plain_move = desc.meaning().is_some_and(|meaning| meaning.is_move()) && desc.slots().len() == 2;
        let is_alike = |source: &Operand| {
            source.as_reg().zip(whole).is_some_and(|(source, copy)| {
                function.banks(source.reg) == function.banks(copy.reg) && function.bits(source) == function.bits(copy)
            })
        };
        match desc.position(Role::Src0).map(|position| operands[position]) {
            Some(Operand::Imm(value)) if is_plain_move && check_as_it_is(function, def).is_ok() => {
                return (Some(Known::constant(value as u64)), None);
            }
            None if function.opcode(def) == Opcode::COPY && is_alike(&operands[1]) => operand = operands[1],
            _ => break,
        }
    }
    (None, None)
}
