//! The walk: visits each instruction once, simplifies it, takes the folds that cost nothing, and records its results.

use super::evaluate::{Evaluation, Sources, evaluate};
use super::formula::Terms;
use super::known::{Known, ones};
use super::leftover_copies::is_half_of_scalar;
use super::map::{Lanes, Map, Reader, Source};
use super::simplify::{self, Outcome};
use super::special::Identity;
use super::{
    SpecialRegisters, Spot, Surroundings, branches, copies, free, fuse, is_fixed_as, output, phis, results, step,
};
use crate::mir::{Block, Function, IdVec, Inst, Operand, RegFlags, VReg, has_blank_fields};
use crate::passes::editor::Editor;
use crate::passes::exec::Region;
use crate::passes::flags::{Access, Flags};
use crate::passes::{Rule, dead_code};
use crate::target::{Desc, Opcode, OpcodeFlags, Role, Target};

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
        if !desc.opcode.is_transfer() {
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

    #[inline(never)]
    fn visit_move(&mut self, spot: Spot, position: usize) {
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
            None => self.visit_physical_move(spot, &operand),
        };
        let Some((to, from)) = result.as_reg().zip(operand.as_reg()).filter(|_| is_copy) else { return };
        let may_improve = match &source {
            None => is_half_of_scalar(self.editor.function, to, from),
            Some(source) => {
                copies::shorten(self.editor, spot, &operand, source);
                self.editor.function.banks(to.reg) != self.editor.function.banks(from.reg)
                    || source.origin != source.home
                    || source.constant().is_some()
                    || self.map.symbol(source).is_some()
            }
        };
        if may_improve {
            self.agenda.copies.push(spot);
        }
    }

    /// Returns the source, unless the move is removed or is no plain transfer.
    #[inline(never)]
    fn visit_physical_move(&mut self, spot: Spot, operand: &Operand) -> Option<Source> {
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
            self.after.carry = number
                .map(|number| (Known::constant(number), Lanes::Any))
                .or(source.map(|source| (source.known, self.map.lanes(&source, spot.site))));
        } else if roles.index == Some(reg) && !result.is(RegFlags::DEAD) {
            self.after.index = number.map(Identity::Number).or(source.map(|source| Identity::Register(source.origin)));
            if self.after.index.is_some() && self.after.index == self.special.index {
                self.editor.report.fired(Rule::RepeatedIndex);
                self.editor.remove(spot.inst);
                return None;
            }
        }
        source.filter(|_| roles.condition != Some(reg))
    }

    #[inline(always)]
    fn visit_instruction(&mut self, spot: Spot, desc: Desc<'a>, terms: &mut Terms) -> Outcome {
        if desc.has_formula || desc.is(OpcodeFlags::PACKED_MODIFIERS) {
            return self.visit_arithmetic(spot, desc, terms);
        }
        if desc.meaning().is_some_and(|meaning| meaning.lane_read)
            && simplify::lane_read(self.editor, self.map, spot, desc).is_some()
        {
            return Outcome::Rewritten;
        }
        self.take_free_folds(spot, desc, None);
        if self.visit_consumer(spot, desc) == Outcome::Rewritten {
            return Outcome::Rewritten;
        }
        let operands = self.editor.function.operands(spot.inst);
        match desc.position(Role::Src0) {
            Some(position) if desc.is_move && has_blank_fields(desc, operands) => self.visit_move(spot, position),
            _ => results::record(self.editor.function, self.map, spot, desc, None, &mut self.after),
        }
        Outcome::Unchanged
    }

    /// For an instruction that the values of its sources may make simpler.
    #[inline(never)]
    fn visit_arithmetic(&mut self, spot: Spot, desc: Desc<'a>, terms: &mut Terms) -> Outcome {
        let (inst, reader, mut sources) = (spot.inst, spot.reader(desc), [None; 3]);
        let operands = self.editor.function.operands(inst);
        for (source, role) in sources.iter_mut().zip(Role::SOURCES) {
            if let Some(position) = desc.position(role) {
                *source = self.map.source(&self.editor.uses, &operands[position], reader);
            }
        }
        let known = desc.step.and_then(|step| step::result(self.map, spot.site, desc, step, operands, &sources));
        let evaluation = match known {
            None if desc.has_formula => evaluate(self.editor, self.map, &self.special, spot, desc, &sources, terms),
            _ => None,
        };
        let may_change = simplify::may_negate_constant(desc, operands, &sources)
            || evaluation
                .as_ref()
                .is_some_and(|it| it.is_simpler() || it.meaning.taken.is_some() || desc.def_count() == 2);
        if may_change && self.simplify(spot, desc, evaluation.as_ref(), &sources) {
            return if self.editor.function.block_of(inst).is_some() { Outcome::Rewritten } else { Outcome::Unchanged };
        }
        if let Some(op) = desc.operation.filter(|_| desc.is(OpcodeFlags::VECTOR)) {
            let mut producers = sources.iter().flatten().filter_map(|source| self.editor.uses.def(source.origin.reg));
            if producers.any(|producer| fuse::is_candidate(self.editor.function, op, producer)) {
                self.agenda.fusions.push(spot);
            }
        }
        self.take_free_folds(spot, desc, Some(&sources));
        if self.visit_consumer(spot, desc) == Outcome::Rewritten {
            return Outcome::Rewritten;
        }
        match known.filter(|_| desc.step.is_some_and(|step| step.is_value)) {
            Some(known) => results::record_known(self.editor.function, self.map, spot, known),
            None => results::record(self.editor.function, self.map, spot, desc, evaluation.as_ref(), &mut self.after),
        }
        Outcome::Unchanged
    }

    /// For an instruction that may be no more than an effect on its source.
    #[inline(always)]
    fn visit_consumer(&mut self, spot: Spot, desc: Desc) -> Outcome {
        let float_op = desc.meaning().and_then(|meaning| meaning.float?.op);
        if float_op.is_some_and(|op| output::is_candidate(self.editor.function, spot.inst, desc, op))
            && !self.surroundings.survey.writes_float_mode
        {
            if output::drop_if_idle(self.editor, self.map, spot).is_some() {
                return Outcome::Rewritten;
            }
            self.agenda.consumers.push(spot);
        }
        Outcome::Unchanged
    }

    /// Also notes the later steps that may have work on the instruction.
    #[inline(always)]
    fn take_free_folds(&mut self, spot: Spot, desc: Desc, sources: Option<&Sources>) {
        let operands = self.editor.function.operands(spot.inst);
        let mut promising = 0_u64;
        for slot in &desc.values()[desc.def_count()..] {
            if self.map.is_promising(&operands[usize::from(slot.position)]) {
                promising |= 1 << slot.position;
            }
        }
        if promising != 0 {
            let left = free::take(self.editor, self.map, spot, desc, promising, sources, &mut self.doubtful);
            if left.is_open {
                self.agenda.open.push(spot);
            }
            self.agenda.is_stale |= left.has_lost_modifiers & desc.has_formula;
        }
        if desc.is(OpcodeFlags::BYTE_OFFSET) {
            self.agenda.fusions.push(spot);
        }
    }

    /// Returns whether the instruction changed.
    #[inline(never)]
    fn simplify(&mut self, spot: Spot, desc: Desc, evaluation: Option<&Evaluation>, sources: &Sources) -> bool {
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
            && let Some(twin) = desc.negated_twin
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
        if outcome == Outcome::Held {
            // Only a whole walk knows what the flags hold.
            self.agenda.is_stale |= self.special.knows_any(reads);
            self.agenda.held.push(spot);
        }
        false
    }
}

/// Blocks that `reached` doesn't list count as reached.
fn is_live_edge(function: &Function, reached: &IdVec<Block, bool>, from: Block, to: Block) -> bool {
    reached.get(from) != Some(&false) && function.successors(from).any(|successor| successor == to)
}
