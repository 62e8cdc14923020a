//! Builds a 64-bit scalar constant with one instruction, where moves would take two.

use crate::edit::Draft;
use crate::expr::{Op, Width, evaluate_formula};
use crate::legality::{Encoded, Encoding, encode_constant};
use crate::mir::{Function, Inst, Operand, RegOperand};
use crate::passes::fold::values::Map;
use crate::target::{Banks, Desc, Element, Opcode, OpcodeFlags};

/// The outermost operations of a reversal of bits and of a field of ones.
const BUILDERS: [Op; 2] = [Op::Reverse, Op::Shl];

/// What a tuple or a move gives to a scalar pair, if that is a constant and may take two instructions.
pub(super) fn costly_constant(function: &Function, map: &Map, inst: Inst) -> Option<u64> {
    let (_, desc, operands) = function.contents(inst);
    let result = operands.first().filter(|_| desc.opcode == Opcode::REG_SEQUENCE || desc.is(OpcodeFlags::ANY_CONSTANT));
    let entry = map.get(result?.vreg()?).filter(|entry| (entry.bits, entry.banks) == (64, Banks::SCALAR))?;
    entry.facts.known.as_constant().filter(|&number| !desc.is_move || is_wide(function, number as i64))
}

pub(super) fn build(function: &Function, result: RegOperand, number: u64) -> Option<(Draft, Encoding)> {
    let target = function.target();
    if !is_wide(function, number as i64) {
        return Draft::constant_move(function, result, Operand::Imm(number as i64));
    }
    let guesses = [[number.reverse_bits(), 0], [number.count_ones().into(), number.trailing_zeros().into()]];
    let builders = BUILDERS
        .into_iter()
        .zip(guesses)
        .rev()
        .flat_map(|(op, sources)| target.selectable(op).iter().map(move |it| (target.desc(it.opcode), sources)));
    builders.filter(|&(desc, _)| is_builder(desc)).find_map(|(desc, sources)| {
        let meaning = desc.meaning()?;
        (evaluate_formula(Width::new(64), &meaning.formula, meaning.value?, &sources)? == number).then_some(())?;
        let draft =
            Draft::new(target, desc.opcode, &[Operand::Reg(result)], &sources.map(|it| Operand::Imm(it as i64)))?;
        draft.encoding(function).map(|encoding| (draft, encoding))
    })
}

/// Whether the instruction, which gives this number, does so better than a move would.
pub(in crate::passes::fold) fn is_cheapest_constant(function: &Function, inst: Inst, number: i64) -> bool {
    let (_, desc, operands) = function.contents(inst);
    is_builder(desc) && is_wide(function, number) && desc.source_positions().all(|at| operands[at].as_imm().is_some())
}

fn is_builder(desc: Desc) -> bool {
    desc.is(OpcodeFlags::SCALAR)
        && desc.writes().is_empty()
        && desc.op.is_some_and(|op| BUILDERS.contains(&op))
        && desc.meaning().is_some_and(|meaning| meaning.bits == 64)
}

fn is_wide(function: &Function, number: i64) -> bool {
    encode_constant(function.target().limits(), Element::I64, number) == Encoded::Wide
}
