//! The walk: visits each instruction once, simplifies it, takes the folds that cost nothing, and records its results.

use super::evaluate::{Evaluation, evaluate};
use super::formula::Terms;
use super::known::{Known, ones};
use super::leftover_copies::is_half_of_scalar;
use super::map::{Lanes, Map, Reader, Source};
use super::simplify::{self, Outcome};
use super::special::Identity;
use super::{SpecialRegisters, Spot, Surroundings, branches, copies, free, fuse, is_fixed_as, output, phis, results};
use crate::mir::{Block, Function, IdVec, Inst, Operand, RegFlags, VReg};
use crate::passes::editor::Editor;
use crate::passes::exec::Region;
use crate::passes::flags::{Access, Flags};
use crate::passes::{Rule, dead_code};
use crate::target::{Desc, Opcode, OpcodeFlags, Role, Takes, Target};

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

pub(super) struct Walk<'a, 'f> {
    editor: &'a mut Editor<'f>,
    map: &'a mut Map,
    agenda: &'a mut Agenda,
    surroundings: &'a Surroundings<'a>,
    target: &'a Target,
    special: SpecialRegisters,
    /// The blocks that control can still reach, of those visited. Empty until an edge is removed.
    reached: IdVec<Block, bool>,
    /// Whether an instruction got a plainer opcode.
    simplified: bool,
}

impl<'a, 'f> Walk<'a, 'f> {
    pub fn new(
        editor: &'a mut Editor<'f>,
        map: &'a mut Map,
        agenda: &'a mut Agenda,
        surroundings: &'a Surroundings<'a>,
    ) -> Self {
        let (target, special) = (surroundings.target, SpecialRegisters::UNKNOWN);
        Self { editor, map, agenda, surroundings, target, special, reached: IdVec::default(), simplified: false }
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
        let (cfg, mut terms) = (self.surroundings.cfg, Terms::EMPTY);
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
    #[inline]
    fn visit(&mut self, spot: Spot, terms: &mut Terms) -> bool {
        let (inst, function) = (spot.inst, &*self.editor.function);
        let (opcode, operands) = (function.opcode(inst), function.operands(inst));
        if opcode.is_debug() {
            return false;
        }
        let desc = self.target.desc(opcode);
        if is_fixed_as(function, inst, desc) || self.surroundings.is_illegal(inst) {
            self.define_results(spot);
            return self.special.forget(self.editor.function, inst);
        }
        let writes_physical =
            !desc.writes().is_empty() || operands[..desc.def_count()].iter().any(|result| result.vreg().is_none());
        let mut after = SpecialRegisters::UNKNOWN;
        let mut outcome = self.visit_opcode(spot, desc, terms, &mut after);
        // Each rewrite leaves a plainer opcode, so this ends.
        while outcome == Outcome::Rewritten {
            self.simplified = true;
            outcome = self.visit_opcode(spot, self.target.desc(self.editor.function.opcode(inst)), terms, &mut after);
        }
        if !(writes_physical || desc.is(OpcodeFlags::CALL)) || self.editor.function.block_of(inst).is_none() {
            return false;
        }
        let writes_exec = self.special.forget(self.editor.function, inst);
        self.special.condition = after.condition.or(self.special.condition);
        self.special.carry = after.carry.or(self.special.carry);
        self.special.index = after.index.or(self.special.index);
        writes_exec
    }

    /// `after` gets what the instruction is known to leave in special registers.
    fn visit_opcode(&mut self, spot: Spot, desc: Desc<'a>, terms: &mut Terms, after: &mut SpecialRegisters) -> Outcome {
        let function = &*self.editor.function;
        let result = || function.operands(spot.inst)[0].vreg();
        match function.opcode(spot.inst) {
            Opcode::COPY => self.visit_move(spot, 1, after),
            Opcode::REG_SEQUENCE => {
                result().into_iter().for_each(|result| copies::record_sequence(self.editor, self.map, spot, result))
            }
            Opcode::INSERT_SUBREG => {
                result().into_iter().for_each(|result| copies::record_insertion(self.editor, self.map, spot, result))
            }
            Opcode::PHI => result().into_iter().for_each(|result| self.visit_phi(spot, result)),
            _ => return self.visit_instruction(spot, desc, terms, after),
        }
        Outcome::Unchanged
    }

    fn visit_phi(&mut self, spot: Spot, result: VReg) {
        let (function, cfg, block) = (&*self.editor.function, self.surroundings.cfg, spot.site.block);
        let is_live = |from| {
            cfg.is_reachable(from) && (!self.agenda.removed_edges || is_live_edge(function, &self.reached, from, block))
        };
        let found = phis::record(self.editor, self.map, spot, result, is_live);
        self.agenda.copies.extend(found.is_constant.then_some(spot));
        self.agenda.loop_phis.extend(found.has_unseen_input.then_some(spot));
    }

    #[inline]
    fn visit_move(&mut self, spot: Spot, position: usize, after: &mut SpecialRegisters) {
        let function = &*self.editor.function;
        let operands = function.operands(spot.inst);
        let (result, operand, is_copy) = (operands[0], operands[position], function.opcode(spot.inst) == Opcode::COPY);
        let source = match result.vreg() {
            Some(result) => {
                if self.editor.uses.count(result) == 0 && dead_code::is_move(function, spot.inst) {
                    self.editor.unused.push(result);
                }
                copies::record(self.editor, self.map, &self.special, spot, result, &operand)
            }
            None => self.visit_physical_move(spot, &operand, after),
        };
        let regs = result.as_reg().zip(operand.as_reg()).filter(|_| is_copy && source.is_none());
        if regs.is_some_and(|(result, read)| is_half_of_scalar(self.editor.function, result, read)) {
            self.agenda.copies.push(spot);
        }
        if let Some(source) = source.filter(|_| is_copy) {
            copies::shorten(self.editor, spot, &source);
            let changes_bank = result
                .as_reg()
                .zip(operand.as_reg())
                .is_some_and(|(to, from)| self.editor.function.banks(to.reg) != self.editor.function.banks(from.reg));
            if changes_bank
                || source.origin != source.home
                || source.constant().is_some()
                || self.map.symbol(&source).is_some()
            {
                self.agenda.copies.push(spot);
            }
        }
    }

    /// Returns the source, unless the move is removed or is no plain transfer.
    fn visit_physical_move(&mut self, spot: Spot, operand: &Operand, after: &mut SpecialRegisters) -> Option<Source> {
        let result = *self.editor.function.operands(spot.inst)[0].as_reg()?;
        let (reg, roles) = (result.physical()?, self.target.roles());
        let source = self
            .map
            .source(&self.editor.uses, operand, Reader::per_lane(spot.site))
            .filter(|source| source.bits == reg.bits());
        let number = operand
            .as_imm()
            .map(|value| value as u64 & ones(reg.bits()))
            .or(source.and_then(|source| source.constant()));
        if roles.carry == Some(reg) {
            after.carry = number
                .map(|number| (Known::constant(number), Lanes::Any))
                .or(source.map(|source| (source.known, self.map.lanes(&source, spot.site))));
        } else if roles.index == Some(reg) && !result.is(RegFlags::DEAD) {
            after.index = number.map(Identity::Number).or(source.map(|source| Identity::Register(source.origin)));
            if after.index.is_some() && after.index == self.special.index {
                self.editor.report.fired(Rule::RepeatedIndex);
                self.editor.remove(spot.inst);
                return None;
            }
        }
        source.filter(|_| roles.condition != Some(reg))
    }

    #[inline]
    fn visit_instruction(
        &mut self,
        spot: Spot,
        desc: Desc<'a>,
        terms: &mut Terms,
        after: &mut SpecialRegisters,
    ) -> Outcome {
        let (inst, meaning) = (spot.inst, desc.meaning());
        let operands = &self.editor.function.operands(inst)[..desc.slots().len()];
        let is_move = meaning.is_some_and(|meaning| meaning.is_move());
        if is_move && matches!(operands, [_, Operand::Imm(_)]) {
            self.visit_move(spot, 1, after);
            return Outcome::Unchanged;
        }
        // The positions of the operands for which the map may have something else.
        let mut promising = 0_u64;
        for (position, operand) in operands.iter().enumerate().skip(desc.def_count()) {
            promising |= u64::from(operand.vreg().is_some_and(|vreg| !self.map.is_opaque(vreg))) << position;
        }
        let has_formula = meaning.is_some_and(|meaning| !meaning.nodes.is_empty()) && !is_move;
        let float_op = meaning.and_then(|meaning| meaning.float?.op);
        let mut evaluation = None;
        if has_formula || desc.is(OpcodeFlags::PACKED_MODIFIERS) {
            let reader = Reader { site: spot.site, sees_inactive_lanes: desc.is(OpcodeFlags::CROSS_LANE) };
            let sources =
                Role::SOURCES.map(|role| self.map.source(&self.editor.uses, &operands[desc.position(role)?], reader));
            if has_formula {
                evaluation = evaluate(self.editor, self.map, &self.special, spot, desc, &sources, terms);
            }
            if self.simplify(spot, desc, evaluation.as_ref(), &sources) {
                return if self.editor.function.block_of(inst).is_some() {
                    Outcome::Rewritten
                } else {
                    Outcome::Unchanged
                };
            }
        } else if meaning.is_some_and(|meaning| meaning.lane_read)
            && simplify::lane_read(self.editor, self.map, spot, desc).is_some()
        {
            return Outcome::Rewritten;
        }
        if promising != 0 {
            let left = free::take(self.editor, self.map, spot, desc, promising);
            self.agenda.open.extend(left.is_open.then_some(spot));
            self.agenda.is_stale |= left.has_new_modifiers && has_formula;
        }
        self.agenda.fusions.extend(desc.is(OpcodeFlags::BYTE_OFFSET).then_some(spot));
        if float_op.is_some_and(|op| output::is_candidate(self.editor.function, inst, desc, op)) {
            self.agenda.consumers.push(spot);
        }

        let operands = self.editor.function.operands(inst);
        let is_plain = || {
            desc.slots()
                .iter()
                .zip(operands)
                .all(|(slot, operand)| slot.takes != Takes::Field || *operand == Operand::Imm(0))
        };
        match desc.position(Role::Src0) {
            Some(position) if is_move && is_plain() => self.visit_move(spot, position, after),
            _ => results::record(self.editor.function, self.map, spot, desc, evaluation.as_ref(), after),
        }
        Outcome::Unchanged
    }

    /// Returns whether the instruction changed.
    #[inline]
    fn simplify(
        &mut self,
        spot: Spot,
        desc: Desc,
        evaluation: Option<&Evaluation>,
        sources: &[Option<Source>; 3],
    ) -> bool {
        let (edits, inst, live) = (self.editor.edits, spot.inst, &self.surroundings.live);
        let mut outcome = Outcome::Unchanged;
        let may_read_flags =
            desc.reads().len() > usize::from(desc.is(OpcodeFlags::VECTOR)) || self.special.carry_is_written();
        let reads = if may_read_flags { Access::of(self.editor.function, inst).reads } else { Flags::empty() };
        match evaluation.map(|evaluation| (evaluation, evaluation.taken())) {
            Some((_, Some(is_taken))) => {
                self.agenda.removed_edges |= branches::fold(self.editor, spot.site.block, inst, is_taken).is_some()
            }
            Some((evaluation, None)) => outcome = simplify::simplify(self.editor, live, inst, evaluation),
            None => {}
        }
        if self.editor.edits == edits
            && let Some(twin) = self.target.negated_twin(self.editor.function.opcode(inst))
            && simplify::negate_constant(self.editor, live, inst, twin, sources).is_none()
            && !desc.writes().is_empty()
        {
            outcome = Outcome::Held;
        }
        if self.editor.edits > edits {
            self.agenda.abandoned_writers.extend(self.special.writers(reads));
            self.agenda.is_stale |= !reads.is_empty();
            return true;
        }
        // Only a whole walk knows what the flags hold.
        self.agenda.is_stale |= outcome == Outcome::Held && !reads.is_empty();
        self.agenda.held.extend((outcome == Outcome::Held).then_some(spot));
        if let Some((op, _)) =
            desc.meaning().and_then(|meaning| meaning.binary()).filter(|_| desc.is(OpcodeFlags::VECTOR))
        {
            let mut producers = sources.iter().flatten().filter_map(|source| self.editor.uses.def(source.origin.reg));
            self.agenda.fusions.extend(
                producers.any(|producer| fuse::is_candidate(self.editor.function, op, producer)).then_some(spot),
            );
        }
        false
    }

    #[inline]
    fn define_results(&mut self, spot: Spot) {
        let function = &*self.editor.function;
        for vreg in function.operands(spot.inst).iter().filter_map(Operand::defined_vreg) {
            self.map.define(function, vreg, spot.site);
        }
    }
}

/// Blocks that `reached` doesn't list count as reached.
fn is_live_edge(function: &Function, reached: &IdVec<Block, bool>, from: Block, to: Block) -> bool {
    reached.get(from) != Some(&false) && function.successors(from).any(|successor| successor == to)
}
