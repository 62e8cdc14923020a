//! What a formula computes, as terms of a script. Float arithmetic is defined here, since only the solver does it.

use super::script::{Bool, Script, Word};
use crate::expr::{BitVectors, Formula, Node, Op, Symbol, Width, evaluate, number, ones};

/// Whether a product and the sum that reads it are computed with one rounding.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Products {
    Rounded,
    Fused,
}

/// The value of each node. `variable` gives those of `a`, `b` and so on.
pub(super) fn values<'s>(
    script: &'s Script,
    formula: &Formula,
    variable: impl Fn(u8) -> Word<'s>,
    products: Products,
) -> Vec<Word<'s>> {
    let mut values: Vec<Word> = Vec::new();
    for &node in formula.nodes() {
        let factors = |term| match formula[term] {
            Node::Apply(Op::FMul, [a, b, _]) if products == Products::Fused => {
                Some([a, b].map(|term| values[term.index()]))
            }
            _ => None,
        };
        let value = match (node, number(Width::new(script.bits()), node)) {
            (_, Some(number)) => script.number(number),
            (Node::Variable(index), _) => variable(index),
            (Node::Symbol(symbol), _) if symbol.is_condition() => script.zero_or_one(setting(script, symbol)),
            (Node::Symbol(symbol), _) => script.variable(symbol.name()),
            (Node::Apply(op, terms), _) => {
                let operands @ [a, b, _] = terms.map(|term| values[term.index()]);
                let negated_if_sub = |word| if op == Op::FSub { word ^ script.sign_bit() } else { word };
                match (op, factors(terms[0]), factors(terms[1])) {
                    (Op::FAdd | Op::FSub, Some([x, y]), _) => apply(script, Op::Fma, [x, y, negated_if_sub(b)]),
                    (Op::FAdd | Op::FSub, _, Some([x, y])) => apply(script, Op::Fma, [negated_if_sub(x), y, a]),
                    _ => apply(script, op, operands),
                }
            }
            // The loader leaves out the widths that lack one of a rule's floats.
            (Node::Number(_) | Node::Float(_), None) => script.variable("inexact"),
        };
        values.push(value);
    }
    values
}

pub(super) fn variable_name(index: u8) -> String {
    char::from(b'a' + index).to_string()
}

/// A mode, a fast-math flag, or the flag that an instruction reads.
pub(super) fn setting(script: &Script, symbol: Symbol) -> Bool<'_> {
    script.condition(symbol.name())
}

pub(super) fn apply<'s>(script: &'s Script, op: Op, operands @ [a, b, c]: [Word<'s>; 3]) -> Word<'s> {
    // IEEE 754 says that sums and products commute, and no solver shows that of its own circuits in time.
    let [x, y] = if a.number <= b.number { [a, b] } else { [b, a] };
    let never = || script.boolean("false".to_owned());
    let in_mode = |name, operands: &[Word<'s>]| {
        arithmetic(
            script,
            name,
            operands,
            [Symbol::InputDenormals, Symbol::OutputDenormals].map(|symbol| setting(script, symbol)),
        )
    };
    match op {
        Op::FAdd => in_mode("fp.add", &[x, y]),
        Op::FSub => apply(script, Op::FAdd, [a, b ^ script.sign_bit(), c]),
        Op::FMul => in_mode("fp.mul", &[x, y]),
        Op::Fma => in_mode("fp.fma", &[x, y, c]),
        Op::FMad => {
            let product = arithmetic(script, "fp.mul", &[x, y], [never(); 2]);
            arithmetic(script, "fp.add", &[product, c], [never(); 2])
        }
        Op::FMin | Op::FMax => min_or_max(script, op, a, b),
        Op::FMedian => {
            let [min, max] = [Op::FMin, Op::FMax].map(|op| move |a, b| min_or_max(script, op, a, b));
            let any_nan = is_nan(script, a) | is_nan(script, b) | is_nan(script, c);
            script.select(any_nan, min(min(a, b), c), max(min(a, b), min(max(a, b), c)))
        }
        Op::InExec => script.zero_or_one(script.is_zero(a & script.not(script.variable("exec")))),
        // What the folder happens to know says nothing about the value.
        Op::IsConstant => script.zero_or_one(script.condition(&format!("constant{}", a.number))),
        _ => evaluate(&script, op, operands).expect("every other operation is on bits"),
    }
}

/// Rounds to nearest. `keeps` says whether denormal inputs, and denormal outputs, stay.
fn arithmetic<'s>(script: &'s Script, name: &str, operands: &[Word<'s>], keeps: [Bool<'s>; 2]) -> Word<'s> {
    let floats: Vec<String> = operands.iter().map(|&word| script.float(flush(script, word, keeps[0]))).collect();
    flush(script, script.float_bits(&format!("({name} RNE {})", floats.join(" "))), keeps[1])
}

/// A NaN gives way to the other operand, but for a signalling one in IEEE mode. -0 is below +0.
fn min_or_max<'s>(script: &'s Script, op: Op, a: Word<'s>, b: Word<'s>) -> Word<'s> {
    // Older CPUs let denormals through in any mode.
    let keeps = |symbol| setting(script, symbol) | script.condition("min_and_max_keep_denormals");
    let [a, b] = [a, b].map(|word| flush(script, word, keeps(Symbol::InputDenormals)));
    let quiet_bit = script.number(1 << (script.float_format().1 - 2));
    let signals = |word| is_nan(script, word) & script.is_zero(word & quiet_bit);
    let order = |word: Word<'s>| word ^ (script.ashr(word, script.count_mask()) | script.sign_bit());
    let takes_a = if op == Op::FMin { script.less(order(a), order(b)) } else { script.less(order(b), order(a)) };
    let number = script.select(is_nan(script, b) | (takes_a & !is_nan(script, a)), a, b);
    let gives_nan =
        (is_nan(script, a) & is_nan(script, b)) | (setting(script, Symbol::Ieee) & (signals(a) | signals(b)));
    script.select(gives_nan, infinity(script) | quiet_bit, flush(script, number, keeps(Symbol::OutputDenormals)))
}

fn flush<'s>(script: &'s Script, word: Word<'s>, keeps: Bool<'s>) -> Word<'s> {
    script.select(keeps | !script.is_zero(word & infinity(script)), word, word & script.sign_bit())
}

pub(super) fn infinity(script: &Script) -> Word<'_> {
    let (exponent, significand) = script.float_format();
    script.number(ones(exponent) << (significand - 1))
}

pub(super) fn magnitude<'s>(script: &'s Script, word: Word<'s>) -> Word<'s> {
    word & script.not(script.sign_bit())
}

pub(super) fn is_nan<'s>(script: &'s Script, word: Word<'s>) -> Bool<'s> {
    script.less(infinity(script), magnitude(script, word))
}
