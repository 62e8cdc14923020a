//! All that is known of one value: its bits, its range, and for a lane mask how it relates to exec.

use super::Bounds;
use crate::expr::known_bits::{KnownBits, transfer};
use crate::expr::{BitVectors, Formula, Node, Op, Term, Width, evaluate, number};
use crate::target::WORD;

/// The known bits of a wave of two lanes, of which the first is inactive and the second active. Each stands for all
/// lanes of its kind, so logic on masks needs no transfer functions of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Lanes(KnownBits<u8>);

impl Lanes {
    pub const UNKNOWN: Self = Self(KnownBits { min: 0b00, max: 0b11 });
    /// No inactive lane is set.
    pub const IN_EXEC: Self = Self(KnownBits { min: 0b00, max: 0b10 });
    pub const EXEC: Self = Self(KnownBits { min: 0b10, max: 0b10 });
    const NONE: Self = Self(KnownBits { min: 0b00, max: 0b00 });
    const ALL: Self = Self(KnownBits { min: 0b11, max: 0b11 });

    /// The bit that every active lane has.
    pub fn active_bit(self) -> Option<bool> {
        ((self.0.min ^ self.0.max) & 0b10 == 0).then_some(self.0.min & 0b10 != 0)
    }

    pub fn meet(self, other: Self) -> Self {
        Self(KnownBits { min: self.0.min | other.0.min, max: self.0.max & other.0.max })
    }

    fn apply(op: Op, operands: [Self; 3]) -> Self {
        match op {
            _ if operands == [Self::UNKNOWN; 3] => Self::UNKNOWN,
            Op::Not | Op::And | Op::Or | Op::Xor => {
                let widen = |lanes: Self| KnownBits { min: lanes.0.min.into(), max: lanes.0.max.into() };
                let known = transfer(&Width::new(2), op, operands.map(widen));
                Self(KnownBits { min: known.min as u8, max: known.max as u8 })
            }
            Op::Select => Self(operands[1].0.join(operands[2].0)),
            _ => Self::UNKNOWN,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Facts {
    pub known: KnownBits,
    pub bounds: Bounds,
    pub lanes: Lanes,
}

impl Facts {
    /// What follows from known bits alone.
    pub fn new(width: Width, known: KnownBits) -> Self {
        let lanes = match known {
            _ if known.max == 0 => Lanes::NONE,
            _ if known.min == width.all_ones() => Lanes::ALL,
            _ => Lanes::UNKNOWN,
        };
        let bounds = if width.bits() == WORD { Bounds::FULL.refine(known).1 } else { Bounds::FULL };
        Self { known, bounds, lanes }
    }

    /// For a value of 32 bits.
    #[inline(always)]
    pub fn with_bounds(self, bounds: Bounds) -> Self {
        if bounds.meet(self.bounds) == self.bounds {
            return self;
        }
        let (known, bounds) = bounds.meet(self.bounds).refine(self.known);
        Self { bounds, ..Self::new(Width::new(WORD), known).with_lanes(self.lanes) }
    }

    pub fn unknown(bits: u16) -> Self {
        Self { known: KnownBits::unknown(bits), bounds: Bounds::FULL, lanes: Lanes::UNKNOWN }
    }

    pub fn constant(width: Width, value: u64) -> Self {
        Self::new(width, KnownBits::constant(width.number(value)))
    }

    pub fn with_lanes(self, lanes: Lanes) -> Self {
        Self { lanes: self.lanes.meet(lanes), ..self }
    }

    /// The flag that an instruction reads from this mask. A lane sees its own bit, and a scalar instruction sees whether
    /// any is set.
    pub fn as_flag(self, is_per_lane: bool) -> Option<bool> {
        match self.known {
            _ if is_per_lane => self.lanes.active_bit(),
            known if known.min != 0 => Some(true),
            known if known.max == 0 => Some(false),
            _ => None,
        }
    }

    /// What is known of the last of some terms of a formula, which are it and all within it, in order. `leaf` gives that
    /// for variables and symbols. `scratch` is only kept for its memory.
    pub fn of_formula(
        width: Width,
        formula: &Formula,
        terms: impl Iterator<Item = Term>,
        leaf: impl Fn(Node) -> Option<Self>,
        scratch: &mut Vec<Self>,
    ) -> Option<Self> {
        if scratch.len() < formula.nodes().len() {
            scratch.resize(formula.nodes().len(), Self::unknown(0));
        }
        let mut last = None;
        for term in terms {
            scratch[term.index()] = match formula[term] {
                Node::Apply(op, operands) => Self::apply(width, op, operands.map(|operand| &scratch[operand.index()])),
                node => number(width, node).map(|value| Self::constant(width, value)).or_else(|| leaf(node))?,
            };
            last = Some(term);
        }
        Some(scratch[last?.index()])
    }

    #[inline(always)]
    pub fn apply(width: Width, op: Op, [a, b, c]: [&Self; 3]) -> Self {
        let are_constant = (a.known.min ^ a.known.max) | (b.known.min ^ b.known.max) | (c.known.min ^ c.known.max) == 0;
        let constant = match op {
            Op::InExec => (a.lanes.meet(Lanes::IN_EXEC) == a.lanes).then_some(1),
            Op::IsConstant => are_constant.then_some(1),
            _ if are_constant => evaluate(&width, op, [a.known.min, b.known.min, c.known.min]),
            _ => None,
        };
        if let Some(value) = constant {
            return Self::constant(width, value);
        }
        let facts = Self::new(width, transfer(&width, op, [a.known, b.known, c.known]))
            .with_lanes(Lanes::apply(op, [a.lanes, b.lanes, c.lanes]));
        if width.bits() != WORD {
            return facts;
        }
        facts.with_bounds(Bounds::apply(op, [a.bounds, b.bounds, c.bounds]))
    }
}
