//! That the transfer functions of known bits, ranges and demanded bits are sound.

use super::Claim;
use super::formulas::{apply, variable_name};
use super::script::{Bool, Script, Word};
use crate::expr::known_bits::KnownBits;
use crate::expr::range::{self, Range};
use crate::expr::{BitVectors, Op, Width, evaluate};
use crate::target::{RewriteRule, WORD};

pub(super) type Known<'s> = KnownBits<Word<'s>>;
pub(super) type KnownBitsTransfer = for<'s> fn(&'s Script, Op, [Known<'s>; 3]) -> Known<'s>;
pub(super) type RangeTransfer = for<'s> fn(&'s Script, Op, [Range<Word<'s>>; 3]) -> Range<Word<'s>>;
pub(super) type DemandedBitsTransfer = for<'s> fn(&'s Script, Op, Word<'s>, [Known<'s>; 3]) -> [Word<'s>; 3];

/// Whatever values the operands have among those that their known bits allow, the result's allow the result.
pub(super) fn known_bits(transfer: KnownBitsTransfer) -> impl Iterator<Item = Claim> {
    claims("known-bits", &RewriteRule::WIDTHS, move |script, op| {
        let (values, known) = operands(script, op);
        let result = apply(script, op, values);
        let claimed = transfer(script, op, known);
        script.show("result", result);
        script.show("result_min", claimed.min);
        script.show("result_max", claimed.max);
        !allows(script, claimed, result)
    })
}

/// The same for ranges, which the fold keeps only of 32-bit values.
pub(super) fn ranges(transfer: RangeTransfer) -> impl Iterator<Item = Claim> {
    claims("ranges", &[WORD], move |script, op| outside_range(script, transfer, op, None)).map(move |mut claim| {
        // A product takes a solver minutes, but seconds for each length that the bounds of one factor can have.
        if claim.name == Op::Mul.name() {
            let case = |length| Script::query(WORD, |script| outside_range(script, transfer, Op::Mul, Some(length)));
            claim.queries = (0..WORD).map(case).collect();
        }
        claim
    })
}

/// With a `length`, only for a first operand whose longer bound has so many bits besides its sign.
fn outside_range<'s>(script: &'s Script, transfer: RangeTransfer, op: Op, length: Option<u16>) -> Bool<'s> {
    let names: [String; 3] = std::array::from_fn(|index| variable_name(index.min(op.arity() - 1) as u8));
    let result = apply(script, op, names.each_ref().map(|name| script.variable(name)));
    let operands = names.each_ref().map(|name| range_of(script, name));
    if let Some(length) = length {
        let without_sign = |bound| bound ^ script.ashr(bound, script.count_mask());
        let magnitude = without_sign(operands[0].min) | without_sign(operands[0].max);
        let top = script.lshr(magnitude, script.number(length.saturating_sub(1).into()));
        script.assume(script.equal(top, script.number(length.min(1).into())));
    }
    let claimed = transfer(script, op, operands);
    script.show("result", result);
    script.show("result_least", claimed.min);
    script.show("result_greatest", claimed.max);
    !contains(script, claimed, result)
}

/// Known bits and a range that have narrowed each other still allow the value.
pub(super) fn refinement() -> Claim {
    let query = Script::query(WORD, |script| {
        let ([value, ..], [known, ..]) = operands(script, Op::Not);
        let (known, range) = range::refine(&script, known, range_of(script, &variable_name(0)));
        !(allows(script, known, value) & contains(script, range, value))
    });
    Claim { kind: "ranges", name: "known bits".to_owned(), note: String::new(), queries: vec![query] }
}

/// Any range that has the variable.
fn range_of<'s>(script: &'s Script, name: &str) -> Range<Word<'s>> {
    let [min, max] = ["least", "greatest"].map(|bound| script.variable(&format!("{name}_{bound}")));
    script.assume(contains(script, Range { min, max }, script.variable(name)));
    Range { min, max }
}

fn contains<'s>(script: &'s Script, range: Range<Word<'s>>, value: Word<'s>) -> Bool<'s> {
    !(script.less_signed(value, range.min) | script.less_signed(range.max, value))
}

/// Whatever becomes of the bits that are not demanded of the operands, those demanded of the result stay.
pub(super) fn demanded_bits(transfer: DemandedBitsTransfer) -> impl Iterator<Item = Claim> {
    claims("demanded-bits", &RewriteRule::WIDTHS, move |script, op| {
        let (values, known) = operands(script, op);
        let demanded = script.variable("demanded");
        let masks = transfer(script, op, demanded, known);
        let changed = std::array::from_fn(|index| {
            let index = index.min(op.arity() - 1);
            let free = script.variable(&format!("{}_changes", variable_name(index as u8))) & script.not(masks[index]);
            values[index] ^ script.select(script.equal(known[index].min, known[index].max), script.zero(), free)
        });
        !script.is_zero((apply(script, op, values) ^ apply(script, op, changed)) & demanded)
    })
}

/// Of float arithmetic nothing is claimed: no bit of its result is known, and all bits of its operands are demanded.
fn claims(
    kind: &'static str,
    widths: &'static [u16],
    counterexample: impl for<'s> Fn(&'s Script, Op) -> Bool<'s>,
) -> impl Iterator<Item = Claim> {
    let on_bits = Op::ALL.iter().filter(|&&op| evaluate(&Width::new(32), op, [0; 3]).is_some());
    on_bits.map(move |&op| {
        let queries = widths.iter().map(|&bits| Script::query(bits, |script| counterexample(script, op)));
        Claim { kind, name: op.name().to_owned(), note: String::new(), queries: queries.collect() }
    })
}

/// Any values, each with any known bits that allow it.
fn operands(script: &Script, op: Op) -> ([Word<'_>; 3], [Known<'_>; 3]) {
    let names: [String; 3] = std::array::from_fn(|index| variable_name(index.min(op.arity() - 1) as u8));
    let values = names.each_ref().map(|name| script.variable(name));
    let known = names.map(|name| KnownBits {
        min: script.variable(&format!("{name}_min")),
        max: script.variable(&format!("{name}_max")),
    });
    for (&known, value) in known.iter().zip(values) {
        script.assume(allows(script, known, value));
    }
    (values, known)
}

fn allows<'s>(script: &'s Script, known: Known<'s>, value: Word<'s>) -> Bool<'s> {
    script.is_zero(known.min & script.not(value) | value & script.not(known.max))
}
