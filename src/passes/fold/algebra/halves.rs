//! Writes 64-bit values, shifts and compares as terms of 32 bits.

use super::expr_builder::{ExprBuilder, Instruction};
use super::terms::{Expression, Terms};
use crate::expr::{Node, Op, Term};
use crate::mir::{Inst, Operand, has_blank_fields};
use crate::passes::fold::values::{Reader, Slice, Source};
use crate::target::{Role, WORD};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Half {
    Low,
    High,
}

impl Half {
    pub fn at(offset: u16) -> Option<Self> {
        [Self::Low, Self::High].into_iter().find(|half| half.offset() == offset)
    }

    pub fn offset(self) -> u16 {
        self as u16 * WORD
    }
}

/// These take instructions that run where the one at hand does, and need terms of 32 bits.
impl ExprBuilder<'_> {
    /// One half of a 64-bit shift, or a 64-bit compare that one half of each source decides.
    pub fn half_of(&mut self, inst: Inst, half: Half) -> Option<Expression> {
        self.narrowed(Instruction::here(self.editor.function(), inst), half)
    }

    /// For an instruction that adds the product of two words to a pair.
    pub fn low_half_of_multiply_add(&mut self, inst: Inst) -> Option<Expression> {
        let at = Instruction::here(self.editor.function(), inst);
        let [a, b] = [self.word_of(inst, Role::Src0)?, self.word_of(inst, Role::Src1)?];
        let addend = &at.operands[at.desc.position(Role::Src2)?];
        let (_, whole) = self.read(at, addend, 64)?;
        let addend = self.value(at, &self.half_operand(addend, whole, Half::Low)?, WORD)?;
        let product = self.terms.apply(Op::Mul, [a, b, b])?;
        let value = self.terms.apply(Op::Add, [product, addend, addend]);
        has_blank_fields(at.desc, at.operands).then_some(Expression { inst, value, flag: None, sources: [None; 3] })
    }

    /// A 32-bit source.
    pub fn word_of(&mut self, inst: Inst, role: Role) -> Option<Term> {
        let at = Instruction::here(self.editor.function(), inst);
        let operand = &at.operands[at.desc.position(role)?];
        if operand.is_physical() {
            return None;
        }
        self.value(at, operand, WORD)
    }

    /// For a 64-bit shift left by a constant, the halves of its source and the count.
    pub fn left_shift(&mut self, inst: Inst) -> Option<([Term; 2], u64)> {
        let at = Instruction::here(self.editor.function(), inst);
        let (Op::Shl, [source, count]) = operation(at)? else { return None };
        Some((self.halves(at, source)?, self.count(at, count)?))
    }

    pub(super) fn narrowed(&mut self, at: Instruction, half: Half) -> Option<Expression> {
        let (op, [first, second]) = operation(at)?;
        let mut expression = Expression { inst: at.inst, value: None, flag: None, sources: [None; 3] };
        if op.is_shift() {
            let count = self.count(at, second)?;
            let source = self.halves(at, first)?;
            expression.value = Some(shifted_half(self.terms, op, source, count, half)?);
        } else {
            let sources = [self.halves(at, first)?, self.halves(at, second)?];
            expression.flag = Some(compared_halves(self.terms, op, sources)?);
        }
        Some(expression)
    }

    fn count(&self, at: Instruction, operand: &Operand) -> Option<u64> {
        let (facts, _) = self.read(at, operand, WORD)?;
        Some(facts.known.as_constant()? % 64)
    }

    /// The low and the high word of a 64-bit source.
    fn halves(&mut self, at: Instruction, operand: &Operand) -> Option<[Term; 2]> {
        let (_, whole) = self.read(at, operand, 64)?;
        let low = self.value(at, &self.half_operand(operand, whole, Half::Low)?, WORD)?;
        let high = self.value(at, &self.half_operand(operand, whole, Half::High)?, WORD)?;
        Some([low, high])
    }

    fn half_operand(&self, operand: &Operand, whole: Option<Source>, half: Half) -> Option<Operand> {
        if let Some(number) = operand.as_imm() {
            return Some(Operand::Imm(((number >> half.offset()) as i32).into()));
        }
        let (vreg, reg) = operand.as_virtual()?;
        let slice = Slice::new(vreg, reg.sub.offset() + half.offset());
        let word = self.values.map.follow(self.editor.uses(), slice, WORD, Reader::per_lane(self.site));
        if !word.is_written || !whole.is_some_and(|whole| whole.is_written && whole.bits == 64) {
            return None;
        }
        word.same_bank.operand(self.editor.function(), WORD)
    }
}

/// The operation and its operands, if the result is one operation of 64 bits on two sources.
fn operation(at: Instruction<'_>) -> Option<(Op, [&Operand; 2])> {
    let meaning = at.desc.meaning().filter(|meaning| meaning.bits == 64 && has_blank_fields(at.desc, at.operands))?;
    let Node::Apply(op, [first, second, _]) = meaning.formula[meaning.result()?] else { return None };
    let source = |term: Term| match meaning.formula[term] {
        Node::Variable(index) => at.operands.get(at.desc.position(Role::SOURCES[usize::from(index)])?),
        _ => None,
    };
    Some((op, [source(first)?, source(second)?]))
}

fn shifted_half(terms: &mut Terms, op: Op, [low, high]: [Term; 2], count: u64, half: Half) -> Option<Term> {
    let (op, first, second, count) = match (op, half, count) {
        (Op::Shl, Half::Low, 32..) | (Op::Lshr, Half::High, 32..) => return terms.constant(0),
        (_, _, 0) => return Some([low, high][half as usize]),
        (Op::Shl, Half::Low, _) | (Op::Shl, Half::High, 32..) => (op, low, None, count % 32),
        (Op::Shl, Half::High, _) => (Op::Funnel, high, Some(low), 32 - count),
        (_, Half::Low, ..32) => (Op::Funnel, high, Some(low), count),
        (_, Half::Low, _) => (op, high, None, count - 32),
        (_, Half::High, _) => (op, high, None, count.min(31)),
    };
    let count = terms.constant(count)?;
    terms.apply(op, [first, second.unwrap_or(count), count])
}

fn compared_halves(terms: &mut Terms, op: Op, [[a_low, a_high], [b_low, b_high]]: [[Term; 2]; 2]) -> Option<Term> {
    // The low words compare without a sign. Where the high ones are equal, they decide.
    let (on_low, if_low_holds, if_low_fails) = match op {
        Op::Eq => (op, Some(op), None),
        Op::Ne => (op, None, Some(op)),
        Op::LtU | Op::LeU => (op, Some(Op::LeU), Some(Op::LtU)),
        Op::LtI => (Op::LtU, Some(Op::LeI), Some(Op::LtI)),
        Op::LeI => (Op::LeU, Some(Op::LeI), Some(Op::LtI)),
        _ => return None,
    };
    let low = terms.apply(on_low, [a_low, b_low, b_low])?;
    if a_high == b_high {
        return Some(low);
    }
    let holds = if a_low == b_low { matches!(on_low, Op::Eq | Op::LeU) } else { terms.as_constant(low)? != 0 };
    terms.apply(if holds { if_low_holds } else { if_low_fails }?, [a_high, b_high, b_high])
}

#[cfg(test)]
mod tests {
    use super::super::terms::TermKind;
    use super::*;
    use crate::expr::{Width, evaluate};
    use crate::passes::fold::values::Facts;

    const WORDS: [u64; 6] = [0, 1, 0x7FFF_FFFF, 0x8000_0000, 0x9E37_79B9, 0xFFFF_FFFF];

    fn values() -> impl Iterator<Item = u64> {
        WORDS.into_iter().flat_map(|high| WORDS.map(|low| high << 32 | low))
    }

    fn halves(terms: &mut Terms, value: u64) -> [Term; 2] {
        [value, value >> 32].map(|word| terms.constant(word).unwrap())
    }

    #[test]
    fn a_half_of_a_shift_is_that_half_of_its_result() {
        for (op, value) in [Op::Shl, Op::Lshr, Op::Ashr].into_iter().flat_map(|op| values().map(move |it| (op, it))) {
            for (count, half) in (0..64).flat_map(|count| [(count, Half::Low), (count, Half::High)]) {
                let (mut terms, whole) = (Terms::default(), evaluate(&Width::new(64), op, [value, count, 0]).unwrap());
                let source = halves(&mut terms, value);
                let found = shifted_half(&mut terms, op, source, count, half).and_then(|it| terms.as_constant(it));
                assert_eq!(found, Some(whole >> half.offset() & 0xFFFF_FFFF), "{op:?} {value:x} {count} {half:?}");
            }
        }
    }

    #[test]
    fn a_compare_of_halves_agrees_with_that_of_the_whole() {
        for op in [Op::Eq, Op::Ne, Op::LtU, Op::LeU, Op::LtI, Op::LeI] {
            for (a, b) in values().flat_map(|a| values().map(move |b| (a, b))) {
                let mut terms = Terms::default();
                let sources = [a, b].map(|value| halves(&mut terms, value));
                let found = compared_halves(&mut terms, op, sources).and_then(|it| terms.as_constant(it));
                let is_decided_by_low_words =
                    matches!(op, Op::Eq | Op::Ne) && a as u32 != b as u32 && a >> 32 != b >> 32;
                let expected = evaluate(&Width::new(64), op, [a, b, 0]).filter(|_| !is_decided_by_low_words);
                assert_eq!(found, expected, "{op:?} {a:x} {b:x}");
            }
        }
    }

    #[test]
    fn a_compare_needs_both_halves_of_unknown_sources() {
        let mut terms = Terms::default();
        let mut unknown =
            |number| terms.add(TermKind::Value(None, 32), Facts::unknown(32), Some(Operand::Imm(number))).unwrap();
        let sources = [[unknown(0), unknown(1)], [unknown(2), unknown(3)]];
        assert_eq!(compared_halves(&mut terms, Op::LtU, sources), None);
    }
}
