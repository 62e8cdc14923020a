//! Bitwise logic of up to three values, as the table that an opcode such as `V_BITOP3_B32` takes.

use smallvec::SmallVec;

use crate::expr::{BitVectors, Op, Subject, Term, TermSet};
use crate::passes::fold::values::Speller;

pub(super) const LOGIC: [Op; 4] = [Op::And, Op::Or, Op::Xor, Op::Not];
/// Each source's bit in each of the eight rows.
const COLUMNS: [u8; 3] = [0xF0, 0xCC, 0xAA];

pub(super) struct TruthTable {
    pub sources: SmallVec<[Term; 3]>,
    pub rows: u8,
}

/// The tables of a term that take in the definitions of all its operands, or of one of them.
pub(super) fn tabulate(speller: &mut Speller, term: Term) -> SmallVec<[TruthTable; 4]> {
    let Some(own) = TruthTable::of(speller, term, TermSet::default()) else { return SmallVec::new() };
    let is_private_logic = |&&source: &&Term| {
        let definition = speller.terms.defining_op(source);
        definition.is_some_and(|(vreg, op)| LOGIC.contains(&op) && speller.editor.uses.count(vreg) == 1)
    };
    let open: SmallVec<[Term; 3]> = own.sources.iter().filter(is_private_logic).copied().collect();
    let groups = open.chunks(1).chain((open.len() > 1).then_some(&open[..]));
    groups.rev().filter_map(|group| TruthTable::of(speller, term, group.iter().copied().collect())).collect()
}

impl TruthTable {
    /// The values in `opened` stand for their definitions.
    fn of(speller: &mut Speller, term: Term, opened: TermSet) -> Option<Self> {
        let mut table = Self { sources: SmallVec::new(), rows: 0 };
        table.rows = table.evaluate(speller, term, opened)?;
        Some(table)
    }

    fn evaluate(&mut self, speller: &mut Speller, term: Term, opened: TermSet) -> Option<u8> {
        let (op, operands) = match speller.terms.operation(term) {
            Some(operation) => operation,
            None if opened.contains(term) => {
                let (_, op) = speller.terms.defining_op(term)?;
                (op, speller.operands(term, op)?)
            }
            None => return self.column(speller, term),
        };
        let mut operand = |index: usize| self.evaluate(speller, operands[index], opened);
        match op {
            Op::And => Some(operand(0)? & operand(1)?),
            Op::Or => Some(operand(0)? | operand(1)?),
            Op::Xor => Some(operand(0)? ^ operand(1)?),
            Op::Not => Some(!operand(0)?),
            _ => None,
        }
    }

    fn column(&mut self, speller: &Speller, term: Term) -> Option<u8> {
        match speller.terms.as_constant(term) {
            Some(0) => return Some(0),
            Some(number) if number == speller.terms.width.all_ones() => return Some(u8::MAX),
            _ if !self.sources.contains(&term) => self.sources.push(term),
            _ => {}
        }
        COLUMNS.get(self.sources.iter().position(|&source| source == term)?).copied()
    }
}
