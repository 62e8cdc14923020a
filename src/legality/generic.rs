//! The rules for copies, tuples and PHIs, which have no operand classes.

use super::{Fault, Illegal};
use crate::mir::{Function, Operand, RegFlags, RegOperand};
use crate::target::{Banks, Opcode, SubReg};

/// Judges the sources of an opcode that only passes values on.
pub(super) fn check(function: &Function, opcode: Opcode, operands: &[Operand]) -> Result<(), Illegal> {
    let Operand::Reg(result) = &operands[0] else { return Ok(()) };
    let part = |position: usize| if let Operand::SubRegIndex(sub) = operands[position] { sub } else { SubReg::WHOLE };
    match opcode {
        Opcode::COPY => transfer(function, result, SubReg::WHOLE, operands, 1),
        Opcode::INSERT_SUBREG => {
            transfer(function, result, SubReg::WHOLE, operands, 1)?;
            transfer(function, result, part(3), operands, 2)
        }
        _ => {
            let mut source = 1;
            while operands.get(source).is_some_and(|operand| !operand.is_implicit()) {
                transfer(function, result, part(source + 1), operands, source)?;
                source += 2;
            }
            Ok(())
        }
    }
}

/// Judges the way of the operand at `source` into part `sub` of the result.
fn transfer(
    function: &Function,
    result: &RegOperand,
    sub: SubReg,
    operands: &[Operand],
    source: usize,
) -> Result<(), Illegal> {
    let Operand::Reg(from) = &operands[source] else { return Err(Fault::NeedsRegister.at(source)) };
    let to_banks = function.banks(result.reg);
    let from_banks = function.banks(from.reg);
    let whole = function.bits(result);
    let from_bits = function.bits(from);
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
    let is_condition = || condition.is_some() && [result.physical(), from.physical()].contains(&condition);
    if to_bits != from_bits && (to_bits.min(from_bits), to_bits.max(from_bits)) != (16, 32) && !is_condition() {
        return Err(Fault::WrongWidth.at(source));
    }
    Ok(())
}
