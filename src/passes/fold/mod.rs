//! `si-fold-operands`: puts constants and copied registers into their users, and simplifies those.
//!
//! This file is the driver. It takes an instruction and a stage from the schedule, and does that stage's work:
//!
//! | Stage | Question | Answered in |
//! |---|---|---|
//! | `Visit` | What do its operands and results hold? `Combine` follows at once | `values/`, `encode/propagate.rs` |
//! | `Combine` | Is there a cheaper way to compute its value? | The table in `peephole/` |
//! | `Price` | What would it cost to fold the registers that it shares with others? | `encode/prices.rs`, after the table's rows for this stage |
//! | `Choose` | Which of its operands get the literal and the constant bus? | `encode/choice.rs` |
//! | `Copies` | It is a copy or a constant that its users did not fold. Can it be cheaper? | The table in `peephole/` |
//!
//! After each step it removes the code that the step has left dead, and hands what has happened to `schedule.rs`, which
//! decides what has to be looked at again. That file says why the end is a fixed point.

mod algebra;
mod analyses;
mod cfg;
mod context;
mod cost;
mod encode;
mod explain;
mod forms;
mod immediate;
mod numbering;
mod outcome;
mod peephole;
mod schedule;
#[cfg(test)]
mod tests;
mod values;
mod workarounds;
mod worklist;

pub(super) use peephole::rules_of_table;

use super::dead_code;
use super::prepass::banks;
use crate::analysis::{Cfg, FlagLiveness, Site};
use crate::edit::{Editor, Log};
use crate::legality::{check_as_it_is, check_ssa, fault_at};
use crate::mir::{Error, Function, Inst, Uses};
use algebra::{Algebra, Expression, Terms};
use analyses::Analyses;
use context::Context;
use encode::{Prices, Propagation};
use outcome::{Attempt, Skip};
use peephole::{Memo, Rows};
use schedule::Schedule;
use values::Values;
use worklist::Stage;

pub(super) fn run(function: &mut Function, log: &mut Log) -> Result<(), Error> {
    let mut cfg = Cfg::new(function);
    let mut uses = check_ssa(function, &cfg)?;
    let mut illegal: Vec<Inst> = function.all_insts().filter(|&inst| is_illegal(function, inst)).collect();
    log.report.warnings.extend(illegal.iter().filter_map(|&inst| fault_at(function, inst)));
    loop {
        let (analyses, insts) = Analyses::new(function, &cfg, &uses, &illegal);
        let flags = FlagLiveness::with_readers(function, &cfg, analyses.flag_readers.iter().copied());

        let mut fold = Fold::new(Editor::with_analyses(function, &cfg, uses, flags, log), &analyses, insts);
        let round = fold.run_round();
        fold.editor.finish();
        if round? == Round::Last {
            return Ok(());
        }
        cfg = Cfg::new(function);
        uses = Uses::new(function);
        // Edits make only legal instructions, and may mend an illegal one by giving a register another class.
        illegal.retain(|&inst| function.block_of(inst).is_some() && is_illegal(function, inst));
    }
}

fn is_illegal(function: &Function, inst: Inst) -> bool {
    !function.opcode(inst).is_debug() && check_as_it_is(function, inst).is_err()
}

#[derive(PartialEq, Eq)]
enum Round {
    Last,
    /// The analyses no longer describe the function. Most functions need no second round.
    StartOver,
}

/// One round of the fold, on one set of analyses.
struct Fold<'f> {
    editor: Editor<'f>,
    values: Values<'f>,
    schedule: Schedule,
    terms: Terms,
    algebra: Algebra,
    memo: Memo,
    prices: Prices,
}

impl<'f> Fold<'f> {
    /// `insts` are those that control can reach, in reverse post-order.
    fn new(editor: Editor<'f>, analyses: &'f Analyses, insts: Vec<Inst>) -> Self {
        Self {
            values: Values::new(editor.function(), analyses),
            schedule: Schedule::new(editor.function(), insts),
            terms: Terms::default(),
            algebra: Algebra::new(editor.function()),
            memo: Memo::default(),
            prices: Prices::default(),
            editor,
        }
    }

    /// It fails only if rules of algebra rewrite without end.
    fn run_round(&mut self) -> Result<Round, Error> {
        loop {
            self.drain_schedule()?;
            // Value numbering comes last, since it weighs the lives of the values that stay.
            if !numbering::reuse_values(&mut self.editor, &self.values)
                && !numbering::share_constants(&mut self.editor, &self.values)
            {
                break;
            }
            self.settle();
        }
        if self.change_whole_function() || self.values.analyses.are_stale(&self.editor) {
            return Ok(Round::StartOver);
        }
        if workarounds::apply(&mut self.editor, self.values.analyses) {
            return Ok(Round::StartOver);
        }
        if self.editor.log().explains {
            explain::run(self);
        }
        Ok(Round::Last)
    }

    /// Makes the first kind of change to the graph or to banks that there is. Returns whether there was one.
    fn change_whole_function(&mut self) -> bool {
        cfg::remove_dead_edges(&mut self.editor, &self.values)
            || cfg::thread_jumps(&mut self.editor, &self.values)
            || banks::move_to_accumulators(&mut self.editor)
    }

    fn drain_schedule(&mut self) -> Result<(), Error> {
        while let Some((stage, inst)) = self.schedule.next() {
            self.step(stage, inst);
            self.algebra.check_progress(self.editor.function(), inst)?;
            self.settle();
        }
        Ok(())
    }

    /// Follows up on whatever has been edited or learnt.
    fn settle(&mut self) {
        dead_code::remove_abandoned(&mut self.editor);
        self.schedule.note_events(&mut self.editor, &mut self.values);
    }

    fn step(&mut self, stage: Stage, inst: Inst) {
        // A removed instruction gets a last visit for this.
        if matches!(stage, Stage::Visit | Stage::Price) {
            self.prices.withdraw(inst);
        }
        // The site is its block and its exec. It has none if it is gone or unreachable.
        let Some(site) = self.values.site(&self.editor, inst) else { return };
        if !self.values.analyses.may_rewrite(inst) {
            if stage == Stage::Visit {
                self.values.record_unknown(&self.editor, inst, site);
            } else if stage == Stage::Price {
                self.recheck_users(inst);
            }
            return;
        }
        match stage {
            Stage::Visit => self.visit(inst, site),
            Stage::Combine => {
                let expression = self.terms.build(&self.editor, &self.values, inst, site);
                if self.try_rewrites(Stage::Combine, inst, site, expression).is_err() {
                    self.schedule.after_combine(self.editor.function(), inst);
                }
            }
            Stage::Price => self.price(inst, site),
            Stage::Choose if self.prices.are_missing(&self.editor, &self.values.map, inst) => {
                self.schedule.push(Stage::Price, inst);
            }
            Stage::Choose => encode::choose(&mut self.editor, &self.values.map, &mut self.prices, inst, site),
            Stage::Copies => drop(self.try_rewrites(Stage::Copies, inst, site, None)),
        }
    }

    /// It ends at the first edit, after which the instruction is visited anew.
    fn visit(&mut self, inst: Inst, site: Site) {
        if self.editor.function().opcode(inst).is_debug() || dead_code::remove_unused_move(&mut self.editor, inst) {
            return;
        }
        let Propagation::Done { has_candidates } = encode::propagate(&mut self.editor, &self.values.map, inst, site)
        else {
            return;
        };
        // Its meaning on its operands, such as `add(1000, %2)`.
        let expression = self.terms.build(&self.editor, &self.values, inst, site);
        self.values.record(&self.editor, inst, site, self.terms.results_of(expression));
        if self.try_rewrites(Stage::Combine, inst, site, expression).is_err() {
            self.schedule.after_visit(self.editor.function(), inst, has_candidates);
        }
    }

    fn price(&mut self, inst: Inst, site: Site) {
        self.recheck_users(inst);
        if self.try_rewrites(Stage::Price, inst, site, None).is_ok() {
            return;
        }
        let may_fold = self.prices.add(&self.editor, &self.values.map, inst, site);
        self.schedule.note_affordable(&mut self.editor, &mut self.prices);
        if may_fold {
            self.schedule.push(Stage::Choose, inst);
        }
    }

    /// A definition is priced when it loses a use, which may have been the one that could not fold it.
    fn recheck_users(&mut self, def: Inst) {
        self.prices.recheck_result(&self.editor, def);
        self.schedule.note_affordable(&mut self.editor, &mut self.prices);
    }

    /// Makes the first rewrite of the table that applies. Otherwise it gives the last refusal, if there is one.
    fn try_rewrites(&mut self, stage: Stage, inst: Inst, site: Site, expression: Option<Expression>) -> Attempt {
        let rows = Rows::of(self.editor.function().desc(inst)).in_stage(stage);
        if rows.is_empty() {
            return Err(Skip::NoMatch);
        }
        let Self { editor, values, terms, algebra, memo, .. } = self;
        let mut context = Context { editor, values, terms, algebra, memo, inst, site, expression };
        let mut skip = Skip::NoMatch;
        for rewrite in rows {
            match (rewrite.run)(&mut context) {
                Ok(()) => return Ok(()),
                // A later row is the more specific, so `--explain` gives its reason.
                Err(other) => skip = other.or(skip),
            }
        }
        Err(skip)
    }
}
