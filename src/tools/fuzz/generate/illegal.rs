//! Sources as a front end may write them before legalization.

use super::Generator;
use crate::legality::canonical;
use crate::mir::Operand;
use crate::target::{Bank, Banks, Element, Opcode, OpcodeFlags};

impl Generator<'_> {
    /// Replaces some sources of a legal instruction, but never puts a lane's value in a scalar operand.
    pub(super) fn make_illegal(&mut self, opcode: Opcode, operands: &mut [Operand]) {
        let desc = self.target.desc(opcode);
        // No move can give a constant to the inactive lanes that a cross-lane opcode reads.
        if !self.extras.illegal_operands || desc.is(OpcodeFlags::CROSS_LANE | OpcodeFlags::REPEATED_SOURCE) {
            return;
        }
        let mut previous: Option<(Operand, u16)> = None;
        for (position, operand) in operands.iter_mut().enumerate().skip(desc.def_count()) {
            let Some(class) = desc.class(position).map(|class| self.target.class(class)) else { continue };
            if !self.percent(25) {
                continue;
            }
            let element =
                desc.slots()[position].element.unwrap_or(if class.bits == 64 { Element::I64 } else { Element::I32 });
            *operand = match previous {
                Some((same, bits)) if bits == class.bits && same.as_reg().is_none() && self.percent(40) => same,
                _ if class.bits <= 64 && self.percent(60) => self.bare_constant(class.bits, element),
                _ => {
                    let bank =
                        if class.banks == Banks::SCALAR || class.bits == 16 { Bank::Scalar } else { self.any_bank() };
                    self.value(bank, class.bits.max(32), element)
                }
            };
            previous = Some((*operand, class.bits));
        }
    }

    /// Replaces a source of a tuple now and then. The tuple then holds another value.
    pub(super) fn make_transfer_illegal(&mut self, source: &mut Operand) {
        let bits = self.bits(*source);
        if self.extras.illegal_operands && !self.wants_defined && (32..=64).contains(&bits) && self.percent(15) {
            *source = self.bare_constant(bits, if bits == 64 { Element::I64 } else { Element::I32 });
        }
    }

    /// A number or an address of up to 64 bits, in no register.
    pub(super) fn bare_constant(&mut self, bits: u16, element: Element) -> Operand {
        match self.rng.u8(..10) {
            0 if bits == 32 => self.frame_index(),
            1 if bits >= 32 => self.global(bits),
            _ => {
                let bits = bits.min(element.bits());
                Operand::Imm(canonical(self.number(element, bits), bits))
            }
        }
    }
}
