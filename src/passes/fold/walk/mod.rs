//! The walk: visits each instruction once, simplifies it, takes the folds that cost nothing, and records its results.

mod moves;
mod operations;

use super::formula::Terms;
use super::map::Map;
use super::simplify::Outcome;
use super::{SpecialRegisters, Spot, Surroundings, copies, free, is_fixed_as, phis};
use crate::analysis::Region;
use crate::edit::Editor;
use crate::mir::{Block, Function, IdVec, Inst, Operand, VReg};
use crate::target::{Desc, Opcode, OpcodeFlags, Target};

/// What the walk leaves for the steps that need use counts.
#[derive(Default)]
pub(super) struct Agenda {
    /// Instructions with operands that have to compete, or that cost bytes to fold.
    pub open: Vec<Spot>,
    pub copies: Vec<Spot>,
    /// Instructions that may fold into the producer of their source.
    pub consumers: Vec<Spot>,
    /// Instructions that may take over the work of a producer.
    pub fusions: Vec<Spot>,
    /// Instructions that could be simpler if later steps took their flag's readers away.
    pub held: Vec<Spot>,
    /// PHIs with an input that the walk could not see yet.
    pub loop_phis: Vec<Spot>,
    /// Instructions whose flag lost a reader.
    pub abandoned_writers: Vec<Inst>,
    pub removed_edges: bool,
    /// Something happened after which another round may find more.
    pub is_stale: bool,
}

pub(super) struct Walk<'a, 'f, 'e> {
    editor: &'a mut Editor<'f>,
    map: &'a mut Map<'e>,
    agenda: &'a mut Agenda,
    surroundings: &'a Surroundings<'a>,
    target: &'a Target,
    special: SpecialRegisters,
    /// What the instruction at hand is known to leave in special registers.
    after: SpecialRegisters,
    /// Room for `free` to work in.
    doubtful: Vec<free::Doubtful>,
    /// The blocks that control can still reach, of those visited. Empty until an edge is removed.
    reached: IdVec<Block, bool>,
    /// Whether an instruction got a plainer opcode.
    simplified: bool,
}

impl<'a, 'f, 'e> Walk<'a, 'f, 'e> {
    pub fn new(
        editor: &'a mut Editor<'f>,
        map: &'a mut Map<'e>,
        agenda: &'a mut Agenda,
        surroundings: &'a Surroundings<'a>,
    ) -> Self {
        let (target, special) = (surroundings.target, SpecialRegisters::UNKNOWN);
        Self {
            editor,
            map,
            agenda,
            surroundings,
            target,
            special,
            after: special,
            doubtful: Vec::new(),
            reached: IdVec::default(),
            simplified: false,
        }
    }

    /// Visits instructions again after they were edited. Returns whether their users have to be visited too.
    pub fn revisit(mut self, spots: &[Spot]) -> bool {
        let mut terms = Terms::EMPTY;
        for &spot in spots {
            if self.editor.function.block_of(spot.inst).is_some() {
                let result = self.editor.function.operands(spot.inst).first().and_then(Operand::defined_vreg);
                let before = result.and_then(|vreg| self.map.get(vreg).copied());
                self.special = SpecialRegisters::UNKNOWN;
                self.visit(spot, &mut terms);
                let after = result.and_then(|vreg| self.map.get(vreg));
                self.simplified |= before.zip(after).is_some_and(|(before, after)| after.may_say_more_than(&before));
            }
        }
        self.simplified
    }

    pub fn run(mut self) {
        let (cfg, mut terms) = (&self.surroundings.survey.cfg, Terms::EMPTY);
        for &block in cfg.order() {
            if self.agenda.removed_edges && !self.map.exec.loops.is_irreducible() {
                self.reached.grow(self.editor.function.block_ids(), true);
                let mut earlier = cfg.predecessors(block).iter().filter(|&&from| cfg.rank(from) < cfg.rank(block));
                self.reached[block] =
                    earlier.any(|&from| is_live_edge(self.editor.function, &self.reached, from, block));
            }
            self.special = SpecialRegisters::UNKNOWN;
            let mut site = self.map.exec.entry(block);
            let mut cursor = self.editor.function.first(block).filter(|_| self.reached.get(block) != Some(&false));
            while let Some(inst) = cursor {
                if self.editor.function.block_of(inst).is_some() && self.visit(Spot { inst, site }, &mut terms) {
                    site.region = Region::after(inst);
                }
                cursor = self.editor.function.next(inst);
            }
        }
    }

    /// Returns whether the instruction writes exec.
    #[inline(never)]
    fn visit(&mut self, spot: Spot, terms: &mut Terms) -> bool {
        let (inst, function) = (spot.inst, &*self.editor.function);
        let (data, operands) = (function.inst(inst), function.operands(inst));
        let mut desc = self.target.desc(data.opcode);
        if is_fixed_as(function, desc, data.flags, operands) || self.surroundings.survey.is_illegal(inst) {
            return self.pass_over(spot);
        }
        if let [result, Operand::Imm(number), ..] = *operands
            && let Some(result) = result.vreg().filter(|_| desc.is_bare_move() && desc.writes().is_empty())
        {
            if self.editor.uses.count(result) == 0 {
                self.editor.unused.push(result);
            }
            copies::record_number(self.editor.function, self.map, spot, result, number);
            return false;
        }
        let writes_physical = !desc.writes().is_empty()
            || desc.is(OpcodeFlags::CALL)
            || operands[..desc.def_count()].iter().any(|result| result.vreg().is_none());
        if writes_physical {
            self.after = SpecialRegisters::UNKNOWN;
        }
        // Each rewrite leaves a plainer opcode, so this ends.
        while self.visit_opcode(spot, desc, terms) == Outcome::Rewritten {
            self.simplified = true;
            desc = self.target.desc(self.editor.function.opcode(inst));
        }
        writes_physical && self.note_physical_writes(inst)
    }

    /// For an instruction that is left as it is. Returns whether it writes exec.
    #[inline(never)]
    fn pass_over(&mut self, spot: Spot) -> bool {
        let function = &*self.editor.function;
        if function.opcode(spot.inst).is_debug() {
            return false;
        }
        for vreg in function.operands(spot.inst).iter().filter_map(Operand::defined_vreg) {
            self.map.define(function, vreg, spot.site);
        }
        self.special.forget(function, spot.inst)
    }

    /// Returns whether they include exec.
    #[inline(never)]
    fn note_physical_writes(&mut self, inst: Inst) -> bool {
        if self.editor.function.block_of(inst).is_none() {
            return false;
        }
        let (writes_exec, after) = (self.special.forget(self.editor.function, inst), &self.after);
        self.special.condition = after.condition.or(self.special.condition);
        self.special.carry = after.carry.or(self.special.carry);
        self.special.index = after.index.or(self.special.index);
        writes_exec
    }

    #[inline(always)]
    fn visit_opcode(&mut self, spot: Spot, desc: Desc<'a>, terms: &mut Terms) -> Outcome {
        if !desc.opcode.passes_values_on() {
            return self.visit_instruction(spot, desc, terms);
        }
        match (desc.opcode, self.editor.function.operands(spot.inst)[0].vreg()) {
            (Opcode::COPY, _) => self.visit_move(spot, 1),
            (Opcode::REG_SEQUENCE, Some(result)) => copies::record_sequence(self.editor, self.map, spot, result),
            (Opcode::INSERT_SUBREG, Some(result)) => copies::record_insertion(self.editor, self.map, spot, result),
            (Opcode::PHI, Some(result)) => self.visit_phi(spot, result),
            _ => {}
        }
        Outcome::Unchanged
    }

    #[inline(never)]
    fn visit_phi(&mut self, spot: Spot, result: VReg) {
        let (function, cfg, block) = (&*self.editor.function, &self.surroundings.survey.cfg, spot.site.block);
        let is_live = |from| {
            cfg.is_reachable(from) && (!self.agenda.removed_edges || is_live_edge(function, &self.reached, from, block))
        };
        let found = phis::record(self.editor, self.map, spot, result, is_live);
        self.agenda.copies.extend(found.is_constant.then_some(spot));
        self.agenda.loop_phis.extend(found.has_unseen_input.then_some(spot));
    }
}

/// Blocks that `reached` doesn't list count as reached.
fn is_live_edge(function: &Function, reached: &IdVec<Block, bool>, from: Block, to: Block) -> bool {
    reached.get(from) != Some(&false) && function.successors(from).any(|successor| successor == to)
}
