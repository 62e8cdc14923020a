//! Which form an instruction takes, and which of its operands get the literal and the constant bus.
//!
//! This changes no value. It waits until `combine` has no work, and then goes in three stages: every instruction
//! prices its shared operands, every instruction chooses, and the copies that nobody folded get cheaper.

mod choice;
mod constants;
mod copies;
mod forms;
mod negate;
mod scratch;
mod shared;

pub(super) use choice::Choice;
pub(super) use constants::is_cheapest_constant;
pub(super) use forms::most_general;

use super::analyses::Freedom;
use super::values::Values;
use crate::analysis::Site;
use crate::edit::{Editor, Stage};
use crate::mir::{Inst, Operand};
use crate::target::{Opcode, OpcodeFlags};
use shared::SharedRegisters;

#[derive(Default)]
pub(super) struct Encoder {
    shared: SharedRegisters,
    /// The last move that took a PHI's place.
    last_phi_move: Option<Inst>,
}

/// Queues an instruction that may have something to fold.
pub(super) fn queue(editor: &mut Editor, values: &Values, inst: Inst, has_candidates: bool) {
    let desc = editor.function.desc(inst);
    let is_copy_like = desc.opcode.is_copy_like();
    if is_copy_like || desc.is(OpcodeFlags::ANY_CONSTANT) {
        queue_copy(editor, values, inst);
    }
    if !is_copy_like && (has_candidates || negate::may_fold(editor.function, &values.map, inst)) {
        editor.worklist.push(Stage::Price, inst);
    }
}

pub(super) fn queue_copy(editor: &mut Editor, values: &Values, inst: Inst) {
    if copies::may_improve(editor.function, &values.map, inst) {
        editor.worklist.push(Stage::Copies, inst);
    }
}

impl Encoder {
    /// For an instruction that has changed or gone, or whose operands hold something else.
    pub fn forget_prices(&mut self, inst: Inst) {
        self.shared.withdraw(inst);
    }

    /// Folds a negation or a scratch address at once. Otherwise it prices the shared operands, and queues the choice.
    pub fn price(&mut self, editor: &mut Editor, values: &Values, inst: Inst, site: Site) {
        self.shared.withdraw(inst);
        // A definition comes here when it loses a use, which may have been the one that could not fold it.
        if let Some(result) = editor.function.operands(inst).first().and_then(Operand::defined_vreg) {
            self.shared.wake_users(editor, &values.map, result);
        }
        let (_, desc, operands) = editor.function.contents(inst);
        let has_candidates = desc.source_positions().any(|at| values.map.is_promising(&operands[at]));
        if desc.opcode.is_copy_like()
            || !(has_candidates || desc.negated_twin.is_some())
            || !values.analyses.may_rewrite(inst)
        {
            return;
        }
        let is_folded = negate::fold(editor, &values.map, inst, site)
            .or_else(|| scratch::fold_address(editor, &values.map, inst, site));
        if is_folded.is_none() && has_candidates && self.shared.price(editor, &values.map, inst, site) {
            editor.worklist.push(Stage::Choose, inst);
        }
    }

    pub fn choose(&mut self, editor: &mut Editor, values: &Values, inst: Inst, site: Site) {
        if self.shared.lacks_prices(editor, &values.map, inst) {
            return editor.worklist.push(Stage::Price, inst);
        }
        let function = &*editor.function;
        if function.opcode(inst).is_copy_like() || !values.analyses.may_rewrite(inst) {
            return;
        }
        if let Some(choice) = Choice::new(editor, &values.map, inst, site)
            && let Some(best) = choice.best(editor, self.shared.gains(editor, &values.map, inst, choice.registers()))
        {
            best.commit(editor, inst);
        }
    }

    pub fn improve_copy(&mut self, editor: &mut Editor, values: &Values, inst: Inst, site: Site) {
        match editor.function.opcode(inst) {
            _ if !values.analyses.may_rewrite(inst) => {}
            Opcode::COPY => _ = copies::improve_copy(editor, &values.map, inst, site),
            Opcode::PHI => {
                self.last_phi_move =
                    copies::constant_phi(editor, &values.map, inst, self.last_phi_move).or(self.last_phi_move)
            }
            // No formula is spelled out for these, so the constant would no longer be known.
            _ if values.analyses.freedom(inst) != Freedom::Free => {}
            _ => _ = copies::cheaper_constant(editor, &values.map, inst),
        }
    }
}
