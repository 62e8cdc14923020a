//! A summary of an operation's operands, by which most rules can be turned down without matching them.

use std::ops::BitOr;

use serde::{Deserialize, Serialize};

use super::{Formula, Node, Op, Symbol, Term};

/// A pattern can match only an operation whose shape has all of the pattern's. It has a bit for each operation that an
/// operand is, or is the result of, and those below.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shape(u64);

impl Shape {
    pub const HAS_CONSTANT: Self = Self(1 << Op::ALL.len());
    const HAS_ZERO: Self = Self(2 << Op::ALL.len());
    const HAS_ONE: Self = Self(4 << Op::ALL.len());
    /// Two operands are one.
    const HAS_REPEAT: Self = Self(8 << Op::ALL.len());
    pub const HAS_EXEC: Self = Self(16 << Op::ALL.len());

    /// `of_operand` gives what one operand adds.
    pub fn new(op: Op, [a, b, c]: [Term; 3], of_operand: impl Fn(Term) -> Self) -> Self {
        let repeat = |is_repeat| if is_repeat { Self::HAS_REPEAT } else { Self::default() };
        match op.arity() {
            1 => of_operand(a),
            2 => of_operand(a) | of_operand(b) | repeat(a == b),
            _ => of_operand(a) | of_operand(b) | of_operand(c) | repeat(a == b || a == c || b == c),
        }
    }

    pub fn of_number(number: u64) -> Self {
        match number {
            0 => Self::HAS_CONSTANT | Self::HAS_ZERO,
            1 => Self::HAS_CONSTANT | Self::HAS_ONE,
            _ => Self::HAS_CONSTANT,
        }
    }

    pub fn of_op(op: Op) -> Self {
        Self(1 << op as u32)
    }

    /// `is_constant` says which of its variables the pattern takes only constants for.
    pub fn of_pattern(formula: &Formula, pattern: Term, is_constant: impl Fn(Term) -> bool) -> Self {
        let Node::Apply(op, operands) = formula[pattern] else { return Self::default() };
        Self::new(op, operands, |operand| match formula[operand] {
            Node::Number(number) => Self::of_number(number as u64),
            Node::Apply(op, _) => Self::of_op(op),
            Node::Symbol(Symbol::Exec) => Self::HAS_EXEC,
            _ if is_constant(operand) => Self::HAS_CONSTANT,
            _ => Self::default(),
        })
    }

    pub fn contains(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }
}

impl BitOr for Shape {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
