//! Expressions that share their common parts.

use std::ops::Index;

use serde::{Deserialize, Serialize};

use super::{Op, Subject, Term};

/// A value that the surroundings of an instruction give.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Symbol {
    /// The condition register for a scalar instruction, a lane's bit of the mask for a vector one.
    Flag,
    /// The mask of active lanes.
    Exec,
    /// 16, 32 or 64.
    Width,
    /// The bits of a rule's result that anything reads.
    Demanded,
    Ieee,
    Dx10Clamp,
    /// Denormal inputs of the formula's float type are kept.
    InputDenormals,
    OutputDenormals,
    NoNans,
    NoInfinities,
    NoSignedZeros,
    Contract,
}

impl Symbol {
    /// In the order of the variants.
    pub const NAMES: [(&str, Self); 12] = [
        ("flag", Self::Flag),
        ("exec", Self::Exec),
        ("width", Self::Width),
        ("demanded", Self::Demanded),
        ("ieee", Self::Ieee),
        ("dx10_clamp", Self::Dx10Clamp),
        ("input_denormals", Self::InputDenormals),
        ("output_denormals", Self::OutputDenormals),
        ("nnan", Self::NoNans),
        ("ninf", Self::NoInfinities),
        ("nsz", Self::NoSignedZeros),
        ("contract", Self::Contract),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    /// Whether it is 0 or 1.
    pub fn is_condition(self) -> bool {
        !matches!(self, Self::Exec | Self::Width | Self::Demanded)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Node {
    /// `a` is 0. In a meaning these are the opcode's sources.
    Variable(u8),
    /// It is cut to the width.
    Number(i64),
    /// The bits of an f64, which is converted to the width.
    Float(u64),
    Symbol(Symbol),
    /// An operation with fewer than three operands repeats its last.
    Apply(Op, [Term; 3]),
}

/// Each node comes after its operands, and no two are equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Formula(Vec<Node>);

impl Formula {
    /// `a` to `h`.
    pub const VARIABLES: usize = 8;

    pub fn nodes(&self) -> &[Node] {
        &self.0
    }

    pub fn has(&self, symbol: Symbol) -> bool {
        self.0.contains(&Node::Symbol(symbol))
    }

    /// The node's outermost operation, if it is one.
    pub fn op(&self, term: Term) -> Option<Op> {
        if let Node::Apply(op, _) = self[term] { Some(op) } else { None }
    }

    /// `None` if it is full.
    pub fn add(&mut self, node: Node) -> Option<Term> {
        let term = Term::new(self.0.iter().position(|&known| known == node).unwrap_or(self.0.len()))?;
        if term.index() == self.0.len() {
            self.0.push(node);
        }
        Some(term)
    }
}

impl Index<Term> for Formula {
    type Output = Node;

    fn index(&self, term: Term) -> &Node {
        &self.0[term.index()]
    }
}

/// Rules can rewrite a formula as they do an instruction's terms. Its variables are then values that they know
/// nothing of.
impl Subject for Formula {
    fn operation(&self, term: Term) -> Option<(Op, [Term; 3])> {
        if let Node::Apply(op, operands) = self[term] { Some((op, operands)) } else { None }
    }

    fn is_atom(&self, term: Term, atom: Node) -> bool {
        self[term] == atom
    }

    fn term(&mut self, node: Node) -> Option<Term> {
        self.add(node)
    }
}
