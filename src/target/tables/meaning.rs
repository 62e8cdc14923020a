//! What an opcode computes, as far as the folder knows it.

use serde::{Deserialize, Serialize};

use super::{Element, Opcode};

/// An integer operation at the width of its instruction. Comparisons give 0 or 1, and shift counts
/// wrap at the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Op {
    Not,
    Reverse,
    Popcount,
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    MulHiU,
    MulHiI,
    Shl,
    Lshr,
    Ashr,
    MinU,
    MaxU,
    MinI,
    MaxI,
    Eq,
    Ne,
    LtU,
    LtI,
    LeU,
    LeI,
    /// The low bits of the first operand, as many as the second says, zero-extended.
    Zext,
    Sext,
    /// The second operand where the first is not 0, else the third.
    Select,
    /// The low half of the first two operands joined and shifted right by the third.
    Funnel,
}

const OPS: [(&str, Op, usize); 28] = [
    ("not", Op::Not, 1),
    ("reverse", Op::Reverse, 1),
    ("popcount", Op::Popcount, 1),
    ("and", Op::And, 2),
    ("or", Op::Or, 2),
    ("xor", Op::Xor, 2),
    ("add", Op::Add, 2),
    ("sub", Op::Sub, 2),
    ("mul", Op::Mul, 2),
    ("mulhiu", Op::MulHiU, 2),
    ("mulhii", Op::MulHiI, 2),
    ("shl", Op::Shl, 2),
    ("lshr", Op::Lshr, 2),
    ("ashr", Op::Ashr, 2),
    ("minu", Op::MinU, 2),
    ("maxu", Op::MaxU, 2),
    ("mini", Op::MinI, 2),
    ("maxi", Op::MaxI, 2),
    ("eq", Op::Eq, 2),
    ("ne", Op::Ne, 2),
    ("ltu", Op::LtU, 2),
    ("lti", Op::LtI, 2),
    ("leu", Op::LeU, 2),
    ("lei", Op::LeI, 2),
    ("zext", Op::Zext, 2),
    ("sext", Op::Sext, 2),
    ("select", Op::Select, 3),
    ("funnel", Op::Funnel, 3),
];

impl Op {
    pub const COUNT: usize = OPS.len();

    pub fn commutes(self) -> bool {
        use Op::{Add, And, Eq, MaxI, MaxU, MinI, MinU, Mul, MulHiI, MulHiU, Ne, Or, Xor};
        matches!(self, And | Or | Xor | Add | Mul | MulHiU | MulHiI | MinU | MaxU | MinI | MaxI | Eq | Ne)
    }
}

/// An opcode that does two operations.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fusion {
    pub opcode: Opcode,
    pub outer: Op,
    pub inner: Op,
    /// Which operand of the outer operation the inner one is.
    pub side: u8,
    /// The sources that are the inner operation's operands, and the outer one's other operand.
    pub sources: [u8; 3],
}

/// A formula that is one operation on two sources, or a choice between them by the flag.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub op: Op,
    pub bits: u16,
    /// Whether the second source is the first operand.
    pub is_reversed: bool,
    /// It gives the value, and not the flag.
    pub is_value: bool,
}

/// A step of a formula. Operands are the positions of earlier nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Node {
    Source(u8),
    /// The condition register for a scalar instruction, a lane's bit of the mask for a vector one.
    Flag,
    Number(i64),
    /// An operation with fewer than three operands repeats its last.
    Apply(Op, [u8; 3]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FloatOp {
    Add,
    Mul,
    Max,
    Median,
}

/// A float result on which clamp and the output modifier act.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Float {
    pub result: Element,
    pub op: Option<FloatOp>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Meaning {
    pub bits: u16,
    pub nodes: Vec<Node>,
    /// The node that the first result gets.
    pub value: Option<u8>,
    /// The node that goes to the condition register, or to each active lane's bit of the mask.
    pub flag: Option<u8>,
    /// The node that says whether a branch is taken.
    pub taken: Option<u8>,
    /// The result is one lane of the first source.
    pub lane_read: bool,
    pub float: Option<Float>,
}

impl Meaning {
    pub const MAX_NODES: usize = 20;

    pub fn is_move(&self) -> bool {
        self.value == Some(0) && self.nodes == [Node::Source(0)]
    }

    pub fn is_jump(&self) -> bool {
        self.taken == Some(0) && self.nodes == [Node::Number(1)]
    }

    /// The operation and the numbers of its sources, if the node is one operation on two sources.
    #[inline]
    fn binary_at(&self, node: u8) -> Option<(Op, [u8; 2])> {
        let Node::Apply(op, [left, right, last]) = self.nodes[usize::from(node)] else { return None };
        (left != right && right == last).then_some((op, [self.source_at(left)?, self.source_at(right)?]))
    }

    #[inline]
    fn source_at(&self, node: u8) -> Option<u8> {
        if let Node::Source(source) = self.nodes[usize::from(node)] { Some(source) } else { None }
    }

    pub fn step(&self) -> Option<Step> {
        let last = self.value.xor(self.flag).filter(|_| self.bits >= 32 && self.taken.is_none())?;
        let (op, sources) = match self.nodes[usize::from(last)] {
            Node::Apply(Op::Select, [flag, first, second]) if self.nodes[usize::from(flag)] == Node::Flag => {
                (Op::Select, [self.source_at(first)?, self.source_at(second)?])
            }
            _ => self.binary_at(last).filter(|binary| !matches!(binary.0, Op::Select | Op::Funnel))?,
        };
        let step = Step { op, bits: self.bits, is_reversed: sources[0] == 1, is_value: self.value.is_some() };
        matches!(sources, [0, 1] | [1, 0]).then_some(step)
    }

    /// The value as one operation on the result of another and a third source, if it is that.
    pub fn fusion(&self, opcode: Opcode) -> Option<Fusion> {
        let Node::Apply(outer, operands @ [_, right, last]) = self.nodes[usize::from(self.value?)] else { return None };
        (0..2).filter(|_| right == last).find_map(|side: u8| {
            let (inner, [first, second]) = self.binary_at(operands[usize::from(side)])?;
            let third =
                self.source_at(operands[usize::from(1 - side)]).filter(|third| ![first, second].contains(third))?;
            Some(Fusion { opcode, outer, inner, side, sources: [first, second, third] })
        })
    }

    /// Adds a formula such as `or(and(a, b), c)` and returns its last node.
    pub fn add_formula(&mut self, formula: &str) -> Result<u8, String> {
        let mut rest = formula;
        let node = self.parse(&mut rest, 0)?;
        match rest.trim() {
            "" => Ok(node),
            extra => Err(format!("unexpected `{extra}`")),
        }
    }

    fn parse(&mut self, rest: &mut &str, depth: usize) -> Result<u8, String> {
        let too_long = || format!("more than {} steps", Self::MAX_NODES);
        if depth > Self::MAX_NODES {
            return Err(too_long());
        }
        let (word, after) = rest.split_at(rest.find(['(', ')', ',']).unwrap_or(rest.len()));
        *rest = after;
        let node = match word.trim() {
            "a" => Node::Source(0),
            "b" => Node::Source(1),
            "c" => Node::Source(2),
            "flag" => Node::Flag,
            "value" => return self.value.ok_or_else(|| "`value` is not defined here".to_owned()),
            word => match word.parse() {
                Ok(number) => Node::Number(number),
                Err(_) => self.parse_call(word, rest, depth)?,
            },
        };
        let position = self.nodes.iter().position(|&known| known == node).unwrap_or_else(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        });
        if position < Self::MAX_NODES { Ok(position as u8) } else { Err(too_long()) }
    }

    fn parse_call(&mut self, name: &str, rest: &mut &str, depth: usize) -> Result<Node, String> {
        let &(_, op, arity) =
            OPS.iter().find(|entry| entry.0 == name).ok_or_else(|| format!("unknown operation `{name}`"))?;
        let wrong_arity = || format!("`{name}` takes {arity} operands in parentheses");
        let mut operands = [0; 3];
        for index in 0..arity {
            *rest = rest.trim_start().strip_prefix(if index == 0 { '(' } else { ',' }).ok_or_else(wrong_arity)?;
            operands[index..].fill(self.parse(rest, depth + 1)?);
        }
        *rest = rest.trim_start().strip_prefix(')').ok_or_else(wrong_arity)?;
        Ok(Node::Apply(op, operands))
    }
}
