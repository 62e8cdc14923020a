//! What a PHI is known to hold.

use super::{Bounds, Entry, Holds, Reader, Slice, Source, Values};
use crate::analysis::{Region, Site};
use crate::edit::Editor;
use crate::expr::known_bits::KnownBits;
use crate::expr::{Op, ones};
use crate::mir::{Inst, Operand, VReg, has_blank_fields};
use crate::target::{Banks, Role, WORD};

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
        let mut bounds: Option<Bounds> = None;
        // The low bits that every trip round a loop leaves as they are.
        let mut kept = u64::MAX;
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
            let own = input.map_or(Bounds::FULL, |input| self.map.bounds_of_words(editor.uses(), &input, reader.site));
            bounds = Some(bounds.map_or(own, |earlier| earlier.join(own)));
            if let Some(zeros) = input.and_then(|input| self.zeros_of_step(editor, result, &input)) {
                kept &= ones(zeros);
                common = Common::Nothing;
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
        entry.facts.known =
            known.map_or(unknown, |known| KnownBits { min: known.min & kept, max: known.max | unknown.max & !kept });
        entry.facts.bounds = bounds.map_or(Bounds::FULL, Bounds::rounded);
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

    /// If the input is the PHI plus a step, how many low bits of that step are 0, provided that some are.
    fn zeros_of_step(&self, editor: &Editor, phi: VReg, input: &Source) -> Option<u16> {
        let sum = self.map.get(input.same_bank.reg)?;
        if sum.op != Some(Op::Add) || (sum.bits, input.bits) != (WORD, WORD) || !self.exec().is_structured() {
            return None;
        }
        let (_, desc, operands) = editor.function().contents(editor.uses().def(input.same_bank.reg)?);
        if desc.op != Some(Op::Add) || !desc.meaning()?.is_one_operation() || !has_blank_fields(desc, operands) {
            return None;
        }
        let [first, second] = [operands[desc.position(Role::Src0)?], operands[desc.position(Role::Src1)?]];
        let source = |operand: &Operand| self.map.source(editor.uses(), operand, Reader::per_lane(sum.site));
        let is_phi = |operand: &Operand| source(operand).is_some_and(|source| source.same_bank == Slice::new(phi, 0));
        let (_, step) = [(first, second), (second, first)].into_iter().find(|pair| is_phi(&pair.0))?;
        let may_be_set = step.as_imm().map(|number| number as u64).or_else(|| Some(source(&step)?.certain().max))?;
        Some(may_be_set.trailing_zeros() as u16).filter(|&zeros| zeros > 0)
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
