//! Works out an opcode's formula on what is known of its sources.

use super::identities::{self, Gives};
use super::known::{self, Known, ones};
use super::map::Lanes;
use crate::target::{Meaning, Node, Op};

#[derive(Clone, Copy, Debug)]
pub(super) struct Term {
    /// With the operands of an operation already reduced.
    pub node: Node,
    pub known: Known,
    pub lanes: Lanes,
}

/// What is known of a source.
#[derive(Clone, Copy, Debug)]
pub(super) struct Input {
    pub known: Known,
    pub lanes: Lanes,
    /// Sources with one name are one value.
    pub name: u8,
}

pub(super) struct Terms {
    terms: [Term; Meaning::MAX_NODES],
    /// For each node, the earliest one with its value.
    reduced: [u8; Meaning::MAX_NODES],
    /// The first operation that turned out to give one of its operands, or a constant.
    first_simpler: u8,
}

const UNKNOWN_FLAG: Term = Term { node: Node::Flag, known: Known::BIT, lanes: Lanes::Any };

impl Terms {
    pub const EMPTY: Self =
        Self { terms: [UNKNOWN_FLAG; Meaning::MAX_NODES], reduced: [0; Meaning::MAX_NODES], first_simpler: u8::MAX };

    #[inline(never)]
    pub fn work_out(&mut self, meaning: &Meaning, sources: &[Input; 3], flag: Option<bool>) {
        self.first_simpler = u8::MAX;
        let (mut named, bits) = ([u8::MAX; 4], meaning.bits);
        let cut = Known::unknown(bits);
        for (index, node) in meaning.nodes.iter().take(Meaning::MAX_NODES).enumerate() {
            let mut reduced = index as u8;
            let (known, lanes) = match *node {
                Node::Source(source) => {
                    let input = &sources[usize::from(source)];
                    let earliest = &mut named[usize::from(input.name % 4)];
                    reduced = reduced.min(*earliest);
                    *earliest = reduced;
                    (input.known.cut_to(cut), input.lanes)
                }
                Node::Flag => (flag.map_or(Known::BIT, |flag| Known::constant(flag.into())), Lanes::Any),
                Node::Number(number) => (Known::constant(number as u64).cut_to(cut), Lanes::Any),
                Node::Apply(op, operands) => {
                    self.apply(op, operands, bits, index);
                    continue;
                }
            };
            (self.terms[index], self.reduced[index]) = (Term { node: *node, known, lanes }, reduced);
        }
    }

    #[inline(always)]
    fn apply(&mut self, op: Op, [a, b, c]: [u8; 3], bits: u16, index: usize) {
        let names = [self.reduced[usize::from(a)], self.reduced[usize::from(b)], self.reduced[usize::from(c)]];
        let [a, b, c] = [
            &self.terms[usize::from(names[0])],
            &self.terms[usize::from(names[1])],
            &self.terms[usize::from(names[2])],
        ];
        let (values, lanes) = ([a.known, b.known, c.known], [a.lanes, b.lanes, c.lanes]);
        let mut term = Term { node: Node::Apply(op, names), known: known::apply(op, values, bits), lanes: Lanes::Any };
        let gives = match (op, lanes) {
            (Op::And, [Lanes::AllActive, Lanes::Active | Lanes::AllActive, _]) => Some(Gives::Operand(1)),
            (Op::And, [Lanes::Active, Lanes::AllActive, _]) => Some(Gives::Operand(0)),
            _ => identities::find(op, names, values, bits),
        };
        let is_active = |position: usize| lanes[position] != Lanes::Any || values[position].most() == 0;
        let stays_active = match op {
            Op::And => is_active(0) || is_active(1),
            Op::Or | Op::Xor => is_active(0) && is_active(1),
            Op::Select => is_active(1) && is_active(2),
            _ => false,
        };
        term.lanes = if stays_active { Lanes::Active } else { Lanes::Any };
        if let Some(Gives::Number(number)) = gives {
            term.known = Known::constant(number as u64 & ones(bits));
        }
        let is_constant = term.known.as_constant().is_some();
        if is_constant || gives.is_some() {
            self.first_simpler = self.first_simpler.min(index as u8);
        }
        self.terms[index] = term;
        self.reduced[index] = match gives {
            Some(Gives::Operand(position)) if !is_constant => names[position],
            _ => index as u8,
        };
    }

    /// Whether the formula that ends at a node has become simpler. A value's nodes come before its flag's.
    #[inline]
    pub fn is_simpler(&self, node: u8) -> bool {
        self.first_simpler <= node
    }

    /// What a node of the formula comes to.
    #[inline]
    pub fn get(&self, node: u8) -> &Term {
        &self.terms[usize::from(self.reduced[usize::from(node)])]
    }

    /// Whether another opcode's formula at `theirs` computes what this one does at `ours`.
    /// `sources` collects the node of ours that each of its sources has to be.
    pub fn matches(&self, ours: u8, other: &Meaning, theirs: u8, sources: &mut [Option<u8>; 3]) -> bool {
        let (name, term) = (self.reduced[usize::from(ours)], self.get(ours));
        let constant = term.known.as_constant();
        match (other.nodes[usize::from(theirs)], term.node) {
            (Node::Source(source), node) => {
                let is_leaf = constant.is_some() || matches!(node, Node::Source(_));
                is_leaf && *sources[usize::from(source)].get_or_insert(name) == name
            }
            (Node::Number(number), _) => constant == Some(number as u64 & ones(other.bits)),
            (Node::Apply(their_op, theirs), Node::Apply(our_op, ours)) => {
                their_op == our_op && (0..3).all(|index| self.matches(ours[index], other, theirs[index], sources))
            }
            _ => false,
        }
    }
}
