//! What a rewrite of the table is given.

use super::algebra::{Algebra, ExprBuilder, Expression, Terms};
use super::peephole::Memo;
use super::values::{Reader, Source, Values};
use crate::analysis::Site;
use crate::edit::Editor;
use crate::mir::{Inst, Operand};

pub(crate) struct Context<'c, 'f> {
    pub editor: &'c mut Editor<'f>,
    pub values: &'c mut Values<'f>,
    pub terms: &'c mut Terms,
    pub algebra: &'c mut Algebra,
    pub memo: &'c mut Memo,
    /// The instruction at hand. It is reachable, and its operands may be rewritten.
    pub inst: Inst,
    pub site: Site,
    /// In the stage `Combine`, its meaning in `terms`, if it has one and algebra may change it.
    pub expression: Option<Expression>,
}

impl Context<'_, '_> {
    /// Adds to the terms, and looks through definitions for more.
    pub fn builder(&mut self) -> ExprBuilder<'_> {
        ExprBuilder { terms: self.terms, editor: self.editor, values: self.values, site: self.site }
    }

    /// What the map says of a register that is read in the active lanes, where the instruction runs.
    pub fn source(&self, operand: &Operand) -> Option<Source> {
        self.values.map.source(self.editor.uses(), operand, Reader::per_lane(self.site))
    }

    /// The number that an operand is, or that its register holds in the active lanes.
    pub fn constant(&self, operand: &Operand) -> Option<u64> {
        match operand.as_imm() {
            Some(number) => Some(number as u64),
            None if self.values.map.may_fold(operand) => self.source(operand)?.constant(),
            None => None,
        }
    }
}
