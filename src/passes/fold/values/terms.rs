//! One instruction's value as an expression over its sources, each term with what is known of it.

use std::ops::Index;

use super::demanded_bits;
use super::facts::{Facts, Lanes};
use super::map::Slice;
use crate::expr::{BitVectors, Op, Shape, Term, TermSet, Width};
use crate::mir::{Inst, InstFlags, Operand, VReg};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::passes::fold) enum Kind {
    /// All its bits are known.
    Constant,
    /// So many bits of an operand, zero-extended. With the earliest register that holds them, if there is one.
    Value(Option<Slice>, u16),
    /// An undefined source. It may be copied but not computed with, since two reads of it may differ.
    Undefined,
    /// The condition register, or a lane's bit of a mask.
    Flag,
    Apply(Op, [Term; 3]),
}

/// The instruction that computes a `Value`.
#[derive(Clone, Copy, Debug)]
pub(super) enum Definition {
    Opaque,
    /// With its outermost operation, and how many definitions lie between it and the instruction at hand.
    Unspelled(VReg, Op, u8),
    Spelled(VReg, Spelled),
}

#[derive(Clone, Copy, Debug)]
pub(in crate::passes::fold) struct TermData {
    pub kind: Kind,
    pub facts: Facts,
    /// An operand that has the value, and that may be read at the instruction at hand.
    pub operand: Option<Operand>,
    pub(super) definition: Definition,
    /// For the formula of a definition, the `Value` that it defines.
    pub(super) held_by: Option<Term>,
}

/// The formulas of one instruction.
#[derive(Clone, Copy, Debug)]
pub(in crate::passes::fold) struct Spelled {
    pub inst: Inst,
    pub value: Option<Term>,
    /// Left out where nothing reads it. For a branch, whether it is taken.
    pub flag: Option<Term>,
    pub sources: [Option<Term>; 3],
}

/// No two terms are equal, so two values are known to be the same just where they are one term.
pub(in crate::passes::fold) struct Terms {
    pub(super) nodes: Vec<TermData>,
    pub width: Width,
    /// The fast-math flags that all instructions in it have.
    pub flags: InstFlags,
    /// A rewrite has matched, or has got as far as to ask for a definition.
    pub has_match: bool,
}

impl Default for Terms {
    fn default() -> Self {
        Self { nodes: Vec::new(), width: Width::new(32), flags: InstFlags::empty(), has_match: false }
    }
}

impl Index<Term> for Terms {
    type Output = TermData;

    fn index(&self, term: Term) -> &TermData {
        &self.nodes[term.index()]
    }
}

impl Terms {
    pub fn as_constant(&self, term: Term) -> Option<u64> {
        self[term].facts.known.as_constant()
    }

    pub fn operation(&self, term: Term) -> Option<(Op, [Term; 3])> {
        if let Kind::Apply(op, operands) = self[term].kind { Some((op, operands)) } else { None }
    }

    /// The register that a `Value` comes from and the outermost operation of its definition, if that can be spelled.
    pub fn defining_op(&self, term: Term) -> Option<(VReg, Op)> {
        match self[term].definition {
            Definition::Opaque => None,
            Definition::Unspelled(vreg, op, _) => Some((vreg, op)),
            Definition::Spelled(vreg, spelled) => Some((vreg, self.operation(spelled.value?)?.0)),
        }
    }

    /// The definition of a `Value`, if the matcher has looked through it.
    pub fn definition(&self, term: Term) -> Option<&Spelled> {
        if let Definition::Spelled(_, spelled) = &self[term].definition { Some(spelled) } else { None }
    }

    pub fn shape(&self, op: Op, operands: [Term; 3]) -> Shape {
        Shape::new(op, operands, |operand| {
            let TermData { kind, facts, .. } = &self[operand];
            let exec = if facts.lanes == Lanes::EXEC { Shape::HAS_EXEC } else { Shape::default() };
            exec | match *kind {
                Kind::Constant => Shape::of_number(facts.known.min),
                Kind::Apply(op, _) => Shape::of_op(op),
                _ => self.defining_op(operand).map_or(Shape::default(), |(_, op)| Shape::of_op(op)),
            }
        })
    }

    /// An operation whose result is known gives a constant.
    pub fn apply(&mut self, op: Op, operands: [Term; 3]) -> Option<Term> {
        let facts = Facts::apply(self.width, op, operands.map(|operand| self[operand].facts));
        let term = self.add(Kind::Apply(op, operands), facts, None)?;
        Some(self[term].held_by.unwrap_or(term))
    }

    pub fn constant(&mut self, value: u64) -> Option<Term> {
        self.add(Kind::Constant, Facts::constant(self.width, value), None)
    }

    /// Finds the term or adds it. `None` if there is no room.
    pub(super) fn add(&mut self, kind: Kind, facts: Facts, operand: Option<Operand>) -> Option<Term> {
        let kind = if facts.known.as_constant().is_some() { Kind::Constant } else { kind };
        let is_same = |other: &TermData| match kind {
            Kind::Apply(op, [a, b, c]) if op.commutes() && other.kind != kind => {
                other.kind == Kind::Apply(op, [b, a, if op.arity() == 2 { a } else { c }])
            }
            _ if other.kind != kind => false,
            Kind::Constant => other.facts.known == facts.known,
            Kind::Value(None, _) | Kind::Undefined | Kind::Flag => other.operand == operand,
            Kind::Value(Some(_), _) | Kind::Apply(..) => true,
        };
        if let Some(index) = self.nodes.iter().position(is_same) {
            return Term::new(index);
        }
        let term = Term::new(self.nodes.len())?;
        self.nodes.push(TermData { kind, facts, operand, definition: Definition::Opaque, held_by: None });
        Some(term)
    }

    /// Fills `demanded` with the bits of each term that the roots depend on. `within` are the roots' subterms.
    pub fn demanded_bits(&self, roots: impl Iterator<Item = Term>, within: TermSet, demanded: &mut Vec<u64>) {
        demanded.clear();
        demanded.resize(self.nodes.len(), 0);
        roots.for_each(|root| demanded[root.index()] = self.width.all_ones());
        for term in within.rev() {
            let Some((op, operands)) = self.operation(term) else { continue };
            let known = operands.map(|operand| self[operand].facts.known);
            let masks = demanded_bits::transfer(&self.width, op, demanded[term.index()], known);
            operands.iter().zip(masks).take(op.arity()).for_each(|(operand, mask)| demanded[operand.index()] |= mask);
        }
    }
}
