//! A summary of an operation's operands, by which most rules can be turned down without matching them.

use serde::{Deserialize, Serialize};

use super::{Formula, Node, Symbol, Term};

bitflags::bitflags! {
    /// A pattern can match only an operation whose shape has all of the pattern's.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
    pub(crate) struct Shape: u8 {
        const HAS_ZERO = 1;
        const HAS_ONE = 1 << 1;
        /// Two operands are one.
        const HAS_REPEAT = 1 << 2;
        /// An operand is an operation, or the result of one.
        const HAS_OPERATION = 1 << 3;
        /// An operand is exec.
        const HAS_EXEC = 1 << 4;
    }
}

impl Shape {
    /// `of_operand` gives what one operand adds.
    pub fn new(operands: &[Term], of_operand: impl Fn(Term) -> Self) -> Self {
        let repeat =
            |index: usize| if operands[..index].contains(&operands[index]) { Self::HAS_REPEAT } else { Self::empty() };
        (0..operands.len()).fold(Self::empty(), |shape, index| shape | of_operand(operands[index]) | repeat(index))
    }

    pub fn of_number(number: u64) -> Self {
        match number {
            0 => Self::HAS_ZERO,
            1 => Self::HAS_ONE,
            _ => Self::empty(),
        }
    }

    pub fn of_pattern(formula: &Formula, pattern: Term) -> Self {
        let Node::Apply(op, operands) = formula[pattern] else { return Self::empty() };
        Self::new(&operands[..op.arity()], |operand| match formula[operand] {
            Node::Number(number) => Self::of_number(number as u64),
            Node::Apply(..) => Self::HAS_OPERATION,
            Node::Symbol(Symbol::Exec) => Self::HAS_EXEC,
            _ => Self::empty(),
        })
    }
}
