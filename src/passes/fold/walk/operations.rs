//! The walk's visit to an instruction of the target.

use super::Walk;
use crate::analysis::{Access, Flags};
use crate::mir::has_blank_fields;
use crate::passes::fold::evaluate::{Evaluation, Sources, evaluate};
use crate::passes::fold::formula::Terms;
use crate::passes::fold::simplify::{self, Outcome};
use crate::passes::fold::{Spot, branches, free, fuse, output, results, step};
use crate::target::{Desc, FloatOp, OpcodeFlags, Role, Step};

impl<'a> Walk<'a, '_, '_> {
    #[inline(always)]
    pub(super) fn visit_instruction(&mut self, spot: Spot, desc: Desc<'a>, terms: &mut Terms) -> Outcome {
        if desc.has_formula || desc.is(OpcodeFlags::PACKED_MODIFIERS) {
            return self.visit_arithmetic(spot, desc, terms);
        }
        if desc.is_lane_read && simplify::lane_read(self.editor, self.map, spot, desc).is_some() {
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
        debug_assert!(known.is_none_or(|known| {
            let full = evaluate(self.editor, self.map, &self.special, spot, desc, &sources, terms);
            full.is_none_or(|full| step::agrees(known, &full))
        }));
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
        if let Some(Step { op, .. }) = desc.operation() {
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
        if desc.float_op.is_some_and(|op| output::is_candidate(self.editor.function, spot.inst, desc, op))
            && !self.surroundings.survey.writes_float_mode
        {
            // Any other operation scales or clamps.
            if desc.float_op == Some(FloatOp::Max) && output::drop_if_idle(self.editor, self.map, spot).is_some() {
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
        let promising = desc.source_positions().such_that(
            #[inline(always)]
            |position| self.map.is_promising(&operands[position]),
        );
        if !promising.is_empty() {
            let left = free::take(self.editor, self.map, spot, desc, promising, sources, &mut self.doubtful);
            if left.is_open {
                self.agenda.open.push(spot);
            }
            self.agenda.is_stale |= left.is_unsettled;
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
