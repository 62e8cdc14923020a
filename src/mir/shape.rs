//! Whether operands are of the number and kinds that an opcode has. Every function in memory meets this.

use super::{Operand, Reg, RegFlags};
use crate::target::{Desc, Opcode, OpcodeFlags, Takes, Target};

/// The error names the opcode.
pub(crate) fn check_shape(target: &Target, opcode: Opcode, operands: &[Operand]) -> Result<(), String> {
    match mismatch(target, opcode, operands) {
        Some(cause) => Err(format!("{} {cause}", target.opcode_name(opcode))),
        None => Ok(()),
    }
}

fn mismatch(target: &Target, opcode: Opcode, operands: &[Operand]) -> Option<String> {
    let desc = target.desc(opcode);
    let slots = desc.slots();
    // The table's implicit operands are usually all that follows the slots.
    let extras = operands.get(slots.len()..).unwrap_or_default();
    let explicit = slots.len() + extras.iter().take_while(|operand| !operand.is_implicit()).count();
    let is_open = desc.is(OpcodeFlags::VARIADIC | OpcodeFlags::META);
    // A call's register mask follows its declared operands.
    let has_extras = || operands[slots.len()..explicit].iter().any(|operand| !matches!(operand, Operand::Other(_)));
    if operands.len() < slots.len() || (explicit > slots.len() && !is_open && has_extras()) {
        return Some(wrong_count(desc, operands));
    }
    for (position, (slot, operand)) in slots.iter().zip(operands).enumerate() {
        let wanted = match operand {
            Operand::Reg(reg) if reg.is(RegFlags::IMPLICIT) => return Some(wrong_count(desc, operands)),
            Operand::Reg(reg) if position < desc.def_count() && reg.is_def() => continue,
            _ if position < desc.def_count() => "a result",
            Operand::Reg(reg) if reg.is_def() && slot.takes != Takes::Anything => "a source",
            Operand::Reg(reg) if slot.takes == Takes::Field && reg.reg != Reg::None => "a number",
            Operand::Block(_) | Operand::SubRegIndex(_) if slot.class.is_some() => "a register or a constant",
            Operand::Other(_) if slot.takes == Takes::Register => "a register",
            _ => continue,
        };
        return Some(format!("needs {wanted} as operand {position}"));
    }
    if let Some(cause) = generic_mismatch(opcode, &operands[..explicit]) {
        return Some(cause.to_owned());
    }
    if desc.is(OpcodeFlags::CALL) {
        return None;
    }
    for implied in desc.implied() {
        let mut implicit = operands[explicit..].iter().filter_map(Operand::as_reg);
        if !implicit.any(|has| has.is_def() == implied.is_def && has.reg == Reg::Physical(implied.reg)) {
            let mut cause = format!("lacks its operand implicit{} $", if implied.is_def { "-def" } else { "" });
            target.registers().write_name(implied.listed, &mut cause);
            return Some(cause);
        }
    }
    None
}

fn wrong_count(desc: Desc, operands: &[Operand]) -> String {
    let explicit = operands.iter().take_while(|operand| !operand.is_implicit()).count();
    format!("has {} explicit operands in this target's tables, not {explicit}", desc.slots().len())
}

fn generic_mismatch(opcode: Opcode, explicit: &[Operand]) -> Option<&'static str> {
    let is_value = |operand: &Operand| match operand {
        Operand::Reg(reg) => !reg.is_def(),
        _ => matches!(operand, Operand::Imm(_) | Operand::FrameIndex(_) | Operand::Global(_)),
    };
    let is_index = |operand: &Operand| matches!(operand, Operand::SubRegIndex(_));
    let are_pairs = |second: &dyn Fn(&Operand) -> bool| {
        explicit[1..].chunks(2).all(|pair| is_value(&pair[0]) && pair.get(1).is_some_and(second))
    };
    let (fits, cause) = match opcode {
        Opcode::COPY => (is_value(&explicit[1]), "needs a value to copy"),
        Opcode::PHI => (are_pairs(&|operand| operand.as_block().is_some()), "needs pairs of a value and a block"),
        Opcode::REG_SEQUENCE => (are_pairs(&is_index), "needs pairs of a value and a `%subreg` index"),
        Opcode::INSERT_SUBREG => {
            (explicit[1..3].iter().all(is_value) && is_index(&explicit[3]), "needs two values and a `%subreg` index")
        }
        _ => return None,
    };
    if fits { None } else { Some(cause) }
}
