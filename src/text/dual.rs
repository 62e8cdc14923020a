//! A dual-issue instruction (VOPD) is read as its two halves. The tables lack LLVM's hundreds of names for the pairs.

use super::cursor::Parsed;
use crate::mir::{Operand, implicit_operands};
use crate::target::{Opcode, Target};

/// The opcodes in a name such as `V_DUAL_MUL_F32_e32_X_MOV_B32_e32_gfx11`. The halves of the 96-bit encoding may have
/// modifiers, so they get the opcodes that have those.
pub(super) fn opcodes(target: &Target, name: &str) -> Option<[Opcode; 2]> {
    let halves = name.strip_prefix("V_DUAL_")?.rsplit_once("_gfx")?.0;
    let halves = match halves.strip_suffix("_e96") {
        Some(long) => long.replace("_e32", "_e64").replace("BITOP2", "BITOP3"),
        None => halves.to_owned(),
    };
    let (x, y) = halves.split_once("_X_")?;
    let find = |half| target.find_opcode(format!("V_{half}")).filter(|&opcode| target.desc(opcode).def_count() == 1);
    Some([find(x)?, find(y)?])
}

/// Whether a dual-issue instruction has an operand for this slot of a half's opcode. Those that it lacks are 0.
fn has_operand(target: &Target, opcode: Opcode, position: usize) -> bool {
    let name = target.opcode_name(opcode);
    match target.desc(opcode).slot_name(position) {
        "clamp" | "omod" | "op_sel" => false,
        "src2" => !name.starts_with("V_BITOP3"),
        "src2_modifiers" => !name.starts_with("V_FMAC"),
        _ => true,
    }
}

/// The opcode for a truth table of two sources. LLVM 21 pairs such tables on a CPU for which it has no `V_BITOP3`.
fn plain_logic(target: &Target, opcode: Opcode, operands: &[Operand]) -> Option<Opcode> {
    if !target.opcode_name(opcode).starts_with("V_BITOP3") {
        return None;
    }
    target.find_opcode(match operands.last()?.as_imm()? {
        0x40 => "V_AND_B32_e64",
        0x54 => "V_OR_B32_e64",
        0x14 => "V_XOR_B32_e64",
        0x41 => "V_XNOR_B32_e64",
        _ => return None,
    })
}

/// Both halves read before either writes, so one that reads the other's result register goes first.
pub(super) fn split(target: &Target, pair: [Opcode; 2], operands: &[Operand]) -> Parsed<[(Opcode, Vec<Operand>); 2]> {
    let explicit = &operands[..operands.iter().position(Operand::is_implicit).unwrap_or(operands.len())];
    let [x_count, y_count] =
        pair.map(|opcode| (0..target.desc(opcode).slots().len()).filter(|&at| has_operand(target, opcode, at)).count());
    if explicit.len() != x_count + y_count {
        return Err(format!("this V_DUAL has {} explicit operands, not {}", x_count + y_count, explicit.len()));
    }
    let sources = [&explicit[2..=x_count], &explicit[x_count + 1..]];
    let [x, y] = [0, 1].map(|half| {
        let mut own: Vec<Operand> = [&explicit[half..=half], sources[half]].concat();
        for position in 0..target.desc(pair[half]).slots().len() {
            if !has_operand(target, pair[half], position) {
                own.insert(position, Operand::Imm(0));
            }
        }
        for reg in own.iter_mut().filter_map(Operand::as_reg_mut) {
            reg.tied = None;
        }
        let opcode = plain_logic(target, pair[half], &own).inspect(|_| own.truncate(3)).unwrap_or(pair[half]);
        own.extend(implicit_operands(target, opcode));
        (opcode, own)
    });
    let overlap = |one: &Operand, other: &Operand| match [one, other].map(|it| it.as_reg()?.physical()) {
        [Some(one), Some(other)] => one.overlaps(other),
        _ => one.same_value(other),
    };
    match [0, 1].map(|half| sources[half].iter().any(|source| overlap(source, &explicit[1 - half]))) {
        [true, true] => Err("each half of this V_DUAL reads what the other writes, which mirfold cannot hold".into()),
        [false, true] => Ok([y, x]),
        _ => Ok([x, y]),
    }
}
