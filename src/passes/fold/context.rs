//! What a rewrite of the table is given.

use super::algebra::{Algebra, ExprBuilder, Expression, Terms};
use super::peephole::Memo;
use super::values::{Bounds, Reader, Source, Values};
use crate::analysis::Site;
use crate::edit::Editor;
use crate::expr::Op;
use crate::mir::{Inst, Operand, RegFlags, has_blank_fields};
use crate::target::Role;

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

    /// Of a 32-bit operand.
    pub fn bounds(&self, operand: &Operand) -> Bounds {
        self.source(operand).map_or(Bounds::FULL, |source| source.certain_bounds().refine(source.certain()).1)
    }

    /// Whether an instruction runs in the same block and lanes as the one at hand, and algebra may change it.
    pub fn runs_here(&self, inst: Inst) -> bool {
        self.values.site(self.editor, inst) == Some(self.site) && self.values.analyses.may_recompute(inst)
    }

    /// The definition of a register that the operand reads whole, if it `runs_here`.
    pub fn producer(&self, operand: &Operand) -> Option<Inst> {
        let (vreg, _) = operand.as_virtual().filter(|(_, read)| read.sub.is_whole() && !read.is(RegFlags::UNDEF))?;
        self.editor.uses().def(vreg).filter(|&def| self.runs_here(def))
    }

    /// The same, if the operand is the register's only use.
    pub fn local_producer(&self, operand: &Operand) -> Option<Inst> {
        if self.editor.has_only_uses(operand.vreg()?, 1) { self.producer(operand) } else { None }
    }

    /// A source of an instruction that `runs_here`, as any other there may read it: a number or a virtual register.
    pub fn operand(&self, inst: Inst, role: Role) -> Option<Operand> {
        let (_, desc, operands) = self.editor.function().contents(inst);
        let operand = &operands[desc.position(role)?];
        match operand.as_virtual() {
            Some((vreg, read)) => (!read.is(RegFlags::UNDEF)).then(|| Operand::read(vreg, read.sub)),
            None => operand.as_imm().map(Operand::Imm),
        }
    }

    /// 0 if the opcode lacks it.
    pub fn field(&self, inst: Inst, role: Role) -> i64 {
        let (_, desc, operands) = self.editor.function().contents(inst);
        desc.position(role).and_then(|position| operands[position].as_imm()).unwrap_or(0)
    }

    /// Those of an instruction that does one operation on two sources, in the operation's order.
    pub fn operands_of_operation(&self, inst: Inst) -> Option<[Operand; 2]> {
        let (_, desc, operands) = self.editor.function().contents(inst);
        let [first, second, _] = desc.meaning()?.order_of_sources()?;
        if desc.op?.arity() != 2 || !has_blank_fields(desc, operands) {
            return None;
        }
        Some([self.operand(inst, Role::SOURCES[first])?, self.operand(inst, Role::SOURCES[second])?])
    }

    /// For a vector select of two constant words, its mask, and its values where that is clear and set.
    pub fn select_of_constants(&self, inst: Inst) -> Option<(Operand, [u32; 2])> {
        let (_, desc, operands) = self.editor.function().contents(inst);
        if desc.op != Some(Op::Select) || !desc.is_on_vector_words() || !has_blank_fields(desc, operands) {
            return None;
        }
        let arm = |role| self.constant(&self.operand(inst, role)?).map(|number| number as u32);
        let mask = self.operand(inst, Role::Src2).filter(|mask| mask.vreg().is_some())?;
        Some((mask, [arm(Role::Src0)?, arm(Role::Src1)?]))
    }

    /// Whether a float instruction here rounds to nearest, cannot trap, and may be computed in another way.
    pub fn has_plain_floats(&self, inst: Inst) -> bool {
        let analyses = self.values.analyses;
        analyses.knows_float_mode(self.site.block)
            && analyses.may_recompute(inst)
            && !self.editor.function().may_trap(inst)
    }
}
