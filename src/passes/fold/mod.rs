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
mod emit;
mod encode;
mod explain;
mod forms;
mod immediate;
mod local_bases;
mod numbering;
mod outcome;
mod peephole;
mod room;
mod schedule;
#[cfg(test)]
mod tests;
mod values;
mod workarounds;
mod worklist;

use super::dead_code;
use super::prepass::banks;
use crate::analysis::{Cfg, FlagLiveness, Site};
use crate::edit::{Editor, Log, Rule};
use crate::legality::{check_as_it_is, check_ssa, fault_at};
use crate::mir::{Error, Function, Inst};
use crate::target::Opcode;
use algebra::{Algebra, Expression, Terms};
use analyses::Analyses;
use context::Context;
use encode::{Prices, Propagation};
use numbering::Numbering;
use outcome::{Attempt, Skip};
use peephole::{Memo, Rows};
use schedule::Schedule;
use values::{Knowledge, Values};
use workarounds::Mended;
use worklist::Stage;

pub(super) fn run(function: &mut Function, log: &mut Log) -> Result<(), Error> {
    let mut cfg = Cfg::new(function);
    let mut uses = check_ssa(function, &cfg)?;
    let mut illegal = Vec::new();
    for block in function.blocks() {
        for inst in function.insts(block) {
            if (!log.trusts_registers || has_constant_source(function, inst)) && is_illegal(function, inst) {
                illegal.push(inst);
            }
        }
    }
    log.report.warnings.extend(illegal.iter().filter_map(|&inst| fault_at(function, inst)));
    let mut handed_on = None;
    loop {
        let (analyses, insts) = Analyses::new(function, &cfg, &uses, &illegal);
        let flags = FlagLiveness::with_readers(function, &cfg, analyses.flag_readers.iter().copied());
        let editor = Editor::with_analyses(function, &cfg, uses, flags, log);
        let mut fold = match handed_on.filter(|earlier: &HandedOn| analyses.confirm(&earlier.analyses, &cfg)) {
            Some(earlier) => Fold::resume(editor, &analyses, earlier),
            None => Fold::new(editor, &analyses, insts),
        };
        let round = fold.run_round();
        let Fold { editor, values, work } = fold;
        let knowledge = values.into_knowledge();
        let flags;
        (uses, flags) = editor.finish();
        handed_on = match round? {
            Round::Last => return Ok(()),
            Round::GoOn => Some(HandedOn { analyses, flags, knowledge, work }),
            Round::StartOver => None,
        };
        cfg = Cfg::new(function);
        // Edits make only legal instructions, and may mend an illegal one by giving a register another class.
        illegal.retain(|&inst| function.block_of(inst).is_some() && is_illegal(function, inst));
    }
}

/// Those of the table of rewrites, and of the steps that look at the whole function.
pub(super) fn rules() -> impl Iterator<Item = Rule> {
    peephole::rules_of_table().chain(local_bases::RULES)
}

/// What such an instruction computes depends on whether the constant can be encoded.
fn has_constant_source(function: &Function, inst: Inst) -> bool {
    let (_, desc, operands) = function.contents(inst);
    !desc.opcode.is_generic() && desc.source_positions().any(|position| operands[position].as_reg().is_none())
}

fn is_illegal(function: &Function, inst: Inst) -> bool {
    !function.opcode(inst).is_debug() && check_as_it_is(function, inst).is_err()
}

/// A round ends when the analyses no longer describe the function.
enum Round {
    Last,
    /// The map and the schedule stay, and only what the new analyses concern is visited again.
    GoOn,
    /// Registers have changed banks, limits have been lifted, or facts have been hidden, without an event.
    StartOver,
}

/// One round of the fold, on one set of analyses.
struct Fold<'f> {
    editor: Editor<'f>,
    values: Values<'f>,
    work: Work,
}

/// The schedule, and what the stages remember.
struct Work {
    schedule: Schedule,
    terms: Terms,
    algebra: Algebra,
    memo: Memo,
    prices: Prices,
}

struct HandedOn {
    analyses: Analyses,
    flags: FlagLiveness,
    knowledge: Knowledge,
    work: Work,
}

impl<'f> Fold<'f> {
    /// `insts` are those that control can reach, in reverse post-order.
    fn new(editor: Editor<'f>, analyses: &'f Analyses, insts: Vec<Inst>) -> Self {
        let function = editor.function();
        let work = Work {
            schedule: Schedule::new(function, insts),
            terms: Terms::default(),
            algebra: Algebra::new(function),
            memo: Memo::default(),
            prices: Prices::default(),
        };
        Self { values: Values::new(analyses, Knowledge::none(function)), work, editor }
    }

    fn resume(mut editor: Editor<'f>, analyses: &'f Analyses, mut earlier: HandedOn) -> Self {
        let function = editor.function();
        let mut concerned = Vec::new();
        for &block in editor.cfg().order() {
            for inst in function.insts(block) {
                if analyses.is_new_to(&earlier.analyses, block, inst)
                    || editor.flags().after(inst) != earlier.flags.after(inst)
                {
                    concerned.push(inst);
                } else if function.opcode(inst) == Opcode::PHI {
                    earlier.work.schedule.push(Stage::Visit, inst);
                }
            }
        }
        for inst in concerned {
            earlier.work.schedule.visit_with_readers(&mut editor, inst);
        }
        Self { editor, values: Values::new(analyses, earlier.knowledge), work: earlier.work }
    }

    /// It fails only if rules of algebra rewrite without end.
    fn run_round(&mut self) -> Result<Round, Error> {
        self.drain_schedule()?;
        loop {
            if cfg::remove_dead_edges(&mut self.editor, &self.values)
                || cfg::thread_jumps(&mut self.editor, &self.values)
            {
                self.settle();
                return Ok(Round::GoOn);
            }
            if !self.number_values()? && !self.retry_deferred()? {
                break;
            }
        }
        if banks::move_to_accumulators(&mut self.editor) || self.values.analyses.are_stale(&self.editor) {
            return Ok(Round::StartOver);
        }
        if local_bases::prepare(&mut self.editor, &self.values) {
            self.settle();
            return Ok(Round::GoOn);
        }
        let mended = workarounds::apply(&mut self.editor, self.values.exec());
        if mended != Mended::Nothing {
            self.settle();
            return Ok(if mended == Mended::HiddenConstant { Round::StartOver } else { Round::GoOn });
        }
        if self.editor.log().explains {
            explain::run(self);
        }
        Ok(Round::Last)
    }

    /// Returns whether it has changed the function.
    fn retry_deferred(&mut self) -> Result<bool, Error> {
        let edit_count = self.editor.edit_count();
        for inst in self.work.algebra.take_deferred() {
            self.work.schedule.push(Stage::Combine, inst);
        }
        self.drain_schedule()?;
        Ok(self.editor.edit_count() != edit_count)
    }

    /// One walk of value numbering. Returns whether it has changed the function.
    fn number_values(&mut self) -> Result<bool, Error> {
        let edit_count = self.editor.edit_count();
        let function = self.editor.function();
        let mut insts = Vec::with_capacity(function.inst_capacity());
        for &block in self.editor.cfg().order() {
            insts.extend(function.insts(block));
        }
        let mut numbering = Numbering::new(function, insts.len());
        for inst in insts {
            // Its users fold at once, so that the walk finds them as they will stay.
            if numbering.number(&mut self.editor, &self.values, inst) {
                self.settle();
                self.drain_schedule()?;
            }
        }
        if numbering.finish(&mut self.editor, &self.values) {
            self.settle();
            self.drain_schedule()?;
        }
        Ok(self.editor.edit_count() != edit_count)
    }

    fn drain_schedule(&mut self) -> Result<(), Error> {
        while let Some((stage, inst)) = self.work.schedule.next() {
            self.step(stage, inst);
            self.work.algebra.check_progress(self.editor.function(), inst)?;
            self.settle();
        }
        Ok(())
    }

    /// Follows up on whatever has been edited or learnt.
    fn settle(&mut self) {
        if self.editor.has_events() || self.values.has_news() {
            dead_code::remove_abandoned(&mut self.editor);
            self.work.schedule.note_events(&mut self.editor, &mut self.values, &mut self.work.prices);
        }
    }

    fn step(&mut self, stage: Stage, inst: Inst) {
        if matches!(stage, Stage::Visit | Stage::Price) {
            self.work.prices.withdraw(inst);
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
                let expression = self.work.terms.build(&self.editor, &self.values, inst, site);
                if self.try_rewrites(Stage::Combine, inst, site, expression).is_err() {
                    self.work.schedule.after_combine(self.editor.function(), inst);
                }
            }
            Stage::Price => self.price(inst, site),
            Stage::Choose if self.work.prices.are_missing(&self.editor, &self.values.map, inst) => {
                self.work.schedule.push(Stage::Price, inst);
            }
            Stage::Choose => encode::choose(&mut self.editor, &self.values.map, &mut self.work.prices, inst, site),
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
        let expression = self.work.terms.build(&self.editor, &self.values, inst, site);
        self.values.record(&self.editor, inst, site, self.work.terms.results_of(expression));
        if self.try_rewrites(Stage::Combine, inst, site, expression).is_err() {
            self.work.schedule.after_visit(self.editor.function(), inst, has_candidates);
        }
    }

    fn price(&mut self, inst: Inst, site: Site) {
        self.recheck_users(inst);
        if self.try_rewrites(Stage::Price, inst, site, None).is_ok() {
            return;
        }
        let may_fold = self.work.prices.add(&self.editor, &self.values.map, inst, site);
        self.work.schedule.note_affordable(&mut self.editor, &mut self.work.prices);
        if may_fold {
            self.work.schedule.push(Stage::Choose, inst);
        }
    }

    /// A definition is priced when it loses a use, which may have been the one that could not fold it.
    fn recheck_users(&mut self, def: Inst) {
        self.work.prices.recheck_result(&self.editor, def);
        self.work.schedule.note_affordable(&mut self.editor, &mut self.work.prices);
    }

    /// Makes the first rewrite of the table that applies. Otherwise it gives the last refusal, if there is one.
    fn try_rewrites(&mut self, stage: Stage, inst: Inst, site: Site, expression: Option<Expression>) -> Attempt {
        let rows = Rows::of(self.editor.function().desc(inst)).in_stage(stage);
        if rows.is_empty() {
            return Err(Skip::NoMatch);
        }
        let Self { editor, values, work: Work { terms, algebra, memo, .. } } = self;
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
