//! Algebra, which is data. The tables give each opcode a meaning and list the rules, and this folder applies them:
//!
//! 1. `expr_builder` writes an instruction's meaning on its operands as `terms`, such as `add(shl(%1, 2), %2)`.
//! 2. `equivalents` applies the rules, and collects the expressions that are equal to it.
//! 3. `selection` finds the opcodes whose meanings cover one of those, and `gain` weighs them.
//! 4. `emission` makes legal instructions of a selection.
//!
//! `simplify` takes these steps for one instruction. Peepholes may use them too.

mod emission;
mod equivalents;
mod expr_builder;
mod gain;
mod halves;
mod selection;
mod simplify;
mod terms;
mod truth_table;

pub(super) use emission::{ConstantPlace, Request, new_result};
pub(super) use equivalents::Equivalents;
pub(super) use expr_builder::{ExprBuilder, LOOK_THROUGH};
pub(super) use halves::Half;
pub(super) use selection::{Selection, Selector};
pub(super) use simplify::{Algebra, RULES, simplify};
pub(super) use terms::{Expression, TermKind, Terms};
