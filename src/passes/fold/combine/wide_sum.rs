//! Makes one multiply-add of a 64-bit sum in two steps, if one addend is a product. An index that is extended and
//! scaled to make an address is the commonest.

use super::multiply_add::{self, Extension, Pair};
use crate::analysis::Site;
use crate::edit::{Draft, Editor, Rule};
use crate::expr::{Node, Op, Subject, Term};
use crate::mir::{Inst, Operand, VReg, has_blank_fields};
use crate::passes::dead_code::needs_other_results;
use crate::passes::fold::analyses::Freedom;
use crate::passes::fold::values::{Half, Kind, Slice, Spelled, Speller, Terms, Values};
use crate::target::{Bank, Banks, Opcode, OpcodeFlags, Role, SubReg, WORD};

/// A greater scale is no positive number of 32 bits.
const MAX_SHIFT: u64 = 30;

/// The low and the high word of an addend.
type Words = [Term; 2];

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

/// `high` is the instruction that may add the high words and the carry.
pub(super) fn fold(editor: &mut Editor, values: &Values, terms: &mut Terms, site: Site, high: &Spelled) -> Option<()> {
    let speller = &mut Speller { terms, editor, values, site };
    let low = low_step(speller, high)?;
    let (function, pair) = (&*speller.editor.function, Pair { low, high: high.inst, first: low });
    let [a, b] = [speller.word_of(low, Role::Src0)?, speller.word_of(low, Role::Src1)?];
    let [c, d] = [speller.word_of(high.inst, Role::Src0)?, speller.word_of(high.inst, Role::Src1)?];
    let time: i32 = [low, high.inst].map(|inst| i32::from(function.desc(inst).issue_cost)).into_iter().sum();
    let mut plans = Vec::new();
    for (words, other) in [([a, c], [b, d]), ([a, d], [b, c]), ([b, c], [a, d]), ([b, d], [a, c])] {
        if let Some(product) = product(speller, words)
            && product.factors.iter().all(|it| it.as_imm().is_some() || is_defined_before(speller, it, low))
            && let Some(opcode) = multiply_add::opcode(function.target(), product.extension, time + product.time)
        {
            // Joining words may take moves, which only a product that goes makes up for.
            let is_worthwhile = |base: &Base| matches!(base, Base::Operand(_)) || product.time > 0;
            let bases = bases(speller, other, low).into_iter().flatten().filter(is_worthwhile);
            plans.extend(bases.map(|base| (product.time, opcode, product.factors, base)));
        }
    }
    let (vregs, most) = (function.regs.len(), plans.iter().map(|plan| plan.0).max()?);
    plans.into_iter().filter(|plan| plan.0 == most).find_map(|(_, opcode, [x, y], base)| {
        let merged = operand_of(editor, base)
            .and_then(|(base, tuple)| pair.merge(editor, Rule::WideSum, opcode, [x, y, base], tuple.as_ref()));
        merged.or_else(|| {
            editor.truncate_vregs(vregs);
            None
        })
    })
}

/// The add whose carry only `high` reads, if that adds it to its two sources and gives no carry that is read.
fn low_step(speller: &mut Speller, high: &Spelled) -> Option<Inst> {
    let (editor, terms) = (speller.editor, &mut *speller.terms);
    let (Op::Add, [sum, flag, _]) = terms.operation(high.value?)? else { return None };
    let (Op::Add, [left, right, _]) = terms.operation(sum)? else { return None };
    let (carry, read) = terms[flag].operand.as_ref().filter(|_| terms[flag].kind == Kind::Flag)?.as_virtual()?;
    let (low, is_whole) = (editor.uses.def(carry)?, read.sub.is_whole());
    terms.has_match = true;
    let (_, desc, operands) = editor.function.contents(low);
    let meaning = desc.meaning().filter(|it| it.is_one_operation() && desc.op == Some(Op::Add))?;
    let Node::Apply(Op::LtU, [sum, source, _]) = meaning.formula[meaning.flag?] else { return None };
    let is_carry = Some(sum) == meaning.value && matches!(meaning.formula[source], Node::Variable(_));
    let is_low_step = is_carry && is_whole && desc.is(OpcodeFlags::VECTOR) && has_blank_fields(desc, operands);
    let is_high_step = high.sources[..2] == [Some(left), Some(right)] && !needs_other_results(editor, high.inst);
    let has_carry = desc.def_count() == 2 && operands[1].vreg() == Some(carry);
    (is_low_step && is_high_step && has_carry && is_private(speller, carry, 1)).then_some(low)
}

/// Whether a register has just so many uses, and a definition that runs with the sum and that algebra may change.
fn is_private(speller: &Speller, vreg: VReg, uses: u32) -> bool {
    let (editor, values) = (speller.editor, speller.values);
    editor.uses.count(vreg) == uses
        && !editor.function.regs[vreg].tracked
        && values.map.get(vreg).is_some_and(|entry| entry.site == speller.site)
        && editor.uses.def(vreg).is_some_and(|def| values.analyses.freedom(def) == Freedom::Free)
}

fn product(speller: &mut Speller, words: Words) -> Option<Product> {
    let editor = speller.editor;
    let whole = as_written(speller.terms, words).filter(|it| it.offset() == 0 && is_private(speller, it.reg, 2));
    let def = whole.and_then(|it| editor.uses.def(it.reg)).filter(|&def| editor.function.is(def, OpcodeFlags::VECTOR));
    def.and_then(|def| computed_product(speller, def)).or_else(|| scaled_word(speller, words, 0, 0))
}

fn computed_product(speller: &mut Speller, def: Inst) -> Option<Product> {
    let (_, desc, operands) = speller.editor.function.contents(def);
    let time = desc.issue_cost.into();
    let Some(extension) = multiply_add::extension_of(desc) else {
        let (words, count) = speller.left_shift(def)?;
        return scaled_word(speller, words, count, time);
    };
    let is_bare = operands[desc.position(Role::Src2)?].is_zero() && has_blank_fields(desc, operands);
    (is_bare && !needs_other_results(speller.editor, def)).then_some(())?;
    let mut factor = |role| speller.word_of(def, role).and_then(|term| source(speller.terms, term));
    Some(Product { factors: [factor(Role::Src0)?, factor(Role::Src1)?], extension, time })
}

/// An extended word that is shifted left.
fn scaled_word(speller: &mut Speller, [low, high]: Words, count: u64, time: i32) -> Option<Product> {
    let is_sign = |terms: &Terms, [word, count, _]: [Term; 3]| word == low && terms.as_constant(count) == Some(31);
    let extension = match speller.terms.as_constant(high) {
        Some(0) => Extension::Zero,
        _ => speller.operands(high, Op::Ashr).filter(|&it| is_sign(speller.terms, it)).map(|_| Extension::Sign)?,
    };
    let word =
        speller.terms[low].operand.filter(|it| it.vreg().is_some() && speller.terms[low].kind != Kind::Constant)?;
    (count <= MAX_SHIFT).then(|| Product { factors: [word, Operand::Imm(1 << count)], extension, time })
}

fn source(terms: &Terms, term: Term) -> Option<Operand> {
    terms[term].operand.or_else(|| Some(Operand::Imm((terms.as_constant(term)? as i32).into())))
}

/// For a register that is there by the high step.
fn is_defined_before(speller: &Speller, operand: &Operand, low: Inst) -> bool {
    let (editor, function) = (speller.editor, &*speller.editor.function);
    let def = operand.vreg().and_then(|vreg| editor.uses.def(vreg));
    def.is_some_and(|def| function.block_of(def) != function.block_of(low) || speller.values.precedes(editor, def, low))
}

/// The ways to name an addend before the low step, best first.
fn bases(speller: &Speller, words: Words, low: Inst) -> [Option<Base>; 4] {
    let (function, terms) = (&*speller.editor.function, &*speller.terms);
    let is_there = |operand: &Operand| is_defined_before(speller, operand, low);
    let whole = |slice: Option<Slice>| slice?.operand(function, 64).filter(is_there).map(Base::Operand);
    let earliest = words.map(|word| if let Kind::Value(slice, _) = terms[word].kind { slice } else { None });
    let number = terms.as_constant(words[0]).zip(terms.as_constant(words[1]));
    let is_vector = |operand: &Operand| operand.as_reg().is_some_and(|reg| function.banks(reg.reg) == Banks::VECTOR);
    let [first, second] = words.map(|word| terms[word].operand.filter(is_there).filter(is_vector));
    [
        number.map(|(low, high)| Base::Operand(Operand::Imm((high << WORD | low) as i64))),
        whole(joined(earliest)),
        whole(as_written(terms, words)),
        first.zip(second).map(|(first, second)| Base::Words([first, second])),
    ]
}

/// The 64 bits of one register that the operands of two words name.
fn as_written(terms: &Terms, words: Words) -> Option<Slice> {
    let slice = |operand: Operand| operand.as_virtual().map(|(vreg, reg)| Slice::new(vreg, reg.sub.offset()));
    joined(words.map(|word| terms[word].operand.and_then(slice)))
}

fn joined([low, high]: [Option<Slice>; 2]) -> Option<Slice> {
    low.filter(|low| Some(low.plus(WORD)) == high)
}

/// With the tuple that defines it, if it needs one.
fn operand_of(editor: &mut Editor, base: Base) -> Option<(Operand, Option<Draft>)> {
    let [low, high] = match base {
        Base::Operand(operand) => return Some((operand, None)),
        Base::Words(words) => words,
    };
    let tuple = editor.new_vreg(editor.function.target().plain_class(Bank::Vector, 64)?);
    let index = |half: Half| SubReg::new(half.offset(), WORD).map(Operand::SubRegIndex);
    let operands = [Operand::def(tuple), low, index(Half::Low)?, high, index(Half::High)?].into_iter().collect();
    Some((Operand::read(tuple, SubReg::WHOLE), Some(Draft { opcode: Opcode::REG_SEQUENCE, operands })))
}
