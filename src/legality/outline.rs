//! Remembers verdicts. Real code has few outlines: an opcode with the class of each register and the kind of each number.

use super::{Encoded, encode_constant, unencodable_field};
use crate::mir::{Function, Operand, RegFlags, RegOperand, VReg};
use crate::target::{Banks, Desc, OpcodeFlags, Slot, Takes};

/// Each operand has a code of this many bits.
const CODE_BITS: u32 = 12;
const MAX_VALUES: usize = (u64::BITS as usize - 1) / CODE_BITS as usize;
/// Lower codes are for numbers.
const FIRST_CLASS: u64 = 5;
/// From here on, codes are for subregisters.
const FIRST_PART: u64 = 1 << (CODE_BITS - 1);

#[derive(Clone, Copy)]
pub(super) struct Outline(u64);

impl Outline {
    /// `None` unless the operands are a few virtual registers and numbers, with encodable fields and nothing added.
    #[inline(always)]
    pub fn of(function: &Function, desc: Desc, operands: &[Operand]) -> Option<Self> {
        if !desc.is_regular(operands.len()) || desc.values().len() > MAX_VALUES {
            return None;
        }
        let mut codes = 1_u64;
        for position in desc.value_positions() {
            let operand = &operands[position];
            let code = match operand.as_virtual() {
                Some((vreg, reg)) if reg.sub.is_whole() => {
                    Some(FIRST_CLASS + u64::from(function.class(vreg)?.0)).filter(|&code| code < FIRST_PART)?
                }
                Some((vreg, reg)) => part_code(function, &desc.slots()[position], vreg, reg)?,
                None => number_code(function, &desc.slots()[position], operand.as_imm()?)?,
            };
            codes = codes << CODE_BITS | code;
        }
        let target = function.target();
        // There, op_sel decides whether a source may be a scalar.
        let fields_matter = desc.is(OpcodeFlags::PACKED_MODIFIERS) && target.limits().packed_32_replicates;
        (!fields_matter && unencodable_field(target, desc, operands).is_none()).then_some(Self(codes))
    }

    #[inline(always)]
    pub fn is_legal(self, desc: Desc) -> bool {
        desc.legal_outlines.contains(self.0)
    }

    #[inline(always)]
    pub fn is_illegal(self, desc: Desc, operands: &[Operand]) -> bool {
        desc.illegal_outlines.contains(self.0) && are_typical(desc, operands)
    }

    /// Notes that these operands are legal as they are.
    pub fn approve(self, desc: Desc, operands: &[Operand]) {
        if are_typical(desc, operands) {
            desc.legal_outlines.insert(self.0);
        }
    }

    /// Notes that no narrowing makes these operands legal.
    pub fn refuse(self, desc: Desc, operands: &[Operand]) {
        if are_typical(desc, operands) {
            desc.illegal_outlines.insert(self.0);
        }
    }
}

/// Of a subregister that its slot takes as it is, the judge sees only the width and the banks.
#[inline(never)]
fn part_code(function: &Function, slot: &Slot, vreg: VReg, reg: &RegOperand) -> Option<u64> {
    let (target, info, bits) = (function.target(), &function.regs[vreg], reg.sub.bits(0));
    let may_be_misaligned = target.limits().aligned_tuples && bits > 32 && info.banks() != Banks::SCALAR;
    let fits = !may_be_misaligned && target.constrain(info.class()?, reg.sub, slot.class) == info.class();
    fits.then_some(
        FIRST_PART | u64::from(bits / 16) << Banks::all().bits().count_ones() | u64::from(info.banks().bits()),
    )
}

#[inline(always)]
fn number_code(function: &Function, slot: &Slot, value: i64) -> Option<u64> {
    Some(match encode_constant(function.target().limits(), slot.element?, value) {
        Encoded::Inline => 0,
        Encoded::Literal(_) => 1,
        Encoded::Wide => 2,
        Encoded::Overflow => 3,
        Encoded::Misread => 4,
    })
}

/// Whether a verdict on them cannot rest on what their outline lacks.
fn are_typical(desc: Desc, operands: &[Operand]) -> bool {
    let mut earlier = [&Operand::Imm(0); MAX_VALUES];
    desc.values().iter().enumerate().all(|(index, slot)| {
        let operand = &operands[usize::from(slot.position)];
        let excuses = if index < desc.def_count() { RegFlags::UNDEF } else { RegFlags::UNDEF | RegFlags::DEF };
        // Equal operands may share a literal or a place on the constant bus, and one register has only one class.
        let is_repeat = |other: &&Operand| match operand.vreg() {
            Some(vreg) => other.vreg() == Some(vreg),
            None => other.as_imm() == operand.as_imm(),
        };
        earlier[index] = operand;
        !earlier[..index].iter().any(is_repeat)
            && operand.as_reg().map_or(slot.takes != Takes::InlineHalves, |reg| !reg.is(excuses))
    })
}
