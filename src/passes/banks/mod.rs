//! `infer-register-banks`: keeps each value in the bank that needs the fewest copies.

mod accumulators;
mod forward;
mod plan;
mod rewrite;
mod web;

use super::dead_code;
use crate::analysis::Cfg;
use crate::edit::{Editor, Log};
use crate::mir::Function;
use crate::target::Bank;

/// Every round lowers the cost of copies. A second one seldom finds anything.
const MAX_ROUNDS: usize = 6;

/// A change of bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Shift {
    from: Bank,
    to: Bank,
}

const TO_ACCUMULATOR: Shift = Shift { from: Bank::Vector, to: Bank::Accumulator };
const FROM_ACCUMULATOR: Shift = Shift { from: Bank::Accumulator, to: Bank::Vector };
const TO_SCALAR: Shift = Shift { from: Bank::Vector, to: Bank::Scalar };

/// The fold's share, which is to move values into accumulators. Returns whether the function changed.
pub(super) fn run(editor: &mut Editor, cfg: &Cfg) -> bool {
    editor.function.has_accumulators() && settle(editor, cfg, &[TO_ACCUMULATOR])
}

/// The whole pass.
pub(super) fn infer(function: &mut Function, cfg: &Cfg, log: &mut Log) {
    let mut editor = Editor::new(function, cfg, log);
    settle(&mut editor, cfg, &[TO_SCALAR, TO_ACCUMULATOR, FROM_ACCUMULATOR]);
    editor.finish();
}

fn settle(editor: &mut Editor, cfg: &Cfg, shifts: &[Shift]) -> bool {
    if editor.function.has_asm_goto() {
        return false;
    }
    let at_start = editor.edits;
    for _ in 0..MAX_ROUNDS {
        let edits = editor.edits;
        for &shift in shifts {
            let copies = web::shift_all(editor, cfg, shift);
            forward::bypass(editor, cfg, &copies);
            dead_code::remove_unused(editor);
        }
        accumulators::run(editor, cfg);
        dead_code::remove_unused(editor);
        if editor.edits == edits {
            break;
        }
    }
    editor.edits > at_start
}
