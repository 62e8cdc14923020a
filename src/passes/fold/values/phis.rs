//! What a PHI is known to hold.

use super::{Entry, Holds, Reader, Slice, Source, Values};
use crate::analysis::{Region, Site};
use crate::edit::Editor;
use crate::expr::known_bits::KnownBits;
use crate::mir::{Inst, Operand, VReg};
use crate::target::Banks;

/// What all live inputs seen so far have in common.
#[derive(Clone, Copy)]
enum Common {
    NoInputYet,
    Source(Source),
    Nothing,
}

impl Values<'_> {
    /// Notes what all inputs of a PHI have in common. Nothing is known of one that comes round a loop until its
    /// definition has been visited, which queues the PHI again.
    pub(super) fn record_phi(&mut self, editor: &Editor, inst: Inst, site: Site, result: VReg) {
        let Some(mut entry) = Entry::blank(editor.function(), result, site) else { return };
        let operands = editor.function().operands(inst);
        for input in operands.iter().filter_map(Operand::used_vreg) {
            self.map.await_definition(input);
        }
        let unknown = entry.facts.known;
        let mut known: Option<KnownBits> = None;
        let mut common = Common::NoInputYet;
        for pair in operands[1..].chunks_exact(2) {
            let Some(from) = pair[1].as_block() else { continue };
            if !editor.cfg().is_reachable(from) || !self.edges.is_live(from, site.block) {
                continue;
            }
            // The copy is made at the end of the predecessor, whose region is not at hand; this one matches no other.
            let reader = Reader::per_lane(Site { block: from, region: Region::after(inst) });
            let input = self.map.source(editor.uses(), &pair[0], reader).filter(|input| input.bits == entry.bits);
            if input.is_some_and(|input| input.same_bank == Slice::new(result, 0)) {
                continue;
            }
            let bits = input.map_or(unknown, |input| input.certain());
            known = Some(known.map_or(bits, |earlier| earlier.join(bits)));
            common = match (common, input) {
                (Common::NoInputYet, Some(input)) => Common::Source(input),
                (Common::Source(earlier), Some(input)) if earlier.same_bank == input.same_bank => Common::Source(input),
                _ => Common::Nothing,
            };
        }
        entry.facts.known = known.unwrap_or(unknown);
        // It becomes a move. To lose its link then would be news to every PHI after it, once for each.
        if self.is_constant_phi(&entry) {
            return self.set(result, entry);
        }
        // A link that may lead to unwritten lanes would forbid rewrites that the first visit has allowed.
        if let Common::Source(source) = common
            && source.is_written
            && self.may_stand_in_for_phi(editor, source.same_bank.reg, &entry)
        {
            entry.holds = Holds::Copy(self.map.link_to(&Source { earliest: source.same_bank, ..source }, entry.banks));
            entry.version = self.map.version(Some(source.same_bank.reg));
        } else if let Some(earlier) = self.map.get(result) {
            // What was found stays true. Keeping it stops the PHIs of a cycle from taking turns to forget.
            entry.holds = earlier.holds;
        }
        self.set(result, entry);
    }

    /// Whether a move can take the place of the PHI that has this entry.
    pub fn is_constant_phi(&self, entry: &Entry) -> bool {
        // A vector PHI also writes lanes that are not active where it stands.
        entry.facts.known.as_constant().is_some()
            && entry.bits <= 64
            && (entry.banks == Banks::SCALAR || self.exec().is_never_written())
    }

    fn may_stand_in_for_phi(&self, editor: &Editor, input: VReg, phi: &Entry) -> bool {
        let Some(input) = self.map.get(input) else { return false };
        // Within a loop that lanes leave at different times, a vector PHI also remembers when each lane passed.
        input.banks == phi.banks
            && editor.cfg().rank(input.site.block) < editor.cfg().rank(phi.site.block)
            && (phi.banks == Banks::SCALAR || !self.exec().may_be_stale(input.site.block))
    }
}
