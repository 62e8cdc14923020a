//! Makes one multiply-add of the low and the high half of a product.

use hashbrown::HashMap;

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

/// The latest instruction for each product, by its operation. One that has changed since still gives that value.
#[derive(Default)]
pub(super) struct Products(HashMap<(Site, u8, [Factor; 2]), Inst>);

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
        self.0.insert((site, op as u8, [a, b]), root.inst);
        let others = if op == Op::Mul { &[Op::MulHiU, Op::MulHiI][..] } else { &[Op::Mul] };
        let keys = others.iter().flat_map(|&other| [(other, [a, b]), (other, [b, a])]);
        let (other, partner) = keys
            .filter_map(|(other, factors)| Some((other, *self.0.get(&(site, other as u8, factors))?)))
            .find(|&(other, partner)| product_of(editor, partner) == Some(other))?;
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
        merged.or_else(|| {
            editor.truncate_vregs(vregs);
            None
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
