//! One instruction's value as an expression over its sources, each term with what is known of it.

use std::ops::Index;

use crate::expr::{BitVectors, Op, Shape, Term, TermSet, Width, demanded_bits};
use crate::mir::modifiers::{ABS, NEG};
use crate::mir::{Inst, InstFlags, Operand, VReg};
use crate::passes::fold::values::{Facts, Holds, Lanes, Results, Slice};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TermKind {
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
    /// Nothing has asked for its expression yet. `depth` counts the definitions from the instruction at hand to it.
    Pending {
        vreg: VReg,
        op: Op,
        depth: u8,
    },
    Built(VReg, Expression),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct TermData {
    pub kind: TermKind,
    pub facts: Facts,
    /// An operand that has the value, and that may be read at the instruction at hand.
    pub operand: Option<Operand>,
    pub(super) definition: Definition,
    /// For the expression of a definition, the `Value` that it defines.
    pub(super) held_by: Option<Term>,
}

/// The terms for the results and the sources of one instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Expression {
    pub inst: Inst,
    pub value: Option<Term>,
    /// Left out where nothing reads it. For a branch, whether it is taken.
    pub flag: Option<Term>,
    pub sources: [Option<Term>; 3],
}

/// No two terms are equal, so two values are known to be the same just where they are one term.
pub(crate) struct Terms {
    pub(super) nodes: Vec<TermData>,
    pub width: Width,
    /// The fast-math flags that all instructions in it have.
    pub flags: InstFlags,
}

impl Default for Terms {
    fn default() -> Self {
        Self { nodes: Vec::new(), width: Width::new(32), flags: InstFlags::all() }
    }
}

impl Index<Term> for Terms {
    type Output = TermData;

    fn index(&self, term: Term) -> &TermData {
        &self.nodes[term.index()]
    }
}

impl Terms {
    pub(super) fn clear(&mut self, bits: u16) {
        self.nodes.clear();
        self.width = Width::new(bits);
        self.flags = InstFlags::all();
    }

    pub fn as_constant(&self, term: Term) -> Option<u64> {
        self[term].facts.known.as_constant()
    }

    pub fn operation(&self, term: Term) -> Option<(Op, [Term; 3])> {
        match self[term].kind {
            TermKind::Apply(op, operands) => Some((op, operands)),
            _ => None,
        }
    }

    /// The register that a `Value` comes from and the outermost operation of its definition, if that has a formula.
    pub fn defining_op(&self, term: Term) -> Option<(VReg, Op)> {
        match self[term].definition {
            Definition::Opaque => None,
            Definition::Pending { vreg, op, .. } => Some((vreg, op)),
            Definition::Built(vreg, expression) => Some((vreg, self.operation(expression.value?)?.0)),
        }
    }

    /// The definition of a `Value`, if the matcher has looked through it.
    pub fn definition(&self, term: Term) -> Option<&Expression> {
        match &self[term].definition {
            Definition::Built(_, expression) => Some(expression),
            _ => None,
        }
    }

    pub fn shape(&self, op: Op, operands: [Term; 3]) -> Shape {
        Shape::new(op, operands, |operand| {
            let TermData { kind, facts, .. } = &self[operand];
            let shape = match *kind {
                TermKind::Constant => Shape::of_number(facts.known.min),
                TermKind::Apply(op, _) => Shape::of_op(op),
                _ => self.defining_op(operand).map_or(Shape::default(), |(_, op)| Shape::of_op(op)),
            };
            if facts.lanes == Lanes::EXEC { shape | Shape::HAS_EXEC } else { shape }
        })
    }

    /// An operation whose result is known gives a constant.
    pub fn apply(&mut self, op: Op, operands: [Term; 3]) -> Option<Term> {
        let facts = Facts::apply(self.width, op, operands.map(|operand| &self[operand].facts));
        let term = self.add(TermKind::Apply(op, operands), facts, None)?;
        Some(self[term].held_by.unwrap_or(term))
    }

    pub fn constant(&mut self, value: u64) -> Option<Term> {
        self.add(TermKind::Constant, Facts::constant(self.width, value), None)
    }

    /// Finds the term or adds it. `None` if there is no room.
    #[inline(always)]
    pub(super) fn add(&mut self, kind: TermKind, facts: Facts, operand: Option<Operand>) -> Option<Term> {
        let kind = if facts.known.as_constant().is_some() { TermKind::Constant } else { kind };
        let is_same = |other: &TermData| match kind {
            TermKind::Apply(op, [a, b, c]) if op.commutes() && other.kind != kind => {
                other.kind == TermKind::Apply(op, [b, a, if op.arity() == 2 { a } else { c }])
            }
            _ if other.kind != kind => false,
            TermKind::Constant => other.facts.known == facts.known,
            TermKind::Value(None, _) | TermKind::Undefined | TermKind::Flag => other.operand == operand,
            TermKind::Value(Some(_), _) | TermKind::Apply(..) => true,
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
        for root in roots {
            demanded[root.index()] = self.width.all_ones();
        }
        for term in within.rev() {
            let Some((op, operands)) = self.operation(term) else { continue };
            let known = operands.map(|operand| self[operand].facts.known);
            let masks = demanded_bits::transfer(&self.width, op, demanded[term.index()], known);
            for index in 0..op.arity() {
                demanded[operands[index].index()] |= masks[index];
            }
        }
    }

    /// What the map is to record of the instruction.
    pub fn results_of(&self, expression: Option<Expression>) -> Results {
        let Some(Expression { value, flag, .. }) = expression else { return Results::default() };
        Results {
            value: value.map(|value| (self[value].facts, self.as_modifiers(value).unwrap_or(Holds::Own))),
            flag: flag.and_then(|flag| self.as_constant(flag)).map(|bit| bit != 0),
        }
    }

    /// Another register with its sign changed, if that is what the value is.
    fn as_modifiers(&self, value: Term) -> Option<Holds> {
        let (op, [left, right, _]) = self.operation(value).filter(|_| self.width.bits() == 32)?;
        let (value, mask) = match self.as_constant(right) {
            Some(mask) => (left, mask),
            None => (right, self.as_constant(left)?),
        };
        let sign = self.width.sign_bit();
        let modifiers = match op {
            Op::Xor if mask == sign => NEG,
            Op::Or if mask == sign => NEG | ABS,
            Op::And if mask == sign - 1 => ABS,
            _ => return None,
        };
        let TermData { kind: TermKind::Value(_, 32), operand: Some(operand), .. } = self[value] else { return None };
        let (vreg, read) = operand.as_virtual()?;
        Some(Holds::WithModifiers(Slice::new(vreg, read.sub.offset()), modifiers as u8))
    }
}
