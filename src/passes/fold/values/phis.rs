//! What a PHI is known to hold.

use super::Values;
use super::known_bits::KnownBits;
use super::map::{Entry, Holds, Reader, Slice, Source};
use crate::analysis::{Region, Site};
use crate::edit::Editor;
use crate::mir::{Inst, Operand, VReg};
use crate::target::Banks;

/// Notes what all inputs of a PHI have in common. Nothing is known of one that comes round a loop until its
/// definition has been visited, which queues the PHI again.
pub(super) fn record(editor: &mut Editor, values: &mut Values, inst: Inst, site: Site, result: VReg) {
    let Some(mut entry) = Entry::blank(editor.function, result, site) else { return };
    let inputs = editor.function.operands(inst).iter().filter_map(Operand::used_vreg);
    inputs.for_each(|input| values.map.await_definition(input));
    let (map, unknown) = (&values.map, entry.facts.known);
    let (mut known, mut shared): (Option<KnownBits>, Option<Option<Source>>) = (None, None);
    for pair in editor.function.operands(inst)[1..].chunks_exact(2) {
        let is_live = |&from: &_| editor.cfg.is_reachable(from) && values.edges.is_live(from, site.block);
        let Some(from) = pair[1].as_block().filter(is_live) else { continue };
        // The copy is made at the end of the predecessor, whose region is not at hand; this one matches no other.
        let reader = Reader::per_lane(Site { block: from, region: Region::after(inst) });
        let source = map.source(&editor.uses, &pair[0], reader).filter(|source| source.bits == entry.bits);
        if source.is_some_and(|source| source.same_bank == Slice::new(result, 0)) {
            continue;
        }
        let input = source.map_or(unknown, |source| source.certain());
        known = Some(known.map_or(input, |known| known.either(input)));
        let agrees = |source: &Source| shared.is_none_or(|it| it.is_some_and(|it| it.same_bank == source.same_bank));
        shared = Some(source.filter(agrees));
    }
    entry.facts.known = known.unwrap_or(unknown);
    let may_stand_in = |source: &Source| {
        map.get(source.same_bank.reg).is_some_and(|earlier| {
            // Within a loop that lanes leave at different times, a vector PHI also remembers when each lane passed.
            earlier.banks == entry.banks
                && editor.cfg.rank(earlier.site.block) < editor.cfg.rank(site.block)
                && (entry.banks == Banks::SCALAR || !map.exec.may_be_stale(earlier.site.block))
        })
    };
    if let Some(source) = shared.flatten().filter(may_stand_in) {
        entry.holds = Holds::Copy(map.link_to(&Source { earliest: source.same_bank, ..source }, entry.banks));
        entry.version = map.version(&Operand::read(source.same_bank.reg, Default::default()));
    } else if let Some(earlier) = map.get(result) {
        // What was found stays true. Keeping it stops the PHIs of a cycle from taking turns to forget.
        entry.holds = earlier.holds;
    }
    values.map.set(editor, result, entry);
}
