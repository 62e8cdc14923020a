//! The steps that tell an observer what instructions read and write.

use super::{Decoder, Instruction, Results, control, is_undef, kills};
use crate::interp::hash::combine;
use crate::interp::program::{MicroOp, OperandWord, Place, ResultWord};
use crate::mir::{Id, Inst, RegFlags};
use crate::target::{OpcodeFlags, Role};

impl Decoder<'_> {
    pub(super) fn report_results(&mut self, inst: Instruction) {
        let Some((uses, first_temporary)) = &self.uses else { return };
        // Only one of the two kinds of kill names exec as its result.
        let is_control = control::is_modelled(inst.name) || kills::is_modelled(self.target.opcode_name(inst.opcode));
        let moves = is_control || inst.is_move() || inst.moves_one_lane();
        let is_modified = inst.role(Role::Clamp) != 0 || inst.role(Role::Omod) != 0;
        for (number, def) in inst.defs().filter(|def| def.physical() != self.target.roles().condition).enumerate() {
            let is_used = def.vreg().map_or(!def.is(RegFlags::DEAD), |vreg| uses.count(vreg) > 0);
            let is_temporary = def.vreg().is_some_and(|vreg| vreg.index() >= *first_temporary);
            for (word, place) in (0..).zip(self.layout.place(def).words()) {
                let operation = combine(inst.name.key, 2 * word + u64::from(place.per_lane));
                let is_computed = is_used && !moves && !is_temporary;
                let is_low_word = number == 0 && word == 0;
                let result = ResultWord { place, operation, is_computed, is_low_word, is_modified };
                self.code.steps.push((MicroOp::ReportResult(result), self.inst));
            }
        }
    }

    pub(super) fn report_sources(&mut self, inst: Inst) {
        if self.setting.results == Results::Traced {
            self.emit(MicroOp::ReportInstruction);
        }
        self.report_operands(inst, false);
        if self.setting.results == Results::Traced && self.function.is(inst, OpcodeFlags::RETURN) {
            // It matters which lanes return, though no operand says so.
            self.report_words(self.layout.exec, usize::MAX, false);
        }
    }

    pub(super) fn report_operands(&mut self, inst: Inst, is_result: bool) {
        if self.setting.results != Results::Traced {
            return;
        }
        for (position, operand) in self.function.operands(inst).iter().enumerate() {
            let Some(reg) = operand.as_reg().filter(|reg| reg.is_def() == is_result && !is_undef(reg)) else {
                continue;
            };
            let is_exec = reg.covers(self.target.roles().exec);
            let is_condition = reg.physical().is_some() && reg.physical() == self.target.roles().condition;
            let place = match reg.physical() {
                _ if is_exec => self.layout.exec,
                _ if is_condition => self.layout.condition,
                // It only tells that a whole tuple is live.
                Some(register) if reg.is(RegFlags::IMPLICIT) && is_result && register.bits() > 64 => continue,
                _ => self.layout.place(reg),
            };
            self.report_words(place, position, is_result);
        }
    }

    fn report_words(&mut self, operand: Place, position: usize, is_result: bool) {
        for (word, place) in operand.words().enumerate() {
            self.emit(MicroOp::ReportOperand(Box::new(OperandWord { place, number: (position, word), is_result })));
        }
    }
}
