//! What each operation on bits computes.

use super::{BitVectors, Formula, Node, Op, Symbol, Term, Width};

/// `None` for float arithmetic, which only the solver computes, and for queries.
pub(crate) fn evaluate<V: BitVectors>(v: &V, op: Op, [a, b, c]: [V::Word; 3]) -> Option<V::Word> {
    let width = || v.number(v.bits().into());
    let if_negative = |test: V::Word, value| v.select(v.is_negative(test), value, v.zero());
    Some(match op {
        Op::Not => v.not(a),
        Op::Reverse => v.reverse(a),
        Op::Popcount => v.popcount(a),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Add => v.add(a, b),
        Op::Sub => v.sub(a, b),
        Op::Mul => v.mul(a, b),
        Op::MulHiU => v.mul_high(a, b),
        Op::MulHiI => v.sub(v.sub(v.mul_high(a, b), if_negative(a, b)), if_negative(b, a)),
        Op::Shl => v.shl(a, b & v.count_mask()),
        Op::Lshr => v.lshr(a, b & v.count_mask()),
        Op::Ashr => v.ashr(a, b & v.count_mask()),
        Op::MinU => v.select(v.less(a, b), a, b),
        Op::MaxU => v.select(v.less(a, b), b, a),
        Op::MinI => v.min_signed(a, b),
        Op::MaxI => v.max_signed(a, b),
        Op::Zext => a & v.not(v.shl(v.all_ones(), b)),
        Op::Sext => {
            let spare = v.select(v.less(b, width()), v.sub(width(), b), v.zero());
            v.ashr(v.shl(a, spare), spare)
        }
        Op::Select => v.select(v.is_zero(a), c, b),
        Op::Funnel => v.shl(a, v.sub(width(), c & v.count_mask())) | v.lshr(b, c & v.count_mask()),
        Op::Dot4 => [0, 8, 16, 24].into_iter().fold(c, |sum, offset| {
            let byte = |word| v.lshr(word, v.number(offset)) & v.number(0xFF);
            v.add(sum, v.mul(byte(a), byte(b)))
        }),
        Op::Perm => [0, 8, 16, 24].into_iter().fold(v.zero(), |word, offset| {
            let selector = v.lshr(c, v.number(offset)) & v.number(0xFF);
            word | v.shl(selected_byte(v, [a, b], selector), v.number(offset))
        }),
        Op::Eq => v.zero_or_one(v.equal(a, b)),
        Op::Ne => v.zero_or_one(!v.equal(a, b)),
        Op::LtU => v.zero_or_one(v.less(a, b)),
        Op::LtI => v.zero_or_one(v.less_signed(a, b)),
        Op::LeU => v.zero_or_one(!v.less(b, a)),
        Op::LeI => v.zero_or_one(!v.less_signed(b, a)),
        Op::FNeg => a ^ v.sign_bit(),
        Op::FAbs => a & v.not(v.sign_bit()),
        Op::FAdd | Op::FSub | Op::FMul | Op::Fma | Op::FMad | Op::FMin | Op::FMax | Op::FMedian => return None,
        Op::InExec | Op::IsConstant => return None,
    })
}

/// Selectors 0 to 7 name a byte, and 8 to 11 the sign of a half. 12 gives zeros, and any other ones.
fn selected_byte<V: BitVectors>(v: &V, [high, low]: [V::Word; 2], selector: V::Word) -> V::Word {
    let is_below = |limit| v.less(selector, v.number(limit));
    let times = |word, log| v.shl(word, v.number(log));
    let byte = v.lshr(v.select(is_below(4), low, high), times(selector & v.number(3), 3));
    let half = v.lshr(v.select(is_below(10), low, high), times(selector & v.number(1), 4));
    let sign = v.sub(v.zero(), v.lshr(half, v.number(15)) & v.number(1));
    let constant = v.select(is_below(13), v.zero(), v.all_ones());
    v.select(is_below(8), byte, v.select(is_below(12), sign, constant)) & v.number(0xFF)
}

/// The value of a formula's term, with numbers for its variables. `None` if it depends on anything else.
pub(crate) fn evaluate_formula(width: Width, formula: &Formula, term: Term, variables: &[u64]) -> Option<u64> {
    let mut values: Vec<Option<u64>> = Vec::new();
    for &node in &formula.nodes()[..=term.index()] {
        values.push(match node {
            Node::Variable(index) => variables.get(usize::from(index)).copied(),
            Node::Apply(Op::IsConstant, _) => Some(1),
            Node::Apply(op, operands) => match operands.map(|operand| values[operand.index()]) {
                [Some(a), Some(b), Some(c)] => evaluate(&width, op, [a, b, c]),
                _ => None,
            },
            atom => number(width, atom),
        });
    }
    values[term.index()]
}

/// The value of an atom that is the same for every instruction of a width.
pub(crate) fn number(width: Width, atom: Node) -> Option<u64> {
    match atom {
        Node::Number(number) => Some(width.number(number as u64)),
        Node::Float(bits) => float_bits(f64::from_bits(bits), width.bits()),
        Node::Symbol(Symbol::Width) => Some(width.bits().into()),
        _ => None,
    }
}

/// The bits of a float of 16, 32 or 64 bits, if that type has the value as zero or as a normal number.
pub(crate) fn float_bits(value: f64, bits: u16) -> Option<u64> {
    let (fraction_bits, bias) = match bits {
        16 => (10, 15),
        32 => (23, 127),
        _ => (52, 1023),
    };
    let sign = u64::from(value.is_sign_negative()) << (bits - 1);
    let magnitude = value.abs().to_bits();
    if magnitude == 0 {
        return Some(sign);
    }
    let exponent = (magnitude >> 52) as i64 - 1023 + bias;
    let fraction = magnitude & ((1 << 52) - 1);
    let fits = (1..=2 * bias).contains(&exponent) && fraction.trailing_zeros() >= 52 - fraction_bits;
    if !fits {
        return None;
    }
    Some(sign | (exponent as u64) << fraction_bits | fraction >> (52 - fraction_bits))
}

#[cfg(test)]
mod tests {
    use super::float_bits;

    #[test]
    fn floats_convert_only_where_that_is_exact() {
        assert_eq!([16, 32, 64].map(|bits| float_bits(-0.5, bits)), [0xB800, 0xBF00_0000, 0xBFE0 << 48].map(Some));
        assert_eq!(float_bits(-0.0, 32), Some(0x8000_0000));
        assert_eq!([16, 32].map(|bits| float_bits(65536.0, bits)), [None, Some(0x4780_0000)]);
        assert_eq!([32, 64].map(|bits| float_bits(0.1, bits)), [None, Some(0.1_f64.to_bits())]);
    }
}
