//! Shrinks a failing function: of all the functions one edit away, the smallest that still fails takes its place.

mod branches;
mod cuts;
mod edits;
mod lines;
mod module;
mod nesting;
mod reducer;
mod test_file;
mod trial;

use std::io;

use hashbrown::HashSet;

use super::failure::Finding;
use super::properties::Outcome;
use super::{liveness, tracked};
use crate::mir::{FloatMode, Function, IdVec, Inst, Operand, Reg, RegFlags, Uses, VReg};
use crate::target::{Opcode, OpcodeFlags};
use crate::tools::shrink::shrink;
pub(super) use edits::remove_kill_flags;
pub use module::{Extent, Module};
pub use reducer::Reducer;
pub use trial::{Case, Screening};

/// `judge` gets up to `batch` candidates at a time, with different names.
pub(super) fn reduce(
    mut best: Finding,
    judge: impl Fn(&[Function]) -> io::Result<Vec<Outcome>>,
    batch: usize,
) -> io::Result<Finding> {
    let name = best.input.name().to_owned();
    let mut tried = HashSet::new();
    let first_failing = |best: &Finding, candidates: Vec<Function>| {
        let mut untried = candidates.into_iter().filter(|input| tried.insert((input.to_string(), tracked(input))));
        loop {
            let mut inputs: Vec<Function> = untried.by_ref().take(batch).collect();
            if inputs.is_empty() {
                return Ok(None);
            }
            for (number, input) in inputs.iter_mut().enumerate().skip(1) {
                input.rename(&format!("{name}_{number}"));
            }
            for (outcome, mut input) in judge(&inputs)?.into_iter().zip(inputs) {
                if let Outcome::Failed(mut failure) = outcome
                    && failure.is_like(&best.failure)
                {
                    failure.detail = failure.detail.replace(input.name(), &name);
                    input.rename(&name);
                    return Ok(Some(Finding { input, failure }));
                }
            }
        }
    };
    shrink(&mut best, |best, place| (place == 0).then(|| one_edit_away(&best.input)), first_failing)?;
    Ok(best)
}

/// The smaller functions that one edit makes, the smallest first.
fn one_edit_away(function: &Function) -> Vec<Function> {
    let edited = edits::all(function).into_iter().chain(branches::all(function));
    // A failure may need the dead code, so each edit is also tried without the sweep.
    let both = edited
        .flat_map(|edited| [without_dead_code(edited.clone()), edited])
        .chain([without_dead_code(function.clone())]);
    let limit = size(function);
    let mut smaller: Vec<Function> = both.map(tidied).filter(|candidate| size(candidate) < limit).collect();
    smaller.sort_by_cached_key(size);
    smaller
}

/// Mends what an edit has outdated.
fn tidied(mut function: Function) -> Function {
    liveness::untrack_undefined(&mut function);
    liveness::update_physical(&mut function, || false);
    renumber(&mut function);
    function
}

/// Smaller is simpler. An edit has to lower it, so reduction ends.
fn size(function: &Function) -> (usize, usize) {
    let mut steps = function.blocks().count();
    let mut details = tracked(function).len();
    details += usize::from(function.mode != FloatMode::default());
    for inst in function.all_insts() {
        let operands = function.operands(inst);
        let is_input =
            function.opcode(inst) == Opcode::COPY && operands[1].as_reg().is_some_and(|reg| reg.vreg().is_none());
        steps += if is_input { 1 } else { 4 };
        details += function.inst(inst).flags.bits().count_ones() as usize;
        for operand in operands {
            details += match operand {
                Operand::Imm(0) => 1,
                Operand::Imm(1) => 2,
                Operand::Reg(reg) => 3 + usize::from(reg.is(RegFlags::KILLED)) + usize::from(!reg.sub.is_whole()),
                _ => 3,
            };
        }
    }
    (steps, details)
}

/// Whether the instruction matters even if nothing reads its results.
fn is_observable(function: &Function, inst: Inst) -> bool {
    let is_read = |operand: &Operand| {
        operand.as_reg().is_some_and(|reg| reg.is_def() && reg.vreg().is_none() && !reg.is(RegFlags::DEAD))
    };
    function.is(inst, OpcodeFlags::CALL | OpcodeFlags::SIDE_EFFECTS | OpcodeFlags::MAY_STORE | OpcodeFlags::TERMINATOR)
        || function.operands(inst).iter().any(is_read)
}

/// Removes dead code, in its own way, since the pass for that may be the one under test.
fn without_dead_code(mut function: Function) -> Function {
    loop {
        liveness::update_physical(&mut function, || true);
        let uses = Uses::new(&function);
        let is_root = |&inst: &Inst| {
            let mut results = function.operands(inst).iter().filter_map(Operand::defined_vreg);
            is_observable(&function, inst) || results.any(|vreg| function.regs[vreg].tracked)
        };
        let mut work: Vec<Inst> = function.all_insts().filter(is_root).collect();
        let mut needed = IdVec::filled(function.inst_capacity(), false);
        while let Some(inst) = work.pop() {
            if !std::mem::replace(&mut needed[inst], true) {
                work.extend(
                    function.operands(inst).iter().filter_map(Operand::used_vreg).filter_map(|vreg| uses.def(vreg)),
                );
            }
        }
        let describes_needed = |inst| {
            let def = || function.operands(inst)[0].vreg().and_then(|vreg| uses.def(vreg));
            function.opcode(inst).is_debug() && def().is_some_and(|def| needed[def])
        };
        let dead: Vec<Inst> = function.all_insts().filter(|&inst| !needed[inst] && !describes_needed(inst)).collect();
        if dead.is_empty() {
            return function;
        }
        for inst in dead {
            function.remove(inst);
        }
    }
}

/// Numbers the registers in the order in which they appear, and drops those that don't.
pub(super) fn renumber(function: &mut Function) {
    let old = std::mem::take(&mut function.regs);
    let mut numbers: IdVec<VReg, Option<VReg>> = IdVec::filled(old.len(), None);
    let mut has_frame = false;
    for inst in function.all_insts().collect::<Vec<_>>() {
        for position in 0..function.operands(inst).len() {
            let operand = function.operands(inst)[position];
            has_frame |= matches!(operand, Operand::FrameIndex(_));
            let (Operand::Reg(mut reg), Some(vreg)) = (operand, operand.vreg()) else { continue };
            reg.reg = Reg::Virtual(*numbers[vreg].get_or_insert_with(|| function.regs.push(old[vreg].clone())));
            function.operands_mut(inst)[position] = Operand::Reg(reg);
        }
    }
    function.live_ins.retain(|(_, vreg)| vreg.is_none_or(|old| numbers[old].is_some()));
    for (_, vreg) in &mut function.live_ins {
        *vreg = vreg.and_then(|old| numbers[old]);
    }
    for vreg in function.regs.ids() {
        if let Some(notes) = &mut function.regs[vreg].notes
            && let Some(Reg::Virtual(hint)) = notes.hint
        {
            notes.hint = numbers[hint].map(Reg::Virtual);
        }
    }
    if !has_frame && function.kept_fields.is_none() {
        function.frame.objects.clear();
    }
}
