//! `si-fold-operands`: puts constants and copied registers into their users, and simplifies those.
//!
//! Three modules work on each instruction, one after the other:
//!
//! 1. `values`: what do its operands and results hold? This fills the map of sources.
//! 2. `combine`: is there a cheaper way to compute its value?
//! 3. `encode`: in which form, and which operands get its literal and its constant bus?
//!
//! One worklist holds the open questions, each of which is a `Stage` and an instruction. It starts with every
//! instruction, and the editor adds whatever an edit may concern, so nothing here works out what is stale. When it is
//! empty, a second run would change nothing. It gets empty because each rewrite lowers a cost or drops a use of a copy,
//! and because facts only grow.

mod analyses;
mod combine;
mod encode;
mod explain;
#[cfg(test)]
mod tests;
pub(crate) mod values;
mod workarounds;

use super::{banks, dead_code};
use crate::analysis::{Cfg, FlagLiveness};
use crate::edit::{Editor, Log, Stage};
use crate::legality::{check_ssa, fault_at};
use crate::mir::{Error, Function};
use analyses::Analyses;
use combine::Combiner;
use encode::Encoder;
use values::{Terms, Values};

pub(super) fn run(function: &mut Function, log: &mut Log) -> Result<(), Error> {
    let mut is_input = true;
    loop {
        let cfg = Cfg::new(function);
        let uses = check_ssa(function, &cfg)?;
        let (analyses, insts) = Analyses::new(function, &cfg, &uses, log);
        if std::mem::take(&mut is_input) {
            log.report.warnings.extend(analyses.illegal.iter().filter_map(|&inst| fault_at(function, inst)));
        }
        let mut flags = FlagLiveness::with_readers(function, &cfg, analyses.flag_readers.iter().copied());
        flags.reserved = analyses.reserved_flags;
        let mut editor = Editor::with_analyses(function, &cfg, uses, flags, log);
        let mut values = Values::new(&editor, &analyses);

        editor.worklist.seed(insts);
        let outcome = work(&mut editor, &mut values);
        // The first three edit, and the others only ask. Each outdates the analyses above. Most functions have none.
        let starts_over = outcome.is_ok()
            && (combine::remove_dead_edges(&mut editor, &values)
                || combine::thread_jumps(&mut editor, &values)
                || banks::run(&mut editor, &cfg)
                || editor.flags.is_overstated(editor.function, &cfg)
                || analyses.overstates_feeders(editor.function, &cfg, &editor.uses)
                || workarounds::apply(&mut editor, &analyses.exec));
        if !starts_over && editor.log.explains {
            explain::run(&mut editor, &mut values);
        }
        editor.finish();
        if !starts_over {
            return outcome;
        }
    }
}

/// Answers the questions on the worklist until none is left. It fails only if rules rewrite without end.
fn work(editor: &mut Editor, values: &mut Values) -> Result<(), Error> {
    let (mut terms, mut combiner, mut encoder) = (Terms::default(), Combiner::new(editor), Encoder::default());
    loop {
        // Value numbering comes last, since it weighs the lives of the values that stay.
        let next = editor.worklist.pop().or_else(|| {
            [combine::reuse_values, combine::share_constants].into_iter().find_map(|number_values| {
                number_values(editor, values);
                editor.worklist.pop()
            })
        });
        let Some((stage, inst)) = next else { return Ok(()) };
        // A removed instruction comes here too, so that its prices go.
        if stage == Stage::Values {
            encoder.forget_prices(inst);
        }
        // Its block and its exec. It has none if it is gone or unreachable.
        let Some(site) = values.site(editor, inst) else { continue };
        match stage {
            Stage::Unused => dead_code::remove_if_unused(editor, inst),
            Stage::Values => {
                let visit = values.update(editor, &mut terms, inst, site);
                combiner.combine(editor, values, &mut terms, inst, site, visit.formula)?;
                encode::queue(editor, values, inst, visit.has_candidates);
            }
            Stage::Combine => {
                // Its meaning on its operands, such as `add(1000, %2)`. Those are as they were, so its prices stand.
                let formula = terms.spell(editor, values, inst, site);
                combiner.combine(editor, values, &mut terms, inst, site, formula)?;
                encode::queue_copy(editor, values, inst);
            }
            Stage::Price => encoder.price(editor, values, inst, site),
            Stage::Choose => encoder.choose(editor, values, inst, site),
            Stage::Copies => encoder.improve_copy(editor, values, inst, site),
            Stage::Wide => editor.worklist.push(Stage::Values, inst),
        }
    }
}
