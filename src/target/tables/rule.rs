//! Rules of algebra, and lists that are indexed by operation.

use serde::{Deserialize, Serialize};

use crate::expr::{Formula, Op, Shape, Symbol, Term};

/// Says that `from` equals `to` wherever `when` holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RewriteRule {
    pub name: String,
    /// The file and the line.
    pub place: String,
    /// It also applies within an expression where that saves nothing.
    pub may_break_even: bool,
    /// `--explain` says nothing where it matches and its condition fails.
    pub is_quiet: bool,
    pub formula: Formula,
    pub from: Term,
    /// That of `from`.
    pub shape: Shape,
    pub to: Term,
    pub when: Option<Term>,
    /// The operands of the outermost `and`s of `when`, each as the terms to evaluate in order.
    pub conjuncts: Vec<Vec<Term>>,
    /// The modes and fast-math flags without which `when` cannot hold.
    pub required: Vec<Symbol>,
    /// The sum of the widths at which it applies.
    pub widths: u16,
    /// `to` may differ from `from` in bits that nothing reads.
    pub uses_demanded_bits: bool,
}

impl RewriteRule {
    pub const WIDTHS: [u16; 3] = [16, 32, 64];

    pub fn applies_at(&self, bits: u16) -> bool {
        self.widths & bits != 0
    }
}

/// A list for each operation, so that an instruction looks only at what can match it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ByOp<T>(Vec<Vec<T>>);

impl<T> Default for ByOp<T> {
    fn default() -> Self {
        Self(Op::ALL.iter().map(|_| Vec::new()).collect())
    }
}

impl<T> ByOp<T> {
    pub fn get(&self, op: Op) -> &[T] {
        &self.0[op as usize]
    }

    pub fn get_mut(&mut self, op: Op) -> &mut Vec<T> {
        &mut self.0[op as usize]
    }
}
