//! The walk along moves, copies and tuples, for code that has no map of sources.

use crate::legality::canonical;
use crate::mir::{Function, Inst, InstFlags, Operand, RegFlags, RegOperand, Uses, VReg};
use crate::target::{Opcode, Role, WORD};

/// How many definitions are followed in search of a constant.
const MAX_STEPS: usize = 8;

/// The source of a copy or a move that has no modifiers, and nothing implicit but a read of exec.
pub(crate) fn moved_source(function: &Function, inst: Inst) -> Option<Operand> {
    let (data, desc, operands) = function.contents(inst);
    let position = match function.opcode(inst) {
        Opcode::COPY => 1,
        _ if desc.is_move => desc.position(Role::Src0)?,
        _ => return None,
    };
    let exec = function.target().roles().exec;
    let is_idle = |operand: &Operand| match operand {
        Operand::Reg(reg) => !reg.is_def() && reg.physical().zip(exec).is_some_and(|(reg, exec)| reg.overlaps(exec)),
        _ => operand.is_zero(),
    };
    let is_plain = (1..operands.len()).all(|other| other == position || is_idle(&operands[other]));
    if !is_plain || data.flags.intersects(InstFlags::BUNDLED) {
        return None;
    }
    Some(operands[position])
}

/// The positions of the values that a copy, a tuple or a PHI passes on; none for other instructions.
pub(crate) fn source_positions(function: &Function, inst: Inst) -> impl Iterator<Item = usize> + use<> {
    let end = match function.opcode(inst) {
        Opcode::COPY => 2,
        Opcode::PHI | Opcode::REG_SEQUENCE => {
            function.operands(inst).iter().take_while(|operand| !operand.is_implicit()).count()
        }
        _ => 0,
    };
    (1..end).step_by(2)
}

pub(crate) fn is_transfer(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::COPY | Opcode::PHI | Opcode::REG_SEQUENCE)
}

/// The number that a source of up to 64 bits holds.
pub(crate) fn constant(function: &Function, uses: &Uses, source: &RegOperand) -> Option<i64> {
    let word = |index| constant_word(function, uses, source, index).map(u64::from);
    match function.bits(source) {
        32 => Some(canonical(word(0)?, WORD)),
        64 => Some((word(0)? | word(1)? << WORD) as i64),
        _ => None,
    }
}

/// The number that one word of a source holds.
pub(crate) fn constant_word(function: &Function, uses: &Uses, source: &RegOperand, index: u16) -> Option<u32> {
    let mut source = *source;
    let mut offset = index * WORD;
    for _ in 0..MAX_STEPS {
        if source.is(RegFlags::UNDEF) || offset + WORD > function.bits(&source) {
            return None;
        }
        offset += source.sub.offset();
        let def = uses.def(source.vreg()?)?;
        let input = match moved_source(function, def) {
            Some(input) => input,
            None if function.opcode(def) == Opcode::REG_SEQUENCE => {
                let (input, start) = function.operands(def)[1..].chunks_exact(2).find_map(|pair| {
                    let Operand::SubRegIndex(sub) = pair[1] else { return None };
                    let covers = sub.offset() <= offset && offset + WORD <= sub.offset() + sub.bits(0);
                    covers.then_some((pair[0], sub.offset()))
                })?;
                offset -= start;
                input
            }
            None => return None,
        };
        match input {
            Operand::Imm(value) => return Some((value >> offset.min(63)) as u32),
            _ => source = *input.as_reg()?,
        }
    }
    None
}

/// Whether a pass may give the register another class or another definition.
pub(crate) fn is_ordinary(function: &Function, vreg: VReg) -> bool {
    let info = &function.regs[vreg];
    info.class().is_some() && !info.has_flags()
}
