//! What each register holds, and whether that may be read in its place.

mod candidates;
mod constants;
mod copies;
pub(crate) mod demanded_bits;
mod edges;
mod facts;
mod halves;
pub(crate) mod known_bits;
mod map;
mod phis;
mod propagate;
mod results;
mod special;
mod spell;
mod terms;

pub(super) use candidates::{Candidate, Use};
pub(super) use constants::spell_constant;
pub(super) use edges::LiveEdges;
pub(super) use facts::{Facts, Lanes};
pub(super) use halves::Half;
pub(super) use map::{Holds, Map, Reader, Slice, Source};
pub(super) use spell::Speller;
pub(super) use terms::{Kind, Spelled, Terms};

use super::analyses::Analyses;
use crate::analysis::Site;
use crate::edit::{Editor, Stage};
use crate::mir::{Inst, Operand, has_blank_fields};
use crate::passes::dead_code;
use crate::target::{Opcode, Role};
use propagate::Propagated;
use special::SpecialRegisters;

pub(super) struct Values<'a> {
    pub analyses: &'a Analyses,
    pub map: Map<'a>,
    pub edges: LiveEdges,
    special: SpecialRegisters,
}

/// What the later steps need to know of an instruction that has just been visited.
#[derive(Default)]
pub(super) struct Visit {
    pub formula: Option<Spelled>,
    /// An operand may be foldable at some cost.
    pub has_candidates: bool,
}

impl<'a> Values<'a> {
    pub(super) fn new(editor: &Editor, analyses: &'a Analyses) -> Self {
        let map = Map::new(editor.function, analyses);
        Self { analyses, map, edges: LiveEdges::default(), special: SpecialRegisters::default() }
    }

    /// Where the instruction runs. `None` if it has been removed, or control cannot reach it.
    pub fn site(&self, editor: &Editor, inst: Inst) -> Option<Site> {
        let block = editor.function.block_of(inst)?;
        let is_reachable = editor.cfg.is_reachable(block) && self.edges.reaches(block);
        is_reachable.then(|| self.analyses.exec.site(block, editor.original(inst)))
    }

    /// Whether one is known to come before another of its block.
    pub fn precedes(&self, editor: &Editor, one: Inst, other: Inst) -> bool {
        self.analyses.position[editor.original(one)] < self.analyses.position[editor.original(other)]
    }

    /// Makes the operands name their values directly where that costs nothing, and records what the results hold.
    pub fn update(&mut self, editor: &mut Editor, terms: &mut Terms, inst: Inst, site: Site) -> Visit {
        if editor.function.opcode(inst).is_debug() {
            return Visit::default();
        }
        if !self.analyses.may_rewrite(inst) {
            results::record_unknown(editor, &mut self.map, inst, site);
            return Visit::default();
        }
        if dead_code::is_unused_move(editor, inst) {
            editor.worklist.push(Stage::Unused, inst);
        }
        let Propagated { is_edited, has_candidates } = propagate::run(editor, &self.map, inst, site);
        if is_edited {
            // Use counts are then exact, and what follows sees the instruction as it now is.
            dead_code::remove_unused(editor);
            editor.worklist.cancel(Stage::Values, inst);
        }
        let formula = editor.function.block_of(inst).and_then(|_| self.record_results(editor, terms, inst, site));
        Visit { formula, has_candidates }
    }

    fn record_results(&mut self, editor: &mut Editor, terms: &mut Terms, inst: Inst, site: Site) -> Option<Spelled> {
        let (_, desc, operands) = editor.function.contents(inst);
        match (desc.opcode, operands.first().and_then(Operand::vreg), desc.position(Role::Src0)) {
            (Opcode::COPY, ..) => copies::record_move(editor, self, inst, site, 1),
            (Opcode::REG_SEQUENCE, Some(result), _) => {
                copies::record_sequence(editor, &mut self.map, inst, site, result)
            }
            (Opcode::INSERT_SUBREG, Some(result), _) => {
                copies::record_insertion(editor, &mut self.map, inst, site, result)
            }
            (Opcode::PHI, Some(result), _) => phis::record(editor, self, inst, site, result),
            (_, _, Some(source)) if desc.is_move && has_blank_fields(desc, operands) => {
                copies::record_move(editor, self, inst, site, source);
            }
            _ => {
                let formula = terms.spell(editor, self, inst, site);
                self.record(editor, terms, inst, site, formula.as_ref());
                return formula;
            }
        }
        None
    }
}
