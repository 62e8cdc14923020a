//! Runs an opcode by the formula in its table. That is for opcodes that only a user's table explains: the passes read
//! the same formula, so a comparison cannot show that it is wrong.

use super::{Lane, Name, float};
use crate::expr::{self, Node, Op, Symbol, Width};
use crate::interp::lanes::ones;
use crate::target::Meaning;

/// Whether the formula gives the whole result from what one lane holds.
pub(crate) fn can_run(meaning: &Meaning) -> bool {
    let is_known =
        |node: &Node| !matches!(node, Node::Symbol(symbol) if !matches!(symbol, Symbol::Flag | Symbol::Width));
    meaning.is_whole() && meaning.formula.nodes().iter().all(is_known)
}

pub(crate) fn run(meaning: &Meaning, lane: &mut Lane) -> u64 {
    let width = Width::new(meaning.bits);
    let mut values = Vec::new();
    for &node in meaning.formula.nodes() {
        let value = match node {
            Node::Variable(index) => [lane.a, lane.b, lane.c].get(usize::from(index)).copied(),
            Node::Symbol(Symbol::Flag) => Some(lane.flag.into()),
            Node::Apply(op, operands) => {
                let operands = operands.map(|operand| values[operand.index()]);
                expr::evaluate(&width, op, operands).or_else(|| on_floats(op, operands, lane))
            }
            atom => expr::number(width, atom),
        };
        values.push(value.unwrap_or(0) & ones(meaning.bits.into()));
    }
    lane.flag = meaning.flag.or(meaning.taken).is_some_and(|flag| values[flag.index()] != 0);
    meaning.value.map_or(0, |value| values[value.index()])
}

fn on_floats(op: Op, [a, b, c]: [u64; 3], lane: &Lane) -> Option<u64> {
    let opcode = match op {
        Op::FAdd => "V_ADD",
        Op::FSub => "V_SUB",
        Op::FMul => "V_MUL",
        Op::Fma => "V_FMA",
        Op::FMad => "V_MAD",
        Op::FMin => "V_MIN",
        Op::FMax => "V_MAX",
        Op::FMedian => "V_MED3",
        _ => return None,
    };
    float::kernel(&Name::parse(opcode)).map(|kernel| (kernel.run)(&mut Lane { a, b, c, ..*lane }))
}
