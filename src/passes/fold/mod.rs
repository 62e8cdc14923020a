//! `si-fold-operands`: puts constants and copied registers into their users, and simplifies those.
//!
//! A round is one walk that fills the map of sources and does what needs no use counts, and then the
//! steps that do need them. Rounds repeat until nothing is left that another one could find.

mod branches;
mod choice;
mod choose;
mod constants;
mod copies;
mod evaluate;
mod explain;
mod forms;
mod formula;
mod free;
mod fuse;
mod identities;
mod known;
mod leftover_copies;
mod map;
mod offers;
mod output;
mod phis;
mod results;
mod scratch;
mod simplify;
mod special;
mod step;
mod survey;
#[cfg(test)]
mod tests;
mod walk;

use std::cell::OnceCell;

use super::{banks, dead_code};
use crate::analysis::{Access, Cfg, FlagLiveness, Flags, Site};
use crate::edit::{Editor, Leftover, Report};
use crate::legality::fault_at;
use crate::mir::{Error, Function, Inst, InstFlags, Operand};
use crate::target::{Desc, Opcode, OpcodeFlags, Target};
use choose::Chooser;
use map::{Map, Reader};
use output::Reach;
use special::SpecialRegisters;
use survey::Survey;
use walk::{Agenda, Walk};

/// Real code settles in two or three. The bound keeps contrived code from taking quadratic time.
const MAX_ROUNDS: usize = 16;

/// An instruction, and where it stands.
#[derive(Clone, Copy, Debug)]
struct Spot {
    inst: Inst,
    site: Site,
}

impl Spot {
    #[inline]
    fn reader(self, desc: Desc) -> Reader {
        Reader { site: self.site, sees_inactive_lanes: desc.is(OpcodeFlags::CROSS_LANE) }
    }
}

/// The liveness of the flags, worked out when first asked for.
struct LiveFlags<'a> {
    survey: &'a Survey,
    liveness: OnceCell<FlagLiveness>,
}

impl LiveFlags<'_> {
    /// Whether any of the flags may be read after the instruction.
    fn any_after(&self, function: &Function, inst: Inst, flags: Flags) -> bool {
        let liveness = || self.liveness.get_or_init(|| FlagLiveness::new(function, &self.survey.cfg));
        // The one reader that folds add is the copy of a mask, right after the instruction that makes it. It is looked
        // for last, or a debug value in between would decide when the table is made.
        (self.survey.read_flags.intersects(flags) && liveness().after(inst).intersects(flags))
            || function.next(inst).is_some_and(|next| Access::of(function, next).reads.intersects(flags))
    }
}

/// What stays the same throughout a round.
struct Surroundings<'a> {
    target: &'a Target,
    survey: &'a Survey,
    live: LiveFlags<'a>,
}

impl<'a> Surroundings<'a> {
    fn new(target: &'a Target, survey: &'a Survey) -> Self {
        Self { target, survey, live: LiveFlags { survey, liveness: OnceCell::new() } }
    }
}

/// Whether the instruction means more than its opcode's table says, so that it is left as it is.
fn is_fixed(function: &Function, inst: Inst) -> bool {
    is_fixed_as(function, function.desc(inst), function.inst(inst).flags, function.operands(inst))
}

#[inline(always)]
fn is_fixed_as(function: &Function, desc: Desc, flags: InstFlags, operands: &[Operand]) -> bool {
    let is_exec_read = |operand: &Operand| {
        operand.as_reg().is_some_and(|reg| !reg.is_def() && reg.physical() == function.target().roles().exec)
    };
    let has_extras = || match desc.opcode {
        Opcode::PHI | Opcode::REG_SEQUENCE => operands.last().is_some_and(Operand::is_implicit),
        Opcode::COPY => !operands[2..].iter().all(is_exec_read),
        _ => true,
    };
    (operands.len() != desc.operand_count && has_extras())
        || desc.is(OpcodeFlags::FIXED_OPERANDS)
        || flags.intersects(InstFlags::BUNDLED)
}

pub(super) fn run(function: &mut Function, report: &mut Report) -> Result<(), Error> {
    let (mut survey, uses) = Survey::new(function)?;
    report.warnings.extend(survey.illegal.iter().filter_map(|&inst| fault_at(function, inst)));
    let target = function.target().clone();
    let mut editor = Editor::with_uses(uses, function, report);
    for _ in 0..MAX_ROUNDS {
        let edits = editor.edits;
        let is_settled = match round(&mut editor, &Surroundings::new(&target, &survey)) {
            Ending::Settled => true,
            Ending::Unsettled => editor.edits == edits,
            Ending::NewGraph(cfg) => {
                survey.follow_graph(editor.function, *cfg);
                false
            }
        };
        if is_settled && !banks::run(&mut editor, &survey.cfg) {
            break;
        }
        // Other code may come between a mask and its copy by now.
        survey.read_flags |= Flags::CARRY;
    }
    editor.finish();
    Ok(())
}

enum Ending {
    Settled,
    /// Another round may find more.
    Unsettled,
    NewGraph(Box<Cfg>),
}

fn round(editor: &mut Editor, surroundings: &Surroundings) -> Ending {
    let (cfg, live) = (&surroundings.survey.cfg, &surroundings.live);
    let (mut map, mut agenda) = (Map::new(editor.function, &surroundings.survey.exec), Agenda::default());
    Walk::new(editor, &mut map, &mut agenda, surroundings).run();
    if agenda.removed_edges {
        let cfg = branches::prune(editor);
        remove_unused(editor, &cfg, &mut agenda);
        return Ending::NewGraph(Box::new(cfg));
    }
    remove_unused(editor, cfg, &mut agenda);
    // Arbitrary exec writes, symbols and a third bank each let an edit open up folds far from it.
    agenda.is_stale |= !map.exec.is_structured() || map.has_symbols() || editor.function.has_accumulators();
    let (mut chooser, mut edited) = (Chooser::new(surroundings), Vec::new());
    for pass in 1.. {
        let mut outdates_map = pass > MAX_ROUNDS;
        if !agenda.consumers.is_empty() {
            for &spot in &agenda.consumers {
                // After the first pass, the producer may be in a contest.
                outdates_map |= output::fold(editor, &map, spot).is_some_and(|reach| reach == Reach::Far || pass > 1);
            }
            remove_unused(editor, cfg, &mut agenda);
        }
        if outdates_map {
            return Ending::Unsettled;
        }
        agenda.open.retain(|&spot| scratch::fold_address(editor, &map, spot).map(|()| edited.push(spot)).is_none());
        chooser.run(editor, &map, &mut agenda.open, &mut edited);
        remove_unused(editor, cfg, &mut agenda);
        let chosen = edited.len();
        leftover_copies::improve(editor, &map, live, &mut agenda, &mut edited);
        chooser.reconsider(edited[chosen..].iter().filter_map(|copy| editor.function.operands(copy.inst)[0].vreg()));
        if edited.is_empty() {
            agenda.fusions.retain(|&spot| fuse::fold(editor, &map, spot).map(|()| edited.push(spot)).is_none());
            edited.iter().for_each(|spot| chooser.forget(spot.inst));
        }
        remove_unused(editor, cfg, &mut agenda);
        if edited.is_empty() {
            break;
        }
        let reaches_further = Walk::new(editor, &mut map, &mut agenda, surroundings).revisit(&edited);
        agenda.is_stale |= reaches_further;
        edited.clear();
    }
    let is_freed =
        |spot: &Spot| editor.function.block_of(spot.inst).is_some() && !simplify::needs_flag(editor, live, spot.inst);
    let (freed, edits): (Vec<Spot>, _) = (agenda.held.iter().copied().filter(is_freed).collect(), editor.edits);
    Walk::new(editor, &mut map, &mut agenda, surroundings).revisit(&freed);
    agenda.is_stale |= editor.edits > edits;
    remove_unused(editor, cfg, &mut agenda);
    // The map says which copies cross banks by the classes that it saw.
    agenda.is_stale |= copies::name_any(editor.function, std::mem::take(&mut editor.narrowed));
    if agenda.is_stale || agenda.loop_phis.iter().any(|&spot| phis::has_come_into_view(editor, &map, cfg, spot)) {
        Ending::Unsettled
    } else {
        Ending::Settled
    }
}

/// Removes dead moves and what folds left unused, but no other dead code.
fn remove_unused(editor: &mut Editor, cfg: &Cfg, agenda: &mut Agenda) {
    let mut writers = std::mem::take(&mut agenda.abandoned_writers);
    writers.sort_unstable();
    let is_wanted = |editor: &Editor, inst: Inst, unread: Flags| {
        let mut results = editor.function.operands(inst).iter().filter_map(Operand::defined_vreg);
        !unread.is_empty() || writers.binary_search(&inst).is_ok() || results.any(|vreg| editor.is_abandoned(vreg))
    };
    let touches_flags = dead_code::remove_unused(editor) || !writers.is_empty();
    if touches_flags {
        (0..MAX_ROUNDS).all(|_| dead_code::sweep(editor, cfg, is_wanted));
    }
    agenda.is_stale |= touches_flags;
}

/// Folds a copy of the function, and says what stays in it.
pub(super) fn explain(function: &Function) -> Result<Vec<Leftover>, Error> {
    let (mut folded, mut report) = (function.clone(), Report::default());
    run(&mut folded, &mut report)?;
    let (survey, uses) = Survey::new(&folded)?;
    let (mut map, surroundings) = (Map::new(&folded, &survey.exec), Surroundings::new(function.target(), &survey));
    let mut editor = Editor::with_uses(uses, &mut folded, &mut report);
    Walk::new(&mut editor, &mut map, &mut Agenda::default(), &surroundings).run();
    Ok(explain::leftovers(&editor, &map, &surroundings))
}
