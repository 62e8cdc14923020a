//! Records what an instruction that is no copy leaves in its results.

use super::Values;
use super::facts::{Facts, Lanes};
use super::known_bits::KnownBits;
use super::map::{Entry, Holds, Map, Slice};
use super::special::Contents;
use super::terms::{Kind, Spelled, Terms};
use crate::analysis::Site;
use crate::edit::Editor;
use crate::expr::{BitVectors, Op, Term, Width};
use crate::mir::{Inst, Operand, modifiers};
use crate::target::{Desc, OpcodeFlags, Role};

/// For an instruction that is left as it is.
pub(super) fn record_unknown(editor: &mut Editor, map: &mut Map, inst: Inst, site: Site) {
    for position in 0..editor.function.operands(inst).len() {
        if let Some(vreg) = editor.function.operands(inst)[position].defined_vreg()
            && let Some(entry) = Entry::blank(editor.function, vreg, site)
        {
            map.set(editor, vreg, entry);
        }
    }
}

impl Values<'_> {
    /// What was recorded before stays true, since no register ever changes its value.
    pub fn record(&mut self, editor: &mut Editor, terms: &Terms, inst: Inst, site: Site, formula: Option<&Spelled>) {
        let flag = formula.and_then(|formula| terms.as_constant(formula.flag?)).map(|value| value != 0);
        let (value, mask) = (formula.and_then(|formula| formula.value), self.mask(editor, inst, flag));
        for position in 0..editor.function.desc(inst).def_count() {
            let (_, desc, operands) = editor.function.contents(inst);
            let Some(vreg) = operands[position].vreg() else { continue };
            let Some(mut entry) = Entry::blank(editor.function, vreg, site) else { continue };
            if position == 0 && desc.has_formula && desc.meaning().is_some_and(|meaning| meaning.value.is_some()) {
                entry.op = desc.op;
            }
            if let Some(value) = value.filter(|_| position == 0) {
                (entry.facts, entry.holds) = (terms[value].facts, signed(terms, value).unwrap_or(Holds::Own));
            } else if let Some(mask) = mask.filter(|_| desc.position(Role::ScalarResult) == Some(position)) {
                entry.facts = mask;
            } else if desc.is(OpcodeFlags::ZEROES_HIGH_HALF) && entry.bits == 32 && !selects_halves(desc, operands) {
                entry.facts.known = KnownBits::unknown(16);
            }
            self.map.set(editor, vreg, entry);
        }
        if flag.is_some() || mask.is_some() {
            let (function, roles) = (&*editor.function, editor.function.target().roles());
            let mut results = function.operands(inst).iter().filter_map(Operand::as_reg).filter(|reg| reg.is_def());
            let condition =
                flag.filter(|_| !function.is(inst, OpcodeFlags::VECTOR) && function.writes(inst, roles.condition));
            let carry =
                mask.filter(|_| results.any(|result| result.physical().is_some_and(|reg| Some(reg) == roles.carry)));
            self.special.publish(editor, inst, Contents { condition, carry, index: None });
        }
    }

    /// What is known of a vector instruction's lane mask, where each active lane's bit may be known to be `flag`.
    fn mask(&self, editor: &Editor, inst: Inst, flag: Option<bool>) -> Option<Facts> {
        let (desc, wave) = (editor.function.desc(inst), editor.function.target().wave_size() as u16);
        let lanes = match (flag, desc.is(OpcodeFlags::MASKS_RESULT)) {
            _ if !desc.is(OpcodeFlags::VECTOR) => return None,
            (Some(false), _) => return Some(Facts::constant(Width::new(wave), 0)),
            (_, false) => return None,
            (Some(true), true) => Lanes::EXEC,
            (None, true) => Lanes::IN_EXEC,
        };
        Some(Facts { known: KnownBits::unknown(wave), lanes: self.map.as_written(lanes) })
    }
}

/// Another register with its sign changed, if that is what the value is.
fn signed(terms: &Terms, value: Term) -> Option<Holds> {
    let (op @ (Op::And | Op::Or | Op::Xor), [left, right, _]) = terms.operation(value)? else { return None };
    let sign = terms.width.sign_bit();
    let with_mask = |value: Term, mask: Term| {
        let bits = match (op, terms.as_constant(mask)?) {
            (Op::Xor, mask) if mask == sign => modifiers::NEG,
            (Op::Or, mask) if mask == sign => modifiers::NEG | modifiers::ABS,
            (Op::And, mask) if mask == sign - 1 => modifiers::ABS,
            _ => return None,
        };
        let operand = terms[value].operand.filter(|_| matches!(terms[value].kind, Kind::Value(_, 32)))?;
        let (vreg, read) = operand.as_virtual()?;
        Some(Holds::Signed(Slice::new(vreg, read.sub.offset()), bits as u8))
    };
    with_mask(left, right).or_else(|| with_mask(right, left)).filter(|_| terms.width.bits() == 32)
}

fn selects_halves(desc: Desc, operands: &[Operand]) -> bool {
    let bits = desc.position(Role::Src0Modifiers).and_then(|position| operands[position].as_imm());
    bits.is_some_and(|bits| bits & modifiers::OP_SEL_HI != 0)
}
