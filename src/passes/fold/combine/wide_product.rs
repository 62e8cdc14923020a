//! Makes one multiply-add of the low and the high half of a product.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::multiply_add::{self, Extension, Pair};
use crate::analysis::Site;
use crate::edit::{Editor, Rule, Stage};
use crate::expr::{Op, Term};
use crate::mir::{Inst, Operand};
use crate::passes::fold::values::{Kind, Slice, Spelled, Terms, Values};
use crate::target::{OpcodeFlags, Role};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Factor {
    Number(u64),
    Register(Slice),
}

/// The instructions for each product, by their operation. One that has changed since still gives that value.
#[derive(Default)]
pub(super) struct Products(HashMap<(Site, u8, [Factor; 2]), SmallVec<[Inst; 2]>>);

impl Products {
    pub fn fold(
        &mut self,
        editor: &mut Editor,
        values: &Values,
        terms: &mut Terms,
        site: Site,
        root: &Spelled,
    ) -> Option<()> {
        let op = product_of(editor, root.inst)?;
        let [a, b] = [factor(terms, root.sources[0]?)?, factor(terms, root.sources[1]?)?];
        self.0.entry((site, op as u8, [a, b])).or_default().push(root.inst);
        let others = if op == Op::Mul { &[Op::MulHiU, Op::MulHiI][..] } else { &[Op::Mul] };
        let (other, partner) = self.partner(editor, site, others, [a, b])?;
        terms.has_match = true;
        if !values.precedes(editor, root.inst, partner) {
            // Only the sources of the earlier one are certain to be there for both.
            if values.precedes(editor, partner, root.inst) {
                editor.worklist.push(Stage::Combine, partner);
            }
            return None;
        }
        let (low, high, high_op) = if op == Op::Mul { (root.inst, partner, other) } else { (partner, root.inst, op) };
        let function = &*editor.function;
        let extension = if high_op == Op::MulHiU { Extension::Zero } else { Extension::Sign };
        let time = [low, high].map(|inst| i32::from(function.desc(inst).issue_cost)).into_iter().sum();
        let opcode = multiply_add::opcode(function.target(), extension, time)?;
        let source = |role| Some(function.operands(root.inst)[function.desc(root.inst).position(role)?]);
        let (sources, vregs) = ([source(Role::Src0)?, source(Role::Src1)?, Operand::Imm(0)], function.regs.len());
        let merged = Pair { low, high, first: root.inst }.merge(editor, Rule::WideProduct, opcode, sources, None);
        if merged.is_none() {
            editor.truncate_vregs(vregs);
        } else if let Some((_, next)) = self.partner(editor, site, others, [a, b]) {
            // The same product may be there once more.
            editor.worklist.push(Stage::Combine, next);
        }
        merged
    }

    /// The latest instruction that still has one of these operations on the factors.
    fn partner(&mut self, editor: &Editor, site: Site, ops: &[Op], [a, b]: [Factor; 2]) -> Option<(Op, Inst)> {
        ops.iter().flat_map(|&op| [(op, [a, b]), (op, [b, a])]).find_map(|(op, factors)| {
            let known = self.0.get_mut(&(site, op as u8, factors))?;
            while product_of(editor, *known.last()?) != Some(op) {
                known.pop();
            }
            Some((op, *known.last()?))
        })
    }
}

/// The operation of a vector instruction that is still there, and that does nothing but multiply two sources.
fn product_of(editor: &Editor, inst: Inst) -> Option<Op> {
    let desc = editor.function.block_of(inst).map(|_| editor.function.desc(inst))?;
    let is_plain = desc.is(OpcodeFlags::VECTOR) && desc.def_count() == 1 && desc.writes().is_empty();
    desc.op
        .filter(|op| is_plain && matches!(op, Op::Mul | Op::MulHiU | Op::MulHiI))
        .filter(|_| desc.meaning().is_some_and(|it| it.is_one_operation()))
}

fn factor(terms: &Terms, term: Term) -> Option<Factor> {
    match terms[term].kind {
        Kind::Value(slice, _) => slice.map(Factor::Register),
        _ => terms.as_constant(term).map(Factor::Number),
    }
}
