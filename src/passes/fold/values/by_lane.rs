//! Values that follow from the number of the lane, such as the address of a shuffle.
//!
//! They start at the opcodes that count lanes. An operation on them is evaluated in each lane.

use super::{Bounds, Facts, Map, Reader, Values};
use crate::analysis::Site;
use crate::edit::Editor;
use crate::expr::known_bits::KnownBits;
use crate::expr::{Node, Symbol, Width, evaluate, number, ones};
use crate::mir::{Inst, Operand, has_blank_fields};
use crate::target::{Banks, Meaning, OpcodeFlags, Primitive, Role, WORD};

/// A word for each lane of the widest wave. A lane mask has 0 or 1 in each.
pub(crate) type ByLane = [u32; 64];

/// What holds in all lanes of the wave.
pub(super) fn facts_of(lanes: &[u32]) -> Facts {
    let known = lanes.iter().map(|&word| KnownBits::constant(word.into())).reduce(KnownBits::join);
    let bounds = lanes.iter().map(|&word| Bounds { min: word as i32, max: word as i32 }).reduce(Bounds::join);
    Facts::new(Width::new(WORD), known.unwrap_or(KnownBits::unknown(WORD))).with_bounds(bounds.unwrap_or(Bounds::FULL))
}

impl Map<'_> {
    /// What an operand holds in each lane that is active at the site. `banks` tells a word from a lane mask.
    pub fn by_lane(&self, editor: &Editor, operand: &Operand, site: Site, banks: Banks) -> Option<&ByLane> {
        let source = self.source(editor.uses(), operand, Reader::per_lane(site))?;
        let entry = self.get(source.earliest.reg)?;
        let number = entry.by_lane?;
        // A mask is written whole, so it forgets the lanes that have left a loop.
        let has_all_lanes = banks != Banks::SCALAR
            || (self.exec.covers(entry.site, site)
                && (entry.site.region == site.region || !self.exec.may_be_stale(entry.site.block)));
        let holds = (entry.bits, entry.banks) == (source.bits, banks) && source.is_written && has_all_lanes;
        holds.then(|| &self.store.by_lane[number.get() as usize - 1])
    }
}

impl Values<'_> {
    /// The first result of a vector instruction in each lane, if its sources are constants or follow from the lane.
    pub(super) fn evaluate_by_lane(&self, editor: &Editor, inst: Inst, site: Site) -> Option<ByLane> {
        let (_, desc, operands) = editor.function().contents(inst);
        let first_lane = match desc.primitive {
            Some(Primitive::CountLowLanes) => Some(0),
            Some(Primitive::CountHighLanes) => Some(32),
            _ if self.map.store.by_lane.is_empty() || !desc.has_formula => return None,
            _ => None,
        };
        let follows_lane = |position: usize| {
            let source = self.map.source(editor.uses(), &operands[position], Reader::per_lane(site));
            source.and_then(|source| self.map.get(source.earliest.reg)).is_some_and(|entry| entry.by_lane.is_some())
        };
        if (first_lane.is_none() && !desc.source_positions().any(follows_lane))
            || !desc.is(OpcodeFlags::VECTOR)
            || !has_blank_fields(desc, operands)
            || !self.analyses.may_recompute(inst)
        {
            return None;
        }
        let source = |role| self.word_by_lane(editor, &operands[desc.position(role)?], site);
        if let Some(first) = first_lane {
            let (mask, addend) = (source(Role::Src0)?, source(Role::Src1)?);
            let below = |lane: usize| ones(lane.saturating_sub(first) as u16) as u32;
            return Some(std::array::from_fn(|lane| {
                addend[lane].wrapping_add((mask[lane] & below(lane)).count_ones())
            }));
        }
        let mask = || self.map.by_lane(editor, &operands[desc.position(Role::Src2)?], site, Banks::SCALAR).copied();
        evaluate_in_lanes(desc.meaning()?, source, mask)
    }

    fn word_by_lane(&self, editor: &Editor, operand: &Operand, site: Site) -> Option<ByLane> {
        if let Some(number) = operand.as_imm() {
            return Some([number as u32; 64]);
        }
        let source = self.map.source(editor.uses(), operand, Reader::per_lane(site))?;
        if let Some(number) = source.certain().as_constant() {
            return Some([number as u32; 64]);
        }
        self.map.by_lane(editor, operand, site, Banks::VECTOR).copied()
    }
}

fn evaluate_in_lanes(
    meaning: &Meaning,
    source: impl Fn(Role) -> Option<ByLane>,
    mask: impl Fn() -> Option<ByLane>,
) -> Option<ByLane> {
    if meaning.bits != WORD || !meaning.is_integer() {
        return None;
    }
    let width = Width::new(WORD);
    let mut columns: Vec<ByLane> = Vec::new();
    for &node in &meaning.formula.nodes()[..=meaning.result()?.index()] {
        let mut column = [0; 64];
        match node {
            Node::Variable(index) => column = source(Role::SOURCES[usize::from(index)])?,
            Node::Symbol(Symbol::Flag) => column = mask()?,
            Node::Apply(op, operands) => {
                for (lane, word) in column.iter_mut().enumerate() {
                    *word = evaluate(&width, op, operands.map(|operand| columns[operand.index()][lane].into()))? as u32;
                }
            }
            atom => column.fill(number(width, atom)? as u32),
        }
        columns.push(column);
    }
    columns.pop()
}
