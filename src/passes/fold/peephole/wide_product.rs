//! Makes one multiply-add of the low and the high half of a product.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::Rewrite;
use super::multiply_add::{self, Extension, Pair};
use crate::analysis::Site;
use crate::edit::Rule;
use crate::expr::{Op, Term};
use crate::mir::{Function, Inst, Operand};
use crate::passes::fold::algebra::{TermKind, Terms};
use crate::passes::fold::values::Slice;
use crate::passes::fold::{Attempt, Context, Skip, Stage};
use crate::target::{Desc, OpcodeFlags, Role};

const WIDE_PRODUCT: Rule = Rule::Named("wide-product");

/// It waits until algebra is done, which may make either half cheaper alone. Whichever half has its turn later finds
/// the other in `Products`.
pub(super) const REWRITE: Rewrite = Rewrite {
    rules: &[WIDE_PRODUCT],
    stage: Stage::Price,
    applies_to: |desc| product_op(desc).is_some(),
    looks_through: 0,
    looks_at_users: false,
    run,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Factor {
    Number(u64),
    Register(Slice),
}

/// The instructions for each product, by their operation. One that has changed since still gives that value.
#[derive(Default)]
pub(super) struct Products(HashMap<(Site, Op, [Factor; 2]), SmallVec<[Inst; 2]>>);

impl Products {
    /// The latest instruction that still has the operation on the factors, in either order.
    fn find(&mut self, function: &Function, site: Site, op: Op, [a, b]: [Factor; 2]) -> Option<Inst> {
        for factors in [[a, b], [b, a]] {
            let Some(known) = self.0.get_mut(&(site, op, factors)) else { continue };
            while let Some(&inst) = known.last() {
                if function.block_of(inst).is_some() && product_op(function.desc(inst)) == Some(op) {
                    return Some(inst);
                }
                known.pop();
            }
        }
        None
    }
}

fn run(context: &mut Context) -> Attempt {
    let pair = find_pair(context).ok_or(Skip::NoMatch)?;
    let function = context.editor.function();
    let [low, high] = [pair.low, pair.high].map(|inst| function.desc(inst));
    let extension = if high.op == Some(Op::MulHiU) { Extension::Zero } else { Extension::Sign };
    let time = i32::from(low.issue_cost) + i32::from(high.issue_cost);
    let opcode = multiply_add::opcode(function.target(), extension, time).ok_or(Skip::NoMatch)?;
    // Only the sources of the earlier one are certain to be there for both.
    let (_, desc, operands) = function.contents(pair.first);
    let source = |role| desc.position(role).map(|position| operands[position]).ok_or(Skip::NoMatch);
    let sources = [source(Role::Src0)?, source(Role::Src1)?, Operand::Imm(0)];

    let mut edit = context.editor.transaction();
    pair.merge(&mut edit, opcode, sources).ok_or(Skip::NoMatch)?;
    Ok(edit.commit(&[WIDE_PRODUCT])?)
}

/// Also notes the instruction, for a partner that comes later.
fn find_pair(context: &mut Context) -> Option<Pair> {
    let Context { editor, values, terms, memo, .. } = context;
    let (inst, site) = (context.inst, context.site);
    let function = editor.function();
    let op = function.desc(inst).op?;
    let [first, second, _] = terms.build(editor, values, inst, site)?.sources;
    let factors = [factor(terms, first?)?, factor(terms, second?)?];
    memo.products.0.entry((site, op, factors)).or_default().push(inst);

    let other_ops: &[Op] = if op == Op::Mul { &[Op::MulHiU, Op::MulHiI] } else { &[Op::Mul] };
    let partner = other_ops.iter().find_map(|&other| memo.products.find(function, site, other, factors))?;
    let first = if values.precedes(editor, inst, partner) { inst } else { partner };
    Some(if op == Op::Mul {
        Pair { low: inst, high: partner, first }
    } else {
        Pair { low: partner, high: inst, first }
    })
}

/// The operation of a vector opcode that does nothing but multiply two words.
fn product_op(desc: Desc) -> Option<Op> {
    let meaning = desc.meaning()?;
    let is_plain = desc.is(OpcodeFlags::VECTOR)
        && desc.def_count() == 1
        && desc.writes().is_empty()
        && meaning.bits == 32
        && meaning.is_one_operation();
    desc.op.filter(|op| is_plain && matches!(op, Op::Mul | Op::MulHiU | Op::MulHiI))
}

fn factor(terms: &Terms, term: Term) -> Option<Factor> {
    match terms[term].kind {
        TermKind::Value(slice, _) => slice.map(Factor::Register),
        _ => terms.as_constant(term).map(Factor::Number),
    }
}
