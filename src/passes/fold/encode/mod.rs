//! What stands in each operand, and in which form an instruction takes that. Nothing here changes a value.
//!
//! What costs nothing is put in when an instruction is visited. The rest waits until nothing is left to combine. Then
//! every instruction prices the registers that it shares with others, and then every instruction chooses.

mod candidates;
mod choice;
mod prices;
mod propagate;

pub(super) use candidates::Use;
pub(super) use choice::Choice;
pub(super) use prices::Prices;
pub(super) use propagate::{Propagation, propagate};

use super::values::Map;
use crate::analysis::Site;
use crate::edit::Editor;
use crate::mir::Inst;

/// Folds the set of candidates that gains most, if any gains.
pub(super) fn choose(editor: &mut Editor, map: &Map, prices: &mut Prices, inst: Inst, site: Site) {
    let Some(choice) = Choice::new(editor, map, inst, site) else { return };
    let gains = prices.gains(editor, inst, choice.registers());
    if let Some((form, rules)) = choice.best(editor, gains) {
        form.commit(editor, inst, &rules).expect("`best` gives only what the log allows");
    }
}
