//! Copies, moves and tuples, which only compose entries of the map.

use super::special::{Contents, IndexValue};
use super::{Entry, Facts, Holds, Lanes, Reader, Source, Values};
use crate::analysis::Site;
use crate::edit::Editor;
use crate::expr::{Width, ones};
use crate::mir::{Inst, Operand, RegFlags, RegOperand, VReg};
use crate::target::{Banks, PhysReg};

impl Values<'_> {
    /// For a copy or a move of `operand`.
    pub(super) fn record_move(&mut self, editor: &Editor, inst: Inst, site: Site, operand: &Operand) {
        let function = editor.function();
        let Operand::Reg(result) = function.operands(inst)[0] else { return };
        let Some(vreg) = result.vreg() else {
            let contents = self.moved_into_special(editor, site, &result, operand);
            return self.publish_special(editor, inst, contents);
        };
        let Some(mut entry) = Entry::blank(function, vreg, site) else { return };
        match *operand {
            Operand::Imm(number) if entry.bits <= 64 => {
                entry.facts = Facts::constant(Width::new(entry.bits), number as u64)
            }
            Operand::FrameIndex(_) | Operand::Global(_) => entry.holds = self.map.intern_symbol(*operand),
            Operand::Reg(read) if !read.is(RegFlags::UNDEF) => {
                let source = self.map.source(editor.uses(), operand, Reader::per_lane(site));
                // A wider result has bits that the copy leaves undefined.
                if let Some(source) = source.filter(|source| source.bits >= entry.bits) {
                    let source = source.low_bits(entry.bits);
                    entry.holds = Holds::Copy(self.map.link_to(&source, entry.banks));
                    entry.facts.known = source.certain();
                    entry.facts.bounds = source.certain_bounds();
                    entry.version = self.map.version(read.vreg());
                } else if let Some(reg) = read.physical().filter(|reg| reg.bits() == entry.bits) {
                    self.describe_physical(editor, inst, reg, &mut entry);
                }
            }
            _ => {}
        }
        self.set(vreg, entry);
    }

    /// Puts into the entry what is known of a physical register where the instruction copies it.
    fn describe_physical(&mut self, editor: &Editor, inst: Inst, reg: PhysReg, entry: &mut Entry) {
        let roles = editor.target().roles();
        if editor.target().registers().is_constant(reg) {
            entry.holds = self.map.intern_symbol(Operand::physical(reg, RegFlags::empty()));
        } else if entry.banks == Banks::SCALAR && roles.exec == Some(reg) {
            entry.facts = entry.facts.with_lanes(self.map.unless_widened(Lanes::EXEC));
        } else if entry.banks == Banks::SCALAR && roles.carry == Some(reg) {
            entry.facts = self.special.before(inst).carry.unwrap_or(entry.facts);
        }
    }

    /// What a move of the operand leaves in the carry or the index register, if its result is one of those.
    pub fn moved_into_special(&self, editor: &Editor, site: Site, result: &RegOperand, operand: &Operand) -> Contents {
        let roles = editor.target().roles();
        let mut contents = Contents::default();
        let Some(reg) = result.physical() else { return contents };
        let source = self.map.source(editor.uses(), operand, Reader::per_lane(site));
        let source = source.filter(|source| source.bits == reg.bits());
        let number = match operand.as_imm() {
            Some(value) => Some(value as u64 & ones(reg.bits())),
            None => source.as_ref().and_then(Source::constant),
        };
        if roles.carry == Some(reg) {
            let width = Width::new(reg.bits());
            contents.carry = match number {
                Some(number) => Some(Facts::constant(width, number)),
                None if operand.as_reg().is_some_and(|read| read.physical() == roles.exec && roles.exec.is_some()) => {
                    Some(Facts::unknown(reg.bits()).with_lanes(self.map.unless_widened(Lanes::EXEC)))
                }
                None => source.map(|source| Facts::new(width, source.known).with_lanes(self.map.lanes(&source, site))),
            };
        } else if roles.index == Some(reg) && !result.is(RegFlags::DEAD) {
            contents.index = match number {
                Some(number) => Some(IndexValue::Number(number)),
                None => source.map(|source| IndexValue::Register(source.earliest)),
            };
        }
        contents
    }

    pub(super) fn record_sequence(&mut self, editor: &Editor, inst: Inst, site: Site, result: VReg) {
        let Some(blank) = Entry::blank(editor.function(), result, site) else { return };
        let mut tuple = self.map.start_tuple(blank);
        let mut filled_halves = 0_u128;
        for pair in editor.function().operands(inst)[1..].chunks_exact(2) {
            let Operand::SubRegIndex(sub) = pair[1] else { continue };
            let halves = u128::from(ones(sub.bits(0) / 16)).unbounded_shl(u32::from(sub.offset() / 16));
            if filled_halves & halves != 0 {
                // Inputs overlap, and which one wins is not defined.
                tuple = self.map.start_tuple(blank);
                break;
            }
            filled_halves |= halves;
            self.add_input(editor, &mut tuple, &pair[0], sub.offset(), sub.bits(0));
        }
        self.set(result, tuple);
    }

    pub(super) fn record_insertion(&mut self, editor: &Editor, inst: Inst, site: Site, result: VReg) {
        let operands = editor.function().operands(inst);
        let Operand::SubRegIndex(sub) = operands[3] else { return };
        let Some(blank) = Entry::blank(editor.function(), result, site) else { return };
        let reader = Reader::per_lane(site);
        let inserted = sub.offset()..sub.offset() + sub.bits(0);
        let mut tuple = self.map.start_tuple(blank);
        self.add_input(editor, &mut tuple, &operands[2], sub.offset(), sub.bits(0));
        if let Some(base) = self.map.source(editor.uses(), &operands[1], reader) {
            tuple.version = tuple.version.max(self.map.version(operands[1].vreg()));
            // Word by word, so that a long chain of insertions leaves no chain in the map.
            let step = if (inserted.start | inserted.end).is_multiple_of(32) { 32 } else { 16 };
            for offset in (0..base.bits).step_by(step.into()).filter(|offset| !inserted.contains(offset)) {
                let piece = self.map.follow(editor.uses(), base.same_bank.plus(offset), step, reader);
                self.map.add_piece(&mut tuple, offset, &piece);
            }
        }
        self.set(result, tuple);
    }

    /// Puts the low `bits` of an input into the tuple.
    fn add_input(&mut self, editor: &Editor, tuple: &mut Entry, input: &Operand, offset: u16, bits: u16) {
        let source = self.map.source(editor.uses(), input, Reader::per_lane(tuple.site));
        if let Some(source) = source.filter(|source| source.bits >= bits) {
            tuple.version = tuple.version.max(self.map.version(input.vreg()));
            self.map.add_piece(tuple, offset, &source.low_bits(bits));
        }
    }
}
