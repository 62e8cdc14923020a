//! Bitwise logic of up to three values, as the table that an opcode such as `V_BITOP3_B32` takes.

use smallvec::SmallVec;

use super::ExprBuilder;
use crate::expr::{BitVectors, Op, Subject, Term, TermSet};

pub(super) const LOGIC: [Op; 4] = [Op::And, Op::Or, Op::Xor, Op::Not];
/// Each source's bit in each of the eight rows.
const COLUMNS: [u8; 3] = [0xF0, 0xCC, 0xAA];

pub(super) struct TruthTable {
    pub sources: SmallVec<[Term; 3]>,
    pub rows: u8,
}

/// The tables of a term that take in the definitions of all its operands, or of one of them.
pub(super) fn tabulate(builder: &mut ExprBuilder, term: Term) -> SmallVec<[TruthTable; 4]> {
    let mut tables = SmallVec::new();
    let Some(own) = TruthTable::of(builder, term, TermSet::default()) else { return tables };
    let is_private_logic = |&source: &Term| {
        let definition = builder.terms.defining_op(source);
        definition.is_some_and(|(vreg, op)| LOGIC.contains(&op) && builder.editor.uses().count(vreg) == 1)
    };
    let logic: SmallVec<[Term; 3]> = own.sources.into_iter().filter(is_private_logic).collect();
    if logic.len() > 1 {
        tables.extend(TruthTable::of(builder, term, logic.iter().copied().collect()));
    }
    for &source in logic.iter().rev() {
        tables.extend(TruthTable::of(builder, term, TermSet::from_iter([source])));
    }
    tables
}

impl TruthTable {
    /// The values in `opened` stand for their definitions.
    fn of(builder: &mut ExprBuilder, term: Term, opened: TermSet) -> Option<Self> {
        let mut table = Self { sources: SmallVec::new(), rows: 0 };
        table.rows = table.evaluate(builder, term, opened)?;
        Some(table)
    }

    fn evaluate(&mut self, builder: &mut ExprBuilder, term: Term, opened: TermSet) -> Option<u8> {
        let (op, operands) = match builder.terms.operation(term) {
            Some(operation) => operation,
            None if opened.contains(term) => {
                let (_, op) = builder.terms.defining_op(term)?;
                (op, builder.operands(term, op)?)
            }
            None => return self.column(builder, term),
        };
        let mut operand = |index: usize| self.evaluate(builder, operands[index], opened);
        match op {
            Op::And => Some(operand(0)? & operand(1)?),
            Op::Or => Some(operand(0)? | operand(1)?),
            Op::Xor => Some(operand(0)? ^ operand(1)?),
            Op::Not => Some(!operand(0)?),
            _ => None,
        }
    }

    fn column(&mut self, builder: &ExprBuilder, term: Term) -> Option<u8> {
        match builder.terms.as_constant(term) {
            Some(0) => return Some(0),
            Some(number) if number == builder.terms.width.all_ones() => return Some(u8::MAX),
            _ => {}
        }
        if !self.sources.contains(&term) {
            self.sources.push(term);
        }
        let index = self.sources.iter().position(|&source| source == term)?;
        COLUMNS.get(index).copied()
    }
}
