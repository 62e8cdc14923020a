//! Remembers verdicts. Real code has few outlines: an opcode with the class of each register and the kind of each number.

use super::encoding::has_doubtful_fields;
use super::{Encoded, encode_constant};
use crate::mir::{Function, Operand, RegFlags};
use crate::target::{Desc, Takes};

/// Each operand has a code of this many bits. Its subregister index, if it has one, comes before it.
const CODE_BITS: u32 = 12;
const HAS_PART: u64 = 1 << (CODE_BITS - 1);
/// Lower codes are for numbers.
const FIRST_CLASS: u64 = 4;

#[derive(Clone, Copy)]
pub(super) struct Outline(u64);

impl Outline {
    /// `None` unless the operands are a few virtual registers and numbers, with harmless fields and nothing added.
    #[inline(always)]
    pub fn of(function: &Function, desc: Desc, operands: &[Operand]) -> Option<Self> {
        if !desc.is_regular(operands.len()) {
            return None;
        }
        let (mut codes, mut lost) = (1_u64, 0);
        for position in desc.value_positions() {
            let operand = &operands[position];
            let code = if let Some((vreg, reg)) = operand.as_virtual() {
                let code = FIRST_CLASS + u64::from(function.class(vreg)?.0);
                lost |= code / HAS_PART;
                if reg.sub.is_whole() {
                    code
                } else {
                    lost |= codes >> (64 - u16::BITS);
                    codes = codes << u16::BITS | u64::from(reg.sub.key());
                    code | HAS_PART
                }
            } else {
                match encode_constant(function.target().limits(), desc.slots()[position].element?, operand.as_imm()?) {
                    Encoded::Inline => 0,
                    Encoded::Literal(_) => 1,
                    Encoded::Wide => 2,
                    Encoded::Overflow => 3,
                }
            };
            lost |= codes >> (64 - CODE_BITS);
            codes = codes << CODE_BITS | code;
        }
        (lost == 0 && !has_doubtful_fields(desc, operands)).then_some(Self(codes))
    }

    #[inline(always)]
    pub fn is_legal(self, desc: Desc) -> bool {
        desc.legal_outlines.contains(self.0)
    }

    /// Notes that these operands are legal as they are, unless that may be for a reason that the outline lacks.
    pub fn approve(self, desc: Desc, operands: &[Operand]) {
        let values = || desc.values().iter().map(|slot| (slot, &operands[usize::from(slot.position)]));
        let is_typical = values().enumerate().all(|(index, (slot, operand))| {
            let excuses = if index < desc.def_count() { RegFlags::UNDEF } else { RegFlags::UNDEF | RegFlags::DEF };
            // Equal operands may share a literal or a place on the constant bus.
            !values().take(index).any(|earlier| earlier.1.same_value(operand))
                && operand.as_reg().map_or(slot.takes != Takes::InlineHalves, |reg| !reg.is(excuses))
        });
        if is_typical {
            desc.legal_outlines.insert(self.0);
        }
    }
}
