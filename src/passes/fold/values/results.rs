//! Records what an instruction that is no copy leaves in its results.

use super::special::Contents;
use super::{Entry, Facts, Holds, Lanes, Values};
use crate::analysis::Site;
use crate::edit::Editor;
use crate::expr::Width;
use crate::expr::known_bits::KnownBits;
use crate::mir::{Inst, Operand, modifiers};
use crate::target::{Desc, OpcodeFlags, Remedy, Role};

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
        Some(Facts { known: KnownBits::unknown(wave), lanes: self.map.unless_widened(lanes) })
    }
}

/// A modifier bit of the first source sends the result to the high half instead.
fn zeroes_high_half(desc: Desc, operands: &[Operand]) -> bool {
    let bits = || desc.position(Role::Src0Modifiers).and_then(|position| operands[position].as_imm()).unwrap_or(0);
    desc.is(OpcodeFlags::ZEROES_HIGH_HALF) && bits() & modifiers::OP_SEL_HI == 0
}
