//! What the fold learns of the whole function before it changes anything.

use super::workarounds;
use crate::analysis::{Access, Cfg, Exec};
use crate::edit::Editor;
use crate::mir::{Block, Function, IdVec, Inst, InstFlags, Operand, RegFlags, Uses, leading_operands};
use crate::target::{Desc, Opcode, OpcodeFlags};

/// How far the fold may go with an instruction. Those that it makes itself are `Full`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum RewriteLevel {
    Full,
    /// It feeds a whole-wave or whole-quad value. If it stopped reading a source, that would be computed with fewer
    /// lanes on, which its other readers might see. So its operands may fold, but no algebra applies to it.
    KeepSources,
    /// It means more than its opcode's table says.
    Fixed,
    Illegal,
}

pub(crate) struct Analyses {
    pub exec: Exec,
    pub flag_readers: Vec<Inst>,
    /// Those whose opcode `PAIRS_UP` or is `PAIRED`, in reverse post-order.
    pub paired_accesses: Vec<Inst>,
    /// Nothing calls it, so its stack objects have fixed addresses.
    pub is_entry_point: bool,
    /// In reverse post-order.
    pub position: IdVec<Inst, u32>,
    /// Whether a block, or one that may run before it, may write the float mode.
    may_change_mode: IdVec<Block, bool>,
    level: IdVec<Inst, RewriteLevel>,
    /// Further limits, for the sake of whole-wave and whole-quad values. Most functions have none.
    feeder_level: IdVec<Inst, RewriteLevel>,
}

/// The few instructions that read or write the state of the wave.
#[derive(Default)]
struct StateAccesses {
    exec_writers: Vec<Inst>,
    flag_readers: Vec<Inst>,
    mode_writers: Vec<Block>,
}

impl StateAccesses {
    fn note(&mut self, function: &Function, cfg: &Cfg, block: Block, inst: Inst) {
        let (_, desc, operands) = function.contents(inst);
        let widens_exec = function.widens_exec(inst);
        let is_call = desc.is(OpcodeFlags::CALL);
        let may_access = desc.writes_state_or_reads_flag
            || widens_exec
            || is_call
            || desc.is(OpcodeFlags::KILLS_LANES)
            || desc.opcode == Opcode::INLINEASM_BR
            || leading_operands(desc, operands).iter().any(Operand::is_physical);
        if !may_access {
            return;
        }
        if cfg.is_reachable(block) && (widens_exec || function.writes_exec(inst)) {
            self.exec_writers.push(inst);
        }
        if !Access::of(function, inst).reads.is_empty() {
            self.flag_readers.push(inst);
        }
        // No register mask preserves the mode, and GlobalISel marks no call that may write it.
        if is_call || function.writes(inst, function.target().roles().float_mode) {
            self.mode_writers.push(block);
        }
    }
}

impl Analyses {
    /// Also gives the instructions that control can reach, in reverse post-order.
    pub fn new(function: &Function, cfg: &Cfg, uses: &Uses, illegal: &[Inst]) -> (Self, Vec<Inst>) {
        let mut insts = Vec::with_capacity(function.inst_capacity());
        let mut accesses = StateAccesses::default();
        let mut level = IdVec::filled(function.inst_capacity(), RewriteLevel::Full);
        let mut position = IdVec::filled(function.inst_capacity(), 0);
        let mut paired_accesses = Vec::new();
        let unreachable = function.blocks().filter(|&block| !cfg.is_reachable(block));
        for block in cfg.order().iter().copied().chain(unreachable) {
            for inst in function.insts(block).filter(|&inst| !function.opcode(inst).is_debug()) {
                if cfg.is_reachable(block) {
                    position[inst] = insts.len() as u32;
                    insts.push(inst);
                }
                if function.is(inst, OpcodeFlags::PAIRS_UP | OpcodeFlags::PAIRED) {
                    paired_accesses.push(inst);
                }
                if is_fixed(function, inst) {
                    level[inst] = RewriteLevel::Fixed;
                }
                accesses.note(function, cfg, block, inst);
            }
        }
        for &inst in illegal {
            level[inst] = RewriteLevel::Illegal;
        }
        let exec = Exec::with_writers(function, cfg, accesses.exec_writers.into_iter());
        let analyses = Self {
            feeder_level: if exec.is_widened_later { feeder_levels(function, cfg, uses) } else { IdVec::default() },
            exec,
            flag_readers: accesses.flag_readers,
            paired_accesses,
            is_entry_point: function.is_entry_point.unwrap_or_else(|| always_ends_program(function, cfg)),
            position,
            may_change_mode: reachable_from(function, accesses.mode_writers),
            level,
        };
        (analyses, insts)
    }

    /// Whether all that the fold has concluded from the earlier analyses still holds, but for what `is_new_to` names.
    pub fn confirm(&self, earlier: &Self, cfg: &Cfg) -> bool {
        // Which instructions feed a whole-wave value depends on every branch.
        !self.exec.is_widened_later
            && self.is_entry_point == earlier.is_entry_point
            && self.exec.has_loops_of(&earlier.exec, cfg.order())
            && cfg.order().iter().all(|&block| self.knows_float_mode(block) == earlier.knows_float_mode(block))
    }

    /// Whether these analyses say anything else of an instruction of the block than the earlier ones did.
    pub fn is_new_to(&self, earlier: &Self, block: Block, inst: Inst) -> bool {
        earlier.level.get(inst) != Some(&self.level[inst])
            || self.exec.site(block, inst) != earlier.exec.site(block, inst)
    }

    /// Whether the float mode is, throughout the block, the one that the function starts with.
    pub fn knows_float_mode(&self, block: Block) -> bool {
        !self.may_change_mode[block]
    }

    pub fn level(&self, inst: Inst) -> RewriteLevel {
        let own = self.level.get(inst).copied().unwrap_or(RewriteLevel::Full);
        self.feeder_level.get(inst).map_or(own, |&as_feeder| own.max(as_feeder))
    }

    /// Whether a later pass may run it with more lanes on, for the sake of a whole-wave or whole-quad value.
    pub fn feeds_wider_lanes(&self, inst: Inst) -> bool {
        self.feeder_level.get(inst).is_some_and(|&level| level != RewriteLevel::Full)
    }

    /// Whether its operands may fold.
    pub fn may_rewrite(&self, inst: Inst) -> bool {
        self.level(inst) < RewriteLevel::Fixed
    }

    /// Whether it may also come to compute its results in another way.
    pub fn may_recompute(&self, inst: Inst) -> bool {
        self.level(inst) == RewriteLevel::Full
    }

    /// Whether an equal instruction may take its place. That rewrites none of its operands.
    pub fn may_remove(&self, function: &Function, inst: Inst) -> bool {
        match self.level(inst) {
            RewriteLevel::Full | RewriteLevel::KeepSources => true,
            // Such as the address of a global. What is fixed about other opcodes is which register they name.
            RewriteLevel::Fixed => {
                let (data, desc, operands) = function.contents(inst);
                desc.is_regular(operands.len())
                    && !data.flags.intersects(InstFlags::BUNDLED)
                    && operands.iter().all(|operand| operand.used_vreg().is_none())
            }
            RewriteLevel::Illegal => false,
        }
    }

    /// Whether edits have lifted a limit in a way that no event reports: a flag that has lost its readers keeps itself
    /// live around a loop, or an instruction has stopped feeding a whole-wave or whole-quad value.
    pub fn are_stale(&self, editor: &Editor) -> bool {
        let function = editor.function();
        if editor.flags().is_overstated(function, editor.cfg()) {
            return true;
        }
        if !self.exec.is_widened_later {
            return false;
        }
        let now = feeder_levels(function, editor.cfg(), editor.uses());
        function.all_insts().any(|inst| self.feeder_level.get(inst).is_some_and(|&before| now[inst] < before))
    }
}

/// The blocks themselves count too.
fn reachable_from(function: &Function, mut blocks: Vec<Block>) -> IdVec<Block, bool> {
    let mut is_reached = IdVec::filled(function.block_capacity(), false);
    while let Some(block) = blocks.pop() {
        if !is_reached[block] {
            is_reached[block] = true;
            blocks.extend(function.successors(block));
        }
    }
    is_reached
}

fn always_ends_program(function: &Function, cfg: &Cfg) -> bool {
    let last_insts = cfg.order().iter().filter_map(|&block| function.last(block));
    let mut returns = last_insts.filter(|&inst| function.is(inst, OpcodeFlags::RETURN)).peekable();
    returns.peek().is_some() && returns.all(|inst| function.is(inst, OpcodeFlags::ENDS_PROGRAM))
}

fn is_fixed(function: &Function, inst: Inst) -> bool {
    let (data, desc, operands) = function.contents(inst);
    let exec = function.target().roles().exec;
    let is_exec_read = |operand: &Operand| operand.as_reg().is_some_and(|reg| !reg.is_def() && reg.covers(exec));
    let has_extra_operands = || match desc.opcode {
        Opcode::PHI | Opcode::REG_SEQUENCE => operands.last().is_some_and(Operand::is_implicit),
        Opcode::COPY => !operands[2..].iter().all(is_exec_read),
        _ => !has_initial_result(desc, operands),
    };
    (operands.len() != desc.operand_count && has_extra_operands())
        || desc.is(OpcodeFlags::FIXED_OPERANDS)
        || data.flags.intersects(InstFlags::BUNDLED)
        || workarounds::is_barrier_copy(function, inst)
}

/// Whether it is a load whose one extra operand gives the parts of its result that it may leave unwritten, as with TFE.
fn has_initial_result(desc: Desc, operands: &[Operand]) -> bool {
    let is_tied = |operand: &Operand| operand.as_virtual().is_some_and(|(_, read)| read.tied.is_some());
    desc.is(OpcodeFlags::MAY_LOAD) && operands.len() == desc.operand_count + 1 && operands.last().is_some_and(is_tied)
}

/// Limits all that a later pass may run with more lanes on: what the opcodes that widen exec read, and so on. Branches
/// decide which lanes get there, and any writer of a physical register that is not dead may be read by one of those.
fn feeder_levels(function: &Function, cfg: &Cfg, uses: &Uses) -> IdVec<Inst, RewriteLevel> {
    let is_root = |&inst: &Inst| {
        let mut results = function.operands(inst).iter().filter_map(Operand::as_reg).filter(|reg| reg.is_def());
        function.widens_exec(inst)
            || function.is(inst, OpcodeFlags::TERMINATOR)
            || results.any(|result| result.physical().is_some() && !result.is(RegFlags::DEAD))
    };
    // Folding a piece of a tuple would drop the other pieces from what is read.
    let reads_piece = |operand: &Operand| {
        let part = operand.as_virtual().filter(|(_, reg)| !reg.is_def() && !reg.sub.is_whole());
        part.and_then(|(vreg, _)| uses.def(vreg)).is_some_and(|def| function.opcode(def).is_copy_like())
    };
    let mut work: Vec<Inst> = cfg.order().iter().flat_map(|&block| function.insts(block)).filter(is_root).collect();
    let mut level = IdVec::filled(function.inst_capacity(), RewriteLevel::Full);
    while let Some(inst) = work.pop() {
        if level[inst] == RewriteLevel::Full {
            let operands = function.operands(inst);
            level[inst] =
                if operands.iter().any(reads_piece) { RewriteLevel::Fixed } else { RewriteLevel::KeepSources };
            work.extend(operands.iter().filter_map(|operand| uses.def(operand.used_vreg()?)));
        }
    }
    level
}
