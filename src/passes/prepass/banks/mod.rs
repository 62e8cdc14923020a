//! `infer-register-banks`: keeps each value in the bank that needs the fewest copies.

mod accumulators;
mod forward;
mod plan;
mod rewrite;
mod web;

use crate::analysis::Cfg;
use crate::edit::{Editor, Log, Rule};
use crate::mir::Function;
use crate::passes::dead_code;
use crate::target::Bank;

/// Every round lowers the cost of copies. A second one seldom finds anything.
const MAX_ROUNDS: usize = 6;

/// A change of bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Shift {
    from: Bank,
    to: Bank,
}

impl Shift {
    fn rule(self) -> Rule {
        match self.to {
            Bank::Scalar => Rule::SCALAR_WEB,
            Bank::Vector => Rule::VECTOR_WEB,
            Bank::Accumulator => Rule::ACCUMULATOR_WEB,
        }
    }
}

const TO_ACCUMULATOR: Shift = Shift { from: Bank::Vector, to: Bank::Accumulator };
const FROM_ACCUMULATOR: Shift = Shift { from: Bank::Accumulator, to: Bank::Vector };
const TO_SCALAR: Shift = Shift { from: Bank::Vector, to: Bank::Scalar };

/// The fold's share. Returns whether the function has changed.
pub(crate) fn move_to_accumulators(editor: &mut Editor) -> bool {
    let edit_count = editor.edit_count();
    if editor.function().has_accumulators() {
        settle(editor, &[TO_ACCUMULATOR]);
    }
    editor.edit_count() != edit_count
}

/// The whole pass.
pub(crate) fn infer(function: &mut Function, cfg: &Cfg, log: &mut Log) {
    let mut editor = Editor::new(function, cfg, log);
    settle(&mut editor, &[TO_SCALAR, TO_ACCUMULATOR, FROM_ACCUMULATOR]);
    editor.finish();
}

fn settle(editor: &mut Editor, shifts: &[Shift]) {
    if editor.function().has_asm_goto() {
        return;
    }
    for _ in 0..MAX_ROUNDS {
        let edit_count = editor.edit_count();
        for &shift in shifts {
            let copies = web::shift_all(editor, shift);
            forward::bypass(editor, &copies);
            dead_code::remove_abandoned(editor);
        }
        accumulators::run(editor);
        dead_code::remove_abandoned(editor);
        if editor.edit_count() == edit_count {
            break;
        }
    }
}
