//! Makes one multiply-add of a 64-bit sum in two steps, if one addend is a product. An index that is extended and
//! scaled to make an address is the commonest.

use super::Rewrite;
use super::multiply_add::{self, Extension, Pair};
use crate::edit::{Rule, Transaction};
use crate::expr::{Node, Op, Subject, Symbol, Term};
use crate::mir::{Inst, Operand, VReg, has_blank_fields};
use crate::passes::fold::algebra::{ExprBuilder, Expression, TermKind, Terms};
use crate::passes::fold::values::Slice;
use crate::passes::fold::{Attempt, Context, Skip, Stage, emit};
use crate::target::{Bank, Banks, Desc, Opcode, OpcodeFlags, Role, WORD};

const WIDE_SUM: Rule = Rule::Named("wide-sum");

/// It starts at the step that adds the high words and the carry.
pub(super) const REWRITE: Rewrite = Rewrite {
    rules: &[WIDE_SUM],
    stage: Stage::Combine,
    applies_to: is_add_with_carry_in,
    looks_through: 2,
    looks_at_users: false,
    run,
};

/// A greater scale is no positive number of 32 bits.
const MAX_SHIFT: u64 = 30;

/// The low and the high word of an addend.
type Words = [Term; 2];

#[derive(Clone, Copy)]
struct Product {
    factors: [Operand; 2],
    extension: Extension,
    /// What the instruction takes that computes it for this sum alone.
    time: i32,
}

/// The other addend.
enum Base {
    Operand(Operand),
    /// Two vector registers that have yet to be joined.
    Words([Operand; 2]),
}

struct Plan {
    opcode: Opcode,
    product: Product,
    base: Base,
}

fn run(context: &mut Context) -> Attempt {
    let high = context.expression.ok_or(Skip::NoMatch)?;
    let builder = &mut context.builder();
    let low = low_step(builder, &high).ok_or(Skip::NoMatch)?;
    let pair = Pair { low, high: high.inst, first: low };
    let plans = find_plans(builder, &pair).ok_or(Skip::NoMatch)?;
    let most_saved = plans.iter().map(|plan| plan.product.time).max();
    for plan in plans.iter().filter(|plan| Some(plan.product.time) == most_saved) {
        let mut edit = context.editor.transaction();
        let [x, y] = plan.product.factors;
        if let Some(base) = operand_of(&mut edit, &plan.base, low)
            && pair.merge(&mut edit, plan.opcode, [x, y, base]).is_some()
        {
            return Ok(edit.commit(&[WIDE_SUM])?);
        }
    }
    Err(Skip::NoMatch)
}

/// The add whose carry only `high` reads, if that adds it to its two sources.
fn low_step(builder: &ExprBuilder, high: &Expression) -> Option<Inst> {
    let editor = builder.editor;
    let terms = &*builder.terms;
    let (Op::Add, [sum, flag, _]) = terms.operation(high.value?)? else { return None };
    let (Op::Add, [left, right, _]) = terms.operation(sum)? else { return None };
    if terms[flag].kind != TermKind::Flag || high.sources[..2] != [Some(left), Some(right)] {
        return None;
    }
    let (carry, read) = terms[flag].operand.as_ref()?.as_virtual()?;
    let low = editor.uses().def(carry)?;
    let (_, desc, operands) = editor.function().contents(low);
    let is_low_step = is_add_with_carry_out(desc)
        && has_blank_fields(desc, operands)
        && operands[1].vreg() == Some(carry)
        && read.sub.is_whole()
        && is_private(builder, carry, 1);
    is_low_step.then_some(low)
}

pub(super) fn is_add_with_carry_in(desc: Desc) -> bool {
    desc.op == Some(Op::Add)
        && desc.is(OpcodeFlags::VECTOR)
        && desc.meaning().is_some_and(|meaning| meaning.bits == WORD && meaning.formula.has(Symbol::Flag))
}

pub(super) fn is_add_with_carry_out(desc: Desc) -> bool {
    let Some(meaning) = desc.meaning() else { return false };
    let Some(Node::Apply(Op::LtU, [sum, source, _])) = meaning.flag.map(|flag| meaning.formula[flag]) else {
        return false;
    };
    desc.op == Some(Op::Add)
        && desc.is(OpcodeFlags::VECTOR)
        && desc.def_count() == 2
        && meaning.is_one_operation()
        && Some(sum) == meaning.value
        && matches!(meaning.formula[source], Node::Variable(_))
}

/// Whether a register has just so many uses, and a definition that runs with the sum and that algebra may change.
fn is_private(builder: &ExprBuilder, vreg: VReg, uses: u32) -> bool {
    builder.editor.has_only_uses(vreg, uses)
        && builder.values.map.get(vreg).is_some_and(|entry| entry.site == builder.site)
        && builder.editor.uses().def(vreg).is_some_and(|def| builder.values.analyses.may_recompute(def))
}

/// Either source of each step may belong to the product.
fn find_plans(builder: &mut ExprBuilder, pair: &Pair) -> Option<Vec<Plan>> {
    let function = builder.editor.function();
    let [a, b] = [builder.word_of(pair.low, Role::Src0)?, builder.word_of(pair.low, Role::Src1)?];
    let [c, d] = [builder.word_of(pair.high, Role::Src0)?, builder.word_of(pair.high, Role::Src1)?];
    let time = i32::from(function.desc(pair.low).issue_cost) + i32::from(function.desc(pair.high).issue_cost);
    let mut plans = Vec::new();
    for (words, other) in [([a, c], [b, d]), ([a, d], [b, c]), ([b, c], [a, d]), ([b, d], [a, c])] {
        let Some(product) = product(builder, words) else { continue };
        let is_there = |factor: &Operand| factor.as_imm().is_some() || is_defined_before(builder, factor, pair.low);
        // The signed opcode gives a sign in place of the carry.
        if product.factors.iter().all(is_there)
            && (product.extension == Extension::Zero || !builder.editor.needs_other_results(pair.high))
            && let Some(opcode) = multiply_add::opcode(function.target(), product.extension, time + product.time)
        {
            for base in bases(builder, other, pair.low) {
                // Joining words may take moves, which only a product that goes makes up for.
                if matches!(base, Base::Operand(_)) || product.time > 0 {
                    plans.push(Plan { opcode, product, base });
                }
            }
        }
    }
    Some(plans)
}

fn product(builder: &mut ExprBuilder, words: Words) -> Option<Product> {
    if let Some(whole) = named_slice(builder.terms, words)
        && whole.offset() == 0
        && is_private(builder, whole.reg, 2)
        && let Some(def) = builder.editor.uses().def(whole.reg)
        && builder.editor.function().is(def, OpcodeFlags::VECTOR)
        && let Some(product) = computed_product(builder, def)
    {
        return Some(product);
    }
    scaled_word(builder, words, 0, 0)
}

/// For a multiply-add that adds 0, or a shift.
fn computed_product(builder: &mut ExprBuilder, def: Inst) -> Option<Product> {
    let (_, desc, operands) = builder.editor.function().contents(def);
    let time = desc.issue_cost.into();
    let Some(extension) = multiply_add::extension_of(desc) else {
        let (words, count) = builder.left_shift(def)?;
        return scaled_word(builder, words, count, time);
    };
    if !operands[desc.position(Role::Src2)?].is_zero()
        || !has_blank_fields(desc, operands)
        || builder.editor.needs_other_results(def)
    {
        return None;
    }
    let mut factor = |role| {
        let term = builder.word_of(def, role)?;
        let number = builder.terms.as_constant(term).map(|number| Operand::Imm((number as i32).into()));
        builder.terms[term].operand.or(number)
    };
    Some(Product { factors: [factor(Role::Src0)?, factor(Role::Src1)?], extension, time })
}

/// An extended word that is shifted left.
fn scaled_word(builder: &mut ExprBuilder, [low, high]: Words, count: u64, time: i32) -> Option<Product> {
    let extension = if builder.terms.as_constant(high) == Some(0) {
        Extension::Zero
    } else {
        let [shifted, amount, _] = builder.operands(high, Op::Ashr)?;
        if shifted != low || builder.terms.as_constant(amount) != Some(31) {
            return None;
        }
        Extension::Sign
    };
    let word = builder.terms[low].operand?;
    if word.vreg().is_none() || builder.terms[low].kind == TermKind::Constant || count > MAX_SHIFT {
        return None;
    }
    Some(Product { factors: [word, Operand::Imm(1 << count)], extension, time })
}

/// For a register that is there by the high step.
fn is_defined_before(builder: &ExprBuilder, operand: &Operand, low: Inst) -> bool {
    let function = builder.editor.function();
    let Some(def) = operand.vreg().and_then(|vreg| builder.editor.uses().def(vreg)) else { return false };
    function.block_of(def) != function.block_of(low) || builder.values.precedes(builder.editor, def, low)
}

/// The ways to name an addend before the low step, best first.
fn bases(builder: &ExprBuilder, words: Words, low: Inst) -> Vec<Base> {
    let function = builder.editor.function();
    let terms = &*builder.terms;
    let is_there = |operand: &Operand| is_defined_before(builder, operand, low);
    let mut bases = Vec::new();
    if let [Some(low), Some(high)] = words.map(|word| terms.as_constant(word)) {
        bases.push(Base::Operand(Operand::Imm((high << WORD | low) as i64)));
    }
    for slice in [earliest_slice(terms, words), named_slice(terms, words)].into_iter().flatten() {
        bases.extend(slice.operand(function, 64).filter(is_there).map(Base::Operand));
    }
    let is_vector = |operand: &Operand| operand.as_reg().is_some_and(|reg| function.banks(reg.reg) == Banks::VECTOR);
    if let [Some(low), Some(high)] = words.map(|word| terms[word].operand.filter(is_there).filter(is_vector)) {
        bases.push(Base::Words([low, high]));
    }
    bases
}

/// The 64 bits of one register that the operands of two words name.
fn named_slice(terms: &Terms, words: Words) -> Option<Slice> {
    let slice = |operand: Operand| operand.as_virtual().map(|(vreg, reg)| Slice::new(vreg, reg.sub.offset()));
    let [low, high] = words.map(|word| terms[word].operand.and_then(slice));
    low.filter(|low| Some(low.plus(WORD)) == high)
}

/// The same for the registers that the words come from.
fn earliest_slice(terms: &Terms, words: Words) -> Option<Slice> {
    match words.map(|word| terms[word].kind) {
        [TermKind::Value(Some(low), _), TermKind::Value(Some(high), _)] if low.plus(WORD) == high => Some(low),
        _ => None,
    }
}

/// Words get a tuple, before `user`.
fn operand_of(edit: &mut Transaction, base: &Base, user: Inst) -> Option<Operand> {
    let [low, high] = match *base {
        Base::Operand(operand) => return Some(operand),
        Base::Words(words) => words,
    };
    emit::value(edit, user, (Bank::Vector, 64), |_, tuple| emit::pair(tuple, [low, high], WORD))
}
