//! The rules for copies, tuples and PHIs, which have no operand classes.

use super::{Fault, Illegal};
use crate::mir::{Function, Operand, RegFlags};
use crate::target::{Banks, Opcode};

/// Judges the sources of a generic opcode, or returns `false` for any other.
#[inline]
pub(super) fn check(function: &Function, opcode: Opcode, operands: &[Operand]) -> Result<bool, Illegal> {
    let part = |position: usize| match operands[position] {
        Operand::SubRegIndex(sub) => Some(sub),
        _ => None,
    };
    let transfer = |source: usize, index: Option<usize>| {
        let Operand::Reg(result) = &operands[0] else { return Ok(()) };
        let from = operands[source].as_reg().ok_or(Fault::NeedsRegister.at(source))?;
        let (to_banks, from_banks) = (function.banks(result.reg), function.banks(from.reg));
        let (whole, from_bits) = (function.bits(result), function.bits(from));
        let sub = index.and_then(part).unwrap_or_default();
        let to_bits = sub.bits(whole);
        // Generic registers and lane masks without a bank have no width yet.
        if to_banks.is_empty() || from_banks.is_empty() {
            return Ok(());
        }
        if sub.offset() + to_bits > whole {
            return Err(Fault::NoSuchPart.at(0));
        }
        if to_banks == Banks::SCALAR && !from_banks.contains(Banks::SCALAR) && !from.is(RegFlags::UNDEF) {
            return Err(Fault::VectorToScalar.at(source));
        }
        // A 32-bit register stands for its low half, and the condition bit for a whole mask.
        let condition = function.target().roles().condition;
        let is_condition = condition.is_some() && [result.physical(), from.physical()].contains(&condition);
        if to_bits != from_bits && (to_bits.min(from_bits), to_bits.max(from_bits)) != (16, 32) && !is_condition {
            return Err(Fault::WrongWidth.at(source));
        }
        Ok(())
    };
    let explicit = || operands.iter().take_while(|operand| !operand.is_implicit()).count();
    match opcode {
        Opcode::COPY => transfer(1, None)?,
        Opcode::PHI => (1..explicit()).step_by(2).try_for_each(|source| transfer(source, None))?,
        Opcode::REG_SEQUENCE => (1..explicit()).step_by(2).try_for_each(|source| transfer(source, Some(source + 1)))?,
        Opcode::INSERT_SUBREG => transfer(1, None).and(transfer(2, Some(3)))?,
        _ => return Ok(false),
    }
    Ok(true)
}
