//! States what the folder relies on as questions for an SMT solver: the rules, the twins and the transfer functions.

mod formulas;
mod rules;
mod script;
mod solver;
#[cfg(test)]
mod tests;
mod transfers;
mod twins;

pub use solver::{Solver, SolverError, Verdict};

use crate::expr::{demanded_bits, known_bits, range};
use crate::target::Target;

/// Something that has to hold at each of some widths.
pub struct Claim {
    /// `rule`, `twin`, `commutes`, `known-bits`, `ranges` or `demanded-bits`.
    pub kind: &'static str,
    pub name: String,
    /// Where a table states it, or what else has the same question.
    pub note: String,
    pub queries: Vec<Query>,
}

/// An SMT-LIB script that asks for a counterexample.
#[derive(PartialEq, Eq)]
pub struct Query {
    pub bits: u16,
    pub text: String,
}

/// Tables are the same for all CPUs of an architecture, so any one of them will do.
pub fn claims(target: &Target) -> Vec<Claim> {
    let mut claims: Vec<Claim> = target.rules().iter().map(rules::claim).collect();
    claims.extend(twins::claims(target));
    claims.extend(rules::commuting_operations());
    claims.extend(transfers::known_bits(|script, op, operands| known_bits::transfer(&script, op, operands)));
    claims.extend(transfers::ranges(|script, op, operands| range::transfer(&script, op, operands)));
    claims.push(transfers::refinement());
    claims.extend(transfers::demanded_bits(|script, op, demanded, operands| {
        demanded_bits::transfer(&script, op, demanded, operands)
    }));
    claims
}
