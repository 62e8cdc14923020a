//! What a PHI is known to hold.

use super::Spot;
use super::known::Known;
use super::map::{Entry, Holds, Map, Part, Reader, Source};
use crate::analysis::{Cfg, Region, Site};
use crate::edit::Editor;
use crate::legality::check_as_it_is;
use crate::mir::{Block, Operand, RegFlags, VReg};
use crate::target::{Banks, Opcode, Role};

/// How far a PHI looks through copies that the walk has yet to reach.
const LOOK_AHEAD: usize = 8;

#[derive(Default)]
pub(super) struct Found {
    pub is_constant: bool,
    pub has_unseen_input: bool,
}

/// Notes what all inputs of a PHI have in common.
pub(super) fn record(
    editor: &Editor,
    map: &mut Map,
    spot: Spot,
    result: VReg,
    is_live_edge: impl Fn(Block) -> bool,
) -> Found {
    let Some(mut entry) = Entry::blank(editor.function, result, spot.site) else { return Found::default() };
    // An input may be the PHI itself.
    map.set(result, entry);
    let mut has_unseen_input = false;
    let mut known: Option<Known> = None;
    let mut shared: Option<Option<Source>> = None;
    for pair in editor.function.operands(spot.inst)[1..].chunks_exact(2) {
        let Some(from) = pair[1].as_block().filter(|&from| is_live_edge(from)) else { continue };
        let (value, source) = phi_input(editor, map, spot, pair[0], from);
        has_unseen_input |= value.is_none() && source.is_none();
        let source = source.filter(|source| source.bits == entry.bits);
        if source.is_some_and(|source| source.home == Part::new(result, 0)) {
            continue;
        }
        let value = source
            .map(|source| source.certain())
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
    map.set(result, entry);
    Found { is_constant: entry.known.as_constant().is_some() && entry.bits <= 64, has_unseen_input }
}

/// Whether folds have turned all inputs that come round the loop into something that another walk could see.
pub(super) fn has_come_into_view(editor: &Editor, map: &Map, cfg: &Cfg, spot: Spot) -> bool {
    let (function, header) = (&*editor.function, spot.site.block);
    let is_in_view = |pair: &[Operand]| {
        let is_earlier = |vreg| {
            let is_own_phi = |def| function.opcode(def) == Opcode::PHI && function.block_of(def) == Some(header);
            map.get(vreg).is_some_and(|entry| cfg.rank(entry.site.block) < cfg.rank(header))
                || editor.uses.def(vreg).is_some_and(is_own_phi)
        };
        let source = map.source(&editor.uses, &pair[0], Reader::per_lane(spot.site));
        pair[1].as_block().is_some_and(|from| cfg.rank(from) < cfg.rank(header) || !cfg.is_reachable(from))
            || source.is_some_and(|source| {
                source.constant().is_some() || is_earlier(source.origin.reg) || is_earlier(source.home.reg)
            })
    };
    function.block_of(spot.inst).is_some() && function.operands(spot.inst)[1..].chunks_exact(2).all(is_in_view)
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
        let is_alike = |source: &Operand| {
            source.as_reg().zip(whole).is_some_and(|(source, copy)| {
                function.banks(source.reg) == function.banks(copy.reg) && function.bits(source) == function.bits(copy)
            })
        };
        let is_covered =
            || map.exec.is_structured() || whole.is_some_and(|reg| function.banks(reg.reg) == Banks::SCALAR);
        let is_legal = || check_as_it_is(function, def).is_ok();
        match desc.position(Role::Src0).map(|position| operands[position]) {
            Some(Operand::Imm(value)) if desc.is_bare_move() && is_covered() && is_legal() => {
                return (Some(Known::constant(value as u64)), None);
            }
            None if function.opcode(def) == Opcode::COPY && is_alike(&operands[1]) && is_legal() => {
                operand = operands[1]
            }
            _ => break,
        }
    }
    (None, None)
}
