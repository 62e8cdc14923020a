//! That each rule holds, and that the matcher may swap the operands that it does.

use super::Claim;
use super::formulas::{Products, apply, infinity, is_nan, magnitude, setting, values, variable_name};
use super::script::{Bool, Script, Word};
use crate::expr::{BitVectors, Node, Op, Symbol, Type, subterms};
use crate::target::RewriteRule;

pub(super) fn claim(rule: &RewriteRule) -> Claim {
    let widths = RewriteRule::WIDTHS.into_iter().filter(|&bits| rule.applies_at(bits));
    let queries = widths.map(|bits| Script::query(bits, |script| counterexample(script, rule))).collect();
    Claim { kind: "rule", name: rule.name.clone(), note: rule.place.clone(), queries }
}

fn counterexample<'s>(script: &'s Script, rule: &RewriteRule) -> Bool<'s> {
    let evaluate = |products| values(script, &rule.formula, |index| script.variable(&variable_name(index)), products);
    let words = evaluate(Products::Rounded);
    let from = words[rule.from.index()];
    let to = words[rule.to.index()];
    script.show("from", from);
    script.show("to", to);
    if let Some(when) = rule.when {
        script.assume(!script.is_zero(words[when.index()]));
    }
    let flag =
        |symbol| if rule.formula.has(symbol) { setting(script, symbol) } else { script.boolean("false".to_owned()) };
    let demanded = if rule.uses_demanded_bits { script.variable(Symbol::Demanded.name()) } else { script.all_ones() };
    let is_equal = |from: Word<'s>| script.is_zero((from ^ to) & demanded);
    if rule.formula.op(rule.from).is_none_or(|op| op.result_type() != Type::Float) {
        // The first follows from the second, but a solver can refute it by arithmetic alone, without going through the bits.
        return !script.equal(from, to) & !is_equal(from);
    }
    // A fast-math flag speaks of the operands and the result of each instruction that has it.
    for term in subterms(&rule.formula, [rule.from]) {
        let Node::Apply(op, [a, b, c]) = rule.formula[term] else { continue };
        for word in
            [a, b, c, term].map(|term| words[term.index()]).into_iter().filter(|_| !matches!(op, Op::FNeg | Op::FAbs))
        {
            script.assume(!(flag(Symbol::NoNans) & is_nan(script, word)));
            script.assume(!(flag(Symbol::NoInfinities) & script.equal(magnitude(script, word), infinity(script))));
        }
    }
    let is_allowed =
        |from| is_equal(from) | (flag(Symbol::NoSignedZeros) & script.is_zero(magnitude(script, from | to)));
    !(is_allowed(from) | (flag(Symbol::Contract) & is_allowed(evaluate(Products::Fused)[rule.from.index()])))
}

pub(super) fn commuting_operations() -> impl Iterator<Item = Claim> {
    Op::ALL.iter().filter(|op| op.commutes()).map(|&op| {
        let query = |bits| {
            Script::query(bits, |script| {
                let [a, b, c] = [0, 1, 2].map(|index| script.variable(&variable_name(index)));
                !script.equal(apply(script, op, [a, b, c]), apply(script, op, [b, a, c]))
            })
        };
        Claim {
            kind: "commutes",
            name: op.name().to_owned(),
            note: String::new(),
            queries: RewriteRule::WIDTHS.map(query).into(),
        }
    })
}
