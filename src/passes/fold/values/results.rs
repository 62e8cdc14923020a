//! Records what an instruction that is no copy leaves in its results.

use super::special::Contents;
use super::{Bounds, Entry, Facts, Holds, Lanes, Reader, Values, by_lane};
use crate::analysis::Site;
use crate::edit::Editor;
use crate::expr::Width;
use crate::expr::known_bits::KnownBits;
use crate::mir::{Inst, Operand, VReg, modifiers};
use crate::target::{Banks, Desc, OpcodeFlags, Remedy, Role, WORD};

/// What an instruction's formula says of its results.
#[derive(Clone, Copy, Default)]
pub(crate) struct Results {
    pub value: Option<(Facts, Holds)>,
    /// The condition register, or each active lane's bit of the mask.
    pub flag: Option<bool>,
}

impl Values<'_> {
    pub(super) fn record_operation(&mut self, editor: &Editor, inst: Inst, site: Site, results: Results) {
        let function = editor.function();
        let (_, desc, operands) = function.contents(inst);
        let mask = self.lane_mask(editor, desc, results.flag);
        for (position, result) in operands[..desc.def_count()].iter().enumerate() {
            let Some(vreg) = result.vreg() else { continue };
            let Some(mut entry) = Entry::blank(function, vreg, site) else { continue };
            if position == 0 && desc.has_formula && desc.meaning().is_some_and(|meaning| meaning.value.is_some()) {
                entry.op = desc.op;
            }
            match (results.value, mask) {
                (Some((facts, holds)), _) if position == 0 => {
                    entry.facts = facts;
                    entry.holds = holds;
                }
                (_, Some(mask)) if desc.position(Role::ScalarResult) == Some(position) => entry.facts = mask,
                _ if entry.bits == 32 && zeroes_high_half(desc, operands) => entry.facts.known = KnownBits::unknown(16),
                _ => {}
            }
            if position == 0 {
                self.add_bounds(editor, inst, &mut entry);
                self.add_by_lane(editor, inst, vreg, &mut entry);
            }
            self.set(vreg, entry);
        }

        let roles = function.target().roles();
        let mut contents = Contents::default();
        if results.flag.is_some() && !desc.is(OpcodeFlags::VECTOR) && function.writes(inst, roles.condition) {
            contents.condition = results.flag;
        }
        if mask.is_some() && roles.carry.is_some() && function.results(inst).any(|reg| reg.physical() == roles.carry) {
            contents.carry = mask;
        }
        self.publish_special(editor, inst, contents);
    }

    /// Adds the range that the tables give the result.
    fn add_bounds(&self, editor: &Editor, inst: Inst, entry: &mut Entry) {
        let (_, desc, operands) = editor.function().contents(inst);
        let Some(meaning) = desc.meaning() else { return };
        let bounds = match (meaning.range, meaning.adds, desc.position(Role::Src2)) {
            (Some([min, max]), ..) => Bounds { min, max },
            (_, Some([min, max]), Some(addend)) if has_plain_addend(desc, operands) => {
                self.bounds_of_addend(editor, &operands[addend], entry).plus(Bounds { min, max })
            }
            _ => return,
        };
        if entry.bits == WORD {
            entry.facts = entry.facts.with_bounds(bounds);
        } else if entry.bits > WORD {
            entry.facts.bounds = bounds;
        }
    }

    fn bounds_of_addend(&self, editor: &Editor, addend: &Operand, sum: &Entry) -> Bounds {
        match (addend.as_imm(), self.map.source(editor.uses(), addend, Reader::per_lane(sum.site))) {
            // Tables differ on the type as which a matrix opcode reads any other constant.
            (Some(number), _) if number == 0 || sum.bits == WORD => Bounds { min: number as i32, max: number as i32 },
            (_, Some(source)) => self.map.bounds_of_words(editor.uses(), &source, sum.site),
            _ => Bounds::FULL,
        }
    }

    fn add_by_lane(&mut self, editor: &Editor, inst: Inst, vreg: VReg, entry: &mut Entry) {
        if self.map.get(vreg).is_some_and(|old| old.by_lane.is_some()) {
            return;
        }
        let Some(lanes) = self.evaluate_by_lane(editor, inst, entry.site) else { return };
        entry.by_lane = self.map.add_by_lane(lanes);
        if entry.banks != Banks::SCALAR {
            let facts = by_lane::facts_of(&lanes[..editor.target().wave_size() as usize]);
            entry.facts = Facts { known: entry.facts.known.meet(facts.known), ..entry.facts }.with_bounds(facts.bounds);
        }
    }

    /// What is known of a vector instruction's lane mask, where each active lane's bit may be known to be `flag`.
    fn lane_mask(&self, editor: &Editor, desc: Desc, flag: Option<bool>) -> Option<Facts> {
        let wave = editor.target().wave_size() as u16;
        if !desc.is(OpcodeFlags::VECTOR) {
            return None;
        }
        if flag == Some(false) {
            return Some(Facts::constant(Width::new(wave), 0));
        }
        if !desc.is(OpcodeFlags::MASKS_RESULT)
            || editor.log().works_around(editor.target(), Remedy::KeepAndWithExec, desc)
        {
            return None;
        }
        let lanes = if flag == Some(true) { Lanes::EXEC } else { Lanes::IN_EXEC };
        Some(Facts::unknown(wave).with_lanes(self.map.unless_widened(lanes)))
    }
}

fn has_plain_addend(desc: Desc, operands: &[Operand]) -> bool {
    let bits = desc.position(Role::Src2Modifiers).and_then(|position| operands[position].as_imm());
    bits.unwrap_or(0) & !modifiers::OP_SEL_HI == 0
}

/// A modifier bit of the first source sends the result to the high half instead.
fn zeroes_high_half(desc: Desc, operands: &[Operand]) -> bool {
    let bits = || desc.position(Role::Src0Modifiers).and_then(|position| operands[position].as_imm()).unwrap_or(0);
    desc.is(OpcodeFlags::ZEROES_HIGH_HALF) && bits() & modifiers::OP_SEL_HI == 0
}
