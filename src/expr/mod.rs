//! The expression language of meanings, rules and proofs. `docs/reference/expressions.md` describes it.
//!
//! The build script shares this module, so it imports nothing from the rest of the crate.

mod bit_vectors;
pub(crate) mod demanded_bits;
mod evaluate;
mod formula;
pub(crate) mod known_bits;
mod matching;
mod op;
mod parse;
pub(crate) mod range;
mod shape;
mod term;

pub(crate) use bit_vectors::{BitVectors, Width, ones};
pub(crate) use evaluate::{evaluate, evaluate_formula, float_bits, number};
pub(crate) use formula::{Formula, Node, Symbol};
pub(crate) use matching::{Bindings, Subject, instantiate, matches, substitute, subterms};
pub(crate) use op::{Op, OpSet, Type};
pub(crate) use parse::{Parser, Scope};
pub(crate) use shape::Shape;
pub(crate) use term::{Term, TermSet};
