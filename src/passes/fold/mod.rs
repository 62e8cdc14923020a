//! `si-fold-operands`: puts constants and copied registers into their users, and simplifies those.
//!
//! A round is one walk that fills the map of sources and does what needs no use counts, and then the
//! steps that do need them. Rounds repeat until nothing is left that another one could find.

mod branches;
mod choose;
mod constants;
mod copies;
mod evaluate;
mod explain;
mod forms;
mod formula;
mod fuse;
mod identities;
mod known;
mod leftover_copies;
mod map;
mod offers;
mod output;
mod scratch;
mod simplify;
mod special;
mod walk;

use std::cell::OnceCell;

use super::editor::Editor;
use super::exec::{Exec, Site};
use super::flags::{FlagLiveness, Flags};
use super::{Leftover, Report, banks, dead_code};
use crate::legality::illegal_instructions;
use crate::mir::{Cfg, Function, Inst, InstFlags, Operand};
use crate::target::{Opcode, OpcodeFlags};
use map::{Map, Reader};
use special::SpecialRegisters;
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
    fn reader(self, function: &Function) -> Reader {
        Reader { site: self.site, sees_inactive_lanes: function.is(self.inst, OpcodeFlags::CROSS_LANE) }
    }
}

/// The liveness of the flags, worked out when first asked for. Folds only make it err on the safe side.
struct LiveFlags<'a> {
    cfg: &'a Cfg,
    liveness: OnceCell<FlagLiveness>,
}

impl<'a> LiveFlags<'a> {
    fn new(cfg: &'a Cfg) -> Self {
        Self { cfg, liveness: OnceCell::new() }
    }

    fn after(&self, function: &Function, inst: Inst) -> Flags {
        self.liveness.get_or_init(|| FlagLiveness::new(function, self.cfg)).after(inst)
    }
}

/// Whether the instruction means more than its opcode's table says, so that it is left as it is.
#[inline]
fn is_fixed(function: &Function, inst: Inst) -> bool {
    let (data, desc, operands) = (function.inst(inst), function.desc(inst), function.operands(inst));
    let is_exec_read = |operand: &Operand| {
        operand.as_reg().is_some_and(|reg| !reg.is_def() && reg.physical() == function.target().roles().exec)
    };
    let has_extras = match data.opcode {
        Opcode::PHI | Opcode::REG_SEQUENCE => operands.last().is_some_and(Operand::is_implicit),
        Opcode::COPY => !operands[2..].iter().all(is_exec_read),
        _ => operands.len() != desc.slots().len() + desc.reads().len() + desc.writes().len(),
    };
    has_extras || desc.is(OpcodeFlags::FIXED_OPERANDS) || data.flags.intersects(InstFlags::BUNDLED)
}

pub(super) fn run(function: &mut Function, mut cfg: Cfg, report: &mut Report) {
    let (mut illegal, warnings): (Vec<Inst>, Vec<_>) = illegal_instructions(function).unzip();
    illegal.sort_unstable();
    report.warnings.extend(warnings);
    let mut editor = Editor::new(function, report);
    for _ in 0..MAX_ROUNDS {
        let edits = editor.edits;
        if let Some(new_cfg) = round(&mut editor, &cfg, &illegal) {
            cfg = new_cfg;
        }
        if editor.edits == edits && !banks::run(&mut editor, &cfg) {
            break;
        }
    }
    editor.finish();
}

/// Returns the new graph if edges were removed.
fn round(editor: &mut Editor, cfg: &Cfg, illegal: &[Inst]) -> Option<Cfg> {
    let target = editor.function.target().clone();
    let mut map = Map::new(editor.function, Exec::new(editor.function, cfg));
    let live = LiveFlags::new(cfg);
    let mut agenda = Walk::new(editor, &mut map, &live, &target, illegal).run(cfg);
    let new_cfg = agenda.removed_edges.then(|| branches::prune(editor));
    remove_unused(editor, new_cfg.as_ref().unwrap_or(cfg), &mut agenda);
    if new_cfg.is_some() {
        return new_cfg;
    }

    let edits = editor.edits;
    if !agenda.consumers.is_empty() && !writes_float_mode(editor.function) {
        agenda.consumers.iter().for_each(|&spot| _ = output::fold(editor, &map, spot));
    }
    if editor.edits > edits {
        // Definitions have moved, so the map is out of date.
        remove_unused(editor, cfg, &mut agenda);
        return None;
    }
    for _ in 0..MAX_ROUNDS {
        let edits = editor.edits;
        agenda.open.iter().for_each(|&spot| _ = scratch::fold_address(editor, &map, spot));
        choose::round(editor, &map, &live, &mut agenda.open);
        remove_unused(editor, cfg, &mut agenda);
        agenda.copies.retain(|&spot| leftover_copies::improve(editor, &map, &live, spot).is_none());
        remove_unused(editor, cfg, &mut agenda);
        if editor.edits == edits {
            break;
        }
    }
    agenda.fusions.iter().for_each(|&spot| _ = fuse::fold(editor, &map, spot));
    remove_unused(editor, cfg, &mut agenda);
    None
}

/// Removes dead moves and what folds left unused, but no other dead code.
fn remove_unused(editor: &mut Editor, cfg: &Cfg, agenda: &mut Agenda) {
    let mut writers = std::mem::take(&mut agenda.abandoned_writers);
    writers.sort_unstable();
    let is_wanted = |editor: &Editor, inst: Inst, unread: Flags| {
        let mut results = editor.function.operands(inst).iter().filter_map(Operand::defined_vreg);
        !unread.is_empty() || writers.binary_search(&inst).is_ok() || results.any(|vreg| editor.is_abandoned(vreg))
    };
    if dead_code::remove_unused(editor) || !writers.is_empty() {
        (0..MAX_ROUNDS).all(|_| dead_code::sweep(editor, cfg, is_wanted));
    }
}

fn writes_float_mode(function: &Function) -> bool {
    let mode = function.target().roles().float_mode;
    let writes = |operand: &Operand| {
        operand.as_reg().is_some_and(|reg| reg.is_def() && reg.physical().is_some_and(|reg| Some(reg) == mode))
    };
    function.all_insts().any(|inst| function.operands(inst).iter().any(writes))
}

/// Folds a copy of the function, and says what stays in it.
pub(super) fn explain(function: &Function, cfg: Cfg) -> Vec<Leftover> {
    let (mut folded, mut report) = (function.clone(), Report::default());
    run(&mut folded, cfg, &mut report);
    let (cfg, target) = (Cfg::new(&folded), function.target());
    let mut illegal: Vec<Inst> = illegal_instructions(&folded).map(|entry| entry.0).collect();
    illegal.sort_unstable();
    let (mut map, live) = (Map::new(&folded, Exec::new(&folded, &cfg)), LiveFlags::new(&cfg));
    let mut editor = Editor::new(&mut folded, &mut report);
    Walk::new(&mut editor, &mut map, &live, target, &illegal).run(&cfg);
    explain::leftovers(&editor, &map, &live, &cfg, &illegal)
}
