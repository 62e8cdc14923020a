//! A dual-issue instruction (VOPD) is read as its two halves. The tables lack LLVM's hundreds of names for the pairs.

use super::cursor::Parsed;
use crate::mir::{Operand, implicit_operands};
use crate::target::{Opcode, Target};

/// The opcodes in a name such as `V_DUAL_MUL_F32_e32_X_MOV_B32_e32_gfx11`.
pub(super) fn opcodes(target: &Target, name: &str) -> Option<[Opcode; 2]> {
    let (x, y) = name.strip_prefix("V_DUAL_")?.rsplit_once("_gfx")?.0.trim_end_matches("_e96").split_once("_X_")?;
    let [x, y] = [x, y].map(|half| target.find_opcode(format!("V_{half}")));
    Some([x?, y?]).filter(|pair| pair.iter().all(|&opcode| target.desc(opcode).def_count() == 1))
}

/// Both halves read before either writes, so one that reads the other's result register goes first.
pub(super) fn split(target: &Target, pair: [Opcode; 2], operands: &[Operand]) -> Parsed<[(Opcode, Vec<Operand>); 2]> {
    let explicit = &operands[..operands.iter().position(Operand::is_implicit).unwrap_or(operands.len())];
    let [x_count, y_count] = pair.map(|opcode| target.desc(opcode).slots().len());
    if explicit.len() != x_count + y_count {
        return Err(format!("this V_DUAL has {} explicit operands, not {}", x_count + y_count, explicit.len()));
    }
    let sources = [&explicit[2..=x_count], &explicit[x_count + 1..]];
    let [x, y] = [0, 1].map(|half| {
        let mut own: Vec<Operand> = [&explicit[half..=half], sources[half]].concat();
        own.iter_mut().filter_map(Operand::as_reg_mut).for_each(|reg| reg.tied = None);
        own.extend(implicit_operands(target, pair[half]));
        (pair[half], own)
    });
    match [0, 1].map(|half| sources[half].iter().any(|source| source.same_value(&explicit[1 - half]))) {
        [true, true] => Err("each half of this V_DUAL reads what the other writes, which mirfold cannot hold".into()),
        [false, true] => Ok([y, x]),
        _ => Ok([x, y]),
    }
}
