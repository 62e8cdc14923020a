//! The walk: visits each instruction once, simplifies it, takes the folds that cost nothing, and records its results.

use smallvec::SmallVec;

use super::evaluate::{Evaluation, evaluate};
use super::known::{Known, ones};
use super::map::{Holds, Lanes, Map, Reader, Source};
use super::offers::{Offer, Use};
use super::simplify::{self, Outcome};
use super::special::Identity;
use super::{LiveFlags, SpecialRegisters, Spot, branches, copies, fuse, is_fixed, output};
use crate::mir::{Block, Cfg, IdVec, Inst, Operand, RegFlags};
use crate::passes::draft::Draft;
use crate::passes::editor::Editor;
use crate::passes::exec::Region;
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
    /// Instructions that wait for their flag to lose its readers.
    pub flag_writers: Vec<Inst>,
    /// Instructions whose flag lost a reader.
    pub abandoned_writers: Vec<Inst>,
    pub removed_edges: bool,
}

pub(super) struct Walk<'a, 'f> {
    editor: &'a mut Editor<'f>,
    map: &'a mut Map,
    live: &'a LiveFlags<'a>,
    target: &'a Target,
    illegal: &'a [Inst],
    special: SpecialRegisters,
    /// The blocks that control can still reach, of those visited.
    reached: IdVec<Block, bool>,
    agenda: Agenda,
}

impl<'a, 'f> Walk<'a, 'f> {
    /// `illegal` is sorted.
    pub fn new(
        editor: &'a mut Editor<'f>,
        map: &'a mut Map,
        live: &'a LiveFlags<'a>,
        target: &'a Target,
        illegal: &'a [Inst],
    ) -> Self {
        let reached = IdVec::filled(editor.function.block_ids(), true);
        Self {
            editor,
            map,
            live,
            target,
            illegal,
            special: SpecialRegisters::UNKNOWN,
            reached,
            agenda: Agenda::default(),
        }
    }

    pub fn run(mut self, cfg: &Cfg) -> Agenda {
        for &block in cfg.order() {
            if self.agenda.removed_edges && !self.map.exec.loops.is_irreducible() {
                let mut earlier = cfg.predecessors(block).iter().filter(|&&from| cfg.rank(from) < cfg.rank(block));
                self.reached[block] = earlier.any(|&from| self.is_live_edge(from, block));
            }
            self.special = SpecialRegisters::UNKNOWN;
            let mut site = self.map.exec.entry(block);
            let mut cursor = self.editor.function.first(block).filter(|_| self.reached[block]);
            while let Some(inst) = cursor {
                if self.editor.function.block_of(inst).is_some() && self.visit(cfg, Spot { inst, site }) {
                    site.region = Region::after(inst);
                }
                cursor = self.editor.function.next(inst);
            }
        }
        self.agenda
    }

    fn is_live_edge(&self, from: Block, to: Block) -> bool {
        !self.agenda.removed_edges
            || (self.reached[from] && self.editor.function.successors(from).any(|successor| successor == to))
    }

    /// Returns whether the instruction writes exec.
    #[inline]
    fn visit(&mut self, cfg: &Cfg, spot: Spot) -> bool {
        let inst = spot.inst;
        if self.editor.function.opcode(inst).is_debug() {
            return false;
        }
        let mut after = SpecialRegisters::UNKNOWN;
        if is_fixed(self.editor.function, inst) || self.illegal.binary_search(&inst).is_ok() {
            self.define_results(spot);
        } else {
            // Each rewrite leaves a plainer opcode, so this ends.
            while self.visit_opcode(cfg, spot, &mut after) == Outcome::Rewritten {}
        }
        if self.editor.function.block_of(inst).is_none() {
            return false;
        }
        let writes_exec = self.special.forget(self.editor.function, inst);
        self.special.condition = after.condition.or(self.special.condition);
        self.special.carry = after.carry.or(self.special.carry);
        self.special.index = after.index.or(self.special.index);
        writes_exec
    }

    /// `after` gets what the instruction is known to leave in special registers.
    #[inline]
    fn visit_opcode(&mut self, cfg: &Cfg, spot: Spot, after: &mut SpecialRegisters) -> Outcome {
        let function = &*self.editor.function;
        let (opcode, result) =
            (function.opcode(spot.inst), function.operands(spot.inst).first().and_then(Operand::defined_vreg));
        match (opcode, result) {
            (Opcode::COPY, _) => self.visit_move(spot, 1, after),
            (Opcode::REG_SEQUENCE, Some(result)) => copies::record_sequence(self.editor, self.map, spot, result),
            (Opcode::INSERT_SUBREG, Some(result)) => copies::record_insertion(self.editor, self.map, spot, result),
            (Opcode::PHI, Some(result)) => {
                let (reached, removed_edges) = (&self.reached, self.agenda.removed_edges);
                let leads_here = |from| reached[from] && function.successors(from).any(|to| to == spot.site.block);
                if copies::record_phi(self.editor, self.map, spot, result, |from| {
                    cfg.is_reachable(from) && (!removed_edges || leads_here(from))
                }) {
                    self.agenda.copies.push(spot);
                }
            }
            _ => return self.visit_instruction(spot, self.target.desc(opcode), after),
        }
        Outcome::Unchanged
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
    fn visit_instruction(&mut self, spot: Spot, desc: Desc<'a>, after: &mut SpecialRegisters) -> Outcome {
        let (inst, reader) = (spot.inst, spot.reader(self.editor.function));
        let operands = self.editor.function.operands(inst);
        let mut sources = [None; 3];
        // The operands for which the map has something else.
        let mut promising: SmallVec<[(usize, Source); 4]> = SmallVec::new();
        for (position, operand) in operands[..desc.slots().len()].iter().enumerate().skip(desc.def_count()) {
            let Some(source) = self.map.source(&self.editor.uses, operand, reader) else { continue };
            if let Some(index) = Role::SOURCES.iter().position(|&role| desc.position(role) == Some(position)) {
                sources[index] = Some(source);
            }
            if desc.slots()[position].class.is_some() && self.is_promising(operand, &source) {
                promising.push((position, source));
            }
        }

        let meaning = desc.meaning();
        let is_move = meaning.is_some_and(|meaning| meaning.is_move());
        let evaluation = match meaning {
            Some(meaning) if meaning.lane_read && simplify::lane_read(self.editor, self.map, spot, desc).is_some() => {
                return Outcome::Rewritten;
            }
            Some(meaning) if !meaning.nodes.is_empty() && !is_move => {
                evaluate(self.editor, self.map, &self.special, spot, desc, &sources)
            }
            _ => None,
        };
        if evaluation.as_ref().is_some_and(|evaluation| self.simplify(spot, desc, evaluation)) {
            return if self.editor.function.block_of(inst).is_some() { Outcome::Rewritten } else { Outcome::Unchanged };
        }
        let negated_twin = self.target.negated_twin(self.editor.function.opcode(inst));
        if negated_twin
            .and_then(|twin| simplify::negate_constant(self.editor, self.live, inst, twin, &sources))
            .is_some()
        {
            return Outcome::Rewritten;
        }
        if meaning
            .and_then(|meaning| meaning.float?.op)
            .is_some_and(|op| output::is_candidate(self.editor.function, inst, op, &sources))
        {
            self.agenda.consumers.push(spot);
        }
        if let Some((op, _)) = meaning.and_then(|meaning| meaning.binary()) {
            let mut producers = sources.iter().flatten().filter_map(|source| self.editor.uses.def(source.home.reg));
            if producers.any(|producer| fuse::is_candidate(self.editor.function, op, producer)) {
                self.agenda.fusions.push(spot);
            }
        }
        if !promising.is_empty() && self.take_free_offers(spot, desc, &promising) {
            self.agenda.open.push(spot);
        }

        let operands = self.editor.function.operands(inst);
        let is_plain = || {
            (0..desc.slots().len())
                .all(|position| desc.slots()[position].takes != Takes::Field || operands[position] == Operand::Imm(0))
        };
        match desc.position(Role::Src0) {
            Some(position) if is_move && is_plain() => self.visit_move(spot, position, after),
            _ => self.record_results(spot, desc, evaluation.as_ref(), after),
        }
        Outcome::Unchanged
    }

    #[inline]
    fn is_promising(&self, operand: &Operand, source: &Source) -> bool {
        let is_elsewhere = Some(source.origin.reg) != operand.vreg();
        is_elsewhere
            || source.constant().is_some()
            || self.map.get(source.origin.reg).is_some_and(|entry| !matches!(entry.holds, Holds::Own))
    }

    /// Returns whether the instruction changed.
    #[inline]
    fn simplify(&mut self, spot: Spot, desc: Desc, evaluation: &Evaluation) -> bool {
        let edits = self.editor.edits;
        match evaluation.taken() {
            Some(is_taken) => {
                self.agenda.removed_edges |= branches::fold(self.editor, spot.site.block, spot.inst, is_taken).is_some()
            }
            None if simplify::simplify(self.editor, self.live, spot.inst, evaluation) == Outcome::NeedsItsFlag => {
                self.agenda.flag_writers.push(spot.inst)
            }
            None => {}
        }
        let changed = self.editor.edits > edits;
        if changed {
            self.agenda.abandoned_writers.extend(self.special.writers(self.target, desc.reads()));
        }
        changed
    }

    /// Takes inline constants and earlier registers of the same bank. Returns whether other offers may be left.
    #[inline]
    fn take_free_offers(&mut self, spot: Spot, desc: Desc, promising: &[(usize, Source)]) -> bool {
        let function = &*self.editor.function;
        let (operands, reader) = (function.operands(spot.inst), spot.reader(function));
        let mut taken: SmallVec<[(usize, Offer); 4]> = SmallVec::new();
        let mut is_open = false;
        for (position, source) in promising {
            let operand = Use { desc, operands, position: *position, source, reader };
            let is_free = |offer: &Offer| !offer.is_literal && desc.slots()[*position].tied.is_none();
            let inline = operand.constant(self.editor, self.map).filter(is_free);
            is_open |= inline.is_none() && operand.may_have_others(self.editor, self.map);
            taken.extend(inline.or_else(|| operand.home(function)).map(|offer| (*position, offer)));
        }
        if taken.is_empty() {
            return is_open;
        }
        let mut draft = Draft::of(function, spot.inst);
        taken.iter().for_each(|(position, offer)| offer.apply(desc, *position, &mut draft.operands));
        let Ok(encoding) = draft.check(function) else { return true };
        taken.iter().for_each(|(_, offer)| self.editor.report.fired(offer.rule));
        self.editor.rewrite(spot.inst, &draft, &encoding);
        is_open
    }

    #[inline]
    fn define_results(&mut self, spot: Spot) {
        let function = &*self.editor.function;
        for vreg in function.operands(spot.inst).iter().filter_map(Operand::defined_vreg) {
            self.map.define(function, vreg, spot.site);
        }
    }

    #[inline]
    fn record_results(
        &mut self,
        spot: Spot,
        desc: Desc,
        evaluation: Option<&Evaluation>,
        after: &mut SpecialRegisters,
    ) {
        let function = &*self.editor.function;
        let operands = function.operands(spot.inst);
        let flag = evaluation.and_then(Evaluation::flag);
        let wave = self.target.wave_size() as u16;
        let mask = match (flag, desc.is(OpcodeFlags::MASKS_RESULT)) {
            (Some(false), _) => (Known::constant(0), Lanes::Active),
            (Some(true), true) => (Known::unknown(wave), Lanes::AllActive),
            (_, true) => (Known::unknown(wave), Lanes::Active),
            (_, false) => (Known::unknown(wave), Lanes::Any),
        };
        let is_vector = desc.is(OpcodeFlags::VECTOR);
        let has_mask = is_vector && (flag.is_some() || desc.is(OpcodeFlags::MASKS_RESULT));
        for (position, result) in operands
            .iter()
            .enumerate()
            .filter_map(|(position, operand)| Some((position, operand.as_reg().filter(|reg| reg.is_def())?)))
        {
            let Some(vreg) = result.vreg() else {
                let roles = self.target.roles();
                after.condition =
                    after.condition.or(flag.filter(|_| !is_vector && result.physical() == roles.condition));
                after.carry = after.carry.or((has_mask && result.physical() == roles.carry).then_some(mask));
                continue;
            };
            let Some(entry) = self.map.define(function, vreg, spot.site) else { continue };
            let value = evaluation
                .filter(|_| position == 0)
                .and_then(|evaluation| Some((evaluation, evaluation.terms.get(evaluation.meaning.value?))));
            if let Some((evaluation, term)) = value {
                (entry.known, entry.lanes, entry.holds) =
                    (term.known, term.lanes, evaluation.holds().unwrap_or(Holds::Own));
            } else if has_mask && desc.position(Role::ScalarResult) == Some(position) {
                (entry.known, entry.lanes) = mask;
            } else if desc.is(OpcodeFlags::ZEROES_HIGH_HALF) && entry.bits == 32 && !selects_halves(desc, operands) {
                entry.known = Known::unknown(16);
            }
        }
    }
}

fn selects_halves(desc: Desc, operands: &[Operand]) -> bool {
    let bits = desc.position(Role::Src0Modifiers).and_then(|position| operands[position].as_imm());
    bits.is_some_and(|bits| bits & crate::mir::modifiers::OP_SEL_HI != 0)
}
