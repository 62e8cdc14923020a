//! What any rule of algebra matches, so that a new rule is fuzzed without a shape of its own.

use super::Generator;
use super::instruction::Request;
use crate::expr::{Formula, Node, Op, Term, Width, evaluate_formula, ones};
use crate::mir::Operand;
use crate::target::{Bank, Element, OpcodeFlags, RewriteRule, Role, WORD};

/// How often constants are drawn for a rule's condition. The last draw stands even if it fails.
const MAX_DRAWS: usize = 150;
const MASKS: [u64; 7] = [0xFF, 0x3FF, 0xFFFF, 0xFF00, 0x7F_FFFF, 0xFFFF_FFF0, 0xFFFF_FFFF];

struct Pattern<'a> {
    formula: &'a Formula,
    bank: Bank,
    /// For the variables that are constants.
    numbers: [Option<u64>; Formula::VARIABLES],
    /// How many in a hundred of the others are small.
    small_share: u8,
    /// What holds each term that is built.
    operands: Vec<Option<Operand>>,
}

pub(super) fn pattern(generator: &mut Generator) -> Option<()> {
    // More can go wrong on the way to a longer pattern, so it is tried more often.
    let drawn = (0..generator.rng.u8(1..=2)).filter_map(|_| generator.rng.choice(generator.target.rules()));
    let rule = drawn.max_by_key(|rule| rule.formula.nodes().len()).filter(|rule| rule.applies_at(WORD))?;
    let bank = if generator.percent(20) { Bank::Scalar } else { Bank::Vector };
    let numbers = numbers(generator, rule);
    let operands = vec![None; rule.formula.nodes().len()];
    let small_share = if rule.when.is_some() { 50 } else { 10 };
    let result =
        Pattern { formula: &rule.formula, bank, numbers, small_share, operands }.build(generator, rule.from)?;
    generator.publish(result);
    Some(())
}

fn numbers(generator: &mut Generator, rule: &RewriteRule) -> [Option<u64>; Formula::VARIABLES] {
    let formula = &rule.formula;
    let is_asked = |index: usize| {
        let is_it = |term: Term| formula[term] == Node::Variable(index as u8);
        formula.nodes().iter().any(|node| matches!(*node, Node::Apply(Op::IsConstant, [term, ..]) if is_it(term)))
    };
    let is_count = |index: usize| {
        let counts = |node: &Node| match *node {
            Node::Apply(op, [_, count, _]) if op.is_shift() || op.is_extension() => {
                formula[count] == Node::Variable(index as u8)
            }
            _ => false,
        };
        formula.nodes().iter().any(counts)
    };
    let is_constant: [bool; Formula::VARIABLES] =
        std::array::from_fn(|index| is_asked(index) || generator.percent(if is_count(index) { 70 } else { 15 }));
    let mut drawn = [0; Formula::VARIABLES];
    for _ in 0..if generator.percent(80) { MAX_DRAWS } else { 1 } {
        drawn = drawn.map(|_| match generator.rng.u8(..10) {
            0..4 => generator.rng.u64(..=32),
            4..7 => generator.rng.u64(..=8),
            _ => generator.pick(MASKS),
        });
        if rule.when.is_none_or(|when| evaluate_formula(Width::new(WORD), formula, when, &drawn) != Some(0)) {
            break;
        }
    }
    std::array::from_fn(|index| is_constant[index].then_some(drawn[index]))
}

/// For a condition that asks for known bits or a range.
fn small(generator: &mut Generator) -> Option<Operand> {
    let sources = [Operand::Imm(generator.pick([4, 7, 28, 255])), generator.variable(Bank::Vector, WORD)];
    generator.step(&["V_AND_B32_e64"], &sources)
}

impl Pattern<'_> {
    /// `None` if no opcode does just one of its operations.
    fn build(&mut self, generator: &mut Generator, term: Term) -> Option<Operand> {
        if let Some(operand) = self.operands[term.index()] {
            return Some(operand);
        }
        let operand = match self.formula[term] {
            Node::Number(number) => self.constant(generator, number as u64),
            Node::Variable(index) => match self.numbers[usize::from(index)] {
                Some(number) => self.constant(generator, number),
                None if self.bank == Bank::Vector && generator.percent(self.small_share) => small(generator)?,
                None => generator.value(self.bank, WORD, Element::I32),
            },
            Node::Apply(Op::Select, [_, then, otherwise]) => {
                let arms = [self.build(generator, otherwise)?, self.build(generator, then)?];
                let opcode = generator.one_of(&["V_CNDMASK_B32_e64"]).filter(|_| self.bank == Bank::Vector)?;
                generator.compute(opcode, &Request::plain().with_sources(&arms))?
            }
            Node::Apply(Op::Zext, [value, bits, _]) => {
                let Node::Number(bits) = self.formula[bits] else { return self.field(generator, term) };
                let sources = [self.build(generator, value)?, self.constant(generator, ones(bits as u16))];
                self.operation(generator, Op::And, &sources)?
            }
            Node::Apply(Op::Sext, _) => self.field(generator, term)?,
            Node::Apply(op, operands) => {
                let sources = operands[..op.arity()].iter().map(|&operand| self.build(generator, operand));
                let sources = sources.collect::<Option<Vec<_>>>()?;
                self.operation(generator, op, &sources)?
            }
            Node::Symbol(_) | Node::Float(_) => return None,
        };
        Some(*self.operands[term.index()].insert(operand))
    }

    /// An extension of a value, or of a shift of one, as an opcode that extracts a field.
    fn field(&mut self, generator: &mut Generator, term: Term) -> Option<Operand> {
        let Node::Apply(op, [value, bits, _]) = self.formula[term] else { return None };
        let (name, shift) = if op == Op::Sext { ("V_BFE_I32_e64", Op::Ashr) } else { ("V_BFE_U32_e64", Op::Lshr) };
        let (word, offset) = match self.formula[value] {
            Node::Apply(op, [word, offset, _]) if op == shift => (word, self.build(generator, offset)?),
            _ => (value, Operand::Imm(0)),
        };
        let sources = [self.build(generator, word)?, offset, self.build(generator, bits)?];
        generator.step(&[name], &sources).filter(|_| self.bank == Bank::Vector)
    }

    fn constant(&self, generator: &mut Generator, number: u64) -> Operand {
        if generator.rng.bool() {
            Operand::Imm((number as i32).into())
        } else {
            generator.constant(self.bank, WORD, number & ones(WORD))
        }
    }

    fn operation(&self, generator: &mut Generator, op: Op, sources: &[Operand]) -> Option<Operand> {
        let target = generator.target;
        let unit = if self.bank == Bank::Scalar { OpcodeFlags::SCALAR } else { OpcodeFlags::VECTOR };
        let fitting = target.selectable(op).iter().filter(|choice| (choice.unit, choice.bits) == (unit, WORD));
        let requests =
            fitting.map(|choice| target.desc(choice.opcode)).filter(|desc| desc.def_count() > 0).filter_map(|desc| {
                let meaning = desc.meaning()?;
                let Node::Apply(_, operands) = meaning.formula[meaning.result()?] else { return None };
                let with_source = |request: Request, (operand, &source)| match meaning.formula[operand] {
                    Node::Variable(index) => Some(request.with(Role::SOURCES[usize::from(index)], source)),
                    _ => None,
                };
                Some((desc.opcode, operands.into_iter().zip(sources).try_fold(Request::plain(), with_source)?))
            });
        let (opcode, request) = generator.rng.choice(requests.collect::<Vec<_>>())?;
        if generator.percent(25) {
            generator.interleave();
        }
        generator.compute(opcode, &request)
    }
}
