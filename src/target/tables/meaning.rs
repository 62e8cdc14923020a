//! What an opcode computes, as far as the folder knows it.

use serde::{Deserialize, Serialize};

use super::Element;
use crate::expr::{Formula, Node, Op, Term, Type};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Meaning {
    /// Of the first result, or without one of the widest source.
    pub bits: u16,
    /// The nodes of the value come first.
    pub formula: Formula,
    /// What the first result gets.
    pub value: Option<Term>,
    /// What goes to the condition register, or to each active lane's bit of the mask.
    pub flag: Option<Term>,
    /// Whether a branch is taken.
    pub taken: Option<Term>,
    /// The result is one lane of the first source.
    pub lane_read: bool,
    /// The type of a float result, on which clamp and the output modifier act.
    pub float: Option<Element>,
    /// The signed bounds of each word of the result.
    pub range: Option<[i32; 2]>,
    /// The bounds of what each word of the result has more than that of the third source.
    pub adds: Option<[i32; 2]>,
    pub primitive: Option<Primitive>,
}

/// An operation that no formula can express, and that a rewrite knows by name. `docs/reference/expressions.md` says
/// what each computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Primitive {
    CountLowLanes,
    CountHighLanes,
    PermuteLanes,
    DppMove,
    PermuteAcrossRows,
    Swizzle,
    ShiftHalvesRight,
    SaturatingSub,
    SignedToFloat,
    UnsignedToFloat,
    ShortToHalf,
    FloatToHalf,
    HalfToFloat,
    MixedFma,
    Exp2,
    Ldexp,
    FloatLess,
    FloatGreater,
    PackedFloatAdd,
    LoopBreak,
    LoopEnd,
    Rejoin,
}

impl Meaning {
    pub fn is_move(&self) -> bool {
        self.value.is_some() && self.formula.nodes() == [Node::Variable(0)]
    }

    pub fn is_jump(&self) -> bool {
        self.taken.is_some() && self.formula.nodes() == [Node::Number(1)]
    }

    /// Whether it has a formula, and that computes on integers.
    pub fn is_integer(&self) -> bool {
        !self.formula.nodes().is_empty() && self.op().is_none_or(|op| op.result_type() != Type::Float)
    }

    /// Whether its formula gives every bit of the result. That of a packed float, or of half a register, does not.
    pub fn is_whole(&self) -> bool {
        let fills = |element: Element| element.bits() == self.bits && !element.is_packed() && element != Element::Bf16;
        self.is_integer() || (self.value.is_some() && self.float.is_some_and(fills))
    }

    /// Whether its value is one operation on its first two sources.
    pub fn is_one_operation(&self) -> bool {
        let sources = matches!(self.formula.nodes(), [Node::Variable(0), Node::Variable(1), ..]);
        sources && self.value.is_some_and(|value| value.index() == 2)
    }

    /// If its result is one operation on its sources, the source that each operand is. The last may repeat.
    pub fn order_of_sources(&self) -> Option<[usize; 3]> {
        let Node::Apply(_, operands) = self.formula[self.result()?] else { return None };
        let [a, b, c] = operands.map(|operand| match self.formula[operand] {
            Node::Variable(index) => Some(usize::from(index)),
            _ => None,
        });
        Some([a?, b?, c?])
    }

    /// Whether both give their first result by one formula.
    pub fn has_value_of(&self, other: &Self) -> bool {
        let is_same = |value: Term| self.formula.nodes()[..=value.index()] == other.formula.nodes()[..=value.index()];
        (self.bits, self.value) == (other.bits, other.value) && self.value.is_some_and(is_same)
    }

    /// The value, or for a compare the flag.
    pub fn result(&self) -> Option<Term> {
        self.value.or(self.flag)
    }

    /// The outermost operation of that.
    pub fn op(&self) -> Option<Op> {
        self.formula.op(self.result()?)
    }
}
