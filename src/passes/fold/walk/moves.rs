//! The walk's visit to a copy or a move.

use super::Walk;
use crate::edit::Rule;
use crate::mir::{Operand, RegFlags};
use crate::passes::dead_code;
use crate::passes::fold::known::{Known, ones};
use crate::passes::fold::leftover_copies::is_half_of_scalar;
use crate::passes::fold::map::{Lanes, Reader, Source};
use crate::passes::fold::special::Identity;
use crate::passes::fold::{Spot, copies};
use crate::target::Opcode;

impl Walk<'_, '_, '_> {
    /// `position` is that of its source.
    #[inline(never)]
    pub(super) fn visit_move(&mut self, spot: Spot, position: usize) {
        let function = &*self.editor.function;
        let operands = function.operands(spot.inst);
        let (result, operand, is_copy) = (operands[0], operands[position], function.opcode(spot.inst) == Opcode::COPY);
        let source = match result.vreg() {
            Some(result) => {
                if self.editor.uses.count(result) == 0 && dead_code::is_move(function.contents(spot.inst)) {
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
                self.editor.extend_physical(reg);
                return None;
            }
        }
        source.filter(|_| roles.condition != Some(reg))
    }
}
