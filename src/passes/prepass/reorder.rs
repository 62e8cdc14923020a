//! Brings definitions and last uses together within each block, where that lowers the peak of vector registers.
//!
//! One walk sinks each instruction to its first user, unless more would then be live in between. A second hoists
//! each one that frees more than it defines. Instructions that move to one place form a group with that place's
//! position, so positions never have to be renumbered.

use hashbrown::{HashMap, HashSet};

use crate::analysis::{Cfg, Exec, Footprint, Liveness};
use crate::edit::{Editor, Forbidden, Log, Rule};
use crate::mir::{Block, Function, Inst, InstFlags, Operand, Place, VReg};
use crate::target::{Bank, Opcode, OpcodeFlags};

/// Takes the function's liveness, and returns that of the result.
pub(super) fn lower_pressure(function: &mut Function, cfg: &Cfg, log: &mut Log, liveness: Liveness) -> Liveness {
    if Exec::new(function, cfg).is_widened_later || !log.is_enabled(Rule::REORDER) {
        return liveness;
    }
    let mut trial = function.clone();
    run(&mut trial, cfg, &mut Log::default());
    let (before, after) = (liveness.peak(), Liveness::new(&trial, cfg).peak());
    if after.vector >= before.vector || after.accumulator > before.accumulator {
        return liveness;
    }
    run(function, cfg, log);
    Liveness::new(function, cfg)
}

fn run(function: &mut Function, cfg: &Cfg, log: &mut Log) {
    let mut editor = Editor::new(function, cfg, log);
    let live_out = used_in_other_blocks(&editor);
    for &block in cfg.order() {
        sink(&mut editor, block, &live_out);
        hoist(&mut editor, block, &live_out);
        editor.forget_early_debug_values(block);
    }
    editor.finish();
}

fn used_in_other_blocks(editor: &Editor) -> HashSet<VReg> {
    let function = editor.function();
    let is_remote = |vreg: VReg| {
        let mut users = editor.uses().users(function, vreg).peekable();
        let first = users.peek().and_then(|&user| function.block_of(user));
        users.any(|user| function.block_of(user) != first || function.opcode(user) == Opcode::PHI)
    };
    function.regs.ids().filter(|&vreg| is_remote(vreg)).collect()
}

fn sink(editor: &mut Editor, block: Block, live_out: &HashSet<VReg>) {
    let insts = code(editor.function(), block);
    // The first instruction of each group, and the positions of each register's first and last use so far.
    let mut heads = insts.clone();
    let mut uses = HashMap::<VReg, (usize, usize)>::new();
    let mut barrier = insts.len().saturating_sub(1);
    for (position, &inst) in insts.iter().enumerate().rev() {
        let function = editor.function();
        if is_barrier(function, inst) {
            barrier = position;
        }
        let first_use = results(function, inst).filter_map(|vreg| uses.get(&vreg)).map(|range| range.0).min();
        let goal = first_use.unwrap_or(barrier).min(barrier);
        let is_extended = |vreg: &VReg| !live_out.contains(vreg) && uses.get(vreg).is_none_or(|range| range.1 < goal);
        let defined = vector_words(function, results(function, inst));
        let pays = defined > 0 && vector_words(function, sources(function, inst).filter(is_extended)) <= defined;
        let moves = goal > position + 1 && pays && is_movable(function, inst);
        let mut now = position;
        if moves && move_to(editor, inst, Place::Before(heads[goal])).is_ok() {
            heads[goal] = inst;
            now = goal;
        }
        for vreg in sources(editor.function(), inst) {
            let range = uses.entry(vreg).or_insert((now, now));
            *range = (range.0.min(now), range.1.max(now));
        }
    }
}

fn hoist(editor: &mut Editor, block: Block, live_out: &HashSet<VReg>) {
    let insts = code(editor.function(), block);
    let last_user: HashMap<VReg, Inst> =
        insts.iter().flat_map(|&inst| sources(editor.function(), inst).map(move |vreg| (vreg, inst))).collect();
    // The last instruction of each group, and the positions of each register's definition and of its latest mention.
    let mut tails = insts.clone();
    let mut seen = HashMap::<VReg, (usize, usize)>::new();
    let mut barrier = 0;
    for (position, &inst) in insts.iter().enumerate() {
        let function = editor.function();
        if is_barrier(function, inst) {
            barrier = position;
        }
        let dies = |vreg: &VReg| !live_out.contains(vreg) && last_user[vreg] == inst;
        let waits_for = |vreg| seen.get(&vreg).map(|&(def, latest)| if dies(&vreg) { latest } else { def });
        let goal = sources(function, inst).filter_map(waits_for).fold(barrier, usize::max);
        let defined = vector_words(function, results(function, inst));
        let pays = defined > 0 && vector_words(function, sources(function, inst).filter(dies)) > defined;
        let moves = goal + 1 < position && pays && is_movable(function, inst);
        let mut now = position;
        if moves && move_to(editor, inst, Place::After(tails[goal])).is_ok() {
            tails[goal] = inst;
            now = goal;
        }
        for vreg in sources(editor.function(), inst) {
            let mentions = seen.entry(vreg).or_default();
            mentions.1 = mentions.1.max(now);
        }
        seen.extend(results(editor.function(), inst).map(|vreg| (vreg, (now, now))));
    }
}

fn move_to(editor: &mut Editor, inst: Inst, place: Place) -> Result<(), Forbidden> {
    let mut edit = editor.transaction();
    edit.move_inst(inst, place);
    edit.commit(&[Rule::REORDER])
}

fn code(function: &Function, block: Block) -> Vec<Inst> {
    function.insts(block).filter(|&inst| !function.opcode(inst).is_debug()).collect()
}

fn results(function: &Function, inst: Inst) -> impl Iterator<Item = VReg> {
    function.operands(inst).iter().filter_map(Operand::defined_vreg)
}

fn sources(function: &Function, inst: Inst) -> impl Iterator<Item = VReg> {
    function.operands(inst).iter().filter_map(Operand::used_vreg)
}

fn vector_words(function: &Function, registers: impl Iterator<Item = VReg>) -> u32 {
    let mut registers = Vec::from_iter(registers);
    registers.sort_unstable();
    registers.dedup();
    let footprints = registers.into_iter().map(|vreg| Footprint::of(function, vreg));
    footprints.filter(|it| it.bank != Bank::Scalar).map(|it| u32::from(it.words)).sum()
}

/// Whether its results depend only on its lane's virtual registers, on exec and on the float mode.
fn is_movable(function: &Function, inst: Inst) -> bool {
    const STAYS: OpcodeFlags = OpcodeFlags::MAY_LOAD.union(OpcodeFlags::MAY_STORE).union(OpcodeFlags::CROSS_LANE);
    let (_, desc, operands) = function.contents(inst);
    let roles = function.target().roles();
    let mut physical = operands.iter().filter_map(Operand::as_reg).filter(|reg| reg.physical().is_some());
    (desc.is(OpcodeFlags::VECTOR) || matches!(desc.opcode, Opcode::COPY | Opcode::REG_SEQUENCE))
        && !desc.is(STAYS)
        && !function.may_trap(inst)
        && !is_barrier(function, inst)
        && physical.all(|reg| !reg.is_def() && (reg.covers(roles.exec) || reg.covers(roles.float_mode)))
}

fn is_barrier(function: &Function, inst: Inst) -> bool {
    const BARRIERS: OpcodeFlags = OpcodeFlags::SIDE_EFFECTS.union(OpcodeFlags::CALL).union(OpcodeFlags::TERMINATOR);
    function.opcode(inst) == Opcode::PHI
        || function.is(inst, BARRIERS)
        || function.inst(inst).flags.intersects(InstFlags::BUNDLED)
        || function.writes_exec(inst)
        || function.writes(inst, function.target().roles().float_mode)
}
