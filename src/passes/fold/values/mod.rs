//! What each register holds, and whether that may be read in its place. Nothing here edits the function.

mod bounds;
mod by_lane;
mod copies;
mod edges;
mod facts;
mod follow;
mod map;
mod phis;
mod results;
mod special;

pub(super) use bounds::Bounds;
pub(super) use by_lane::ByLane;
pub(super) use facts::{Facts, Lanes};
pub(super) use follow::{Reader, Source};
pub(super) use map::{Entry, Holds, Map, Slice};
pub(super) use results::Results;

use super::analyses::Analyses;
use crate::analysis::{Exec, Site};
use crate::edit::Editor;
use crate::mir::{Function, Inst, Operand, VReg, has_blank_fields};
use crate::target::{Opcode, Role};
use edges::LiveEdges;
use map::Store;
use special::SpecialRegisters;

/// Something that has become known after those whom it concerns may have been visited.
#[derive(Clone, Copy, Debug)]
pub(crate) enum News {
    /// About what the register holds.
    Register(VReg),
    /// About a special register that the instruction reads, or about the edges that lead to a PHI.
    Inst(Inst),
}

pub(crate) struct Values<'a> {
    pub analyses: &'a Analyses,
    pub map: Map<'a>,
    pub edges: LiveEdges,
    pub special: SpecialRegisters,
    news: Vec<News>,
}

/// What one round of the fold hands to the next.
pub(crate) struct Knowledge {
    store: Store,
    special: SpecialRegisters,
}

impl Knowledge {
    pub fn none(function: &Function) -> Self {
        Self { store: Store::new(function), special: SpecialRegisters::default() }
    }
}

impl<'a> Values<'a> {
    pub fn new(analyses: &'a Analyses, Knowledge { store, special }: Knowledge) -> Self {
        Self { analyses, map: Map::new(analyses, store), edges: LiveEdges::default(), special, news: Vec::new() }
    }

    pub fn into_knowledge(self) -> Knowledge {
        Knowledge { store: self.map.store, special: self.special }
    }

    pub fn exec(&self) -> &'a Exec {
        &self.analyses.exec
    }

    pub fn has_news(&self) -> bool {
        !self.news.is_empty()
    }

    pub fn take_news(&mut self) -> impl Iterator<Item = News> {
        self.news.drain(..)
    }

    /// Where the instruction runs. `None` if it has been removed, or control cannot reach it.
    pub fn site(&self, editor: &Editor, inst: Inst) -> Option<Site> {
        let block = editor.function().block_of(inst)?;
        if !editor.cfg().is_reachable(block) || !self.edges.reaches(block) {
            return None;
        }
        Some(self.exec().site(block, editor.original(inst)))
    }

    /// Whether one comes before another of its block.
    pub fn precedes(&self, editor: &Editor, one: Inst, other: Inst) -> bool {
        let position = |inst| self.analyses.position[editor.original(inst)];
        if position(one) != position(other) {
            return position(one) < position(other);
        }
        // A new instruction has the position of the one that it stands beside.
        let onwards = std::iter::successors(editor.function().next(one), |&inst| editor.function().next(inst));
        onwards.take_while(|&inst| position(inst) == position(one)).any(|inst| inst == other)
    }

    /// Records what the instruction's results hold. `results` are what its formula says of them, if it has one.
    /// What was recorded before stays true, since no register ever changes its value.
    pub fn record(&mut self, editor: &Editor, inst: Inst, site: Site, results: Results) {
        let (_, desc, operands) = editor.function().contents(inst);
        match (desc.opcode, operands.first().and_then(Operand::vreg), desc.position(Role::Src0)) {
            (Opcode::COPY, ..) => self.record_move(editor, inst, site, &operands[1]),
            (Opcode::REG_SEQUENCE, Some(result), _) => self.record_sequence(editor, inst, site, result),
            (Opcode::INSERT_SUBREG, Some(result), _) => self.record_insertion(editor, inst, site, result),
            (Opcode::PHI, Some(result), _) => self.record_phi(editor, inst, site, result),
            (_, _, Some(source)) if desc.is_move && has_blank_fields(desc, operands) => {
                self.record_move(editor, inst, site, &operands[source]);
            }
            _ => self.record_operation(editor, inst, site, results),
        }
    }

    /// For an instruction that is left as it is.
    pub fn record_unknown(&mut self, editor: &Editor, inst: Inst, site: Site) {
        for vreg in editor.function().operands(inst).iter().filter_map(Operand::defined_vreg) {
            if let Some(entry) = Entry::blank(editor.function(), vreg, site) {
                self.set(vreg, entry);
            }
        }
    }

    fn set(&mut self, vreg: VReg, entry: Entry) {
        if self.map.set(vreg, entry) {
            self.news.push(News::Register(vreg));
        }
    }
}
